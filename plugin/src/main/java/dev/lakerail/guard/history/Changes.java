package dev.lakerail.guard.history;

import dev.lakerail.common.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Puts the difference between two states of a table into words. */
final class Changes {
  static final String CREATE = "create";
  static final String REPLACE = "replace table";
  static final String RESTORE = "restore";
  static final String REVERT = "revert";
  static final String ALTER = "alter";

  private Changes() {}

  /**
   * Names a commit. Iceberg does not record a REPLACE, but only a REPLACE cuts a table off from its
   * current snapshot.
   *
   * @param returns whether the new state's snapshot has been current before
   */
  static String operation(TableState before, TableState after, boolean returns) {
    if (before.hasSameSnapshot(after)) {
      return ALTER;
    } else if (returns) {
      return RESTORE;
    } else if (after.snapshot == null) {
      return REPLACE;
    }
    boolean startsAgain =
        after.snapshot.parentId() == null
            && Summaries.get(after.snapshot, Summaries.RESTORE) == null
            && (before.snapshot != null || !before.schema.sameSchema(after.schema));
    return startsAgain ? REPLACE : operation(after.snapshot);
  }

  /** Iceberg calls a compaction "replace", which would be mistaken for the statement. */
  static String operation(Snapshot snapshot) {
    if (Summaries.isRevert(snapshot)) {
      return REVERT;
    } else if (Summaries.get(snapshot, Summaries.RESTORE) != null) {
      return RESTORE;
    }
    return DataOperations.REPLACE.equals(snapshot.operation())
        ? "rewrite"
        : Objects.requireNonNullElse(snapshot.operation(), "write");
  }

  static String describe(TableState before, TableState after) {
    List<String> changes = new ArrayList<>();
    if (!before.hasSameSnapshot(after)) {
      changes.add(rows(before, after));
    }
    if (!before.schema.sameSchema(after.schema)) {
      changes.addAll(columns(before.schema, after.schema));
    }
    if (after.spec != null && !before.hasSameSpec(after)) {
      changes.add(partitioning(after.spec, after.schema));
    }
    if (after.order != null && !before.hasSameOrder(after)) {
      changes.add(sorting(after.order, after.schema));
    }
    return String.join("; ", changes);
  }

  private static String rows(TableState before, TableState after) {
    boolean follows =
        after.snapshot != null && Objects.equals(after.snapshot.parentId(), before.snapshotId());
    List<String> parts = new ArrayList<>();
    if (follows) {
      addCount(parts, after.count("added-records"), "record", "added");
      addCount(parts, after.count("deleted-records"), "record", "removed");
      addCount(parts, after.count("added-position-deletes"), "position delete", "added");
      addCount(parts, after.count("added-equality-deletes"), "equality delete", "added");
    }
    if (!parts.isEmpty()) {
      return String.join(", ", parts);
    }
    Long from = before.records();
    Long to = after.records();
    return from == null || to == null
        ? "another snapshot"
        : "from " + Text.number(from) + " to " + Text.count(to, "record");
  }

  static String records(long added, long removed) {
    List<String> parts = new ArrayList<>();
    addCount(parts, added, "record", "added");
    addCount(parts, removed, "record", "removed");
    return parts.isEmpty() ? "no record" : String.join(", ", parts);
  }

  private static void addCount(List<String> parts, @Nullable Long count, String noun, String verb) {
    if (count != null && count > 0) {
      parts.add(Text.count(count, noun) + " " + verb);
    }
  }

  /** Columns are matched by id, so a column that was dropped and added again shows as both. */
  static List<String> columns(Schema before, Schema after) {
    List<String> changes = new ArrayList<>();
    addColumns(changes, "dropped", onlyIn(before, after));
    addColumns(changes, "added", onlyIn(after, before));
    for (int id : new TreeSet<>(TypeUtil.indexById(after.asStruct()).keySet())) {
      Types.NestedField old = before.findField(id);
      Types.NestedField now = after.findField(id);
      if (old != null && !old.name().equals(now.name())) {
        changes.add(
            "renamed column " + before.findColumnName(id) + " to " + after.findColumnName(id));
      }
      if (old != null && now.type().isPrimitiveType() && !old.type().equals(now.type())) {
        changes.add("changed column " + after.findColumnName(id) + " to " + now.type());
      }
    }
    return changes.isEmpty() ? List.of("changed the order or the details of columns") : changes;
  }

  private static void addColumns(List<String> changes, String verb, List<String> names) {
    if (!names.isEmpty()) {
      changes.add(verb + " " + columns(names));
    }
  }

  static String columns(List<String> names) {
    return (names.size() == 1 ? "column " : "columns ") + String.join(", ", names);
  }

  /** The fields of a struct that is itself new are left out. */
  private static List<String> onlyIn(Schema schema, Schema other) {
    Map<Integer, Integer> parents = TypeUtil.indexParents(schema.asStruct());
    return TypeUtil.indexById(schema.asStruct()).keySet().stream()
        .filter(id -> other.findField(id) == null)
        .filter(id -> !parents.containsKey(id) || other.findField(parents.get(id)) != null)
        .sorted()
        .map(schema::findColumnName)
        .collect(Collectors.toList());
  }

  private static String partitioning(PartitionSpec spec, Schema schema) {
    return spec.isUnpartitioned()
        ? "not partitioned"
        : spec.fields().stream()
            .map(field -> term(field.transform(), schema.findColumnName(field.sourceId())))
            .collect(Collectors.joining(", ", "partitioned by ", ""));
  }

  private static String sorting(SortOrder order, Schema schema) {
    return order.isUnsorted()
        ? "not sorted"
        : order.fields().stream()
            .map(
                field ->
                    term(field.transform(), schema.findColumnName(field.sourceId()))
                        + " "
                        + field.direction())
            .collect(Collectors.joining(", ", "sorted by ", ""));
  }

  private static String term(Transform<?, ?> transform, String column) {
    return transform.isIdentity() ? column : transform + "(" + column + ")";
  }
}
