package dev.lakerail.storage;

import com.google.api.client.util.DateTime;
import com.google.api.services.storage.model.StorageObject;
import dev.lakerail.common.ErrorCode;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Lists and restores the objects that Cloud Storage keeps after a delete or an overwrite.
 * Thread-safe. Its errors name the permission that the caller lacks.
 */
public interface SoftDeletes {
  /** A FileIO that can reach soft-deleted objects. */
  interface Source {
    SoftDeletes softDeletes();
  }

  /** The storage access has to be the caller's own, since a vended token may not restore. */
  static SoftDeletes of(FileIO io) {
    if (!(io instanceof Source)) {
      throw ErrorCode.RECOVERY_UNSUPPORTED.exception(
          "Cannot look for deleted files through %s. Nothing was changed. Run the statement in a"
              + " session whose catalog does not set io-impl.",
          io.getClass().getName());
    }
    return ((Source) io).softDeletes();
  }

  static boolean isInCloudStorage(String path) {
    return path.startsWith("gs://");
  }

  static String path(StorageObject object) {
    return "gs://" + object.getBucket() + "/" + object.getName();
  }

  static Instant instant(DateTime time) {
    return Instant.ofEpochMilli(time.getValue());
  }

  /** How long the bucket of this path keeps deleted objects. Zero if soft delete is off. */
  Duration window(String path);

  /** The live generation of an object. */
  Optional<StorageObject> live(String path);

  /** Gives the live objects under a prefix whose whole names match the glob. */
  void listLive(String prefix, String glob, Consumer<StorageObject> objects);

  /**
   * Gives every soft-deleted generation under a prefix, by name and then oldest first.
   *
   * @return false if the bucket has soft delete off
   */
  boolean listDeleted(String prefix, @Nullable String glob, Consumer<StorageObject> objects);

  /** Whether object versioning has kept an old version of any object under the prefix. */
  boolean hasNoncurrentVersions(String prefix);

  /**
   * Makes a soft-deleted object live again. An object that another client has written meanwhile
   * stays.
   *
   * @param replaced the live generation that is to give way, and is then soft-deleted. 0 for none
   * @return whether the name has a live generation other than that one now
   */
  boolean restore(StorageObject copy, long replaced);
}
