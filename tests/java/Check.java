import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import sluice.OnnxTensor;
import sluice.SluiceEnvironment;
import sluice.SluiceException;
import sluice.SluiceSession;

/** Assertions, and a main that runs each public static method of the classes that it is given. */
public final class Check {
  private Check() {}

  public static void main(String[] classes) throws ReflectiveOperationException {
    int passed = 0, failed = 0;
    for (String name : classes) {
      Method[] methods = Class.forName(name).getDeclaredMethods();
      Arrays.sort(methods, Comparator.comparing(Method::getName));
      for (Method method : methods) {
        if (!Modifier.isPublic(method.getModifiers()))
          continue;
        try {
          method.invoke(null);
          ++passed;
        } catch (InvocationTargetException failure) {
          failure.getCause().printStackTrace();
          ++failed;
        }
      }
    }
    System.out.println(passed + " cases passed");
    System.exit(failed == 0 ? 0 : 1);
  }

  static SluiceEnvironment env() {
    return SluiceEnvironment.getEnvironment();
  }

  /** One of conftest.py's. */
  static SluiceSession load(String model) {
    return env().createSession(model + ".onnx");
  }

  static OnnxTensor tensor(Object data) {
    return OnnxTensor.createTensor(env(), data);
  }

  static OnnxTensor vector(FloatBuffer data) {
    return OnnxTensor.createTensor(env(), data, new long[] {data.remaining()});
  }

  static ByteBuffer directBytes(int count) {
    return ByteBuffer.allocateDirect(count).order(ByteOrder.nativeOrder());
  }

  static FloatBuffer direct(float... values) {
    return directBytes(4 * values.length).asFloatBuffer().put(values).flip();
  }

  static float[] floats(float... values) {
    return values;
  }

  static void that(boolean condition, String claim) {
    if (!condition)
      throw new AssertionError("it is not so that " + claim);
  }

  static void equal(Object actual, Object expected) {
    if (Objects.deepEquals(actual, expected))
      return;
    throw new AssertionError("got " + Arrays.deepToString(new Object[] {actual}) + ", expected "
        + Arrays.deepToString(new Object[] {expected}));
  }

  static <T extends Throwable> T fails(Class<T> type, String text, Runnable call) {
    try {
      call.run();
    } catch (RuntimeException thrown) {
      if (type.isInstance(thrown) && String.valueOf(thrown.getMessage()).contains(text))
        return type.cast(thrown);
      throw new AssertionError("expected " + type.getName() + " with: " + text, thrown);
    }
    throw new AssertionError("nothing was thrown, but expected: " + text);
  }

  static void fails(SluiceException.Code code, String text, Runnable call) {
    equal(fails(SluiceException.class, text, call).getCode(), code);
  }

  static void invalid(String text, Runnable call) {
    fails(SluiceException.Code.INVALID_ARGUMENT, text, call);
  }

  static void closed(String what, Runnable call) {
    fails(IllegalStateException.class, what + " is closed", call);
  }

  /** Whether no session is alive in native code, which alone lets the settings change. */
  static boolean sessionsAreFreed() {
    try {
      env().configureThreads(new SluiceEnvironment.ThreadingOptions());
      return true;
    } catch (SluiceException refusal) {
      equal(refusal.getCode(), SluiceException.Code.FAILED_PRECONDITION);
      return false;
    }
  }

  static boolean isRunning(Thread thread) {
    StackTraceElement[] stack = thread.getStackTrace();
    return stack.length > 0 && stack[0].isNativeMethod()
        && stack[0].getClassName().equals("sluice.Native")
        && stack[0].getMethodName().equals("run");
  }

  static void collectUntil(BooleanSupplier done) throws InterruptedException {
    for (int i = 0; !done.getAsBoolean(); ++i) {
      that(i < 1000, "garbage collection frees it");
      System.gc();
      Thread.sleep(10);
    }
  }
}
