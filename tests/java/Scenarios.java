import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import sluice.OnnxTensor;
import sluice.SluiceEnvironment.ThreadingOptions;
import sluice.SluiceException;
import sluice.SluiceSession;
import sluice.SluiceSession.SessionOptions;

/** What needs a process to itself. */
public final class Scenarios {
  private Scenarios() {}

  public static void main(String[] args) throws Exception {
    switch (args[0]) {
      case "describe":
        describe();
        break;
      case "loaders":
        loadAgain(Path.of(args[1]).toUri().toURL());
        break;
      case "folder":
        loadThroughABadFolder();
        break;
      default:
        startEndlessRuns();
        if (args[0].equals("exit"))
          System.exit(3);
        if (args[0].equals("halt"))
          Runtime.getRuntime().halt(3);
    }
  }

  /** Turning it on where it is not built would print a warning. */
  private static boolean hasOneDnn() {
    return !Check.env().getVariant().equals("no_onednn");
  }

  private static void describe() {
    System.out.println(Check.env().info());
    SessionOptions chosen = new SessionOptions()
                                .setOneDnn(hasOneDnn())
                                .setPlacement(SessionOptions.Placement.ONEDNN)
                                .addStockOnly("Gemm")
                                .setPrecision(SessionOptions.Precision.HIGHEST);
    for (SessionOptions options : List.of(new SessionOptions(), chosen)) {
      try (SluiceSession session = Check.env().createSession("digits.onnx", options)) {
        System.out.println(session.explain(Map.of("image", Check.tensor(new float[1][1][8][8]))));
      }
    }
  }

  /** One run that never ends, and short ones without end, on several threads and on oneDNN. */
  private static void startEndlessRuns() throws InterruptedException {
    Check.env().configureThreads(
        new ThreadingOptions().setGlobalIntraOpNumThreads(4).setParallelThreshold(Duration.ZERO));
    SessionOptions options = new SessionOptions()
                                 .setIntraOpNumThreads(2)
                                 .setOneDnn(hasOneDnn())
                                 .setPlacement(SessionOptions.Placement.ONEDNN);
    CountDownLatch warm = new CountDownLatch(2);
    List<Thread> threads = new ArrayList<>();
    for (long steps : new long[] {1, Long.MAX_VALUE}) {
      SluiceSession session = Check.env().createSession("grow.onnx", options);
      OnnxTensor x = Check.tensor(new float[16][16]);
      Thread thread = new Thread(() -> {
        session.run(Map.of("n", Check.tensor(1L), "x", x, "w", x));
        warm.countDown();
        while (true) session.run(Map.of("n", Check.tensor(steps), "x", x, "w", x)).close();
      });
      thread.setDaemon(true);
      thread.start();
      threads.add(thread);
    }
    warm.await();
    while (!threads.stream().allMatch(Check::isRunning)) Thread.yield();
    System.out.println("running");
  }

  private static void loadAgain(URL jar) throws Exception {
    Check.env().configureThreads(new ThreadingOptions().setGlobalIntraOpNumThreads(37));
    try (URLClassLoader loader = new URLClassLoader(new URL[] {jar}, null)) {
      Class<?> type = loader.loadClass("sluice.SluiceEnvironment");
      Object env = type.getMethod("getEnvironment").invoke(null);
      Check.that(type != Check.env().getClass(), "the classes are apart");
      String info = (String) type.getMethod("info").invoke(env);
      Check.that(info.contains("\"budget\": 37"), "the budget is the same");
      Object session = type.getMethod("createSession", String.class).invoke(env, "pair.onnx");
      Check.that(!Check.sessionsAreFreed(), "the other loader's session counts");
      ((AutoCloseable) session).close();
    }
    System.out.println("shared");
  }

  private static void loadThroughABadFolder() {
    System.setProperty("sluice.tmpdir", "pair.onnx");
    for (String text : List.of("the folder 'pair.onnx'", "-Dsluice.tmpdir"))
      Check.fails(SluiceException.Code.FAILED_PRECONDITION, text, Check::env);
    System.clearProperty("sluice.tmpdir");
    Check.load("pair").close();
    System.out.println("loaded");
  }
}
