package dev.lakerail.service;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Time;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;

/** Keeps one JVM's checks within their share of the service's per-minute read quota. */
final class ReadRateLimiter {
  /**
   * A minute, and a second for the way. The service counts a read when it arrives, so it could
   * otherwise find the late reads of one burst in the same minute as the next burst.
   */
  private static final Duration WINDOW = Duration.ofSeconds(61);

  private final Deque<Instant> spent = new ArrayDeque<>();
  private final ReentrantLock turn = new ReentrantLock(true);

  /**
   * Waits until no minute would hold more than {@code perMinute} reads.
   *
   * @param beforeWait is told how long each wait may take, and may throw to avoid it
   */
  void take(int reads, int perMinute, Time time, Consumer<Duration> beforeWait) {
    try {
      while (!turn.tryLock(1, TimeUnit.SECONDS)) {
        beforeWait.accept(waitFor(1, perMinute, time));
      }
      try {
        for (int i = Math.min(reads, perMinute); i > 0; i--) {
          for (Duration wait = waitFor(1, perMinute, time);
              !wait.isZero();
              wait = waitFor(1, perMinute, time)) {
            beforeWait.accept(wait);
            time.sleep(wait);
          }
          spend(time.now());
        }
      } finally {
        turn.unlock();
      }
    } catch (InterruptedException e) {
      throw Parallel.cancelled();
    }
  }

  private synchronized void spend(Instant now) {
    spent.addLast(now);
  }

  /** How long it is until so many reads could be made, if no others are. */
  synchronized Duration waitFor(int reads, int perMinute, Time time) {
    Instant now = time.now();
    // A read that lies ahead means that the clock was set back.
    while (!spent.isEmpty()
        && (spent.getFirst().isAfter(now) || !spent.getFirst().plus(WINDOW).isAfter(now))) {
      spent.removeFirst();
    }
    int excess = spent.size() + Math.min(reads, perMinute) - perMinute;
    return excess <= 0
        ? Duration.ZERO
        : Duration.between(now, Iterables.get(spent, excess - 1).plus(WINDOW));
  }
}
