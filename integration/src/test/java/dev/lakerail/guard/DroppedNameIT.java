package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.testing.Session;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Reading a table in the trash as {@code ns.t.dropped}. */
class DroppedNameIT extends Scene {
  @Tag("core")
  @Test
  void editorReadsTheNewestDropOrTheOneNamedAndCopiesItsRows() {
    long first = other.create("s.t", 1, 2).currentSnapshot().parentId();
    spark.sql("DROP TABLE s.t");
    Session editor = editorOf("s");
    assertThat(editor.ids("s.t.dropped")).containsExactly(1L, 2L);
    Object id = spark.maps("SHOW TABLES DROPPED IN s").get(0).get("id");
    other.create("s.t", 3);
    spark.sql("DROP TABLE s.t");
    other.create("s.t", 4);

    editor.sql("CREATE TABLE s.copy AS SELECT * FROM s.t.dropped");

    assertThat(editor.ids("s.copy")).containsExactly(3L);
    assertThat(editor.ids("s.t.dropped_" + id + " VERSION AS OF " + first)).containsExactly(1L);
    assertThat(editor.ids("s.t.dropped TIMESTAMP AS OF '2999-01-01'")).containsExactly(3L);
    assertThat(trash()).hasSize(2);
    assertRefused(editor, "SELECT * FROM s.t.dropped_nope", ErrorCode.NOT_IN_TRASH);
  }

  @ParameterizedTest
  @ValueSource(strings = {"enforce", "off"})
  void nothingActsThroughTheName(String guard) {
    Table table = other.create("s.t", 1, 2, 3);
    long first = table.currentSnapshot().parentId();
    OtherClient.write(table.location() + "/data/orphan.parquet", 9);
    STORAGE.age(table.location(), Duration.ofDays(30));
    spark.sql("DROP TABLE s.t");
    other.create("s.t", 4, 5);
    Session session = sessionWith("lakerail.guard", guard);
    Map<String, Object> before = everything(service);

    for (String statement :
        List.of(
            "INSERT INTO %s VALUES (5)",
            "DELETE FROM %s WHERE id = 1",
            "UPDATE %s SET id = 5",
            "TRUNCATE TABLE %s",
            "ALTER TABLE %s ADD COLUMN late INT",
            "ALTER TABLE %s CREATE TAG late",
            "DROP TABLE %s",
            "DROP TABLE IF EXISTS %s PURGE",
            "DROP TABLE %s PURGE KEEP SHARED",
            "CALL system.rollback_to_snapshot('%s', " + first + ")",
            "CALL system.expire_snapshots('%s', TIMESTAMP '2999-01-01')",
            "CALL system.remove_orphan_files('%s')",
            "CALL system.rewrite_manifests('%s')")) {
      assertThatThrownBy(() -> session.sql(statement, "s.t.dropped"), statement)
          .hasStackTraceContaining("LAKERAIL_DROPPED_READ_ONLY");
    }
    for (String statement :
        List.of(
            "CREATE OR REPLACE TABLE %s AS SELECT 5 AS id",
            "ALTER TABLE %s RENAME TO s.u",
            "RESTORE TABLE %s TO VERSION AS OF " + first,
            "VACUUM TABLE %s RETAIN '0s'",
            "CALL system.rewrite_data_files(table => '%s', options => map('rewrite-all',"
                + " 'true'))")) {
      assertThatThrownBy(() -> session.sql(statement, "s.t.dropped"), statement);
    }

    assertThat(everything(service)).isEqualTo(before);
    assertThat(session.ids("s.t.dropped")).containsExactly(1L, 2L, 3L);
  }
}
