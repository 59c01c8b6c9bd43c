package dev.lakerail.rest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.guard.ManualClock;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ServiceClockTest {
  private static final Instant NOON = Instant.parse("2026-03-02T12:00:00Z");
  private static final Map<String, String> ANSWER = Map.of("date", "Mon, 02 Mar 2026 12:00:00 GMT");

  private final ManualClock driver = new ManualClock(NOON.plusMillis(700));
  private long nanos;
  private final ServiceClock clock = new ServiceClock(driver, () -> nanos);

  @Test
  void driverThatAgreesWithTheServiceKeepsItsMilliseconds() {
    clock.reader().accept(ANSWER);

    assertThat(clock.now()).isEqualTo(driver.now());
  }

  @ParameterizedTest
  @ValueSource(strings = {"P8D", "P-8D", "PT1M"})
  void wrongDriverGetsTheServicesTime(Duration error) {
    driver.sleep(error);
    clock.reader().accept(ANSWER);
    pass(Duration.ofHours(1));

    assertThat(clock.now()).isEqualTo(NOON.plusSeconds(3600));
  }

  @Test
  void driverThatJumpsBetweenTwoAnswersIsNotFollowed() {
    clock.reader().accept(ANSWER);
    driver.sleep(Duration.ofDays(4));

    assertThat(clock.now()).isEqualTo(NOON);
  }

  @Test
  void correctedTimeDoesNotStepBackWithTheNextAnswer() {
    driver.sleep(Duration.ofDays(4));
    clock.reader().accept(ANSWER);
    pass(Duration.ofMillis(900));
    clock.reader().accept(ANSWER);

    assertThat(clock.now()).isEqualTo(NOON.plusMillis(900));
  }

  @Test
  void withoutAReadableDateThereIsNoTime() {
    clock.reader().accept(Map.of("Date", "yesterday"));

    assertThatThrownBy(clock::now).hasMessageContainingAll("CLOCK_UNRELIABLE", "Date header");
  }

  private void pass(Duration time) {
    driver.sleep(time);
    nanos += time.toNanos();
  }
}
