package dev.lakerail.guard.history;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.names.Names;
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
import java.util.stream.Stream;
import org.apache.iceberg.HistoryEntry;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The states that a table has been in. The files in its metadata log give them exactly. Where such
 * a file is gone, and before that log starts, the snapshot log gives the rows and their schema.
 */
final class History {
  private static final Logger LOG = LoggerFactory.getLogger(History.class);

  private final String table;
  private final TableMetadata current;

  /** One for each commit, oldest first, with times that rise strictly. */
  private final List<Commit> commits = new ArrayList<>();

  /**
   * @param table the table's name in statements
   * @param logged the state in each file of the metadata log that could be read, by path
   */
  History(String table, TableMetadata current, Map<String, TableState> logged) {
    this.table = table;
    this.current = current;
    List<TableMetadata.MetadataLogEntry> log = current.previousFiles();
    long logStart = log.isEmpty() ? current.lastUpdatedMillis() : log.get(0).timestampMillis();
    for (HistoryEntry entry : current.snapshotLog()) {
      if (entry.timestampMillis() < logStart) {
        add(entry.timestampMillis(), infer(entry), null);
      }
    }
    for (TableMetadata.MetadataLogEntry entry : log) {
      long millis = entry.timestampMillis();
      TableState state = logged.get(entry.file());
      add(millis, state != null ? state : inferAt(millis), entry.file());
    }
    add(current.lastUpdatedMillis(), TableState.of(current), current.metadataFileLocation());
  }

  /** Reads the files of the table's metadata log. */
  static History read(String table, TableMetadata current, FileIO io) {
    String folder = StoragePaths.folder(current.location());
    Map<String, TableState> logged = new ConcurrentHashMap<>();
    Parallel.forEach(
        current.previousFiles(),
        entry -> {
          // A vended token does not cover a file outside the table's folder.
          if (StoragePaths.normalize(entry.file()).startsWith(folder)) {
            readState(table, io, entry.file()).ifPresent(state -> logged.put(entry.file(), state));
          }
        });
    return new History(table, current, logged);
  }

  private static Optional<TableState> readState(String table, FileIO io, String file) {
    try {
      return MetadataFiles.metadata(io, file).map(TableState::of);
    } catch (UncheckedIOException | IllegalArgumentException e) {
      Parallel.checkCancelled();
      LOG.warn(
          "The history of {} leaves out {}, which is damaged: {}", table, file, Text.clause(e));
      return Optional.empty();
    }
  }

  /** Writers' clocks differ, and two commits can share a millisecond. Each needs its own time. */
  private void add(long millis, @Nullable TableState state, @Nullable String file) {
    long earliest = commits.isEmpty() ? millis : last().at.toEpochMilli() + 1;
    boolean creates = file != null && StoragePaths.metadataVersion(file) == 0;
    commits.add(new Commit(Instant.ofEpochMilli(Math.max(millis, earliest)), state, creates));
  }

  private @Nullable TableState inferAt(long millis) {
    return current.snapshotLog().stream()
        .filter(entry -> entry.timestampMillis() <= millis)
        .reduce((earlier, later) -> later)
        .map(this::infer)
        .orElse(null);
  }

  private @Nullable TableState infer(HistoryEntry entry) {
    Snapshot snapshot = current.snapshot(entry.snapshotId());
    if (snapshot == null) {
      return null;
    }
    TableState previous = commits.isEmpty() ? null : last().state;
    TableState own = TableState.of(snapshot, current);
    return previous != null && previous.hasSameSnapshot(own)
        ? new TableState(snapshot, previous.schema, null, null)
        : own;
  }

  /** The rows of DESCRIBE HISTORY, newest first. A commit that kept the state has none. */
  List<List<Object>> rows() {
    List<List<Object>> rows = new ArrayList<>();
    Set<Long> beenCurrent = new HashSet<>();
    TableState before = null;
    for (Commit commit : commits) {
      TableState state = commit.state;
      if (state != null && (before == null || !before.isSameAs(state))) {
        boolean returns = state.snapshot != null && !beenCurrent.add(state.snapshot.snapshotId());
        boolean wrote = !returns && (before == null || !before.hasSameSnapshot(state));
        rows.add(
            Arrays.asList(
                commit.at,
                state.snapshotId(),
                before == null
                    ? firstOperation(commit, state)
                    : Changes.operation(before, state, returns),
                state.records(),
                before == null ? null : Changes.describe(before, state),
                wrote ? state.summary("spark.app.id") : null,
                isRestorable(commit) ? statement(commit.at) : null));
      }
      before = state == null ? before : state;
    }
    Collections.reverse(rows);
    return rows;
  }

  private static String firstOperation(Commit commit, TableState state) {
    if (commit.creates) {
      return Changes.CREATE;
    }
    return state.snapshot == null ? Changes.ALTER : Changes.operation(state.snapshot);
  }

  /** The statement that leads back to the table's present state. */
  String undo() {
    return statement(last().at);
  }

  TableState at(Instant time, Instant now) {
    String what = "timestamp " + Timestamps.format(time);
    if (time.isAfter(now) && time.isAfter(last().at)) {
      throw refusal(what, "that is in the future");
    }
    Commit commit = commitAt(time);
    if (commit == null) {
      throw refusal(what, "its history starts later");
    } else if (commit.state == null) {
      throw refusal(what, "neither a metadata file nor a snapshot of that time is left");
    } else if (!isRestorable(commit)) {
      throw refusal(what, "snapshot " + commit.state.snapshotId() + " has expired");
    }
    return commit.state;
  }

  /** As in Iceberg's queries, a number is a snapshot id, and other text is a tag or branch. */
  TableState atVersion(String version) {
    Long id = parseId(version);
    SnapshotRef ref = current.ref(version);
    if (id == null && ref == null) {
      throw refusal(
          "version " + Names.literal(version),
          "it has no such tag or branch"
              + (current.refs().isEmpty()
                  ? ""
                  : " (it has: " + Text.some(new TreeSet<>(current.refs().keySet())) + ")"));
    }
    return atSnapshot(id != null ? id : Objects.requireNonNull(ref).snapshotId());
  }

  private static @Nullable Long parseId(String version) {
    try {
      return Long.valueOf(version);
    } catch (NumberFormatException e) {
      return null;
    }
  }

  /** The snapshot with its own schema, and the partitioning and order that it was written under. */
  private TableState atSnapshot(long id) {
    Snapshot snapshot = current.snapshot(id);
    if (snapshot == null) {
      throw refusal("version " + id, "it has no such snapshot, or that snapshot has expired");
    }
    TableState own = TableState.of(snapshot, current);
    Commit made = commitAt(Instant.ofEpochMilli(snapshot.timestampMillis()));
    // A snapshot of a branch was never current, so the state at the time of its commit serves.
    return Stream.concat(
            commits.stream()
                .filter(commit -> commit.state != null && commit.state.hasSameSnapshot(own))
                .limit(1),
            Stream.ofNullable(made))
        .flatMap(commit -> Stream.ofNullable(commit.state))
        .filter(state -> state.schema.sameSchema(own.schema))
        .findFirst()
        .map(state -> new TableState(snapshot, own.schema, state.spec, state.order))
        .orElse(own);
  }

  RuntimeException refusal(String what, String why) {
    int first = commits.size() - 1;
    while (first > 0 && isRestorable(commits.get(first - 1))) {
      first--;
    }
    return ErrorCode.NOT_IN_HISTORY.exception(
        "Cannot restore %1$s to %2$s: %3$s. Nothing was changed. It can be restored to any time"
            + " from '%4$s' until now. DESCRIBE HISTORY %1$s lists each state and its version.",
        table, what, why, Timestamps.format(commits.get(first).at));
  }

  private @Nullable Commit commitAt(Instant time) {
    return commits.stream()
        .filter(commit -> !commit.at.isAfter(time))
        .reduce((earlier, later) -> later)
        .orElse(null);
  }

  private boolean isRestorable(Commit commit) {
    return commit.state != null
        && (commit.state.snapshot == null
            || current.snapshot(commit.state.snapshot.snapshotId()) != null);
  }

  private Commit last() {
    return commits.get(commits.size() - 1);
  }

  private String statement(Instant time) {
    return "RESTORE TABLE " + table + " TO TIMESTAMP AS OF '" + Timestamps.format(time) + "'";
  }

  private static final class Commit {
    final Instant at;

    /** Null if nothing is left that tells. */
    final @Nullable TableState state;

    final boolean creates;

    Commit(Instant at, @Nullable TableState state, boolean creates) {
      this.at = at;
      this.state = state;
      this.creates = creates;
    }
  }
}
