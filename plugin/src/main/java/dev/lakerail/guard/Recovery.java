package dev.lakerail.guard;

import dev.lakerail.common.Engine;
import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Time;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.history.RestoreCommand;
import dev.lakerail.guard.restore.DroppedTable;
import dev.lakerail.guard.restore.FileRecovery;
import dev.lakerail.guard.restore.FoldersInUse;
import dev.lakerail.guard.restore.StorageRestore;
import dev.lakerail.guard.restore.StorageSearch;
import dev.lakerail.guard.restore.StorageUndrop;
import dev.lakerail.guard.restore.UndropChoice;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.Trash;
import dev.lakerail.guard.trash.TrashListing;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import dev.lakerail.service.ScanFailure;
import dev.lakerail.service.Service;
import java.time.Instant;
import java.util.List;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The operations that undo accidents in one catalog. None of them deletes a table's file. Names are
 * Spark's, and results are rows of plain values, in the order of the statement's columns.
 */
public final class Recovery {
  private static final Logger LOG = LoggerFactory.getLogger(Recovery.class);

  private final Guard guard;
  private final GuardContext context;
  private final Service service;
  private final Names names;
  private final Engine engine;
  private final Time time;

  Recovery(
      Guard guard, GuardContext context, Service service, Names names, Engine engine, Time time) {
    this.guard = guard;
    this.context = context;
    this.service = service;
    this.names = names;
    this.engine = engine;
    this.time = time;
  }

  /** Timestamp, version, operation, records, change, application id, statement. Newest first. */
  public List<List<Object>> history(TableIdentifier table) {
    return states(table).historyRows();
  }

  /** Name, version, records, change, undo, note. */
  public List<Object> restoreToTime(TableIdentifier table, Instant at, boolean dryRun) {
    refuseIfFederated(table);
    return engine.cancellable("a restore", () -> states(table).toTime(at, dryRun));
  }

  /** The error for text that is no timestamp. It gives the range that can be restored. */
  public RuntimeException notATimestamp(TableIdentifier table, String text) {
    return states(table).notATimestamp(text);
  }

  /** The same row, for a snapshot id, a tag or a branch. */
  public List<Object> restoreToVersion(TableIdentifier table, String version, boolean dryRun) {
    refuseIfFederated(table);
    return engine.cancellable("a restore", () -> states(table).toVersion(version, dryRun));
  }

  /** The columns of SHOW TABLES DROPPED. An empty namespace stands for all of them. */
  public List<List<Object>> droppedFromStorage(Namespace namespace) {
    return engine.cancellable(
        "a search of storage",
        () -> {
          TrashListing listing = new TrashListing(context);
          List<NamespaceState> namespaces = listing.read(guard.toService(namespace));
          if (!listing.failures().isEmpty()) {
            LOG.warn("The list is partial: {}.", ScanFailure.describe(listing.failures()));
          }
          return new StorageSearch(service.callerStorage(), names).rows(namespaces, owners());
        });
  }

  /** Name, id, metadata location, files, bytes, note. */
  public List<Object> undropFromStorage(
      TableIdentifier table, @Nullable String id, TableIdentifier as, boolean dryRun) {
    refuseIfFederated(table);
    return engine.cancellable(
        "a recovery from storage",
        () -> {
          UndropChoice choice =
              new UndropChoice(
                  service, names, owners(), guard.toService(table), id, guard.toService(as));
          return new StorageUndrop(service, names, time, new Trash(context), files(dryRun), choice)
              .run(context.log);
        });
  }

  /** Name, metadata location, files, bytes, note. */
  public List<Object> restoreFromStorage(TableIdentifier table, boolean dryRun) {
    refuseIfFederated(table);
    return engine.cancellable(
        "a recovery from storage",
        () ->
            new StorageRestore(service, names, files(dryRun), guard.toService(table))
                .run(context.log));
  }

  /** A read-only view of the newest drop of a name, or of the one with the id. */
  public Table dropped(TableIdentifier table, @Nullable String id) {
    TableIdentifier stored = guard.toService(table);
    TrashRecord record =
        new Trash(context).read(stored.namespace().level(0)).find(stored, id, names);
    return DroppedTable.open(record, service.callerStorage(), names);
  }

  private RestoreCommand states(TableIdentifier table) {
    return new RestoreCommand(context, guard.toService(table));
  }

  private FileRecovery files(boolean dryRun) {
    return new FileRecovery(service.callerStorage(), context.progress, dryRun);
  }

  private FoldersInUse owners() {
    return new FoldersInUse(
        context.metered, names, context.progress, context.settings.readsPerMinute);
  }

  private void refuseIfFederated(TableIdentifier table) {
    if (service.isFederated()) {
      throw ErrorCode.READ_ONLY_CATALOG.exception(
          "Cannot recover %s: this catalog is a read-only mirror of another one. Nothing was"
              + " changed. Recover the table in the catalog that it comes from.",
          names.table(guard.toService(table)));
    }
  }
}
