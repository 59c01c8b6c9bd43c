package dev.lakerail.guard.references;

import dev.lakerail.common.Capacity;
import dev.lakerail.common.Parallel;
import dev.lakerail.common.Progress;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.service.LoadedTable;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;

/** Gathers the live tables of one scan: loads them, then finds the folders that each references. */
final class TableReader {
  /** Manifests are read after this many loads, while the tables' tokens are fresh. */
  private static final int BATCH = 1000;

  private static final int FEW_SNAPSHOTS = 100;

  static final Scan.Visitor NO_VISITOR = (table, loaded) -> Optional.empty();

  Scan.Visitor visitor = NO_VISITOR;

  private final GuardContext context;
  private final ReferencedFolderReader folderReader;
  private final KnownNames known;
  private final ScanFailures failures;

  /**
   * Bounds the loads in flight, and the large metadata that visitors hold. A table with few
   * snapshots gives its place back once it is loaded, so that loading goes on while it is visited.
   */
  private final Capacity places = new Capacity(Parallel.READS);

  /** By name and table id, so that a table still counts after another has taken its name. */
  private final Map<String, ScannedTable> seen = new HashMap<>();

  /** The metadata file from which a manifest was found missing or damaged, by table. */
  private final Map<TableIdentifier, String> damagedAt = new ConcurrentHashMap<>();

  TableReader(GuardContext context, Scan.Purpose purpose, KnownNames known, ScanFailures failures) {
    this.context = context;
    this.folderReader = new ReferencedFolderReader(context, purpose);
    this.known = known;
    this.failures = failures;
  }

  Collection<ScannedTable> seen() {
    return seen.values();
  }

  void add(ReferencedFolders table) {
    seen.put(table.table + " " + table.uuid, new ScannedTable(table, null));
  }

  void read(Collection<TableIdentifier> tables) {
    Progress progress = context.progress.start("loading tables", tables.size());
    for (List<TableIdentifier> batch : Iterables.partition(tables, BATCH)) {
      Queue<ReferencedFolders> loaded = new ConcurrentLinkedQueue<>();
      Parallel.forEach(
          batch, Parallel.SMALL_JOBS, progress, table -> load(table).ifPresent(loaded::add));
      folderReader.read(loaded);
      loaded.forEach(this::accept);
    }
  }

  private Optional<ReferencedFolders> load(TableIdentifier table) {
    Capacity.Room place = places.take(1);
    try {
      Optional<LoadedTable> found = context.metered.tryLoad(table);
      if (found.isEmpty()) {
        known.notFound(table);
        return Optional.empty();
      }
      LoadedTable loaded = found.get();
      known.loaded(table, loaded.metadata().uuid());
      if (loaded.metadata().metadataFileLocation().equals(damagedAt.get(table))) {
        return Optional.empty();
      }
      if (loaded.metadata().snapshots().size() <= FEW_SNAPSHOTS) {
        place.giveBack();
      }
      return visitor
          .visit(table, loaded)
          .or(() -> Optional.of(new ReferencedFolders(table, loaded)));
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      fail(table, Text.clause(e));
      return Optional.empty();
    } finally {
      place.giveBack();
    }
  }

  private void accept(ReferencedFolders table) {
    add(table);
    String failure = table.failure;
    if (failure != null) {
      fail(table.table, failure);
    } else if (table.damagedFile != null) {
      // It may have been expired as it was read. It is damaged only if it has not moved on.
      damagedAt.put(table.table, table.metadataLocation);
      known.forget(table.table);
    }
  }

  private void fail(TableIdentifier table, String cause) {
    known.failed(table);
    failures.addTable(table, cause);
  }
}
