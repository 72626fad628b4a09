package sluice;

/** Describes a sequence. */
public final class SequenceInfo implements ValueInfo {
  /** -1 in a model's declaration. */
  public final int length;

  public final boolean sequenceOfMaps;

  /** The type of its tensors' elements. UNKNOWN if it holds maps, or nothing. */
  public final OnnxJavaType sequenceType;

  /** Of its first map. Null unless it holds maps. */
  public final MapInfo mapInfo;

  /** The item is null if there is none. */
  SequenceInfo(int length, ValueInfo item) {
    this.length = length;
    this.sequenceOfMaps = item instanceof MapInfo;
    this.sequenceType =
        item instanceof TensorInfo ? ((TensorInfo) item).type : OnnxJavaType.UNKNOWN;
    this.mapInfo = sequenceOfMaps ? (MapInfo) item : null;
  }

  @Override
  public String toString() {
    return "sequence of " + (sequenceOfMaps ? mapInfo : sequenceType);
  }
}
