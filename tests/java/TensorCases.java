import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.FloatBuffer;
import java.nio.ShortBuffer;
import java.util.List;
import java.util.Map;
import java.util.Random;
import sluice.OnnxJavaType;
import sluice.OnnxTensor;
import sluice.SluiceSession;
import sluice.SluiceSession.Result;
import sluice.TensorInfo;

public final class TensorCases {
  private TensorCases() {}

  private static OnnxTensor create(Buffer data, OnnxJavaType type, long... shape) {
    return OnnxTensor.createTensor(Check.env(), data, shape, type);
  }

  private static Result identity(OnnxTensor tensor) {
    try (SluiceSession session = Check.load(tensor.getInfo().type.name())) {
      return session.run(Map.of("x", tensor));
    }
  }

  public static void arraysAndScalarsComeBackAsTheyWent() {
    Object[] samples = {new float[][] {{1, 2, 3}, {4, 5, Float.NaN}}, new double[] {1e300, -0.0},
        new byte[][][] {{{1}, {-2}}}, new short[] {-300}, new int[] {1 << 30},
        new long[][] {{Long.MIN_VALUE}, {7}}, new boolean[][] {{true, false}, {false, true}},
        new String[][] {{"", "a\0b"}, {"é😀", "x"}}, new float[0], new int[2][0], new String[0][0],
        1.5f, 2.5, (byte) 3, (short) 4, 5, 6L, true, "😀"};
    for (Object sample : samples)
      Check.equal(identity(Check.tensor(sample)).get("y").get().getValue(), sample);
  }

  /** The models are named as ONNX names the types, so a wrong number is refused. */
  public static void everyTypeHasOnnxsNumberAndSize() {
    for (OnnxJavaType type : OnnxJavaType.values()) {
      if (type.size == 0)
        continue;
      ByteBuffer bytes = Check.directBytes(3 * type.size).put(type.size, (byte) 1);
      Result result = identity(create(bytes, type, 3));
      OnnxTensor same = (OnnxTensor) result.get(0);
      Check.equal(same.getInfo().type, type);
      Check.equal(same.getByteBuffer(), bytes);
      float[] wide = (float[]) result.get(1).getValue();
      Check.that(wide[0] == wide[2] && (wide[1] != wide[0] || type == OnnxJavaType.DOUBLE),
          "the middle " + type + " alone differs");
    }
  }

  public static void everyHalfWidensAsInTheRuntime() {
    ShortBuffer bits = ShortBuffer.allocate(1 << 16);
    for (int i = 0; i < bits.limit(); ++i) bits.put(i, (short) i);
    for (OnnxJavaType type : List.of(OnnxJavaType.FLOAT16, OnnxJavaType.BFLOAT16)) {
      Result result = identity(create(bits, type, 256, 256));
      OnnxTensor halves = (OnnxTensor) result.get(0);
      Check.equal(halves.getShortBuffer(), bits);
      Check.equal(halves.getValue(), result.get(1).getValue());
      Check.equal(halves.getFloatBuffer(), ((OnnxTensor) result.get(1)).getFloatBuffer());
    }
  }

  public static void anyWindowOfAnyBufferGivesItsElements() {
    Random random = new Random(16);
    List<OnnxJavaType> types = List.of(OnnxJavaType.FLOAT, OnnxJavaType.DOUBLE, OnnxJavaType.INT8,
        OnnxJavaType.INT16, OnnxJavaType.INT32, OnnxJavaType.INT64);
    for (int trial = 0; trial < 2000; ++trial) {
      OnnxJavaType type = types.get(random.nextInt(types.size()));
      int skipped = random.nextInt(3), position = random.nextInt(3), count = random.nextInt(5);
      byte[] contents = new byte[12 * type.size];
      for (int i = 0; i < contents.length; ++i) contents[i] = (byte) random.nextInt(64); // No NaN.

      boolean direct = random.nextBoolean();
      ByteBuffer bytes = direct ? Check.directBytes(contents.length).put(contents).flip()
                                : ByteBuffer.wrap(contents);
      if (random.nextBoolean())
        bytes = bytes.asReadOnlyBuffer();
      if (direct || random.nextBoolean())
        bytes.order(ByteOrder.nativeOrder());
      Buffer data = view(bytes, type);
      if (!direct && random.nextBoolean())
        data = read(create(data, type, 12), type); // An array.
      data = data.position(skipped).slice().position(position).limit(position + count);

      OnnxTensor tensor = OnnxTensor.createTensor(Check.env(), data, new long[] {count});
      Check.equal(data.position(), position);
      Buffer expected = view(bytes, type).position(skipped + position);
      Check.equal(read(tensor, type), expected.limit(skipped + position + count));
    }
  }

  private static Buffer view(ByteBuffer bytes, OnnxJavaType type) {
    if (type == OnnxJavaType.FLOAT)
      return bytes.asFloatBuffer();
    if (type == OnnxJavaType.DOUBLE)
      return bytes.asDoubleBuffer();
    if (type == OnnxJavaType.INT16)
      return bytes.asShortBuffer();
    if (type == OnnxJavaType.INT32)
      return bytes.asIntBuffer();
    return type == OnnxJavaType.INT64 ? bytes.asLongBuffer() : bytes.duplicate();
  }

  private static Buffer read(OnnxTensor tensor, OnnxJavaType type) {
    if (type == OnnxJavaType.FLOAT)
      return tensor.getFloatBuffer();
    if (type == OnnxJavaType.DOUBLE)
      return tensor.getDoubleBuffer();
    if (type == OnnxJavaType.INT16)
      return tensor.getShortBuffer();
    if (type == OnnxJavaType.INT32)
      return tensor.getIntBuffer();
    return type == OnnxJavaType.INT64 ? tensor.getLongBuffer() : tensor.getByteBuffer();
  }

  public static void onlyADirectBufferIsShared() {
    FloatBuffer direct = Check.direct(1, 2), heap = FloatBuffer.wrap(Check.floats(1, 2));
    OnnxTensor shared = Check.vector(direct), readOnly = Check.vector(direct.asReadOnlyBuffer());
    OnnxTensor copied = Check.vector(heap);
    direct.put(9);
    heap.put(9);
    Check.equal(identity(shared).get(0).getValue(), Check.floats(9, 2));
    Check.equal(identity(readOnly).get(0).getValue(), Check.floats(9, 2));
    Check.equal(identity(copied).get(0).getValue(), Check.floats(1, 2));
  }

  public static void aBufferThatWouldBeMisreadIsRefused() {
    OnnxJavaType type = OnnxJavaType.FLOAT;
    Check.invalid("big-endian", () -> Check.vector(ByteBuffer.allocateDirect(4).asFloatBuffer()));
    Check.invalid("big-endian", () -> create(ByteBuffer.allocate(4), type, 1));
    Check.invalid("not aligned", () -> create(Check.directBytes(5).position(1), type, 1));
    Check.invalid("has 7 bytes", () -> create(Check.directBytes(7), type, 1));
    Check.invalid("FLOAT[2, 2] has 4 elements, but the data has 3 elements remaining",
        () -> create(Check.direct(1, 2, 3), type, 2, 2));
    Check.invalid("[-1] is negative", () -> create(Check.direct(1), type, -1));
    Check.invalid("too large", () -> create(Check.direct(), type, 1L << 32, 1L << 32));
    Check.invalid("rank is 100", () -> create(Check.direct(), type, new long[100]));
    Check.invalid("float cannot hold INT32", () -> create(Check.direct(1), OnnxJavaType.INT32, 1));
    Check.invalid("cannot hold STRING", () -> create(Check.directBytes(8), OnnxJavaType.STRING, 1));
    Check.invalid("CharBuffer", () -> create(CharBuffer.allocate(1), OnnxJavaType.UINT16, 1));
  }

  public static void boolsAreZeroOrOneAtEveryRun() {
    Check.invalid(
        "has 2 at index 1", () -> create(ByteBuffer.wrap(new byte[] {1, 2}), OnnxJavaType.BOOL, 2));
    ByteBuffer bytes = Check.directBytes(19);
    OnnxTensor mask = create(bytes, OnnxJavaType.BOOL, 19);
    for (int i = 0; i < 19; ++i) {
      bytes.put(i, (byte) (2 << i % 7));
      Check.invalid("has " + bytes.get(i) + " at index " + i, () -> identity(mask));
      bytes.put(i, (byte) 1);
    }
  }

  public static void anArrayThatIsNoTensorIsRefused() {
    Check.invalid("axis 1 has the lengths 2 and 1", () -> Check.tensor(new int[][] {{1, 2}, {3}}));
    Check.invalid("null for axis 1", () -> Check.tensor(new float[2][]));
    Check.invalid("index 1 is null", () -> Check.tensor(new String[] {"a", null}));
    Check.invalid("surrogate pair at index 1", () -> Check.tensor("a" + (char) 0xD83D));
    for (Object data : new Object[] {new Float[] {1f}, new Object[] {new int[1]}, 'c', List.of()})
      Check.invalid("cannot be made from a", () -> Check.tensor(data));
    Check.invalid("has 1 strings",
        () -> OnnxTensor.createTensor(Check.env(), new String[] {"a"}, new long[] {2}));
    Check.invalid("INT32[], and cannot be read as float", () -> Check.tensor(1).getFloatBuffer());
    Check.invalid("cannot be read as byte", () -> Check.tensor("a").getByteBuffer());
  }

  public static void aShapeCannotBeChangedFromOutside() {
    long[] shape = {1, 2};
    OnnxTensor tensor = OnnxTensor.createTensor(Check.env(), new String[] {"a", "b"}, shape);
    TensorInfo info = tensor.getInfo();
    shape[0] = info.getShape()[1] = 1000;
    Check.equal(tensor.getValue(), new String[][] {{"a", "b"}});
  }
}
