package dev.lakerail.histories;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;

/**
 * Remembers what each manifest of one history names. So the test knows what a table needs without
 * the guard's readers, and also after the files are gone.
 */
final class Manifests {
  private final Map<String, List<Manifest>> byList = new HashMap<>();
  private final Map<String, Manifest> byPath = new HashMap<>();
  private final Map<String, Set<String>> neededByMetadata = new HashMap<>();

  /** One manifest, which one snapshot wrote. */
  static final class Manifest {
    final String path;
    final long snapshotId;
    final long sequenceNumber;
    final ManifestContent content;
    final List<String> added;
    final List<String> removed;

    /**
     * Its entry in a list, if Lakerail wrote it. Then {@link #added} has its existing files too.
     */
    ManifestFile listed;

    Manifest(
        String path,
        long snapshotId,
        long sequenceNumber,
        ManifestContent content,
        List<String> added,
        List<String> removed) {
      this.path = path;
      this.snapshotId = snapshotId;
      this.sequenceNumber = sequenceNumber;
      this.content = content;
      this.added = added;
      this.removed = removed;
    }

    /** The entry of a removed file has its column bounds, and a delete file only hides rows. */
    boolean showsDeletedRows() {
      return content == ManifestContent.DELETES
          || !removed.isEmpty()
          || (listed != null && listed.hasDeletedFiles());
    }
  }

  /** Writes a manifest list, and the last of its manifests. The others exist. */
  void write(String list, List<Manifest> manifests) {
    Manifest fresh = manifests.get(manifests.size() - 1);
    Model.STORAGE.put(fresh.path, AvroFiles.manifest(fresh));
    Model.STORAGE.put(list, AvroFiles.list(manifests));
    byList.put(list, manifests);
    byPath.put(fresh.path, fresh);
  }

  /** Reads what Lakerail has written for a snapshot, with Iceberg's own readers. */
  void learn(Snapshot snapshot) {
    byList.computeIfAbsent(
        snapshot.manifestListLocation(),
        list ->
            snapshot.allManifests(AvroFiles.storage()).stream()
                .map(
                    listed -> byPath.computeIfAbsent(listed.path(), path -> AvroFiles.read(listed)))
                .collect(Collectors.toList()));
  }

  /** The snapshot is null for a table that has none. */
  List<Manifest> of(Snapshot snapshot) {
    return snapshot == null ? List.of() : byList.get(snapshot.manifestListLocation());
  }

  List<String> dataFiles(Snapshot snapshot) {
    return files(of(snapshot), ManifestContent.DATA).stream()
        .distinct()
        .collect(Collectors.toList());
  }

  /** The data and delete files, which decide the rows. */
  Set<String> rowFiles(Snapshot snapshot) {
    Set<String> files = new TreeSet<>();
    of(snapshot).forEach(manifest -> files.addAll(manifest.added));
    return files;
  }

  static List<String> files(List<Manifest> manifests, ManifestContent content) {
    return manifests.stream()
        .filter(manifest -> manifest.content == content)
        .flatMap(manifest -> manifest.added.stream())
        .collect(Collectors.toList());
  }

  Set<String> needed(Snapshot snapshot) {
    Set<String> paths = new TreeSet<>();
    if (snapshot != null) {
      paths.add(snapshot.manifestListLocation());
    }
    for (Manifest manifest : of(snapshot)) {
      paths.add(manifest.path);
      paths.addAll(manifest.added);
    }
    return paths;
  }

  /** What a reader of any snapshot needs. */
  Set<String> needed(TableMetadata metadata) {
    return neededByMetadata.computeIfAbsent(
        metadata.metadataFileLocation(),
        file -> {
          Set<String> paths = new TreeSet<>(Set.of(file));
          metadata.snapshots().forEach(snapshot -> paths.addAll(needed(snapshot)));
          return paths;
        });
  }
}
