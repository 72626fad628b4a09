// Reads a handwritten digit with the Java API.
//
// usage: java -cp JAR Classify.java digits.onnx seven.npy

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Map;
import sluice.OnnxTensor;
import sluice.SluiceEnvironment;
import sluice.SluiceSession;

public final class Classify {
  private Classify() {}

  public static void main(String[] args) throws IOException {
    if (args.length != 2) {
      System.err.println("usage: java -cp JAR Classify.java digits.onnx seven.npy");
      System.exit(2);
    }
    SluiceEnvironment env = SluiceEnvironment.getEnvironment();
    var options = new SluiceSession.SessionOptions().setIntraOpNumThreads(2);
    FloatBuffer pixels = mapFloats(Path.of(args[1]));

    try (SluiceSession session = env.createSession(args[0], options);
        OnnxTensor image = OnnxTensor.createTensor(env, pixels, new long[] {1, 1, 8, 8});
        SluiceSession.Result result = session.run(Map.of("image", image))) {
      float[] probabilities = ((float[][]) result.get(0).getValue())[0];
      int best = 0;
      for (int digit = 1; digit < probabilities.length; ++digit) {
        if (probabilities[digit] > probabilities[best])
          best = digit;
      }
      System.out.println(
          "Sluice " + env.getVersion() + " (" + env.getVariant() + ") reads a " + best);
    }
  }

  /** The elements of a .npy file of float32. The model reads them where they are mapped. */
  private static FloatBuffer mapFloats(Path path) throws IOException {
    try (FileChannel file = FileChannel.open(path)) {
      ByteBuffer bytes = file.map(FileChannel.MapMode.READ_ONLY, 0, file.size());
      int headerLength = bytes.order(ByteOrder.LITTLE_ENDIAN).getShort(8);
      return bytes.position(10 + headerLength).asFloatBuffer();
    }
  }
}
