package dev.lakerail.storage;

import com.google.cloud.storage.BlobId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.jspecify.annotations.Nullable;

/**
 * Deletes files and says which of them failed. {@code GCSFileIO.deleteFiles} discards each object's
 * result, and Google's client retries neither a delete nor a part of a batch.
 */
public final class CheckedDeletes {
  /** The most calls that Cloud Storage takes in one batch. */
  public static final int BATCH_SIZE = 100;

  private CheckedDeletes() {}

  /**
   * Deletes one batch at the pace that the bucket accepts, and returns the failures by path. A file
   * that is already gone is no failure. Throttled deletes are retried while the bucket makes
   * progress.
   */
  public static Map<String, Failure> delete(FileIO io, List<String> paths)
      throws InterruptedException {
    return io instanceof RenewingFileIO && !paths.isEmpty()
        ? deleteInBatch((RenewingFileIO) io, paths)
        : deleteOneByOne(io, paths);
  }

  private static Map<String, Failure> deleteInBatch(RenewingFileIO io, List<String> paths)
      throws InterruptedException {
    // The files of one table share a bucket and a token, so the first one's client serves all.
    String first = paths.get(0);
    WritePacer pacer = WritePacer.of(RenewingFileIO.blob(first).getBucket());
    WritePacer.Backoff backoff = pacer.backoff();
    Map<String, Failure> failures = new LinkedHashMap<>();
    boolean renewed = false;

    List<String> open = paths;
    while (!open.isEmpty()) {
      pacer.awaitTurn(open.size());
      List<BlobId> objects = Lists.transform(open, RenewingFileIO::blob);
      List<DeleteBatch.Answer> answers = DeleteBatch.delete(io.requests(first), objects);
      pacer.record(
          (int) answers.stream().filter(DeleteBatch.Answer::isDeleted).count(),
          (int) answers.stream().filter(answer -> HttpStatus.isThrottled(answer.status)).count());
      for (int i = 0; i < open.size(); i++) {
        DeleteBatch.Answer answer = answers.get(i);
        failures.compute(
            open.get(i),
            (path, earlier) ->
                answer.isDeleted()
                    ? null
                    : new Failure(path, answer.status, answer.message, earlier));
      }

      open = pathsOf(failures, failure -> HttpStatus.isTransient(failure.status));
      if (!open.isEmpty() && !backoff.pause()) {
        break;
      }
      List<String> unauthenticated = pathsOf(failures, Failure::isUnauthenticated);
      if (!renewed && !unauthenticated.isEmpty()) {
        renewed = true;
        if (io.requests(first).renewToken()) {
          open.addAll(unauthenticated);
        }
      }
    }
    return failures;
  }

  private static List<String> pathsOf(Map<String, Failure> failures, Predicate<Failure> chosen) {
    return failures.values().stream()
        .filter(chosen)
        .map(failure -> failure.path)
        .collect(Collectors.toCollection(ArrayList::new));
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
        failures.put(
            path, new Failure(path, HttpStatus.of(e), String.valueOf(e.getMessage()), null));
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

    private Failure(String path, int status, String message, @Nullable Failure earlier) {
      this.path = path;
      this.status = status;
      this.message = message.replaceAll("\\s+", " ");
      this.repeated = earlier != null && !earlier.isDenial();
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
