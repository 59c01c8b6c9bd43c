package dev.lakerail.guard.history;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.files.RestoreMarker;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.history.Timeline.Commit;
import dev.lakerail.guard.history.Timeline.Logged;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The states that a table has been in: which one a time or version means, and how to restore it.
 */
final class History {
  private static final Logger LOG = LoggerFactory.getLogger(History.class);

  private final String table;
  private final TableMetadata current;
  private final Timeline timeline;

  /**
   * @param table the table's name in statements
   * @param logged what each file of the metadata log says that could be read, by path
   */
  History(String table, TableMetadata current, Map<String, Logged> logged) {
    this.table = table;
    this.current = current;
    this.timeline = new Timeline(current, logged);
  }

  /** Reads the files of the table's metadata log. */
  static History read(String table, TableMetadata current, FileIO io) {
    return read(table, current, io, current.previousFiles());
  }

  /** The rows from a time on, for which it reads only the files of that time. */
  static List<List<Object>> rowsSince(
      String table, TableMetadata current, FileIO io, Instant since) {
    if (!mayHaveChanged(current, since)) {
      return List.of();
    }
    List<TableMetadata.MetadataLogEntry> log = current.previousFiles();
    int earlier =
        (int)
            log.stream().takeWhile(entry -> entry.timestampMillis() < since.toEpochMilli()).count();
    return read(table, current, io, log.subList(Math.max(0, earlier - 1), log.size()))
        .rows()
        .stream()
        .filter(row -> !((Instant) row.get(0)).isBefore(since))
        .collect(Collectors.toList());
  }

  /** False only if no commit has that time or a later one, on either clock. */
  static boolean mayHaveChanged(TableMetadata table, Instant time) {
    return table.lastUpdatedMillis() >= time.toEpochMilli()
        || table.snapshotLog().stream()
            .anyMatch(entry -> entry.timestampMillis() >= time.toEpochMilli());
  }

  private static History read(
      String table, TableMetadata current, FileIO io, List<TableMetadata.MetadataLogEntry> files) {
    Map<String, Logged> logged = new ConcurrentHashMap<>();
    Parallel.forEach(
        files,
        entry ->
            readLogged(table, current, io, entry.file())
                .ifPresent(older -> logged.put(entry.file(), new Logged(older))));
    return new History(table, current, logged);
  }

  /** A file outside the table's folder is skipped, because a vended token does not cover it. */
  static Optional<TableMetadata> readLogged(
      String table, TableMetadata current, FileIO io, String file) {
    if (!StoragePaths.normalize(file).startsWith(StoragePaths.folder(current.location()))) {
      return Optional.empty();
    }
    try {
      return MetadataFiles.metadata(io, file);
    } catch (UncheckedIOException | IllegalArgumentException e) {
      Parallel.checkCancelled();
      LOG.warn(
          "The history of {} leaves out {}, which is damaged: {}", table, file, Text.clause(e));
      return Optional.empty();
    }
  }

  /** The statement that leads back from {@code after} to the state in {@code before}. */
  static @Nullable String undo(String table, TableMetadata before, TableMetadata after) {
    String file = before.metadataFileLocation();
    History history = new History(table, after, Map.of(file, new Logged(before)));
    return history.timeline.commits.stream()
        .filter(commit -> file.equals(commit.file))
        .findFirst()
        .map(history::statement)
        .orElse(null);
  }

  /** The rows of DESCRIBE HISTORY, newest first. A commit that kept the state has none. */
  List<List<Object>> rows() {
    List<List<Object>> rows = new ArrayList<>();
    Set<Long> beenCurrent = new HashSet<>();
    TableState before = null;
    for (Commit commit : timeline.commits) {
      TableState state = commit.state;
      if (state != null && (before == null || !before.isSameAs(state))) {
        boolean returns = state.snapshot != null && !beenCurrent.add(state.snapshot.snapshotId());
        boolean wrote = !returns && (before == null || !before.hasSameSnapshot(state));
        rows.add(
            Arrays.asList(
                commit.at(),
                state.snapshotId(),
                before == null
                    ? firstOperation(commit, state)
                    : Changes.operation(before, state, returns),
                state.records(),
                before == null ? null : Changes.describe(before, state),
                wrote && state.snapshot != null ? Summaries.applicationId(state.snapshot) : null,
                statement(commit)));
      }
      before = state == null ? before : state;
    }
    Collections.reverse(rows);
    return rows;
  }

  private static String firstOperation(Commit commit, TableState state) {
    if (commit.creates()) {
      return Changes.CREATE;
    }
    return state.snapshot == null ? Changes.ALTER : Changes.operation(state.snapshot);
  }

  /** By its time, or else by its version: two commits can share a millisecond. */
  private @Nullable String statement(Commit commit) {
    TableState state = commit.state;
    if (state == null || !isRestorable(state)) {
      return null;
    }
    return Stream.concat(
            Stream.of(RestorePoint.time(commit.at())),
            Stream.ofNullable(state.snapshot).map(RestorePoint::of))
        .filter(point -> find(point).filter(state::isSameAs).isPresent())
        .findFirst()
        .map(point -> point.statement(table))
        .orElse(null);
  }

  /** Empty unless the table has all that a restore to this point needs. */
  Optional<PastState> choose(RestorePoint point) {
    return find(point)
        .filter(state -> point.schemaOnly || isRestorable(state))
        .map(state -> new PastState(point, state, current));
  }

  /** The state that a point means, even if its snapshot has expired. */
  private Optional<TableState> find(RestorePoint point) {
    if (point.time != null) {
      return timeline.at(point.time).map(commit -> commit.state);
    }
    Long id = point.snapshotId();
    SnapshotRef ref = current.ref(point.version);
    if (id == null && ref == null) {
      return Optional.empty();
    }
    long snapshotId = id != null ? id : Objects.requireNonNull(ref).snapshotId();
    return Optional.ofNullable(current.snapshot(snapshotId))
        .filter(snapshot -> !RestoreMarker.is(snapshot))
        .map(this::stateOf)
        .or(() -> firstWith(snapshotId).map(commit -> commit.state));
  }

  /** The snapshot with its own schema, and the partitioning and order that it was written under. */
  private TableState stateOf(Snapshot snapshot) {
    TableState own = TableState.of(snapshot, current);
    // A snapshot of a branch was never current, so the state at the time of its commit serves.
    return Stream.concat(
            firstWith(snapshot.snapshotId()).stream(),
            timeline.at(Instant.ofEpochMilli(snapshot.timestampMillis())).stream())
        .flatMap(commit -> Stream.ofNullable(commit.state))
        .filter(state -> state.schema.sameSchema(own.schema))
        .findFirst()
        .map(state -> state.with(snapshot))
        .orElse(own);
  }

  private Optional<Commit> firstWith(long snapshotId) {
    return timeline.commits.stream()
        .filter(commit -> Objects.equals(commit.snapshotId(), snapshotId))
        .findFirst();
  }

  /** The state before a snapshot first became current, if the table can be restored to it. */
  Optional<TableState> stateBefore(Snapshot snapshot) {
    return firstWith(snapshot.snapshotId())
        .map(timeline.commits::indexOf)
        .filter(index -> index > 0)
        .map(index -> timeline.commits.get(index - 1).state)
        .filter(this::isRestorable);
  }

  /** Whether the table still has the state's snapshot. */
  private boolean isRestorable(@Nullable TableState state) {
    return state != null
        && (state.snapshot == null || current.snapshot(state.snapshot.snapshotId()) != null);
  }

  /** For a point that can't be restored: the older metadata file that knows more, if any does. */
  Optional<String> olderFileFor(RestorePoint point) {
    Long id = point.snapshotId();
    Optional<Commit> own;
    if (point.time != null) {
      own = timeline.at(point.time);
    } else if (id != null) {
      own = firstWith(id);
    } else {
      return Optional.empty();
    }
    return own.map(commit -> commit.file)
        .or(
            () ->
                current.previousFiles().stream()
                    .findFirst()
                    .map(TableMetadata.MetadataLogEntry::file)
                    .filter(oldest -> !timeline.commits.get(0).creates()));
  }

  boolean wasCreatedAfter(Instant time) {
    Commit first = timeline.commits.get(0);
    return first.creates() && first.at().isAfter(time);
  }

  void refuseIfFuture(RestorePoint point, Instant now) {
    if (point.time != null && point.time.isAfter(now) && point.time.isAfter(timeline.last().at())) {
      throw refusal(point.toString(), "that is in the future", "");
    }
  }

  /** The error for a point that can't be restored. It names FROM STORAGE where that may help. */
  RuntimeException refusal(RestorePoint point) {
    String advice = point.time == null ? "" : neighbours(point.time);
    if (olderFileFor(point).isPresent()) {
      advice +=
          " "
              + point.statement(table)
              + " FROM STORAGE also reaches an expired state, while the bucket keeps its deleted"
              + " files.";
    }
    return refusal(point.toString(), whyNot(point), advice);
  }

  /** For a time in a gap of the history, a sentence on the states on either side. */
  private String neighbours(Instant time) {
    String before = null;
    for (Commit commit : timeline.commits) {
      if (commit.snapshotId() != null && isRestorable(commit.state)) {
        String state =
            "version " + commit.snapshotId() + " of '" + Timestamps.format(commit.at()) + "'";
        if (!commit.at().isAfter(time)) {
          before = state;
        } else if (before != null) {
          return " The nearest states that are left are " + before + " and " + state + ".";
        }
      }
    }
    return "";
  }

  String whyNot(RestorePoint point) {
    Optional<TableState> state = find(point);
    if (state.isPresent()) {
      return "snapshot " + state.get().snapshotId() + " has expired";
    } else if (point.time != null) {
      return timeline.at(point.time).isEmpty()
          ? "its history starts later"
          : "neither a metadata file nor a snapshot of that time is left";
    } else if (point.snapshotId() != null) {
      return "it has no such snapshot, or that snapshot has expired";
    }
    Set<String> refs = new TreeSet<>(current.refs().keySet());
    refs.remove(RestoreMarker.TAG);
    return "it has no such tag or branch"
        + (refs.isEmpty() ? "" : " (it has: " + Text.some(refs) + ")");
  }

  RuntimeException refusal(String what, String why, String advice) {
    List<Commit> commits = timeline.commits;
    int first = commits.size() - 1;
    while (first > 0 && isRestorable(commits.get(first - 1).state)) {
      first--;
    }
    return ErrorCode.NOT_IN_HISTORY.exception(
        "Cannot restore %1$s to %2$s: %3$s. Nothing was changed.%5$s It can be restored to any time"
            + " from '%4$s' until now. DESCRIBE HISTORY %1$s lists each state and its version.",
        table, what, why, Timestamps.format(commits.get(first).at()), advice);
  }
}
