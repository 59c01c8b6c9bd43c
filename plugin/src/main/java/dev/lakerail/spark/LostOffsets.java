package dev.lakerail.spark;

import java.util.Collections;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.sql.streaming.StreamingQueryListener.QueryTerminatedEvent;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Says why a stream could not go on reading an Iceberg table, and how to resume. Iceberg throws
 * these errors above the catalog, where Lakerail cannot reword them.
 */
final class LostOffsets extends SparkListener {
  private static final Logger LOG = LoggerFactory.getLogger(LostOffsets.class);
  private static final Set<SparkContext> WATCHED =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  private static final Pattern EXPIRED =
      Pattern.compile(
          "(?:Cannot load current offset at snapshot|Cannot find parent snapshot:) (-?\\d+)");
  private static final Pattern NOT_AN_ANCESTOR =
      Pattern.compile("Cannot find snapshot after (-?\\d+): not an ancestor");

  private static final String RESUME =
      " To resume, catch up with a batch query as of one snapshot. Then start the stream with a new"
          + " checkpoint, and with the option stream-from-timestamp set to that snapshot's time in"
          + " milliseconds plus 1.";

  private LostOffsets() {}

  static void watch(SparkContext spark) {
    if (WATCHED.add(spark)) {
      spark.addSparkListener(new LostOffsets());
    }
  }

  @Override
  public void onOtherEvent(SparkListenerEvent event) {
    if (event instanceof QueryTerminatedEvent) {
      QueryTerminatedEvent end = (QueryTerminatedEvent) event;
      if (end.exception().isDefined()) {
        explain(end.exception().get())
            .ifPresent(why -> LOG.warn("Stream {} cannot go on: {}", end.id(), why));
      }
    }
  }

  static Optional<String> explain(String failure) {
    Matcher expired = EXPIRED.matcher(failure);
    if (expired.find()) {
      return Optional.of(
          "snapshot "
              + expired.group(1)
              + ", which its checkpoint names, has expired."
              + RESUME
              + " If the stream was up to date and uses Trigger.AvailableNow, Iceberg 1.10 has"
              + " asked for the first snapshot that it ever read. Then keep the checkpoint, and use"
              + " Trigger.Once or Iceberg 1.11.");
    }
    Matcher left = NOT_AN_ANCESTOR.matcher(failure);
    return left.find()
        ? Optional.of(
            "snapshot "
                + left.group(1)
                + ", which its checkpoint names, is no longer an ancestor of the table's current"
                + " one. The table was rolled back or replaced, or the snapshots in between have"
                + " expired."
                + RESUME)
        : Optional.empty();
  }
}
