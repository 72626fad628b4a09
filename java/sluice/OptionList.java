package sluice;

import java.util.LinkedHashMap;
import java.util.Map;

/** The C API's list of "name=value". It checks the values, when they are used. */
final class OptionList {
  static final byte[][] NONE = {};

  private final Map<String, byte[]> items = new LinkedHashMap<>();
  private volatile byte[][] encoded = NONE;

  void set(String name, Object value) {
    put(name, name + "=" + value);
  }

  /** For an option that may repeat. */
  void add(String name, String value) {
    put(name + "=" + value, name + "=" + value);
  }

  /** 0 stands for the default, as in ONNX Runtime. */
  void setThreads(String name, int count) {
    put(name, count == 0 ? null : name + "=" + count);
  }

  byte[][] encoded() {
    return encoded;
  }

  private synchronized void put(String key, String item) {
    if (item == null) {
      items.remove(key);
    } else {
      items.put(key, Utf8.encodeName(item));
    }
    encoded = items.values().toArray(NONE);
  }
}
