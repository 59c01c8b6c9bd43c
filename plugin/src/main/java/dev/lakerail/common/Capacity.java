package dev.lakerail.common;

import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/**
 * Bounds how much work runs at once, where pieces differ in size. They start in order of arrival.
 */
public final class Capacity {
  private final int total;
  private final Semaphore free;

  public Capacity(int total) {
    this.total = total;
    this.free = new Semaphore(total, true);
  }

  /** Waits for room. Work that is larger than the whole capacity runs alone. */
  public <T> T use(long size, Supplier<T> work) {
    int taken = (int) Math.min(total, size);
    try {
      free.acquire(taken);
    } catch (InterruptedException e) {
      throw Parallel.cancelled();
    }
    try {
      return work.get();
    } finally {
      free.release(taken);
    }
  }
}
