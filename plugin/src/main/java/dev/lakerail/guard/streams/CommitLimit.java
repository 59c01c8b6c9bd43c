package dev.lakerail.guard.streams;

import dev.lakerail.common.Text;
import dev.lakerail.common.Time;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.apache.iceberg.TableMetadata;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The service takes 1,500 commits a day for each table. */
final class CommitLimit {
  private static final Logger LOG = LoggerFactory.getLogger(CommitLimit.class);
  private static final int PER_DAY = 1_500;
  private static final Duration DAY = Duration.ofDays(1);
  private static final Duration PAUSE = Duration.ofMinutes(2);

  /** Fewer commits may be a burst, as when a stream catches up. */
  private static final int SAMPLE = 60;

  private static final String CURE =
      "Give its streams a trigger interval that makes one commit a minute at most, as with"
          + " Trigger.ProcessingTime(\"1 minute\").";

  private CommitLimit() {}

  /** The metadata log has the times of the last commits, by any client. */
  static void warnIfTooFast(String name, TableMetadata table) {
    List<TableMetadata.MetadataLogEntry> log = table.previousFiles();
    if (log.size() < SAMPLE) {
      return;
    }
    long millis = Math.max(1, table.lastUpdatedMillis() - log.get(0).timestampMillis());
    long perDay = DAY.toMillis() * log.size() / millis;
    if (perDay > PER_DAY && Upkeep.isFirst("rate", table)) {
      LOG.warn(
          "{} is getting commits at a rate of {} a day, and the service takes 1,500. Past that, a"
              + " stream waits and a batch write fails. {}",
          name,
          Text.number(perDay),
          CURE);
    }
  }

  /** Pauses a stream whose commit was refused. After a day the cause is another, so it throws. */
  static void await(String name, Instant firstRefusal, RuntimeException refusal, Time time) {
    if (time.since(firstRefusal).compareTo(DAY) > 0) {
      throw refusal;
    }
    LOG.warn(
        "The service has refused a stream's commits to {} since {}, probably because the table has"
            + " had its 1,500 of the last 24 hours. The stream waits, and loses nothing. {}",
        name,
        firstRefusal,
        CURE);
    try {
      time.sleep(PAUSE);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      // Spark takes this for the stop that it asked for.
      throw new UncheckedIOException(
          new InterruptedIOException("The stream was stopped while it waited to commit."));
    }
  }
}
