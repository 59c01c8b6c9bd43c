package dev.lakerail.guard.history;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.AuditLog;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.DeletedFiles;
import dev.lakerail.guard.files.FileCheck;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.files.StoredFile;
import dev.lakerail.names.Names;
import dev.lakerail.service.Listings;
import dev.lakerail.service.LoadedTable;
import dev.lakerail.service.Service;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.SortedSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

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
        .refusal("timestamp " + Names.literal(text), "Spark can't read that as a timestamp");
  }

  /** Name, version, records, change, undo, note. */
  public List<Object> toTime(Instant time, boolean dryRun) {
    return run(history -> history.at(time, context.time.now()), dryRun);
  }

  /** The same row as {@link #toTime}. */
  public List<Object> toVersion(String version, boolean dryRun) {
    return run(history -> history.atVersion(version), dryRun);
  }

  private List<Object> run(Function<History, TableState> choice, boolean dryRun) {
    LoadedTable loaded = load();
    History history = history(loaded);
    TableState target = choice.apply(history);
    requireFiles(loaded, target.snapshot);
    RestoreCommit commit = plan(loaded, target);
    if (commit.updates().isEmpty()) {
      return row(commit.result(), "nothing", null, "The table is in that state already.");
    }
    String change = Changes.describe(TableState.of(loaded.metadata()), commit.result());
    List<String> notes = new ArrayList<>();
    if (dryRun) {
      notes.add("This is a dry run. Nothing was changed.");
    } else {
      commitAndLog(loaded.metadata(), commit, change);
    }
    if (target.spec == null) {
      notes.add(
          "No metadata file of that state is left. The schema is the snapshot's and the"
              + " partitioning that of its newest files. The sort order is kept where it fits.");
    }
    return row(commit.result(), change, dryRun ? null : history.undo(), Text.sentences(notes));
  }

  private LoadedTable load() {
    return context
        .service
        .tryLoad(table)
        .orElseThrow(() -> missing(context.service, context.names, table));
  }

  private History history(LoadedTable loaded) {
    return History.read(name, loaded.metadata(), loaded.io());
  }

  private List<Object> row(
      TableState state, String change, @Nullable String undo, @Nullable String note) {
    return Arrays.asList(name, state.snapshotId(), state.records(), change, undo, note);
  }

  private void requireFiles(LoadedTable loaded, @Nullable Snapshot snapshot) {
    if (snapshot == null) {
      return;
    }
    FileIO io = loaded.io();
    String folder = StoragePaths.folder(loaded.metadata().location());
    FileCheck check = new FileCheck(context, io, folder).run(List.of(snapshot));
    SortedSet<String> missing = check.missingFrom(snapshot);
    if (!missing.isEmpty()) {
      throw ErrorCode.TABLE_UNREADABLE.exception(
          "Cannot restore %s to snapshot %d: it lacks %s. Nothing was changed. %s",
          name,
          snapshot.snapshotId(),
          check.describe(snapshot),
          adviceOn(folder, missing.stream().map(check::file)));
    }
  }

  private String adviceOn(String folder, Stream<StoredFile> missing) {
    String statement = "RESTORE TABLE " + name + " FROM STORAGE";
    try {
      DeletedFiles deleted = new DeletedFiles(context.service.callerStorage(), folder);
      return missing
          .filter(file -> deleted.copyOf(file).isEmpty())
          .map(file -> file.path)
          .findFirst()
          .map(gone -> statement + " can't bring back " + gone + ". " + deleted.whyGone(gone))
          .orElse("The bucket still has them. Run " + statement + ", then this statement again.");
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      return statement
          + " may bring them back. This caller can't list the bucket's deleted files to find out.";
    }
  }

  private RestoreCommit plan(LoadedTable loaded, TableState target) {
    Integer writtenSpecId =
        target.spec != null || target.snapshot == null
            ? null
            : target.snapshot.dataManifests(loaded.io()).stream()
                .max(Comparator.comparing(ManifestFile::sequenceNumber))
                .map(ManifestFile::partitionSpecId)
                .orElse(null);
    try {
      return new RestoreCommit(loaded.metadata(), target, writtenSpecId);
    } catch (ValidationException | IllegalArgumentException e) {
      Parallel.checkCancelled();
      throw ErrorCode.RESTORE_REFUSED.exception(
          e,
          "Cannot restore %1$s: Iceberg does not allow that state in the table now (%2$s). Nothing"
              + " was changed. Copy the rows into a new table with SELECT * FROM %1$s VERSION AS OF"
              + " %3$s.",
          name,
          Text.clause(e),
          Objects.toString(target.snapshotId(), "a snapshot"));
    }
  }

  private void commitAndLog(TableMetadata current, RestoreCommit commit, String change) {
    AuditLog.Line line = context.log.line("restore", name, current.metadataFileLocation());
    try {
      commit(current, commit);
    } catch (RuntimeException e) {
      throw line.refused(e);
    }
    line.reason(change).write("restored");
  }

  private void commit(TableMetadata current, RestoreCommit commit) {
    try {
      context.service.commit(table, commit.requirements(), commit.updates());
    } catch (CommitFailedException
        | CommitStateUnknownException
        | BadRequestException
        | IllegalArgumentException e) {
      // The commit may have landed and lost its answer. An expiry of the target is a bad request.
      TableMetadata now = context.service.load(table).metadata();
      if (now.metadataFileLocation().equals(current.metadataFileLocation())) {
        throw e;
      } else if (!now.uuid().equals(current.uuid())
          || !TableState.of(now).isSameAs(commit.result())) {
        throw ErrorCode.RESTORE_CONFLICT.exception(
            e,
            "Cannot restore %1$s: another commit changed the table meanwhile. %2$s Look at it with"
                + " DESCRIBE HISTORY %1$s, and run the statement again if it should be undone too.",
            name,
            e instanceof CommitStateUnknownException
                ? "The restore may have come just before it."
                : "Nothing was restored.");
      }
    }
  }
}
