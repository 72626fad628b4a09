package sluice;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongConsumer;

/**
 * Owns a native object, and frees it once it is closed or unreachable and no call is using it. The
 * only way to its pointer is a {@link Loan}.
 */
final class Handle {
  private static final Cleaner CLEANER = Cleaner.create();

  /** Apart from the handle, which the cleaner must not reach. */
  private static final class State {
    static final int CLOSED = Integer.MIN_VALUE;

    final long pointer;
    final LongConsumer free;

    /** The number of loans, plus CLOSED once it is. */
    final AtomicInteger loans = new AtomicInteger();

    State(long pointer, LongConsumer free) {
      this.pointer = pointer;
      this.free = free;
    }

    void add(int change) {
      if (loans.addAndGet(change) == CLOSED)
        free.accept(pointer);
    }
  }

  private final String kind;
  private final State state;
  private final Cleaner.Cleanable closer;

  /** The buffers that the native object points into, which have to stay reachable. */
  final DirectBuffer[] buffers;

  Handle(String kind, long pointer, LongConsumer free, DirectBuffer... buffers) {
    State state = new State(pointer, free);
    this.kind = kind;
    this.state = state;
    this.buffers = buffers;
    this.closer = CLEANER.register(this, () -> state.add(State.CLOSED));
  }

  long acquire() {
    if (state.loans.getAndUpdate(loans -> loans < 0 ? loans : loans + 1) < 0)
      throw new IllegalStateException("the " + kind + " is closed");
    return state.pointer;
  }

  void release() {
    state.add(-1);
    Reference.reachabilityFence(this);
  }

  boolean isClosed() {
    return state.loans.get() < 0;
  }

  /** Only the first call does anything, and none waits. */
  void close() {
    closer.clean();
  }
}
