package dev.lakerail.guard.recovery;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Text;
import dev.lakerail.connect.LakerailException;
import dev.lakerail.guard.context.AuditLog;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.files.Tally;
import dev.lakerail.guard.history.LeaveOut;
import dev.lakerail.guard.history.RestoreCommand;
import dev.lakerail.guard.history.Timestamps;
import dev.lakerail.service.Listings;
import dev.lakerail.service.LoadedTable;
import dev.lakerail.service.Service;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ServiceFailureException;
import org.apache.iceberg.relocated.com.google.common.collect.Streams;
import org.apache.iceberg.util.SnapshotUtil;

/**
 * RESTORE TABLE … FROM STORAGE: brings back the missing and damaged files of a table that is still
 * listed.
 */
public final class RepairCommand {
  private static final int MOST_PASSES = 5;

  private final GuardContext context;
  private final Service service;
  private final FileRecovery files;
  private final LostMetadata lost;
  private final TableIdentifier table;
  private final String name;

  public RepairCommand(GuardContext context, TableIdentifier table, boolean dryRun) {
    this(context, table, new FileRecovery(context, dryRun));
  }

  RepairCommand(GuardContext context, TableIdentifier table, FileRecovery files) {
    this.context = context;
    this.service = context.service;
    this.files = files;
    this.lost = new LostMetadata(context, table);
    this.table = table;
    this.name = context.names.table(table);
  }

  /**
   * Returns name, metadata location, files, bytes, note.
   *
   * @param skipMissing whether one more commit leaves out the files that are gone for good
   */
  public List<Object> run(boolean skipMissing) {
    // 1. Load the table, or find the metadata files that may make it load.
    TableMetadata metadata = null;
    List<String> suspects;
    try {
      metadata = service.tryLoad(table).map(LoadedTable::metadata).orElse(null);
      suspects = metadata == null ? deletedMetadata() : List.of(metadata.metadataFileLocation());
    } catch (BadRequestException | ServiceFailureException e) {
      suspects = damagedMetadata(e);
    }
    String location = suspects.get(0);
    if (files.dryRun) {
      FileRecovery.Estimate estimate =
          files.estimate(
              StoragePaths.parent(StoragePaths.parent(location)),
              metadata,
              pass -> conclude(pass, skipMissing));
      return row(location, estimate.files, estimate.note);
    }
    AuditLog.Line line = context.log.line("restore from storage", name, location);
    try {
      // 2. Restore its files.
      if (metadata == null) {
        location = restoreMetadata(suspects);
      }
      FileRecovery.Pass pass = repair(location).orElseThrow(this::missing);
      // 3. Refuse, or leave out, what is gone for good.
      Tally restored = files.restored;
      String note =
          restored.count() == 0
              ? "No file had to come back."
              : String.format(
                  "Brought back %s, such as %s.",
                  Text.count(restored.count(), "file"), restored.example());
      note += conclude(pass, skipMissing);
      line.reason(note).write("restored");
      TableMetadata now = pass.isReadable() ? pass.metadata : service.load(table).metadata();
      return row(now.metadataFileLocation(), restored, note);
    } catch (RuntimeException e) {
      throw line.refused(e);
    }
  }

  private List<String> deletedMetadata() {
    if (!Listings.has(service, table)) {
      throw missing();
    }
    List<String> deleted = lost.deleted();
    if (deleted.isEmpty()) {
      throw lost.goneForGood(0);
    }
    return deleted;
  }

  /** A load can fail because the metadata file is damaged, or because the service is. */
  private List<String> damagedMetadata(RuntimeException failure) {
    List<String> damaged = lost.damaged();
    if (damaged.isEmpty()) {
      throw lost.hasDamagedFile() ? lost.goneForGood(0) : failure;
    }
    return damaged;
  }

  /** Returns the file that the table loads from. */
  private String restoreMetadata(List<String> suspects) {
    for (String suspect : suspects) {
      Optional<LoadedTable> loaded =
          files.metadata(suspect).flatMap(sound -> service.tryLoad(table));
      if (loaded.isPresent()) {
        return loaded.get().metadata().metadataFileLocation();
      } else if (!Listings.has(service, table)) {
        throw missing();
      }
    }
    throw lost.goneForGood(files.restored.count());
  }

  /**
   * Throws unless the table can be read now, if need be after a commit. Returns the end of the
   * note.
   */
  private String conclude(FileRecovery.Pass pass, boolean skipMissing) {
    if (pass.isReadable()) {
      return pass.describeDamage().map(" "::concat).orElse("");
    } else if (!skipMissing) {
      throw pass.unreadable("restore the files of " + name, adviceOn(pass));
    }
    return String.format(
        " %s out %s, and with them %s.",
        files.dryRun ? "It would leave" : "Left",
        pass.check.describe(pass.metadata.currentSnapshot()),
        Text.count(leaveOut(pass, files.dryRun), "row"));
  }

  private long leaveOut(FileRecovery.Pass pass, boolean dryRun) {
    LoadedTable checked = new LoadedTable(pass.metadata, service.load(table).io());
    return new LeaveOut(context).run(table, checked, pass.lacking(), dryRun);
  }

  /** The statement that goes furthest for a table that lacks files for good. */
  String adviceOn(FileRecovery.Pass pass) {
    try {
      return String.format(
          "To make the rest readable, at the cost of %s, run: RESTORE TABLE %s FROM STORAGE SKIP"
              + " MISSING",
          Text.count(leaveOut(pass, true), "row"), name);
    } catch (LakerailException cannotBeLeftOut) {
      TableMetadata metadata = pass.metadata;
      return Streams.stream(
              SnapshotUtil.ancestorsOf(metadata.currentSnapshot().snapshotId(), metadata::snapshot))
          .filter(snapshot -> pass.check.missingFrom(snapshot).isEmpty())
          .findFirst()
          .map(
              whole ->
                  String.format(
                      "To go back to the newest snapshot that is whole, of %s, run: RESTORE TABLE"
                          + " %s TO VERSION AS OF %s",
                      Timestamps.format(Instant.ofEpochMilli(whole.timestampMillis())),
                      name,
                      whole.snapshotId()))
          .orElse(
              "No snapshot before it is whole, and SKIP MISSING can't leave out a manifest list or"
                  + " a delete file.");
    }
  }

  private RuntimeException missing() {
    return RestoreCommand.missing(service, context.names, table);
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
        throw lost.goneForGood(0);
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
}
