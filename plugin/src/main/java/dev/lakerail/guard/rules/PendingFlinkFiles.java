package dev.lakerail.guard.rules;

import dev.lakerail.guard.files.SinkPositions;
import dev.lakerail.guard.files.StoragePaths;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileInfo;
import org.jspecify.annotations.Nullable;

/**
 * The files that a stopped Flink job may commit when it starts again. Only its checkpoint names
 * them, so they look like orphans. They are its temporary manifests, and the data files that were
 * written within a day of such a manifest or of its last commit.
 */
public final class PendingFlinkFiles {
  /** Subtask, attempt, checkpoint and file count, with which Iceberg's Flink sink ends a name. */
  private static final Pattern MANIFEST =
      Pattern.compile("-\\d{5}-\\d+-\\d+-\\d{5,}(-[^/]+)?\\.avro$");

  private static final long DAY = Duration.ofDays(1).toMillis();

  private final Set<String> manifests = new HashSet<>();
  private final NavigableSet<Long> times = new TreeSet<>();
  private final String metadataFolder;

  public PendingFlinkFiles(TableMetadata table, List<FileInfo> metadataFiles, Instant now) {
    this.metadataFolder = StoragePaths.folder(table.location()) + "metadata/";
    table.refs().values().stream()
        .filter(SnapshotRef::isBranch)
        .forEach(branch -> times.addAll(SinkPositions.of(table, branch).flinkCommitTimes(now)));
    long oldest = now.minus(SinkPositions.LIFETIME).toEpochMilli();
    for (FileInfo file : metadataFiles) {
      if (file.createdAtMillis() > oldest && MANIFEST.matcher(file.location()).find()) {
        manifests.add(StoragePaths.normalize(file.location()));
        times.add(file.createdAtMillis());
      }
    }
  }

  /** {@code createdAt} is null if it is not known. */
  public boolean mayInclude(String normalizedPath, @Nullable Long createdAt) {
    if (times.isEmpty() || normalizedPath.startsWith(metadataFolder)) {
      return manifests.contains(normalizedPath);
    }
    return createdAt == null || !times.subSet(createdAt - DAY, createdAt + DAY).isEmpty();
  }
}
