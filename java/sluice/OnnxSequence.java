package sluice;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;

/** A list of tensors of one element type, or of maps. */
public final class OnnxSequence extends OnnxValue {
  private final SequenceInfo info;

  OnnxSequence(long pointer, DirectBuffer[] buffers) {
    super("sequence", pointer, buffers);
    int length = Native.itemCount(pointer);
    try (OnnxValue first = length == 0 ? null : item(0)) {
      info = new SequenceInfo(length, first == null ? null : first.getInfo());
    }
  }

  /** Shares the items' memory. They may be closed at once. */
  public static OnnxSequence createSequence(
      SluiceEnvironment env, List<? extends OnnxValue> items) {
    Objects.requireNonNull(env, "env");
    OnnxValue[] values = items.toArray(new OnnxValue[0]);
    long[] pointers = new long[values.length];
    List<DirectBuffer> buffers = new ArrayList<>();
    try (Loan loan = new Loan()) {
      for (int i = 0; i < values.length; ++i) {
        pointers[i] = loan.of(values[i].handle);
        Collections.addAll(buffers, values[i].handle.buffers);
      }
      return new OnnxSequence(Native.sequence(pointers), buffers.toArray(new DirectBuffer[0]));
    }
  }

  @Override
  public OnnxValueType getType() {
    return OnnxValueType.ONNX_TYPE_SEQUENCE;
  }

  @Override
  public SequenceInfo getInfo() {
    return info;
  }

  /** Gives the items, which share the sequence's memory and may outlive it. Close each. */
  @Override
  public List<? extends OnnxValue> getValue() {
    List<OnnxValue> items = new ArrayList<>(info.length);
    try (Loan loan = new Loan()) {
      long pointer = loan.of(handle);
      for (int i = 0; i < info.length; ++i)
        items.add(adopt(Native.item(pointer, i), false, handle.buffers));
    }
    return items;
  }
}
