package dev.lakerail.guard;

import dev.lakerail.common.Engine;
import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Time;
import dev.lakerail.config.GuardSettings;
import dev.lakerail.guard.audit.Audit;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.FileKind;
import dev.lakerail.guard.history.Job;
import dev.lakerail.guard.history.ManyTables;
import dev.lakerail.guard.history.RestoreCommand;
import dev.lakerail.guard.history.RestorePoint;
import dev.lakerail.guard.history.RevertCommand;
import dev.lakerail.guard.history.ScopeHistory;
import dev.lakerail.guard.maintenance.OrphanSearch;
import dev.lakerail.guard.maintenance.ProcedureCall;
import dev.lakerail.guard.maintenance.Vacuum;
import dev.lakerail.guard.purge.DropCommand;
import dev.lakerail.guard.purge.Sweep;
import dev.lakerail.guard.recovery.DroppedTable;
import dev.lakerail.guard.recovery.ExpiredRestore;
import dev.lakerail.guard.recovery.RecoverCommand;
import dev.lakerail.guard.recovery.RepairCommand;
import dev.lakerail.guard.recovery.StorageSearch;
import dev.lakerail.guard.recovery.Undrop;
import dev.lakerail.guard.rules.FileRow;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.rules.PurgeOption;
import dev.lakerail.guard.streams.Upkeep;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.Trash;
import dev.lakerail.guard.trash.TrashListing;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import dev.lakerail.names.NamespaceMap;
import dev.lakerail.service.CommitHook;
import dev.lakerail.service.ScanFailure;
import dev.lakerail.service.Service;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.iceberg.ExpireSnapshots;
import org.apache.iceberg.Table;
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
    this.catalog = new GuardedCatalog(mapped, map, this::context);
  }

  /** What a statement that starts now works with. */
  public GuardContext context() {
    return new GuardContext(service, names, new GuardSettings(properties.get()), engine, time);
  }

  /** The layers guard, names and service, as one Iceberg catalog. */
  public Catalog catalog() {
    return catalog;
  }

  /** Thins histories and merges manifests as tables are written. */
  public CommitHook commitHook() {
    return new Upkeep(this::context);
  }

  /** Whether drops and maintenance of this table are Lakerail's, and not stock Iceberg's. */
  public boolean guards(TableIdentifier table) {
    return catalog.guards(table.namespace());
  }

  /** No rows if there is no such table. */
  public List<List<Object>> purge(TableIdentifier table, Set<PurgeOption> options) {
    TableIdentifier stored = toService(table);
    GuardContext context = guarded("show or limit the purge of " + names.table(stored));
    DropCommand command = new DropCommand(context, Policy.of(context.settings, options), stored);
    return engine.cancellable("the purge of " + names.table(stored), command::run).stream()
        .map(FileRow::valuesAfter)
        .collect(Collectors.toList());
  }

  public List<List<Object>> dropped(Namespace namespace) {
    TrashListing listing = new TrashListing(context());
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
    GuardContext context = context();
    NamespaceState state = new Trash(context).read(Names.namespaceOf(stored));
    return new Undrop(context, state.find(stored, id, names), toService(as)).run(state);
  }

  /** Purges what is due, and with {@code olderThan} the plain drops of that age too. */
  public List<List<Object>> sweep(
      Namespace namespace, @Nullable Duration olderThan, Set<PurgeOption> options) {
    GuardContext context = context();
    TrashListing listing = new TrashListing(context);
    List<NamespaceState> namespaces = readTrash(listing, namespace);
    List<ScanFailure> unread = listing.failures();
    Sweep sweep = new Sweep(context, Policy.of(context.settings, options), listing);
    engine.cancellable(
        "a sweep", () -> sweep.run(namespaces, record -> record.isSweptAt(time.now(), olderThan)));
    List<List<Object>> rows = sweep.rows(entry -> entry.failedDeletion().isPresent());
    for (ScanFailure failure : unread) {
      rows.add(FileRow.whole(FileRow.Outcome.DEFER, failure.toString()).valuesAfter(null, null));
    }
    return rows;
  }

  /** Purges one dropped table, whether or not it is due. Anything short of that is thrown. */
  public List<List<Object>> purgeDropped(
      TableIdentifier table, @Nullable String id, Set<PurgeOption> options) {
    TableIdentifier stored = toService(table);
    GuardContext context = context();
    NamespaceState state = new Trash(context).read(Names.namespaceOf(stored));
    if (id != null && state.brokenRecords.contains(id)) {
      if (!options.contains(PurgeOption.DRY_RUN)) {
        new Trash(context).forgetBroken(state, id);
      }
      FileRow row =
          FileRow.whole(
              FileRow.Outcome.KEEP, "the unreadable record is forgotten, and no file deleted");
      return List.of(row.valuesAfter(names.namespace(state.name), id));
    }
    if (id != null && state.matching(known -> known.id().equalsIgnoreCase(id)).isEmpty()) {
      LostTablePurge lost =
          new LostTablePurge(context, Policy.of(context.settings, options), stored, id);
      Optional<List<List<Object>>> rows = engine.cancellable("a sweep", () -> lost.run(state));
      if (rows.isPresent()) {
        return rows.get();
      }
    }
    TrashRecord record = state.find(stored, id, names);
    Sweep sweep =
        new Sweep(context, Policy.of(context.settings, options), new TrashListing(context));
    return engine
        .cancellable("a sweep", () -> sweep.run(List.of(state), record::equals))
        .rows(entry -> true);
  }

  /** Returns how many files of each kind were deleted. */
  public Map<FileKind, Long> expireSnapshots(
      TableIdentifier table, Consumer<ExpireSnapshots> arguments) {
    TableIdentifier stored = toService(table);
    return engine.cancellable(
        "expire_snapshots on " + names.table(stored),
        () -> procedure(Set.of()).expireSnapshots(stored, arguments));
  }

  /** Returns the orphans that were deleted, or in a dry run would be. */
  public Iterable<String> removeOrphanFiles(
      TableIdentifier table, OrphanSearch search, Set<PurgeOption> options) {
    TableIdentifier stored = toService(table);
    return engine.cancellable(
        "remove_orphan_files on " + names.table(stored),
        () -> procedure(options).removeOrphanFiles(stored, search));
  }

  /** {@code expired} is told of each table that may have lost snapshots, from many threads. */
  public List<List<Object>> vacuumCatalog(
      Namespace namespace,
      @Nullable Duration retain,
      Set<PurgeOption> options,
      Consumer<TableIdentifier> expired) {
    GuardContext context = guarded("vacuum catalog " + names.catalog());
    Vacuum vacuum =
        new Vacuum(
            context,
            Policy.ofVacuum(context.settings, options),
            table -> expired.accept(map.toSpark(table)));
    return engine.cancellable("VACUUM", () -> vacuum.catalog(toService(namespace), retain));
  }

  public List<List<Object>> vacuumTable(
      TableIdentifier table, @Nullable Duration retain, Set<PurgeOption> options) {
    TableIdentifier stored = toService(table);
    GuardContext context = guarded("vacuum " + names.table(stored));
    Vacuum vacuum = new Vacuum(context, Policy.ofVacuum(context.settings, options), unused -> {});
    return engine.cancellable("VACUUM", () -> vacuum.table(stored, retain));
  }

  public List<List<Object>> audit(Namespace namespace) {
    return engine.cancellable("an audit", new Audit(context(), toService(namespace))::run);
  }

  private GuardContext guarded(String action) {
    GuardContext context = context();
    if (context.settings.mode == GuardSettings.Mode.OFF) {
      throw ErrorCode.GUARD_OFF.exception(
          "Cannot %s: with lakerail.guard=off the catalog is stock Iceberg's, which checks nothing."
              + " Nothing was changed. Set lakerail.guard to enforce or report.",
          action);
    }
    return context;
  }

  private List<NamespaceState> readTrash(TrashListing listing, Namespace namespace) {
    return engine.cancellable("a listing of the trash", () -> listing.read(toService(namespace)));
  }

  private ProcedureCall procedure(Set<PurgeOption> options) {
    GuardContext context = context();
    return new ProcedureCall(context, Policy.of(context.settings, options));
  }

  /** Timestamp, version, operation, records, change, application id, statement. Newest first. */
  public List<List<Object>> history(TableIdentifier table) {
    return restore(table).historyRows();
  }

  /** Name, version, records, change, undo, note. */
  public List<Object> restore(TableIdentifier table, RestorePoint point, boolean dryRun) {
    return recover("a restore", table, () -> restore(table).run(point, dryRun));
  }

  /** The same row, for a state whose files may have to come back from storage first. */
  public List<Object> restoreExpired(TableIdentifier table, RestorePoint point, boolean dryRun) {
    return recover(
        "a recovery from storage",
        table,
        () -> new ExpiredRestore(context(), toService(table), dryRun).run(point));
  }

  /** The same row. */
  public List<Object> revert(TableIdentifier table, long version, boolean dryRun) {
    return recover(
        "a revert",
        table,
        () -> new RevertCommand(context(), toService(table)).run(version, dryRun));
  }

  /** The name, then the columns of one table's history. */
  public List<List<Object>> historyIn(Namespace namespace, Instant since) {
    return engine.cancellable(
        "a listing of changes",
        () -> new ScopeHistory(context()).rows(toService(namespace), since));
  }

  /** {@code changed} is told of each table that may have changed, from many threads. */
  public List<List<Object>> revertApplication(
      Job job,
      Namespace namespace,
      boolean skipRefused,
      boolean dryRun,
      Consumer<TableIdentifier> changed) {
    return recover(
        "a revert",
        "catalog " + names.catalog(),
        () -> manyTables(skipRefused, dryRun, changed).revert(job, toService(namespace)));
  }

  public List<List<Object>> restoreNamespace(
      Namespace namespace,
      Instant time,
      boolean skipRefused,
      boolean dryRun,
      Consumer<TableIdentifier> changed) {
    String stored = toService(namespace);
    if (stored == null) {
      throw ErrorCode.INVALID_STATEMENT.exception(
          "Cannot restore %1$s: it is a catalog. Name one namespace, as in %1$s.sales.",
          names.catalog());
    }
    return recover(
        "a restore",
        names.namespace(stored),
        () -> manyTables(skipRefused, dryRun, changed).restore(stored, time));
  }

  private ManyTables manyTables(
      boolean skipRefused, boolean dryRun, Consumer<TableIdentifier> changed) {
    GuardContext context = context();
    return new ManyTables(
        context,
        drop ->
            new Undrop(context, drop, drop.table()).run(new Trash(context).read(drop.namespace())),
        table -> changed.accept(map.toSpark(table)),
        skipRefused,
        dryRun);
  }

  /** The error for text that is no timestamp. It gives the range that can be restored. */
  public RuntimeException notATimestamp(TableIdentifier table, String text) {
    return restore(table).notATimestamp(text);
  }

  private RestoreCommand restore(TableIdentifier table) {
    return new RestoreCommand(context(), toService(table));
  }

  /** The columns of SHOW TABLES DROPPED. */
  public List<List<Object>> droppedFromStorage(Namespace namespace) {
    GuardContext context = context();
    TrashListing listing = new TrashListing(context);
    List<NamespaceState> namespaces = readTrash(listing, namespace);
    if (!listing.failures().isEmpty()) {
      LOG.warn("The list is partial: {}.", ScanFailure.describe(listing.failures()));
    }
    return engine.cancellable(
        "a search of storage", () -> new StorageSearch(context).rows(namespaces));
  }

  /** Name, id, metadata location, files, bytes, note. */
  public List<Object> undropFromStorage(
      TableIdentifier table, @Nullable String id, TableIdentifier as, boolean dryRun) {
    return recover(
        "a recovery from storage",
        table,
        () -> new RecoverCommand(context(), toService(table), id, toService(as), dryRun).run());
  }

  /** Name, metadata location, files, bytes, note. */
  public List<Object> restoreFromStorage(
      TableIdentifier table, boolean skipMissing, boolean dryRun) {
    return recover(
        "a recovery from storage",
        table,
        () -> new RepairCommand(context(), toService(table), dryRun).run(skipMissing));
  }

  /** A read-only view of the newest drop of a name, or of the one with the id. */
  public Table droppedTable(TableIdentifier table, @Nullable String id) {
    TableIdentifier stored = toService(table);
    TrashRecord record =
        NamespaceState.read(service, Names.namespaceOf(stored)).find(stored, id, names);
    return DroppedTable.open(record, service.callerStorage(), names);
  }

  private List<Object> recover(
      String activity, TableIdentifier table, Supplier<List<Object>> work) {
    return recover(activity, names.table(toService(table)), work);
  }

  private <T> T recover(String activity, String subject, Supplier<T> work) {
    if (service.isFederated()) {
      throw ErrorCode.READ_ONLY_CATALOG.exception(
          "Cannot recover %s: this catalog is a read-only mirror of another one. Nothing was"
              + " changed. Recover the table in the catalog that it comes from.",
          subject);
    }
    return engine.cancellable(activity, work);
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
