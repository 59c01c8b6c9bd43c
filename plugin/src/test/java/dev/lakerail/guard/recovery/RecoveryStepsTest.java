package dev.lakerail.guard.recovery;

import static dev.lakerail.guard.FakeLake.id;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.guard.Calls;
import dev.lakerail.guard.FakeLake;
import dev.lakerail.guard.Fault;
import dev.lakerail.guard.files.TableFolder;
import dev.lakerail.guard.trash.TrashRecord;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.relocated.com.google.common.collect.Sets;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A recovery from storage that fails, or meets a client that deletes, at each of its requests. */
class RecoveryStepsTest extends Accidents {
  private final Set<String> files = lake.files("s.t");
  private final String folder = lake.folder("s.t");
  private final String metadataFile = current("s.t");
  private final String marker = folder + TableFolder.MARKER;

  @ParameterizedTest
  @EnumSource(Fault.class)
  void afterAFaultAtAnyRequestTheSameStatementFinishes(Fault fault) {
    FakeLake start = lake.copy();
    purge("s.t");
    strikeEachCall(fault, () -> undrop("s.t", null));

    lake = start.copy();
    String id = halfPurge().id();
    strikeEachCall(fault, () -> undrop("s.t", id));

    lake = start.copy();
    delete(files);
    strikeEachCall(fault, () -> repair("s.t"));
  }

  private void strikeEachCall(Fault fault, Runnable statement) {
    FakeLake accident = lake;
    for (String call : fault.targetsAmong(cleanRun(statement))) {
      lake = accident.copy();
      Throwable failure = fault.strike(lake.calls, call, statement);
      if (!lake.storage.under(folder).equals(files)) {
        assertThat(lake.trash())
            .as("what UNDROP would take after " + call)
            .doesNotContain("s.t dropped");
      }
      // The last step may have removed the record, and its id with it.
      boolean finished =
          call.startsWith("update s") && lake.isLive("s.t") && lake.properties("s").size() == 1;
      if (failure != null && !finished) {
        statement.run();
      }
      assertRecovered(call);
    }
  }

  @Test
  void sweepBeforeAnyRequestDeletesNothingThatCameBack() {
    halfPurge();
    FakeLake accident = lake;
    for (String call : cleanRun(() -> undrop("s.t", null)).all()) {
      lake = accident.copy();
      Set<String> lost = new HashSet<>();
      lake.calls.before(
          call,
          () -> {
            if (!lake.calls.named("restore ").isEmpty()) {
              lost.addAll(lake.storage.under(folder));
            }
            lake.inAnotherJvm().guard.sweep(Namespace.empty(), null, Set.of());
            tick();
            lost.removeAll(lake.storage.under(folder));
          });

      undrop("s.t", null);

      assertThat(lost).as(call).isEmpty();
      assertRecovered(call);
    }
  }

  @Test
  void vacuumBeforeAnyRequestLeavesTheTableWhole() {
    lake.settings.put("lakerail.vacuum.abandoned", "1d");
    abandon("s.t");
    lake.storage.put(marker);
    lake.clock.sleep(Duration.ofDays(5));
    FakeLake accident = lake;
    Set<Boolean> deletedTheFolder = new HashSet<>();
    for (String call : cleanRun(() -> undrop("s.t", null)).all()) {
      lake = accident.copy();
      List<Boolean> deletedWithoutMarker = new ArrayList<>();
      lake.calls.before(
          call,
          () -> {
            boolean marked = lake.storage.paths().contains(marker);
            FakeLake other = lake.inAnotherJvm();
            other.settings.putAll(lake.settings);
            other.vacuum();
            tick();
            boolean deleted = !lake.storage.paths().containsAll(files);
            deletedTheFolder.add(deleted);
            deletedWithoutMarker.add(deleted && !marked);
          });

      undrop("s.t", null);

      assertThat(deletedWithoutMarker).as(call).containsExactly(false);
      // A VACUUM that came before the register has marked the folder anew, and deleted nothing.
      lake.storage.deleteFile(marker);
      assertRecovered(call);
    }
    assertThat(deletedTheFolder).containsOnly(true, false);
  }

  @Test
  void purgeThatIsStillDeletingIsOutlastedWithoutASleepAndNamed() {
    halfPurge();
    Instant start = lake.clock.now();
    lake.calls.before(
        "register s.t",
        () ->
            files.stream()
                .filter(path -> path.endsWith(".avro"))
                .forEach(lake.storage::deleteFile));
    lake.calls.after("register s.t", () -> lake.storage.deleteFile(metadataFile));

    assertThat(undrop("s.t", null).get(5))
        .asString()
        .contains("still running", "RESTORE TABLE lake.s.t FROM STORAGE");

    assertRecovered("deletes around the register");
    assertThat(lake.clock.now()).isEqualTo(start);
  }

  @Test
  void recordThatAnEarlierReleaseSetAsideIsFoundByItsIdAndNoSweepTakesIt() {
    TrashRecord record = halfPurge();
    lake.properties("s")
        .put("lakerail.recovering." + record.id(), lake.properties("s").remove(record.key()));

    assertThat(lake.sweepAll()).isEmpty();
    assertThat(lost())
        .singleElement()
        .satisfies(row -> assertThat(row).contains(record.id(), "purged"));
    undrop("s.t", record.id());

    assertRecovered("lakerail.recovering.ID");
  }

  @Test
  void filesThatAnExpiryDeletesDuringARepairStayDeleted() {
    String erased = lake.data("s.t", "a");
    lake.overwrite("s.t", "b");
    lake.append("s.t", "c");
    lake.calls.before(
        "find " + folder + " (1)",
        () -> lake.table("s.t").expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit());

    assertThat(repair("s.t").get(2)).isEqualTo(0L);

    assertThat(lake.storage.paths()).doesNotContain(erased);
  }

  /** A purge that was killed when it had deleted all but the metadata files. */
  private TrashRecord halfPurge() {
    tick();
    TrashRecord record = lake.dropElsewhere("s.t").inState(TrashRecord.State.PURGING);
    lake.plant(record);
    delete(Sets.filter(files, path -> !path.endsWith(".json")));
    return record;
  }

  private Calls cleanRun(Runnable statement) {
    lake = lake.copy();
    statement.run();
    assertRecovered("no fault");
    assertThat(lake.calls.all()).hasSizeGreaterThan(10);
    return lake.calls;
  }

  private void assertRecovered(String when) {
    assertThat(lake.storage.under(folder)).as(when).isEqualTo(files);
    assertThat(current("s.t")).as(when).isEqualTo(metadataFile);
    assertThat(lake.properties("s")).as(when).containsOnlyKeys("location");
  }
}
