package dev.lakerail.guard.files;

import java.util.Map;
import java.util.Objects;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;

/** A manifest as its manifest list describes it, or a manifest list as its snapshot does. */
public final class StoredManifest extends StoredFile {
  public static final long UNKNOWN_COUNT = -1;

  /** How many live data and delete files it leads to, or {@link #UNKNOWN_COUNT}. */
  public final long fileCount;

  StoredManifest(FileKind kind, String path, long size, long fileCount) {
    super(kind, path, size);
    this.fileCount = fileCount;
  }

  /** Snapshots from before manifest lists can't be in the service, which starts at format 2. */
  public static StoredManifest listOf(Snapshot snapshot) {
    Map<String, String> summary = Objects.requireNonNullElse(snapshot.summary(), Map.of());
    long dataFiles =
        NumberUtils.toLong(summary.get(SnapshotSummary.TOTAL_DATA_FILES_PROP), UNKNOWN_COUNT);
    long deleteFiles = NumberUtils.toLong(summary.get(SnapshotSummary.TOTAL_DELETE_FILES_PROP));
    return new StoredManifest(
        FileKind.MANIFEST_LIST,
        Objects.requireNonNull(snapshot.manifestListLocation(), "a snapshot has no manifest list"),
        UNKNOWN_SIZE,
        dataFiles < 0 ? UNKNOWN_COUNT : dataFiles + deleteFiles);
  }
}
