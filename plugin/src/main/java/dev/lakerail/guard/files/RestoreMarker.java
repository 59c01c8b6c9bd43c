package dev.lakerail.guard.files;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;

/**
 * An empty snapshot outside main, under a tag, which keeps files that a commit has put back.
 *
 * <p>Where all snapshots are on main, Iceberg's Java {@code expireSnapshots()} deletes each file
 * that an expired commit removed, even if a later commit put it back (IncrementalFileCleanup, up to
 * Iceberg 1.12 at least). Any snapshot outside main makes it check what is still referenced.
 */
public final class RestoreMarker {
  public static final String TAG = "lakerail-restored";
  private static final String KEY = "lakerail.marker";

  private RestoreMarker() {}

  /** Adds a new marker, and moves the tag to it. */
  public static TableMetadata addTo(TableMetadata table, FileIO io) {
    Map<String, String> summary = NewSnapshot.totalsOf(null);
    summary.put(KEY, "true");
    Snapshot marker =
        new NewSnapshot(table, io, null).write(DataOperations.REPLACE, List.of(), summary);
    return TableMetadata.buildFrom(table)
        .addSnapshot(marker)
        .setRef(
            TAG, SnapshotRef.tagBuilder(marker.snapshotId()).maxRefAgeMs(Long.MAX_VALUE).build())
        .build();
  }

  /** A marker has no rows, and was never a state of the table. */
  public static boolean is(Snapshot snapshot) {
    return snapshot.summary() != null && snapshot.summary().containsKey(KEY);
  }

  /** Whether the commits that removed the files are all gone, so that the marker can go too. */
  public static boolean isSpent(Snapshot marker, Collection<Snapshot> others) {
    return others.stream()
        .noneMatch(other -> other.sequenceNumber() < marker.sequenceNumber() && !is(other));
  }
}
