package dev.lakerail.guard.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.guard.CapturedLog;
import dev.lakerail.guard.FakeLake;
import dev.lakerail.guard.Fault;
import dev.lakerail.guard.files.TableFolder;
import dev.lakerail.guard.rules.PurgeOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.relocated.com.google.common.collect.Sets;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * VACUUM's steps and promises. Each of two tables has an expired file, a current one and an orphan.
 */
class VacuumStepsTest {
  private static final List<String> TABLES = List.of("s.t", "o.other");
  private static FakeLake template;

  private final FakeLake lake = template.copy();

  @BeforeAll
  static void makeTables() {
    template = FakeLake.withTwoTables();
    for (String table : TABLES) {
      template.overwrite(table, "current");
      template.storage.put(template.data(table, "orphan"));
    }
    template.clock.sleep(Duration.ofDays(8));
  }

  @Test
  void loadsAndCommitsOnceATableReadsNoFileTwiceAndDeletesAfterTheLastListing() {
    lake.storage.put(lake.data("s.t", "young"));

    List<List<Object>> rows = lake.vacuum();

    assertThat(lake.calls.named("load ", "commit "))
        .containsExactlyInAnyOrder(
            "load s.t (1)", "commit s.t (1)", "load o.other (1)", "commit o.other (1)");
    assertThat(lake.calls.named("get ")).allMatch(call -> call.endsWith("(1)"));
    assertThat(lake.calls.all())
        .containsSubsequence("commit s.t (1)", "list o (2)", lake.calls.named("delete ").get(0));
    assertThat(data(lake, "s.t")).containsExactly("current", "young");
    assertThat(data(lake, "o.other")).containsExactly("current");
    assertThat(rows.get(0))
        .startsWith(null, "delete", "total", (long) lake.calls.named("delete ").size());
    assertThat(CapturedLog.verdicts())
        .containsExactlyInAnyOrder(
            "vacuum lake.s.t: expired",
            "vacuum lake.s.t: deleted",
            "vacuum lake.o.other: expired",
            "vacuum lake.o.other: deleted",
            "vacuum summary lake: finished");
    assertThat(lake.vacuum()).as("with nothing to do").hasSize(1);
  }

  @Test
  void dryRunGivesTheSameRowsAndChangesNothing() {
    lake.settings.putAll(
        Map.of("lakerail.vacuum.dropped", "1d", "lakerail.vacuum.abandoned", "1d"));
    lake.create("s.dropped");
    lake.storage.put(lake.data("s.dropped", "stray"));
    lake.dropElsewhere("s.dropped");
    lake.clock.sleep(Duration.ofDays(2));
    lake.create("s.abandoned");
    lake.service.tables.remove(FakeLake.id("s.abandoned"));
    lake.create("o.reader", lake.data("s.t", "a"));
    lake.forgetCalls();

    List<List<Object>> dryRun = lake.vacuum(PurgeOption.DRY_RUN);

    assertThat(lake.calls.changes()).isEmpty();
    assertThat(CapturedLog.audit()).isEmpty();
    assertThat(FakeLake.withoutExamples(dryRun)).isEqualTo(FakeLake.withoutExamples(lake.vacuum()));
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "DENIED")
  void everyTableStaysWholeWhicheverCallGoesWrongAndALaterRunFinishes(Fault fault) {
    FakeLake clean = lake.copy();
    clean.vacuum();
    Set<String> needed = Sets.intersection(lake.storage.paths(), clean.storage.paths());
    String otherFolder = lake.folder("o.other");

    // The two tables are alike, so one table's calls to storage stand for both.
    for (String call :
        Iterables.filter(fault.targetsAmong(clean.calls), call -> !call.contains(otherFolder))) {
      FakeLake run = lake.copy();
      Throwable failure = fault.strike(run.calls, call, run::vacuum);

      assertThat(run.storage.paths()).as(call).containsAll(needed);
      for (String table : TABLES) {
        if (run.metadata(table).snapshots().size() == 2) {
          assertThat(data(run, table)).as(call).contains("a");
        }
      }
      assertThat(CapturedLog.verdicts())
          .as(call)
          .anyMatch(line -> line.startsWith("vacuum summary"));
      if (!run.storage.paths().equals(clean.storage.paths())) {
        assertThat(failure).as(call).isNotNull();
        assertThat(CapturedLog.verdicts()).as(call).doesNotContain("vacuum summary lake: finished");
      }
      if (!run.calls.changes().isEmpty()) {
        assertThat(CapturedLog.verdicts()).as(call).doesNotContain("vacuum summary lake: refused");
      }

      run.vacuum();
      assertThat(run.storage.paths()).as(call).isEqualTo(clean.storage.paths());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"commit s.t", "delete gs://b/s/"})
  void oneTablesFailureStopsNoOtherAndFailsTheStatement(String calls) {
    Fault.UNAVAILABLE.injectAt(lake.calls, calls);

    assertThatThrownBy(lake::vacuum)
        .hasMessageContainingAll("VACUUM_INCOMPLETE", "lake.s.t", "outage");

    assertThat(data(lake, "s.t")).containsExactly("a", "current", "orphan");
    assertThat(data(lake, "o.other")).containsExactly("current");
  }

  @ParameterizedTest
  @ValueSource(strings = {"list o", "read o", "load o."})
  void whilePartOfTheCatalogCannotBeReadSnapshotsExpireAndNoFileGoes(String calls) {
    Fault.DENIED.injectAt(lake.calls, calls);

    assertThatThrownBy(lake::vacuum).hasMessageContainingAll("VACUUM_INCOMPLETE", "lake.o");

    assertThat(lake.metadata("s.t").snapshots()).hasSize(1);
    assertThat(lake.calls.named("delete ")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void narrowedVacuumKeepsWhatATableElsewhereReadsLiveOrRestorable(boolean oneTable) {
    lake.append("o.other", lake.data("s.t", "a"));
    lake.create("o.dropped", lake.data("s.t", "orphan"));
    lake.dropElsewhere("o.dropped");
    lake.settings.put("lakerail.guard.scope", "table");

    if (oneTable) {
      lake.guard.vacuumTable(FakeLake.id("s.t"), null, Set.of());
    } else {
      lake.guard.vacuumCatalog(Namespace.of("s"), null, Set.of(), expired -> {});
    }

    assertThat(lake.calls.named("commit ")).containsExactly("commit s.t (1)");
    assertThat(lake.calls.named("delete "))
        .isNotEmpty()
        .allMatch(call -> call.contains(lake.folder("s.t") + "metadata/"));
  }

  @Test
  void rollbackJustBeforeTheExpiryKeepsItsRows() {
    long first = lake.metadata("s.t").snapshots().get(0).snapshotId();
    lake.calls.before(
        "commit s.t (1)", () -> lake.table("s.t").manageSnapshots().rollbackTo(first).commit());

    lake.vacuum();

    assertThat(lake.metadata("s.t").currentSnapshot().snapshotId()).isEqualTo(first);
    assertThat(data(lake, "s.t")).contains("a");
  }

  @ParameterizedTest
  @ValueSource(strings = {"load s.t (1)", "commit s.t (1)", "find gs://b/s/", "list s (2)"})
  void writerLosesNeitherItsCommitNorItsFiles(String call) {
    AtomicBoolean written = new AtomicBoolean();
    lake.calls.before(
        call,
        () -> {
          if (!written.getAndSet(true)) {
            lake.append("s.t", "new");
          }
        });

    lake.vacuum();

    assertThat(lake.table("s.t").newScan().planFiles())
        .extracting(task -> task.file().location())
        .containsExactlyInAnyOrder(lake.data("s.t", "current"), lake.data("s.t", "new"));
    assertThat(data(lake, "s.t")).contains("current", "new").doesNotContain("a");
  }

  @Test
  void tableWhoseCommitIsDeniedIsSkippedAndLosesNoFile() {
    Fault.DENIED.injectAt(lake.calls, "commit s.t");

    assertThat(lake.vacuum()).anyMatch(row -> row.containsAll(List.of("lake.s.t", "skip")));

    assertThat(data(lake, "s.t")).containsExactly("a", "current", "orphan");
    assertThat(data(lake, "o.other")).containsExactly("current");
  }

  @Test
  void purgesOldPlainDropsOnlyIfAsked() {
    TABLES.forEach(lake::drop);
    lake.storage.paths().stream()
        .filter(path -> path.endsWith("orphan"))
        .forEach(lake.storage::deleteFile);
    lake.clock.sleep(Duration.ofDays(31));

    assertThat(lake.vacuum()).hasSize(1);
    lake.settings.put("lakerail.vacuum.dropped", "32d");
    assertThat(lake.vacuum()).hasSize(1);
    lake.settings.put("lakerail.vacuum.dropped", "30d");
    lake.vacuum();

    assertThat(lake.storage.paths()).isEmpty();
    assertThat(lake.trash()).isEmpty();
  }

  @Test
  void catalogRefusesARetentionUnderOneDay() {
    assertThatThrownBy(
            () ->
                lake.guard.vacuumCatalog(
                    Namespace.empty(), Duration.ofHours(23), Set.of(), expired -> {}))
        .hasMessageContaining("under one day");

    assertThat(lake.calls.all()).isEmpty();
  }

  @Test
  void abandonedFolderIsMarkedByOneRunAndEmptiedByALaterOneWithTheMarkerLast() {
    String folder = lake.folder("s.t");
    String notes = lake.storage.put(folder + "notes.txt");
    lake.service.tables.remove(FakeLake.id("s.t"));
    Set<String> files = lake.storage.under(folder);

    lake.vacuum();
    assertThat(lake.storage.under(folder)).as("with the setting at never").isEqualTo(files);

    lake.settings.put("lakerail.vacuum.abandoned", "7d");
    lake.vacuum();
    lake.clock.sleep(Duration.ofDays(6));
    lake.vacuum();
    assertThat(lake.storage.under(folder))
        .isEqualTo(Sets.union(files, Set.of(folder + TableFolder.MARKER)));

    lake.clock.sleep(Duration.ofDays(2));
    lake.vacuum();
    assertThat(lake.storage.under(folder)).containsExactly(notes);
    assertThat(lake.calls.named("delete " + folder)).last().asString().contains(TableFolder.MARKER);
  }

  @Test
  void markerGoesOnceATableHasTheFolderAgain() {
    lake.settings.put("lakerail.vacuum.abandoned", "1d");
    TableMetadata metadata = lake.service.tables.remove(FakeLake.id("s.t"));
    lake.vacuum();
    lake.clock.sleep(Duration.ofDays(2));
    lake.forgetCalls();
    lake.calls.before("list o (2)", () -> lake.service.tables.put(FakeLake.id("o.back"), metadata));

    lake.vacuum();

    assertThat(data(lake, "o.back")).containsExactly("current");
    assertThat(lake.calls.named("delete ")).anyMatch(call -> call.contains(TableFolder.MARKER));
  }

  private static List<String> data(FakeLake lake, String table) {
    String folder = lake.data(table, "");
    return lake.storage.under(folder).stream()
        .map(path -> path.substring(folder.length()))
        .collect(Collectors.toList());
  }
}
