package dev.lakerail.guard.history;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.MappedFields;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.relocated.com.google.common.collect.Maps;
import org.apache.iceberg.relocated.com.google.common.collect.Sets;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Makes the table properties that name columns follow a restored schema. */
final class ColumnProperties {
  /** Metrics, bloom filters and Parquet's statistics, as in write.metadata.metrics.column.id. */
  private static final Pattern OF_COLUMN = Pattern.compile("(write\\..*?\\.column\\.)(.+)");

  private ColumnProperties() {}

  /** All of the table's properties, as they should be with the restored schema. */
  static Map<String, String> follow(TableState present, TableState old, Schema restored) {
    Map<String, String> properties = new HashMap<>(present.properties);
    properties.keySet().removeIf(key -> OF_COLUMN.matcher(key).matches());
    // A column that is there now keeps its present settings. One that comes back has its old ones.
    copy(old, restored, id -> present.schema.findField(id) == null, properties);
    copy(present, restored, id -> true, properties);

    MappedFields oldMapping = mapping(old);
    MappedFields presentMapping = mapping(present);
    if (oldMapping != null || presentMapping != null) {
      properties.put(
          TableProperties.DEFAULT_NAME_MAPPING,
          NameMappingParser.toJson(NameMapping.of(merge(oldMapping, presentMapping, restored))));
    }
    return properties;
  }

  private static void copy(
      TableState from, Schema restored, Predicate<Integer> wanted, Map<String, String> into) {
    from.properties.forEach(
        (key, value) -> {
          Matcher parts = OF_COLUMN.matcher(key);
          Types.NestedField column = parts.matches() ? from.schema.findField(parts.group(2)) : null;
          if (column != null && wanted.test(column.fieldId())) {
            // The name is kept where it fits, because a field in a list has two spellings.
            Types.NestedField named = restored.findField(parts.group(2));
            String name =
                named != null && named.fieldId() == column.fieldId()
                    ? parts.group(2)
                    : restored.findColumnName(column.fieldId());
            if (name != null) {
              into.put(parts.group(1) + name, value);
            }
          }
        });
  }

  private static @Nullable MappedFields mapping(TableState state) {
    String json = state.properties.get(TableProperties.DEFAULT_NAME_MAPPING);
    return json == null ? null : NameMappingParser.fromJson(json).asMappedFields();
  }

  /**
   * Files that were imported name their columns, and the mapping gives each name one id. A restored
   * column gets back the names that it had. Other names stay, for files that were imported since.
   */
  private static MappedFields merge(
      @Nullable MappedFields old, @Nullable MappedFields present, Schema restored) {
    Map<Integer, MappedField> then = byId(old);
    Map<Integer, MappedField> now = byId(present);
    Map<String, Integer> owners = new LinkedHashMap<>();
    for (MappedField field : (old != null ? then : now).values()) {
      Types.NestedField column = restored.findField(field.id());
      if (column != null) {
        (old != null ? field.names() : Set.of(column.name()))
            .forEach(name -> owners.putIfAbsent(name, field.id()));
      }
    }
    Stream.concat(now.values().stream(), then.values().stream())
        .forEach(field -> field.names().forEach(name -> owners.putIfAbsent(name, field.id())));

    List<MappedField> merged = new ArrayList<>();
    for (int id : Sets.union(then.keySet(), now.keySet())) {
      MappedFields oldNested = nested(then.get(id));
      MappedFields presentNested = nested(now.get(id));
      merged.add(
          MappedField.of(
              id,
              Maps.filterValues(owners, owner -> owner == id).keySet(),
              oldNested == null && presentNested == null
                  ? null
                  : merge(oldNested, presentNested, restored)));
    }
    return MappedFields.of(merged);
  }

  private static Map<Integer, MappedField> byId(@Nullable MappedFields fields) {
    Map<Integer, MappedField> byId = new LinkedHashMap<>();
    if (fields != null) {
      fields.fields().stream()
          .filter(field -> field.id() != null)
          .forEach(field -> byId.put(field.id(), field));
    }
    return byId;
  }

  private static @Nullable MappedFields nested(@Nullable MappedField field) {
    return field == null ? null : field.nestedMapping();
  }
}
