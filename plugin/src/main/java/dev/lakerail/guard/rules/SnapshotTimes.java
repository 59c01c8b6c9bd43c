package dev.lakerail.guard.rules;

import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import org.apache.iceberg.HistoryEntry;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;

/**
 * When a table's snapshots were committed and superseded, in epoch milliseconds on the service's
 * clock.
 */
public final class SnapshotTimes {
  /** A commit follows the making of its snapshot within this time, unless a clock is wrong. */
  private static final long SLACK = Duration.ofMinutes(10).toMillis();

  private final Map<Long, Long> committed = new HashMap<>();
  private final Map<Long, Long> superseded = new HashMap<>();
  private final Set<Long> logged = new HashSet<>();
  private final long logStart;

  public SnapshotTimes(TableMetadata table) {
    dateCommits(table);
    for (Snapshot snapshot : table.snapshots()) {
      superseded.merge(snapshot.snapshotId(), committedAt(snapshot), Math::max);
      if (snapshot.parentId() != null) {
        superseded.merge(snapshot.parentId(), committedAt(snapshot), Math::max);
      }
    }
    // A REPLACE with no rows ends the last entry without adding one, at an unknown time.
    long until = table.lastUpdatedMillis();
    for (HistoryEntry entry : Lists.reverse(table.snapshotLog())) {
      logged.add(entry.snapshotId());
      superseded.merge(entry.snapshotId(), until, Math::max);
      until = Math.max(entry.timestampMillis(), committed.getOrDefault(entry.snapshotId(), 0L));
    }
    logStart = until;
    if (table.currentSnapshot() != null) {
      superseded.put(table.currentSnapshot().snapshotId(), Long.MAX_VALUE);
    }
  }

  /**
   * A snapshot has its writer's time, and the metadata log has the service's. A snapshot with no
   * commit near its time came from a clock that is behind, so it counts as made just before the
   * next one. That lag also holds for those before it, back to one that the log confirms.
   */
  private void dateCommits(TableMetadata table) {
    NavigableSet<Long> commits = new TreeSet<>(Set.of(table.lastUpdatedMillis()));
    table.previousFiles().forEach(file -> commits.add(file.timestampMillis()));
    long next = table.lastUpdatedMillis();
    long lag = 0;
    for (Snapshot snapshot : Lists.reverse(table.snapshots())) {
      long time = snapshot.timestampMillis();
      if (!commits.subSet(time - SLACK, time + SLACK).isEmpty()) {
        lag = 0;
      } else if (lag == 0 && (committed.isEmpty() || time > commits.first())) {
        lag = Math.max(0, next - time);
      }
      next = time + lag;
      committed.put(snapshot.snapshotId(), next);
    }
  }

  public long committedAt(Snapshot snapshot) {
    return committed.getOrDefault(snapshot.snapshotId(), snapshot.timestampMillis());
  }

  /**
   * The latest of its commit, its children's, and the last time that the log shows it as current.
   */
  public long supersededAt(Snapshot snapshot) {
    return superseded.getOrDefault(snapshot.snapshotId(), Long.MAX_VALUE);
  }

  /** Whether it may have been current in a part of the snapshot log that an expiry has cut off. */
  boolean predatesLog(Snapshot snapshot) {
    return !logged.contains(snapshot.snapshotId()) && committedAt(snapshot) < logStart;
  }

  public boolean mayHaveBeenCurrent(Snapshot snapshot) {
    return logged.contains(snapshot.snapshotId()) || predatesLog(snapshot);
  }

  /** The latest time at which it can have been superseded. */
  long supersededBy(Snapshot snapshot) {
    return Math.max(supersededAt(snapshot), predatesLog(snapshot) ? logStart : 0);
  }
}
