package dev.lakerail.check;

import dev.lakerail.common.Text;
import dev.lakerail.storage.SoftDeletes;
import java.time.Duration;
import java.util.Optional;
import org.apache.iceberg.io.FileIO;

/** Reports how long the bucket keeps deleted objects, which is how long a purge can be undone. */
final class SoftDeleteCheck {
  private SoftDeleteCheck() {}

  static void run(FileIO callerStorage, Optional<String> folder, Findings findings) {
    if (!(callerStorage instanceof SoftDeletes.Source)
        || folder.filter(SoftDeletes::isInCloudStorage).isEmpty()) {
      findings.skip(Check.SOFT_DELETE, "No bucket was found that this io-impl can ask.");
      return;
    }
    Duration window;
    try {
      window = SoftDeletes.of(callerStorage).window(folder.get());
    } catch (RuntimeException e) {
      findings.skip(
          Check.SOFT_DELETE,
          "The bucket's settings could not be read. That needs storage.buckets.get, which"
              + " roles/storage.bucketViewer has. Recovery itself does not need it.");
      return;
    }
    if (window.isZero()) {
      findings.warn(
          Check.SOFT_DELETE,
          "The bucket of " + folder.get() + " has soft delete off, so a purge can't be undone.",
          "Turn it on with gcloud storage buckets update --soft-delete-duration=7d, or set"
              + " lakerail.purge.grace.");
    } else {
      findings.ok(
          Check.SOFT_DELETE,
          "The bucket of "
              + folder.get()
              + " keeps deleted files for "
              + Text.count(window.toDays(), "day")
              + ", so a purge can be undone for that long.");
    }
  }
}
