package dev.lakerail.guard.history;

import dev.lakerail.guard.files.SinkPositions;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.jspecify.annotations.Nullable;

/**
 * The commits that make up a table's present rows: main's ancestors, without those that a RESTORE
 * or REVERT has undone, and without the snapshots that undid them.
 */
final class MainLine {
  /** Newest first. */
  final List<Snapshot> commits = new ArrayList<>();

  /** The ancestors before the line ends, behind a RESTORE of a state that is not among them. */
  private final List<Snapshot> unexplained = new ArrayList<>();

  private final Set<Long> undone = new HashSet<>();
  private long newestRevert;

  /**
   * @param opened a RESTORE or REVERT that counts as an ordinary commit, because it is to be undone
   */
  MainLine(TableMetadata table, @Nullable Snapshot head, Predicate<Snapshot> opened) {
    List<Snapshot> ancestors = RestorePlanner.ancestors(head, table);
    List<String> ids = Lists.transform(ancestors, snapshot -> Long.toString(snapshot.snapshotId()));
    for (int i = 0; i < ancestors.size(); i++) {
      Snapshot snapshot = ancestors.get(i);
      String restored = Summaries.get(snapshot, Summaries.RESTORE);
      if (undone.contains(snapshot.snapshotId())
          || Summaries.get(snapshot, Summaries.SINK_STEP) != null) {
        continue;
      }
      if (opened.test(snapshot) || !Summaries.isUndo(snapshot)) {
        commits.add(snapshot);
      } else if (restored == null) {
        undone.addAll(Summaries.reverted(snapshot));
        newestRevert = Math.max(newestRevert, snapshot.sequenceNumber());
      } else {
        int target = restored.equals(Summaries.EMPTY) ? ancestors.size() : ids.indexOf(restored);
        if (target < 0) {
          commits.add(snapshot);
          unexplained.addAll(ancestors.subList(i + 1, ancestors.size()));
          return;
        }
        ancestors.subList(i + 1, target).forEach(skipped -> undone.add(skipped.snapshotId()));
      }
    }
  }

  boolean hasUndone(Snapshot snapshot) {
    return undone.contains(snapshot.snapshotId());
  }

  boolean contains(Snapshot snapshot) {
    return commits.stream().anyMatch(commit -> commit.snapshotId() == snapshot.snapshotId());
  }

  boolean isUnexplained(Snapshot snapshot) {
    return unexplained.stream().anyMatch(commit -> commit.snapshotId() == snapshot.snapshotId());
  }

  boolean hasRevertAfter(Snapshot commit) {
    return newestRevert > commit.sequenceNumber();
  }

  /** The commits after one, but for some. Oldest first. */
  List<Snapshot> after(Snapshot commit, Collection<Snapshot> except) {
    return Lists.reverse(commits).stream()
        .filter(
            later -> later.sequenceNumber() > commit.sequenceNumber() && !except.contains(later))
        .collect(Collectors.toList());
  }

  /** Whether no other commit has changed a row since the first of these, which are oldest first. */
  boolean areNewest(List<Snapshot> some) {
    return !hasRevertAfter(some.get(0))
        && after(some.get(0), some).stream().allMatch(MainLine::isCompaction);
  }

  /** Where the sinks would be without these commits. */
  SinkPositions positionsWithout(Collection<Snapshot> some) {
    return new SinkPositions(
        Iterables.concat(Iterables.filter(commits, commit -> !some.contains(commit)), unexplained));
  }

  static @Nullable Snapshot oldestAncestor(TableMetadata table) {
    List<Snapshot> ancestors = RestorePlanner.ancestors(table.currentSnapshot(), table);
    return ancestors.isEmpty() ? null : Iterables.getLast(ancestors);
  }

  static boolean isCompaction(Snapshot snapshot) {
    return DataOperations.REPLACE.equals(snapshot.operation());
  }
}
