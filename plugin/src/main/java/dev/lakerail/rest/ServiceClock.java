package dev.lakerail.rest;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.JvmCaches;
import dev.lakerail.common.Time;
import dev.lakerail.config.ConnectSettings;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.apache.iceberg.shaded.com.github.benmanes.caffeine.cache.Cache;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The driver's clock, held against the {@code Date} of the service's answers. Files, records and
 * commits are dated by Google's clocks or by other clients, so a wrong clock on this machine would
 * make young files look old. Thread-safe.
 */
final class ServiceClock implements Time {
  private static final Logger LOG = LoggerFactory.getLogger(ServiceClock.class);
  private static final Cache<String, ServiceClock> ALL = JvmCaches.whileUsed(256);

  /** A Date has whole seconds, so a driver that is this close has the better time. */
  private static final Duration TOLERANCE = Duration.ofSeconds(3);

  private static final Duration WORTH_A_WARNING = Duration.ofMinutes(1);

  private final Time driver;
  private final LongSupplier nanoTime;
  private @Nullable Instant date;
  private long askedNanos;
  private long answeredNanos;
  private Duration correction = Duration.ZERO;
  private boolean warned;

  ServiceClock(Time driver, LongSupplier nanoTime) {
    this.driver = driver;
    this.nanoTime = nanoTime;
  }

  /** All of a service's hosts and sessions share one clock, which the first request sets. */
  static ServiceClock of(Map<String, String> properties) {
    return Objects.requireNonNull(
        ALL.get(
            ConnectSettings.GLOBAL_URI.value(properties),
            service -> new ServiceClock(Time.SYSTEM, System::nanoTime)));
  }

  /** Call it just before a request, and give the result the headers of the answer. */
  Consumer<Map<String, String>> reader() {
    long asked = nanoTime.getAsLong();
    return headers ->
        headers.forEach(
            (name, value) -> {
              if (name.equalsIgnoreCase("Date")) {
                read(value, asked);
              }
            });
  }

  private synchronized void read(String header, long asked) {
    try {
      date = DateTimeFormatter.RFC_1123_DATE_TIME.parse(header, Instant::from);
    } catch (DateTimeParseException e) {
      LOG.debug("Ignoring the Date header '{}'.", header, e);
      return;
    }
    askedNanos = asked;
    answeredNanos = nanoTime.getAsLong();
    Instant now = now();
    if (!warned && correction.abs().compareTo(WORTH_A_WARNING) > 0) {
      warned = true;
      LOG.warn(
          "This machine's clock says {}, but the service's says {}. Lakerail goes by the service's."
              + " Set the clock, because Iceberg dates new snapshots by it.",
          driver.now(),
          now);
    }
  }

  /** Throws if the service has never told its time, so that nothing is deleted by a guessed age. */
  @Override
  public synchronized Instant now() {
    if (date == null) {
      throw ErrorCode.CLOCK_UNRELIABLE.exception(
          "Cannot check this machine's clock, because the service's answers have no Date header."
              + " With a wrong clock, young files would look old. Nothing was changed. Let the"
              + " proxy in front of the service pass that header on.");
    }
    long nanos = nanoTime.getAsLong();
    Instant earliest = date.plusNanos(nanos - answeredNanos);
    Instant latest = date.plusNanos(nanos - askedNanos).plusSeconds(1);
    Predicate<Instant> fits =
        time -> time.isAfter(earliest.minus(TOLERANCE)) && time.isBefore(latest.plus(TOLERANCE));
    Instant local = driver.now();
    // A correction stays while it fits, so that time does not step back with each answer.
    if (!fits.test(local.plus(correction))) {
      correction = fits.test(local) ? Duration.ZERO : Duration.between(local, earliest);
    }
    return local.plus(correction);
  }

  @Override
  public void sleep(Duration duration) throws InterruptedException {
    driver.sleep(duration);
  }
}
