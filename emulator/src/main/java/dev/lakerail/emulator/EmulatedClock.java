package dev.lakerail.emulator;

import java.time.Duration;
import java.time.Instant;

/**
 * The time that dates objects and answers, and by which quotas refill and tokens expire. It starts
 * as the real time. Latency is always in real time.
 */
public final class EmulatedClock {
  private long baseMillis = System.currentTimeMillis();
  private long baseNanos = System.nanoTime();
  private double speed = 1;

  EmulatedClock() {}

  public Instant now() {
    return Instant.ofEpochMilli(millis());
  }

  /** Jumps. Clients aren't told, so their tokens can expire sooner than they expect. */
  public synchronized void advance(Duration by) {
    baseMillis += by.toMillis();
  }

  /** Runs this many times as fast as real time from now on. */
  public synchronized void speed(double factor) {
    if (!(factor > 0)) {
      throw new IllegalArgumentException("The clock's speed must be above 0, but is " + factor);
    }
    baseMillis = millis();
    baseNanos = System.nanoTime();
    speed = factor;
  }

  synchronized long millis() {
    return baseMillis + (long) ((System.nanoTime() - baseNanos) * speed / 1_000_000);
  }

  /** How long this lasts on a client's clock, in which it must be told a token's life. */
  synchronized Duration inRealTime(Duration emulated) {
    return Duration.ofMillis((long) (emulated.toMillis() / speed));
  }
}
