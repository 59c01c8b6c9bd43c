package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.emulator.Call;
import dev.lakerail.emulator.CatalogBuilder;
import dev.lakerail.emulator.Fault;
import dev.lakerail.emulator.Identity;
import dev.lakerail.emulator.Request;
import dev.lakerail.emulator.Role;
import dev.lakerail.testing.Lake;
import dev.lakerail.testing.Mode;
import dev.lakerail.testing.Session;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.spark.SparkCatalog;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A purge that nothing stands against leaves nothing, or says what it left. */
class PurgeIT extends Scene {
  @Tag("core")
  @ParameterizedTest
  @EnumSource
  void leavesNoObjectOfAnyKind(Mode mode) {
    use(mode);
    spark.sql("CREATE NAMESPACE s");
    spark.sql(
        "CREATE TABLE s.t (id BIGINT, p STRING) USING iceberg PARTITIONED BY (p) TBLPROPERTIES"
            + " ('write.delete.mode'='merge-on-read', 'write.metadata.previous-versions-max'='1')");
    spark.sql("INSERT INTO s.t VALUES (1, 'a'), (2, 'a'), (3, 'a b/ü+%')");
    spark.sql("ALTER TABLE s.t CREATE BRANCH side");
    spark.sql("INSERT INTO s.t.branch_side VALUES (4, 'c')");
    spark.sql("DELETE FROM s.t WHERE id = 1");
    spark.sql("CALL lake.system.compute_table_stats('s.t')");
    spark.sql("CALL lake.system.compute_partition_stats('s.t')");

    List<Map<String, Object>> plan = readOnly(spark, "DROP TABLE s.t PURGE DRY RUN");
    assertThat(plan)
        .extracting("kind")
        .containsOnly(
            "data", "position deletes", "statistics", "manifest", "manifest list", "metadata");
    assertThat(count(plan, "delete")).isEqualTo(service.objects().size());

    spark.sql("DROP TABLE s.t PURGE");

    assertThat(service.objects()).isEmpty();
    assertThat(service.tables("s")).isEmpty();
    assertThat(trash()).isEmpty();
    assertThat(logs.warnings()).isEmpty();
  }

  @Test
  void deletesInBatchesAndRunsNoSparkJob() {
    Table table = other.create("s.t");
    OtherClient.add(
        table,
        IntStream.range(0, 950)
            .mapToObj(i -> OtherClient.write(table.location() + "/data/" + i + ".parquet", 1))
            .collect(Collectors.toList()));
    spark.spark().sparkContext().setJobGroup("purge", "", false);

    spark.sql("DROP TABLE s.t PURGE");

    spark.spark().sparkContext().clearJobGroup();
    assertThat(spark.spark().sparkContext().statusTracker().getJobIdsForGroup("purge")).isEmpty();
    assertThat(service.objects()).isEmpty();
    assertThat(calls(Call.BATCH)).isBetween(10L, 15L);
  }

  @Test
  void hadoopFileIoPurgesWithoutAWarning() {
    use(Mode.END_USER);
    other.create("s.t", 1);

    sessionWith("io-impl", "org.apache.iceberg.hadoop.HadoopFileIO").sql("DROP TABLE s.t PURGE");

    assertThat(service.objects()).isEmpty();
    assertThat(logs.warnings()).isEmpty();
  }

  @Test
  void oddNamesAreDeletedToTheLetterAtTheFirstTry() {
    Table table = other.create("s.t");
    String data = table.location() + "/data/";
    OtherClient.add(
        table,
        Stream.of("a b", "k=%2F+x", "q?r#s&t", "ünï😀", "x HTTP/1.1", "--lakerail_batch")
            .map(name -> OtherClient.write(data + name + ".parquet", 1))
            .collect(Collectors.toList()));
    String lookalike = OtherClient.write(data + "a+b.parquet", 1).location();

    spark.sql("DROP TABLE s.t PURGE");

    assertThat(service.objects()).containsOnlyKeys(lookalike);
    assertThat(service.requests(Call.BATCH))
        .flatMap(Request::parts)
        .extracting(Request::status)
        .containsOnly(204);
  }

  @Test
  void deleteWhoseAnswerIsLostIsNotTakenForADeniedOne() {
    other.create("s.t", 1);
    service.when(Call.BATCH).times(1).applyThenAnswer(503);
    service.when(Call.DELETE_OBJECT).skip(1).answer(403);

    assertThatThrownBy(() -> spark.sql("DROP TABLE s.t PURGE"))
        .hasMessageContaining("LAKERAIL_PURGE_INCOMPLETE");
    assertThat(trash()).containsExactly("s.t half purged");
  }

  @Test
  void keepsAndReportsStraysAndFilesOutsideTheLocation() {
    Table table = other.create("s.t", 1);
    DataFile outside = OtherClient.write(service.defaultLocation() + "/landing/a.parquet", 2);
    OtherClient.add(table, List.of(outside));
    String stray = OtherClient.write(table.location() + "/data/uncommitted.parquet", 3).location();

    spark.sql("DROP TABLE s.t PURGE");

    assertThat(service.objects()).containsOnlyKeys(outside.location(), stray);
    assertThat(logs.warnings())
        .singleElement()
        .asString()
        .contains(outside.location(), "outside the table's location", stray);
  }

  @ParameterizedTest
  @EnumSource
  void failedDeletesAreAnErrorWithCountsAndCanBeResumed(Mode mode) {
    use(mode);
    Table table = other.create("s.t", 1, 2);
    String held = OtherClient.append(table, 3).location();
    STORAGE.retain(held);

    assertThatThrownBy(() -> spark.sql("DROP TABLE s.t PURGE"))
        .hasMessageContainingAll(
            "LAKERAIL_PURGE_INCOMPLETE",
            "2 of 13 files deleted, 1 failed and 10 not tried",
            held,
            "PURGE DROPPED TABLE lake.s.t");
    assertThat(trash()).containsExactly("s.t half purged");
    assertRefused(spark, "UNDROP TABLE s.t", ErrorCode.UNDROP_PURGING);
    assertThatThrownBy(() -> spark.sql("PURGE DROPPED TABLES"))
        .hasMessageContaining("LAKERAIL_PURGE_INCOMPLETE");

    STORAGE.release(held);
    lake.session().sql("PURGE DROPPED TABLES");
    assertThat(service.objects()).isEmpty();
    assertThat(trash()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"DELETE_OBJECT, 429", "DELETE_OBJECT, 503", "BATCH, 503"})
  void backsOffWhenStorageThrottles(Call call, int status) {
    other.create("s.t", 1, 2);
    Fault fault = service.when(call).times(1).answer(status);

    spark.sql("DROP TABLE s.t PURGE");

    assertThat(fault.hits()).isOne();
    assertThat(service.objects()).isEmpty();
  }

  @Test
  void dropThatHttpSendsTwiceStillPurges() {
    other.create("s.t", 1);
    service.when(Call.DROP_TABLE).times(1).applyThenAnswer(503);

    spark.sql("DROP TABLE s.t PURGE");

    assertThat(service.objects()).isEmpty();
  }

  @Test
  void tokenThatEndsWithTheDropGivesWayToTheCallersAccess() {
    service.behavior().tokenOutlivesDrop(false);
    other.create("s.t", 1);

    spark.sql("DROP TABLE s.t PURGE");

    assertThat(service.objects()).isEmpty();
  }

  @Test
  void tokenThatEndsWithTheDropIsAnErrorForCallerWithoutStorageAccess() {
    service.behavior().tokenOutlivesDrop(false);
    Set<String> files = objects(other.create("s.t", 1));
    Session editor = editorOf("s");
    service.member("editor").revoke(Role.OBJECT_USER, service.defaultLocation());

    assertThatThrownBy(() -> editor.sql("DROP TABLE s.t PURGE"))
        .hasMessageContainingAll(
            "LAKERAIL_PURGE_INCOMPLETE", "PURGE DROPPED TABLE lake.s.t WITH ID");

    assertThat(service.objects().keySet()).isEqualTo(files);
    assertThat(trash()).containsExactly("s.t deferred");

    spark.sql("PURGE DROPPED TABLES");
    assertThat(service.objects()).isEmpty();
  }

  @Tag("core")
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void tableThatLacksManifestOrListIsPurgedOfAllThatCanBeFound(boolean list) {
    Table table = other.create("s.t", 1);
    String hidden = OtherClient.append(table, 2).location();
    String manifest = table.currentSnapshot().dataManifests(table.io()).get(0).path();
    STORAGE.delete(list ? table.currentSnapshot().manifestListLocation() : manifest);

    spark.sql("DROP TABLE s.t PURGE");

    assertThat(service.tables("s")).isEmpty();
    assertThat(service.objects().keySet()).contains(hidden).isSubsetOf(hidden, manifest);
    assertThat(logs.warnings()).singleElement().asString().contains("stray");
  }

  @Tag("core")
  @ParameterizedTest
  @ValueSource(strings = {"DROP TABLE s.t", "DROP TABLE IF EXISTS s.t PURGE"})
  void tableThatLacksItsMetadataFileCanBeDropped(String drop) {
    other.create("s.t", 1);
    STORAGE.delete(other.metadataLocation("s.t"));
    Map<String, Long> objects = service.objects();

    spark.sql(drop);

    assertThat(service.tables("s")).isEmpty();
    assertThat(service.objects()).isEqualTo(objects);
    assertThat(logs.warnings()).singleElement().asString().contains("metadata file is missing");
  }

  @Tag("core")
  @Test
  void missingTableIsSparksOwnError() {
    service.createNamespace("s");
    spark.sql("DROP TABLE IF EXISTS s.t PURGE");
    spark.sql("DROP TABLE IF EXISTS nowhere.t PURGE");
    assertThat(spark.sql("DROP TABLE IF EXISTS s.t PURGE DRY RUN")).isEmpty();
    for (String drop :
        List.of("DROP TABLE s.t", "DROP TABLE s.t PURGE", "DROP TABLE s.t PURGE KEEP SHARED")) {
      assertThatThrownBy(() -> spark.sql(drop)).hasMessageContaining("TABLE_OR_VIEW_NOT_FOUND");
    }
    for (String drop : List.of("DROP TABLE s.t PURGE", "DROP TABLE nowhere.`a b` PURGE")) {
      Throwable stocks = catchThrowable(() -> lake.stock().start().sql(drop));
      assertThatThrownBy(() -> spark.sql(drop))
          .hasSameClassAs(stocks)
          .hasMessage(stocks.getMessage());
    }
  }

  @Test
  void gcDisabledIsRefusedWithStocksException() {
    other.create("s.t", 1).updateProperties().set("gc.enabled", "false").commit();

    assertRefused(spark, "DROP TABLE s.t PURGE", ErrorCode.GC_DISABLED)
        .isInstanceOf(ValidationException.class);
  }

  @Test
  void icebergsOwnDropTableDeletesNothingAndCanBeUndone() {
    Set<String> files = objects(other.create("s.t", 1));

    assertThat(
            ((SparkCatalog) spark.catalog())
                .icebergCatalog()
                .dropTable(TableIdentifier.of("s", "t")))
        .isTrue();

    assertThat(service.objects().keySet()).isEqualTo(files);
    assertThat(trash()).containsExactly("s.t dropped");
  }

  @Test
  void cachedTableThatAnotherClientWroteToIsPurgedWhole() {
    Table table = other.create("s.t", 1);
    assertThat(spark.ids("s.t")).containsExactly(1L);
    OtherClient.append(table, 2);

    spark.sql("DROP TABLE s.t PURGE");

    assertThat(service.objects()).isEmpty();
    assertThatThrownBy(() -> spark.ids("s.t")).hasMessageContaining("TABLE_OR_VIEW_NOT_FOUND");
  }

  @Test
  void cachedTableThatWasMadeAgainDoesNotCostItsPredecessorFiles() {
    Table first = other.create("s.t", 1, 2);
    assertThat(spark.ids("s.t")).hasSize(2);
    other.alias("s.saved", "s.t");
    other.drop("s.t");
    other.create("s.t", 3);
    List<List<Object>> before = history("s.saved");

    spark.sql("DROP TABLE s.t PURGE");

    assertThat(history("s.saved")).isEqualTo(before);
    assertThat(service.objects().keySet()).isEqualTo(objects(first));
  }

  @ParameterizedTest
  @CsvSource({"400, true", "400, false", "500, true"})
  void tableWhoseMetadataIsCutShortDefersOtherPurgesUntilItIsDropped(int status, boolean mayList) {
    service.behavior().corruptMetadataStatus(status);
    Table twin = other.create("s.twin", 1);
    other.create("s.t", 1);
    String metadata = other.metadataLocation("s.t");
    STORAGE.put(metadata, Arrays.copyOf(STORAGE.read(metadata), 100));
    Identity editor = service.member("editor").grant(Role.EDITOR, service.resource());
    if (!mayList) {
      editor.revoke(Role.OBJECT_USER, service.defaultLocation());
    }
    Session session = lake.lakerail().as(editor).with("rest.client.max-retries", "1").start();

    session.sql("DROP TABLE s.twin PURGE");
    assertThat(logs.warnings()).singleElement().asString().contains("table lake.s.t can't be read");
    session.sql("DROP TABLE s.t");
    spark.sql("PURGE DROPPED TABLES");

    assertThat(service.tables("s")).isEmpty();
    assertThat(objects(twin)).isEmpty();
    assertThat(service.objects()).containsKey(metadata);
  }

  @Test
  void soundTableWhoseLoadFailsIsNotTakenForADamagedOne() {
    other.create("s.t", 1);
    service.when(Call.LOAD_TABLE).answer(400);

    assertThatThrownBy(() -> spark.sql("DROP TABLE s.t")).hasMessageContaining("400");
    assertThat(service.tables("s")).containsExactly("t");
  }

  @Test
  void tableOfLaterFormatLosesNothingAndDefersOtherPurges() {
    Table later = other.create("s.later", 1, 2);
    Table twin = other.create("s.twin", 1);
    TableOperations operations = ((BaseTable) later).operations();
    operations.commit(operations.current(), operations.current().upgradeToFormatVersion(4));
    Map<String, Long> objects = service.objects();

    assertRefused(
        spark,
        "CALL lake.system.expire_snapshots('s.later', TIMESTAMP '2100-01-01')",
        ErrorCode.PURGE_UNCHECKED);
    spark.sql("DROP TABLE s.twin PURGE");
    spark.sql("DROP TABLE s.later PURGE");

    assertThat(service.objects())
        .isEqualTo(objects)
        .containsKeys(objects(twin).toArray(String[]::new));
    assertThat(logs.warnings()).hasSize(2).allMatch(warning -> warning.contains("table format 4"));
  }

  @Test
  void federatedCatalogLosesNothing() {
    use(Lake.of(CatalogBuilder::federated));
    orphanIn(other.create("s.t", 1, 2));
    STORAGE.age(service.defaultLocation() + "/", Duration.ofDays(10));

    for (String statement :
        List.of(
            "DROP TABLE s.t PURGE",
            "CALL lake.system.remove_orphan_files('s.t')",
            "CALL lake.system.expire_snapshots('s.t', TIMESTAMP '2100-01-01')")) {
      assertRefused(spark, statement, ErrorCode.READ_ONLY_CATALOG);
    }
    assertThat(readOnly(spark, "VACUUM CATALOG lake"))
        .extracting("verdict")
        .containsExactly("delete", "skip");
  }
}
