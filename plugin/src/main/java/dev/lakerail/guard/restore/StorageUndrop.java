package dev.lakerail.guard.restore;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.common.Time;
import dev.lakerail.connect.LakerailException;
import dev.lakerail.guard.context.AuditLog;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.files.TableFolder;
import dev.lakerail.guard.files.Tally;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.Trash;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import dev.lakerail.service.Service;
import dev.lakerail.storage.CheckedDeletes;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** UNDROP TABLE … FROM STORAGE. Every step can be repeated, so the same statement resumes it. */
public final class StorageUndrop {
  private static final Logger LOG = LoggerFactory.getLogger(StorageUndrop.class);

  /**
   * A sweep or VACUUM that made its last check just before the recovery began deletes within this.
   */
  private static final Duration DELETES_IN_FLIGHT = Duration.ofSeconds(5);

  private static final int MOST_PASSES = 3;

  private final Service service;
  private final Names names;
  private final Time time;
  private final Trash trash;
  private final FileRecovery files;
  private final UndropChoice choice;
  private final Candidate candidate;
  private final ParkedRecords records;
  private final String action;
  private final String salvage;

  public StorageUndrop(
      Service service,
      Names names,
      Time time,
      Trash trash,
      FileRecovery files,
      UndropChoice choice) {
    this.service = service;
    this.names = names;
    this.time = time;
    this.trash = trash;
    this.files = files;
    this.choice = choice;
    this.candidate = choice.candidate;
    this.records = new ParkedRecords(service, choice.namespace, candidate.folder);
    this.action = "undrop " + names.table(choice.table) + " from storage";
    this.salvage =
        "The table was not registered. To reach the snapshots or partitions that are whole, CALL"
            + " system.register_table with the metadata file "
            + candidate.metadataLocation
            + ".";
  }

  /** Name, id, metadata location, files, bytes, note. */
  public List<Object> run(AuditLog log) {
    if (files.isDryRun()) {
      FileRecovery.Estimate estimate =
          files
              .metadata(candidate.metadataLocation)
              .map(metadata -> files.pass(verified(metadata), () -> true).estimate(action, salvage))
              .orElseGet(() -> files.estimate(candidate.folder));
      choice.notes.add(0, estimate.note);
      return row(estimate.files);
    }
    AuditLog.Line line =
        log.line("undrop from storage", names.table(choice.as), candidate.metadataLocation)
            .id(candidate.id());
    try {
      recover();
    } catch (RuntimeException e) {
      throw line.refused(e);
    }
    line.reason(Report.join(choice.notes)).write("restored");
    return row(files.restored());
  }

  private List<Object> row(Tally tally) {
    return Arrays.asList(
        names.table(choice.as),
        candidate.id(),
        candidate.metadataLocation,
        tally.count(),
        tally.bytes(),
        Report.join(choice.notes));
  }

  private void recover() {
    boolean contested = removeMarker() || records.purgeHasBegun();
    if (choice.registered) {
      choice.notes.add("The table was live already, so only its files were checked.");
      if (contested) {
        pause();
      }
    } else {
      FileRecovery.Pass pass = restoreFiles();
      if (contested) {
        pause();
        pass = restoreFiles();
      }
      register(pass);
      records.parkAll();
    }
    lookAgain();
    records.removeParked();
  }

  /** VACUUM deletes an abandoned folder only while its marker is there. */
  private boolean removeMarker() {
    String marker = candidate.folder + TableFolder.MARKER;
    if (!files.isLive(marker)) {
      return false;
    }
    CheckedDeletes.Failure failure;
    try {
      failure = CheckedDeletes.delete(service.callerStorage(), List.of(marker)).get(marker);
    } catch (InterruptedException e) {
      throw Parallel.cancelled();
    }
    if (failure != null) {
      throw ErrorCode.RECOVERY_DENIED.exception(
          "Cannot %s: a marker lets VACUUM delete its files, and can't be removed (%s). Nothing was"
              + " changed. That needs storage.objects.delete, which roles/storage.objectUser has.",
          action, failure);
    }
    return true;
  }

  private FileRecovery.Pass restoreFiles() {
    records.park();
    try {
      for (int attempt = 1; ; attempt++) {
        FileRecovery.Pass pass = files.pass(readMetadata(), () -> true);
        if (pass.isConclusive() || attempt == MOST_PASSES) {
          pass.requireReadable(action, salvage);
          return pass;
        }
      }
    } catch (LakerailException e) {
      // After any other failure a restore may have landed unseen, and must be kept from the sweep.
      boolean refused =
          e.code().equals(ErrorCode.RECOVERY_DENIED.name())
              || e.code().equals(ErrorCode.TABLE_UNREADABLE.name());
      if (refused && files.restored().count() == 0) {
        records.putBack();
      }
      throw e;
    }
  }

  private TableMetadata readMetadata() {
    return files
        .metadata(candidate.metadataLocation)
        .map(this::verified)
        .orElseThrow(
            () ->
                ErrorCode.TABLE_UNREADABLE.exception(
                    "Cannot %s: Cloud Storage has just erased its metadata file %s. Only a backup"
                        + " can bring it back.",
                    action, candidate.metadataLocation));
  }

  /** A copy of a table's folder still names the files of the original. */
  private TableMetadata verified(TableMetadata metadata) {
    if (!StoragePaths.folder(metadata.location()).equals(candidate.folder)) {
      throw ErrorCode.NOT_IN_STORAGE.exception(
          "Cannot %s: %s is a copy of the metadata of the table in %s. Nothing was registered. Copy"
              + " the files back there, and recover that table.",
          action, candidate.metadataLocation, metadata.location());
    }
    return metadata;
  }

  private void register(FileRecovery.Pass pass) {
    try {
      service.register(choice.as, candidate.metadataLocation);
    } catch (ForbiddenException e) {
      throw new ForbiddenException(
          e,
          "%s",
          ErrorCode.UNDROP_DENIED.message(
              "Cannot %s: registering it needs the permission biglake.tables.register, which"
                  + " roles/biglake.admin has and roles/biglake.editor lacks. %s",
              action, putInTrash(pass, "Have an admin run", !choice.as.equals(choice.table))));
    } catch (AlreadyExistsException
        | BadRequestException
        | IllegalArgumentException
        | NoSuchNamespaceException e) {
      Parallel.checkCancelled();
      // A register that was sent twice, or a second recovery, meets the table itself.
      if (service
          .tryLoad(choice.as)
          .filter(live -> live.metadata().uuid().equals(pass.metadata.uuid()))
          .isEmpty()) {
        throw ErrorCode.UNDROP_REFUSED.exception(
            e,
            "Cannot %s as %s: the service refuses (%s). A gs:// catalog takes a table back only"
                + " under its old name. %s",
            action,
            names.table(choice.as),
            Text.clause(e),
            putInTrash(pass, "Make sure that its old name is free, and run", false));
      }
    }
  }

  /** Records the whole table as a plain drop of this moment, and says how to go on. */
  private String putInTrash(FileRecovery.Pass pass, String instruction, boolean renamed) {
    TrashRecord fresh =
        TrashRecord.ofDrop(
            choice.table, pass.metadata, pass.externalFolders(), service.principal(), time.now());
    // It keeps the id, so that the same statement finds the table again.
    TrashRecord record =
        new NamespaceState(
                choice.namespace.name,
                Map.of(TrashRecord.KEY_PREFIX + candidate.id(), fresh.value()))
            .records.get(0);
    String as = renamed ? " AS " + names.table(choice.as) : "";
    String problem = "the service does not keep the record";
    boolean recorded = false;
    try {
      records.replaceWith(record);
      recorded = trash.readBack(record).hasId(record);
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      problem = Text.clause(e);
    }
    if (!recorded) {
      return String.format(
          "Its files are back, but it could not be put in the trash: %s. %s: UNDROP TABLE %s FROM"
              + " STORAGE WITH ID %s%s",
          problem, instruction, names.table(choice.table), Names.literal(candidate.id()), as);
    }
    // The record protects the files from now on. This catches what was deleted before it.
    files.pass(readMetadata(), () -> true).requireReadable(action, salvage);
    return String.format(
        "Its files are back, and it is in the trash, where SELECT * FROM %s.dropped reads it. %s:"
            + " UNDROP TABLE %s%s",
        names.table(choice.table), instruction, record.nameIn(names), as);
  }

  private void pause() {
    try {
      time.sleep(DELETES_IN_FLIGHT);
    } catch (InterruptedException e) {
      throw Parallel.cancelled();
    }
  }

  /** Until the register, nothing told other clients that the files were in use again. */
  private void lookAgain() {
    Optional<FileRecovery.Pass> last =
        new StorageRestore(service, names, files, choice.as).repair(candidate.metadataLocation);
    if (last.isEmpty()) {
      choice.notes.add("Another client has dropped the table again since it was registered.");
      return;
    }
    last.get()
        .requireReadable(
            action,
            "The table is registered as " + names.table(choice.as) + ", but can't be read whole.");
    last.get()
        .describeDamage()
        .ifPresent(
            damage -> {
              choice.notes.add(damage);
              LOG.warn("Recovered {}. {}", names.table(choice.as), damage);
            });
  }
}
