package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.emulator.Call;
import dev.lakerail.emulator.Identity;
import dev.lakerail.emulator.Role;
import dev.lakerail.emulator.WarehouseKind;
import dev.lakerail.testing.Lake;
import dev.lakerail.testing.Mode;
import dev.lakerail.testing.Session;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** SHOW TABLES DROPPED, UNDROP TABLE and RESTORE TABLE, each FROM STORAGE. */
class StorageRecoveryIT extends Scene {
  private static final String UNDROP = "UNDROP TABLE s.t FROM STORAGE";
  private static final String SHOW = "SHOW TABLES DROPPED FROM STORAGE IN s";

  @Tag("core")
  @ParameterizedTest
  @CsvSource({"VENDING, BIGLAKE, 3, true", "END_USER, BUCKET, 2, false"})
  void purgedTableComesBackWithItsDeletesTagsAndBranches(
      Mode mode, WarehouseKind kind, int format, boolean byLakerail) {
    use(Lake.of(mode, kind));
    spark.sql("CREATE NAMESPACE s");
    spark.sql(
        "CREATE TABLE s.t (id BIGINT, day STRING) PARTITIONED BY (day) TBLPROPERTIES"
            + " ('format-version'='%d', 'write.delete.mode'='merge-on-read')",
        format);
    spark.sql("INSERT INTO s.t VALUES (1, 'a b/c'), (2, 'a b/c'), (3, 'é+')");
    spark.sql("ALTER TABLE s.t CREATE TAG loaded");
    spark.sql("ALTER TABLE s.t CREATE BRANCH audit");
    spark.sql("INSERT INTO s.t.branch_audit VALUES (4, 'x')");
    spark.sql("DELETE FROM s.t WHERE id = 1");
    Map<String, Long> objects = service.objects();
    assertThat(objects.keySet())
        .anyMatch(path -> path.endsWith(format == 3 ? "-deletes.puffin" : "-deletes.parquet"));
    (byLakerail ? spark : lake.stock().start()).sql("DROP TABLE s.t PURGE");
    assertThat(service.objects()).isEmpty();

    Map<String, Object> listed = Iterables.getOnlyElement(readOnly(spark, SHOW));
    assertThat(listed).containsEntry("name", "lake.s.t").containsEntry("state", "purged");
    assertThat(Duration.between(instant(listed, "dropped_at"), instant(listed, "purge_after")))
        .isEqualTo(Duration.ofDays(7));
    Map<String, Object> preview = readOnly(spark, UNDROP + " DRY RUN").get(0);
    assertThat(preview.get("note")).asString().contains("upper bound");

    Map<String, Object> result = spark.maps(UNDROP).get(0);

    assertThat(result)
        .containsEntry("id", listed.get("id"))
        .containsEntry("files", (long) objects.size())
        .containsEntry("files", preview.get("files"))
        .containsEntry("note", null);
    assertThat(service.objects()).isEqualTo(objects);
    assertThat(spark.ids("s.t")).containsExactly(2L, 3L);
    assertThat(spark.ids("s.t.tag_loaded")).containsExactly(1L, 2L, 3L);
    assertThat(spark.ids("s.t.branch_audit")).containsExactly(1L, 2L, 3L, 4L);
    assertThat(spark.sql(SHOW)).isEmpty();
  }

  @Test
  void onlyWhatTheLastMetadataNamesComesBackEvenFromOtherFolders() {
    STORAGE
        .settings(service.defaultLocation())
        .emptyPages(true)
        .hierarchicalNamespace(true)
        .uniformAccess(false);
    Table lender = other.create("s.lender", 7);
    Table table = other.create("s.t", 1);
    String erased = OtherClient.dataFiles(table).get(0).location();
    OtherClient.truncate(table);
    OtherClient.borrow(table, lender);
    String own = OtherClient.append(table, 2).location();
    table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
    String gzipped = table.location() + "/metadata/00009-x.gz.metadata.json";
    TableMetadataParser.write(
        OtherClient.metadata(other.metadataLocation("s.t")), table.io().newOutputFile(gzipped));
    String stray = OtherClient.write(table.location() + "/data/stray.parquet", 9).location();
    other.drop("s.t");
    other.drop("s.lender");
    service.objects().keySet().forEach(STORAGE::delete);
    STORAGE.repeatSoftDeleted(own);
    service.when(Call.RESTORE_OBJECT).times(1).applyThenCut();
    service.when(Call.RESTORE_OBJECT).skip(2).times(1).answer(429);
    service.when(Call.RESTORE_OBJECT).skip(4).times(1).answer(500);
    Identity admin = service.member("admin").grant(Role.ADMIN, service.resource());

    assertThat(lake.lakerail().as(admin).start().maps(UNDROP).get(0))
        .containsEntry("metadata_location", gzipped);

    assertThat(spark.ids("s.t")).containsExactly(2L, 7L);
    assertThat(STORAGE.softDeleted(table.location())).contains(erased, stray);
    assertThat(objects(table)).doesNotContain(erased, stray);
    assertThat(objects(lender)).hasSize(1);
  }

  /**
   * Google's client scopes a key file's credentials anew for each caller, with a token for each.
   */
  @Test
  void purgeAndRecoveryFetchOneStorageTokenWithAKeyFileAsTheDefaultCredentials() {
    use(Mode.END_USER);
    other.create("s.t", 1, 2, 3);
    Session byDefault =
        lake.lakerail()
            .without("gcp.auth.credentials-path")
            .without("lakerail.storage.credentials")
            .start();
    byDefault.sql("SHOW TABLES IN s");
    long earlier = Lake.emulator().requests().count(Call.TOKEN);

    byDefault.sql("DROP TABLE s.t PURGE");
    assertThat((Long) byDefault.maps(UNDROP).get(0).get("files")).isGreaterThan(10);

    assertThat(Lake.emulator().requests().count(Call.TOKEN)).isEqualTo(earlier + 1);
  }

  @Test
  void callerWhoMayNotRestoreIsToldThePermissionAndThePurgeStaysPending() {
    Table table = other.create("s.t", 1);
    STORAGE.retain(table.location() + "/metadata/");
    assertThatThrownBy(() -> spark.sql("DROP TABLE s.t PURGE"))
        .hasMessageContaining("PURGE_INCOMPLETE");
    Identity rescuer = service.member("rescuer").grant(Role.ADMIN, service.resource());
    rescuer.revoke(Role.OBJECT_USER, service.defaultLocation());
    Session session = lake.lakerail().as(rescuer).start();

    assertRefused(session, UNDROP, ErrorCode.RECOVERY_DENIED)
        .hasMessageContaining("storage.objects.list");
    rescuer.grant(Role.OBJECT_VIEWER, service.defaultLocation());
    assertRefused(session, UNDROP, ErrorCode.RECOVERY_DENIED)
        .hasMessageContaining("storage.objects.restore");

    assertThat(session.maps(SHOW)).extracting(row -> row.get("state")).containsExactly("purged");
    assertRefused(spark, "SELECT * FROM s.t.dropped", ErrorCode.TABLE_UNREADABLE)
        .hasMessageContaining("FROM STORAGE");
  }

  @Test
  void twoLastMetadataFilesAreRefusedAndListedInAFolderOfTheTablesOwnChoosing() {
    Table table = other.createAt("s.t", service.defaultLocation() + "/s/eu/t", 1);
    String real = other.metadataLocation("s.t");
    String rival = table.location() + "/metadata/00001-rival.metadata.json";
    STORAGE.put(rival, STORAGE.read(real));
    other.drop("s.t");

    assertRefused(spark, UNDROP, ErrorCode.AMBIGUOUS_RECOVERY).hasMessageContainingAll(real, rival);

    spark.maps(SHOW).stream()
        .filter(row -> row.get("metadata_location").equals(real))
        .forEach(row -> spark.sql(UNDROP + " WITH ID '%s'", row.get("id")));
    assertThat(other.metadataLocation("s.t")).isEqualTo(real);
  }

  @Test
  void windowThatHasPartlyRunOutCostsOldSnapshots() {
    Table table = other.create("s.t", 1);
    long first = table.currentSnapshot().snapshotId();
    table.manageSnapshots().createTag("old", first).commit();
    String old = OtherClient.dataFiles(table).get(0).location();
    OtherClient.truncate(table);
    OtherClient.append(table, 2);
    spark.sql("DROP TABLE s.t PURGE");
    STORAGE.expireSoftDeleted(old);

    assertThat(spark.maps(UNDROP).get(0).get("note"))
        .asString()
        .contains("1 other snapshot", first + " (tag old)");
    assertThat(spark.ids("s.t")).containsExactly(2L);
  }

  @ParameterizedTest
  @CsvSource({"true, object versioning", "false, soft delete off"})
  void bucketWithoutSoftDeletedCopiesIsExplained(boolean versioning, String why) {
    STORAGE
        .settings(service.defaultLocation())
        .versioning(versioning)
        .softDelete(Duration.ofDays(versioning ? 7 : 0));
    other.create("s.t", 1);
    spark.sql("DROP TABLE s.t PURGE");
    STORAGE.delete(OtherClient.dataFiles(other.create("s.live", 1)).get(0).location());

    assertThat(spark.sql(SHOW)).isEmpty();
    assertRefused(spark, UNDROP, ErrorCode.NOT_IN_STORAGE).hasMessageContaining(why);
    assertRefused(spark, "RESTORE TABLE s.live FROM STORAGE", ErrorCode.TABLE_UNREADABLE)
        .hasMessageContaining(why);
    assertThat(spark.rows("CHECK CATALOG lake"))
        .filteredOn(row -> row.get(0).equals("soft delete"))
        .singleElement()
        .asString()
        .contains(versioning ? List.of("ok", "7 days") : List.of("warning", "soft delete off"));
  }

  @Test
  void editorRestoresTheFilesAndLeavesTheTableInTheTrashForAnAdmin() {
    Table table = other.create("s.t", 1, 2);
    Set<String> files = objects(table);
    spark.sql("DROP TABLE s.t PURGE");
    Session editor = editorOf("s");

    assertThatThrownBy(() -> editor.sql(UNDROP))
        .hasMessageContainingAll("LAKERAIL_UNDROP_DENIED", "biglake.tables.register");
    Throwable refusal = catchThrowable(() -> editor.sql(UNDROP));

    assertThat(objects(table)).isEqualTo(files);
    assertThat(trash()).containsExactly("s.t dropped");
    assertThat(spark.sql(SHOW)).isEmpty();
    assertThat(editor.ids("s.t.dropped")).containsExactly(1L, 2L);
    spark.sql(refusal.getMessage().replaceAll(".*admin run: ", ""));
    assertThat(spark.ids("s.t")).containsExactly(1L, 2L);
  }

  @Test
  void newNameThatABucketCatalogRefusesLeavesTheTableInTheTrash() {
    use(Lake.of(Mode.VENDING, WarehouseKind.BUCKET));
    other.create("s.t", 1);
    spark.sql("DROP TABLE s.t PURGE");

    assertThatThrownBy(() -> spark.sql(UNDROP + " AS u"))
        .hasMessageContainingAll("LAKERAIL_UNDROP_REFUSED", "old name");

    assertThat(trash()).containsExactly("s.t dropped");
    spark.sql(UNDROP);
    assertThat(trash()).isEmpty();
    assertThat(spark.ids("s.t")).containsExactly(1L);
  }

  @Test
  void listedTableGetsBackItsMetadataFileManifestsAndData() {
    other.create("s.t", 9);
    spark.sql("DROP TABLE s.t PURGE");
    Table table = other.create("s.t", 1, 2);
    Map<String, Long> objects = service.objects();
    String restore = "RESTORE TABLE s.t FROM STORAGE";
    String data = OtherClient.dataFiles(table).get(0).location();
    STORAGE.delete(data);
    assertThat(readOnly(spark, restore + " DRY RUN").get(0).get("note"))
        .asString()
        .contains("1 file (" + data);
    STORAGE.delete(table.currentSnapshot().manifestListLocation());
    assertThat(readOnly(spark, restore + " DRY RUN").get(0).get("note"))
        .asString()
        .contains("upper bound");
    objects(table).forEach(STORAGE::delete);

    assertRefused(spark, "DESCRIBE HISTORY s.t", ErrorCode.TABLE_UNREADABLE)
        .hasMessageContaining("FROM STORAGE");
    assertThat(spark.sql(SHOW)).hasSize(1);
    assertThat(readOnly(spark, restore + " DRY RUN").get(0))
        .containsEntry("files", (long) objects.size());
    assertThat(spark.maps(restore).get(0)).containsEntry("files", (long) objects.size());

    assertThat(service.objects()).isEqualTo(objects);
    assertThat(spark.ids("s.t")).containsExactly(1L, 2L);
    assertThat(readOnly(spark, restore).get(0)).containsEntry("files", 0L);
  }

  @Test
  void purgeInItsGraceThatLostItsFilesComesBackUnderAMappedNameFromARequesterPaysBucket() {
    Table table = other.create("s.t", 1);
    sessionWith(GRACE, "7d").sql("DROP TABLE s.t PURGE");
    objects(table).forEach(STORAGE::delete);
    STORAGE.requesterPays(service.defaultLocation());
    assertRefused(spark, UNDROP, ErrorCode.RECOVERY_INCOMPLETE)
        .hasMessageContaining("gcs.user-project");
    Session mapped =
        lake.lakerail()
            .with("lakerail.namespace.map.sales", "s")
            .with("gcs.user-project", service.project().id())
            .start();

    assertThat(mapped.maps("UNDROP TABLE sales.t FROM STORAGE").get(0))
        .containsEntry("name", "lake.sales.t");

    assertThat(mapped.ids("sales.t")).containsExactly(1L);
    assertThat(service.namespaceProperties("s")).containsOnlyKeys("location");
  }

  @Test
  void federatedCatalogIsLeftAlone() {
    use(Lake.of(catalog -> catalog.federated()));
    other.create("s.t", 1);
    other.drop("s.t");
    service.objects().keySet().forEach(STORAGE::delete);

    assertRefused(spark, UNDROP, ErrorCode.READ_ONLY_CATALOG);
  }

  private static Instant instant(Map<String, Object> row, String column) {
    return ((Timestamp) row.get(column)).toInstant();
  }
}
