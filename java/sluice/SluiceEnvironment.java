package sluice;

import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import sluice.SluiceSession.SessionOptions;

/** The native library, and what belongs to the process rather than to a session. */
public final class SluiceEnvironment implements AutoCloseable {
  private static volatile SluiceEnvironment instance;

  private SluiceEnvironment() {}

  /** Loads the library on first use. If that fails, the next call tries again. */
  public static SluiceEnvironment getEnvironment() {
    return instance != null ? instance : load();
  }

  private static synchronized SluiceEnvironment load() {
    if (instance == null) {
      NativeLibrary.load();
      instance = new SluiceEnvironment();
    }
    return instance;
  }

  public SluiceSession createSession(String path) {
    return createSession(path, new SessionOptions());
  }

  public SluiceSession createSession(String path, SessionOptions options) {
    return new SluiceSession(Native.load(Utf8.encodeName(path), options.list.encoded()));
  }

  public SluiceSession createSession(byte[] model) {
    return createSession(model, new SessionOptions());
  }

  /** Takes the contents of a model's file. A model with external weights needs its path. */
  public SluiceSession createSession(byte[] model, SessionOptions options) {
    return new SluiceSession(
        Native.loadFromMemory(Objects.requireNonNull(model, "model"), options.list.encoded()));
  }

  /** Replaces the process's thread settings. Fails while any session is open. */
  public void configureThreads(ThreadingOptions options) {
    Native.configureThreads(options.list.encoded());
  }

  /** Such as "0.1.0". */
  public String getVersion() {
    return Utf8.decode(Native.version());
  }

  /** Such as "mkl_threadpool". */
  public String getVariant() {
    return Utf8.decode(Native.variant());
  }

  /** Says how the jar was built and what it would do here, as {@code sluice info --json} does. */
  public String info() {
    return Utf8.decode(Native.info());
  }

  /** Does nothing: the library stays for as long as the process. */
  @Override
  public void close() {}

  /** The process's thread settings. Each that is not set comes from its environment variable. */
  public static final class ThreadingOptions implements AutoCloseable {
    private final OptionList list = new OptionList();

    /** Sets the budget: the most threads that compute at once, over all sessions and callers. */
    public ThreadingOptions setGlobalIntraOpNumThreads(int budget) {
      list.setThreads("budget", budget);
      return this;
    }

    /** Sets how long an idle thread waits for work before it sleeps. */
    public ThreadingOptions setSpin(Duration spin) {
      list.set("spin_us", TimeUnit.MICROSECONDS.convert(spin));
      return this;
    }

    /** Sets the least work for which another thread is called in. */
    public ThreadingOptions setParallelThreshold(Duration threshold) {
      list.set("parallel_threshold_ns", TimeUnit.NANOSECONDS.convert(threshold));
      return this;
    }

    /** Does nothing: options hold no native memory. */
    @Override
    public void close() {}
  }
}
