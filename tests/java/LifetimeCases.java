import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicReference;
import sluice.OnnxSequence;
import sluice.OnnxTensor;
import sluice.OnnxValue;
import sluice.SluiceSession;
import sluice.SluiceSession.Result;

public final class LifetimeCases {
  private LifetimeCases() {}

  private static float[] filled(float value) {
    float[] values = new float[4096];
    Arrays.fill(values, value);
    return values;
  }

  public static void closingTwiceIsHarmlessAndUseAfterwardsThrows() {
    SluiceSession session = Check.load("pair");
    OnnxTensor x = Check.tensor(Check.floats(3)), open = Check.tensor(Check.floats(1));
    Result result = session.run(Map.of("a", x, "b", x));
    OnnxTensor sum = (OnnxTensor) result.get(0);
    FloatBuffer taken = sum.getFloatBuffer();
    for (int i = 0; i < 2; ++i) {
      x.close();
      sum.close();
      result.close();
    }
    Check.equal(taken.get(0), 6f);
    Check.closed("the result", () -> result.get(0));
    Check.closed("the tensor", sum::getValue);
    Check.closed("the tensor", () -> OnnxSequence.createSequence(Check.env(), List.of(open, x)));
    Check.closed("the tensor", () -> session.run(Map.of("a", open, "b", open), Map.of("sum", sum)));
    Check.closed("the input 'b'", () -> session.run(Map.of("a", open, "b", x)));
    session.close();
    session.close();
    Check.closed("the session", () -> session.run(Map.of("a", open, "b", open)));
    Check.closed("the session", () -> session.explain(Map.of("a", open, "b", open)));
    Check.that(Check.sessionsAreFreed(), "the runs that failed let go of the session");
  }

  public static void aRunOutlastsTheClosingOfAllThatItUses() throws Exception {
    // Longer each time, until all of the closing falls within the run.
    boolean within = false;
    for (long steps = 1024; !within; steps *= 2) {
      SluiceSession session = Check.load("repeat");
      Map<String, OnnxTensor> copy = Map.of("n", Check.tensor(0L), "x", Check.tensor(filled(1)));
      Result input = session.run(copy), output = session.run(copy);
      Map<String, OnnxValue> inputs = Map.of("n", Check.tensor(steps), "x", input.get(0));
      FutureTask<Result> run = new FutureTask<>(() -> session.run(inputs));
      Map<String, OnnxValue> pinned = Map.of("y", output.get(0));
      FutureTask<Result> pinnedRun = new FutureTask<>(() -> session.run(inputs, pinned));
      List<Thread> threads = List.of(new Thread(run), new Thread(pinnedRun));
      threads.forEach(Thread::start);
      for (Thread thread : threads) {
        while (thread.isAlive() && !Check.isRunning(thread)) Thread.yield();
      }
      session.close();
      input.close();
      output.close();
      within = !Check.sessionsAreFreed() && threads.stream().allMatch(Check::isRunning);
      Check.equal(run.get().get(0).getValue(), filled(steps + 1));
      Check.that(pinnedRun.get().get(0).isClosed(), "the pinned output stays closed");
      Check.that(Check.sessionsAreFreed(), "the last run frees the session");
    }
  }

  public static void aRaceWithClosingGivesTheAnswerOrThrows() throws Exception {
    AtomicReference<SluiceSession> session = new AtomicReference<>(Check.load("pair"));
    AtomicReference<OnnxTensor> input = new AtomicReference<>(Check.tensor(filled(3)));
    AtomicReference<Result> result = new AtomicReference<>(session.get().run(twice(input.get())));
    float[] nines = filled(9);
    List<FutureTask<Void>> tasks = new ArrayList<>();
    for (int seed = 0; seed < 4; ++seed) {
      Random random = new Random(seed);
      Callable<Void> racer = () -> {
        for (int step = 0; step < 3000; ++step) {
          int choice = random.nextInt(40);
          try {
            if (choice == 0) {
              session.getAndSet(Check.load("pair")).close();
            } else if (choice < 10) {
              input.getAndSet(Check.tensor(filled(3))).close();
            } else if (choice < 30) {
              result.getAndSet(session.get().run(twice(input.get()))).close();
            } else {
              Check.equal(result.get().get(1).getValue(), nines);
            }
          } catch (IllegalStateException lost) {
            Check.that(lost.getMessage().endsWith(" is closed"), lost.getMessage());
          }
        }
        return null;
      };
      tasks.add(new FutureTask<>(racer));
      new Thread(tasks.get(seed)).start();
    }
    for (FutureTask<Void> task : tasks) task.get();
    session.get().close();
    Check.that(Check.sessionsAreFreed(), "every session was freed");
  }

  private static Map<String, OnnxTensor> twice(OnnxTensor tensor) {
    return Map.of("a", tensor, "b", tensor);
  }

  public static void aSessionThatIsDroppedIsFreed() throws InterruptedException {
    Check.load("pair");
    Check.collectUntil(Check::sessionsAreFreed);
  }

  public static void aBufferLastsAsLongAsAnyValueOverIt() throws InterruptedException {
    ByteBuffer bytes = Check.directBytes(4).putFloat(0, 5);
    WeakReference<Object> memory = new WeakReference<>(bytes);
    OnnxValue value = Check.vector(bytes.asFloatBuffer());
    bytes = null;
    value = OnnxSequence.createSequence(Check.env(), List.of(value)).getValue().get(0);
    WeakReference<Object> garbage = new WeakReference<>(new Object());
    Check.collectUntil(() -> garbage.get() == null);
    Check.that(memory.get() != null, "the item keeps the buffer");
    Check.equal(value.getValue(), Check.floats(5));
    value = null;
    Check.collectUntil(() -> memory.get() == null);
  }

  /** Through reflection, since arenas came with Java 22. */
  public static void aBufferFromAClosedArenaThrows() throws Exception {
    if (Runtime.version().feature() < 22)
      return;
    Class<?> type = Class.forName("java.lang.foreign.Arena");
    AutoCloseable arena = (AutoCloseable) type.getMethod("ofShared").invoke(null);
    Object segment = type.getMethod("allocate", long.class).invoke(arena, 16L);
    Object bytes =
        Class.forName("java.lang.foreign.MemorySegment").getMethod("asByteBuffer").invoke(segment);
    OnnxTensor x =
        Check.vector(((ByteBuffer) bytes).order(ByteOrder.nativeOrder()).asFloatBuffer());
    try (SluiceSession session = Check.load("pair")) {
      Check.equal(session.run(twice(x)).get(0).getValue(), new float[4]);
      arena.close();
      Check.fails(IllegalStateException.class, "closed", () -> session.run(twice(x)));
    }
  }
}
