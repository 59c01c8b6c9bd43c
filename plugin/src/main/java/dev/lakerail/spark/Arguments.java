package dev.lakerail.spark;

import java.util.Arrays;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.types.StructType;

/** A procedure's arguments by name, since each Iceberg release adds parameters. */
final class Arguments {
  private final StructType parameters;
  private final Object[] values;

  Arguments(StructType parameters, InternalRow row) {
    this.parameters = parameters;
    this.values = new Object[parameters.size()];
    Arrays.setAll(values, i -> row.get(i, parameters.fields()[i].dataType()));
  }

  /** The value in Spark's internal form. */
  <T> Optional<T> get(String name, Class<T> type) {
    return has(name)
        ? Optional.ofNullable(type.cast(values[parameters.fieldIndex(name)]))
        : Optional.empty();
  }

  /** Does nothing if this Iceberg has no such parameter. */
  void set(String name, Object value) {
    if (has(name)) {
      values[parameters.fieldIndex(name)] = value;
    }
  }

  /** The names of those that the caller gave. */
  Set<String> given() {
    return Stream.of(parameters.fieldNames())
        .filter(name -> get(name, Object.class).isPresent())
        .collect(Collectors.toCollection(TreeSet::new));
  }

  InternalRow row() {
    return new GenericInternalRow(values);
  }

  private boolean has(String name) {
    return parameters.getFieldIndex(name).isDefined();
  }
}
