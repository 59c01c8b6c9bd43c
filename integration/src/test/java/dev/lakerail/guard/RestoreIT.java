package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.emulator.Call;
import dev.lakerail.emulator.WarehouseKind;
import dev.lakerail.testing.Lake;
import dev.lakerail.testing.Mode;
import dev.lakerail.testing.Session;
import java.nio.charset.StandardCharsets;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** DESCRIBE HISTORY, and RESTORE TABLE to a timestamp or a version. */
class RestoreIT extends Scene {
  @Tag("core")
  @ParameterizedTest
  @CsvSource({"VENDING, BIGLAKE", "END_USER, BUCKET"})
  void editorUndoesAReplaceAndADroppedColumnAndThenTheUndo(Mode mode, WarehouseKind kind) {
    use(Lake.of(mode, kind));
    spark.sql("CREATE NAMESPACE s");
    Session editor = editorOf("s");
    editor.sql("CREATE TABLE s.t (id BIGINT, day STRING, note STRING) PARTITIONED BY (day)");
    editor.sql("ALTER TABLE s.t WRITE ORDERED BY id");
    editor.sql("INSERT INTO s.t VALUES (1, 'mon', 'a'), (2, 'tue', 'b')");
    editor.sql("ALTER TABLE s.t CREATE TAG loaded");
    TableMetadata good = metadata();
    editor.sql("ALTER TABLE s.t DROP COLUMN note");
    // The sort column stays, since Iceberg 1.11 can't write to a table that has lost one.
    editor.sql("CREATE OR REPLACE TABLE s.t PARTITIONED BY (wrong) AS SELECT 7L AS id, 7 AS wrong");
    TableMetadata replaced = metadata();

    List<Map<String, Object>> history = readOnly(editor, "DESCRIBE HISTORY s.t");
    assertThat(history)
        .extracting(row -> row.get("operation"))
        .containsExactly("replace table", "alter", "append", "alter", "create");
    assertThat(history.get(1)).containsEntry("change", "dropped column note");
    assertThat(history.get(2))
        .containsEntry("version", good.currentSnapshot().snapshotId())
        .containsEntry("records", 2L)
        .containsEntry("application_id", editor.spark().sparkContext().applicationId());
    String statement = (String) history.get(2).get("statement");
    Map<String, Object> preview = readOnly(editor, statement + " DRY RUN").get(0);

    Map<String, Object> result = editor.maps(statement).get(0);

    assertThat(result.get("change"))
        .isEqualTo(preview.get("change"))
        .isEqualTo(
            "from 1 to 2 records; dropped column wrong; added columns day, note; partitioned by"
                + " day; sorted by id ASC");
    assertThat(editor.rows("SELECT * FROM s.t"))
        .containsExactlyInAnyOrder(List.of(1L, "mon", "a"), List.of(2L, "tue", "b"));
    assertThat(metadata().spec()).isEqualTo(good.spec());
    assertThat(metadata().sortOrder()).isEqualTo(good.sortOrder());
    assertThat(metadata().snapshots()).isEqualTo(replaced.snapshots());
    assertThat(metadata().properties()).isEqualTo(replaced.properties());
    assertThat(metadata().ref("loaded")).isEqualTo(good.ref("loaded"));
    assertThat(editor.maps(statement).get(0)).containsEntry("change", "nothing");
    editor.sql("INSERT INTO s.t VALUES (3, 'wed', 'c')");
    assertThat(editor.ids("s.t")).containsExactly(1L, 2L, 3L);

    editor.sql((String) result.get("undo"));

    assertThat(editor.rows("SELECT * FROM s.t")).containsExactly(List.of(7L, 7));
  }

  @Test
  void versionIsASnapshotATagOrABranchAndNoCacheHidesTheResult() {
    Table table = other.create("s.t", 1);
    long first = table.currentSnapshot().snapshotId();
    OtherClient.append(table, 2);
    table.manageSnapshots().createTag("two", table.currentSnapshot().snapshotId()).commit();
    table
        .newFastAppend()
        .appendFile(OtherClient.write(table.location() + "/data/b.parquet", 3))
        .toBranch("audit")
        .commit();
    spark.sql("CACHE TABLE s.t");

    spark.sql("RESTORE s.t VERSION AS OF %d", first);
    assertThat(spark.ids("s.t")).containsExactly(1L);
    spark.sql("RESTORE TABLE s.t TO VERSION AS OF 'audit'");
    assertThat(spark.ids("s.t")).containsExactly(1L, 2L, 3L);
    spark.sql("RESTORE TABLE s.t TO VERSION AS OF 'two'");
    assertThat(spark.ids("s.t")).containsExactly(1L, 2L);

    List<Map<String, Object>> history = spark.maps("DESCRIBE HISTORY s.t");
    spark.sql((String) history.get(history.size() - 1).get("statement"));
    assertThat(spark.ids("s.t")).isEmpty();
    assertThat(metadata().refs()).containsOnlyKeys("two", "audit");
    assertThat(logs.from("dev.lakerail.audit"))
        .filteredOn(line -> line.contains("\"what\":\"restore\""))
        .hasSize(4);
  }

  @Test
  void timestampIsReadInTheSessionsZoneAndABadOneGetsTheRange() {
    Table table = other.create("s.t", 1, 2, 3);
    List<Map<String, Object>> history = spark.maps("DESCRIBE HISTORY s.t");
    Instant second = ((Timestamp) history.get(1).get("timestamp")).toInstant();
    Instant first = ((Timestamp) history.get(2).get("timestamp")).toInstant();
    table.expireSnapshots().expireSnapshotId((Long) history.get(2).get("version")).commit();
    String statement = (String) history.get(1).get("statement");
    String range = "from " + statement.substring(statement.indexOf('\'')) + " until now";

    for (String target :
        List.of(
            "TIMESTAMP AS OF 'yesterday at noon'",
            "TIMESTAMP AS OF '2001-01-01'",
            "TIMESTAMP AS OF '2999-01-01'",
            "TIMESTAMP AS OF '" + first + "'",
            "VERSION AS OF 42",
            "VERSION AS OF 'nope'")) {
      assertRefused(spark, "RESTORE TABLE s.t TO " + target, ErrorCode.NOT_IN_HISTORY)
          .hasMessageContaining(range);
    }
    assertThat(spark.maps("DESCRIBE HISTORY s.t").get(2)).containsEntry("statement", null);

    spark.sql("SET spark.sql.session.timeZone=+09:00");
    spark.sql(
        "RESTORE TABLE s.t TO TIMESTAMP AS OF '%s'",
        second.atOffset(ZoneOffset.ofHours(9)).toLocalDateTime());
    assertThat(spark.ids("s.t")).containsExactly(1L, 2L);
  }

  @Test
  void stateThatLacksAFileIsRefusedAndTheErrorSaysWhetherStorageHasIt() {
    Table table = other.create("s.t", 1);
    String restore = "RESTORE TABLE s.t TO VERSION AS OF " + table.currentSnapshot().snapshotId();
    String file = OtherClient.dataFiles(table).get(0).location();
    OtherClient.truncate(table);
    STORAGE.delete(file);

    assertRefused(spark, restore, ErrorCode.TABLE_UNREADABLE)
        .hasMessageContainingAll(file, "still has them. Run RESTORE TABLE lake.s.t FROM STORAGE");
    spark.sql("RESTORE TABLE s.t FROM STORAGE");
    assertThat(spark.maps(restore + " DRY RUN").get(0)).containsEntry("records", 1L);

    STORAGE.erase(file);
    assertRefused(spark, restore, ErrorCode.TABLE_UNREADABLE)
        .hasMessageContaining("FROM STORAGE can't bring back " + file);
  }

  @Test
  void commitOrExpiryDuringARestoreFailsItButALostAnswerDoesNot() {
    Table table = other.create("s.t", 1, 2);
    long first = table.currentSnapshot().parentId();
    long second = table.currentSnapshot().snapshotId();
    service.when(Call.COMMIT_TABLE).times(1).before(request -> OtherClient.append(table, 3));

    assertThatThrownBy(() -> spark.sql("RESTORE TABLE s.t TO VERSION AS OF %d", first))
        .hasMessageContainingAll("LAKERAIL_RESTORE_CONFLICT", "Nothing was restored");
    service
        .when(Call.COMMIT_TABLE)
        .times(1)
        .before(request -> table.expireSnapshots().expireSnapshotId(first).commit());
    assertThatThrownBy(() -> spark.sql("RESTORE TABLE s.t TO VERSION AS OF %d", first))
        .hasMessageContaining("LAKERAIL_RESTORE_CONFLICT");
    assertThat(spark.ids("s.t")).containsExactly(1L, 2L, 3L);

    service.when(Call.COMMIT_TABLE).times(1).applyThenAnswer(502);
    spark.sql("RESTORE TABLE s.t TO VERSION AS OF %d", second);
    assertThat(spark.ids("s.t")).containsExactly(1L, 2L);
  }

  @Test
  void snapshotLogServesWhereMetadataFilesAreGoneOrDamaged() {
    Table table = other.create("s.t", 1, 2);
    String statement = (String) spark.maps("DESCRIBE HISTORY s.t").get(1).get("statement");
    List<TableMetadata.MetadataLogEntry> log = metadata().previousFiles();
    STORAGE.delete(log.get(0).file());
    STORAGE.put(log.get(1).file(), "{".getBytes(StandardCharsets.UTF_8));
    table.updateSchema().addColumn("late", Types.IntegerType.get()).commit();

    assertThat(spark.maps(statement).get(0).get("note")).asString().contains("No metadata file");

    assertThat(spark.rows("SELECT * FROM s.t")).containsExactly(List.of(1L));
  }

  @Test
  void stateThatIcebergCannotHoldAnyMoreIsRefusedWithAWayToTheRows() {
    Table table = other.create("s.t");
    table.updateSchema().addColumn("day", Types.IntegerType.get()).commit();
    OtherClient.append(table, 1);
    long version = table.currentSnapshot().snapshotId();
    table.updateSchema().deleteColumn("day").commit();
    table.updateSchema().addColumn("day", Types.IntegerType.get()).commit();
    table.updateSpec().addField("day").commit();

    assertRefused(spark, "RESTORE s.t VERSION AS OF " + version, ErrorCode.RESTORE_REFUSED)
        .hasMessageContaining("SELECT * FROM lake.s.t VERSION AS OF " + version);
  }

  private TableMetadata metadata() {
    return OtherClient.metadata(other.metadataLocation("s.t"));
  }
}
