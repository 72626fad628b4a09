package sluice;

import java.lang.reflect.Array;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.Arrays;
import java.util.Objects;

/**
 * A row-major tensor of numbers, bools or strings.
 *
 * <p>One that is made from a direct buffer uses that memory: each run reads what the buffer then
 * holds. Anything else is copied. The getters give copies, which stay valid after it is closed.
 */
public final class OnnxTensor extends OnnxValue {
  private final TensorInfo info;

  /** Whether a run may write an output into it. */
  final boolean writable;

  OnnxTensor(long pointer, TensorInfo info, boolean writable, DirectBuffer... buffers) {
    super("tensor", pointer, buffers);
    this.info = info;
    this.writable = writable;
  }

  /** Takes the type from the kind of buffer. A ByteBuffer gives INT8. */
  public static OnnxTensor createTensor(SluiceEnvironment env, Buffer data, long[] shape) {
    return createTensor(env, data, shape, Buffers.typeOf(data));
  }

  /**
   * Makes a tensor of the elements from the buffer's position to its limit, and moves neither.
   *
   * @param data a buffer of the type's {@link OnnxJavaType#clazz}, or a ByteBuffer. Where its bytes
   *     are used as they are, it must be in the native byte order.
   */
  public static OnnxTensor createTensor(
      SluiceEnvironment env, Buffer data, long[] shape, OnnxJavaType type) {
    Objects.requireNonNull(env, "env");
    OnnxJavaType held = Buffers.typeOf(data);
    boolean bytes = data instanceof ByteBuffer;
    if (type.size == 0 || !(bytes || held.clazz == type.clazz))
      throw SluiceException.invalid("a buffer of " + held.clazz + " cannot hold " + type);
    if (type.size > 1 && (bytes || data.isDirect())
        && Buffers.orderOf(data) != ByteOrder.nativeOrder()) {
      throw SluiceException.invalid("the buffer is big-endian, as a new ByteBuffer is: call"
          + " order(ByteOrder.nativeOrder()) on that before you fill it or take a view of it");
    }

    Buffer elements = data.slice();
    long[] sizes = shape.clone();
    TensorInfo info = new TensorInfo(type, sizes);
    long size = (long) elements.remaining() * held.size;
    if (size % type.size != 0 || size / type.size != info.getNumElements())
      throw misfit(info, elements.remaining() + (bytes ? " bytes" : " elements") + " remaining");
    if (type == OnnxJavaType.BOOL)
      Buffers.checkBools((ByteBuffer) elements);

    if (elements.isDirect()) {
      DirectBuffer buffer = new DirectBuffer(elements, type);
      long pointer = Native.wrap(elements, type.number, sizes);
      return new OnnxTensor(pointer, info, !elements.isReadOnly(), buffer);
    }
    Buffer heap = Buffers.withArray(elements);
    Object[] rows = {heap.array()};
    long offset = (long) heap.arrayOffset() * held.size;
    return new OnnxTensor(Native.copyRows(rows, offset, size, type.number, sizes), info, false);
  }

  /** Copies strings, which are in row-major order. */
  public static OnnxTensor createTensor(SluiceEnvironment env, String[] data, long[] shape) {
    Objects.requireNonNull(env, "env");
    TensorInfo info = new TensorInfo(OnnxJavaType.STRING, shape.clone());
    if (data.length != info.getNumElements())
      throw misfit(info, data.length + " strings");
    return copyOf(new Object[] {data}, data.length, info);
  }

  /** Copies a String or a boxed primitive, or an array of any rank of strings or primitives. */
  public static OnnxTensor createTensor(SluiceEnvironment env, Object data) {
    Objects.requireNonNull(env, "env");
    Class<?> element = NestedArrays.elementClassOf(data);
    OnnxJavaType type = OnnxJavaType.heldBy(element);
    long[] shape = NestedArrays.shapeOf(data);
    if (type == OnnxJavaType.UNKNOWN || (shape.length > 0 && element != type.clazz)) {
      throw SluiceException.invalid("a tensor cannot be made from a "
          + data.getClass().getSimpleName() + ": expected an array of primitives or strings, one"
          + " number, boolean or string, or a buffer with a shape");
    }
    TensorInfo info = new TensorInfo(type, shape);
    if (shape.length > 0)
      return copyOf(NestedArrays.rowsOf(data, shape), (int) shape[shape.length - 1], info);
    Object row = Array.newInstance(type.clazz, 1);
    Array.set(row, 0, data);
    return copyOf(new Object[] {row}, 1, info);
  }

  private static OnnxTensor copyOf(Object[] rows, int rowLength, TensorInfo info) {
    OnnxJavaType type = info.type;
    long pointer = type == OnnxJavaType.STRING
        ? Native.copyStrings(encode(rows, rowLength), info.getShape())
        : Native.copyRows(rows, 0, (long) rowLength * type.size, type.number, info.getShape());
    return new OnnxTensor(pointer, info, false);
  }

  private static byte[][] encode(Object[] rows, int rowLength) {
    byte[][] encoded = new byte[NestedArrays.length((long) rows.length * rowLength)][];
    for (int i = 0; i < encoded.length; ++i) {
      String text = ((String[]) rows[i / rowLength])[i % rowLength];
      if (text == null)
        throw SluiceException.invalid("the string at index " + i + " is null");
      encoded[i] = Utf8.encode(text);
    }
    return encoded;
  }

  private static SluiceException misfit(TensorInfo info, String given) {
    long count = info.getNumElements();
    return SluiceException.invalid(count < 0
            ? "the shape " + Arrays.toString(info.getShape()) + " is negative or too large"
            : info + " has " + count + " elements, but the data has " + given);
  }

  @Override
  public OnnxValueType getType() {
    return OnnxValueType.ONNX_TYPE_TENSOR;
  }

  @Override
  public TensorInfo getInfo() {
    return info;
  }

  /**
   * Gives an array of the tensor's rank, such as a {@code float[][]}, or a boxed scalar. FLOAT16
   * and BFLOAT16 become floats.
   */
  @Override
  public Object getValue() {
    long[] shape = info.isScalar() ? new long[] {1} : info.getShape();
    Object array = NestedArrays.create(info.type.isHalf() ? float.class : info.type.clazz, shape);
    fill(NestedArrays.rowsOf(array, shape), (int) shape[shape.length - 1]);
    return info.isScalar() ? Array.get(array, 0) : array;
  }

  /** For FLOAT, FLOAT16 and BFLOAT16. */
  public FloatBuffer getFloatBuffer() {
    if (!info.type.isHalf())
      return FloatBuffer.wrap((float[]) bitsAs(float.class));
    float[] values = new float[NestedArrays.length(info.getNumElements())];
    fill(new Object[] {values}, values.length);
    return FloatBuffer.wrap(values);
  }

  public DoubleBuffer getDoubleBuffer() {
    return DoubleBuffer.wrap((double[]) bitsAs(double.class));
  }

  /** For INT16 and UINT16, and the bits of FLOAT16 and BFLOAT16. */
  public ShortBuffer getShortBuffer() {
    return ShortBuffer.wrap((short[]) bitsAs(short.class));
  }

  public IntBuffer getIntBuffer() {
    return IntBuffer.wrap((int[]) bitsAs(int.class));
  }

  public LongBuffer getLongBuffer() {
    return LongBuffer.wrap((long[]) bitsAs(long.class));
  }

  /** Gives the bytes of any type but STRING, in the native byte order. */
  public ByteBuffer getByteBuffer() {
    if (info.type == OnnxJavaType.STRING)
      throw notReadableAs(byte.class);
    byte[] bytes = new byte[NestedArrays.length(info.getNumElements() * info.type.size)];
    readRows(new Object[] {bytes}, bytes.length);
    return ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
  }

  private SluiceException notReadableAs(Class<?> element) {
    return SluiceException.invalid("the tensor is " + info + ", and cannot be read as " + element);
  }

  private Object bitsAs(Class<?> element) {
    if (element != info.type.clazz)
      throw notReadableAs(element);
    int count = NestedArrays.length(info.getNumElements());
    Object array = Array.newInstance(element, count);
    readRows(new Object[] {array}, (long) count * info.type.size);
    return array;
  }

  private void fill(Object[] rows, int rowLength) {
    if (info.type == OnnxJavaType.STRING) {
      readStrings(rows, rowLength);
    } else if (info.type.isHalf()) {
      ShortBuffer halves = getShortBuffer();
      for (Object row : rows) {
        for (int i = 0; i < rowLength; ++i) ((float[]) row)[i] = info.type.widen(halves.get());
      }
    } else {
      readRows(rows, (long) rowLength * info.type.size);
    }
  }

  private void readStrings(Object[] rows, int rowLength) {
    try (Loan loan = new Loan()) {
      long pointer = loan.of(handle);
      long index = 0;
      for (Object row : rows) {
        for (int i = 0; i < rowLength; ++i)
          ((String[]) row)[i] = Utf8.decode(Native.readString(pointer, index++));
      }
    }
  }

  private void readRows(Object[] rows, long rowBytes) {
    try (Loan loan = new Loan()) {
      Native.readRows(loan.of(handle), rows, rowBytes);
    }
  }
}
