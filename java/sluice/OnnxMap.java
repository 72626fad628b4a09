package sluice;

import java.lang.reflect.Array;
import java.util.LinkedHashMap;
import java.util.Map;

/** A map from strings or longs, such as a classifier's probabilities by label. */
public final class OnnxMap extends OnnxValue {
  private static final int KEYS = 0, VALUES = 1;

  private final MapInfo info;

  OnnxMap(long pointer) {
    super("map", pointer);
    try (OnnxValue keys = item(KEYS); OnnxValue values = item(VALUES)) {
      TensorInfo keyInfo = (TensorInfo) keys.getInfo();
      info = new MapInfo(NestedArrays.length(keyInfo.getNumElements()), keyInfo.type,
          ((TensorInfo) values.getInfo()).type);
    }
  }

  /**
   * Copies two arrays of one length.
   *
   * @param keys a {@code String[]} or a {@code long[]}
   * @param values a {@code String[]} or an array of primitives
   */
  public static OnnxMap createMap(SluiceEnvironment env, Object keys, Object values) {
    try (OnnxTensor first = OnnxTensor.createTensor(env, keys);
        OnnxTensor second = OnnxTensor.createTensor(env, values); Loan loan = new Loan()) {
      return new OnnxMap(Native.map(loan.of(first.handle), loan.of(second.handle)));
    }
  }

  @Override
  public OnnxValueType getType() {
    return OnnxValueType.ONNX_TYPE_MAP;
  }

  @Override
  public MapInfo getInfo() {
    return info;
  }

  /** Gives a copy, in the model's order, with its numbers boxed. */
  @Override
  public Map<?, ?> getValue() {
    Object keys = read(KEYS);
    Object values = read(VALUES);
    Map<Object, Object> map = new LinkedHashMap<>();
    for (int i = 0; i < info.size; ++i) map.put(Array.get(keys, i), Array.get(values, i));
    return map;
  }

  private Object read(int index) {
    try (OnnxValue vector = item(index)) {
      return vector.getValue();
    }
  }
}
