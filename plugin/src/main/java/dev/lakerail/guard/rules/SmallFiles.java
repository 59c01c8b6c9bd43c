package dev.lakerail.guard.rules;

import dev.lakerail.guard.files.Tally;
import dev.lakerail.names.Names;
import java.util.Optional;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.util.SnapshotUtil;

/** Tells from the snapshots' summaries whether a table would gain from compaction. */
public final class SmallFiles {
  private static final int FEWEST_FILES = 100;
  private static final int FEWEST_APPENDS = 10;

  /** A file is small below this part of the table's target size. */
  private static final int SMALL = 16;

  private SmallFiles() {}

  /** All of the table's data files, if they are many, and small on average. */
  public static Optional<Tally> find(TableMetadata table) {
    Snapshot current = table.currentSnapshot();
    if (current == null) {
      return Optional.empty();
    }
    long files = count(current, SnapshotSummary.TOTAL_DATA_FILES_PROP);
    long bytes = count(current, SnapshotSummary.TOTAL_FILE_SIZE_PROP);
    long target =
        NumberUtils.toLong(
            table.property(TableProperties.WRITE_TARGET_FILE_SIZE_BYTES, ""),
            TableProperties.WRITE_TARGET_FILE_SIZE_BYTES_DEFAULT);
    boolean gains =
        files >= FEWEST_FILES
            && bytes / files < target / SMALL
            && (table.spec().isUnpartitioned() || hasManyAppendsSinceCompaction(table));
    return gains ? Optional.of(Tally.of(files, bytes)) : Optional.empty();
  }

  /** A summary does not count partitions, and each may hold one small file that can't be merged. */
  private static boolean hasManyAppendsSinceCompaction(TableMetadata table) {
    int appends = 0;
    long files = 0;
    for (Snapshot snapshot :
        SnapshotUtil.ancestorsOf(table.currentSnapshot().snapshotId(), table::snapshot)) {
      if (DataOperations.APPEND.equals(snapshot.operation())) {
        appends++;
        files += count(snapshot, SnapshotSummary.ADDED_FILES_PROP);
      } else if (DataOperations.REPLACE.equals(snapshot.operation())
          && count(snapshot, SnapshotSummary.DELETED_FILES_PROP) > 0) {
        break;
      }
    }
    return appends >= FEWEST_APPENDS && files >= FEWEST_FILES;
  }

  public static String cure(Names names, TableIdentifier table) {
    return names.call("rewrite_data_files", table);
  }

  private static long count(Snapshot snapshot, String key) {
    return snapshot.summary() == null ? 0 : NumberUtils.toLong(snapshot.summary().get(key));
  }
}
