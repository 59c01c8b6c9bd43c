package dev.lakerail.guard.recovery;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.AuditLog;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.MetadataFolder;
import dev.lakerail.guard.references.Registration;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.Trash;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import dev.lakerail.service.LoadedTable;
import dev.lakerail.service.Service;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * UNDROP: registers a record's metadata file again.
 *
 * <p>A sweep marks its record and then looks for live tables. This registers and then looks for a
 * mark. So at least one of the two sees the other, and backs out.
 */
public final class Undrop {
  private static final Logger LOG = LoggerFactory.getLogger(Undrop.class);

  private final GuardContext context;
  private final Service service;
  private final Names names;
  private final Trash trash;
  private final TrashRecord record;
  private final TableIdentifier as;
  private final String drop;

  public Undrop(GuardContext context, TrashRecord record, TableIdentifier as) {
    this.context = context;
    this.service = context.service;
    this.names = context.names;
    this.trash = new Trash(context);
    this.record = record;
    this.as = as;
    this.drop = record.nameIn(names);
  }

  /**
   * Takes the namespace that the record was found in. Returns table, id, metadata location, note.
   */
  public List<Object> run(NamespaceState state) {
    AuditLog.Line line =
        context.log.line("undrop", names.table(as), record.metadataLocation()).id(record.id());
    LoadedTable restored;
    try {
      refuseIfBeingPurged(state);
      refuseIfLive();
      restored = register(state);
      confirm(restored);
    } catch (RuntimeException e) {
      throw line.refused(e);
    }
    trash.tryUpdate(record.namespace(), List.of(), List.of(record));
    new Registration(context).afterUndrop(as, restored, state);
    String note = newerMetadata(restored).map(Undrop::notAdopted).orElse(null);
    line.reason(note).write("restored");
    if (note != null) {
      LOG.warn("Restored {}. {}", names.table(as), note);
    }
    return Arrays.asList(names.table(as), record.id(), record.metadataLocation(), note);
  }

  static String notAdopted(String newerMetadata) {
    return "A newer metadata file was not adopted, since it may be a failed commit's: "
        + newerMetadata;
  }

  /** Two clients that drop a table at once each write a record, and one of them may be purging. */
  private void refuseIfBeingPurged(NamespaceState state) {
    Optional<TrashRecord> purge =
        state.matching(other -> other.isOfSameTable(record) && other.isBeingPurged()).stream()
            .findFirst();
    if (purge.isPresent()) {
      throw ErrorCode.UNDROP_PURGING.exception(
          "Cannot undrop %s: it is being purged, or its purge was interrupted, so files may be"
              + " missing. Nothing was changed. UNDROP TABLE %s FROM STORAGE brings back the table"
              + " and its files. PURGE DROPPED TABLE %s finishes the purge instead.",
          drop, names.table(record.table()), purge.get().nameIn(names));
    }
    if (!state.hasId(record)) {
      throw ErrorCode.UNDROP_PURGING.exception(
          "Cannot undrop %s: another client has just purged or restored it. Nothing was changed. If"
              + " it was purged, UNDROP TABLE %s FROM STORAGE may bring it back.",
          drop, names.table(record.table()));
    }
  }

  private void refuseIfLive() {
    if (service
        .tryLoad(record.table())
        .filter(live -> record.isContinuedBy(live.metadata()))
        .isPresent()) {
      throw ErrorCode.RECORD_MISMATCH.exception(
          "Cannot undrop %s: that table is live, since its drop never took effect or another client"
              + " has registered it. Nothing was changed. Use the table as it is; its next drop"
              + " clears the record.",
          drop);
    }
  }

  private LoadedTable register(NamespaceState state) {
    String name = names.table(as);
    try {
      return service.register(as, record.metadataLocation());
    } catch (ForbiddenException e) {
      throw new ForbiddenException(
          e,
          "%s",
          ErrorCode.UNDROP_DENIED.message(
              "Cannot undrop %s: that needs the permission biglake.tables.register, which"
                  + " roles/biglake.admin has and roles/biglake.editor lacks. Nothing was changed,"
                  + " and the record stays. Have it granted, or have an admin run: UNDROP TABLE"
                  + " %s%s",
              names.table(record.table()), drop, as.equals(record.table()) ? "" : " AS " + name));
    } catch (AlreadyExistsException e) {
      String fromStorage =
          names.table(record.table())
              + " FROM STORAGE WITH ID "
              + Names.literal(MetadataFile.idOf(record.metadataLocation()));
      throw nameIsTaken(
          context,
          as,
          drop,
          trash.isNextToGo(state, record) ? fromStorage : drop,
          as.equals(record.table()));
    } catch (BadRequestException | IllegalArgumentException | NoSuchTableException e) {
      Parallel.checkCancelled();
      throw ErrorCode.UNDROP_REFUSED.exception(
          e,
          "Cannot undrop %s as %s: the service refuses (%s). Nothing was changed, and the record"
              + " stays. %s",
          drop,
          name,
          Text.clause(e).replaceFirst(" Fix: .*", ""),
          adviceOnRefusal());
    }
  }

  /**
   * The error for a name that another table has. Its statements give the id, since without one an
   * UNDROP would bring back the table that was dropped to make room.
   *
   * @param drop what follows UNDROP TABLE to name the table now
   * @param later the same, once the other table has been dropped
   */
  static RuntimeException nameIsTaken(
      GuardContext context, TableIdentifier name, String drop, String later, boolean isOwnName) {
    String taken = context.names.table(name);
    String free =
        context.names.table(TableIdentifier.of(name.namespace(), name.name() + "_restored"));
    return new AlreadyExistsException(
        "%s",
        ErrorCode.UNDROP_REFUSED.message(
            "Cannot undrop %s: table %s exists. Nothing was changed. %sTo put it in that table's"
                + " place, have someone who may register tables (roles/biglake.admin) run both of"
                + " these: DROP TABLE %s; UNDROP TABLE %s%s",
            drop,
            taken,
            context.settings.registersUnderAnyName
                ? "To have both tables, undrop it AS a free name: UNDROP TABLE "
                    + drop
                    + " AS "
                    + free
                    + ". "
                : "",
            taken,
            later,
            isOwnName ? "" : " AS " + taken));
  }

  private String adviceOnRefusal() {
    String fromStorage = "UNDROP TABLE " + names.table(record.table()) + " FROM STORAGE";
    Optional<Boolean> exists = metadataFileExists();
    if (exists.equals(Optional.of(false))) {
      return "Its metadata file is gone; " + fromStorage + " may bring it back.";
    }
    String ifGone =
        exists.isPresent() ? "" : " If its metadata file is gone, run " + fromStorage + ".";
    return as.equals(record.table())
        ? "Check that "
            + record.metadataLocation()
            + " is whole, and lies in the catalog's locations."
            + ifGone
        : "A gs:// catalog takes a table back only under its old name: once that name is free, run"
            + " UNDROP TABLE "
            + drop
            + "."
            + ifGone;
  }

  /** Empty if the caller's own storage access can't tell. */
  private Optional<Boolean> metadataFileExists() {
    try {
      return Optional.of(service.callerStorage().newInputFile(record.metadataLocation()).exists());
    } catch (RuntimeException e) {
      return Optional.empty();
    }
  }

  private void confirm(LoadedTable restored) {
    try {
      if (!restored.metadata().uuid().equals(record.uuid())) {
        throw ErrorCode.RECORD_MISMATCH.exception(
            "Cannot undrop %1$s: its metadata file is another table's. Nothing was changed. PURGE"
                + " DROPPED TABLE %1$s KEEP SHARED forgets the record and deletes nothing.",
            drop);
      }
      refuseIfBeingPurged(trash.read(record.namespace()));
    } catch (RuntimeException e) {
      Parallel.evenIfCancelled(() -> service.dropIfStill(as, restored.metadata().uuid()));
      throw e;
    }
  }

  /** The drop takes no precondition, so a commit can slip in just before it. */
  private Optional<String> newerMetadata(LoadedTable restored) {
    try {
      return MetadataFolder.list(restored.io(), record.folder()).newestAfter(restored.metadata());
    } catch (RuntimeException e) {
      LOG.info("Cannot look for newer metadata of {}: {}", names.table(as), e.getMessage());
      return Optional.empty();
    }
  }
}
