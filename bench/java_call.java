// The Java side of java_call.py. For each line of input, it times one kind of call for a while, and
// answers with the median.
//
// usage: java -cp JAR java_call.java MODEL run|request SECONDS

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import sluice.OnnxTensor;
import sluice.SluiceEnvironment;
import sluice.SluiceSession;

final class JavaCall {
  private static final SluiceEnvironment ENV = SluiceEnvironment.getEnvironment();
  private static final FloatBuffer DATA =
      ByteBuffer.allocateDirect(16).order(ByteOrder.nativeOrder()).asFloatBuffer();
  private static final long[] SAMPLES = new long[1 << 21];

  private static volatile float sink;

  public static void main(String[] args) throws IOException {
    SluiceSession session = ENV.createSession(args[0]);
    Map<String, OnnxTensor> inputs = inputsFor(session);
    Runnable call = args[1].equals("run") ? ()
        -> session.run(inputs).close()
        : () -> request(session);
    double seconds = Double.parseDouble(args[2]);
    for (int i = 0; i < 5; ++i) medianMs(call, seconds); // For the JIT compiler.
    System.out.println("ready");
    BufferedReader lines = new BufferedReader(new InputStreamReader(System.in));
    while (lines.readLine() != null)
      System.out.println("{\"median_ms\": " + medianMs(call, seconds) + "}");
  }

  private static Map<String, OnnxTensor> inputsFor(SluiceSession session) {
    Map<String, OnnxTensor> inputs = new HashMap<>();
    for (String name : session.getInputNames())
      inputs.put(name, OnnxTensor.createTensor(ENV, DATA, new long[] {4}));
    return inputs;
  }

  /** Also makes the tensors, reads the outputs and closes everything. */
  private static void request(SluiceSession session) {
    Map<String, OnnxTensor> inputs = inputsFor(session);
    try (SluiceSession.Result result = session.run(inputs)) {
      for (int i = 0; i < result.size(); ++i)
        sink = ((OnnxTensor) result.get(i)).getFloatBuffer().get(0);
    }
    inputs.values().forEach(OnnxTensor::close);
  }

  private static double medianMs(Runnable call, double seconds) {
    long end = System.nanoTime() + (long) (seconds * 1e9);
    int count = 0;
    for (long start; count < SAMPLES.length && (start = System.nanoTime()) < end;) {
      call.run();
      SAMPLES[count++] = System.nanoTime() - start;
    }
    Arrays.sort(SAMPLES, 0, count);
    return SAMPLES[count / 2] / 1e6;
  }
}
