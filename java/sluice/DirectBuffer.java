package sluice;

import java.nio.Buffer;
import java.nio.ByteBuffer;

/** The caller's memory under a tensor, which the caller may change between calls. */
final class DirectBuffer {
  private final Buffer elements;
  private final OnnxJavaType type;

  DirectBuffer(Buffer elements, OnnxJavaType type) {
    this.elements = elements;
    this.type = type;
  }

  /** Throws unless native code can safely read it. */
  void check() {
    // A read from Java notices that the buffer's Arena has been closed.
    if (elements.hasRemaining())
      Buffers.readFirst(elements);
    if (type == OnnxJavaType.BOOL)
      Buffers.checkBools((ByteBuffer) elements);
  }
}
