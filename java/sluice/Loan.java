package sluice;

import java.util.ArrayList;
import java.util.List;

/** Keeps native objects alive for the length of a call, whoever closes them meanwhile. */
final class Loan implements AutoCloseable {
  private final List<Handle> handles = new ArrayList<>();

  /** Gives a pointer that is good until this loan ends. */
  long of(Handle handle) {
    long pointer = handle.acquire();
    handles.add(handle);
    for (DirectBuffer buffer : handle.buffers) buffer.check();
    return pointer;
  }

  @Override
  public void close() {
    for (Handle handle : handles) handle.release();
  }
}
