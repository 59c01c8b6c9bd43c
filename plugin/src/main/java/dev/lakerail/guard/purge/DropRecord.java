package dev.lakerail.guard.purge;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.references.Scanner;
import dev.lakerail.guard.rules.DropFacts;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.rules.Verdict;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.Trash;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import dev.lakerail.service.LoadedTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.jspecify.annotations.Nullable;

/** The trash record of one drop, from its writing to its removal. A drop may also have none. */
final class DropRecord {
  private final GuardContext context;
  private final Trash trash;
  private final Target target;
  private final String namespace;

  private @Nullable TrashRecord record;
  private @Nullable String whyNone;
  private boolean wasErased;

  /** The record that gave way to this one, where the service takes no more properties. */
  private List<TrashRecord> displaced = List.of();

  /** The namespace as it was last read. */
  private NamespaceState state;

  DropRecord(GuardContext context, Target target) {
    this.context = context;
    this.trash = new Trash(context);
    this.target = target;
    this.namespace = Names.namespaceOf(target.table);
    this.state =
        Objects.requireNonNull(target.namespace, "the rules refuse an unreadable namespace");
  }

  @Nullable TrashRecord get() {
    return record;
  }

  /**
   * Adds the namespace as it was last read, and why the service would not take the record, if it
   * would not.
   */
  DropFacts addTo(DropFacts facts) {
    return (whyNone == null ? facts : facts.withoutRecord(whyNone)).withNamespace(state.properties);
  }

  boolean wasRefused() {
    return whyNone != null;
  }

  /**
   * A scratch table and a damaged table get no record. Any other drop goes on without one only if
   * the service refuses it. After an outage, the user can retry.
   */
  void write(Verdict verdict, Policy policy) {
    if (target.loaded == null || context.settings.scratch.matches(target.table)) {
      return;
    }
    TrashRecord fresh = newRecord(target.loaded, verdict, policy);
    try {
      record = fresh;
      displaced = trash.write(state, fresh);
    } catch (ForbiddenException
        | BadRequestException
        | UnsupportedOperationException
        | IllegalArgumentException e) {
      Parallel.checkCancelled();
      record = null;
      whyNone = Text.clause(e);
    }
  }

  private TrashRecord newRecord(LoadedTable loaded, Verdict verdict, Policy policy) {
    // Found before the drop, because under vending no token can read a table afterwards.
    Set<String> externalFolders =
        verdict.plan != null
            ? verdict.plan.externalFolders()
            : new Scanner(context).externalFolders(target.table, loaded).orElse(null);
    TrashRecord anonymous =
        TrashRecord.ofDrop(
                target.table,
                loaded.metadata(),
                externalFolders,
                context.service.principal(),
                context.time.now())
            .byApplication(context.engine.applicationId());
    TrashRecord plain = context.engine.connectedUser().map(anonymous::forUser).orElse(anonymous);
    TrashRecord purge = plain.keepingShared(policy.keepsShared());
    switch (verdict.action) {
      case GRACE:
        return purge.inGraceUntil(plain.droppedAt().plus(context.settings.grace));
      case DEFER:
        return purge.inState(TrashRecord.State.DEFERRED);
      case DELETE:
        return purge.inState(TrashRecord.State.PURGING);
      default:
        return plain;
    }
  }

  /** Reads the namespace again, and makes sure that the record is in it. */
  void readBack() {
    state = trash.read(namespace);
    if (record == null || state.hasId(record)) {
      return;
    }
    wasErased = true;
    state = trash.readBack(record);
    if (!state.hasId(record)) {
      record = null;
      whyNone = "the service does not keep the namespace property";
    }
  }

  /** Whether {@link #readBack} found the record gone, and had to write it again. */
  boolean wasErased() {
    return wasErased;
  }

  /** Undoes {@link #write}, for a drop that did not happen. */
  void withdraw() {
    trash.putBack(namespace, displaced, own());
    record = null;
    displaced = List.of();
  }

  /** After this statement's own request has dropped a table whose files stay. */
  void keep() {
    // Only records from before the drop are stale. A later one may follow an UNDROP.
    List<TrashRecord> stale = others(target::owns);
    if (stale.isEmpty() || !mayHaveBeenRemoved()) {
      trash.cleanUpAfterDrop(state, target.uuid(), record, stale);
    }
  }

  /** Two drops of one table must not each remove the other's record as stale. */
  private boolean mayHaveBeenRemoved() {
    try {
      return record != null && !trash.read(namespace).hasId(record);
    } catch (RuntimeException e) {
      // The table is dropped, and a stale record does no harm.
      return true;
    }
  }

  /** After another client has dropped the table first. If that drop has a record, one is enough. */
  void keepUnlessRecordedByOther() {
    state = trash.read(namespace);
    String metadataLocation = target.metadataLocation();
    if (!others(other -> target.owns(other) && other.metadataLocation().equals(metadataLocation))
        .isEmpty()) {
      withdraw();
    }
  }

  /**
   * Before a purge deletes, makes sure that the trash lists the table as half purged, and that no
   * other record offers it for UNDROP.
   *
   * @return false if another client may have registered the table since the check
   */
  boolean claimForPurge(boolean droppedByThisStatement) {
    try {
      state = trash.read(namespace);
    } catch (NoSuchNamespaceException e) {
      record = null;
      return false;
    }
    List<TrashRecord> removals = others(other -> isOfThisDrop(other) && other.keepsItsFiles());
    TrashRecord old = record;
    // UNDROP refuses while any record says that the table is being purged. If this purge has no
    // such record, another client may have undropped the table.
    boolean undisturbed =
        droppedByThisStatement && (old == null ? removals.isEmpty() : state.holds(old));
    List<TrashRecord> writes = new ArrayList<>();
    if (!undisturbed && old != null) {
      // The other client may be about to remove the old record as stale.
      writes.add(old.withNewId());
      removals.add(old);
    }
    trash.update(namespace, writes, removals);
    record = writes.isEmpty() ? old : writes.get(0);
    return undisturbed;
  }

  /**
   * Marks the record as deferred, so that UNDROP works again. Call it only if no file was deleted.
   * It does nothing while another client is purging the table.
   */
  void defer() {
    if (others(other -> isOfThisDrop(other) && other.isBeingPurged()).isEmpty()) {
      trash.tryAmend(namespace, own(), TrashRecord::deferred);
    }
  }

  /** After a purge has deleted all its files. */
  void clear() {
    List<TrashRecord> finished = others(other -> isOfThisDrop(other) && !other.keepsItsFiles());
    finished.addAll(own());
    trash.cleanUpAfterDrop(
        state.without(others(this::isOfThisDrop)), target.uuid(), null, finished);
    trash.putBack(namespace, displaced, List.of());
    displaced = List.of();
  }

  /** The record by which a sweep can finish the purge: this one, or else an earlier one. */
  Optional<TrashRecord> forSweep() {
    return Optional.ofNullable(record).or(() -> others(target::owns).stream().findFirst());
  }

  /** Another client's record may be of a commit that came after this statement's last load. */
  private boolean isOfThisDrop(TrashRecord other) {
    return target.owns(other)
        || (other.table().equals(target.table)
            && other.uuid().equals(target.uuid())
            && !Objects.requireNonNull(target.namespace).hasId(other));
  }

  private List<TrashRecord> own() {
    return record == null ? List.of() : List.of(record);
  }

  private List<TrashRecord> others(Predicate<TrashRecord> test) {
    return state.matching(
        other -> test.test(other) && (record == null || !other.id().equals(record.id())));
  }

  /** Call this once it is certain that the record stays. */
  void reportDisplaced() {
    trash.reportDisplaced(displaced);
    displaced = List.of();
  }
}
