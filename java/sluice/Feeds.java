package sluice;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The inputs of a run as the C API takes them, for as long as a loan lasts. */
final class Feeds {
  final byte[][] names;
  final long[] pointers;

  Feeds(Map<String, ? extends OnnxValue> inputs, Map<String, NodeInfo> declared, Loan loan) {
    // Another thread may be changing the map, so its size is read off a copy.
    List<Map.Entry<String, ? extends OnnxValue>> entries = new ArrayList<>(inputs.entrySet());
    names = new byte[entries.size()][];
    pointers = new long[entries.size()];
    for (int i = 0; i < names.length; ++i) {
      String name = entries.get(i).getKey();
      OnnxValue value = entries.get(i).getValue();
      if (value == null)
        throw SluiceException.invalid("the input '" + name + "' is null");
      if (value.isClosed())
        throw new IllegalStateException("the input '" + name + "' is closed");
      NodeInfo node = declared.get(name);
      names[i] = node != null ? node.encodedName : Utf8.encodeName(name);
      pointers[i] = loan.of(value.handle);
    }
  }
}
