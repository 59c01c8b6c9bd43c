package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.emulator.Call;
import dev.lakerail.emulator.WarehouseKind;
import dev.lakerail.service.MetadataSize;
import dev.lakerail.testing.Lake;
import dev.lakerail.testing.Mode;
import dev.lakerail.testing.Session;
import java.nio.charset.StandardCharsets;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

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
    assertThat(metadata().refs()).containsOnlyKeys("main", "two", "audit");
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

  @ParameterizedTest
  @ValueSource(strings = {"deleted", "overwritten"})
  void stateThatLacksAFileIsRefusedAndTheErrorSaysWhetherStorageHasIt(String accident) {
    Table table = other.create("s.t", 1);
    String restore =
        "RESTORE TABLE lake.s.t TO VERSION AS OF " + table.currentSnapshot().snapshotId();
    String file = OtherClient.dataFiles(table).get(0).location();
    OtherClient.truncate(table);
    if (accident.equals("deleted")) {
      STORAGE.delete(file);
    } else {
      STORAGE.put(file, new byte[0]);
    }

    assertRefused(spark, restore, ErrorCode.TABLE_UNREADABLE)
        .hasMessageContainingAll(file, restore + " FROM STORAGE");
    assertThat(readOnly(spark, restore + " FROM STORAGE DRY RUN").get(0).get("note"))
        .asString()
        .contains("would bring back 1 file");
    String undo = (String) spark.maps(restore + " FROM STORAGE").get(0).get("undo");
    assertThat(spark.ids("s.t")).containsExactly(1L);

    spark.sql(undo);
    STORAGE.erase(file);
    assertRefused(spark, restore, ErrorCode.TABLE_UNREADABLE)
        .hasMessageContaining("FROM STORAGE can't bring back " + file);
  }

  @Test
  void branchesCachedWritersAndImportedFilesAreReadRightAfterwards() {
    use(Mode.END_USER);
    String folder = service.defaultLocation() + "/s/imported";
    spark.sql("CREATE NAMESPACE s");
    spark.spark().sql("SELECT 1 AS id, 'p' AS p, 'q' AS q").write().parquet(folder);
    spark.sql("CREATE TABLE s.t (id INT NOT NULL, p STRING, q STRING)");
    spark.sql("CALL lake.system.add_files('s.t', '`parquet`.`%s`')", folder);
    String restore = (String) spark.maps("DESCRIBE HISTORY s.t LIMIT 1").get(0).get("statement");
    spark.sql("ALTER TABLE s.t ALTER COLUMN id DROP NOT NULL");
    spark.sql("ALTER TABLE s.t ALTER COLUMN id TYPE BIGINT");
    spark.sql("ALTER TABLE s.t DROP COLUMN p");
    spark.sql("ALTER TABLE s.t ADD COLUMN p STRING");
    spark.sql("ALTER TABLE s.t CREATE BRANCH b");
    spark.sql("INSERT INTO s.t.branch_b VALUES (NULL, 'b', 'late'), (5000000000, 'b', 'late')");
    Session cached = lake.session();
    cached.sql("SELECT * FROM s.t");

    assertThat(spark.maps(restore).get(0).get("note"))
        .asString()
        .contains("id stays long, id is nullable", "Branch b no longer shows column p");
    cached.sql("INSERT INTO s.t VALUES (NULL, 'cached', 'late')");

    spark.sql("REFRESH TABLE s.t");
    assertThat(spark.rows("SELECT * FROM s.t"))
        .containsExactlyInAnyOrder(List.of(1L, "p", "q"), Arrays.asList(null, null, "cached"));
    assertThat(spark.column("SELECT id FROM s.t.branch_b"))
        .containsExactlyInAnyOrder(1L, null, 5_000_000_000L);
  }

  @Test
  void streamAndChangelogGoOnFromTheTimeOfASnapshot() throws Exception {
    service.behavior().commitDelay(Duration.ofMillis(50));
    spark.sql("CREATE NAMESPACE s");
    spark.sql("CREATE TABLE s.t (id BIGINT)");
    spark.sql("CREATE TABLE s.copy (id BIGINT)");
    spark.sql("INSERT INTO s.t VALUES (1)");
    String good =
        spark.<String>column("SELECT CAST(committed_at AS STRING) FROM s.t.snapshots").get(0);
    spark.sql("INSERT OVERWRITE s.t VALUES (2)");
    spark.sql("INSERT INTO s.t VALUES (3)");
    long bad = metadata().currentSnapshot().snapshotId();
    copyNewRows();

    spark.sql("RESTORE TABLE s.t TO TIMESTAMP AS OF '%s'", good);
    spark.sql("INSERT INTO s.t VALUES (4)");

    assertThat(spark.ids("s.t")).containsExactly(1L, 4L);
    copyNewRows();
    assertThat(spark.ids("s.copy")).containsExactly(1L, 3L, 4L);
    assertThat(
            spark
                .spark()
                .read()
                .option("start-snapshot-id", bad)
                .table("s.t.changes")
                .selectExpr("concat(_change_type, ' ', id)")
                .collectAsList())
        .extracting(row -> row.getString(0))
        .containsExactlyInAnyOrder("INSERT 1", "DELETE 2", "DELETE 3", "INSERT 4");
  }

  private void copyNewRows() throws Exception {
    spark
        .spark()
        .readStream()
        .option("streaming-skip-overwrite-snapshots", true)
        .table("s.t")
        .writeStream()
        .format("iceberg")
        .trigger(Trigger.AvailableNow())
        .option("checkpointLocation", metadata().location() + "/checkpoints")
        .toTable("s.copy")
        .awaitTermination();
    spark.sql("REFRESH TABLE s.copy");
  }

  @Test
  void editorBringsADroppedColumnBackBesideLaterRowsAndItsNamesake() {
    spark.sql("CREATE NAMESPACE s");
    Session editor = editorWithoutStorage();
    editor.sql("CREATE TABLE s.t (id BIGINT, p STRING NOT NULL)");
    editor.sql("INSERT INTO s.t VALUES (1, 'old')");
    String restore =
        editor.maps("DESCRIBE HISTORY s.t LIMIT 1").get(0).get("statement") + " SCHEMA ONLY";
    editor.sql("ALTER TABLE s.t DROP COLUMN p");
    editor.sql("ALTER TABLE s.t ADD COLUMN p STRING");
    editor.sql("INSERT INTO s.t VALUES (2, 'new')");

    editor.sql(advice(editor, restore, "ALTER TABLE [^,]*"));
    editor.sql(restore);

    assertThat(editor.rows("SELECT id, p, p_new FROM s.t"))
        .containsExactlyInAnyOrder(Arrays.asList(1L, "old", null), Arrays.asList(2L, null, "new"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy-on-write", "merge-on-read"})
  void expiredStateComesBackFromStorage(String mode) {
    spark.sql("CREATE NAMESPACE s");
    spark.sql(
        "CREATE TABLE s.t TBLPROPERTIES ('write.delete.mode'='%s',"
            + " 'write.metadata.previous-versions-max'='1',"
            + " 'write.metadata.delete-after-commit.enabled'='true') AS SELECT id FROM range(1, 4,"
            + " 1, 1)",
        mode);
    spark.sql("DELETE FROM s.t WHERE id = 3");
    String restore = (String) spark.maps("DESCRIBE HISTORY s.t LIMIT 1").get(0).get("statement");
    spark.sql("DELETE FROM s.t");
    spark.sql("INSERT INTO s.t VALUES (9)");
    spark.sql(
        "CALL lake.system.expire_snapshots(table => 's.t', older_than => TIMESTAMP '2999-01-01')");
    String fromStorage = advice(spark, restore, "RESTORE TABLE .*? FROM STORAGE");
    assertRefused(editorWithoutStorage(), fromStorage, ErrorCode.RECOVERY_DENIED);

    String undo = (String) editorOf("s").maps(fromStorage).get(0).get("undo");

    spark.sql("REFRESH TABLE s.t");
    assertThat(spark.ids("s.t")).containsExactly(1L, 2L);
    assertThat(spark.maps(fromStorage).get(0)).containsEntry("change", "nothing");
    spark.sql(undo);
    assertThat(spark.ids("s.t")).containsExactly(9L);
  }

  @Test
  void adviceAtTheSizeLimitKeepsTheStateThatIsToComeBack() {
    Table table = other.create("s.t", LongStream.range(0, 20).toArray());
    Session editor = editorWithoutStorage();
    String restore = (String) editor.maps("DESCRIBE HISTORY s.t").get(18).get("statement");
    // With no older_than, the procedure would take every snapshot of this table for expired.
    table.updateProperties().set("history.expire.max-snapshot-age-ms", "1").commit();
    service.behavior().maxMetadataBytes(MetadataSize.LIMIT);
    int room = MetadataSize.LIMIT - MetadataSize.of(metadata()) - 400;
    table.updateProperties().set("filler", "x".repeat(room)).commit();
    String again = advice(editor, restore, "RESTORE TABLE [^']* AS OF \\d+");

    editor.sql(advice(editor, restore, "CALL .*\\)"));
    editor.sql(again);

    assertThat(editor.ids("s.t")).containsExactly(0L, 1L);
  }

  /** The part of a statement's error that matches. */
  private static String advice(Session session, String statement, String pattern) {
    String message = catchThrowable(() -> session.sql(statement)).getMessage();
    Matcher advice = Pattern.compile(pattern).matcher(message);
    assertThat(advice.find()).as(message).isTrue();
    return advice.group();
  }

  @Test
  void lostAnswerDoesNotFailARestore() {
    long second = other.create("s.t", 1, 2, 3).currentSnapshot().parentId();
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
    assertThat(editorWithoutStorage().ids("lake.s.t VERSION AS OF " + version)).containsExactly(1L);
  }

  private TableMetadata metadata() {
    return OtherClient.metadata(other.metadataLocation("s.t"));
  }
}
