package sluice;

/**
 * The C API, as java/jni/natives.cc wraps it. Nothing here checks a pointer or a length.
 *
 * <p>Text is UTF-8. Options, names and strings are each a {@code byte[][]}.
 */
final class Native {
  /** The types of the values that are not tensors. */
  static final int SEQUENCE = -1, MAP = -2, NONE = -3;

  private Native() {}

  static native byte[] version();
  static native byte[] variant();
  static native byte[] info();
  static native void configureThreads(Object[] options);

  /** Views a direct buffer, from its first element. */
  static native long wrap(Object buffer, int type, long[] shape);

  /** Joins the {@code rowBytes} that follow {@code offset} bytes in each array of primitives. */
  static native long copyRows(Object[] rows, long offset, long rowBytes, int type, long[] shape);

  /** Deals a tensor's bytes out to arrays of primitives. */
  static native void readRows(long tensor, Object[] rows, long rowBytes);

  static native long copyStrings(Object[] strings, long[] shape);
  static native byte[] readString(long tensor, long index);
  static native long sequence(long[] items);
  static native long map(long keys, long values);
  static native int type(long value);
  static native long[] shape(long value);
  static native int itemCount(long value);

  /** The caller frees it. */
  static native long item(long value, int index);

  static native void freeValue(long value);

  // These three give 0 past the last. A spec belongs to its session.
  static native long inputSpec(long session, int index);
  static native long outputSpec(long session, int index);
  static native long specContents(long spec, int index);

  static native byte[] specName(long spec);
  static native int specType(long spec);
  static native boolean specIsOptional(long spec);

  /** Null if not even the rank is declared. */
  static native long[] specShape(long spec);

  static native long load(byte[] path, Object[] options);
  static native long loadFromMemory(byte[] model, Object[] options);

  /** Each of {@code outputs} is a buffer, which becomes 0, or is 0, and becomes a new value. */
  static native void run(
      long session, Object[] options, Object[] names, long[] inputs, long[] outputs);

  static native byte[] explain(long session, Object[] options, Object[] names, long[] inputs);
  static native void freeSession(long session);
}
