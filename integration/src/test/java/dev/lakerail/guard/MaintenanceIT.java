package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.emulator.Call;
import dev.lakerail.names.Names;
import dev.lakerail.testing.Mode;
import dev.lakerail.testing.Session;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.common.DynFields;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.spark.procedures.SparkProcedures;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Iceberg's two procedures that delete files get the same check as a purge. */
class MaintenanceIT extends Scene {
  private static final String EXPIRE =
      "CALL lake.system.expire_snapshots(table => '%s', older_than => TIMESTAMP '2100-01-01')";
  private static final String ORPHANS = "CALL lake.system.remove_orphan_files(table => '%s'%s)";

  @ParameterizedTest
  @EnumSource
  void expiryAndOrphanRemovalKeepWhatIsBorrowedAndTakeTheRest(Hazard hazard) {
    hazard.plant(this);
    Table table = other.load("s.t");
    String unshared = OtherClient.append(table, 9).location();
    OtherClient.truncate(table);
    OtherClient.append(table, 10);
    String orphan = orphanIn(table);
    List<List<Object>> before = history("o.by");

    assertThat(spark.maps(EXPIRE, "s.t").get(0))
        .containsEntry("deleted_data_files_count", hazard == Hazard.DIVERGED_ALIAS ? 2L : 1L);
    assertThat(other.load("s.t").snapshots()).hasSize(1);
    assertThat(removeOrphans("s.t", "")).containsExactly(orphan);

    assertThat(service.objects()).doesNotContainKeys(unshared, orphan);
    assertThat(history("o.by")).isEqualTo(before);
    assertThat(spark.ids("s.t")).containsExactly(10L);
    assertThat(logs.warnings())
        .hasSize(2)
        .allMatch(warning -> warning.contains("read by table lake.o.by"));
  }

  @Tag("core")
  @Test
  void harmlessTableGetsStocksRowsUnderVending() {
    Map<Session, String> tables = Map.of(spark, "s.guarded", lake.stock().start(), "s.stock");
    List<Object> results = new ArrayList<>();
    tables.forEach(
        (session, name) -> {
          Table table = other.create(name, 1, 2);
          OtherClient.truncate(table);
          OtherClient.append(table, 3);
          results.add(List.of(session.maps(EXPIRE, name), objects(table).size()));
        });
    assertThat(results.get(0)).isEqualTo(results.get(1));

    String orphan = orphanIn(other.load("s.guarded"));
    assertThat(removeOrphans("s.guarded", ", dry_run => true")).containsExactly(orphan);
    assertThat(service.objects()).containsKey(orphan);
    assertThat(removeOrphans("s.guarded", "")).containsExactly(orphan);
    assertThat(service.objects()).doesNotContainKey(orphan);
    assertThat(spark.ids("s.guarded")).containsExactly(3L);
  }

  @Test
  void orphanRemovalLeavesNestedAndDroppedTablesInTheLocation() {
    Table outer = other.createAt("s.outer", other.legacyLocation("s.t"), 1);
    other.create("s.t", 2);
    spark.sql("DROP TABLE s.t");
    other.create("s.t", 3);
    String orphan = orphanIn(outer);

    assertThat(removeOrphans("s.outer", "")).containsExactly(orphan);

    spark.sql("UNDROP TABLE s.t AS earlier");
    assertThat(history("s.earlier")).hasSize(1);
    assertThat(history("s.t")).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"location => '%s/s'", "file_list_view => 'listing'"})
  void orphanRemovalStaysInsideTheTablesLocation(String argument) {
    use(Mode.END_USER);
    String orphan = orphanIn(other.createAt("s.t", other.legacyLocation("s.t"), 1));
    other.createAt("s.t2", other.legacyLocation("s.t2"), 2);
    String paths =
        service.objects().keySet().stream().map(Names::literal).collect(Collectors.joining(", "));
    spark.sql(
        "CREATE TEMPORARY VIEW listing AS SELECT explode(array(%s)) AS file_path, TIMESTAMP"
            + " '2020-01-01' AS last_modified",
        paths);

    assertThat(removeOrphans("s.t", ", " + String.format(argument, service.defaultLocation())))
        .containsExactly(orphan);

    assertThat(history("s.t2")).hasSize(1);
    assertThat(logs.warnings()).singleElement().asString().contains("outside the table's location");
  }

  @Test
  void cachedTableDoesNotMakeOrphansOfLaterCommits() {
    Table table = other.create("s.t", 1);
    assertThat(spark.ids("s.t")).hasSize(1);
    OtherClient.append(table, 2);
    String orphan = orphanIn(table);

    assertThat(removeOrphans("s.t", "")).containsExactly(orphan);
    assertThat(history("s.t")).hasSize(3);
  }

  @Test
  void cachedTableThatWasMadeAgainDoesNotExpireItsPredecessor() {
    Table first = other.create("s.t", 1, 2);
    assertThat(spark.ids("s.t")).hasSize(2);
    Set<String> files = objects(first);
    lake.session().sql("DROP TABLE s.t");
    other.create("s.t", 3, 4);

    assertThat(spark.maps(EXPIRE, "s.t").get(0)).containsEntry("deleted_manifest_lists_count", 1L);
    assertThat(objects(first)).isEqualTo(files);
  }

  @Test
  void branchInTheTablesNameIsNoWayRoundTheCheck() {
    OtherClient.truncate(Hazard.OLD_SNAPSHOT.plant(this));
    OtherClient.append(other.load("s.t"), 3);

    assertThat(spark.maps(EXPIRE, "s.t.branch_main").get(0))
        .containsEntry("deleted_data_files_count", 0L);
    assertThat(history("o.by")).hasSize(4);
  }

  @Test
  void uncheckedExpiryIsCommittedAndDeletesNothing() {
    Table table = other.create("s.t", 1, 2);
    other.create("hidden.t");
    Set<String> files = objects(table);

    assertThat(editorOf("s").rows(EXPIRE, "s.t").get(0)).containsOnly(0L);

    assertThat(other.load("s.t").snapshots()).hasSize(1);
    assertThat(objects(table)).containsAll(files);
    assertThat(logs.warnings())
        .singleElement()
        .asString()
        .contains("LAKERAIL_PURGE_UNCHECKED", "lake.hidden");
  }

  @Test
  void nothingToDeleteNeedsNoScan() {
    other.create("s.t", 1);

    spark.sql(EXPIRE, "s.t");
    assertThat(removeOrphans("s.t", "")).isEmpty();

    assertThat(calls(Call.LIST_TABLES)).isZero();
  }

  private static void awaitCallsInSharedScan(int count) {
    Instant deadline = Instant.now().plusSeconds(100);
    while (Instant.now().isBefore(deadline)
        && Thread.getAllStackTraces().values().stream()
                .filter(
                    stack ->
                        Stream.of(stack)
                            .anyMatch(frame -> frame.getMethodName().equals("sharedScan")))
                .count()
            < count) {
      LockSupport.parkNanos(100_000_000);
    }
  }

  @Test
  void inALargeCatalogTheProceduresExpireAndLeaveTheFilesToVacuumWhateverTheOldSettingSays() {
    Session job =
        lake.lakerail()
            .with("lakerail.guard.reads-per-minute", "10")
            .with("lakerail.maintenance.unchecked", "scan")
            .start();
    other.create("s.a", 1, 2);
    other.create("s.b", 1, 2);
    Set<String> files = Set.copyOf(service.objects().keySet());

    assertThat(job.rows(EXPIRE, "s.a").get(0)).containsOnly(0L);
    assertThat(job.rows(EXPIRE, "s.b").get(0)).containsOnly(0L);

    assertThat(other.load("s.b").snapshots()).hasSize(1);
    assertThat(service.objects().keySet()).containsAll(files);
    assertThat(calls(Call.LIST_TABLES)).isZero();
    assertThat(logs.warnings()).filteredOn(line -> line.contains("VACUUM CATALOG lake")).hasSize(2);
    clock.sleep(Duration.ofDays(4));
    assertThat(spark.maps("VACUUM CATALOG lake").get(0)).containsEntry("count", 2L);
  }

  @Test
  void orphanRemovalSearchesOnlyDataAndMetadataUnlessToldOtherwise() {
    Table table = other.create("s.t", 1);
    String checkpoint = OtherClient.write(table.location() + "/checkpoint/offsets/0", 0).location();
    OtherClient.write(table.location() + "/data/_SUCCESS", 0);
    String orphan = orphanIn(table);

    assertThat(removeOrphans("s.t", ", location => '" + table.location() + "/'"))
        .containsExactly(orphan);
    assertThat(removeOrphans("s.t", "")).isEmpty();
    assertThat(removeOrphans("s.t", ", location => '" + table.location() + "/checkpoint'"))
        .containsExactly(checkpoint);
  }

  @Test
  void fileThatTheTableReferencesUnderAnotherSchemeIsJudgedAsStockJudgesIt() {
    Table table = other.create("s.t");
    String orphan = orphanIn(table);
    OtherClient.add(table, List.of(OtherClient.describe(orphan.replace("gs://", "s3://"), 1)));

    assertThatThrownBy(() -> removeOrphans("s.t", ""))
        .isInstanceOf(ValidationException.class)
        .hasMessageContaining("Unable to determine");
    assertThat(
            removeOrphans(
                "s.t", ", equal_schemes => map('s3, s3a', 'gs'), prefix_mismatch_mode => 'DELETE'"))
        .isEmpty();
    assertThat(removeOrphans("s.t", ", prefix_mismatch_mode => 'IGNORE'")).isEmpty();
    assertThat(removeOrphans("s.t", ", prefix_mismatch_mode => 'DELETE'")).containsExactly(orphan);
  }

  @Test
  void expiryWithMissingManifestListDeletesWhatItCanResolveAndNamesTheList() {
    Table table = other.create("s.t", 1);
    String missing = table.currentSnapshot().manifestListLocation();
    String freed = OtherClient.append(table, 2).location();
    OtherClient.truncate(table);
    OtherClient.append(table, 3);
    STORAGE.delete(missing);

    assertThat(spark.maps(EXPIRE, "s.t").get(0)).containsEntry("deleted_manifest_lists_count", 2L);

    assertThat(service.objects()).doesNotContainKey(freed);
    assertThat(spark.ids("s.t")).containsExactly(3L);
    assertThat(logs.warnings()).singleElement().asString().contains(missing);
  }

  /** A procedure that a later Iceberg adds has to be looked at before it is let through. */
  @Tag("core")
  @Test
  void everyOtherProcedureIsKnownToDeleteNoCommittedFile() {
    // Only some of Iceberg's lines have a method that lists them.
    Map<String, ?> procedures =
        DynFields.builder()
            .hiddenImpl(SparkProcedures.class, "BUILDERS")
            .<Map<String, ?>>buildStatic()
            .get();
    assertThat(procedures.keySet())
        .isSubsetOf(
            "expire_snapshots",
            "remove_orphan_files",
            "add_files",
            "ancestors_of",
            "cherrypick_snapshot",
            "compute_partition_stats",
            "compute_table_stats",
            "create_changelog_view",
            "fast_forward",
            "migrate",
            "publish_changes",
            "register_table",
            "rewrite_data_files",
            "rewrite_manifests",
            "rewrite_position_delete_files",
            "rewrite_table_path",
            "rollback_to_snapshot",
            "rollback_to_timestamp",
            "set_current_snapshot",
            "snapshot");
  }

  private List<String> removeOrphans(String table, String moreArguments) {
    STORAGE.age(service.defaultLocation() + "/", Duration.ofDays(10));
    return spark.column(ORPHANS, table, moreArguments);
  }
}
