package dev.lakerail.guard.trash;

import dev.lakerail.common.Parallel;
import dev.lakerail.guard.context.AuditLog;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.service.Service;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.apache.iceberg.relocated.com.google.common.collect.Maps;
import org.apache.iceberg.relocated.com.google.common.collect.Sets;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes trash records. The service has no conditional update, so what matters is read back. */
public final class Trash {
  private static final Logger LOG = LoggerFactory.getLogger(Trash.class);
  private static final int ATTEMPTS = 3;

  private final GuardContext context;
  private final Service reads;

  public Trash(GuardContext context) {
    this(context, context.service);
  }

  /** A sweep can have many namespaces, so it gives the metered service. */
  public Trash(GuardContext context, Service reads) {
    this.context = context;
    this.reads = reads;
  }

  public NamespaceState read(String namespace) {
    return NamespaceState.read(reads, namespace);
  }

  /** Whether a new record fits beside these, if need be by forgetting plain drops. */
  public boolean hasRoom(List<TrashRecord> records) {
    return TrashLimits.hasRoom(records, context.settings.trashLimit);
  }

  /**
   * Writes a record. If the service takes no more properties, the notes of renames give way, and
   * then the oldest plain drop.
   *
   * @return the record that gave way, which the caller puts back unless its drop takes effect
   */
  public List<TrashRecord> write(NamespaceState state, TrashRecord record) {
    try {
      update(state.name, List.of(record), List.of());
      return List.of();
    } catch (BadRequestException e) {
      Set<String> renames = Renames.keys(Renames.in(state));
      if (!renames.isEmpty()) {
        send(state.name, Map.of(), renames);
        return write(
            new NamespaceState(
                state.name, Maps.filterKeys(state.properties, key -> !renames.contains(key))),
            record);
      }
      TrashRecord oldest =
          state.records.stream().filter(TrashRecord::isPlainDrop).findFirst().orElseThrow(() -> e);
      swap(oldest, record);
      return List.of(oldest);
    }
  }

  private void swap(TrashRecord old, TrashRecord record) {
    try {
      update(old.namespace(), List.of(record), List.of(old));
    } catch (BadRequestException | ForbiddenException refused) {
      throw refused;
    } catch (RuntimeException mayHaveTakenEffect) {
      putBack(old.namespace(), List.of(old), List.of(record));
      throw mayHaveTakenEffect;
    }
  }

  /** Undoes a {@link #write}, even after a cancellation, or else says which records are lost. */
  public void putBack(String namespace, List<TrashRecord> displaced, List<TrashRecord> written) {
    Parallel.evenIfCancelled(
        () -> {
          if (!tryUpdate(namespace, displaced, written)) {
            reportDisplaced(displaced);
          }
        });
  }

  public void reportDisplaced(List<TrashRecord> displaced) {
    displaced.forEach(
        old -> reportForgotten(old, "the service takes no more namespace properties"));
  }

  /**
   * Reads a record back, and writes it again if a concurrent update has erased it.
   *
   * @return the last reading, which lacks the record if the service does not keep it
   */
  public NamespaceState readBack(TrashRecord record) {
    NamespaceState state = read(record.namespace());
    for (int attempt = 1; attempt < ATTEMPTS && !state.hasId(record); attempt++) {
      update(record.namespace(), List.of(record), List.of());
      state = read(record.namespace());
    }
    return state;
  }

  /**
   * Adds notes to those of the records that are still there, or takes notes away. A stored record
   * is rewritten only where the service takes no more properties.
   *
   * @param change gets each record as it is stored now
   */
  public void amend(
      String namespace, Collection<TrashRecord> records, UnaryOperator<TrashRecord> change) {
    NamespaceState state = read(namespace);
    List<TrashRecord> stored =
        records.stream()
            .flatMap(record -> state.current(record).stream())
            .collect(Collectors.toList());
    writeChanges(state, stored, change, List.of());
  }

  private void writeChanges(
      NamespaceState state,
      List<TrashRecord> records,
      UnaryOperator<TrashRecord> change,
      List<TrashRecord> removals) {
    List<TrashRecord> before = Lists.newArrayList(Iterables.concat(records, removals));
    List<TrashRecord> after = Lists.transform(records, change::apply);
    try {
      writeDifference(state, before, after);
    } catch (BadRequestException noRoom) {
      if (records.isEmpty()) {
        throw noRoom;
      }
      writeDifference(state, before, Lists.transform(after, TrashRecord::inOneProperty));
    }
  }

  private void writeDifference(
      NamespaceState state, List<TrashRecord> before, List<TrashRecord> after) {
    Map<String, String> old = properties(before);
    Map<String, String> wanted = properties(after);
    send(
        state.name,
        Maps.filterEntries(wanted, entry -> !entry.getValue().equals(old.get(entry.getKey()))),
        Sets.union(Sets.difference(old.keySet(), wanted.keySet()), state.strayNotes));
  }

  /**
   * Removes the dropped table's stale records, cancels its earlier pending purges, and forgets what
   * is over a limit. This comes after the drop, so that a failed drop costs no table its record.
   *
   * @param added the drop's own record, if it has one
   */
  public void cleanUpAfterDrop(
      NamespaceState state, String uuid, @Nullable TrashRecord added, List<TrashRecord> stale) {
    List<TrashRecord> earlier =
        state.matching(
            record ->
                !stale.contains(record) && (added == null || !record.id().equals(added.id())));
    List<TrashRecord> pushedOut =
        added == null
            ? List.of()
            : TrashLimits.pushedOut(earlier, added, context.settings.trashLimit);
    List<TrashRecord> removals = new ArrayList<>(stale);
    removals.addAll(pushedOut);
    if (cancelPurges(state, earlier, uuid, removals)) {
      String why =
          String.format(
              Locale.ROOT,
              "the trash keeps %d plain drops for a name and %d records for a namespace",
              TrashLimits.PLAIN_DROPS_PER_NAME,
              context.settings.trashLimit);
      pushedOut.forEach(record -> reportForgotten(record, why));
    }
  }

  /** A table that is live again is no longer in the trash, nor waiting to be purged. */
  public void cleanUpAfterRegister(NamespaceState state, TableMetadata registered) {
    List<TrashRecord> stale = new ArrayList<>(state.matching(TrashRecord::keepsItsFiles));
    stale.addAll(state.recovering());
    stale.removeIf(record -> !record.isContinuedBy(registered));
    cancelPurges(
        state,
        state.matching(record -> !record.isContinuedBy(registered)),
        registered.uuid(),
        stale);
  }

  /**
   * Turns a table's pending purges among some records into plain drops, and removes other records.
   */
  private boolean cancelPurges(
      NamespaceState state, List<TrashRecord> records, String uuid, List<TrashRecord> removals) {
    List<TrashRecord> pending =
        records.stream()
            .filter(
                record ->
                    record.uuid().equals(uuid)
                        && !record.isPlainDrop()
                        && record.keepsItsFiles()
                        && !removals.contains(record))
            .collect(Collectors.toList());
    return tryTo(state.name, () -> writeChanges(state, pending, TrashRecord::cancelled, removals));
  }

  /** For clean-ups, whose failure leaves a stale record and must not fail the statement. */
  public boolean tryUpdate(
      String namespace, Collection<TrashRecord> writes, Collection<TrashRecord> removals) {
    return tryTo(namespace, () -> update(namespace, writes, removals));
  }

  /** Like {@link #amend}, for clean-ups. */
  public void tryAmend(
      String namespace, Collection<TrashRecord> records, UnaryOperator<TrashRecord> change) {
    if (!records.isEmpty()) {
      tryTo(namespace, () -> amend(namespace, records, change));
    }
  }

  private boolean tryTo(String namespace, Runnable update) {
    try {
      update.run();
      return true;
    } catch (RuntimeException e) {
      LOG.warn(
          "Failed to update the trash records of {}, so SHOW TABLES DROPPED may list stale entries:"
              + " {}",
          context.names.namespace(namespace),
          e.getMessage());
      return false;
    }
  }

  /** Writes new records, and removes others with their notes. */
  public void update(
      String namespace, Collection<TrashRecord> writes, Collection<TrashRecord> removals) {
    send(
        namespace,
        writes.stream().collect(Collectors.toMap(TrashRecord::key, TrashRecord::value)),
        properties(removals).keySet());
  }

  /** Whether one more plain drop of its name would push a record out of the trash. */
  public boolean isNextToGo(NamespaceState state, TrashRecord record) {
    return TrashLimits.pushedOut(
            state.records, record.inState(TrashRecord.State.DROPPED), context.settings.trashLimit)
        .contains(record);
  }

  /** Takes records away from every sweep, and from UNDROP, while their tables are recovered. */
  public void setRecovering(String namespace, List<TrashRecord> records) {
    update(namespace, Lists.transform(records, TrashRecord::recovering), records);
  }

  private void send(String namespace, Map<String, String> updates, Set<String> removals) {
    if (!updates.isEmpty() || !removals.isEmpty()) {
      context.service.updateNamespace(namespace, updates, removals);
    }
  }

  private static Map<String, String> properties(Collection<TrashRecord> records) {
    Map<String, String> properties = new HashMap<>();
    records.forEach(record -> properties.putAll(record.properties()));
    return properties;
  }

  /** Removes a value that is no readable record. */
  public void forgetBroken(NamespaceState state, String id) {
    String key = TrashRecord.KEY_PREFIX + id;
    LOG.warn("Forgetting the unreadable trash record {}: {}", id, state.properties.get(key));
    context.service.updateNamespace(state.name, Map.of(), Set.of(key));
  }

  /** Says that a record is gone although its table's files are not, and how to reclaim them. */
  public void reportForgotten(TrashRecord record, String why) {
    reportForgotten(record, why, "");
  }

  /** VACUUM looks only under the locations of existing namespaces. */
  public void reportForgottenWithNamespace(TrashRecord record) {
    reportForgotten(
        record,
        "its namespace is being dropped",
        "create the namespace again with the same location, ");
  }

  private void reportForgotten(TrashRecord record, String why, String firstStep) {
    auditLine("forget", record).reason(why).write("forgotten");
    LOG.warn(
        "The trash no longer lists the drop of {} at {}, because {}. Its files stay in {}, and its"
            + " metadata file is {}. To reclaim the space, {}set lakerail.vacuum.abandoned and run"
            + " VACUUM CATALOG {}.",
        context.names.table(record.table()),
        record.droppedAt(),
        why,
        record.folder(),
        record.metadataLocation(),
        firstStep,
        context.names.catalog());
  }

  public AuditLog.Line auditLine(String what, TrashRecord record) {
    return context
        .log
        .line(what, context.names.table(record.table()), record.metadataLocation())
        .id(record.id());
  }
}
