package dev.lakerail.guard;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.TimeUnit;

/** The guards' clock. It is static because the read share is, and Spark builds the catalogs. */
final class Time {
  interface Source {
    Instant now();

    void sleep(Duration duration) throws InterruptedException;
  }

  static final Source SYSTEM =
      new Source() {
        @Override
        public Instant now() {
          return Instant.now();
        }

        @Override
        public void sleep(Duration duration) throws InterruptedException {
          TimeUnit.NANOSECONDS.sleep(duration.toNanos());
        }
      };

  private static volatile Source source = SYSTEM;

  private Time() {}

  /** For tests and benchmarks, which can't wait for quotas and grace periods. */
  static void use(Source replacement) {
    source = replacement;
  }

  static Instant now() {
    return source.now();
  }

  static Duration since(Instant start) {
    return Duration.between(start, now());
  }

  static void sleep(Duration duration) {
    try {
      source.sleep(duration);
    } catch (InterruptedException e) {
      throw Parallel.cancelled();
    }
  }
}
