package dev.lakerail.guard.restore;

import dev.lakerail.common.Parallel;
import dev.lakerail.guard.files.Condition;
import dev.lakerail.guard.files.ExternalFolders;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.files.StoredFile;
import dev.lakerail.guard.files.StoredManifest;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Finds the files that snapshots lack. It goes in rounds: manifest lists, manifests, then data and
 * delete files. Each round's missing files can be brought back before the next round reads them.
 */
public final class FileCheck {
  private final FileIO io;
  private final LiveFiles live;
  private final UnaryOperator<Set<String>> bringBack;

  private final Set<String> missing = ConcurrentHashMap.newKeySet();
  private final Map<String, StoredManifest> lists = new HashMap<>();
  private final Map<String, StoredManifest> manifests = new ConcurrentHashMap<>();
  private final Map<String, List<String>> manifestsByList = new ConcurrentHashMap<>();
  private final Map<String, List<String>> unlistedByManifest = new ConcurrentHashMap<>();
  private final ExternalFolders external;
  private volatile boolean metMissingManifest;

  /**
   * @param bringBack takes missing files, and returns those that are still missing
   */
  public FileCheck(
      FileIO io,
      LiveFiles live,
      Collection<Snapshot> snapshots,
      UnaryOperator<Set<String>> bringBack) {
    this.io = io;
    this.live = live;
    this.bringBack = bringBack;
    this.external = new ExternalFolders(live.folder);
    snapshots.stream().map(StoredManifest::listOf).forEach(list -> lists.put(list.path, list));
    Parallel.forEach(present(lists.keySet()), this::readList);
    Parallel.forEach(present(manifests.keySet()), this::readManifest);
    find(unlistedByManifest.values().stream().flatMap(List::stream).collect(Collectors.toSet()));
    unlistedByManifest.values().forEach(paths -> paths.removeIf(path -> !missing.contains(path)));
  }

  private void find(Set<String> paths) {
    paths.forEach(external);
    missing.addAll(bringBack.apply(live.missingAmong(paths)));
  }

  private List<String> present(Set<String> paths) {
    find(paths);
    return paths.stream().filter(path -> !missing.contains(path)).collect(Collectors.toList());
  }

  private void readList(String list) {
    List<String> paths = new ArrayList<>();
    Consumer<StoredManifest> add =
        manifest -> paths.add(manifests.computeIfAbsent(manifest.path, unused -> manifest).path);
    note(
        list,
        MetadataFiles.readList(io, Objects.requireNonNull(lists.get(list)), add, itself -> {}));
    manifestsByList.put(list, paths);
  }

  private void readManifest(String manifest) {
    List<String> unlisted = new ArrayList<>();
    Consumer<StoredFile> add =
        file -> {
          if (!live.wasListed(file.path)) {
            unlisted.add(file.path);
          }
        };
    note(
        manifest,
        MetadataFiles.readManifest(io, Objects.requireNonNull(manifests.get(manifest)), add));
    unlistedByManifest.put(manifest, unlisted);
  }

  private void note(String path, Condition condition) {
    if (condition != Condition.WHOLE) {
      missing.add(path);
    }
    if (condition == Condition.MISSING) {
      metMissingManifest = true;
    }
  }

  /** Whether a manifest or list was not there to be read, though it was listed or brought back. */
  boolean metMissingManifest() {
    return metMissingManifest;
  }

  /** The folders outside the table's own that hold files of these snapshots. */
  Set<String> externalFolders() {
    return external.folders();
  }

  public SortedSet<String> missingFrom(@Nullable Snapshot snapshot) {
    return snapshot == null
        ? new TreeSet<>()
        : streamMissing(snapshot).collect(Collectors.toCollection(TreeSet::new));
  }

  boolean isWhole(Snapshot snapshot) {
    return missing.isEmpty() || streamMissing(snapshot).findAny().isEmpty();
  }

  private Stream<String> streamMissing(Snapshot snapshot) {
    String list = snapshot.manifestListLocation();
    List<String> own = manifestsByList.getOrDefault(list, List.of());
    return Stream.concat(
        Stream.concat(Stream.of(list), own.stream()).filter(missing::contains),
        own.stream().flatMap(path -> unlistedByManifest.getOrDefault(path, List.of()).stream()));
  }
}
