package dev.lakerail.guard.restore;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Parallel;
import dev.lakerail.common.Progress;
import dev.lakerail.common.Text;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.files.Tally;
import dev.lakerail.guard.history.Timestamps;
import dev.lakerail.storage.ListedObject;
import dev.lakerail.storage.SoftDeletes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;

/**
 * Brings back the soft-deleted files that a table's metadata names, and counts them. For one
 * statement. A dry run takes the same steps, and only counts.
 */
public final class FileRecovery {
  /** At 20 ms a request this is more than a bucket's initial rate, which the pacer keeps to. */
  private static final int RESTORES_AT_ONCE = 32;

  private final FileIO io;
  private final SoftDeletes storage;
  private final Progress.Factory progress;
  private final boolean dryRun;
  private final Tally restored = new Tally();

  public FileRecovery(FileIO callerStorage, Progress.Factory progress, boolean dryRun) {
    this.io = callerStorage;
    this.storage = new SoftDeletes(callerStorage);
    this.progress = progress;
    this.dryRun = dryRun;
  }

  boolean isDryRun() {
    return dryRun;
  }

  Tally restored() {
    return restored;
  }

  /** Reads a metadata file, after restoring it if need be. Empty if it is, or stays, deleted. */
  Optional<TableMetadata> metadata(String location) {
    Optional<TableMetadata> live =
        isLive(location) ? MetadataFiles.metadata(io, location) : Optional.empty();
    if (live.isPresent() || dryRun) {
      return live;
    }
    AtomicReference<ListedObject> newest = new AtomicReference<>();
    storage.listDeleted(
        location,
        null,
        object -> {
          if (object.path.equals(location)) {
            newest.set(object);
          }
        });
    return Optional.ofNullable(newest.get())
        .filter(this::restore)
        .flatMap(object -> MetadataFiles.metadata(io, location));
  }

  boolean isLive(String path) {
    return storage.isLive(path);
  }

  private boolean restore(ListedObject object) {
    boolean live = dryRun || storage.restore(object);
    if (live) {
      restored.add(object.path, object.size);
    }
    return live;
  }

  /**
   * Looks for every file of every snapshot, and restores those that are missing.
   *
   * @param stillWanted asked before each round of restores. False ends the pass as unsettled
   */
  Pass pass(TableMetadata metadata, BooleanSupplier stillWanted) {
    return new Pass(metadata, stillWanted);
  }

  /** For a dry run that can't read the table's metadata: all that the folder's listing shows. */
  Estimate estimate(String folder) {
    return estimate(new DeletedFiles(storage, folder).notAmong(new LiveFiles(io, folder)));
  }

  private static Estimate estimate(List<ListedObject> objects) {
    Tally files = new Tally();
    objects.forEach(object -> files.add(object.path, object.size));
    return new Estimate(
        files,
        "This is a dry run. A deleted metadata file or manifest can't be read, so this is an upper"
            + " bound: every deleted file in the table's folder. It does not show whether the"
            + " table will be whole."
            + DeletedFiles.firstErasure(objects)
                .map(
                    at ->
                        " Cloud Storage erases the first of them at " + Timestamps.format(at) + ".")
                .orElse(""));
  }

  /** What a dry run found. */
  static final class Estimate {
    final Tally files;
    final String note;

    private Estimate(Tally files, String note) {
      this.files = files;
      this.note = note;
    }
  }

  /** One look at a table's files, and the restores that it led to. */
  final class Pass {
    final TableMetadata metadata;
    private final BooleanSupplier stillWanted;
    private final LiveFiles live;
    private final DeletedFiles deleted;
    private final FileCheck check;
    private final SortedSet<String> found = new TreeSet<>();
    private boolean calledOff;

    private Pass(TableMetadata metadata, BooleanSupplier stillWanted) {
      String folder = StoragePaths.folder(metadata.location());
      this.metadata = metadata;
      this.stillWanted = stillWanted;
      // The live files are listed first, so that a file which is deleted meanwhile is in a listing.
      this.live = new LiveFiles(io, folder);
      this.deleted = new DeletedFiles(storage, folder);
      this.check = new FileCheck(io, live, metadata.snapshots(), this::bringBack);
      // Old metadata files and statistics come back too, but the table can be read without them.
      bringBack(
          live.missingAmong(
              MetadataFiles.namedBy(metadata).stream()
                  .map(file -> file.path)
                  .filter(path -> path.startsWith(folder))
                  .collect(Collectors.toSet())));
    }

    private Set<String> bringBack(Set<String> missing) {
      List<ListedObject> copies =
          missing.stream()
              .flatMap(path -> deleted.copyOf(path).stream())
              .collect(Collectors.toList());
      if (copies.isEmpty()) {
        return missing;
      }
      calledOff = calledOff || !stillWanted.getAsBoolean();
      if (calledOff) {
        return missing;
      }
      copies.forEach(copy -> found.add(copy.path));
      Set<String> stillMissing = ConcurrentHashMap.newKeySet();
      stillMissing.addAll(missing);
      Progress done = progress.start("restoring files", copies.size());
      Parallel.forEach(
          copies.iterator(),
          Math.min(RESTORES_AT_ONCE, copies.size()),
          copy -> {
            if (restore(copy)) {
              stillMissing.remove(copy.path);
            }
            done.add(1);
          },
          done::show);
      return stillMissing;
    }

    /** Whether what it says is missing can be relied on. */
    boolean isConclusive() {
      return !calledOff && !check.metMissingManifest();
    }

    /** Whether it found nothing to restore, so that no other client seems to be deleting. */
    boolean isSettled() {
      return isConclusive() && found.isEmpty();
    }

    boolean isReadable() {
      return check.missingFrom(metadata.currentSnapshot()).isEmpty();
    }

    Set<String> externalFolders() {
      return check.externalFolders();
    }

    /** Throws unless the current snapshot has all of its files. */
    void requireReadable(String action, String advice) {
      SortedSet<String> missing = check.missingFrom(metadata.currentSnapshot());
      if (!missing.isEmpty()) {
        throw ErrorCode.TABLE_UNREADABLE.exception(
            "Cannot %s: its current snapshot lacks %s, which the bucket does not have as"
                + " soft-deleted objects either. %s %s %s",
            action,
            Report.files(missing),
            deleted.whyGone(missing.first()),
            restored.count() == 0 || dryRun
                ? "No file was brought back."
                : "What could be brought back, "
                    + Text.count(restored.count(), "file")
                    + ", stays.",
            advice);
      }
    }

    /** Names the snapshots that still lack files, and their tags and branches. */
    Optional<String> describeDamage() {
      List<String> damaged =
          metadata.snapshots().stream()
              .filter(snapshot -> !check.isWhole(snapshot))
              .map(this::label)
              .collect(Collectors.toList());
      return damaged.isEmpty()
          ? Optional.empty()
          : Optional.of(
              String.format(
                  "Files of %s are gone for good: %s.",
                  Text.count(damaged.size(), "other snapshot"), Text.some(damaged)));
    }

    private String label(Snapshot snapshot) {
      return snapshot.snapshotId()
          + metadata.refs().entrySet().stream()
              .filter(ref -> ref.getValue().snapshotId() == snapshot.snapshotId())
              .map(ref -> (ref.getValue().isTag() ? " (tag " : " (branch ") + ref.getKey() + ")")
              .collect(Collectors.joining());
    }

    /**
     * A dry run's result. It is exact unless a manifest or manifest list has to come back first.
     */
    Estimate estimate(String action, String advice) {
      if (check.metMissingManifest()) {
        return FileRecovery.estimate(deleted.notAmong(live));
      }
      requireReadable(action, advice);
      List<String> notes = new ArrayList<>(List.of("This is a dry run."));
      notes.add(
          found.isEmpty()
              ? "No file has to come back."
              : "It would bring back " + Report.files(found) + ".");
      describeDamage().ifPresent(notes::add);
      return new Estimate(restored, String.join(" ", notes));
    }
  }
}
