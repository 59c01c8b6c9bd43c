package dev.lakerail.guard.recovery;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;

/**
 * A table in the trash, opened from its metadata file. It refuses every commit, write and delete.
 */
@SuppressWarnings("serial") // Iceberg sends executors a SerializableTable in its place.
public final class DroppedTable extends BaseTable {
  private DroppedTable(String name, TableMetadata metadata, FileIO io) {
    super(new Operations(name, metadata, new ReadOnlyFileIO(io, name)), name);
  }

  /** No token is vended for a dropped table, so the storage access is the caller's own. */
  public static Table open(TrashRecord record, FileIO io, Names names) {
    String table = names.table(record.table());
    TableMetadata metadata =
        record.isBeingPurged()
            ? null
            : MetadataFiles.metadata(io, record.metadataLocation()).orElse(null);
    if (metadata == null) {
      throw ErrorCode.TABLE_UNREADABLE.exception(
          "Cannot read dropped table %1$s: %2$s. UNDROP TABLE %1$s FROM STORAGE WITH ID %3$s brings"
              + " it back while the bucket keeps its deleted files.",
          table,
          record.isBeingPurged() ? "it is half purged" : "its metadata file is gone",
          Names.literal(record.id()));
    } else if (!metadata.uuid().equals(record.uuid())) {
      throw ErrorCode.RECORD_MISMATCH.exception(
          "Cannot read dropped table %s: its record points to the metadata file of another table.",
          table);
    }
    // Spark tells tables apart by this name, so it holds the drop's id.
    return new DroppedTable(table + ".dropped_" + record.id(), metadata, io);
  }

  public static RuntimeException readOnly(String name) {
    return ErrorCode.DROPPED_READ_ONLY.exception(
        "Cannot change %s: that name only reads a table in the trash. Nothing was changed. Run"
            + " UNDROP TABLE to change the table, or PURGE DROPPED TABLE to delete it.",
        name);
  }

  /** Iceberg's clean-up actions swallow failed deletes, but do not start on such a table. */
  @Override
  public Map<String, String> properties() {
    Map<String, String> properties = new HashMap<>(super.properties());
    properties.put(TableProperties.GC_ENABLED, "false");
    return properties;
  }

  private static final class Operations extends StaticTableOperations {
    private final String name;

    Operations(String name, TableMetadata metadata, FileIO io) {
      super(metadata, io);
      this.name = name;
    }

    @Override
    public void commit(TableMetadata base, TableMetadata metadata) {
      throw readOnly(name);
    }

    @Override
    public String metadataFileLocation(String fileName) {
      throw readOnly(name);
    }

    @Override
    public LocationProvider locationProvider() {
      return LocationProviders.locationsFor(current().location(), current().properties());
    }
  }
}
