package dev.lakerail.histories;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;

/**
 * Remembers what each manifest of one history names. So the test knows what a table needs without
 * the guard's readers, and also after the files are gone.
 */
final class Manifests {
  private final Map<String, List<Manifest>> byList = new HashMap<>();
  private final Map<String, Set<String>> neededByMetadata = new HashMap<>();

  /** One manifest, which one snapshot wrote. */
  static final class Manifest {
    final String path;
    final long snapshotId;
    final ManifestContent content;
    final List<String> added;
    final List<String> removed;

    Manifest(
        String path,
        long snapshotId,
        ManifestContent content,
        List<String> added,
        List<String> removed) {
      this.path = path;
      this.snapshotId = snapshotId;
      this.content = content;
      this.added = added;
      this.removed = removed;
    }
  }

  /** Writes a manifest list, and the last of its manifests. The others exist. */
  void write(String list, List<Manifest> manifests) {
    Manifest fresh = manifests.get(manifests.size() - 1);
    Model.STORAGE.put(fresh.path, AvroFiles.manifest(fresh));
    Model.STORAGE.put(list, AvroFiles.list(manifests));
    byList.put(list, manifests);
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
