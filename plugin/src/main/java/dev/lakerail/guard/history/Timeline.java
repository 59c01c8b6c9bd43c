package dev.lakerail.guard.history;

import dev.lakerail.guard.files.StoragePaths;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HistoryEntry;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/**
 * When a table was in which state. The files in its metadata log give the states exactly. Where
 * such a file is gone, and before that log starts, the snapshot log gives the rows and their
 * schema.
 *
 * <p>There are two clocks. A commit that changes the current snapshot has the time in the snapshot
 * log, by which Iceberg's queries go. Other commits have only the service's stamp, which comes some
 * tenths of a second later, so they are fitted in between.
 */
final class Timeline {
  /** A commit of which nothing is known may have made a snapshot this long before its stamp. */
  private static final long LONGEST_DELAY_MILLIS = 1_000;

  /** Oldest first. Writers' clocks differ, so the times need not rise. */
  final List<Commit> commits = new ArrayList<>();

  private final TableMetadata current;

  /**
   * @param logged what each file of the metadata log says that could be read, by path
   */
  Timeline(TableMetadata current, Map<String, Logged> logged) {
    this.current = current;
    Map<String, Long> stamps = new LinkedHashMap<>();
    current.previousFiles().forEach(entry -> stamps.put(entry.file(), entry.timestampMillis()));
    stamps.put(current.metadataFileLocation(), current.lastUpdatedMillis());
    stamps.forEach(
        (file, stamp) -> {
          Logged known =
              file.equals(current.metadataFileLocation()) ? new Logged(current) : logged.get(file);
          if (commits.isEmpty()) {
            addEntriesBefore(known, stamp);
          }
          add(file, stamp, known != null ? known : inferAt(stamp));
        });
    for (int i = commits.size() - 2; i >= 0; i--) {
      commits.get(i).fitBefore(commits.get(i + 1));
    }
    commits.addAll(0, keptBefore(commits.get(0)));
  }

  /**
   * An expiry cuts the snapshot log before the last snapshot that it removes. The snapshots that it
   * kept there are known by their own times, and nothing is known of the times in between.
   */
  private List<Commit> keptBefore(Commit first) {
    Set<Long> others = new HashSet<>();
    commits.forEach(commit -> others.add(commit.snapshotId()));
    current.refs().values().stream()
        .filter(ref -> ref.isBranch() && !ref.equals(current.ref(SnapshotRef.MAIN_BRANCH)))
        .forEach(
            ref ->
                others.addAll(
                    SnapshotUtil.ancestorIds(
                        current.snapshot(ref.snapshotId()), current::snapshot)));
    List<Commit> kept = new ArrayList<>();
    for (Snapshot snapshot : current.snapshots()) {
      long millis = snapshot.timestampMillis();
      if (millis < first.millis
          && !others.contains(snapshot.snapshotId())
          && Summaries.mayBeState(snapshot)) {
        kept.add(
            new Commit(
                null, new Logged(TableState.of(snapshot, current), millis, true), millis, millis));
        kept.add(new Commit(null, null, millis + 1, millis + 1));
      }
    }
    return kept;
  }

  /** Adds what the snapshot log has from before the first file of the metadata log. */
  private void addEntriesBefore(@Nullable Logged first, long stamp) {
    long millis = stamp;
    if (first != null && first.state.snapshot != null) {
      millis = first.isFresh ? first.since : first.since + 1;
    }
    for (HistoryEntry entry : current.snapshotLog()) {
      if (entry.timestampMillis() < millis) {
        add(null, entry.timestampMillis(), infer(entry));
      }
    }
  }

  private void add(@Nullable String file, long stamp, @Nullable Logged known) {
    Commit previous = commits.isEmpty() ? null : last();
    if (known != null && known.movesMain(previous == null ? null : previous.known)) {
      commits.add(new Commit(file, known, known.since, known.since));
    } else {
      long millis = known == null ? stamp - LONGEST_DELAY_MILLIS : stamp;
      commits.add(
          previous == null
              ? new Commit(file, known, millis, Long.MIN_VALUE)
              : new Commit(file, known, Math.max(millis, previous.millis + 1), previous.earliest));
    }
  }

  private @Nullable Logged inferAt(long millis) {
    return current.snapshotLog().stream()
        .filter(entry -> entry.timestampMillis() <= millis)
        .reduce((earlier, later) -> later)
        .map(this::infer)
        .orElse(null);
  }

  private @Nullable Logged infer(HistoryEntry entry) {
    Snapshot snapshot = current.snapshot(entry.snapshotId());
    if (snapshot == null) {
      return null;
    }
    TableState previous = commits.isEmpty() ? null : last().state;
    TableState own = TableState.of(snapshot, current);
    return new Logged(
        previous != null && previous.hasSameSnapshot(own)
            ? new TableState(snapshot, previous.schema, null, null, previous.properties)
            : own,
        entry.timestampMillis(),
        true);
  }

  Commit last() {
    return commits.get(commits.size() - 1);
  }

  /**
   * The last commit at or before a time. Where clocks went backwards, Iceberg's versions differ on
   * the snapshot of a time, so this takes the one that a query gets.
   */
  Optional<Commit> at(Instant time) {
    List<Commit> earlier =
        Lists.reverse(commits).stream()
            .filter(commit -> !commit.at().isAfter(time))
            .collect(Collectors.toList());
    Long queried =
        SnapshotUtil.nullableSnapshotIdAsOfTime(
            new BaseTable(new StaticTableOperations(current, null, null), ""), time.toEpochMilli());
    Optional<Commit> latest = earlier.stream().findFirst();
    if (queried == null || latest.map(Commit::snapshotId).isEmpty()) {
      return latest;
    }
    return earlier.stream()
        .filter(commit -> queried.equals(commit.snapshotId()))
        .findFirst()
        .or(() -> latest);
  }

  /** The little that is kept of a metadata file. */
  static final class Logged {
    final TableState state;

    /** When the state's snapshot became current, by the snapshot log. */
    private final long since;

    /** Whether that was after the commit before this one. */
    private final boolean isFresh;

    Logged(TableMetadata metadata) {
      List<HistoryEntry> log = metadata.snapshotLog();
      List<TableMetadata.MetadataLogEntry> previous = metadata.previousFiles();
      this.state = TableState.of(metadata);
      this.since =
          log.isEmpty() ? metadata.lastUpdatedMillis() : Iterables.getLast(log).timestampMillis();
      this.isFresh =
          state.snapshot != null
              && (previous.isEmpty() || Iterables.getLast(previous).timestampMillis() < since);
    }

    private Logged(TableState state, long since, boolean isFresh) {
      this.state = state;
      this.since = since;
      this.isFresh = isFresh;
    }

    private boolean movesMain(@Nullable Logged previous) {
      return previous == null
          ? isFresh
          : state.snapshot != null && !state.hasSameSnapshot(previous.state);
    }
  }

  /** One commit, and the state that it left. */
  static final class Commit {
    /** Null before the metadata log starts. */
    final @Nullable String file;

    /** Null if nothing is left that tells. */
    final @Nullable TableState state;

    private final @Nullable Logged known;

    /** When its snapshot became current. Its own time can't be put before that. */
    private final long earliest;

    private long millis;

    private Commit(@Nullable String file, @Nullable Logged known, long millis, long earliest) {
      this.file = file;
      this.state = known == null ? null : known.state;
      this.known = known;
      this.millis = millis;
      this.earliest = earliest;
    }

    private void fitBefore(Commit next) {
      millis = Math.max(earliest, Math.min(millis, next.millis - 1));
    }

    @Nullable Long snapshotId() {
      return state == null ? null : state.snapshotId();
    }

    Instant at() {
      return Instant.ofEpochMilli(millis);
    }

    boolean creates() {
      return file != null && StoragePaths.metadataVersion(file) == 0;
    }
  }
}
