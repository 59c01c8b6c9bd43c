package dev.lakerail.guard.files;

import org.jspecify.annotations.Nullable;

/** A count of files, with their bytes where all are known, and one of them as an example. */
public final class Tally {
  private long count;
  private long bytes;
  private boolean sized = true;
  private @Nullable String example;

  public static Tally of(long count, long bytes) {
    Tally tally = new Tally();
    tally.count = count;
    tally.bytes = bytes;
    return tally;
  }

  public synchronized void add(String path, long size) {
    count++;
    bytes += Math.max(0, size);
    sized &= size != StoredFile.UNKNOWN_SIZE;
    if (example == null) {
      example = path;
    }
  }

  public synchronized long count() {
    return count;
  }

  public synchronized @Nullable Long bytes() {
    return sized ? bytes : null;
  }

  public synchronized @Nullable String example() {
    return example;
  }

  /** The bytes of the files whose size is known. */
  public synchronized long knownBytes() {
    return bytes;
  }

  public synchronized void addAll(Tally other) {
    count += other.count;
    bytes += other.bytes;
    sized &= other.sized;
    example = example == null ? other.example : example;
  }
}
