package sluice;

/** Describes a map. */
public final class MapInfo implements ValueInfo {
  /** -1 in a model's declaration. */
  public final int size;

  public final OnnxJavaType keyType;
  public final OnnxJavaType valueType;

  MapInfo(int size, OnnxJavaType keyType, OnnxJavaType valueType) {
    this.size = size;
    this.keyType = keyType;
    this.valueType = valueType;
  }

  @Override
  public String toString() {
    return "map from " + keyType + " to " + valueType;
  }
}
