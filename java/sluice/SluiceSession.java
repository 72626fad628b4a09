package sluice;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

/** A loaded model. Any number of threads may run it at once, within its cap on threads. */
public final class SluiceSession implements AutoCloseable {
  private final Map<String, NodeInfo> inputInfo;
  private final Map<String, NodeInfo> outputInfo;
  private final int outputCount; // A model may list an output twice.
  private final Handle handle;

  SluiceSession(long pointer) {
    List<NodeInfo> outputs = readSpecs(i -> Native.outputSpec(pointer, i));
    inputInfo = byName(readSpecs(i -> Native.inputSpec(pointer, i)));
    outputInfo = byName(outputs);
    outputCount = outputs.size();
    handle = new Handle("session", pointer, Native::freeSession);
  }

  private static List<NodeInfo> readSpecs(IntToLongFunction specAt) {
    List<NodeInfo> nodes = new ArrayList<>();
    for (long spec; (spec = specAt.applyAsLong(nodes.size())) != 0;)
      nodes.add(new NodeInfo(spec, nodes.size()));
    return nodes;
  }

  private static Map<String, NodeInfo> byName(List<NodeInfo> nodes) {
    Map<String, NodeInfo> map = new LinkedHashMap<>();
    for (NodeInfo node : nodes) map.putIfAbsent(node.getName(), node);
    return Collections.unmodifiableMap(map);
  }

  public long getNumInputs() {
    return inputInfo.size();
  }

  public long getNumOutputs() {
    return outputInfo.size();
  }

  public Set<String> getInputNames() {
    return inputInfo.keySet();
  }

  public Set<String> getOutputNames() {
    return outputInfo.keySet();
  }

  /** In the model's order, without the weights that it also lists as inputs. */
  public Map<String, NodeInfo> getInputInfo() {
    return inputInfo;
  }

  /** In the model's order. */
  public Map<String, NodeInfo> getOutputInfo() {
    return outputInfo;
  }

  /** Gives all outputs, in the model's order. */
  public Result run(Map<String, ? extends OnnxValue> inputs) {
    return run(inputs, getOutputNames(), Map.of(), null);
  }

  public Result run(Map<String, ? extends OnnxValue> inputs, RunOptions options) {
    return run(inputs, getOutputNames(), Map.of(), options);
  }

  public Result run(Map<String, ? extends OnnxValue> inputs, Set<String> requestedOutputs) {
    return run(inputs, requestedOutputs, Map.of(), null);
  }

  public Result run(
      Map<String, ? extends OnnxValue> inputs, Set<String> requestedOutputs, RunOptions options) {
    return run(inputs, requestedOutputs, Map.of(), options);
  }

  public Result run(
      Map<String, ? extends OnnxValue> inputs, Map<String, ? extends OnnxValue> pinnedOutputs) {
    return run(inputs, Set.of(), pinnedOutputs, null);
  }

  public Result run(Map<String, ? extends OnnxValue> inputs, Set<String> requestedOutputs,
      Map<String, ? extends OnnxValue> pinnedOutputs) {
    return run(inputs, requestedOutputs, pinnedOutputs, null);
  }

  /**
   * Runs the whole model, and gives the pinned outputs and then the requested ones.
   *
   * @param pinnedOutputs tensors to write outputs into. Each is over a direct buffer or is an
   *     earlier output, and has its output's type and shape. The result does not close them.
   * @param options may be null
   */
  public Result run(Map<String, ? extends OnnxValue> inputs, Set<String> requestedOutputs,
      Map<String, ? extends OnnxValue> pinnedOutputs, RunOptions options) {
    try (Loan loan = new Loan()) {
      long session = loan.of(handle);
      Feeds feeds = new Feeds(inputs, inputInfo, loan);
      List<NodeInfo> nodes = new ArrayList<>();
      List<OnnxValue> values = new ArrayList<>();
      long[] outputs = new long[outputCount];
      boolean[] chosen = new boolean[outputCount];
      pinnedOutputs.forEach((name, value) -> {
        NodeInfo node = choose(name, chosen);
        outputs[node.index] = loan.of(bufferFor(name, value).handle);
        nodes.add(node);
        values.add(value);
      });
      int pinned = nodes.size();
      for (String name : requestedOutputs) nodes.add(choose(name, chosen));

      Native.run(session, RunOptions.encode(options), feeds.names, feeds.pointers, outputs);
      for (NodeInfo node : nodes.subList(pinned, nodes.size()))
        values.add(OnnxValue.adopt(outputs[node.index], true));
      for (int i = 0; i < outputCount; ++i) {
        if (!chosen[i])
          Native.freeValue(outputs[i]);
      }
      return new Result(nodes, values, pinned);
    }
  }

  private NodeInfo choose(String name, boolean[] chosen) {
    NodeInfo node = outputInfo.get(name);
    if (node == null) {
      throw SluiceException.invalid(
          "the model has no output named '" + name + "': expected " + getOutputNames());
    }
    if (chosen[node.index])
      throw SluiceException.invalid("the output '" + name + "' is both pinned and requested");
    chosen[node.index] = true;
    return node;
  }

  private static OnnxValue bufferFor(String name, OnnxValue value) {
    if (value instanceof OnnxTensor && ((OnnxTensor) value).writable)
      return value;
    throw SluiceException.invalid("the output '" + name + "' cannot be pinned: expected a tensor"
        + " over a direct buffer that is not read-only, or an earlier output");
  }

  public String explain(Map<String, ? extends OnnxValue> inputs) {
    return explain(inputs, null);
  }

  /** Runs once, and says which kernels ran and why, as {@code sluice explain --json} does. */
  public String explain(Map<String, ? extends OnnxValue> inputs, RunOptions options) {
    try (Loan loan = new Loan()) {
      long session = loan.of(handle);
      Feeds feeds = new Feeds(inputs, inputInfo, loan);
      return Utf8.decode(
          Native.explain(session, RunOptions.encode(options), feeds.names, feeds.pointers));
    }
  }

  /** Returns at once. Runs in progress finish, and the last one frees the model. */
  @Override
  public void close() {
    handle.close();
  }

  @Override
  public String toString() {
    return inputInfo.values() + " -> " + outputInfo.values();
  }

  /** How to load a model. A bad value is reported by {@code createSession}. */
  public static final class SessionOptions implements AutoCloseable {
    /** Which kernels run. */
    public enum Placement {
      /** The cheapest, by the rates for this class of CPU. The default. */
      AUTO,
      /** oneDNN's, wherever it supports the node. */
      ONEDNN
    }

    /** What a float32 model may trade for speed. */
    public enum Precision {
      /** Plain float32. */
      HIGHEST,
      /** Also Winograd, and float32 split into bfloat16 parts. The default. */
      HIGH,
      /** Products of bfloat16, where that is faster. */
      BFLOAT16
    }

    final OptionList list = new OptionList();

    /** Overrides ENABLE_ONEDNN_OPTS and the variant's default. */
    public SessionOptions setOneDnn(boolean on) {
      return set("onednn", on ? "on" : "off");
    }

    public SessionOptions setPlacement(Placement placement) {
      return set("placement", placement.name().toLowerCase(Locale.ROOT));
    }

    public SessionOptions setPrecision(Precision precision) {
      return set("precision", precision.name().toLowerCase(Locale.ROOT));
    }

    /** Places the steps by the times in a file from {@code sluice tune}. */
    public SessionOptions setTuning(String path) {
      return set("tuning", Objects.requireNonNull(path, "path"));
    }

    /** Keeps an op type or a node from oneDNN. */
    public SessionOptions addStockOnly(String name) {
      list.add("stock_only", Objects.requireNonNull(name, "name"));
      return this;
    }

    /** Caps the threads that compute for the session, over all callers. 0 means the budget. */
    public SessionOptions setIntraOpNumThreads(int threads) {
      list.setThreads("threads", threads);
      return this;
    }

    /** Sets the most branches that run side by side, within the cap. 0 lets Sluice choose. */
    public SessionOptions setInterOpNumThreads(int branches) {
      list.setThreads("inter_op", branches);
      return this;
    }

    public SessionOptions setFlushDenormals(boolean on) {
      return set("flush_denormals", on ? "on" : "off");
    }

    /** Sets the ceiling on the plans that are kept for shapes seen before. */
    public SessionOptions setCacheBytes(long bytes) {
      return set("cache_bytes", bytes);
    }

    private SessionOptions set(String name, Object value) {
      list.set(name, value);
      return this;
    }

    /** Does nothing: options hold no native memory. */
    @Override
    public void close() {}
  }

  /** How to run. Any number of runs may share one. */
  public static final class RunOptions implements AutoCloseable {
    private final OptionList list = new OptionList();

    /**
     * Has a run throw DEADLINE_EXCEEDED after this long, rounded up to milliseconds. The wait for
     * threads counts. A node that has begun is not interrupted.
     */
    public RunOptions setTimeout(Duration timeout) {
      double milliseconds = Math.ceil(TimeUnit.NANOSECONDS.convert(timeout) / 1e6);
      list.set("timeout_ms", Math.max((int) milliseconds, 0)); // The cast saturates.
      return this;
    }

    private static byte[][] encode(RunOptions options) {
      return options == null ? OptionList.NONE : options.list.encoded();
    }

    /** Does nothing: options hold no native memory. */
    @Override
    public void close() {}
  }

  /** The outputs of a run. They may outlive the session. */
  public static final class Result
      implements AutoCloseable, Iterable<Map.Entry<String, OnnxValue>> {
    private final List<NodeInfo> nodes;
    private final List<OnnxValue> values;
    private final int pinned; // So many come first.
    private volatile boolean closed;

    private Result(List<NodeInfo> nodes, List<OnnxValue> values, int pinned) {
      this.nodes = nodes;
      this.values = values;
      this.pinned = pinned;
    }

    public int size() {
      return values.size();
    }

    public OnnxValue get(int index) {
      checkOpen();
      return values.get(index);
    }

    public Optional<OnnxValue> get(String name) {
      checkOpen();
      for (int i = 0; i < size(); ++i) {
        if (nodes.get(i).getName().equals(name))
          return Optional.of(values.get(i));
      }
      return Optional.empty();
    }

    @Override
    public Iterator<Map.Entry<String, OnnxValue>> iterator() {
      checkOpen();
      return IntStream.range(0, size())
          .mapToObj(i -> Map.entry(nodes.get(i).getName(), values.get(i)))
          .iterator();
    }

    /** Closes the outputs, apart from those that were pinned. */
    @Override
    public void close() {
      closed = true;
      for (int i = pinned; i < size(); ++i) values.get(i).close();
    }

    private void checkOpen() {
      if (closed)
        throw new IllegalStateException("the result is closed");
    }
  }
}
