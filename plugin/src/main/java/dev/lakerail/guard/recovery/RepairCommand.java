package dev.lakerail.guard.recovery;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.AuditLog;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.files.Tally;
import dev.lakerail.guard.history.RestoreCommand;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.names.Names;
import dev.lakerail.service.Listings;
import dev.lakerail.service.LoadedTable;
import dev.lakerail.service.Service;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;

/** RESTORE TABLE … FROM STORAGE: brings back the missing files of a table that is still listed. */
public final class RepairCommand {
  private static final int MOST_PASSES = 5;

  private final GuardContext context;
  private final Service service;
  private final FileRecovery files;
  private final TableIdentifier table;
  private final String name;

  public RepairCommand(GuardContext context, TableIdentifier table, boolean dryRun) {
    this(context, table, new FileRecovery(context, dryRun));
  }

  RepairCommand(GuardContext context, TableIdentifier table, FileRecovery files) {
    this.context = context;
    this.service = context.service;
    this.files = files;
    this.table = table;
    this.name = context.names.table(table);
  }

  /** Name, metadata location, files, bytes, note. */
  public List<Object> run() {
    String action = "restore the files of " + name;
    String advice = "DESCRIBE HISTORY " + name + " lists earlier states, which may be whole.";
    TableMetadata metadata = service.tryLoad(table).map(LoadedTable::metadata).orElse(null);
    String location = metadata != null ? metadata.metadataFileLocation() : findMetadataFile();
    if (files.dryRun) {
      FileRecovery.Estimate estimate =
          files.estimate(
              StoragePaths.parent(StoragePaths.parent(location)), metadata, action, advice);
      return row(location, estimate.files, estimate.note);
    }
    AuditLog.Line line = context.log.line("restore from storage", name, location);
    FileRecovery.Pass pass;
    try {
      pass =
          repair(location).orElseThrow(() -> RestoreCommand.missing(service, context.names, table));
      pass.requireReadable(action, advice);
    } catch (RuntimeException e) {
      throw line.refused(e);
    }
    Tally restored = files.restored;
    String note =
        restored.count() == 0
            ? "No file had to come back."
            : String.format(
                "Brought back %s, such as %s.",
                Text.count(restored.count(), "file"), restored.example());
    note += pass.describeDamage().map(" "::concat).orElse("");
    line.reason(note).write("restored");
    return row(pass.metadata.metadataFileLocation(), restored, note);
  }

  private List<Object> row(String location, Tally tally, String note) {
    return Arrays.asList(name, location, tally.count(), tally.bytes(), note);
  }

  /**
   * Restores until a look at the table finds nothing more to restore.
   *
   * @param metadataLocation the file to bring back if the table does not load
   * @return the last look, or empty if another client has dropped the table
   */
  Optional<FileRecovery.Pass> repair(String metadataLocation) {
    for (int attempt = 0; attempt < MOST_PASSES; attempt++) {
      Optional<LoadedTable> loaded = service.tryLoad(table);
      if (loaded.isPresent()) {
        TableMetadata metadata = loaded.get().metadata();
        FileRecovery.Pass pass = files.restoreAll(metadata, () -> stillHasSnapshotsOf(metadata));
        if (pass.isSettled() && (pass.isReadable() || stillHasSnapshotsOf(metadata))) {
          return Optional.of(pass);
        }
      } else if (!Listings.has(service, table)) {
        return Optional.empty();
      } else if (files.metadata(metadataLocation).isEmpty()) {
        throw ErrorCode.TABLE_UNREADABLE.exception(
            "Cannot load %s: its metadata file %s is gone, and the bucket does not have it as a"
                + " soft-deleted object. Only a backup can bring it back.",
            name, metadataLocation);
      }
    }
    throw ErrorCode.RECOVERY_INCOMPLETE.exception(
        "Cannot finish the recovery of %1$s: its files keep going missing, or it still does not"
            + " load. Stop whatever deletes them, and run RESTORE TABLE %1$s FROM STORAGE.",
        name);
  }

  /** Files that an expiry or a purge has deleted since the table was loaded must stay deleted. */
  private boolean stillHasSnapshotsOf(TableMetadata earlier) {
    return service
        .tryLoad(table)
        .map(LoadedTable::metadata)
        .filter(now -> now.uuid().equals(earlier.uuid()))
        .filter(
            now ->
                earlier.snapshots().stream()
                    .allMatch(old -> now.snapshot(old.snapshotId()) != null))
        .isPresent();
  }

  /** The service does not say which file it misses, so the newest table of the name is meant. */
  private String findMetadataFile() {
    if (!Listings.has(service, table)) {
      throw RestoreCommand.missing(service, context.names, table);
    }
    StorageSearch search = new StorageSearch(context);
    NamespaceState namespace = NamespaceState.read(service, Names.namespaceOf(table));
    List<StoredTable> own =
        StorageSearch.named(search.inOwnFolder(namespace, table.name()), table.name());
    List<StoredTable> found =
        own.isEmpty() ? StorageSearch.named(search.anywhere(namespace), table.name()) : own;
    Optional<StoredTable> newest = StoredTable.newest(found);
    if (newest.isEmpty() && !found.isEmpty()) {
      throw ErrorCode.AMBIGUOUS_RECOVERY.exception(
          "Cannot tell which metadata file %1$s lacks: %2$s. Nothing was changed. Run DROP TABLE"
              + " %1$s, then UNDROP TABLE %1$s FROM STORAGE WITH ID and one of these ids.",
          name, StoredTable.describe(found));
    }
    return newest
        .map(StoredTable::last)
        .filter(file -> !file.isLive())
        .map(file -> file.path)
        .orElseThrow(
            () ->
                ErrorCode.TABLE_UNREADABLE.exception(
                    "Cannot restore the files of %1$s: its metadata file is missing, and is not"
                        + " among the soft-deleted objects under its name. Nothing was changed."
                        + " %2$s If the table once had another name, run DROP TABLE %1$s, and look"
                        + " for that name in SHOW TABLES DROPPED FROM STORAGE.",
                    name, search.whyGone(namespace, table.name())));
  }
}
