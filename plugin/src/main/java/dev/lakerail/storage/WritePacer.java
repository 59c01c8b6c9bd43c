package dev.lakerail.storage;

import com.google.cloud.storage.StorageException;
import dev.lakerail.common.JvmCaches;
import dev.lakerail.common.Parallel;
import java.util.Locale;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.apache.iceberg.shaded.com.github.benmanes.caffeine.cache.Cache;

/**
 * Paces this JVM's deletes and restores in one bucket by {@link WriteRate}, and says when to repeat
 * a request that has failed. Thread-safe.
 */
final class WritePacer {
  private static final Cache<String, WritePacer> BY_BUCKET = JvmCaches.whileUsed(1024);
  private static final int ATTEMPTS_WITHOUT_PROGRESS = 6;
  private static final long FIRST_PAUSE_MILLIS = 125;

  private final WriteRate rate = new WriteRate();
  private final AtomicLong accepted = new AtomicLong();
  // Threads wait one after the other, so that a new rate applies at once to all that are queued.
  private final Lock queue = new ReentrantLock(true);

  private WritePacer() {}

  static WritePacer of(String bucket) {
    return BY_BUCKET.get(bucket.toLowerCase(Locale.ROOT), unused -> new WritePacer());
  }

  /** Makes one request, and repeats it while it fails for a reason that may pass. */
  <T> T read(Supplier<T> request) {
    return repeat(request::get);
  }

  /** Like {@link #read}, but each attempt waits for its turn. It must be safe to repeat. */
  <T> T write(Supplier<T> request) {
    return repeat(
        () -> {
          awaitTurn(1);
          try {
            T result = request.get();
            record(1, 0);
            return result;
          } catch (StorageException e) {
            record(0, HttpStatus.isThrottled(e.getCode()) ? 1 : 0);
            throw e;
          }
        });
  }

  private interface Attempt<T> {
    T run() throws InterruptedException;
  }

  private <T> T repeat(Attempt<T> attempt) {
    Backoff backoff = backoff();
    try {
      while (true) {
        try {
          return attempt.run();
        } catch (StorageException e) {
          if (!HttpStatus.isTransient(HttpStatus.of(e)) || !backoff.pause()) {
            throw e;
          }
        }
      }
    } catch (InterruptedException e) {
      throw Parallel.cancelled();
    }
  }

  void awaitTurn(int requests) throws InterruptedException {
    queue.lockInterruptibly();
    try {
      TimeUnit.MICROSECONDS.sleep((long) (reserve(requests) * 1e6));
    } finally {
      queue.unlock();
    }
  }

  private synchronized double reserve(int requests) {
    return rate.reserve(requests, now());
  }

  synchronized void record(int newlyAccepted, int throttled) {
    accepted.addAndGet(newlyAccepted);
    rate.record(newlyAccepted, throttled, now());
  }

  private static double now() {
    return System.nanoTime() / 1e9;
  }

  Backoff backoff() {
    return new Backoff();
  }

  /** The pauses between the attempts of one caller. */
  final class Backoff {
    private long acceptedBefore = accepted.get();
    private int attemptsWithoutProgress;

    /**
     * Waits before another attempt. False if the bucket has long accepted nothing from this JVM.
     */
    boolean pause() throws InterruptedException {
      long acceptedNow = accepted.get();
      attemptsWithoutProgress = acceptedNow > acceptedBefore ? 0 : attemptsWithoutProgress + 1;
      acceptedBefore = acceptedNow;
      if (attemptsWithoutProgress >= ATTEMPTS_WITHOUT_PROGRESS) {
        return false;
      }
      long pause = FIRST_PAUSE_MILLIS << attemptsWithoutProgress;
      Thread.sleep(pause + ThreadLocalRandom.current().nextLong(pause));
      return true;
    }
  }
}
