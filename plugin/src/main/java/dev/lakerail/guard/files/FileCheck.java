package dev.lakerail.guard.files;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.GuardContext;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the files that snapshots lack, from one listing of the table's folder and a request for
 * each file outside it. Each level's missing files can be brought back before the walk reads them.
 */
public final class FileCheck {
  private static final Logger LOG = LoggerFactory.getLogger(FileCheck.class);

  /** Takes files that are missing, and returns the paths of those that it has brought back. */
  public interface Repair extends Function<Collection<StoredFile>, Set<String>> {}

  private final TableFiles tableFiles;
  private final FileIO io;
  private final String folder;
  private final ExternalFolders external;

  private final Map<String, StoredFile> missing = new ConcurrentHashMap<>();

  /** The manifests of each list, and those files of each manifest that the listing did not show. */
  private final Map<String, List<StoredFile>> namedBy = new ConcurrentHashMap<>();

  /** The paths below the folder. Null if it could not be listed. */
  private @Nullable Set<String> listed;

  private volatile boolean conclusive = true;

  public FileCheck(GuardContext context, FileIO io, String tableFolder) {
    this.tableFiles = new TableFiles(context);
    this.io = io;
    this.folder = tableFolder;
    this.external = new ExternalFolders(tableFolder);
  }

  public FileCheck run(Collection<Snapshot> snapshots) {
    return run(snapshots, List.of(), files -> Set.of());
  }

  /**
   * Hands the missing files of each level to {@code repair}.
   *
   * @param alsoRepair files that are looked for last, and without which the snapshots can be read
   */
  public FileCheck run(Collection<Snapshot> snapshots, List<StoredFile> alsoRepair, Repair repair) {
    listed = list();
    Map<String, StoredFile> leaves = new ConcurrentHashMap<>();
    tableFiles.walk(
        MetadataFiles.manifestLists(snapshots),
        io,
        ConcurrentHashMap.newKeySet(),
        new TableFiles.Visitor() {
          @Override
          public void before(Collection<StoredManifest> level) {
            lookFor(level, repair);
          }

          @Override
          public void named(StoredManifest parent, StoredFile file) {
            external.accept(file.path);
            if (!file.kind.holdsRows() || !wasListed(file.path)) {
              namedBy
                  .computeIfAbsent(parent.path, unused -> new ArrayList<>())
                  .add(
                      file.kind.holdsRows()
                          ? leaves.computeIfAbsent(file.path, unused -> file)
                          : file);
            }
          }

          @Override
          public void read(StoredFile file, Condition condition) {
            external.accept(file.path);
            if (condition != Condition.WHOLE
                && missing.putIfAbsent(file.path, file) == null
                && condition == Condition.MISSING) {
              conclusive = false;
            }
          }
        });
    alsoRepair.forEach(file -> leaves.put(file.path, file));
    lookFor(leaves.values(), repair);
    return this;
  }

  /** A vended token, or a narrow grant, may allow reads and no listing. */
  private @Nullable Set<String> list() {
    Set<String> paths = new HashSet<>();
    try {
      FolderListing.forEach(
          io, folder, file -> paths.add(file.location().substring(folder.length())));
      return paths;
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      LOG.info("Cannot list {}, so each file is looked up by itself: {}", folder, Text.clause(e));
      return null;
    }
  }

  /** Makes no request. A file that was not listed may still exist outside the folder. */
  public boolean wasListed(String path) {
    return listed != null
        && path.startsWith(folder)
        && listed.contains(path.substring(folder.length()));
  }

  private void lookFor(Collection<? extends StoredFile> files, Repair repair) {
    Queue<StoredFile> absent = new ConcurrentLinkedQueue<>();
    List<StoredFile> unlisted = new ArrayList<>();
    for (StoredFile file : files) {
      if (listed == null || !file.path.startsWith(folder)) {
        unlisted.add(file);
      } else if (!wasListed(file.path)) {
        absent.add(file);
      }
    }
    Parallel.forEach(
        unlisted,
        file -> {
          if (!io.newInputFile(file.path).exists()) {
            absent.add(file);
          }
        });
    Set<String> repaired = repair.apply(absent);
    absent.stream()
        .filter(file -> !repaired.contains(file.path))
        .forEach(file -> missing.put(file.path, file));
  }

  /** False if a manifest or list could not be read, though it was listed or brought back. */
  public boolean isConclusive() {
    return conclusive;
  }

  /** The folders outside the table's own that hold files of these snapshots. */
  public Set<String> externalFolders() {
    return external.folders();
  }

  public SortedSet<String> missingFrom(@Nullable Snapshot snapshot) {
    return snapshot == null || missing.isEmpty()
        ? new TreeSet<>()
        : withDescendants(snapshot.manifestListLocation())
            .filter(missing::containsKey)
            .collect(Collectors.toCollection(TreeSet::new));
  }

  private Stream<String> withDescendants(String path) {
    return Stream.concat(
        Stream.of(path),
        namedBy.getOrDefault(path, List.of()).stream().flatMap(file -> withDescendants(file.path)));
  }

  /** One of the missing files, as its parent describes it. */
  public StoredFile file(String path) {
    return Objects.requireNonNull(missing.get(path));
  }

  /** What a snapshot lacks, as the object of a sentence. */
  public String describe(Snapshot snapshot) {
    return Text.files(missingFrom(snapshot));
  }
}
