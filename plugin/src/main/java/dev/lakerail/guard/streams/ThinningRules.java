package dev.lakerail.guard.streams;

import dev.lakerail.guard.files.RestoreMarker;
import dev.lakerail.guard.rules.ExpiryRules;
import dev.lakerail.guard.rules.MetadataGrowth;
import dev.lakerail.guard.rules.SnapshotTimes;
import dev.lakerail.service.MetadataSize;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.HistoryEntry;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.PartitionSpecParser;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotParser;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/**
 * Which snapshots, schemas and partition specs stay when a table's metadata has passed its budget.
 * An instance makes one plan.
 */
final class ThinningRules {
  private static final long HOUR = Duration.ofHours(1).toMillis();

  /** What the thinning's own commit adds: an entry in the metadata log, and a property. */
  private static final int COMMIT_BYTES = 300;

  private final TableMetadata table;
  private final long budget;
  private final SnapshotTimes times;
  private final List<Snapshot> newestFirst;
  private final Set<Long> kept = new HashSet<>();

  /** The schemas that may go, each with its size, until something that stays needs it. */
  private final Map<Integer, Integer> spareSchemas = new HashMap<>();

  /** The size of the metadata with only what is kept so far. */
  private long size;

  private long target;

  ThinningRules(TableMetadata table, long budget) {
    this.table = table;
    this.budget = budget;
    this.times = new SnapshotTimes(table);
    this.newestFirst = Lists.reverse(table.snapshots());
  }

  /**
   * The thinned metadata. Its {@code changes()} are the commit.
   *
   * @param retainedSince the start of the table's retention
   * @param pending the updates of a write that waits for room, whose targets stay
   * @param specsOf the ids of the partition specs that a snapshot's manifests use
   */
  TableMetadata plan(
      Instant retainedSince,
      List<MetadataUpdate> pending,
      Function<Snapshot, Set<Integer>> specsOf) {
    size =
        MetadataSize.of(table) - MetadataGrowth.LOG_ENTRY_BYTES * (long) table.snapshotLog().size();
    size += COMMIT_BYTES;
    table.snapshots().forEach(snapshot -> size -= sizeOf(snapshot));
    findSpareSchemas();
    boolean specsFill =
        fill(
            table.specs().stream()
                .mapToLong(spec -> PartitionSpecParser.toJson(spec).length())
                .sum());

    keepRefs();
    pending.forEach(this::keepTargetOf);
    // Where what must stay fills the target, readers and running writes still need the last
    // commits.
    target = Math.max(budget * 3 / 4, size + budget / 16);
    keepNewest();
    // A writer that loaded the table just before a schema change still names the schema before it.
    spareSchemas.keySet().stream()
        .max(Integer::compare)
        .filter(id -> fits(spareSchemas.getOrDefault(id, 0)))
        .ifPresent(this::keepSchema);
    List<Snapshot> retained = supersededAfter(retainedSince.toEpochMilli());
    retained.stream().filter(this::isUnpublished).forEach(this::keepIfRoom);
    keepStatesBeforeLosses(retained);
    keepHourlyStates(retained);

    TableMetadata.Builder thinned = TableMetadata.buildFrom(table);
    thinned.removeSnapshots(
        newestFirst.stream()
            .map(Snapshot::snapshotId)
            .filter(id -> !kept.contains(id))
            .collect(Collectors.toSet()));
    new MetadataUpdate.RemoveSchemas(spareSchemas.keySet()).applyTo(thinned);
    if (specsFill) {
      Set<Integer> spare = new HashSet<>(table.specsById().keySet());
      spare.remove(table.defaultSpecId());
      kept.forEach(id -> spare.removeAll(specsOf.apply(table.snapshot(id))));
      pending.stream()
          .filter(MetadataUpdate.SetDefaultPartitionSpec.class::isInstance)
          .forEach(
              update -> spare.remove(((MetadataUpdate.SetDefaultPartitionSpec) update).specId()));
      new MetadataUpdate.RemovePartitionSpecs(spare).applyTo(thinned);
    }
    return thinned.build();
  }

  /** RESTORE can bring an old schema back, so they go only where they are what fills the file. */
  private void findSpareSchemas() {
    table
        .schemas()
        .forEach(
            schema ->
                spareSchemas.put(schema.schemaId(), MetadataSize.of(SchemaParser.toJson(schema))));
    spareSchemas.remove(table.currentSchemaId());
    long bytes = spareSchemas.values().stream().mapToLong(Integer::longValue).sum();
    if (fill(bytes)) {
      size -= bytes;
    } else {
      spareSchemas.clear();
    }
  }

  private boolean fill(long bytes) {
    return bytes > budget / 8;
  }

  private void keepRefs() {
    for (SnapshotRef ref : table.refs().values()) {
      Iterables.limit(
              SnapshotUtil.ancestorsOf(ref.snapshotId(), table::snapshot),
              ref.isTag() ? 1 : ExpiryRules.fewestToKeep(table, ref))
          .forEach(this::keep);
    }
  }

  private void keepTargetOf(MetadataUpdate update) {
    if (update instanceof MetadataUpdate.SetSnapshotRef) {
      keep(table.snapshot(((MetadataUpdate.SetSnapshotRef) update).snapshotId()));
    } else if (update instanceof MetadataUpdate.SetCurrentSchema) {
      keepSchema(((MetadataUpdate.SetCurrentSchema) update).schemaId());
    } else if (update instanceof MetadataUpdate.AddSnapshot) {
      Snapshot added = ((MetadataUpdate.AddSnapshot) update).snapshot();
      keepSchema(added.schemaId());
      // RESTORE, REVERT and a cherry-pick name their source in the summary.
      Collection<String> named = summary(added).values();
      newestFirst.stream()
          .filter(snapshot -> named.contains(Long.toString(snapshot.snapshotId())))
          .forEach(this::keep);
    }
  }

  /** With no gap, since a reading stream cannot cross one. */
  private void keepNewest() {
    long limit = size + budget / 2;
    for (Snapshot snapshot : newestFirst) {
      size += MetadataGrowth.LOG_ENTRY_BYTES;
      if (size + costOf(snapshot) > limit || !keepIfRoom(snapshot)) {
        return;
      }
    }
  }

  /** After an earlier thinning, a state may have lasted until the next one that is left. */
  private List<Snapshot> supersededAfter(long millis) {
    List<Snapshot> retained = new ArrayList<>();
    long next = Long.MAX_VALUE;
    for (Snapshot snapshot : newestFirst) {
      if (Math.max(next, times.supersededAt(snapshot)) > millis) {
        retained.add(snapshot);
      }
      next = times.committedAt(snapshot);
    }
    return retained;
  }

  /** A staged write has rows that no other snapshot has. */
  private boolean isUnpublished(Snapshot snapshot) {
    String id = summary(snapshot).get(SnapshotSummary.STAGED_WAP_ID_PROP);
    return id != null
        && newestFirst.stream()
            .noneMatch(
                other ->
                    Objects.equals(other.parentId(), snapshot.snapshotId())
                        || id.equals(summary(other).get(SnapshotSummary.PUBLISHED_WAP_ID_PROP)));
  }

  /** The commit that lost the rows stays too, or the next thinning could not tell. */
  private void keepStatesBeforeLosses(List<Snapshot> retained) {
    Map<Long, Snapshot> losses = lossesByStateBefore();
    Set<Long> left = leftWithoutAChild();
    for (Snapshot snapshot : retained) {
      Snapshot loss = losses.get(snapshot.snapshotId());
      if (loss != null && keepIfRoom(snapshot)) {
        keepIfRoom(loss);
      } else if (left.contains(snapshot.snapshotId())) {
        keepIfRoom(snapshot);
      }
    }
  }

  /** A snapshot with no parent has replaced the table, unless it is the marker of a RESTORE. */
  private Map<Long, Snapshot> lossesByStateBefore() {
    Map<Long, Snapshot> losses = new HashMap<>();
    Snapshot before = null;
    for (Snapshot snapshot : Iterables.filter(table.snapshots(), one -> !RestoreMarker.is(one))) {
      Snapshot parent = snapshot.parentId() == null ? before : table.snapshot(snapshot.parentId());
      if (parent != null && (snapshot.parentId() == null || removesOverHalf(snapshot, parent))) {
        losses.put(parent.snapshotId(), snapshot);
      }
      before = snapshot;
    }
    return losses;
  }

  /** Only the log shows a rollback, and a REPLACE with no rows. */
  private Set<Long> leftWithoutAChild() {
    Set<Long> left = new HashSet<>();
    Snapshot next = table.currentSnapshot();
    for (HistoryEntry entry : Lists.reverse(table.snapshotLog())) {
      if (next == null || !Objects.equals(next.parentId(), entry.snapshotId())) {
        left.add(entry.snapshotId());
      }
      next = table.snapshot(entry.snapshotId());
    }
    return left;
  }

  private static boolean removesOverHalf(Snapshot snapshot, Snapshot parent) {
    long removed =
        count(snapshot, SnapshotSummary.DELETED_RECORDS_PROP)
            + count(snapshot, SnapshotSummary.ADDED_POS_DELETES_PROP)
            + count(snapshot, SnapshotSummary.ADDED_EQ_DELETES_PROP);
    return !DataOperations.REPLACE.equals(snapshot.operation())
        && 2 * removed > count(parent, SnapshotSummary.TOTAL_RECORDS_PROP);
  }

  /**
   * The last state of each span of time, for ever shorter spans down to an hour. The spans nest and
   * never move, so the next thinning chooses the same states.
   */
  private void keepHourlyStates(List<Snapshot> retained) {
    Set<Long> ofOtherBranches = new HashSet<>();
    table.refs().values().stream()
        .filter(SnapshotRef::isBranch)
        .forEach(
            ref ->
                ofOtherBranches.addAll(
                    SnapshotUtil.ancestorIds(table.snapshot(ref.snapshotId()), table::snapshot)));
    SnapshotUtil.ancestorIds(table.currentSnapshot(), table::snapshot)
        .forEach(ofOtherBranches::remove);
    for (long span = 1024 * HOUR; span >= HOUR; span /= 2) {
      Set<Long> covered = new HashSet<>();
      for (Snapshot snapshot : retained) {
        if (times.mayHaveBeenCurrent(snapshot)
            && !ofOtherBranches.contains(snapshot.snapshotId())
            && covered.add(times.committedAt(snapshot) / span)) {
          keepIfRoom(snapshot);
        }
      }
    }
  }

  private boolean keepIfRoom(Snapshot snapshot) {
    if (fits(costOf(snapshot))) {
      keep(snapshot);
    }
    return kept.contains(snapshot.snapshotId());
  }

  private boolean fits(long bytes) {
    return size + bytes <= target;
  }

  private void keep(@Nullable Snapshot snapshot) {
    if (snapshot != null && kept.add(snapshot.snapshotId())) {
      size += sizeOf(snapshot);
      keepSchema(snapshot.schemaId());
    }
  }

  private void keepSchema(@Nullable Integer id) {
    size += Objects.requireNonNullElse(spareSchemas.remove(id), 0);
  }

  private long costOf(Snapshot snapshot) {
    return kept.contains(snapshot.snapshotId())
        ? 0
        : sizeOf(snapshot) + spareSchemas.getOrDefault(snapshot.schemaId(), 0);
  }

  private static long sizeOf(Snapshot snapshot) {
    return MetadataSize.of(SnapshotParser.toJson(snapshot, false)) + 1L;
  }

  private static long count(Snapshot snapshot, String key) {
    return NumberUtils.toLong(summary(snapshot).get(key));
  }

  private static Map<String, String> summary(Snapshot snapshot) {
    return Objects.requireNonNullElse(snapshot.summary(), Map.of());
  }
}
