package dev.lakerail.common;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.TimeUnit;

/**
 * The guards' clock. A catalog's is held against the service's. Tests and benchmarks supply one
 * that skips quota waits and grace periods.
 */
public interface Time {
  Time SYSTEM =
      new Time() {
        @Override
        public Instant now() {
          return Instant.now();
        }

        @Override
        public void sleep(Duration duration) throws InterruptedException {
          TimeUnit.NANOSECONDS.sleep(duration.toNanos());
        }
      };

  Instant now();

  void sleep(Duration duration) throws InterruptedException;

  default Duration since(Instant start) {
    return Duration.between(start, now());
  }
}
