package dev.lakerail.histories;

import dev.lakerail.common.Time;
import dev.lakerail.testing.Lake;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The true time in one history. It moves only when it is read or waited on, so that a seed replays.
 * It starts ahead of the emulator's clock, which dates objects.
 */
final class ManualClock implements Time {
  private final AtomicLong millis =
      new AtomicLong(Lake.emulator().clock().now().plus(Duration.ofMinutes(5)).toEpochMilli());

  @Override
  public Instant now() {
    return Instant.ofEpochMilli(millis.incrementAndGet());
  }

  @Override
  public void sleep(Duration duration) {
    millis.addAndGet(duration.toMillis());
  }

  /** This clock, but wrong by as many days as the one that Lakerail would really go by. */
  Time withErrorOf(Time real) {
    return new Time() {
      @Override
      public Instant now() {
        long hours = Duration.between(Lake.emulator().clock().now(), real.now()).toHours();
        return ManualClock.this.now().plus(Duration.ofDays(Math.round(hours / 24.0)));
      }

      @Override
      public void sleep(Duration duration) {
        ManualClock.this.sleep(duration);
      }
    };
  }
}
