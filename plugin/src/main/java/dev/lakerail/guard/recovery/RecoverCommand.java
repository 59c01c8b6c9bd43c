package dev.lakerail.guard.recovery;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.connect.LakerailException;
import dev.lakerail.guard.context.AuditLog;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.files.TableFolder;
import dev.lakerail.guard.files.Tally;
import dev.lakerail.guard.recovery.UndropChoice.Chosen;
import dev.lakerail.guard.references.Registration;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.Trash;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import dev.lakerail.service.LoadedTable;
import dev.lakerail.service.Service;
import dev.lakerail.storage.CheckedDeletes;
import dev.lakerail.storage.SoftDeletes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * UNDROP TABLE … FROM STORAGE. Every step can be repeated, so the same statement resumes it.
 *
 * <p>A purge reads its record, and VACUUM its marker, just before it deletes. A recovery takes both
 * away before it restores. No client can stop one that is past that look, since a delete in storage
 * can't depend on the catalog, nor tell a slow one from one that was killed. So a recovery ends
 * only on a look that finds nothing to restore, and says so if such a client may be left.
 */
public final class RecoverCommand {
  private static final Logger LOG = LoggerFactory.getLogger(RecoverCommand.class);
  private static final int ATTEMPTS = 3;

  private final GuardContext context;
  private final Service service;
  private final Trash trash;
  private final FileRecovery files;
  private final UndropChoice choice;
  private final String name;
  private final String newName;
  private final String action;

  public RecoverCommand(
      GuardContext context,
      TableIdentifier table,
      @Nullable String id,
      TableIdentifier as,
      boolean dryRun) {
    this.context = context;
    this.service = context.service;
    this.trash = new Trash(context);
    this.files = new FileRecovery(context, dryRun);
    this.choice = new UndropChoice(context, table, id, as);
    this.name = context.names.table(choice.table);
    this.newName = context.names.table(choice.as);
    this.action = "undrop " + name + " from storage";
  }

  /** Name, id, metadata location, files, bytes, note. */
  public List<Object> run() {
    // 1. Choose the table. A dry run ends here.
    NamespaceState namespace = trash.read(Names.namespaceOf(choice.table));
    Chosen table = choice.choose(namespace);
    if (files.dryRun) {
      TableMetadata metadata =
          files.metadata(table.metadataLocation).map(read -> verified(table, read)).orElse(null);
      FileRecovery.Estimate estimate =
          files.estimate(
              table.folder,
              metadata,
              pass -> readable(table, pass).describeDamage().map(" "::concat).orElse(""));
      choice.notes.add(0, estimate.note);
      return row(table, estimate.files);
    }
    AuditLog.Line line =
        context.log.line("undrop from storage", newName, table.metadataLocation).id(table.id);
    List<TrashRecord> records = namespace.recordsOf(table.folder);
    try {
      // 2. Hold off VACUUM and sweeps.
      boolean wasMarked = removeMarker(table);
      if (table.registered) {
        choice.notes.add("The table was live already, so only its files were checked.");
      } else {
        List<TrashRecord> held = holdOffSweeps(namespace, table.folder);
        records.addAll(held);
        // 3. Restore its files.
        FileRecovery.Pass pass = restoreFiles(table, held);
        // 4. Register it. A plain drop's record has protected its files until now.
        new Registration(context).afterUndrop(choice.as, register(table, pass, records), namespace);
        records.addAll(takeLastRecords(namespace, table));
      }
      // 5. Check again. The records go last, since a repeat of the statement may need an id.
      checkAgain(table);
      trash.update(namespace.name, List.of(), Lists.transform(records, TrashRecord::recovering));
      if (wasMarked || records.stream().anyMatch(record -> record.isDue(context.time.now()))) {
        warn(
            String.format(
                "A purge or VACUUM had been about to delete this table's files. If it is still"
                    + " running, stop it, and run RESTORE TABLE %s FROM STORAGE.",
                newName));
      }
    } catch (RuntimeException e) {
      throw line.refused(e);
    }
    line.reason(Text.sentences(choice.notes)).write("restored");
    return row(table, files.restored);
  }

  private List<Object> row(Chosen table, Tally tally) {
    return Arrays.asList(
        newName,
        table.id,
        table.metadataLocation,
        tally.count(),
        tally.bytes(),
        Text.sentences(choice.notes));
  }

  /** VACUUM deletes an abandoned folder only while its marker is there. */
  private boolean removeMarker(Chosen table) {
    String marker = new TableFolder(table.folder).marker();
    if (SoftDeletes.of(service.callerStorage()).live(marker).isEmpty()) {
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

  /**
   * Returns the records of the purges that it has held off. It reads them back, as an update can be
   * lost.
   */
  private List<TrashRecord> holdOffSweeps(NamespaceState namespace, String folder) {
    Predicate<TrashRecord> isPurge =
        record -> record.folder().equals(folder) && !record.isPlainDrop();
    Map<String, TrashRecord> held = new HashMap<>();
    List<TrashRecord> pending = namespace.matching(isPurge);
    for (int attempt = 0; !pending.isEmpty(); attempt++) {
      if (attempt == ATTEMPTS) {
        throw ErrorCode.RECOVERY_INCOMPLETE.exception(
            "Cannot %s: another client keeps taking up its purge. No file was brought back. Let"
                + " that purge finish, and run the statement again.",
            action);
      }
      trash.setRecovering(namespace.name, pending);
      pending.forEach(record -> held.put(record.id(), record));
      pending = trash.read(namespace.name).matching(isPurge);
    }
    return List.copyOf(held.values());
  }

  /**
   * Takes the plain drops of a table that is live again, and the record of a PURGE DROPPED TABLE
   * that came by its id meanwhile. That purge writes its record and then looks for live tables, so
   * one of the two sees the other.
   */
  private List<TrashRecord> takeLastRecords(NamespaceState before, Chosen table) {
    List<TrashRecord> last =
        trash
            .read(before.name)
            .matching(
                record ->
                    record.folder().equals(table.folder)
                        && (before.hasId(record)
                            || record.isOrWas(table.id)
                            || record.isOrWas(MetadataFile.idOf(table.metadataLocation))));
    trash.setRecovering(before.name, last);
    return last;
  }

  /** If the caller may restore nothing, the purges that were held off are pending again. */
  private FileRecovery.Pass restoreFiles(Chosen table, List<TrashRecord> held) {
    try {
      return restoreFiles(table);
    } catch (LakerailException e) {
      // After any other failure, what is left of the table must be kept from the sweep.
      if (e.code().equals(ErrorCode.RECOVERY_DENIED.name()) && files.restored.count() == 0) {
        trash.update(
            Names.namespaceOf(choice.table), held, Lists.transform(held, TrashRecord::recovering));
      }
      throw e;
    }
  }

  private FileRecovery.Pass restoreFiles(Chosen table) {
    TableMetadata metadata =
        files
            .metadata(table.metadataLocation)
            .orElseThrow(
                () ->
                    ErrorCode.TABLE_UNREADABLE.exception(
                        "Cannot %s: its metadata file %s is damaged or has just been erased, and"
                            + " soft delete has no sound copy. %s",
                        action,
                        table.metadataLocation,
                        table.stored.wayToSurvivor(service, name, "")));
    return readable(table, files.restoreAll(verified(table, metadata), () -> true));
  }

  private FileRecovery.Pass readable(Chosen table, FileRecovery.Pass pass) {
    if (!pass.isReadable()) {
      throw pass.unreadable(
          action,
          String.format(
              "The table was not registered. To keep what is whole, have someone who may register"
                  + " tables run: CALL %s.system.register_table(%s, %s); RESTORE TABLE %s FROM"
                  + " STORAGE SKIP MISSING",
              context.names.catalog(),
              Names.literal(newName),
              Names.literal(table.metadataLocation),
              newName));
    }
    return pass;
  }

  /** A copy of a table's folder still names the files of the original. */
  private TableMetadata verified(Chosen table, TableMetadata metadata) {
    if (!StoragePaths.folder(metadata.location()).equals(table.folder)) {
      throw ErrorCode.NOT_IN_STORAGE.exception(
          "Cannot %s: %s is a copy of the metadata of the table in %s. Nothing was registered. Copy"
              + " the files back there, and recover that table.",
          action, table.metadataLocation, metadata.location());
    }
    return metadata;
  }

  private LoadedTable register(Chosen table, FileRecovery.Pass pass, List<TrashRecord> records) {
    try {
      return service.register(choice.as, table.metadataLocation);
    } catch (ForbiddenException e) {
      String as = choice.as.equals(choice.table) ? "" : " AS " + newName;
      throw new ForbiddenException(
          e,
          "%s",
          ErrorCode.UNDROP_DENIED.message(
              "Cannot %s: registering it needs the permission biglake.tables.register, which"
                  + " roles/biglake.admin has and roles/biglake.editor lacks. %s%s",
              action, putInTrash(table, pass, records, "Have an admin run"), as));
    } catch (AlreadyExistsException
        | BadRequestException
        | IllegalArgumentException
        | NoSuchNamespaceException e) {
      Parallel.checkCancelled();
      // A register that was sent twice, or a second recovery, meets the table itself.
      Optional<LoadedTable> itself =
          service
              .tryLoad(choice.as)
              .filter(live -> live.metadata().uuid().equals(pass.metadata.uuid()));
      if (itself.isEmpty()) {
        throw ErrorCode.UNDROP_REFUSED.exception(
            e,
            "Cannot %s as %s: the service refuses (%s). A gs:// catalog takes a table back only"
                + " under its old name. %s",
            action,
            newName,
            Text.clause(e),
            putInTrash(table, pass, records, "Make sure that its old name is free, and run"));
      }
      return itself.get();
    }
  }

  /** Replaces the table's records by a plain drop of this moment, and says how to go on. */
  private String putInTrash(
      Chosen table, FileRecovery.Pass pass, List<TrashRecord> records, String instruction) {
    // It has a new id, which no late note or removal of a sweep can reach.
    TrashRecord record =
        TrashRecord.ofDrop(
                choice.table,
                pass.metadata,
                pass.check.externalFolders(),
                service.principal(),
                context.time.now())
            .formerly(Objects.requireNonNullElse(choice.id, table.id));
    List<TrashRecord> replaced = new ArrayList<>(records);
    records.forEach(old -> replaced.add(old.recovering()));
    String problem = "the service does not keep the record";
    boolean recorded = false;
    try {
      trash.update(record.namespace(), List.of(record), replaced);
      recorded = trash.readBack(record).hasId(record);
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      problem = Text.clause(e);
    }
    if (!recorded) {
      return String.format(
          "Its files are back, but it could not be put in the trash: %s. %s: UNDROP TABLE %s FROM"
              + " STORAGE WITH ID %s",
          problem, instruction, name, Names.literal(MetadataFile.idOf(table.metadataLocation)));
    }
    // The record protects the files from now on. This catches what was deleted before it.
    restoreFiles(table);
    return String.format(
        "Its files are back, and it is in the trash, where SELECT * FROM %s.dropped reads it. %s:"
            + " UNDROP TABLE %s",
        name, instruction, record.nameIn(context.names));
  }

  /** Until the register, nothing told other clients that the files were in use again. */
  private void checkAgain(Chosen table) {
    RepairCommand repair = new RepairCommand(context, choice.as, files);
    FileRecovery.Pass last = repair.repair(table.metadataLocation).orElse(null);
    if (last == null) {
      choice.notes.add("Another client has dropped the table again since it was registered.");
    } else if (last.isReadable()) {
      last.describeDamage().ifPresent(this::warn);
    } else {
      throw last.unreadable(
          action, "The table is registered as " + newName + ". " + repair.adviceOn(last));
    }
  }

  private void warn(String note) {
    choice.notes.add(note);
    LOG.warn("Recovered {}. {}", newName, note);
  }
}
