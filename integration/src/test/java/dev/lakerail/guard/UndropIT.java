package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.emulator.Call;
import dev.lakerail.emulator.WarehouseKind;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.testing.Lake;
import dev.lakerail.testing.Mode;
import dev.lakerail.testing.Session;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A drop can be undone, from any session. */
class UndropIT extends Scene {
  @Tag("core")
  @ParameterizedTest
  @EnumSource
  void anotherSessionRestoresTheTableWithItsHistory(Mode mode) {
    use(mode);
    other.create("s.t", 1, 2);
    String metadata = other.metadataLocation("s.t");
    List<List<Object>> before = history("s.t");
    spark.sql("DROP TABLE s.t");

    Session second = lake.session();
    assertThat(second.maps("SHOW TABLES DROPPED IN s"))
        .singleElement()
        .satisfies(
            row -> {
              assertThat(row)
                  .containsOnlyKeys(
                      "name",
                      "id",
                      "dropped_at",
                      "dropped_by",
                      "state",
                      "purge_after",
                      "metadata_location");
              assertThat(row)
                  .containsEntry("name", "lake.s.t")
                  .containsEntry("dropped_by", service.owner().email())
                  .containsEntry("metadata_location", metadata)
                  .containsEntry("purge_after", null);
            });
    assertThat(second.rows("DESCRIBE NAMESPACE EXTENDED s").toString())
        .doesNotContain("lakerail.trash");
    second.sql("UNDROP TABLE s.t");

    assertThat(history("s.t")).isEqualTo(before);
    assertThat(trash()).isEmpty();
  }

  @Test
  void newestDropComesBackUnlessAnIdNamesAnother() {
    for (long id = 1; id <= 4; id++) {
      other.create("s.t", id);
      spark.sql("DROP TABLE s.t");
    }
    List<Map<String, Object>> drops = spark.maps("SHOW TABLES DROPPED");
    assertThat(drops).hasSize(3);
    assertThat(logs.from("dev.lakerail.audit"))
        .filteredOn(line -> line.contains("\"forgotten\""))
        .singleElement()
        .asString()
        .contains("metadata.json");
    assertThat(logs.warnings())
        .singleElement()
        .asString()
        .contains(service.defaultLocation() + "/s/t/", "lakerail.vacuum.abandoned");

    spark.sql("UNDROP TABLE s.t");
    assertRefused(spark, "UNDROP TABLE s.t", ErrorCode.UNDROP_REFUSED)
        .hasMessageContaining("AS a free name");
    spark.sql("UNDROP TABLE lake.s.t WITH ID '%s' AS older", drops.get(2).get("id"));

    assertThat(spark.ids("s.t")).containsExactly(4L);
    assertThat(spark.ids("s.older")).containsExactly(2L);
    assertRefused(spark, "UNDROP TABLE s.t WITH ID 'none'", ErrorCode.NOT_IN_TRASH);
  }

  @Test
  void mappedNamesHoldInEveryStatement() {
    other.create("sales_prod.t", 1);
    Session mapped = sessionWith("lakerail.namespace.map.sales", "sales_prod");

    mapped.sql("USE sales");
    mapped.sql("DROP TABLE t");
    assertThat(mapped.<String>column("SHOW TABLES DROPPED")).containsExactly("lake.sales.t");
    mapped.sql("UNDROP TABLE t");

    assertThat(mapped.ids("t")).containsExactly(1L);
  }

  @Test
  void editorIsToldWhatToGrantAndWhatAnAdminCanRun() {
    other.create("s.t", 1);
    Session editor = editorOf("s");
    editor.sql("DROP TABLE s.t");

    String message =
        assertRefused(editor, "UNDROP TABLE s.t", ErrorCode.UNDROP_DENIED)
            .hasMessageContaining("biglake.tables.register")
            .actual()
            .getMessage();

    spark.sql(message.substring(message.indexOf("UNDROP TABLE")));
    assertThat(editor.ids("s.t")).containsExactly(1L);
  }

  @Test
  void bucketCatalogTakesTheTableBackUnderItsOwnNameOnly() {
    use(Lake.of(Mode.END_USER, WarehouseKind.BUCKET));
    other.create("s.t", 1);
    spark.sql("DROP TABLE s.t");

    assertRefused(spark, "UNDROP TABLE s.t AS u", ErrorCode.UNDROP_REFUSED)
        .hasMessageContaining("only under its old name");
    spark.sql("UNDROP TABLE s.t");
    assertThat(spark.ids("s.t")).containsExactly(1L);
  }

  @Test
  void commitThatSlippedInBeforeTheDropIsNamedAndNotAdopted() {
    Table table = other.create("s.t", 1);
    service.when(Call.DROP_TABLE).times(1).before(request -> OtherClient.append(table, 2));
    spark.sql("DROP TABLE s.t");

    assertThat(spark.maps("UNDROP TABLE s.t").get(0).get("note"))
        .asString()
        .contains("/metadata/00002-");
    assertThat(spark.ids("s.t")).containsExactly(1L);
  }

  @Test
  void backsOutWhenSweepGetsThereFirst() {
    other.create("s.t", 1);
    spark.sql("DROP TABLE s.t");
    TrashRecord record = new NamespaceState("s", service.namespaceProperties("s")).records.get(0);
    service
        .when(Call.REGISTER_TABLE)
        .before(
            request ->
                service.setNamespaceProperty("s", record.key(), record.markedBy("sweep").value()));

    assertThatThrownBy(() -> spark.sql("UNDROP TABLE s.t"))
        .hasMessageContaining("LAKERAIL_UNDROP_PURGING");
    assertThat(service.tables("s")).isEmpty();
  }

  @Test
  void undropJustBeforeTheSweepMarksKeepsEveryFile() {
    other.create("s.t", 1);
    spark.sql("DROP TABLE s.t");
    Session second = lake.session();
    service.when(Call.UPDATE_NAMESPACE).times(1).before(request -> second.sql("UNDROP TABLE s.t"));

    assertThat(spark.maps("PURGE DROPPED TABLES OLDER THAN '0'"))
        .extracting("verdict")
        .containsExactly("defer");
    assertThat(history("s.t")).hasSize(1);
    assertThat(trash()).isEmpty();
  }

  @Test
  void recordOfATableThatIsLiveAgainRestoresNothing() {
    other.create("s.t", 1);
    String metadata = other.metadataLocation("s.t");
    spark.sql("DROP TABLE s.t");
    OtherClient.append(other.register("s.t", metadata), 2);

    assertRefused(spark, "UNDROP TABLE s.t AS s.u", ErrorCode.RECORD_MISMATCH)
        .hasMessageContaining("is live");
  }

  @Test
  void refusalForMissingMetadataFileAdvisesNoDrop() {
    other.create("s.t", 1);
    String metadata = other.metadataLocation("s.t");
    spark.sql("DROP TABLE s.t");
    STORAGE.delete(metadata);

    assertRefused(spark, "UNDROP TABLE s.t AS u", ErrorCode.UNDROP_REFUSED)
        .hasMessageContaining("UNDROP TABLE lake.s.t FROM STORAGE")
        .hasMessageNotContaining("old name");
  }
}
