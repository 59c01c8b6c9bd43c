package dev.lakerail.guard.references;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.MetadataFolder;
import dev.lakerail.service.LoadedTable;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.iceberg.TableMetadata;

/**
 * Finds the commits that were made since a scan loaded its tables, at no cost in catalog quota.
 * Every commit writes a metadata file, so this lists each table's {@code metadata/} and reads what
 * is new. Such a file counts whether or not its commit took effect.
 */
final class LastLook {
  final Queue<ScannedTable> laterStates = new ConcurrentLinkedQueue<>();

  /** By table folder: the other catalogs that have registered it. */
  final Map<String, List<String>> otherCatalogs = new ConcurrentHashMap<>();

  private final GuardContext context;
  private final ScanFailures failures;

  LastLook(GuardContext context, ScanFailures failures) {
    this.context = context;
    this.failures = failures;
  }

  /** Returns whether it found anything that the result lacks. */
  boolean take(ScanResult scan) {
    List<ScannedTable> live =
        scan.tables.stream().filter(ScannedTable::isLive).collect(Collectors.toList());
    // These count already, each as its own table's or record's.
    Set<String> counted = new HashSet<>();
    scan.tables.forEach(table -> counted.add(table.metadataLocation));
    scan.namespaces
        .values()
        .forEach(state -> state.records.forEach(record -> counted.add(record.metadataLocation())));
    Map<ReferencedFolders, Map<String, String>> found = new ConcurrentHashMap<>();
    Parallel.forEach(
        live,
        Parallel.SMALL_JOBS,
        context.progress.start("looking for new commits", live.size()),
        table -> {
          try {
            for (LoadedTable later : newCommits(table, scan)) {
              TableMetadata metadata = later.metadata();
              if (metadata.uuid().equals(table.uuid)
                  && !counted.contains(metadata.metadataFileLocation())) {
                found.put(new ReferencedFolders(table.table, later), metadata.properties());
              }
            }
          } catch (RuntimeException e) {
            Parallel.checkCancelled();
            failures.addTable(table.table, Text.clause(e));
          }
        });
    new ReferencedFolderReader(context, Scan.Purpose.FULL).read(found.keySet());
    found.forEach((state, properties) -> laterStates.add(new ScannedTable(state, properties)));
    return !found.isEmpty()
        || !failures.all().isEmpty()
        || !otherCatalogs.equals(scan.otherCatalogs);
  }

  /** Where storage can't tell, the catalog is asked. */
  private List<LoadedTable> newCommits(ScannedTable table, ScanResult scan) {
    Predicate<String> isRead =
        path -> scan.laterStates(table.uuid).stream().anyMatch(state -> state.hasPassed(path));
    try {
      MetadataFolder folder = MetadataFolder.list(table.io, table.folder);
      List<String> others = folder.otherCatalogs(context.metered.catalogId());
      otherCatalogs.compute(table.folder, (unused, earlier) -> others.isEmpty() ? null : others);
      return folder.newerThan(Objects.requireNonNull(table.log), isRead).values().stream()
          .map(metadata -> new LoadedTable(metadata.orElseThrow(), table.io))
          .collect(Collectors.toList());
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      return context.metered.tryLoad(table.table).stream()
          .filter(now -> !isRead.test(now.metadata().metadataFileLocation()))
          .collect(Collectors.toList());
    }
  }
}
