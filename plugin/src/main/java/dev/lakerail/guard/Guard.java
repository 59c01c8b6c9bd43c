package dev.lakerail.guard;

import dev.lakerail.common.Engine;
import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Time;
import dev.lakerail.config.GuardSettings;
import dev.lakerail.guard.files.FileKind;
import dev.lakerail.guard.maintenance.OrphanSearch;
import dev.lakerail.guard.purge.Sweep;
import dev.lakerail.guard.rules.FileRow;
import dev.lakerail.guard.rules.Operation;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.rules.PurgeOption;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.TrashListing;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import dev.lakerail.names.NamespaceMap;
import dev.lakerail.service.ScanFailure;
import dev.lakerail.service.Service;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.iceberg.ExpireSnapshots;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The guarded operations of one catalog. Names are Spark's; an empty namespace stands for all of
 * them. Results are rows of plain values, in the order of the statement's columns.
 */
public final class Guard {
  private static final Logger LOG = LoggerFactory.getLogger(Guard.class);

  private final Supplier<Map<String, String>> properties;
  private final Service service;
  private final Engine engine;
  private final Time time;
  private final NamespaceMap map;
  private final Names names;
  private final GuardedCatalog catalog;

  /**
   * Puts the guards in front of a catalog.
   *
   * @param properties the catalog's properties as they are now; asked for by each operation
   * @param mapped the catalog under Spark's names
   */
  public Guard(
      String catalogName,
      Supplier<Map<String, String>> properties,
      Catalog mapped,
      Service service,
      Engine engine,
      Time time) {
    this.properties = properties;
    this.service = service;
    this.engine = engine;
    this.time = time;
    this.map = NamespaceMap.from(properties.get());
    this.names = new Names(catalogName, map);
    this.catalog = new GuardedCatalog(mapped, map, names, service, this::wiring, time);
  }

  private Wiring wiring() {
    return new Wiring(new GuardSettings(properties.get()), service, names, engine, time);
  }

  /** The layers guard, names and service, as one Iceberg catalog. */
  public Catalog catalog() {
    return catalog;
  }

  /** Whether drops and maintenance of this table are Lakerail's, and not stock Iceberg's. */
  public boolean guards(TableIdentifier table) {
    return catalog.guards(table.namespace());
  }

  /** No rows if there is no such table. */
  public List<List<Object>> purge(TableIdentifier table, Set<PurgeOption> options) {
    TableIdentifier stored = toService(table);
    return guarded("show or limit the purge of " + names.table(stored))
        .drop(Operation.PURGE, stored, options)
        .stream()
        .map(FileRow::valuesAfter)
        .collect(Collectors.toList());
  }

  public List<List<Object>> dropped(Namespace namespace) {
    TrashListing listing = wiring().trashListing();
    List<List<Object>> rows = new ArrayList<>();
    readTrash(listing, namespace).forEach(state -> rows.addAll(listing.rows(state)));
    if (!listing.failures().isEmpty()) {
      LOG.warn(
          "The list of dropped tables is partial: {}.", ScanFailure.describe(listing.failures()));
    }
    return rows;
  }

  public List<Object> undrop(TableIdentifier table, @Nullable String id, TableIdentifier as) {
    TableIdentifier stored = toService(table);
    Wiring wiring = wiring();
    NamespaceState state = wiring.trash.read(Names.namespaceOf(stored));
    return wiring
        .undrop(state.find(stored, id, names), toService(as))
        .run(
            state, restored -> wiring.registration().markIfForeign(toService(as), restored, state));
  }

  /** Purges what is due, and with {@code olderThan} the plain drops of that age too. */
  public List<List<Object>> sweep(
      Namespace namespace, @Nullable Duration olderThan, Set<PurgeOption> options) {
    Wiring wiring = wiring();
    TrashListing listing = wiring.trashListing();
    Sweep sweep =
        runSweep(
            wiring,
            options,
            readTrash(listing, namespace),
            record -> record.isSweptAt(time.now(), olderThan));
    sweep.throwProblemsOf(entry -> entry.failedDeletion().isPresent());
    List<List<Object>> rows = sweep.rows();
    for (ScanFailure failure : listing.failures()) {
      rows.add(FileRow.whole(FileRow.Outcome.DEFER, failure.toString()).valuesAfter(null, null));
    }
    return rows;
  }

  /** Purges one dropped table, whether or not it is due. Anything short of that is thrown. */
  public List<List<Object>> purgeDropped(
      TableIdentifier table, @Nullable String id, Set<PurgeOption> options) {
    TableIdentifier stored = toService(table);
    Wiring wiring = wiring();
    NamespaceState state = wiring.trash.read(Names.namespaceOf(stored));
    if (id != null && state.brokenRecords.contains(id)) {
      if (!options.contains(PurgeOption.DRY_RUN)) {
        wiring.trash.forgetBroken(state, id);
      }
      FileRow row =
          FileRow.whole(
              FileRow.Outcome.KEEP, "the unreadable record is forgotten, and no file deleted");
      return List.of(row.valuesAfter(names.namespace(state.name), id));
    }
    Sweep sweep = runSweep(wiring, options, List.of(state), state.find(stored, id, names)::equals);
    sweep.throwProblemsOf(entry -> true);
    return sweep.rows();
  }

  /** Returns how many files of each kind were deleted. */
  public Map<FileKind, Long> expireSnapshots(
      TableIdentifier table, Consumer<ExpireSnapshots> arguments) {
    TableIdentifier stored = toService(table);
    return engine.cancellable(
        "expire_snapshots on " + names.table(stored),
        () -> wiring().maintenance(Set.of()).expireSnapshots(stored, arguments));
  }

  /** Returns the orphans that were deleted, or in a dry run would be. */
  public Iterable<String> removeOrphanFiles(
      TableIdentifier table, OrphanSearch search, Set<PurgeOption> options) {
    TableIdentifier stored = toService(table);
    return engine.cancellable(
        "remove_orphan_files on " + names.table(stored),
        () -> wiring().maintenance(options).removeOrphanFiles(stored, search));
  }

  /** {@code expired} is told of each table that may have lost snapshots, from many threads. */
  public List<List<Object>> vacuumCatalog(
      Namespace namespace,
      @Nullable Duration retain,
      Set<PurgeOption> options,
      Consumer<TableIdentifier> expired) {
    Wiring wiring = guarded("vacuum catalog " + names.catalog());
    Policy policy = Policy.ofVacuum(wiring.settings, options);
    return engine.cancellable(
        "VACUUM",
        () ->
            wiring
                .vacuum(policy, table -> expired.accept(map.toSpark(table)))
                .catalog(
                    toService(namespace),
                    retain,
                    wiring.trashListing(),
                    wiring.sweep(policy),
                    wiring.abandonedFolders(policy)));
  }

  public List<List<Object>> vacuumTable(
      TableIdentifier table, @Nullable Duration retain, Set<PurgeOption> options) {
    TableIdentifier stored = toService(table);
    Wiring wiring = guarded("vacuum " + names.table(stored));
    return engine.cancellable(
        "VACUUM",
        () ->
            wiring
                .vacuum(Policy.ofVacuum(wiring.settings, options), unused -> {})
                .table(
                    stored,
                    service.load(stored),
                    wiring.trash.read(Names.namespaceOf(stored)),
                    retain));
  }

  public List<List<Object>> audit(Namespace namespace) {
    return engine.cancellable("an audit", wiring().audit(toService(namespace))::run);
  }

  private Wiring guarded(String action) {
    Wiring wiring = wiring();
    if (wiring.settings.mode == GuardSettings.Mode.OFF) {
      throw ErrorCode.GUARD_OFF.exception(
          "Cannot %s: with lakerail.guard=off the catalog is stock Iceberg's, which checks nothing."
              + " Nothing was changed. Set lakerail.guard to enforce or report.",
          action);
    }
    return wiring;
  }

  private List<NamespaceState> readTrash(TrashListing listing, Namespace namespace) {
    return engine.cancellable("a listing of the trash", () -> listing.read(toService(namespace)));
  }

  private Sweep runSweep(
      Wiring wiring,
      Set<PurgeOption> options,
      List<NamespaceState> namespaces,
      Predicate<TrashRecord> selected) {
    Sweep sweep = wiring.sweep(Policy.of(wiring.settings, options));
    return engine.cancellable(
        "a sweep",
        () -> {
          sweep.run(namespaces, selected);
          return sweep;
        });
  }

  /** The operations that undo accidents, under the settings as they are now. */
  public Recovery recovery() {
    return new Recovery(this, wiring(), service, names, engine, time);
  }

  TableIdentifier toService(TableIdentifier table) {
    if (table.namespace().length() != 1) {
      throw ErrorCode.INVALID_STATEMENT.exception(
          "Cannot find table %s: the service's tables are named NAMESPACE.TABLE. Name the"
              + " namespace, or USE one.",
          table);
    }
    return map.toService(table);
  }

  @Nullable String toService(Namespace namespace) {
    if (namespace.length() > 1) {
      throw ErrorCode.INVALID_STATEMENT.exception(
          "Cannot find namespace %s: the service's namespaces have one level.", namespace);
    }
    return namespace.isEmpty() ? null : map.toService(namespace).level(0);
  }
}
