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

  final boolean dryRun;
  final Tally restored = new Tally();

  private final FileIO io;
  private final SoftDeletes storage;
  private final GuardContext context;

  FileRecovery(GuardContext context, boolean dryRun) {
    this.io = context.service.callerStorage();
    this.storage = SoftDeletes.of(io);
    this.context = context;
    this.dryRun = dryRun;
  }

  /** Reads a metadata file, after restoring it if need be. Empty if it is, or stays, deleted. */
  Optional<TableMetadata> metadata(String location) {
    Optional<TableMetadata> live =
        storage.live(location).flatMap(object -> MetadataFiles.metadata(io, location));
    if (live.isPresent() || dryRun) {
      return live;
    }
    return new DeletedFiles(io, location)
        .copyOf(new StoredFile(FileKind.METADATA, location, StoredFile.UNKNOWN_SIZE))
        .filter(this::restore)
        .flatMap(copy -> MetadataFiles.metadata(io, location));
  }

  private boolean restore(StorageObject copy) {
    boolean live = dryRun || storage.restore(copy);
    if (live) {
      restored.add(SoftDeletes.path(copy), copy.getSize().longValue());
    }
    return live;
  }

  /**
   * Looks for every file of these snapshots, and restores those that are missing.
   *
   * @param stillWanted asked before each round of restores. False ends the pass as unsettled
   */
  Pass restore(
      TableMetadata metadata, Collection<Snapshot> snapshots, BooleanSupplier stillWanted) {
    return new Pass(metadata, stillWanted).run(snapshots, List.of());
  }

  /** The same for all snapshots. Old metadata files and statistics come back too. */
  Pass restoreAll(TableMetadata metadata, BooleanSupplier stillWanted) {
    List<StoredFile> named = MetadataFiles.namedBy(metadata);
    named.removeIf(file -> !file.path.startsWith(StoragePaths.folder(metadata.location())));
    return new Pass(metadata, stillWanted).run(metadata.snapshots(), named);
  }

  /**
   * A dry run's result. It is exact unless a file that names others has to come back first.
   *
   * @param metadata null if it can't be read
   */
  Estimate estimate(String folder, @Nullable TableMetadata metadata, String action, String advice) {
    Pass pass = metadata == null ? null : restoreAll(metadata, () -> true);
    if (pass != null && pass.isConclusive()) {
      pass.requireReadable(action, advice);
      String found =
          pass.found.isEmpty()
              ? "No file has to come back."
              : "It would bring back " + Text.files(pass.found) + ".";
      return new Estimate(
          restored,
          "This is a dry run. " + found + pass.describeDamage().map(" "::concat).orElse(""));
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

    /**
     * The live files are listed first, so that a file which is deleted meanwhile is in a listing.
     */
    private Pass run(Collection<Snapshot> snapshots, List<StoredFile> others) {
      check.run(snapshots, others, this::bringBack);
      return this;
    }

    private Set<String> bringBack(Collection<StoredFile> missing) {
      List<StorageObject> copies =
          missing.stream()
              .flatMap(file -> deleted.copyOf(file).stream())
              .collect(Collectors.toList());
      Set<String> back = ConcurrentHashMap.newKeySet();
      calledOff = calledOff || (!copies.isEmpty() && !stillWanted.getAsBoolean());
      if (!calledOff && !copies.isEmpty()) {
        Parallel.forEach(
            copies,
            RESTORES_AT_ONCE,
            context.progress.start("restoring files", copies.size()),
            copy -> {
              if (restore(copy)) {
                back.add(SoftDeletes.path(copy));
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
      return check.missingFrom(metadata.currentSnapshot()).isEmpty();
    }

    /** Throws unless the current snapshot has all of its files. */
    void requireReadable(String action, String advice) {
      if (!isReadable()) {
        throw ErrorCode.TABLE_UNREADABLE.exception(
            "Cannot %s: its current snapshot lacks %s, which the bucket does not have as"
                + " soft-deleted objects either. %s %s %s",
            action,
            check.describe(metadata.currentSnapshot()),
            deleted.whyGone(check.missingFrom(metadata.currentSnapshot()).first()),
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
