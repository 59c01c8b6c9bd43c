package dev.lakerail.guard.purge;

import dev.lakerail.common.Capacity;
import dev.lakerail.common.Parallel;
import dev.lakerail.common.Progress;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.AuditLog;
import dev.lakerail.guard.files.FileKind;
import dev.lakerail.guard.files.StoredFile;
import dev.lakerail.guard.rules.Plan;
import dev.lakerail.storage.CheckedDeletes;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.relocated.com.google.common.collect.Iterators;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;

/**
 * Deletes the files that a plan allows: data files, then manifests, then metadata. If a delete
 * fails, later rounds are skipped, so a retry can find the remaining files from the metadata. No
 * other class deletes a table's files.
 */
public final class Deletion {
  /** Cloud Storage throttles a bucket that is hit too hard, so this bound is for the whole JVM. */
  private static final int BATCHES_IN_FLIGHT = 16;

  /** The bucket counts files, so a small batch takes only a part of a full one's place. */
  private static final Capacity FILES_IN_FLIGHT =
      new Capacity(BATCHES_IN_FLIGHT * CheckedDeletes.BATCH_SIZE);

  private final Plan plan;
  private final List<FileIO> storages;
  private final Progress progress;
  private final Map<FileKind, Long> deleted = new ConcurrentHashMap<>();
  private final AtomicLong failed = new AtomicLong();
  private final AtomicReference<CheckedDeletes.Failure> firstFailure = new AtomicReference<>();
  private final AtomicInteger preferredStorage = new AtomicInteger();
  private volatile boolean onlyDenied = true;
  private volatile boolean wholeBatchFailed;

  private volatile boolean finished;

  /** Each storage access after the first is used once those before it have expired. */
  public Deletion(Plan plan, Progress.Factory progress, FileIO... storages) {
    this.plan = plan;
    this.storages = Arrays.stream(storages).distinct().collect(Collectors.toList());
    this.progress = progress.start("deleting files", plan.deletableCount());
  }

  /** Failed deletes are counted, not thrown. */
  public void run() {
    for (int round = 0; round <= FileKind.LAST_ROUND && failed.get() == 0; round++) {
      deleteRound(round);
    }
    finished = true;
  }

  private void deleteRound(int round) {
    Iterator<StoredFile> files =
        Iterators.filter(
            plan.files.inRound(round).iterator(),
            file -> !wholeBatchFailed && plan.mayDelete(file));
    if (round == FileKind.LAST_ROUND) {
      while (files.hasNext() && failed.get() == 0) {
        delete(List.of(files.next()));
      }
    } else if (files.hasNext()) {
      long batches = plan.deletableCount() / CheckedDeletes.BATCH_SIZE + 1;
      Parallel.forEach(
          Iterators.partition(files, CheckedDeletes.BATCH_SIZE),
          (int) Math.min(batches, BATCHES_IN_FLIGHT),
          this::delete,
          progress::show);
    }
  }

  private void delete(List<StoredFile> batch) {
    List<String> paths = Lists.transform(batch, file -> file.path);
    Map<String, CheckedDeletes.Failure> failures =
        FILES_IN_FLIGHT.use(paths.size(), () -> send(paths));
    for (StoredFile file : batch) {
      if (!failures.containsKey(file.path)) {
        deleted.merge(file.kind, 1L, Long::sum);
      }
    }
    failed.addAndGet(failures.size());
    failures.values().forEach(failure -> firstFailure.compareAndSet(null, failure));
    if (failures.size() == CheckedDeletes.BATCH_SIZE) {
      wholeBatchFailed = true;
    }
    progress.add(batch.size());
  }

  private Map<String, CheckedDeletes.Failure> send(List<String> paths) {
    try {
      int index = preferredStorage.get();
      Map<String, CheckedDeletes.Failure> failures = sendThrough(storages.get(index), paths);
      while (++index < storages.size()
          && failures.values().stream().anyMatch(CheckedDeletes.Failure::isUnauthenticated)) {
        preferredStorage.accumulateAndGet(index, Math::max);
        failures = sendThrough(storages.get(index), List.copyOf(failures.keySet()));
      }
      return failures;
    } catch (InterruptedException e) {
      throw Parallel.cancelled();
    }
  }

  private Map<String, CheckedDeletes.Failure> sendThrough(FileIO storage, List<String> paths)
      throws InterruptedException {
    Map<String, CheckedDeletes.Failure> failures = CheckedDeletes.delete(storage, paths);
    if (!failures.values().stream().allMatch(CheckedDeletes.Failure::isDenial)) {
      onlyDenied = false;
    }
    return failures;
  }

  public boolean isComplete() {
    return finished && failed.get() == 0;
  }

  /** Whether storage turned every delete away, so that the table is certainly still whole. */
  public boolean wasDeniedThroughout() {
    return finished && failed.get() > 0 && deletedCount() == 0 && onlyDenied;
  }

  /** The storage access that was used last. */
  FileIO storage() {
    return storages.get(preferredStorage.get());
  }

  public Map<FileKind, Long> deleted() {
    return deleted;
  }

  public long deletedCount() {
    return deleted.values().stream().mapToLong(Long::longValue).sum();
  }

  public void count(AuditLog.Line line) {
    count(List.of(this), line);
  }

  public String describeFailure() {
    return String.format(
        Locale.ROOT,
        "%s of %s deleted, %s failed and %s not tried. The first failure: %s",
        Text.number(deletedCount()),
        Text.count(plan.deletableCount(), "file"),
        Text.number(failed.get()),
        Text.number(plan.deletableCount() - deletedCount() - failed.get()),
        finished ? firstFailure.get() : "the statement was cancelled");
  }

  /** Puts the counts of several deletions, which are all of one table, into its audit line. */
  public static void count(List<Deletion> deletions, AuditLog.Line line) {
    line.counts(
        deletions.stream().mapToLong(Deletion::deletedCount).sum(),
        deletions.stream().mapToLong(deletion -> deletion.plan.keptCount()).sum(),
        deletions.stream().mapToLong(deletion -> deletion.failed.get()).sum());
  }
}
