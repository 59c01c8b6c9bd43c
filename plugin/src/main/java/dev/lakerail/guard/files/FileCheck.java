package dev.lakerail.guard.files;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.GuardContext;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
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
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.relocated.com.google.common.collect.Collections2;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the files that snapshots lack: those that are missing, and those that are not whole or not
 * of the length that the metadata gives. That takes one listing of the table's folder, and a
 * request for each file outside it. Each level's files can be brought back before the walk reads
 * them.
 */
public final class FileCheck {
  private static final Logger LOG = LoggerFactory.getLogger(FileCheck.class);

  /**
   * Takes files that are missing or damaged, and returns the paths of those that it has brought
   * back.
   */
  public interface Repair extends Function<Collection<StoredFile>, Set<String>> {}

  private final TableFiles tableFiles;
  private final FileIO io;
  private final String folder;
  private final ExternalFolders external;

  private final Map<String, StoredFile> missing = new ConcurrentHashMap<>();

  private final Set<String> damaged = ConcurrentHashMap.newKeySet();
  private final Set<String> rewritten = ConcurrentHashMap.newKeySet();
  private final Set<String> repaired = new HashSet<>();

  /**
   * The manifests of each list, and each manifest's files that the listing did not show as sound.
   */
  private final Map<String, List<StoredFile>> namedBy = new ConcurrentHashMap<>();

  /** The lengths, by the path below the folder. Null if it could not be listed. */
  private @Nullable Map<String, Long> listed;

  private boolean conclusive = true;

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
    Map<StoredFile, Condition> unread = new ConcurrentHashMap<>();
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
            if (!file.kind.holdsRows() || !wasListed(file.path, file.size)) {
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
            if (condition != Condition.WHOLE && !missing.containsKey(file.path)) {
              // A list's own length is no measure of a sound copy.
              boolean isList = file.kind == FileKind.MANIFEST_LIST;
              unread.put(
                  isList ? new StoredFile(file.kind, file.path, StoredFile.UNKNOWN_SIZE) : file,
                  condition);
            }
          }
        });
    settle(unread, repair);
    alsoRepair.forEach(file -> leaves.put(file.path, file));
    lookFor(leaves.values(), repair);
    return this;
  }

  /** What the lists and manifests that come back now name is left for another check to find. */
  private void settle(Map<StoredFile, Condition> unread, Repair repair) {
    List<StoredFile> broken = new ArrayList<>();
    unread.forEach(
        (file, condition) -> {
          if (condition == Condition.DAMAGED && !repaired.contains(file.path)) {
            damaged.add(file.path);
            broken.add(file);
          } else {
            missing.put(file.path, file);
            conclusive = false;
          }
        });
    conclusive &= !bringBack(broken, repair);
  }

  /** A vended token, or a narrow grant, may allow reads and no listing. */
  private @Nullable Map<String, Long> list() {
    Map<String, Long> lengths = new HashMap<>();
    try {
      FolderListing.forEach(
          io, folder, file -> lengths.put(file.location().substring(folder.length()), file.size()));
      return lengths;
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      LOG.info("Cannot list {}, so each file is looked up by itself: {}", folder, Text.clause(e));
      return null;
    }
  }

  /** Whether the listing showed a file at a length that may be right. */
  boolean wasListed(String path, long size) {
    Long length = listedLength(path);
    return length != null && hasLength(size, length);
  }

  /** Where the metadata gives no length, only an empty file is known to be wrong. */
  static boolean hasLength(long wanted, long length) {
    return length == wanted || (wanted <= 0 && length > 0);
  }

  private @Nullable Long listedLength(String path) {
    return listed == null || !path.startsWith(folder)
        ? null
        : listed.get(path.substring(folder.length()));
  }

  private void lookFor(Collection<? extends StoredFile> files, Repair repair) {
    Queue<StoredFile> lacking = new ConcurrentLinkedQueue<>();
    List<StoredFile> unlisted = new ArrayList<>();
    for (StoredFile file : files) {
      if (listed == null || !file.path.startsWith(folder)) {
        unlisted.add(file);
      } else {
        judge(file, listedLength(file.path), lacking);
      }
    }
    Parallel.forEach(
        unlisted,
        file -> {
          InputFile input = io.newInputFile(file.path);
          judge(file, input.exists() ? input.getLength() : null, lacking);
        });
    bringBack(lacking, repair);
  }

  private void judge(StoredFile file, @Nullable Long length, Queue<StoredFile> lacking) {
    if (length == null) {
      lacking.add(file);
    } else if (!hasLength(file.size, length)) {
      damaged.add(file.path);
      if (length > 0 && !file.path.startsWith(folder)) {
        rewritten.add(file.path);
        missing.put(file.path, file);
      } else {
        lacking.add(file);
      }
    }
  }

  /** Returns whether any of the files came back. */
  private boolean bringBack(Collection<StoredFile> files, Repair repair) {
    Set<String> back = repair.apply(files);
    repaired.addAll(back);
    files.stream()
        .filter(file -> !back.contains(file.path))
        .forEach(file -> missing.put(file.path, file));
    return !back.isEmpty();
  }

  /** Whether a file was there, but not whole or not of its length. */
  public boolean isDamaged(String path) {
    return damaged.contains(path);
  }

  /**
   * Whether a file outside the table's folder has other content now. That may be the work of its
   * owner, so no repair gets it.
   */
  public boolean isRewritten(String path) {
    return rewritten.contains(path);
  }

  /** False if a manifest or list went or came back too late for what it names to be known. */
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
    SortedSet<String> lacking = missingFrom(snapshot);
    return Text.count(lacking.size(), "file")
        + " ("
        + Text.some(
            Collections2.transform(
                lacking, path -> isDamaged(path) ? path + ", which is damaged" : path))
        + ")";
  }
}
