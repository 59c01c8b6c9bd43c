package dev.lakerail.service;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.common.Time;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ReadRateLimiterTest implements Time {
  private Instant now = Instant.EPOCH;

  @Override
  public Instant now() {
    return now;
  }

  @Override
  public void sleep(Duration duration) {
    now = now.plus(duration);
  }

  @Test
  void noMinuteAndASecondHoldsMoreThanTheShareAndNoReadWaitsLongerThanThatTakes() {

    Random random = new Random(3);
    ReadRateLimiter share = new ReadRateLimiter();
    List<Instant> reads = new ArrayList<>();
    for (int i = 0; i < 1000; i++) {
      sleep(Duration.ofMillis(random.nextInt(2000)));
      Instant allowed =
          i < 50 ? now : Collections.max(List.of(now, reads.get(i - 50).plusSeconds(61)));

      share.take(1, 50, this, wait -> {});

      assertThat(now).isEqualTo(allowed);
      reads.add(now);
    }
  }
}
