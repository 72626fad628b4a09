package sluice;

import static java.nio.charset.StandardCharsets.UTF_8;

/** Text for the C API. */
final class Utf8 {
  private Utf8() {}

  /** Refuses half of a surrogate pair, which {@link String#getBytes} would turn into '?'. */
  static byte[] encode(String text) {
    for (int i = 0; i < text.length();) {
      int point = text.codePointAt(i);
      if (point >= Character.MIN_SURROGATE && point <= Character.MAX_SURROGATE)
        throw SluiceException.invalid("a string has half of a surrogate pair at index " + i);
      i += Character.charCount(point);
    }
    return text.getBytes(UTF_8);
  }

  /** For a name or a path, which C would end at the first NUL. */
  static byte[] encodeName(String name) {
    if (name.indexOf(0) >= 0)
      throw SluiceException.invalid("'" + name.replace("\0", "\\0") + "' has a NUL in it");
    return encode(name);
  }

  /** Bytes that are not UTF-8 become U+FFFD. */
  static String decode(byte[] bytes) {
    return new String(bytes, UTF_8);
  }
}
