package dev.lakerail.guard;

import org.jspecify.annotations.Nullable;

/** A count of files, with their bytes where all are known, and one of them as an example. */
final class Tally {
  private long count;
  private long bytes;
  private boolean sized = true;
  private @Nullable String example;

  synchronized void add(String path, long size) {
    count++;
    bytes += size;
    sized &= size != StoredFile.UNKNOWN_SIZE;
    if (example == null) {
      example = path;
    }
  }

  synchronized long count() {
    return count;
  }

  synchronized @Nullable Long bytes() {
    return sized ? bytes : null;
  }

  synchronized @Nullable String example() {
    return example;
  }
}
