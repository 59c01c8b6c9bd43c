package dev.lakerail.guard.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lakerail.guard.CapturedLog;
import dev.lakerail.guard.FakeLake;
import dev.lakerail.guard.Fault;
import dev.lakerail.guard.rules.LostRefs;
import dev.lakerail.guard.trash.TrashRecord;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.ManageSnapshots;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a statement deletes by is seconds old, however long its scan took. */
class LastLookTest {
  private static final TableIdentifier TABLE = FakeLake.id("s.t");
  private final FakeLake lake = FakeLake.withTwoTables();
  private final String old = lake.data("s.t", "a");

  /** The last listing of the catalog, which comes after every load and expiry. */
  private void afterTheLoads(Runnable action) {
    lake.calls.before("list o (2)", action);
  }

  private void overwriteAndWait() {
    lake.overwrite("s.t", "current");
    lake.clock.sleep(Duration.ofDays(10));
  }

  @Test
  void snapshotThatIsPublishedJustAfterItsExpiryKeepsItsFiles() {
    String staged = lake.data("s.t", "staged");
    lake.table("s.t").newFastAppend().appendFile(lake.dataFile(staged)).stageOnly().commit();
    lake.clock.sleep(Duration.ofDays(10));
    afterTheLoads(() -> lake.append("s.t", staged));

    lake.vacuum();

    assertThat(lake.calls.named("commit s.t")).hasSize(1);
    assertThat(lake.storage.paths()).contains(staged);
    assertThat(lake.calls.named("load "))
        .containsExactlyInAnyOrder("load s.t (1)", "load o.other (1)");
  }

  @ParameterizedTest
  @CsvSource({"s.t, a", "s.t, orphan", "o.other, a", "o.other, orphan"})
  void oldFileThatIsCommittedAfterTheLoadStays(String table, String file) {
    lake.dataFile(lake.data("s.t", "orphan"));
    overwriteAndWait();
    afterTheLoads(() -> lake.append(table, lake.data("s.t", file)));

    assertThat(lake.vacuum())
        .anyMatch(row -> row.containsAll(List.of("keep", "read by table lake." + table)));

    assertThat(lake.storage.under(lake.data("s.t", "")))
        .containsExactlyInAnyOrder(lake.data("s.t", file), lake.data("s.t", "current"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"gc.enabled", "lakerail.vacuum"})
  void propertyThatIsSetAfterTheLoadStopsTheDeletes(String key) {
    overwriteAndWait();
    afterTheLoads(() -> lake.table("s.t").updateProperties().set(key, "false").commit());

    assertThat(lake.vacuum()).anyMatch(row -> row.containsAll(List.of("lake.s.t", "skip")));

    assertThat(lake.calls.named("delete ")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void longRunLooksAgainBetweenItsSteps(boolean newTable) {
    lake.create("o.purged", "a");
    lake.plant(lake.dropElsewhere("o.purged").inState(TrashRecord.State.DEFERRED));
    overwriteAndWait();
    // The sweep's end lies between the first look and the tables' deletes.
    lake.calls.before(
        "update o (3)",
        () -> {
          if (newTable) {
            lake.create("o.new", old);
          } else {
            lake.append("o.other", old);
          }
          lake.clock.sleep(Duration.ofSeconds(newTable ? 61 : 11));
        });

    lake.vacuum();

    assertThat(lake.storage.under("gs://b/o/purged/")).isEmpty();
    assertThat(lake.storage.paths()).contains(old);
  }

  @Test
  void tableWhoseFolderCannotBeListedIsLoadedAgain() {
    overwriteAndWait();
    afterTheLoads(
        () -> {
          lake.append("o.other", old);
          Fault.DENIED.injectAt(lake.calls, "find " + lake.folder("o.other"));
        });

    lake.vacuum();

    assertThat(lake.calls.named("delete ")).isNotEmpty();
    assertThat(lake.storage.paths()).contains(old);
  }

  @Test
  void sweepSeesACommitAfterItsLoads() {
    lake.dropElsewhere("s.t");
    afterTheLoads(() -> lake.append("o.other", old));

    assertThat(lake.sweepAll()).anyMatch(row -> row.contains("refuse"));

    assertThat(lake.trash()).containsExactly("s.t dropped");
  }

  @Test
  void purgeWhoseCheckHadToWaitSeesACommitAfterItsLoads() {
    afterTheLoads(
        () -> {
          lake.append("o.other", old);
          lake.clock.sleep(Duration.ofSeconds(50));
        });

    assertThatThrownBy(() -> lake.purge("s.t")).hasMessageContaining("PURGE_SHARED");
  }

  @Test
  void proceduresInALargeCatalogExpireAndLeaveTheFilesToVacuum() {
    lake.settings.put("lakerail.guard.reads-per-minute", "20");
    overwriteAndWait();

    lake.guard.expireSnapshots(TABLE, expiry -> expiry.expireOlderThan(Long.MAX_VALUE));
    assertThat(lake.guard.removeOrphanFiles(TABLE, new OrphanSearch(lake.clock.now()), Set.of()))
        .isEmpty();

    assertThat(lake.metadata("s.t").snapshots()).hasSize(1);
    assertThat(lake.calls.named("delete ", "load o.")).isEmpty();
    assertThat(CapturedLog.warnings())
        .hasSize(2)
        .allMatch(line -> line.contains("VACUUM CATALOG lake"));
    lake.vacuum();
    assertThat(lake.storage.paths()).doesNotContain(old);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void refThatIsMadeJustBeforeTheExpiryKeepsItsFilesUntilItsOwnerHasActed(boolean tag) {
    long first = lake.metadata("s.t").currentSnapshot().snapshotId();
    overwriteAndWait();
    lake.calls.before(
        "commit s.t (1)",
        () -> {
          ManageSnapshots refs = lake.table("s.t").manageSnapshots();
          (tag ? refs.createTag("audit", first) : refs.createBranch("audit", first)).commit();
        });

    Throwable failure = catchThrowable(lake::vacuum);

    String file = lake.metadata("s.t").property(LostRefs.PROPERTY, "");
    assertThat(failure)
        .hasMessageContainingAll("REF_LOST", "audit", "'lake.s.t_lost_refs'", "'" + file + "'");
    assertThat(lake.vacuum()).anyMatch(row -> row.containsAll(List.of("lake.s.t", "skip")));
    lake.guard.removeOrphanFiles(TABLE, new OrphanSearch(lake.clock.now()), Set.of());
    assertThat(lake.calls.named("delete ")).isEmpty();
    lake.register("s.t_lost_refs", file);
    lake.table("s.t").updateProperties().remove(LostRefs.PROPERTY).commit();
    lake.vacuum();
    assertThat(lake.table("s.t_lost_refs").newScan().useRef("audit").planFiles())
        .extracting(task -> task.file().location())
        .containsExactly(old);
    assertThat(lake.storage.paths()).contains(old);
  }

  @Test
  void refThatSurvivesTheExpiryFailsNothing() {
    overwriteAndWait();
    lake.calls.before(
        "commit s.t (1)", () -> lake.table("s.t").manageSnapshots().createBranch("new").commit());

    lake.vacuum();

    assertThat(lake.storage.paths()).doesNotContain(old);
  }
}
