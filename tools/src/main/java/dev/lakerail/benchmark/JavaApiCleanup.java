package dev.lakerail.benchmark;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.ReachableFileUtil;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.gcp.GCPProperties;
import org.apache.iceberg.io.DelegateFileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.util.Tasks;

/**
 * The clean-up that an engineer who cares would write with Iceberg's Java API: an expiry, and then
 * a listing less the reachable files, on many threads and with no Spark job. It checks no other
 * table.
 */
final class JavaApiCleanup {
  static final int THREADS = 64;
  private static final Duration RETENTION = Duration.ofDays(7);
  private static final Duration ORPHAN_AGE = Duration.ofDays(3);

  private final RESTCatalog catalog;
  private final Instant now;
  private final ExecutorService tableThreads = Executors.newFixedThreadPool(THREADS);
  private final ExecutorService readThreads = Executors.newFixedThreadPool(THREADS);

  JavaApiCleanup(RESTCatalog catalog, Instant now) {
    this.catalog = catalog;
    this.now = now;
  }

  /** By default each manifest takes a buffer of 2 MB, and these can fill the heap. */
  static Map<String, String> tuned(Map<String, String> catalogProperties) {
    Map<String, String> properties = new HashMap<>(catalogProperties);
    properties.put(GCPProperties.GCS_CHANNEL_READ_CHUNK_SIZE, Integer.toString(32 * 1024));
    return properties;
  }

  void run() {
    try {
      Queue<TableIdentifier> tables = new ConcurrentLinkedQueue<>();
      Tasks.foreach(catalog.listNamespaces())
          .executeWith(tableThreads)
          .run(namespace -> tables.addAll(catalog.listTables(namespace)));
      Tasks.foreach(tables).executeWith(tableThreads).run(name -> clean(catalog.loadTable(name)));
    } finally {
      tableThreads.shutdown();
      readThreads.shutdown();
    }
  }

  /** The expiry's files and the orphans go in one bulk delete. */
  private void clean(Table table) {
    Set<String> unused = ConcurrentHashMap.newKeySet();
    table
        .expireSnapshots()
        .expireOlderThan(now.minus(RETENTION).toEpochMilli())
        .planWith(readThreads)
        .deleteWith(unused::add)
        .commit();
    Set<String> reachable = reachableFiles(table);
    long olderThan = now.minus(ORPHAN_AGE).toEpochMilli();
    try (DelegateFileIO io = (DelegateFileIO) table.io()) {
      for (FileInfo file : io.listPrefix(table.location() + "/")) {
        if (file.createdAtMillis() < olderThan && !reachable.contains(file.location())) {
          unused.add(file.location());
        }
      }
      io.deleteFiles(unused);
    }
  }

  private Set<String> reachableFiles(Table table) {
    Set<String> files = ConcurrentHashMap.newKeySet();
    files.addAll(ReachableFileUtil.metadataFileLocations(table, false));
    files.addAll(ReachableFileUtil.statisticsFilesLocations(table));
    List<ManifestFile> manifests = new ArrayList<>();
    for (Snapshot snapshot : table.snapshots()) {
      files.add(snapshot.manifestListLocation());
      snapshot.dataManifests(table.io()).stream()
          .filter(manifest -> files.add(manifest.path()))
          .forEach(manifests::add);
    }
    Tasks.foreach(manifests)
        .executeWith(readThreads)
        .run(
            manifest -> {
              try (ManifestReader<DataFile> reader =
                  ManifestFiles.read(manifest, table.io(), table.specs())
                      .select(List.of("file_path"))) {
                reader.forEach(file -> files.add(file.location()));
              } catch (IOException e) {
                throw new UncheckedIOException(e);
              }
            });
    return files;
  }
}
