package sluice;

/** An input or an output of a model. Its native memory is freed when it is closed. */
public abstract class OnnxValue implements AutoCloseable {
  public enum OnnxValueType {
    ONNX_TYPE_TENSOR,
    ONNX_TYPE_SEQUENCE,
    ONNX_TYPE_MAP,
    /** An optional that is empty. One that holds a value is just that value. */
    ONNX_TYPE_OPTIONAL
  }

  final Handle handle;

  OnnxValue(String kind, long pointer, DirectBuffer... buffers) {
    handle = new Handle(kind, pointer, Native::freeValue, buffers);
  }

  /** Takes over a run's output or a container's item, which may point into those buffers. */
  static OnnxValue adopt(long pointer, boolean writable, DirectBuffer... buffers) {
    int type = Native.type(pointer);
    if (type == Native.SEQUENCE)
      return new OnnxSequence(pointer, buffers);
    if (type == Native.MAP)
      return new OnnxMap(pointer);
    if (type == Native.NONE)
      return new EmptyOptional(pointer);
    TensorInfo info = new TensorInfo(OnnxJavaType.numbered(type), Native.shape(pointer));
    return new OnnxTensor(pointer, info, writable, buffers);
  }

  /** Gives an item of a sequence, or a map's keys or values, for the caller to close. */
  final OnnxValue item(int index) {
    try (Loan loan = new Loan()) {
      return adopt(Native.item(loan.of(handle), index), false, handle.buffers);
    }
  }

  public abstract OnnxValueType getType();

  /** Null for an empty optional. */
  public abstract ValueInfo getInfo();

  /** Gives the contents as Java objects, which closing this value leaves alone. */
  public abstract Object getValue();

  public final boolean isClosed() {
    return handle.isClosed();
  }

  /** Returns at once. Calls that are using the value finish first, and the last one frees it. */
  @Override
  public final void close() {
    handle.close();
  }

  @Override
  public String toString() {
    return getInfo().toString();
  }
}
