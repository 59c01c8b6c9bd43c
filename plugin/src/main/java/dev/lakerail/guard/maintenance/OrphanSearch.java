package dev.lakerail.guard.maintenance;

import java.time.Instant;
import java.util.Iterator;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Function;
import org.apache.iceberg.Snapshot;
import org.jspecify.annotations.Nullable;

/** Where to look for orphans, and how old they must be. */
public final class OrphanSearch {
  final Instant olderThan;
  @Nullable String location;
  @Nullable Function<String, Iterator<String>> fileList;
  BiPredicate<String, String> isSameStorage = (referenced, listed) -> true;

  /** Snapshots that expired before this clean-up, and whose files go whatever their age. */
  List<Snapshot> expiredEarlier = List.of();

  /** Whether the files that are too young to be orphans are counted. */
  boolean countsYoung;

  public OrphanSearch(Instant olderThan) {
    this.olderThan = olderThan;
  }

  /** Searches this folder in place of the table's {@code data/} and {@code metadata/}. */
  public OrphanSearch in(String folder) {
    location = folder;
    return this;
  }

  /** Takes the old files from the caller, who is given the location, and lists nothing. */
  public OrphanSearch among(Function<String, Iterator<String>> oldFilesUnder) {
    fileList = oldFilesUnder;
    return this;
  }

  /**
   * Judges a listed file whose path the table references under another scheme or bucket. The test
   * gets both locations, and may throw. By default such a file is kept.
   */
  public OrphanSearch comparingPrefixesBy(BiPredicate<String, String> test) {
    isSameStorage = test;
    return this;
  }
}
