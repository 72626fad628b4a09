package sluice;

/** What a model declares about one of its inputs or outputs. */
public final class NodeInfo {
  /** As the model spells it, so that even a name that is not UTF-8 can be fed. */
  final byte[] encodedName;

  /** Its place among the inputs or the outputs. */
  final int index;

  private final String name;
  private final ValueInfo info;
  private final boolean optional;

  NodeInfo(long spec, int index) {
    this.encodedName = Native.specName(spec);
    this.index = index;
    this.name = Utf8.decode(encodedName);
    this.info = describe(spec);
    this.optional = Native.specIsOptional(spec);
  }

  private static ValueInfo describe(long spec) {
    long first = Native.specContents(spec, 0);
    if (first == 0)
      return new TensorInfo(typeOf(spec), Native.specShape(spec));
    if (Native.specType(spec) == Native.SEQUENCE)
      return new SequenceInfo(-1, describe(first));
    return new MapInfo(-1, typeOf(first), typeOf(Native.specContents(spec, 1)));
  }

  private static OnnxJavaType typeOf(long spec) {
    return spec == 0 ? OnnxJavaType.UNKNOWN : OnnxJavaType.numbered(Native.specType(spec));
  }

  public String getName() {
    return name;
  }

  public ValueInfo getInfo() {
    return info;
  }

  /** Whether an input may be left out, or an output may be empty. */
  public boolean isOptional() {
    return optional;
  }

  @Override
  public String toString() {
    return name + ": " + (optional ? "optional " : "") + info;
  }
}
