package dev.lakerail.guard.history;

import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.relocated.com.google.common.collect.Sets;
import org.jspecify.annotations.Nullable;

/**
 * Gives a table an earlier schema, partitioning and sort order. Each method returns metadata whose
 * {@code changes()} do that, and throws what Iceberg's builder throws if it does not allow it.
 */
final class Layout {
  private Layout() {}

  /**
   * @param writtenSpecId the spec of the snapshot's newest files, for a state that lacks its own
   */
  static TableMetadata of(TableState old, TableMetadata table, @Nullable Integer writtenSpecId) {
    Schema schema = RestoredSchema.of(old.schema, table);
    // The builder finds the schema, spec and order among the table's, or adds them again if an
    // expiry has cleaned them up.
    return withSchema(schema, old, table)
        .setDefaultPartitionSpec(
            old.spec != null ? old.spec : likelySpec(table, schema, writtenSpecId))
        .setDefaultSortOrder(old.order != null ? old.order : likelyOrder(table, schema))
        .build();
  }

  static TableMetadata schemaOnly(TableState old, TableMetadata table) {
    return withSchema(RestoredSchema.withLaterColumns(old.schema, table), old, table).build();
  }

  private static TableMetadata.Builder withSchema(
      Schema schema, TableState old, TableMetadata table) {
    TableMetadata.Builder builder = TableMetadata.buildFrom(table);
    if (schema.sameSchema(table.schema())) {
      return builder;
    }
    Map<String, String> present = table.properties();
    Map<String, String> properties = ColumnProperties.follow(TableState.of(table), old, schema);
    Set<String> removed = Set.copyOf(Sets.difference(present.keySet(), properties.keySet()));
    properties.entrySet().removeAll(present.entrySet());
    return builder
        .setCurrentSchema(schema, table.lastColumnId())
        .removeProperties(removed)
        .setProperties(properties);
  }

  private static PartitionSpec likelySpec(
      TableMetadata table, Schema schema, @Nullable Integer writtenSpecId) {
    return Stream.of(writtenSpecId == null ? null : table.spec(writtenSpecId), table.spec())
        .filter(spec -> spec != null && fits(spec, schema))
        .findFirst()
        .orElse(PartitionSpec.unpartitioned());
  }

  static boolean fits(PartitionSpec spec, Schema schema) {
    return spec.fields().stream().allMatch(field -> schema.findField(field.sourceId()) != null);
  }

  private static SortOrder likelyOrder(TableMetadata table, Schema schema) {
    return table.sortOrder().fields().stream()
            .allMatch(field -> schema.findField(field.sourceId()) != null)
        ? table.sortOrder()
        : SortOrder.unsorted();
  }
}
