package dev.lakerail.guard.references;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.files.PathHashSet;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.files.StoredFile;
import dev.lakerail.guard.files.TableFiles;
import dev.lakerail.guard.rules.CheckResult;
import dev.lakerail.guard.rules.Claim;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.service.LoadedTable;
import dev.lakerail.service.ScanFailure;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.shaded.com.github.benmanes.caffeine.cache.Cache;
import org.apache.iceberg.shaded.com.github.benmanes.caffeine.cache.Caffeine;

/**
 * Finds out which scanned tables hold files in one table's folder. A scan knows only the folders
 * that each table references, so this reads the paths of the few whose folders overlap. For one
 * statement.
 */
public final class ReferenceCheck {
  private static final int LOAD_ATTEMPTS = 5;
  private static final int MOST_PATHS_KEPT = 3_000_000;

  private final GuardContext context;

  /** One table can overlap thousands of others in a VACUUM, and is then read only once. */
  private final Cache<ScannedTable, Paths> pathsByTable =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(MOST_PATHS_KEPT)
          .<ScannedTable, Paths>weigher((table, paths) -> paths.all.size())
          .build();

  public ReferenceCheck(GuardContext context) {
    this.context = context;
  }

  /**
   * Checks a folder.
   *
   * @param storage the checked table's own access
   * @param isItself says which scanned tables are the checked one, and so make no claim
   */
  public CheckResult check(
      ScanResult scan, String folder, FileIO storage, Predicate<ScannedTable> isItself) {
    if (!scan.failures.isEmpty()) {
      return CheckResult.incomplete(ScanFailure.describe(scan.failures));
    }
    List<Claim> claims = new ArrayList<>();
    List<ScanFailure> failures = new ArrayList<>();
    List<String> judgedByLocation = new ArrayList<>();
    for (ScannedTable other :
        Iterables.filter(scan.mayReference(folder), isItself.negate()::test)) {
      boolean nested = other.folder.startsWith(folder) && !other.folder.equals(folder);
      if (nested) {
        claims.add(claim(other, Claim.Basis.NESTED, path -> path.startsWith(other.folder)));
      }
      List<String> overlap =
          other.referencedFolders().stream()
              .filter(referenced -> StoragePaths.overlap(referenced, folder))
              .filter(referenced -> !(nested && referenced.startsWith(other.folder)))
              .collect(Collectors.toList());
      try {
        if (!overlap.isEmpty() || other.externalFolders == null) {
          claims.addAll(claimsOnFiles(other, storage));
        }
      } catch (RuntimeException e) {
        Parallel.checkCancelled();
        String cause = Text.clause(e);
        // Only a denial lets a record stand in for the manifests, since any other failure may pass.
        // Nor can a record that names a parent folder tell which files are shared.
        if (other.isLive()
            || !MetadataFiles.isDenial(e)
            || !overlap.stream().allMatch(referenced -> referenced.startsWith(folder))) {
          failures.add(new ScanFailure(other.describe(context.names), cause));
        } else if (other.externalFolders == null) {
          judgedByLocation.add(other.describe(context.names));
        }
        claims.add(
            claim(
                other,
                Claim.Basis.RECORDED_FOLDERS,
                path -> overlap.stream().anyMatch(path::startsWith)));
      }
    }
    claims.sort(Comparator.comparing(claim -> claim.basis));
    return failures.isEmpty()
        ? CheckResult.complete(claims, caveat(judgedByLocation))
        : CheckResult.incomplete(ScanFailure.describe(failures));
  }

  /** The claims of a table that has changed since its unused files were worked out. */
  public List<Claim> claimsOf(TableIdentifier table, LoadedTable loaded) {
    return claimsOnFiles(new ScannedTable(new ReferencedFolders(table, loaded), null), loaded.io());
  }

  /** A damaged table holds what can be read of it, and all of its own data and metadata folders. */
  private List<Claim> claimsOnFiles(ScannedTable table, FileIO storage) {
    Paths paths = pathsOf(table, storage);
    Claim reads = claim(table, Claim.Basis.READS, paths.all::contains);
    List<String> home = StoragePaths.homeFolders(table.folder);
    return paths.whole
        ? List.of(reads)
        : List.of(
            reads,
            claim(table, Claim.Basis.DAMAGED, path -> home.stream().anyMatch(path::startsWith)));
  }

  private static String caveat(List<String> judgedByLocation) {
    return judgedByLocation.isEmpty()
        ? ""
        : "judged by location alone, since their files can't be read: "
            + Text.some(judgedByLocation);
  }

  private Claim claim(ScannedTable owner, Claim.Basis basis, Predicate<String> covers) {
    TrashRecord record = owner.record;
    return record == null
        ? new Claim(basis, context.names.table(owner.table), null, covers)
        : new Claim(basis, record.nameIn(context.names), record.id(), covers);
  }

  private Paths pathsOf(ScannedTable table, FileIO checkedTablesStorage) {
    // Not the cache's own loading, which would block other tables' checks during this read.
    synchronized (table) {
      Paths paths = pathsByTable.getIfPresent(table);
      if (paths == null) {
        paths = readPaths(table, checkedTablesStorage);
        pathsByTable.put(table, paths);
      }
      return paths;
    }
  }

  private Paths readPaths(ScannedTable table, FileIO checkedTablesStorage) {
    Paths paths = new Paths();
    if (table.isLaterState()) {
      walkStored(table, checkedTablesStorage, paths);
      if (!paths.whole) {
        walkLive(table, paths);
      }
    } else if (!table.isLive() || !walkLive(table, paths)) {
      walkStored(table, checkedTablesStorage, paths);
    }
    return paths;
  }

  /** Loads the table again, since the scan may be old. False if it has left its name since. */
  private boolean walkLive(ScannedTable table, Paths paths) {
    String previous = "";
    for (int attempt = 0; attempt < LOAD_ATTEMPTS; attempt++) {
      LoadedTable now = context.metered.tryLoad(table.table).orElse(null);
      if (now == null) {
        return false;
      }
      TableMetadata metadata = now.metadata();
      // A manifest that is missing may have been expired a moment ago, and replaced.
      if (metadata.metadataFileLocation().equals(previous)
          || walk(table, metadata, now.io(), paths)) {
        return metadata.uuid().equals(table.uuid);
      }
      previous = metadata.metadataFileLocation();
    }
    throw new IllegalStateException("it kept changing");
  }

  /** Throws a denial only if both ways to the table's files were denied. */
  private void walkStored(ScannedTable table, FileIO checkedTablesStorage, Paths paths) {
    Consumer<FileIO> read =
        io ->
            MetadataFiles.metadata(io, table.metadataLocation)
                .ifPresent(metadata -> walk(table, metadata, io, paths));
    try {
      read.accept(table.io);
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      if (!MetadataFiles.isDenial(e) && !table.isLive()) {
        throw e;
      }
      // Under vending, the checked table's token can read a dropped table that shared its folder.
      read.accept(checkedTablesStorage);
    }
  }

  private boolean walk(ScannedTable table, TableMetadata metadata, FileIO io, Paths paths) {
    Consumer<StoredFile> add = file -> paths.all.add(file.normalized());
    MetadataFiles.namedBy(metadata).forEach(add);
    Set<String> seen = ConcurrentHashMap.newKeySet();
    table.ignoredSnapshots.stream()
        .flatMap(id -> Stream.ofNullable(metadata.snapshot(id)))
        .forEach(snapshot -> seen.add(snapshot.manifestListLocation()));
    paths.whole =
        new TableFiles(context)
            .walk(MetadataFiles.manifestLists(metadata), io, seen, add)
            .isEmpty();
    return paths.whole;
  }

  /** The paths that one table references, as far as they could be read. */
  private static final class Paths {
    final PathHashSet all = new PathHashSet();
    boolean whole = true;
  }
}
