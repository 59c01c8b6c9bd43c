package dev.lakerail.guard.history;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.names.Names;
import dev.lakerail.service.Listings;
import dev.lakerail.service.LoadedTable;
import dev.lakerail.service.Service;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchTableException;

/** DESCRIBE HISTORY, and RESTORE TABLE to a timestamp or version, for one table. */
public final class RestoreCommand {
  private final GuardContext context;
  private final TableIdentifier table;
  private final String name;

  public RestoreCommand(GuardContext context, TableIdentifier table) {
    this.context = context;
    this.table = table;
    this.name = context.names.table(table);
  }

  /** The error for a table that does not load, with the statement that brings it back. */
  public static RuntimeException missing(Service service, Names names, TableIdentifier table) {
    if (Listings.has(service, table)) {
      return ErrorCode.TABLE_UNREADABLE.exception(
          "Table %1$s is listed, but its metadata file is missing. Nothing was changed. RESTORE"
              + " TABLE %1$s FROM STORAGE brings it back while the bucket keeps its deleted files.",
          names.table(table));
    }
    return new NoSuchTableException(
        "Table does not exist: %1$s. If it was dropped, UNDROP TABLE %1$s brings it back from the"
            + " trash, and UNDROP TABLE %1$s FROM STORAGE after a purge or another client's drop.",
        names.table(table));
  }

  /** Timestamp, version, operation, records, change, application id, statement. Newest first. */
  public List<List<Object>> historyRows() {
    return history(load()).rows();
  }

  /** The error for text that is no timestamp. It gives the range that can be restored. */
  public RuntimeException notATimestamp(String text) {
    return history(load())
        .refusal("timestamp " + Names.literal(text), "Spark can't read that as a timestamp", "");
  }

  /** Name, version, records, change, undo, note. */
  public List<Object> run(RestorePoint point, boolean dryRun) {
    LoadedTable loaded = load();
    PastState past = choose(loaded, point);
    PendingUndo undo = checkAndPlan(loaded, past);
    return undo.run(context, dryRun);
  }

  /** The steps after the choice, for a recovery that has brought the state's files back. */
  public List<Object> run(LoadedTable loaded, PastState past, boolean dryRun, List<String> notes) {
    PendingUndo undo = checkAndPlan(loaded, past);
    undo.notes.addAll(notes);
    return undo.run(context, dryRun);
  }

  /** The row of a dry run that can't plan, because the state's files are not back yet. */
  public List<Object> preview(LoadedTable loaded, PastState past, String note) {
    String change = Changes.describe(TableState.of(loaded.metadata()), past.state);
    return Arrays.asList(
        name,
        past.state.snapshotId(),
        past.state.records(),
        change,
        null,
        PendingUndo.DRY_RUN + " " + note);
  }

  public static boolean changedNothing(List<Object> row) {
    return PendingUndo.isNothing(row);
  }

  public LoadedTable load() {
    return context
        .service
        .tryLoad(table)
        .orElseThrow(() -> missing(context.service, context.names, table));
  }

  private History history(LoadedTable loaded) {
    return History.read(name, loaded.metadata(), loaded.io());
  }

  PastState choose(LoadedTable loaded, RestorePoint point) {
    History history = history(loaded);
    history.refuseIfFuture(point, context.time.now());
    return history.choose(point).orElseThrow(() -> history.refusal(point));
  }

  /**
   * Follows the metadata log back to a file that still has the state's snapshot.
   *
   * @param olderFiles reads a metadata file, or finds that it is gone
   */
  public PastState chooseEvenIfExpired(
      LoadedTable loaded,
      RestorePoint point,
      Function<String, Optional<TableMetadata>> olderFiles) {
    History present = history(loaded);
    present.refuseIfFuture(point, context.time.now());
    History history = present;
    while (history.choose(point).isEmpty()) {
      Optional<String> file = history.olderFileFor(point);
      String why =
          file.map(
                  gone -> "it can't read the metadata file " + gone + ", which may know that state")
              .orElse(history.whyNot(point));
      TableMetadata older =
          file.flatMap(olderFiles).orElseThrow(() -> present.refusal(point.toString(), why, ""));
      history = History.read(name, older, loaded.io());
    }
    return history.choose(point).orElseThrow();
  }

  /** For RESTORE NAMESPACE, which leaves a table that did not exist at the time. */
  PendingUndo planUnlessMadeSince(LoadedTable loaded, Instant time) {
    PendingUndo unchanged = new PendingUndo(table, loaded, loaded.metadata());
    if (!History.mayHaveChanged(loaded.metadata(), time)) {
      return unchanged;
    }
    History history = history(loaded);
    RestorePoint point = RestorePoint.time(time);
    return history.wasCreatedAfter(time)
        ? unchanged.madeSince("The table was made since.", name)
        : checkAndPlan(loaded, history.choose(point).orElseThrow(() -> history.refusal(point)));
  }

  PendingUndo checkAndPlan(LoadedTable loaded, PastState past) {
    Snapshot head = loaded.metadata().currentSnapshot();
    Snapshot next = past.point.schemaOnly ? head : past.state.snapshot;
    StateCheck check =
        new StateCheck(context, loaded)
            .run(Stream.of(next, head).filter(Objects::nonNull).collect(Collectors.toList()));
    String statement = past.point.schemaOnly ? "RESTORE TABLE " + name : past.point.statement(name);
    check.requireWhole(name, next, statement + " FROM STORAGE");
    RestorePlanner planner = new RestorePlanner(table, name, loaded, past);
    return StateCheck.relyingOnFiles(name, () -> planner.plan(check.unreadableIn(head).isEmpty()));
  }
}
