package dev.lakerail.storage;

import com.google.cloud.BatchResult;
import com.google.cloud.storage.BlobId;
import com.google.cloud.storage.Storage;
import com.google.cloud.storage.StorageBatch;
import com.google.cloud.storage.StorageException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;

/**
 * Deletes files and says which of them failed. {@code GCSFileIO.deleteFiles} discards each object's
 * result, and Google's client retries neither a delete nor a part of a batch.
 */
public final class CheckedDeletes {
  /** The most calls that Cloud Storage takes in one batch. */
  public static final int BATCH_SIZE = 100;

  private static final int ATTEMPTS = 6;
  private static final long FIRST_PAUSE_MILLIS = 250;

  private static final Set<Integer> WORTH_RETRYING =
      Set.of(HttpStatus.NONE, 408, 429, 500, 502, 503, 504);

  private CheckedDeletes() {}

  /** Deletes one batch, and returns the failures by path. A file that is already gone is none. */
  public static Map<String, Failure> delete(FileIO io, List<String> paths)
      throws InterruptedException {
    if (!(io instanceof RenewingFileIO)) {
      return deleteOneByOne(io, paths);
    }
    RenewingFileIO gcs = (RenewingFileIO) io;
    List<Integer> statuses =
        QuickBatch.delete(
            gcs.client(paths.get(0)).getOptions(),
            Lists.transform(paths, CheckedDeletes::blob),
            gcs.userProject());
    List<String> unconfirmed = new ArrayList<>();
    for (int i = 0; i < paths.size(); i++) {
      if (statuses.get(i) / 100 != 2) {
        unconfirmed.add(paths.get(i));
      }
    }
    return deleteWithGooglesClient(
        gcs, unconfirmed, statuses.stream().anyMatch(WORTH_RETRYING::contains) ? 1 : 0);
  }

  /** It has the last word on all that the quick batch did not delete, and words the failures. */
  private static Map<String, Failure> deleteWithGooglesClient(
      RenewingFileIO io, List<String> paths, int firstAttempt) throws InterruptedException {
    Map<String, Failure> failures = new LinkedHashMap<>();
    List<String> open = paths;
    for (int attempt = firstAttempt; attempt < ATTEMPTS && !open.isEmpty(); attempt++) {
      if (attempt > 0) {
        long pause = FIRST_PAUSE_MILLIS << (attempt - 1);
        Thread.sleep(pause + ThreadLocalRandom.current().nextLong(pause));
      }
      open.forEach(failures::remove);
      boolean repeated = attempt > 0;
      sendBatch(io, open)
          .forEach((path, cause) -> failures.put(path, new Failure(path, cause, repeated)));
      open =
          failures.values().stream()
              .filter(failure -> WORTH_RETRYING.contains(failure.status))
              .map(failure -> failure.path)
              .collect(Collectors.toList());
    }
    return failures;
  }

  /** The files of one table share a token, so the first one's client serves all. */
  private static Map<String, RuntimeException> sendBatch(RenewingFileIO io, List<String> paths) {
    Map<String, RuntimeException> failures = new LinkedHashMap<>();
    Storage.BlobSourceOption[] options =
        io.userProject().stream()
            .map(Storage.BlobSourceOption::userProject)
            .toArray(Storage.BlobSourceOption[]::new);
    Map<String, BatchResult<Boolean, StorageException>> results = new LinkedHashMap<>();
    try {
      StorageBatch batch = io.client(paths.get(0)).batch();
      paths.forEach(path -> results.put(path, batch.delete(blob(path), options)));
      batch.submit();
    } catch (RuntimeException e) {
      paths.forEach(path -> failures.put(path, e));
      return failures;
    }
    results.forEach(
        (path, result) -> {
          try {
            result.get();
          } catch (RuntimeException e) {
            failures.put(path, e);
          }
        });
    return failures;
  }

  /** The object's name is kept to the letter; only the scheme and the bucket know no case. */
  private static BlobId blob(String path) {
    int bucket = path.indexOf("://") + "://".length();
    int slash = path.indexOf('/', bucket);
    return BlobId.of(
        path.substring(bucket, slash).toLowerCase(Locale.ROOT), path.substring(slash + 1));
  }

  /**
   * {@code HadoopFileIO} reports no failed delete either, so each file is looked for afterwards.
   */
  private static Map<String, Failure> deleteOneByOne(FileIO io, List<String> paths) {
    Map<String, Failure> failures = new LinkedHashMap<>();
    for (String path : paths) {
      try {
        io.deleteFile(path);
        if (io.newInputFile(path).exists()) {
          throw new IllegalStateException("the file is still there");
        }
      } catch (RuntimeException e) {
        failures.put(path, new Failure(path, e, false));
      }
    }
    return failures;
  }

  /** Why one file was not deleted. */
  public static final class Failure {
    private final String path;
    private final int status;
    private final String message;

    /** An earlier try may have deleted the file, and lost its answer. */
    private final boolean repeated;

    private Failure(String path, RuntimeException cause, boolean repeated) {
      this.repeated = repeated;
      this.path = path;
      this.status = HttpStatus.of(cause);
      this.message = String.valueOf(cause.getMessage()).replaceAll("\\s+", " ");
    }

    public boolean isUnauthenticated() {
      return status == 401;
    }

    /** Whether the delete certainly did not happen. */
    public boolean isDenial() {
      return !repeated && (status == 401 || status == 403);
    }

    @Override
    public String toString() {
      return path + ": " + (status == HttpStatus.NONE ? "" : "HTTP " + status + " ") + message;
    }
  }
}
