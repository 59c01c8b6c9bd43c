package dev.lakerail.guard.files;

import dev.lakerail.guard.context.GuardContext;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.SortedSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.jspecify.annotations.Nullable;

/** Finds every file that a table references, from any snapshot. */
public final class TableFiles {
  /** Follows a walk. Only {@link #before} is called on the caller's thread. */
  interface Visitor {
    /** Gets the manifest lists, and later their manifests, before any of them is read. */
    default void before(Collection<StoredManifest> level) {}

    /** Gets each manifest of a list and each file of a manifest. One thread reads each parent. */
    void named(StoredManifest parent, StoredFile file);

    /** Gets each list and manifest after it was read, a list with its size. */
    void read(StoredFile file, Condition condition);
  }

  private final ManifestReader manifestReader;

  public TableFiles(GuardContext context) {
    this.manifestReader = new ManifestReader(context);
  }

  /** All that a purge has to consider, including metadata files that have left the log. */
  public FileSet toPurge(TableMetadata metadata, FileIO io) {
    FileSet files = new FileSet();
    addMetadataHistory(metadata, io, files);
    walk(metadata, io, files::add);
    return files;
  }

  /**
   * Gives the files, from many threads and some more than once.
   *
   * @return false if a manifest or manifest list is missing or damaged, so that what it named is
   *     unknown
   */
  public boolean walk(TableMetadata metadata, FileIO io, Consumer<StoredFile> files) {
    List<StoredManifest> lists = MetadataFiles.manifestLists(metadata);
    MetadataFiles.namedBy(metadata).forEach(files);
    return walk(lists, io, ConcurrentHashMap.newKeySet(), files).isEmpty();
  }

  /**
   * Gives the manifest lists, their manifests and those manifests' files.
   *
   * @param seenManifests lists and manifests to leave out, to which this adds those that it reads
   * @return the lists and manifests that are missing or damaged
   */
  public SortedSet<String> walk(
      Collection<StoredManifest> lists,
      FileIO io,
      Set<String> seenManifests,
      Consumer<StoredFile> files) {
    SortedSet<String> unsound = new ConcurrentSkipListSet<>();
    walk(
        lists,
        io,
        seenManifests,
        new Visitor() {
          @Override
          public void named(StoredManifest parent, StoredFile file) {
            if (file.kind.holdsRows()) {
              files.accept(file);
            }
          }

          @Override
          public void read(StoredFile file, Condition condition) {
            if (condition != Condition.MISSING) {
              files.accept(file);
            }
            if (condition != Condition.WHOLE) {
              unsound.add(file.path);
            }
          }
        });
    return unsound;
  }

  void walk(Collection<StoredManifest> lists, FileIO io, Set<String> seen, Visitor visitor) {
    List<StoredManifest> newLists =
        lists.stream().filter(list -> seen.add(list.path)).collect(Collectors.toList());
    Queue<StoredManifest> manifests = new ConcurrentLinkedQueue<>();
    visitor.before(newLists);
    manifestReader.onDriver(
        "reading manifest lists",
        newLists,
        list -> {
          Consumer<StoredManifest> add =
              manifest -> {
                visitor.named(list, manifest);
                if (seen.add(manifest.path)) {
                  manifests.add(manifest);
                }
              };
          AtomicReference<StoredFile> sized = new AtomicReference<>(list);
          Condition condition = MetadataFiles.readList(io, list, add, sized::set);
          visitor.read(Objects.requireNonNull(sized.get()), condition);
        });
    visitor.before(manifests);
    Map<ManifestRead, ManifestRead.Listener> reads = new LinkedHashMap<>();
    manifests.forEach(
        manifest ->
            reads.put(new ManifestRead(io, manifest, List.of()), listener(manifest, visitor)));
    manifestReader.read(reads);
  }

  private static ManifestRead.Listener listener(StoredManifest manifest, Visitor visitor) {
    return new ManifestRead.Listener() {
      @Override
      public void accept(StoredFile file) {
        visitor.named(manifest, file);
      }

      @Override
      public void finish(Condition condition) {
        visitor.read(manifest, condition);
      }

      @Override
      public void fail(String cause) {
        throw new IllegalStateException(cause);
      }
    };
  }

  /**
   * A metadata log is capped, so its oldest file is read for the log before it. Those links are
   * added oldest first, the order in which they are deleted: an interrupted purge finds the rest.
   */
  private static void addMetadataHistory(TableMetadata current, FileIO io, FileSet files) {
    String folder = StoragePaths.folder(current.location());
    Set<String> older = new LinkedHashSet<>();
    Deque<String> links = new ArrayDeque<>();
    for (TableMetadata link = current; link != null; ) {
      links.addFirst(link.metadataFileLocation());
      List<String> unseen = new ArrayList<>();
      for (TableMetadata.MetadataLogEntry entry : link.previousFiles()) {
        if (older.add(entry.file()) && StoragePaths.normalize(entry.file()).startsWith(folder)) {
          unseen.add(entry.file());
        }
      }
      link = nextLink(io, unseen);
    }
    links.forEach(
        path -> files.add(new StoredFile(FileKind.METADATA, path, StoredFile.UNKNOWN_SIZE)));
    older.forEach(
        path -> files.add(new StoredFile(FileKind.OLD_METADATA, path, StoredFile.UNKNOWN_SIZE)));
  }

  private static @Nullable TableMetadata nextLink(FileIO io, List<String> log) {
    if (log.isEmpty() || StoragePaths.metadataVersion(log.get(0)) == 0) {
      return null;
    }
    return MetadataFiles.metadata(io, log.get(0))
        .or(() -> MetadataFiles.metadata(io, Iterables.getLast(log)))
        .orElse(null);
  }
}
