package sluice;

/** An optional output that holds nothing. It can be fed to an optional input. */
final class EmptyOptional extends OnnxValue {
  EmptyOptional(long pointer) {
    super("optional", pointer);
  }

  @Override
  public OnnxValueType getType() {
    return OnnxValueType.ONNX_TYPE_OPTIONAL;
  }

  @Override
  public ValueInfo getInfo() {
    return null;
  }

  @Override
  public Object getValue() {
    return null;
  }

  @Override
  public String toString() {
    return "empty optional";
  }
}
