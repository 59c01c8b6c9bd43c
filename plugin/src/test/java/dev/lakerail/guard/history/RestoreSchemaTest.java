package dev.lakerail.guard.history;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.IntegerType;
import org.apache.iceberg.types.Types.ListType;
import org.apache.iceberg.types.Types.LongType;
import org.apache.iceberg.types.Types.MapType;
import org.apache.iceberg.types.Types.StringType;
import org.apache.iceberg.types.Types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which schema RESTORE gives a table, and the properties that go with it. */
class RestoreSchemaTest {
  private static final Schema SCHEMA =
      new Schema(
          List.of(
              required(1, "id", IntegerType.get()),
              required(2, "p", StringType.get()),
              optional(
                  3,
                  "at",
                  StructType.of(
                      required(6, "x", IntegerType.get()), required(7, "y", IntegerType.get()))),
              optional(4, "tags", ListType.ofRequired(8, IntegerType.get())),
              optional(5, "m", MapType.ofRequired(9, 10, StringType.get(), IntegerType.get()))),
          Set.of(1));

  private final Orders orders = new Orders();
  private final Table table = orders.table;

  RestoreSchemaTest() {
    orders.replace(SCHEMA, "a");
  }

  @Test
  void widenedTypesAndDroppedConstraintsStayAtAnyDepth() {
    RestorePoint then = orders.now();
    table.updateSchema().setIdentifierFields().commit();
    UpdateSchema update = table.updateSchema().renameColumn("id", "key");
    for (String column : List.of("id", "at.x", "tags.element", "m.value")) {
      update.updateColumn(column, LongType.get()).makeColumnOptional(column);
    }
    update.commit();

    String note = orders.restore(then).note;

    for (String column : List.of("id", "at.x", "tags.element", "m.value")) {
      assertThat(table.schema().findType(column)).isEqualTo(LongType.get());
      assertThat(table.schema().findField(column).isOptional()).isTrue();
      assertThat(note).contains(column + " stays long", column + " is nullable");
    }
    assertThat(table.schema().findField("at.y").isRequired()).isTrue();
    assertThat(note).contains("no identifier fields");
    assertThat(orders.restore(then).change).isEqualTo("nothing");
  }

  @Test
  void columnThatComesBackIsNullableAndAsWideAsItWasLast() {
    RestorePoint then = orders.now();
    table.updateSchema().updateColumn("at.x", LongType.get()).commit();
    table.updateSchema().deleteColumn("p").deleteColumn("at").commit();

    orders.restore(then);

    assertThat(table.schema().findField("p").isOptional()).isTrue();
    assertThat(table.schema().findType("at.x")).isEqualTo(LongType.get());
    assertThat(table.schema().findField("at.x").isRequired()).isTrue();
    assertThat(table.schema().identifierFieldNames()).containsExactly("id");
  }

  @Test
  void noteNamesTheBranchesThatLoseAColumn() {
    table.manageSnapshots().createBranch("old").commit();
    RestorePoint then = orders.now();
    table.updateSchema().addColumn("late", LongType.get()).commit();
    orders.commit(table.newAppend().appendFile(orders.file("b")).toBranch("audit"));

    assertThat(orders.restore(then).note)
        .contains("Branch audit no longer shows column late.")
        .doesNotContain("Branch old", "differs");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void nameMappingGivesOldNamesBackAndKeepsTheOthers(boolean oldFilesAreLeft) {
    String mapping = NameMappingParser.toJson(MappingUtil.create(table.schema()));
    table.updateProperties().set(TableProperties.DEFAULT_NAME_MAPPING, mapping).commit();
    long good = orders.append("imported");
    Schema old = table.schema();
    table.updateSchema().deleteColumn("p").deleteColumn("at.x").renameColumn("id", "key").commit();
    table
        .updateSchema()
        .addColumn("p", StringType.get())
        .addColumn("at", "x", LongType.get())
        .addColumn("late", LongType.get())
        .commit();
    Schema present = table.schema();
    if (!oldFilesAreLeft) {
      orders
          .metadata()
          .previousFiles()
          .forEach(entry -> orders.lake.storage.deleteFile(entry.file()));
    }

    String undo = orders.restore(good).undo;

    for (String column : List.of("id", "p", "at.x", "at.y", "tags.element")) {
      assertThat(mapping().find(column).id()).isEqualTo(old.findField(column).fieldId());
    }
    for (String column : List.of("key", "late")) {
      assertThat(mapping().find(column).id()).isEqualTo(present.findField(column).fieldId());
    }
    orders.run(undo);
    assertThat(mapping().find("p").id()).isEqualTo(present.findField("p").fieldId());
  }

  private NameMapping mapping() {
    return NameMappingParser.fromJson(table.properties().get(TableProperties.DEFAULT_NAME_MAPPING));
  }

  @Test
  void propertiesThatNameColumnsFollowThem() {
    String metrics = TableProperties.METRICS_MODE_COLUMN_CONF_PREFIX;
    String bloom = TableProperties.PARQUET_BLOOM_FILTER_COLUMN_ENABLED_PREFIX;
    table.updateProperties().set(metrics + "p", "none").set(bloom + "id", "true").commit();
    RestorePoint then = orders.now();
    table
        .updateSchema()
        .deleteColumn("p")
        .renameColumn("id", "key")
        .addColumn("late", LongType.get())
        .commit();
    table
        .updateProperties()
        .set(metrics + "late", "full")
        .set(metrics + "key", "counts")
        .set("owner", "me")
        .commit();

    orders.restore(then);

    assertThat(table.properties())
        .containsEntry(metrics + "p", "none")
        .containsEntry(metrics + "id", "counts")
        .containsEntry(bloom + "id", "true")
        .containsEntry("owner", "me")
        .doesNotContainKeys(metrics + "late", metrics + "key", bloom + "key");
  }

  @Test
  void schemaOnlyKeepsLaterRowsAndColumnsEvenAfterAnExpiry() {
    RestorePoint then = orders.now().schemaOnly();
    table.updateSchema().deleteColumn("p").deleteColumn("at.x").commit();
    table
        .updateSchema()
        .addColumn("late", LongType.get())
        .addColumn("at", "z", LongType.get())
        .commit();
    table.updateSpec().addField("late").commit();
    long head = orders.append("late=1/b");
    table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();

    assertThat(orders.restore(then).change).isEqualTo("added columns p, at.x");

    assertThat(table.schema().columns())
        .extracting(Types.NestedField::name)
        .containsExactly("id", "p", "at", "tags", "m", "late");
    assertThat(table.schema().findField("at.z")).isNotNull();
    assertThat(table.schema().findField("p").isOptional()).isTrue();
    assertThat(table.spec().isPartitioned()).isTrue();
    assertThat(orders.head()).isEqualTo(head);
    assertThat(orders.restore(then).change).isEqualTo("nothing");
  }

  @Test
  void schemaOnlyRefusesWhereANameIsTakenOrTodaysRowsHaveAnotherType() {
    RestorePoint then = orders.now().schemaOnly();
    table.updateSchema().deleteColumn("at.x").commit();
    table.updateSchema().addColumn("at", "X", LongType.get()).commit();
    assertThatThrownBy(() -> orders.restore(then))
        .hasMessageContaining("ALTER TABLE lake.s.orders RENAME COLUMN at.X TO X_new");

    orders.replace(new Schema(optional(1, "id", StringType.get())), "b");
    assertThatThrownBy(() -> orders.restore(then))
        .hasMessageContainingAll("RESTORE_REFUSED", "another type in column id");
    assertThat(orders.lake.calls.changes()).isEmpty();
  }
}
