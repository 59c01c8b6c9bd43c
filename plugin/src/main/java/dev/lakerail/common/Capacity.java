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
  public Room take(long size) {
    int taken = (int) Math.min(total, size);
    try {
      free.acquire(taken);
    } catch (InterruptedException e) {
      throw Parallel.cancelled();
    }
    return new Room(taken);
  }

  /** Takes room for as long as the work runs. */
  public <T> T use(long size, Supplier<T> work) {
    Room room = take(size);
    try {
      return work.get();
    } finally {
      room.giveBack();
    }
  }

  /** What one thread has taken. */
  public final class Room {
    private int taken;

    private Room(int taken) {
      this.taken = taken;
    }

    /** Does nothing the second time. */
    public void giveBack() {
      free.release(taken);
      taken = 0;
    }
  }
}
