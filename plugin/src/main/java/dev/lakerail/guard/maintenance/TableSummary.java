package dev.lakerail.guard.maintenance;

import dev.lakerail.guard.files.MetadataLog;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.references.ScanResult;
import dev.lakerail.guard.references.ScannedTable;
import dev.lakerail.guard.trash.TrashRecord;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileIO;

/** What a clean-up needs of a live table's metadata, which is too large to keep for each table. */
final class TableSummary {
  final TableIdentifier table;
  final String uuid;
  final String folder;
  final String metadataLocation;
  final FileIO io;
  private final MetadataLog log;

  TableSummary(TableIdentifier table, TableMetadata metadata, FileIO io) {
    this.table = table;
    this.uuid = metadata.uuid();
    this.folder = StoragePaths.folder(metadata.location());
    this.metadataLocation = metadata.metadataFileLocation();
    this.io = io;
    this.log = new MetadataLog(metadata);
  }

  /** Whether a scan's entry is this table as it was loaded, under this name. */
  boolean is(ScannedTable other) {
    return other.isLive()
        && !other.isLaterState()
        && other.table.equals(table)
        && other.uuid.equals(uuid);
  }

  /** Whether a trash record is of this table, in this state or an earlier one. */
  boolean continues(TrashRecord record) {
    return record.table().equals(table)
        && record.uuid().equals(uuid)
        && log.contains(record.metadataLocation());
  }

  /**
   * Whether the scan loaded the table in another state, or under a second name. Someone is moving
   * such a table, so this name may stand for an earlier state of it by now.
   */
  boolean mayHaveChanged(ScanResult scan) {
    return scan.liveWithUuid(uuid).stream()
        .anyMatch(other -> !is(other) || !other.metadataLocation.equals(metadataLocation));
  }
}
