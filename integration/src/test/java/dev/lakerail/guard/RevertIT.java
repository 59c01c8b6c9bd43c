package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.testing.Session;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;

/** REVERT, and the statements on many tables, with the commits that Spark really makes. */
class RevertIT extends Scene {
  @Test
  void editorRevertsOneCommitUnlessALaterDeleteWouldHaveErasedItsRows() {
    spark.sql("CREATE NAMESPACE s");
    Session editor = editorWithoutStorage();
    editor.sql("CREATE TABLE s.t (id BIGINT, day STRING) PARTITIONED BY (day)");
    editor.sql("INSERT INTO s.t VALUES (1, 'mon'), (2, 'tue')");
    editor.sql("INSERT OVERWRITE s.t PARTITION (day = 'mon') VALUES (9)");
    String revert = "REVERT TABLE s.t VERSION " + other.load("s.t").currentSnapshot().snapshotId();
    editor.sql("INSERT INTO s.t VALUES (3, 'mon')");
    editor.sql("SET spark.sql.sources.partitionOverwriteMode=dynamic");
    editor.sql("INSERT OVERWRITE s.t VALUES (4, 'tue')");
    assertThat(readOnly(editor, revert + " DRY RUN").get(0))
        .containsEntry("change", "1 record added, 1 record removed");

    String undo = (String) editor.maps(revert).get(0).get("undo");

    assertThat(editor.ids("s.t")).containsExactly(1L, 3L, 4L);
    editor.sql(undo);
    // Neither finds a row, and each would have, had the overwrite not happened.
    for (String mode : List.of("copy-on-write", "merge-on-read")) {
      editor.sql("ALTER TABLE s.t SET TBLPROPERTIES ('write.delete.mode' = '%s')", mode);
      editor.sql("DELETE FROM s.t WHERE id % 8 = 1 AND day = 'mon' AND id * id < 2");
      long delete = other.load("s.t").currentSnapshot().snapshotId();
      assertRefused(editor, revert, ErrorCode.REVERT_REFUSED)
          .hasMessageContaining(delete + " of application");
      editor.sql("REVERT TABLE s.t VERSION " + delete);
    }
    assertThat(editor.ids("s.t")).containsExactly(3L, 4L, 9L);
  }

  @Test
  void jobIsListedAndUndoneAndAnEditorCanDoAllButTheUndrop() {
    Stream.of("s.kept", "s.replaced", "o.dropped").forEach(name -> other.create(name, 1));
    Instant start = Instant.now();
    spark.sql("DELETE FROM s.kept");
    spark.sql("CREATE OR REPLACE TABLE s.replaced AS SELECT 'x' AS wrong");
    spark.sql("CREATE TABLE s.made AS SELECT 1 AS id");
    spark.sql("DROP TABLE o.dropped");
    Table kept = other.load("s.kept");
    kept.newFastAppend()
        .appendFile(OtherClient.write(kept.location() + "/data/good.parquet", 2))
        .set("spark.app.id", "good")
        .commit();
    Session editor = editorWithoutStorage();
    editor.sql("CACHE TABLE s.kept");
    String revert =
        String.format(
            "REVERT APPLICATION '%s' SINCE '%s'",
            spark.spark().sparkContext().applicationId(), start);

    assertThat(readOnly(editor, "DESCRIBE HISTORY IN lake SINCE '" + start + "'"))
        .extracting(row -> row.get("name") + " " + row.get("operation"))
        .containsExactlyInAnyOrder(
            "lake.s.kept append",
            "lake.o.dropped drop",
            "lake.s.made create",
            "lake.s.replaced replace table",
            "lake.s.kept delete");
    assertThat(editor.maps(revert))
        .extracting(row -> row.get("verdict"))
        .containsExactly("skip", "revert", "skip", "revert");

    assertThat(editor.ids("s.kept")).containsExactly(1L, 2L);
    assertThat(editor.ids("s.replaced")).containsExactly(1L);
    assertThat(editor.tables("o")).isEmpty();
    assertThat(spark.maps(revert))
        .extracting(row -> row.get("verdict"))
        .containsExactly("undrop", "skip", "skip", "skip");
    assertThat(spark.ids("o.dropped")).containsExactly(1L);

    assertThat(editor.maps("RESTORE NAMESPACE s TO TIMESTAMP AS OF '%s'", start))
        .extracting(row -> row.get("verdict"))
        .containsExactly("restore", "skip", "skip");
    assertThat(editor.ids("s.kept")).containsExactly(1L);
  }
}
