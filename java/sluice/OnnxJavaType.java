package sluice;

import java.lang.invoke.MethodType;

/**
 * The type of a tensor's elements. An unsigned one travels as the same bits in Java's signed type.
 * One of 8 bits or fewer has a byte to itself, and lies in its low bits.
 */
public enum OnnxJavaType {
  // The first for each class is the one that an array of that class gives.
  FLOAT(1, float.class, 4),
  DOUBLE(11, double.class, 8),
  INT8(3, byte.class, 1),
  INT16(5, short.class, 2),
  INT32(6, int.class, 4),
  INT64(7, long.class, 8),
  BOOL(9, boolean.class, 1),
  STRING(8, String.class, 0),
  UINT8(2, byte.class, 1),
  UINT16(4, short.class, 2),
  UINT32(12, int.class, 4),
  UINT64(13, long.class, 8),
  FLOAT16(10, short.class, 2),
  BFLOAT16(16, short.class, 2),
  FLOAT8E4M3FN(17, byte.class, 1),
  FLOAT8E4M3FNUZ(18, byte.class, 1),
  FLOAT8E5M2(19, byte.class, 1),
  FLOAT8E5M2FNUZ(20, byte.class, 1),
  UINT4(21, byte.class, 1),
  INT4(22, byte.class, 1),
  FLOAT4E2M1(23, byte.class, 1),
  FLOAT8E8M0(24, byte.class, 1),
  UINT2(25, byte.class, 1),
  INT2(26, byte.class, 1),
  FLOAT6E2M3(27, byte.class, 1),
  FLOAT6E3M2(28, byte.class, 1),
  /** Of an output whose type the model omits, or of what is no tensor. No tensor has it. */
  UNKNOWN(0, void.class, 0);

  private static final OnnxJavaType[] ALL = values();

  /** The class that holds an element's bits. */
  public final Class<?> clazz;

  /** An element's bytes. */
  public final int size;

  /** As in ONNX's TensorProto. */
  final int number;

  private final Class<?> boxed;

  OnnxJavaType(int number, Class<?> clazz, int size) {
    this.number = number;
    this.clazz = clazz;
    this.size = size;
    this.boxed = MethodType.methodType(clazz).wrap().returnType();
  }

  static OnnxJavaType numbered(int number) {
    for (OnnxJavaType type : ALL) {
      if (type.number == number)
        return type;
    }
    return UNKNOWN;
  }

  /** For a primitive, its box, or String. */
  static OnnxJavaType heldBy(Class<?> clazz) {
    for (OnnxJavaType type : ALL) {
      if (type.clazz == clazz || type.boxed == clazz)
        return type;
    }
    return UNKNOWN;
  }

  boolean isHalf() {
    return this == FLOAT16 || this == BFLOAT16;
  }

  /** Gives the value of an element of a half-precision type. */
  float widen(short bits) {
    if (this == BFLOAT16)
      return Float.intBitsToFloat(bits << 16);
    int sign = (bits & 0x8000) << 16;
    int magnitude = (bits & 0x7FFF) << 13;
    if ((bits & 0x7C00) == 0x7C00)
      return Float.intBitsToFloat(sign | 0x7F800000 | magnitude);
    return Float.intBitsToFloat(sign | magnitude) * 0x1p112f; // The difference of the biases.
  }
}
