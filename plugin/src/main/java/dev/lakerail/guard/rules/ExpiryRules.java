package dev.lakerail.guard.rules;

import dev.lakerail.guard.files.RestoreMarker;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongUnaryOperator;
import java.util.stream.Collectors;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/**
 * Which snapshots VACUUM expires. A snapshot's age counts from when it stopped being current, not
 * from when it was made, so that last month's rows can be restored after tonight's overwrite.
 */
public final class ExpiryRules {
  private ExpiryRules() {}

  /**
   * The metadata without its expired refs and snapshots. Its {@code changes()} are the commit.
   *
   * @param defaultRetention for a table that sets none
   * @param forcedRetention beats the table's own, but not that of a branch
   */
  public static TableMetadata expire(
      TableMetadata table,
      Duration defaultRetention,
      @Nullable Duration forcedRetention,
      Instant now) {
    long maxAge = retention(table, defaultRetention, forcedRetention).toMillis();
    SnapshotTimes times = new SnapshotTimes(table);
    RefAges refs = new RefAges(table, times);
    // A time that lies ahead must not outlast a retention of 0.
    LongUnaryOperator since = time -> Math.max(0, now.toEpochMilli() - time);
    TableMetadata.Builder expired = TableMetadata.buildFrom(table);
    Set<Long> kept = new HashSet<>();
    Set<Long> onBranches = new HashSet<>();
    table
        .refs()
        .forEach(
            (name, ref) -> {
              if (refs.hasExpired(name, now)) {
                expired.removeRef(name);
              } else if (ref.isTag()) {
                kept.add(ref.snapshotId());
              } else {
                List<Snapshot> ancestors =
                    Lists.newArrayList(SnapshotUtil.ancestorsOf(ref.snapshotId(), table::snapshot));
                int fewest = fewestToKeep(table, ref);
                long branchMaxAge = Objects.requireNonNullElse(ref.maxSnapshotAgeMs(), maxAge);
                for (int i = 0; i < ancestors.size(); i++) {
                  onBranches.add(ancestors.get(i).snapshotId());
                  if (i < fewest
                      || since.applyAsLong(times.supersededAt(ancestors.get(i))) < branchMaxAge) {
                    kept.add(ancestors.get(i).snapshotId());
                  }
                }
              }
            });
    Set<Long> onMain =
        Set.copyOf(SnapshotUtil.ancestorIds(table.currentSnapshot(), table::snapshot));
    long mainMaxAge =
        Optional.ofNullable(table.ref(SnapshotRef.MAIN_BRANCH))
            .map(SnapshotRef::maxSnapshotAgeMs)
            .orElse(maxAge);
    List<Long> ids = new ArrayList<>();
    for (Snapshot snapshot : table.snapshots()) {
      long id = snapshot.snapshotId();
      // A state that main had stays, whatever a side branch says.
      boolean ofMain = onMain.contains(id) || times.mayHaveBeenCurrent(snapshot);
      long limit =
          onMain.contains(id) ? mainMaxAge : ofMain ? Math.max(maxAge, mainMaxAge) : maxAge;
      boolean young = since.applyAsLong(times.supersededBy(snapshot)) < limit;
      if (!kept.contains(id) && !(young && (ofMain || !onBranches.contains(id)))) {
        ids.add(id);
      }
    }
    return refs.noteIn(withoutSpentMarker(expired.removeSnapshots(ids).build()));
  }

  private static TableMetadata withoutSpentMarker(TableMetadata table) {
    List<Snapshot> spent =
        table.snapshots().stream()
            .filter(
                snapshot ->
                    RestoreMarker.is(snapshot)
                        && RestoreMarker.isSpent(snapshot, table.snapshots()))
            .collect(Collectors.toList());
    return TableMetadata.buildFrom(table).removeSnapshots(spent).build();
  }

  public static Duration retention(
      TableMetadata table, Duration defaultRetention, @Nullable Duration forcedRetention) {
    return forcedRetention != null
        ? forcedRetention
        : Duration.ofMillis(
            table.propertyAsLong(TableProperties.MAX_SNAPSHOT_AGE_MS, defaultRetention.toMillis()));
  }

  public static int fewestToKeep(TableMetadata table, SnapshotRef branch) {
    int ofTable = table.propertyAsInt(TableProperties.MIN_SNAPSHOTS_TO_KEEP, 1);
    return Math.max(1, Objects.requireNonNullElse(branch.minSnapshotsToKeep(), ofTable));
  }
}
