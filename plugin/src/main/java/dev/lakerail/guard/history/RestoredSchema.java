package dev.lakerail.guard.history;

import dev.lakerail.names.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * An old schema, changed as little as it takes to read the files that were written since. Branches
 * are read with the current schema, and a writer that has the table cached goes on writing the
 * present one. So a widened type stays wide, and a column that has been nullable or absent is
 * nullable.
 */
final class RestoredSchema {
  private final TableMetadata table;
  private final boolean keepsLaterColumns;

  private RestoredSchema(TableMetadata table, boolean keepsLaterColumns) {
    this.table = table;
    this.keepsLaterColumns = keepsLaterColumns;
  }

  static Schema of(Schema old, TableMetadata table) {
    return new RestoredSchema(table, false).restore(old);
  }

  /**
   * Also has the columns that were added since.
   *
   * @throws NameTakenException if one of them has the name of an old column
   */
  static Schema withLaterColumns(Schema old, TableMetadata table) {
    return new RestoredSchema(table, true).restore(old);
  }

  private Schema restore(Schema old) {
    Schema schema = new Schema(fields(old.asStruct(), table.schema().asStruct(), List.of()));
    Map<Integer, Integer> parents = TypeUtil.indexParents(schema.asStruct());
    boolean identifiable =
        old.identifierFieldIds().stream()
            .flatMap(id -> Stream.iterate(id, Objects::nonNull, parents::get))
            .allMatch(id -> schema.findField(id).isRequired());
    return identifiable ? new Schema(schema.columns(), old.identifierFieldIds()) : schema;
  }

  /**
   * @param present the struct as it is now, or null if it comes back as a whole
   * @param path the struct's present name
   */
  private List<NestedField> fields(
      Type.NestedType old, Type.@Nullable NestedType present, List<String> path) {
    List<NestedField> fields = new ArrayList<>();
    old.fields().forEach(field -> fields.add(field(field, present, path)));
    if (keepsLaterColumns && present != null && present.isStructType()) {
      for (NestedField later : present.fields()) {
        if (old.field(later.fieldId()) == null) {
          if (old.asStructType().caseInsensitiveField(later.name()) != null) {
            throw new NameTakenException(path, later.name());
          }
          fields.add(later);
        }
      }
    }
    return fields;
  }

  private NestedField field(NestedField old, Type.@Nullable NestedType parent, List<String> path) {
    NestedField present = parent == null ? null : parent.field(old.fieldId());
    List<NestedField> since =
        present != null
            ? List.of(present)
            : table.schemas().stream()
                .flatMap(schema -> Stream.ofNullable(schema.findField(old.fieldId())))
                .collect(Collectors.toList());
    boolean optional =
        old.isOptional()
            || (parent != null && present == null)
            || since.stream().anyMatch(NestedField::isOptional);
    Type type =
        old.type().isNestedType()
            ? nested(old.type().asNestedType(), present, path)
            : since.stream().map(NestedField::type).reduce(old.type(), RestoredSchema::wider);
    return NestedField.from(old).isOptional(optional).ofType(type).build();
  }

  private Type nested(Type.NestedType old, @Nullable NestedField present, List<String> path) {
    List<NestedField> parts =
        present != null && present.type().typeId() == old.typeId()
            ? fields(old, present.type().asNestedType(), append(path, present.name()))
            : fields(old, null, path);
    if (old.isStructType()) {
      return Types.StructType.of(parts);
    }
    NestedField first = parts.get(0);
    if (old.isListType()) {
      return first.isOptional()
          ? Types.ListType.ofOptional(first.fieldId(), first.type())
          : Types.ListType.ofRequired(first.fieldId(), first.type());
    }
    NestedField value = parts.get(1);
    return value.isOptional()
        ? Types.MapType.ofOptional(first.fieldId(), value.fieldId(), first.type(), value.type())
        : Types.MapType.ofRequired(first.fieldId(), value.fieldId(), first.type(), value.type());
  }

  private static List<String> append(List<String> path, String name) {
    return Stream.concat(path.stream(), Stream.of(name)).collect(Collectors.toList());
  }

  private static Type wider(Type old, Type later) {
    return canRead(later, old) && later.isPrimitiveType() ? later : old;
  }

  private static boolean canRead(Type reader, Type written) {
    return reader.isPrimitiveType()
        ? TypeUtil.isPromotionAllowed(written, reader.asPrimitiveType())
        : reader.typeId() == written.typeId();
  }

  /** The columns that both have, and whose values can't be read. Only a REPLACE causes that. */
  static List<String> retyped(Schema written, Schema reader) {
    return columns(
        written,
        column -> {
          Type type = reader.findType(column.fieldId());
          return type != null && !canRead(type, column.type());
        });
  }

  private static List<String> columns(Schema schema, Predicate<NestedField> filter) {
    return TypeUtil.indexById(schema.asStruct()).values().stream()
        .filter(filter)
        .map(NestedField::fieldId)
        .sorted()
        .map(schema::findColumnName)
        .collect(Collectors.toList());
  }

  /** Says where the restored schema differs from the old one, and what branches lose by it. */
  static List<String> notes(Schema old, Schema restored, TableMetadata table) {
    List<String> differences = new ArrayList<>();
    new TreeMap<>(TypeUtil.indexById(old.asStruct()))
        .forEach(
            (id, then) -> {
              NestedField now = restored.findField(id);
              if (now.type().isPrimitiveType() && !now.type().equals(then.type())) {
                differences.add(old.findColumnName(id) + " stays " + now.type());
              }
              if (now.isOptional() && then.isRequired()) {
                differences.add(old.findColumnName(id) + " is nullable");
              }
            });
    if (!old.identifierFieldIds().equals(restored.identifierFieldIds())) {
      differences.add("there are no identifier fields");
    }
    List<String> notes = new ArrayList<>();
    if (!differences.isEmpty()) {
      notes.add(
          "The schema differs from the old one, so that files written since can still be read: "
              + String.join(", ", differences)
              + ".");
    }
    new TreeMap<>(table.refs())
        .forEach(
            (name, ref) -> {
              if (ref.isBranch() && !name.equals(SnapshotRef.MAIN_BRANCH)) {
                Schema written = TableState.of(table.snapshot(ref.snapshotId()), table).schema;
                notes.addAll(notesOnBranch(name, written, table.schema(), restored));
              }
            });
    return notes;
  }

  private static List<String> notesOnBranch(
      String branch, Schema written, Schema present, Schema restored) {
    List<String> notes = new ArrayList<>();
    List<String> hidden =
        columns(
            present,
            column ->
                restored.findField(column.fieldId()) == null
                    && written.findField(column.fieldId()) != null);
    if (!hidden.isEmpty()) {
      notes.add("Branch " + branch + " no longer shows " + Changes.columns(hidden) + ".");
    }
    List<String> retyped = retyped(written, restored);
    if (!retyped.isEmpty()) {
      notes.add(
          String.format(
              "Branch %s has another type in %s, so read it by its snapshot id.",
              branch, Changes.columns(retyped)));
    }
    return notes;
  }

  /** A column that was added since has the name of one that is to come back. */
  @SuppressWarnings("serial")
  static final class NameTakenException extends RuntimeException {
    /** Both are quoted for SQL. */
    final String column;

    final String otherName;

    NameTakenException(List<String> path, String name) {
      this.column =
          append(path, name).stream().map(Names::identifier).collect(Collectors.joining("."));
      this.otherName = Names.identifier(name + "_new");
    }
  }
}
