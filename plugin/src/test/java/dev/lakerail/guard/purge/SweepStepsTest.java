package dev.lakerail.guard.purge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lakerail.guard.CapturedLog;
import dev.lakerail.guard.FakeLake;
import dev.lakerail.guard.Fault;
import dev.lakerail.guard.rules.PurgeOption;
import dev.lakerail.guard.trash.TrashRecord;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.relocated.com.google.common.collect.Sets;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The steps of PURGE DROPPED TABLES, and what is left if any of them goes wrong. */
class SweepStepsTest {
  private final FakeLake lake = FakeLake.withTwoTables();
  private final Set<String> own = lake.files("s.t");
  private final Set<String> others = lake.files("o.other");
  private final String data = lake.data("s.t", "a");
  private final TableMetadata metadata = lake.metadata("s.t");
  private final TrashRecord record = lake.dropElsewhere("s.t");

  @Test
  void marksBeforeItsScanAndRecordsThePurgeBeforeItsFirstDelete() {
    lake.calls.before(
        "list o",
        () ->
            assertThat(lake.records())
                .singleElement()
                .matches(marked -> marked.isBeingPurged() && marked.keepsItsFiles()));
    lake.calls.before(
        "delete ",
        () ->
            assertThat(lake.records())
                .singleElement()
                .matches(purging -> !purging.keepsItsFiles()));

    lake.sweepAll();

    assertThat(lake.calls.all())
        .containsSubsequence(
            "update s (1)",
            "list o (1)",
            "list o (2)",
            "update s (2)",
            "delete " + data + " (1)",
            "delete " + record.metadataLocation() + " (1)",
            "update s (3)");
    assertThat(lake.storage.paths()).isEqualTo(others);
    assertThat(lake.trash()).isEmpty();
    assertThat(CapturedLog.verdicts()).containsExactly("sweep lake.s.t: purged");
    assertThat(CapturedLog.audit().get(0).get("id").asText()).isEqualTo(record.id());
  }

  @Test
  void dryRunChangesNothingAndGivesTheRowsOfTheRealRun() {
    List<List<Object>> dryRun = lake.sweepAll(PurgeOption.DRY_RUN);

    assertThat(lake.calls.changes()).isEmpty();
    assertThat(CapturedLog.audit()).isEmpty();
    assertThat(dryRun).isNotEmpty().isEqualTo(lake.sweepAll());
  }

  @Test
  void dryRunReportsTheStraysThatTheRealRunLeaves() {
    String stray = lake.storage.put(record.folder() + "data/stray");

    List<List<Object>> dryRun = lake.sweepAll(PurgeOption.DRY_RUN);

    assertThat(dryRun).anyMatch(row -> row.contains(stray)).isEqualTo(lake.sweepAll());
  }

  @ParameterizedTest
  @EnumSource
  void leavesTheTableRestorableOrHalfPurgedWhicheverCallGoesWrong(Fault fault) {
    FakeLake clean = lake.copy();
    clean.sweepAll();
    Set<String> states = new HashSet<>();

    for (String call : fault.targetsAmong(clean.calls)) {
      FakeLake run = lake.copy();
      fault.strike(run.calls, call, run::sweepAll);
      Set<String> gone = Sets.difference(own, run.storage.paths());
      states.addAll(run.trash());

      if (gone.isEmpty()
          && fault != Fault.KILLED
          && !call.startsWith("delete ")
          && !run.trash().contains("s.t half purged")) {
        assertThat(run.records())
            .as(call)
            .extracting(TrashRecord::value)
            .containsExactly(record.value());
      } else if (!gone.isEmpty() && !gone.equals(own)) {
        assertThat(run.trash()).as(call).containsExactly("s.t half purged");
      }
      if (!run.calls.changes().isEmpty()) {
        assertThat(CapturedLog.audit()).as(call).hasSize(1);
        JsonNode line = CapturedLog.audit().get(0);
        if (fault != Fault.ANSWER_LOST) {
          assertThat(line.get("deleted").asInt()).as(call).isEqualTo(gone.size());
          assertThat(line.get("verdict").asText().equals("purged"))
              .as(call)
              .isEqualTo(gone.equals(own));
        }
        if (fault != Fault.KILLED && run.trash().contains("s.t half purged")) {
          assertThat(line.get("verdict").asText()).as(call).isIn("half purged", "purged");
        }
      }

      run.sweepAll();
      assertThat(run.storage.paths()).as(call).isEqualTo(others);
      assertThat(run.trash()).as(call).isEmpty();
    }
    assertThat(states).contains("s.t dropped", "s.t half purged");
  }

  @Test
  void tableThatIsRegisteredAtAnyTimeBeforeTheLastListingLosesNothing() {
    FakeLake clean = lake.copy();
    clean.sweepAll();
    List<String> calls = clean.calls.all();

    for (String call : calls.subList(0, calls.indexOf("list namespaces (3)") + 1)) {
      FakeLake run = lake.copy();
      run.calls.before(call, () -> run.service.tables.put(FakeLake.id("o.back"), metadata));

      assertThat(run.sweepAll())
          .as(call)
          .singleElement()
          .asString()
          .contains("it is live, as lake.o.back");

      assertThat(run.storage.paths()).as(call).containsAll(own);
      assertThat(run.trash()).as(call).containsExactly("s.t dropped");
    }
  }

  @Test
  void recordThatAnUndropRemovesDuringTheScanIsNotWrittenAgain() {

    lake.calls.after("list o (2)", () -> lake.undropElsewhere(record, "o.back"));

    lake.sweepAll();

    assertThat(lake.files("o.back")).isEqualTo(own);
    assertThat(lake.properties("s")).containsOnlyKeys("location");
  }

  @ParameterizedTest
  @ValueSource(strings = {"update s (1)", "update s (2)"})
  void writeThatIsHeldUpUntilARecoveryHasFinishedBringsNoRecordBack(String write) {
    lake.calls.before(
        write,
        () -> {
          lake.properties("s").keySet().retainAll(Set.of("location"));
          lake.service.tables.put(record.table(), metadata);
        });

    lake.sweepAll();

    assertThat(lake.files("s.t")).isEqualTo(own);
    assertThat(lake.properties("s")).containsOnlyKeys("location");
  }

  @ParameterizedTest
  @ValueSource(strings = {"s.t", "o.back"})
  void registerBetweenAnyTwoCallsIsRefusedOrKeepsEveryFile(String name) {
    FakeLake clean = lake.copy();
    clean.sweepAll();
    Set<Boolean> outcomes = new HashSet<>();
    for (String call : clean.calls.named("list ", "read ", "update ", "load ", "delete " + data)) {
      FakeLake run = lake.copy();
      AtomicBoolean tried = new AtomicBoolean();
      run.calls.before(
          call,
          () -> {
            if (!tried.getAndSet(true)) {
              catchThrowable(() -> run.inAnotherJvm().register(name, record.metadataLocation()));
            }
          });

      run.sweepAll();

      outcomes.add(run.isLive(name));
      assertThat(run.storage.under(record.folder()))
          .as(call)
          .isEqualTo(run.isLive(name) ? own : Set.of());
    }
    assertThat(outcomes).containsExactlyInAnyOrder(true, false);
  }

  @Test
  void registerBacksOutIfAnyNamespacesRecordIsMarkedMeanwhile() {
    lake.create("third.t");
    lake.properties("s").remove(record.key());
    lake.calls.before(
        "register ",
        () ->
            lake.plant(
                TrashRecord.ofDrop(
                        FakeLake.id("third.moved"), metadata, Set.of(), "another", lake.clock.now())
                    .markedBy("sweep")));

    assertThatThrownBy(() -> lake.register("o.back", record.metadataLocation()))
        .hasMessageContainingAll("UNDROP_PURGING", "UNDROP TABLE lake.third.moved FROM STORAGE");

    assertThat(lake.isLive("o.back")).isFalse();
  }

  @Test
  void protectionThatComesDuringTheScanLeavesTheTableRestorable() {
    lake.calls.before("list o (2)", () -> lake.properties("s").put("lakerail.protected", "true"));

    assertThatThrownBy(() -> lake.guard.purgeDropped(record.table(), null, Set.of()))
        .hasMessageContaining("LAKERAIL_PROTECTED");

    assertThat(lake.calls.named("delete ")).isEmpty();
    assertThat(lake.trash()).containsExactly("s.t dropped");
    assertThat(CapturedLog.verdicts()).containsExactly("sweep lake.s.t: refused");
  }

  @Test
  void protectionThatASlowSweepFindsAtItsLastListingCountsToo() {
    lake.calls.after("update s (2)", () -> lake.clock.sleep(Duration.ofMinutes(2)));
    lake.calls.before("list o (3)", () -> lake.properties("s").put("lakerail.protected", "true"));

    assertThatThrownBy(() -> lake.guard.purgeDropped(record.table(), null, Set.of()))
        .hasMessageContaining("LAKERAIL_PROTECTED");

    assertThat(lake.calls.named("delete ")).isEmpty();
    assertThat(lake.trash()).containsExactly("s.t dropped");
  }

  @Test
  void takesAPurgeWhenItsGraceIsOverAndAPlainDropOnlyWhenAsked() {
    lake.settings.put("lakerail.purge.grace", "7d");
    lake.purge("o.other");

    lake.clock.sleep(Duration.ofDays(7).minusSeconds(1));
    assertThat(lake.guard.sweep(Namespace.empty(), Duration.ofDays(30), Set.of())).isEmpty();
    assertThat(lake.guard.sweep(Namespace.of("o"), Duration.ZERO, Set.of())).isEmpty();

    lake.clock.sleep(Duration.ofSeconds(1));
    lake.guard.sweep(Namespace.empty(), null, Set.of());
    assertThat(lake.storage.paths()).isEqualTo(own);

    lake.guard.sweep(Namespace.empty(), Duration.ofDays(7), Set.of());
    assertThat(lake.storage.paths()).isEmpty();
  }

  @Test
  void tablesThatShareFilesGoTogether() {
    lake.append("o.other", data);
    lake.dropElsewhere("o.other");

    lake.sweepAll();

    assertThat(lake.storage.paths()).isEmpty();
    assertThat(lake.trash()).isEmpty();
  }

  @Test
  void refusalSavesTheFilesThatTheRefusedTableReadsAndStopsNoOtherTable() {
    String unrelated = lake.create("s.unrelated").location();
    lake.dropElsewhere("s.unrelated");
    lake.create("s.middle", data, "m");
    lake.append("o.other", lake.data("s.middle", "m"));
    lake.dropElsewhere("s.middle");
    Set<String> kept = Sets.difference(lake.storage.paths(), lake.storage.under(unrelated));

    lake.sweepAll();

    assertThat(lake.storage.paths()).isEqualTo(kept);
    assertThat(lake.trash()).containsExactlyInAnyOrder("s.t dropped", "s.middle dropped");
  }

  @Test
  void tableIsNotOfferedForUndropOnceTheOwnerOfItsFilesHasGone() {
    lake.append("o.other", data);
    Fault.UNAVAILABLE.injectAt(lake.calls, "delete " + lake.folder("o.other"));
    lake.dropElsewhere("o.other");

    assertThatThrownBy(lake::sweepAll).hasMessageContaining("PURGE_INCOMPLETE");

    assertThat(lake.trash()).containsExactly("o.other half purged");
  }

  @Test
  void tableThatWasUndroppedIntoAnotherNamespaceIsSwept() {
    lake.guard.undrop(record.table(), null, FakeLake.id("o.t"));
    lake.settings.put("lakerail.purge.grace", "1h");
    lake.purge("o.t");
    lake.clock.sleep(Duration.ofHours(2));

    lake.guard.sweep(Namespace.empty(), null, Set.of());

    assertThat(lake.storage.paths()).isEqualTo(others);
    assertThat(lake.trash()).isEmpty();
  }

  @Test
  void tableScopeWidensForARecordThatDoesNotLieUnderItsOwnName() {
    lake.settings.put("lakerail.guard.scope", "table");
    lake.guard.undrop(record.table(), null, FakeLake.id("s.u"));
    lake.append("o.other", data);
    lake.drop("s.u");

    assertThatThrownBy(() -> lake.guard.purgeDropped(FakeLake.id("s.u"), null, Set.of()))
        .hasMessageContaining("PURGE_SHARED");

    assertThat(lake.storage.paths()).containsAll(own);
    assertThat(lake.trash()).containsExactly("s.u dropped");
  }
}
