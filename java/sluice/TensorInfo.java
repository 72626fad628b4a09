package sluice;

import java.util.Arrays;

/** The type and shape of a tensor, or what a model declares of them. */
public final class TensorInfo implements ValueInfo {
  public final OnnxJavaType type;

  private final long[] shape; // Null if not even the rank is declared.

  TensorInfo(OnnxJavaType type, long[] shape) {
    this.type = type;
    this.shape = shape;
  }

  /** False where a model does not declare the rank. {@link #getShape} is then empty. */
  public boolean hasShape() {
    return shape != null;
  }

  /** A size that may vary is -1. */
  public long[] getShape() {
    return hasShape() ? shape.clone() : new long[0];
  }

  public boolean isScalar() {
    return hasShape() && shape.length == 0;
  }

  /** -1 if that may vary, or is beyond a long. */
  public long getNumElements() {
    if (!hasShape())
      return -1;
    long count = 1;
    for (long size : shape) {
      if (size < 0 || (size > 0 && count > Long.MAX_VALUE / size))
        return -1;
      count *= size;
    }
    return count;
  }

  @Override
  public String toString() {
    return type + (hasShape() ? Arrays.toString(shape) : "");
  }
}
