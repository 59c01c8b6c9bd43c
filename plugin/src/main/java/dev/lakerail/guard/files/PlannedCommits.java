package dev.lakerail.guard.files;

import java.util.function.Consumer;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.LocationUtil;

/**
 * Lets Iceberg's own operations plan a change, which the caller then commits with its own
 * assertions.
 */
public final class PlannedCommits {
  private PlannedCommits() {}

  /**
   * Returns the metadata with the work's commits among its changes. The work may write manifests.
   */
  public static TableMetadata of(TableMetadata base, FileIO io, Consumer<Table> work) {
    TableOperations operations =
        new StaticTableOperations(base, io, null) {
          private TableMetadata planned = base;

          @Override
          public TableMetadata current() {
            return planned;
          }

          @Override
          public TableMetadata refresh() {
            return planned;
          }

          @Override
          public void commit(TableMetadata unused, TableMetadata updated) {
            planned = updated;
          }

          @Override
          public String metadataFileLocation(String fileName) {
            return LocationUtil.stripTrailingSlash(base.location()) + "/metadata/" + fileName;
          }
        };
    work.accept(new BaseTable(operations, base.location(), report -> {}));
    return operations.current();
  }
}
