package dev.lakerail.service;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.common.Time;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.locks.ReentrantLock;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one JVM's checks within their share of the service's per-minute read quota. */
final class ReadRateLimiter {
  private static final Logger LOG = LoggerFactory.getLogger(ReadRateLimiter.class);
  private static final Duration WINDOW = Duration.ofMinutes(1);

  private final Deque<Instant> spent = new ArrayDeque<>();
  private final ReentrantLock turn = new ReentrantLock(true);
  private Instant logged = Instant.EPOCH;

  /** Waits until no minute would hold more than {@code perMinute} reads. */
  void take(int reads, int perMinute, Time time) {
    try {
      turn.lockInterruptibly();
    } catch (InterruptedException e) {
      throw Parallel.cancelled();
    }
    try {
      for (int i = Math.min(reads, perMinute); i > 0; i--) {
        waitForRoom(perMinute, time);
        spent.addLast(time.now());
      }
    } finally {
      turn.unlock();
    }
  }

  boolean hasRoom(int reads, int perMinute, Time time) {
    if (!turn.tryLock()) {
      return false;
    }
    try {
      return spent.stream().filter(at -> time.since(at).compareTo(WINDOW) < 0).count() + reads
          <= perMinute;
    } finally {
      turn.unlock();
    }
  }

  private void waitForRoom(int perMinute, Time time) {
    while (!spent.isEmpty()) {
      Duration wait = WINDOW.minus(time.since(spent.getFirst()));
      // A wait longer than the window means that the clock was set back.
      if (wait.isNegative() || wait.isZero() || wait.compareTo(WINDOW) > 0) {
        spent.removeFirst();
      } else if (spent.size() < perMinute) {
        return;
      } else {
        logWait(wait, perMinute, time);
        try {
          time.sleep(wait);
        } catch (InterruptedException e) {
          throw Parallel.cancelled();
        }
      }
    }
  }

  private void logWait(Duration wait, int perMinute, Time time) {
    if (wait.toSeconds() > 0 && time.since(logged).compareTo(WINDOW) > 0) {
      logged = time.now();
      LOG.info(
          "Waiting {}: this minute's {} reads (lakerail.guard.reads-per-minute) are spent.",
          Text.duration(wait),
          perMinute);
    }
  }
}
