package dev.lakerail.guard.recovery;

import com.google.api.services.storage.model.StorageObject;
import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.DeletedFiles;
import dev.lakerail.guard.files.FileCheck;
import dev.lakerail.guard.files.FileKind;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.files.StoredFile;
import dev.lakerail.guard.files.Tally;
import dev.lakerail.guard.history.Timestamps;
import dev.lakerail.storage.SoftDeletes;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Brings back the soft-deleted files that a table's metadata names, and counts them. For one
 * statement. A dry run takes the same steps, and only counts.
 */
final class FileRecovery {
  /** At 20 ms a request this is more than a bucket's initial rate, which the pacer keeps to. */
  private static final int RESTORES_AT_ONCE = 32;

  private static final int MOST_ATTEMPTS = 5;

  final boolean dryRun;
  final Tally restored = new Tally();

  private final FileIO io;
  private final SoftDeletes storage;
  private final GuardContext context;

  /** The path and checksum of each content that was found damaged, and is no use as a copy. */
  private final Set<String> unsound = ConcurrentHashMap.newKeySet();

  FileRecovery(GuardContext context, boolean dryRun) {
    this.io = context.service.callerStorage();
    this.storage = SoftDeletes.of(io);
    this.context = context;
    this.dryRun = dryRun;
  }

  /** Reads a metadata file, after restoring it if need be. Empty if it stays deleted or damaged. */
  Optional<TableMetadata> metadata(String location) {
    StoredFile file = new StoredFile(FileKind.METADATA, location, StoredFile.UNKNOWN_SIZE);
    for (int attempt = 0; ; attempt++) {
      Optional<StorageObject> live = storage.live(location);
      Optional<TableMetadata> metadata =
          live.flatMap(object -> MetadataFiles.soundMetadata(io, location));
      if (metadata.isPresent()
          || dryRun
          || attempt == MOST_ATTEMPTS
          || !restore(new DeletedFiles(io, location).copiesOf(file), live.orElse(null))) {
        return metadata;
      }
    }
  }

  /**
   * Brings back the first copy that may be sound.
   *
   * @param damaged the live object that gives way to it, if there is one
   */
  private boolean restore(List<StorageObject> copies, @Nullable StorageObject damaged) {
    if (damaged != null) {
      unsound.add(contentOf(damaged));
    }
    Optional<StorageObject> back =
        copies.stream()
            .filter(copy -> !unsound.contains(contentOf(copy)))
            .findFirst()
            .filter(
                copy ->
                    dryRun || storage.restore(copy, damaged == null ? 0 : damaged.getGeneration()));
    back.ifPresent(copy -> restored.add(SoftDeletes.path(copy), copy.getSize().longValue()));
    return back.isPresent();
  }

  private static String contentOf(StorageObject object) {
    return SoftDeletes.path(object) + " " + object.getSize() + " " + object.getCrc32c();
  }

  /**
   * Looks for every file of these snapshots, and restores those that are missing or damaged.
   *
   * @param stillWanted asked before each round of restores. False ends the pass as unsettled
   */
  Pass restore(
      TableMetadata metadata, Collection<Snapshot> snapshots, BooleanSupplier stillWanted) {
    return restore(metadata, snapshots, List.of(), stillWanted);
  }

  /** The same for all snapshots. Old metadata files and statistics come back too. */
  Pass restoreAll(TableMetadata metadata, BooleanSupplier stillWanted) {
    List<StoredFile> named = MetadataFiles.namedBy(metadata);
    named.removeIf(file -> !file.path.startsWith(StoragePaths.folder(metadata.location())));
    return restore(metadata, metadata.snapshots(), named, stillWanted);
  }

  private Pass restore(
      TableMetadata metadata,
      Collection<Snapshot> snapshots,
      List<StoredFile> others,
      BooleanSupplier stillWanted) {
    for (int attempt = 1; ; attempt++) {
      Pass pass = new Pass(metadata, stillWanted);
      // The live files are listed first, so that a file which is deleted meanwhile is in a listing.
      pass.check.run(snapshots, others, pass::bringBack);
      if (pass.check.isConclusive() || pass.calledOff || dryRun || attempt == MOST_ATTEMPTS) {
        return pass;
      }
    }
  }

  /**
   * A dry run's result. It is exact unless a file that names others has to come back first.
   *
   * @param metadata null if it can't be read
   * @param conclude throws if the statement would fail, and otherwise gives the end of its note
   */
  Estimate estimate(
      String folder, @Nullable TableMetadata metadata, Function<Pass, String> conclude) {
    Pass pass = metadata == null ? null : restoreAll(metadata, () -> true);
    if (pass != null && pass.isConclusive()) {
      String found =
          pass.found.isEmpty()
              ? "No file has to come back."
              : "It would bring back " + Text.files(pass.found) + ".";
      return new Estimate(restored, "This is a dry run. " + found + conclude.apply(pass));
    }
    List<StorageObject> deleted =
        new DeletedFiles(io, folder).notListedBy(new FileCheck(context, io, folder).run(List.of()));
    Tally files = new Tally();
    deleted.forEach(copy -> files.add(SoftDeletes.path(copy), copy.getSize().longValue()));
    return new Estimate(
        files,
        "This is a dry run. A deleted metadata file or manifest can't be read, so this is an upper"
            + " bound: every deleted file in the table's folder. It does not show whether the"
            + " table will be whole."
            + DeletedFiles.firstErasure(deleted)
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
    final FileCheck check;
    private final BooleanSupplier stillWanted;
    private final DeletedFiles deleted;
    private final SortedSet<String> found = new TreeSet<>();
    private boolean calledOff;

    private Pass(TableMetadata metadata, BooleanSupplier stillWanted) {
      String folder = StoragePaths.folder(metadata.location());
      this.metadata = metadata;
      this.stillWanted = stillWanted;
      this.deleted = new DeletedFiles(io, folder);
      this.check = new FileCheck(context, io, folder);
    }

    private Set<String> bringBack(Collection<StoredFile> lacking) {
      List<List<StorageObject>> files =
          lacking.stream()
              .map(deleted::copiesOf)
              .filter(copies -> !copies.isEmpty())
              .collect(Collectors.toList());
      Set<String> back = ConcurrentHashMap.newKeySet();
      calledOff = calledOff || (!files.isEmpty() && !stillWanted.getAsBoolean());
      if (!calledOff && !files.isEmpty()) {
        Parallel.forEach(
            files,
            RESTORES_AT_ONCE,
            context.progress.start("restoring files", files.size()),
            copies -> {
              String path = SoftDeletes.path(copies.get(0));
              if (restore(copies, check.isDamaged(path) ? storage.live(path).orElse(null) : null)) {
                back.add(path);
              }
            });
        found.addAll(back);
      }
      return back;
    }

    /** Whether what it says is missing can be relied on. */
    boolean isConclusive() {
      return !calledOff && check.isConclusive();
    }

    /** Whether it found nothing to restore, so that no other client seems to be deleting. */
    boolean isSettled() {
      return isConclusive() && found.isEmpty();
    }

    boolean isReadable() {
      return lacking().isEmpty();
    }

    SortedSet<String> lacking() {
      return check.missingFrom(metadata.currentSnapshot());
    }

    /** The error for a current snapshot that lacks files. */
    RuntimeException unreadable(String action, String advice) {
      String first = lacking().first();
      return ErrorCode.TABLE_UNREADABLE.exception(
          "Cannot %s: its current snapshot lacks %s. %s %s %s",
          action,
          check.describe(metadata.currentSnapshot()),
          check.isRewritten(first)
              ? "A file outside the table's folder may have been rewritten by its owner, so it is"
                  + " not replaced. If the old content should be back, delete the file and run"
                  + " the statement again."
              : "Soft delete has no sound copy either. " + deleted.whyGone(first),
          restored.count() == 0 || dryRun
              ? "No file was brought back."
              : "What could be brought back, " + Text.count(restored.count(), "file") + ", stays.",
          advice);
    }

    /** Names the snapshots that still lack files, and their tags and branches. */
    Optional<String> describeDamage() {
      List<String> damaged =
          metadata.snapshots().stream()
              .filter(snapshot -> !check.missingFrom(snapshot).isEmpty())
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
  }
}
