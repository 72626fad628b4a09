package sluice;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;

/** What all kinds of {@link Buffer} can do, though their base class cannot. */
final class Buffers {
  private static final long LOW_BITS = 0x0101010101010101L;

  private Buffers() {}

  static OnnxJavaType typeOf(Buffer buffer) {
    if (buffer instanceof FloatBuffer)
      return OnnxJavaType.FLOAT;
    if (buffer instanceof LongBuffer)
      return OnnxJavaType.INT64;
    if (buffer instanceof IntBuffer)
      return OnnxJavaType.INT32;
    if (buffer instanceof ByteBuffer)
      return OnnxJavaType.INT8;
    if (buffer instanceof DoubleBuffer)
      return OnnxJavaType.DOUBLE;
    if (buffer instanceof ShortBuffer)
      return OnnxJavaType.INT16;
    throw SluiceException.invalid(
        "a tensor cannot be made from a " + buffer.getClass().getSimpleName());
  }

  static ByteOrder orderOf(Buffer buffer) {
    if (buffer instanceof FloatBuffer)
      return ((FloatBuffer) buffer).order();
    if (buffer instanceof LongBuffer)
      return ((LongBuffer) buffer).order();
    if (buffer instanceof IntBuffer)
      return ((IntBuffer) buffer).order();
    if (buffer instanceof ByteBuffer)
      return ((ByteBuffer) buffer).order();
    if (buffer instanceof DoubleBuffer)
      return ((DoubleBuffer) buffer).order();
    return ((ShortBuffer) buffer).order();
  }

  static double readFirst(Buffer buffer) {
    if (buffer instanceof FloatBuffer)
      return ((FloatBuffer) buffer).get(0);
    if (buffer instanceof LongBuffer)
      return ((LongBuffer) buffer).get(0);
    if (buffer instanceof IntBuffer)
      return ((IntBuffer) buffer).get(0);
    if (buffer instanceof ByteBuffer)
      return ((ByteBuffer) buffer).get(0);
    if (buffer instanceof DoubleBuffer)
      return ((DoubleBuffer) buffer).get(0);
    return ((ShortBuffer) buffer).get(0);
  }

  /** Gives a slice, or a copy of it, whose elements are those of an array that can be had. */
  static Buffer withArray(Buffer slice) {
    if (slice.hasArray())
      return slice;
    int size = slice.remaining();
    if (slice instanceof FloatBuffer)
      return FloatBuffer.allocate(size).put((FloatBuffer) slice);
    if (slice instanceof LongBuffer)
      return LongBuffer.allocate(size).put((LongBuffer) slice);
    if (slice instanceof IntBuffer)
      return IntBuffer.allocate(size).put((IntBuffer) slice);
    if (slice instanceof ByteBuffer)
      return ByteBuffer.allocate(size).put((ByteBuffer) slice);
    if (slice instanceof DoubleBuffer)
      return DoubleBuffer.allocate(size).put((DoubleBuffer) slice);
    return ShortBuffer.allocate(size).put((ShortBuffer) slice);
  }

  static void checkBools(ByteBuffer bools) {
    int i = 0;
    while (i <= bools.limit() - Long.BYTES && (bools.getLong(i) & ~LOW_BITS) == 0) i += Long.BYTES;
    for (; i < bools.limit(); ++i) {
      byte value = bools.get(i);
      if (value != 0 && value != 1) {
        throw SluiceException.invalid(
            "the buffer of BOOL has " + value + " at index " + i + ": expected 0 or 1");
      }
    }
  }
}
