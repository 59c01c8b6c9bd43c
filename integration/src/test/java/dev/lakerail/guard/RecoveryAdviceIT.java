package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lakerail.testing.Session;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.relocated.com.google.common.base.Splitter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The statements that the errors of a recovery end with are run as they stand, by an Editor where
 * one may.
 */
class RecoveryAdviceIT extends Scene {
  private static final String REPAIR = "RESTORE TABLE s.t FROM STORAGE";

  @Test
  void editorRepairsOverwrittenFilesAndLeavesOutOneThatIsGone() {
    Table table = other.create("s.t", 1, 2, 3);
    List<DataFile> data = OtherClient.dataFiles(table);
    STORAGE.put(data.get(0).location(), new byte[0]);
    STORAGE.put(other.metadataLocation("s.t"), new byte[0]);
    STORAGE.erase(data.get(1).location());
    Session editor = editorOf("s");

    follow(editor, refusal(editor, REPAIR, "TABLE_UNREADABLE", data.get(1).location(), "1 row"));

    editor.sql("INSERT INTO s.t VALUES (4)");
    assertThat(editor.ids("s.t")).hasSize(3).contains(4L);
  }

  @Test
  void editorGoesBackToAWholeSnapshotWhereTheManifestListIsGone() {
    STORAGE.erase(other.create("s.t", 1, 2).currentSnapshot().manifestListLocation());
    Session editor = editorOf("s");

    follow(editor, refusal(editor, REPAIR, "TABLE_UNREADABLE", "VERSION AS OF"));

    assertThat(editor.ids("s.t")).containsExactly(1L);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void editorReadsTheNewestSurvivorOfAMetadataFileThatIsGoneAndAnAdminRegistersIt(boolean damaged) {
    other.create("s.t", 1, 2);
    String file = other.metadataLocation("s.t");
    STORAGE.erase(file);
    if (damaged) {
      STORAGE.put(file, new byte[0]);
    }
    Session editor = editorOf("s");
    String advice = refusal(editor, REPAIR, "TABLE_UNREADABLE", "/00001-");

    String denial = catchThrowable(() -> follow(editor, advice)).getMessage();

    assertThat(editor.ids("s.t.dropped")).containsExactly(1L);
    follow(spark, denial);
    assertThat(spark.ids("s.t")).containsExactly(1L);
  }

  @Test
  void halfPurgedTableThatLacksAFileForGoodIsRegisteredWithoutIt() {
    Table table = other.create("s.t", 1, 2);
    String gone = OtherClient.dataFiles(table).get(0).location();
    STORAGE.retain(table.location() + "/metadata/");
    assertThatThrownBy(() -> spark.sql("DROP TABLE s.t PURGE"))
        .hasMessageContaining("PURGE_INCOMPLETE");
    STORAGE.expireSoftDeleted(gone);

    follow(
        spark,
        refusal(spark, "UNDROP TABLE s.t FROM STORAGE", "TABLE_UNREADABLE", gone, "window ends"));

    assertThat(spark.ids("s.t")).hasSize(1);
    assertThat(service.namespaceProperties("s")).containsOnlyKeys("location");
  }

  /** With three drops, the one that makes room pushes the oldest out of the trash. */
  @ParameterizedTest
  @CsvSource({"1, '', ''", "3, '', ''", "1, PURGE, FROM STORAGE"})
  void tableWhoseNameIsTakenComesBackAndNotItsSuccessor(
      int drops, String purge, String fromStorage) {
    for (long id = 1; id <= drops; id++) {
      other.create("s.t", id);
      spark.sql("DROP TABLE s.t %s", purge);
    }
    other.create("s.t", 9);
    String oldest =
        drops == 1
            ? ""
            : " WITH ID '" + spark.maps("SHOW TABLES DROPPED IN s").get(drops - 1).get("id") + "'";

    follow(
        spark,
        refusal(
            spark,
            "UNDROP TABLE s.t " + fromStorage + oldest,
            "UNDROP_REFUSED",
            "may register tables"));

    assertThat(spark.ids("s.t")).containsExactly(1L);
    assertThat(spark.ids("s.t.dropped")).containsExactly(9L);
  }

  @Test
  void editorCanFollowTheFirstAdviceOnARenameAndAnAdminTheSecond() {
    other.create("s.t", 1);
    Session editor = editorOf("s");
    String advice = refusal(editor, "ALTER TABLE s.t RENAME TO s.u", "RENAME_UNSUPPORTED");
    Matcher statements =
        Pattern.compile("(CREATE|DROP|UNDROP) [A-Z ]*TABLE \\w+_name( AS [A-Z* ]*\\w+_name)?")
            .matcher(advice);
    List<String> inOrder =
        statements
            .results()
            .map(found -> found.group().replace("old_name", "s.t"))
            .collect(Collectors.toList());

    editor.sql(inOrder.get(0).replace("new_name", "s.copy"));
    inOrder.subList(1, 3).forEach(statement -> spark.sql(statement.replace("new_name", "s.u")));

    assertThat(editor.ids("s.copy")).isEqualTo(editor.ids("s.u")).containsExactly(1L);
    assertThat(spark.rows("DESCRIBE NAMESPACE EXTENDED s").toString()).doesNotContain("lakerail.");
  }

  private static String refusal(Session session, String statement, String... parts) {
    return assertThatThrownBy(() -> session.sql(statement))
        .hasMessageContainingAll(parts)
        .actual()
        .getMessage();
  }

  private static void follow(Session session, String message) {
    Splitter.on("; ")
        .split(message.substring(message.lastIndexOf(": ") + 2))
        .forEach(statement -> session.sql("%s", statement));
  }
}
