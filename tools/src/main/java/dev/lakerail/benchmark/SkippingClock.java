package dev.lakerail.benchmark;

import dev.lakerail.common.Time;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The guards' clock, in step with the emulator's. It runs in real time, so work and latency count
 * in full, but it jumps over the waits for the read share. A reading job keeps up with each jump.
 */
final class SkippingClock implements Time {
  private static final Duration JUMP = Duration.ofSeconds(5);
  private static final Duration SHORTEST_JUMP = Duration.ofSeconds(1);

  private final Admin admin;
  private volatile Duration skipped = Duration.ZERO;
  private volatile @Nullable ReadingJob job;
  private volatile boolean realTime;

  SkippingClock(Admin admin) {
    this.admin = admin;
  }

  @Override
  public Instant now() {
    return Instant.now().plus(skipped);
  }

  @Override
  public void sleep(Duration duration) throws InterruptedException {
    Instant end = now().plus(duration);
    if (duration.compareTo(SHORTEST_JUMP) > 0) {
      // The quota would count the requests that are in flight at the time after the jump.
      TimeUnit.MILLISECONDS.sleep(4 * Admin.CATALOG_MILLIS);
    }
    while (!realTime && jumpTowards(end)) {
      ReadingJob reading = job;
      if (reading != null) {
        reading.catchUp();
      }
    }
    TimeUnit.NANOSECONDS.sleep(Duration.between(now(), end).toNanos());
  }

  /** Lets time pass between runs, in which the reading job rests. */
  synchronized void skip(Duration time) {
    admin.post(
        "clock?"
            + (time.isNegative() ? "rewind" : "advance")
            + "-seconds="
            + time.abs().toSeconds(),
        "");
    skipped = skipped.plusSeconds(time.toSeconds());
  }

  /**
   * For work that goes on beside a thread which waits, since a jump would be charged to the work.
   */
  <T> T inRealTime(Supplier<T> work) {
    realTime = true;
    try {
      return work.get();
    } finally {
      realTime = false;
    }
  }

  /** Runs work beside a reading job. */
  <T> T beside(ReadingJob reading, Supplier<T> work) {
    ScheduledExecutorService ticks = Executors.newSingleThreadScheduledExecutor();
    reading.start();
    job = reading;
    Future<?> ticking =
        ticks.scheduleWithFixedDelay(reading::catchUp, 0, 250, TimeUnit.MILLISECONDS);
    try {
      T outcome = work.get();
      Bench.expect(!ticking.isDone(), "The reading job broke off.");
      return outcome;
    } finally {
      ticks.shutdown();
      job = null;
    }
  }

  /** Runs an action while no read of the job is under way, with the count of those it has made. */
  <T> T betweenReads(LongFunction<T> action) {
    ReadingJob reading = job;
    return reading == null ? action.apply(0) : reading.betweenReads(action);
  }

  private synchronized boolean jumpTowards(Instant end) {
    Duration left = Duration.between(now(), end);
    if (left.compareTo(SHORTEST_JUMP) < 0) {
      return false;
    }
    skip(left.compareTo(JUMP) < 0 ? left : JUMP);
    return true;
  }
}
