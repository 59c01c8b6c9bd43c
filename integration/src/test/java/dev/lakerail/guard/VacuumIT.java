package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.emulator.Call;
import dev.lakerail.emulator.Fault;
import dev.lakerail.emulator.Identity;
import dev.lakerail.emulator.Request;
import dev.lakerail.emulator.Role;
import dev.lakerail.guard.files.TableFolder;
import dev.lakerail.testing.Mode;
import dev.lakerail.testing.Session;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.relocated.com.google.common.collect.Maps;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** VACUUM does a night's clean-up from one scan, and keeps its promises. */
class VacuumIT extends Scene {
  private static final String VACUUM = "VACUUM CATALOG lake";
  private static final String ABANDONED = "lakerail.vacuum.abandoned";

  /** A table whose first data file only old snapshots read, and which has an orphan. */
  private Table overwritten(String name) {
    Table table = other.create(name, 1);
    OtherClient.truncate(table);
    OtherClient.append(table, 2);
    orphanIn(table);
    return table;
  }

  private void days(int count) {
    clock.sleep(Duration.ofDays(count));
  }

  @Tag("core")
  @ParameterizedTest
  @EnumSource
  void expiresRemovesOrphansAndSweepsWithOneLoadATable(Mode mode) {
    use(mode);
    Table table = overwritten("s.t");
    other.create("o.idle", 1);
    Table purged = other.create("o.purged", 1);
    sessionWith(GRACE, "1d").sql("DROP TABLE o.purged PURGE");
    Set<String> bystanders = new HashSet<>();
    for (String path :
        List.of("checkpoint/0", "notes.txt", "data/_SUCCESS", "metadata/version-hint.text")) {
      bystanders.add(OtherClient.write(table.location() + "/" + path, 0).location());
    }
    days(8);
    int objects = service.objects().size();

    List<Map<String, Object>> dryRun = readOnly(spark, VACUUM + " DRY RUN");
    int earlier = service.requests().size();
    List<Map<String, Object>> rows = spark.maps(VACUUM);

    List<Request> requests = service.requests().subList(earlier, service.requests().size());
    assertThat(requests)
        .filteredOn(request -> request.is(Call.LOAD_TABLE))
        .extracting(Request::table)
        .containsExactlyInAnyOrder("t", "idle");
    assertThat(requests).filteredOn(request -> request.is(Call.COMMIT_TABLE)).hasSize(1);
    assertThat(requests)
        .filteredOn(request -> request.is(Call.READ_OBJECT))
        .extracting(Request::object)
        .doesNotHaveDuplicates();
    assertThat(withoutExamples(rows)).isEqualTo(withoutExamples(dryRun));
    assertThat(rows.get(0))
        .containsOnlyKeys("name", "verdict", "kind", "count", "bytes", "reason", "example")
        .containsEntry("name", null)
        .containsEntry("kind", "total")
        .containsEntry("count", objects + 1L - service.objects().size());
    assertThat(rows)
        .filteredOn("name", "lake.s.t")
        .extracting("verdict", "kind", "count")
        .containsExactly(
            tuple("delete", "snapshot", 2L),
            tuple("delete", "data", 1L),
            tuple("delete", "manifest", 1L),
            tuple("delete", "manifest list", 2L),
            tuple("delete", "orphan", 1L));
    assertThat(rows).extracting("name").doesNotContain("lake.o.idle");
    assertThat(objects(purged)).isEmpty();
    assertThat(service.objects().keySet()).containsAll(bystanders);
    assertThat(history("s.t")).hasSize(1);
    assertThat(logs.from("dev.lakerail.audit"))
        .anyMatch(
            line ->
                line.contains(
                    "\"vacuum\",\"table\":\"lake.s.t\",\"verdict\":\"deleted\",\"deleted\":5"));
    assertThat(spark.maps(VACUUM)).singleElement().extracting("count").isEqualTo(0L);
  }

  private static List<String> withoutExamples(List<Map<String, Object>> rows) {
    return rows.stream()
        .map(row -> Maps.filterKeys(row, key -> !key.equals("example")).toString())
        .collect(Collectors.toList());
  }

  @Test
  void keepsYoungSnapshotsAndOrphansUntilRetainErasesThem() {
    Table table = overwritten("s.t");
    assertThat(spark.maps(VACUUM)).hasSize(1);
    assertRefused(spark, VACUUM + " RETAIN 23 HOURS", ErrorCode.INVALID_STATEMENT);
    table.updateProperties().set("history.expire.max-snapshot-age-ms", "999999999999").commit();

    spark.sql("VACUUM TABLE s.t RETAIN '0s'");

    assertThat(objects(table))
        .filteredOn(path -> path.endsWith(".parquet"))
        .hasSize(2)
        .anyMatch(path -> path.contains("orphan"));
    assertThat(history("s.t")).hasSize(1);
    assertThatThrownBy(() -> spark.sql("VACUUM TABLE s.none"))
        .hasMessageContaining("TABLE_OR_VIEW_NOT_FOUND");
  }

  @ParameterizedTest
  @ValueSource(strings = {VACUUM + " IN s", "VACUUM TABLE s.t"})
  void narrowedVacuumStillChecksTheWholeCatalog(String statement) {
    Table lender = Hazard.OLD_SNAPSHOT.plant(this);
    OtherClient.truncate(lender);
    days(8);

    assertThat(sessionWith("lakerail.guard.scope", "table").maps(statement))
        .extracting("verdict", "kind", "count", "reason")
        .contains(tuple("keep", "data", 2L, "read by table lake.o.by"));
    assertThat(history("o.by")).hasSize(4);
  }

  @Test
  void fileThatBothTablesExpireGoesAndTheDryRunSaysSo() {
    OtherClient.truncate(Hazard.OLD_SNAPSHOT.plant(this));
    days(8);

    List<Map<String, Object>> dryRun = spark.maps(VACUUM + " DRY RUN");

    assertThat(withoutExamples(spark.maps(VACUUM))).isEqualTo(withoutExamples(dryRun));
    assertThat(service.objects().keySet()).noneMatch(path -> path.endsWith(".parquet"));
  }

  @Test
  void skipsWhatItMustNotTouchAndSaysWhy() {
    Map<String, String> marks =
        Map.of(
            "gc.enabled",
            "false",
            "lakerail.vacuum",
            "False",
            "gcp.biglake.table-management.enabled",
            "true");
    marks.forEach(
        (key, value) ->
            overwritten("s.t" + key.length()).updateProperties().set(key, value).commit());
    overwritten("away.t");
    service.setNamespaceProperty("away", "lakerail.vacuum", "false");
    overwritten("theirs.t");
    Identity job =
        service
            .member("job")
            .grant(Role.VIEWER, service.resource())
            .grant(Role.EDITOR, service.resource("s"))
            .grant(Role.EDITOR, service.resource("away"));
    days(8);
    Map<String, Object> before = everything(service);

    List<Map<String, Object>> rows = lake.lakerail().as(job).start().maps(VACUUM);

    assertThat(everything(service)).isEqualTo(before);
    assertThat(rows.subList(1, rows.size()))
        .filteredOn(row -> !row.get("verdict").equals("warn"))
        .extracting("verdict")
        .hasSize(5)
        .containsOnly("skip");
    assertThat(rows).filteredOn("verdict", "warn").extracting("name").containsExactly("lake.s.t36");
    assertThat(rows.toString())
        .contains(
            "gc.enabled",
            "it has lakerail.vacuum",
            "namespace has lakerail.vacuum",
            "table management",
            "may not change");
  }

  @Test
  void aTableThatGoogleManagesIsWarnedOfWhatGoogleLeavesUndone() {
    Table table = overwritten("s.t");
    table.updateProperties().set("gcp.biglake.table-management.enabled", "true").commit();
    table.manageSnapshots().createTag("audit", table.currentSnapshot().snapshotId()).commit();
    String orphan = orphanIn(table);
    STORAGE.delete(OtherClient.dataFiles(table).get(0).location());
    days(8);
    Map<String, Object> before = everything(service);

    List<Map<String, Object>> rows = lake.lakerail().start().maps(VACUUM);

    assertThat(everything(service)).isEqualTo(before);
    assertThat(rows)
        .filteredOn("verdict", "warn")
        .extracting("kind")
        .containsExactlyInAnyOrder("missing_file", "orphan", "ref");
    assertThat(rows.toString())
        .contains(orphan, "CALL lake.system.remove_orphan_files(table => 'lake.s.t')");
  }

  @Test
  void damagedTablesAreWarnedOfKeepTheirOrphansAndBlockNobody() {
    Table healthy = overwritten("s.healthy");
    Table lacksData = other.create("s.data", 1);
    String data = OtherClient.dataFiles(lacksData).get(0).location();
    Table lacksList = other.create("s.list", 1);
    Table ahead = other.create("s.ahead", 1);
    STORAGE.put(ahead.location() + "/metadata/00009-x.metadata.json", new byte[1]);
    other.create("s.gone", 1);
    List<String> orphans = List.of(orphanIn(lacksList), orphanIn(ahead));
    Stream.of(
            data,
            lacksList.currentSnapshot().manifestListLocation(),
            other.metadataLocation("s.gone"))
        .forEach(STORAGE::delete);
    days(8);

    List<Map<String, Object>> rows = sessionWith(ABANDONED, "1d").maps(VACUUM);

    assertThat(rows)
        .filteredOn("kind", "missing_file")
        .extracting("name")
        .containsExactly("lake.s.data", "lake.s.gone", "lake.s.list");
    assertThat(rows)
        .filteredOn("verdict", "warn")
        .allMatch(
            row ->
                row.get("reason")
                    .toString()
                    .contains("RESTORE TABLE " + row.get("name") + " FROM STORAGE"));
    assertThat(rows)
        .filteredOn("verdict", "keep")
        .extracting("name")
        .containsExactly("lake.s.list");
    assertThat(rows)
        .filteredOn("verdict", "skip")
        .extracting("name")
        .containsExactly("lake.s.ahead");
    assertThat(service.objects().keySet()).containsAll(orphans);
    assertThat(objects(healthy)).noneMatch(path -> path.contains("orphan"));
  }

  @Test
  void warnsOfMetadataThatWillPassTheCapAndItsStatementHelps() {
    Table table = other.create("s.t");
    for (int i = 0; i < 8; i++) {
      table.newFastAppend().set("note", "x".repeat(25_000)).commit();
    }

    Map<String, Object> row = spark.maps(VACUUM).get(1);

    assertThat(row).containsEntry("verdict", "warn").containsEntry("kind", "large_metadata");
    spark.sql(row.get("reason").toString().replaceFirst(".*(ALTER TABLE .*\\)).*", "$1"));
    assertThat(spark.maps(VACUUM)).hasSize(1);
  }

  @Test
  void unreadableNamespaceLetsSnapshotsExpireButNoFileGoAndFailsTheStatement() {
    overwritten("s.t");
    other.create("hidden.t");
    Set<String> files = Set.copyOf(service.objects().keySet());
    days(8);
    Fault denial = service.when(at(Call.LIST_TABLES, "hidden")).answer(403);

    assertThatThrownBy(() -> spark.sql(VACUUM))
        .hasMessageContainingAll(
            "LAKERAIL_VACUUM_INCOMPLETE", "namespace lake.hidden can't be read");
    assertThat(other.load("s.t").snapshots()).hasSize(1);
    assertThat(service.objects().keySet()).containsAll(files);

    denial.close();
    assertThat(spark.maps(VACUUM).get(0)).containsEntry("count", 5L);
  }

  @Test
  void failedCommitAndFailedDeleteStopNoOtherTable() {
    Table fine = overwritten("s.fine");
    overwritten("s.refused");
    String held = orphanIn(overwritten("s.held"));
    STORAGE.retain(held);
    service
        .when(request -> request.is(Call.COMMIT_TABLE) && request.table().equals("refused"))
        .answer(400);
    days(8);

    assertThatThrownBy(() -> spark.sql(VACUUM))
        .hasMessageContainingAll("2 rows failed", "lake.s.refused: ", "lake.s.held: ", held);
    STORAGE.release(held);
    assertThat(objects(fine)).filteredOn(path -> path.endsWith(".parquet")).hasSize(1);
  }

  @Test
  void purgesOldPlainDropsOnlyIfAsked() {
    other.create("s.t", 1);
    spark.sql("DROP TABLE s.t");
    days(31);

    assertThat(spark.maps(VACUUM)).hasSize(1);
    assertThat(sessionWith("lakerail.vacuum.dropped", "32d").maps(VACUUM)).hasSize(1);
    sessionWith("lakerail.vacuum.dropped", "30d").sql(VACUUM);

    assertThat(service.objects()).isEmpty();
    assertThat(trash()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void abandonedFolderIsMarkedByOneRunAndEmptiedByALaterOne(Mode mode) {
    use(mode);
    Table forgotten = other.create("s.forgotten", 1);
    Table guarded = other.create("s.guarded", 1);
    guarded.updateProperties().set("lakerail.protected", "true").commit();
    Table back = other.create("s.back", 1);
    String backMetadata = other.metadataLocation("s.back");
    Table lender = other.create("s.lender", 1);
    OtherClient.borrow(other.create("o.by"), lender);
    Stream.of("s.forgotten", "s.guarded", "s.back", "s.lender").forEach(other::drop);
    String failedCreate =
        OtherClient.write(other.legacyLocation("s.ctas") + "/0123456789abcdef/data/a.parquet", 1)
            .location();
    String notes = OtherClient.write(forgotten.location() + "/notes.txt", 1).location();
    OtherClient.write(other.legacyLocation("s.landing") + "/data/raw.parquet", 1);
    ageEverything(10);

    assertThat(readOnly(spark, VACUUM))
        .extracting("name", "verdict", "kind")
        .containsExactly(tuple(null, "delete", "total"), tuple(null, "keep", "abandoned"));
    Session job = sessionWith(ABANDONED, "7d");
    Set<String> before = new HashSet<>(service.objects().keySet());
    readOnly(job, VACUUM + " DRY RUN");
    job.sql(VACUUM);
    assertThat(service.objects().keySet())
        .containsAll(before)
        .filteredOn(path -> path.endsWith(TableFolder.MARKER))
        .hasSize(3);

    other.register("s.back", backMetadata);
    ageEverything(6);
    assertThat(job.maps(VACUUM).get(0)).containsEntry("count", 0L);
    ageEverything(2);
    job.sql(VACUUM);

    before.removeIf(
        path ->
            path.equals(failedCreate)
                || (path.startsWith(forgotten.location()) && !path.equals(notes)));
    assertThat(service.objects().keySet()).isEqualTo(before).containsAll(objects(back));
  }

  private void ageEverything(int days) {
    STORAGE.age(service.defaultLocation() + "/", Duration.ofDays(days));
  }

  @Test
  void tableThatReferencesManyOthersIsReadOnceMoreAndNotOnceForEach() {
    Table reader = other.create("o.by");
    for (int i = 0; i < 5; i++) {
      Table table = other.create("s.t" + i, 1);
      OtherClient.borrow(reader, table);
      OtherClient.truncate(table);
    }
    days(8);

    assertThat(spark.maps(VACUUM + " IN s")).filteredOn("verdict", "keep").hasSize(5);
    assertThat(service.requests(Call.LOAD_TABLE)).filteredOn(at(Call.LOAD_TABLE, "o")).hasSize(2);
  }
}
