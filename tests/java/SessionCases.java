import java.io.IOException;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import sluice.OnnxJavaType;
import sluice.OnnxTensor;
import sluice.SluiceEnvironment.ThreadingOptions;
import sluice.SluiceException.Code;
import sluice.SluiceSession;
import sluice.SluiceSession.Result;
import sluice.SluiceSession.RunOptions;
import sluice.SluiceSession.SessionOptions;
import sluice.TensorInfo;

public final class SessionCases {
  private SessionCases() {}

  private static Map<String, OnnxTensor> pair() {
    return Map.of("a", Check.tensor(Check.floats(1, 2)), "b", Check.tensor(Check.floats(3, 4)));
  }

  public static void describesItsModel() {
    try (SluiceSession digits = Check.load("digits"); SluiceSession any = Check.load("INT8")) {
      TensorInfo image = (TensorInfo) digits.getInputInfo().get("image").getInfo();
      Check.equal(image.type, OnnxJavaType.FLOAT);
      Check.equal(image.getShape(), new long[] {-1, 1, 8, 8});
      Check.equal(image.getNumElements(), -1L);
      Check.equal(List.copyOf(any.getOutputNames()), List.of("y", "wide"));
      Check.equal(List.of(any.getNumInputs(), any.getNumOutputs()), List.of(1L, 2L));
      Check.that(!((TensorInfo) any.getInputInfo().get("x").getInfo()).hasShape(), "x has no rank");
    }
  }

  public static void givesTheOutputsThatAreAskedFor() {
    try (SluiceSession session = Check.load("pair")) {
      List<String> names = new ArrayList<>();
      session.run(pair()).forEach(output -> names.add(output.getKey()));
      Check.equal(names, List.of("sum", "product"));
      Result result = session.run(pair(), Set.of("product"));
      Check.equal(result.size(), 1);
      Check.equal(result.get(0).getValue(), Check.floats(3, 8));
      Check.equal(result.get("sum"), Optional.empty());
    }
  }

  public static void writesIntoPinnedOutputs() {
    try (SluiceSession session = Check.load("pair")) {
      FloatBuffer memory = Check.direct(9, 9, 9, 9);
      OnnxTensor sum = Check.vector(memory.duplicate().position(1).limit(3));
      try (Result result = session.run(pair(), Set.of("product"), Map.of("sum", sum))) {
        Check.equal(memory, Check.direct(9, 4, 6, 9));
        Check.that(result.get(0) == sum, "the pinned output comes first");
        session.run(pair(), Map.of("sum", result.get(1)));
        Check.equal(result.get(1).getValue(), Check.floats(4, 6));
      }
      Check.that(!sum.isClosed(), "a result leaves a pinned output open");

      for (FloatBuffer unfit :
          List.of(Check.direct(0, 0).asReadOnlyBuffer(), FloatBuffer.allocate(2)))
        Check.invalid(
            "cannot be pinned", () -> session.run(pair(), Map.of("sum", Check.vector(unfit))));
      Check.invalid(
          "'sum'", () -> session.run(pair(), Map.of("sum", Check.vector(Check.direct(0)))));
      Check.invalid(
          "both pinned and", () -> session.run(pair(), Set.of("sum"), Map.of("sum", sum)));
    }
  }

  public static void aWeightCanBeOverridden() {
    try (SluiceSession session = Check.load("weighted")) {
      OnnxTensor three = Check.tensor(Check.floats(3));
      Check.equal(session.run(Map.of("x", three)).get(0).getValue(), Check.floats(6));
      Check.equal(session.run(Map.of("x", three, "w", three)).get(0).getValue(), Check.floats(9));
    }
  }

  public static void namesWhatIsWrongWithARun() {
    try (SluiceSession session = Check.load("pair")) {
      OnnxTensor a = pair().get("a");
      Check.invalid("'b' is missing", () -> session.run(Map.of("a", a)));
      Check.invalid("'b' is int32", () -> session.run(Map.of("a", a, "b", Check.tensor(1))));
      Check.invalid("'a' is null", () -> session.run(Collections.singletonMap("a", null)));
      Check.invalid("no output named 'c'", () -> session.run(pair(), Set.of("c")));
      Check.invalid("no input named 'c'", () -> session.explain(Map.of("c", a)));
    }
  }

  public static void textIsUtf8() {
    Check.load("with a space, é and 😀").close();
    Check.fails(Code.NOT_FOUND, "absent é😀.onnx", () -> Check.load("absent é😀"));
    Check.invalid("has a NUL", () -> Check.load("pair.onnx\0"));
    try (SluiceSession session = Check.load("text")) {
      OnnxTensor words = Check.tensor(new String[] {"\0", "日本😀"});
      Check.equal(session.run(Map.of("in😀", words)).get("out😀").get().getValue(),
          new String[] {"\0é😀", "日本😀é😀"});
      Check.invalid("named '🙂': expected 'in😀'", () -> session.run(Map.of("🙂", words)));
      Check.invalid("has a NUL", () -> session.run(Map.of("in😀\0", words)));
    }
  }

  public static void loadsFromBytes() throws IOException {
    try (SluiceSession session =
             Check.env().createSession(Files.readAllBytes(Path.of("pair.onnx")))) {
      Check.equal(session.run(pair()).get(0).getValue(), Check.floats(4, 6));
    }
    Check.invalid("", () -> Check.env().createSession(new byte[0]));
    Check.fails(
        NullPointerException.class, "model", () -> Check.env().createSession((byte[]) null));
  }

  /** Scenarios.describe shows the effect of the options that place kernels. */
  public static void everyOptionArrives() {
    Consumer<SessionOptions> load =
        options -> Check.env().createSession("pair.onnx", options).close();
    load.accept(new SessionOptions().setIntraOpNumThreads(-1).setIntraOpNumThreads(0));
    for (SessionOptions.Precision precision : SessionOptions.Precision.values())
      load.accept(new SessionOptions().setPrecision(precision));
    Check.invalid("threads is", () -> load.accept(new SessionOptions().setIntraOpNumThreads(-1)));
    Check.invalid("inter_op is", () -> load.accept(new SessionOptions().setInterOpNumThreads(-1)));
    Check.invalid("cache_bytes is", () -> load.accept(new SessionOptions().setCacheBytes(-1)));
    Check.fails(
        Code.NOT_FOUND, "a=b.json", () -> load.accept(new SessionOptions().setTuning("a=b.json")));

    OnnxTensor tiny = Check.tensor(Check.floats(1e-20f));
    for (boolean flush : new boolean[] {false, true}) {
      SessionOptions options = new SessionOptions().setFlushDenormals(flush);
      try (SluiceSession session = Check.env().createSession("pair.onnx", options)) {
        float[] product = (float[]) session.run(Map.of("a", tiny, "b", tiny)).get(1).getValue();
        Check.equal(product, Check.floats(flush ? 0 : 1e-20f * 1e-20f));
        Check.that(product[0] + Float.MIN_VALUE > 0, "Java's own arithmetic keeps its denormals");
      }
    }
  }

  public static void theProcessHasOneBudget() {
    ThreadingOptions options = new ThreadingOptions()
                                   .setGlobalIntraOpNumThreads(3)
                                   .setSpin(Duration.ofMillis(2))
                                   .setParallelThreshold(Duration.ofNanos(77));
    SluiceSession session = Check.load("pair");
    Check.fails(Code.FAILED_PRECONDITION, "in use", () -> Check.env().configureThreads(options));
    session.close();
    Check.env().configureThreads(options);
    for (String field : List.of("budget\": 3,", "spin_us\": 2000,", "threshold_ns\": 77"))
      Check.that(Check.env().info().contains(field), "info has " + field);
    Check.env().configureThreads(new ThreadingOptions());
  }

  public static void aTimeoutEndsARunAndSparesTheSession() {
    try (SluiceSession session = Check.load("repeat")) {
      OnnxTensor x = Check.tensor(Check.floats(1));
      Map<String, OnnxTensor> endless = Map.of("n", Check.tensor(Long.MAX_VALUE), "x", x);
      for (long milliseconds : new long[] {20, 0, -5}) {
        RunOptions options = new RunOptions().setTimeout(Duration.ofMillis(milliseconds));
        Check.fails(Code.DEADLINE_EXCEEDED, "deadline", () -> session.run(endless, options));
      }
      RunOptions patient = new RunOptions().setTimeout(Duration.ofDays(1 << 30));
      Result result = session.run(Map.of("n", Check.tensor(2L), "x", x), patient);
      Check.equal(result.get(0).getValue(), Check.floats(3));
    }
  }
}
