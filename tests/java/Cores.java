// Prints how many cores eight threads keep busy through one session. tools/check-java runs it.
//
// usage: java -cp JAR Cores.java digits.onnx CAP

import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import sluice.OnnxTensor;
import sluice.SluiceEnvironment;
import sluice.SluiceSession;

public final class Cores {
  private Cores() {}

  public static void main(String[] args) throws InterruptedException {
    SluiceEnvironment env = SluiceEnvironment.getEnvironment();
    env.configureThreads(new SluiceEnvironment.ThreadingOptions().setGlobalIntraOpNumThreads(8));
    var options =
        new SluiceSession.SessionOptions().setIntraOpNumThreads(Integer.parseInt(args[1]));
    options.setPlacement(SluiceSession.SessionOptions.Placement.ONEDNN);
    SluiceSession session = env.createSession(args[0], options);
    OnnxTensor images = OnnxTensor.createTensor(env, new float[2048][1][8][8]);
    for (int i = 0; i < 8; ++i) {
      Thread caller = new Thread(() -> {
        while (true) session.run(Map.of("image", images)).close();
      });
      caller.setDaemon(true);
      caller.start();
    }

    Thread.sleep(1500); // The JIT compiler's threads would count too.
    long start = System.nanoTime();
    Duration before = cpuTime();
    Thread.sleep(3000);
    double cores = (double) cpuTime().minus(before).toNanos() / (System.nanoTime() - start);
    System.out.println(String.format(Locale.ROOT, "%.2f", cores));
  }

  private static Duration cpuTime() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
  }
}
