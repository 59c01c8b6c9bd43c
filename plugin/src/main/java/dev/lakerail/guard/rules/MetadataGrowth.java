package dev.lakerail.guard.rules;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotParser;
import org.apache.iceberg.TableMetadata;

/** Foresees the size of a table's metadata file, if the last day's rate of commits goes on. */
public final class MetadataGrowth {
  /** A table property: when a writer last thinned the history, in epoch milliseconds. */
  public static final String THINNED_AT = "lakerail.thinned-at";

  /** In the summary of a snapshot in which Lakerail has merged a stream's manifests. */
  public static final String MERGED = "lakerail.merged-manifests";

  /** What the snapshot log adds for each snapshot. */
  public static final int LOG_ENTRY_BYTES = 66;

  private static final Duration DAY = Duration.ofDays(1);

  private final long perDay;
  private final long ofSnapshots;
  private final long ofTheRest;
  private final boolean thinned;

  /** {@code size} is that of the metadata after an expiry, in bytes. */
  public MetadataGrowth(TableMetadata before, TableMetadata after, long size, Instant now) {
    long dayAgo = now.minus(DAY).toEpochMilli();
    List<Snapshot> lastDay =
        before.snapshots().stream()
            .filter(snapshot -> snapshot.timestampMillis() > dayAgo)
            .collect(Collectors.toList());
    this.perDay = bytes(lastDay);
    this.ofSnapshots = bytes(after.snapshots());
    this.ofTheRest = size - ofSnapshots;
    this.thinned =
        NumberUtils.toLong(before.property(THINNED_AT, ""))
                > now.minus(DAY.multipliedBy(7)).toEpochMilli()
            || lastDay.stream()
                .anyMatch(
                    snapshot ->
                        snapshot.summary() != null && snapshot.summary().containsKey(MERGED));
  }

  private static long bytes(List<Snapshot> snapshots) {
    return snapshots.stream()
        .mapToLong(snapshot -> SnapshotParser.toJson(snapshot, false).length() + LOG_ENTRY_BYTES)
        .sum();
  }

  /** Whether the table shows that its writer is Lakerail, which keeps it under the cap. */
  public boolean isThinned() {
    return thinned;
  }

  /** The size just before a nightly VACUUM, once the retention is full. */
  public long peak(Duration retention) {
    double days = retention.toSeconds() / (double) DAY.toSeconds();
    return ofTheRest + Math.max(ofSnapshots, (long) (perDay * days)) + perDay;
  }

  /** A retention of whole hours whose peak stays a fifth under the limit, if there is one. */
  public Optional<Duration> retentionUnder(long limit) {
    long room = limit * 4 / 5 - ofTheRest - perDay;
    // An idle table's snapshots are all over a day old.
    long hours = perDay == 0 ? (room > 0 ? 24 : 0) : 24 * room / perDay;
    return hours < 1 ? Optional.empty() : Optional.of(Duration.ofHours(hours));
  }
}
