package dev.lakerail.guard.trash;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.guard.CapturedLog;
import dev.lakerail.guard.FakeLake;
import dev.lakerail.guard.Fault;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.Namespace;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What drops do to the records that are in the trash already. */
class TrashTest {
  private final FakeLake lake = FakeLake.withTwoTables();

  @Test
  void fourthPlainDropOfANameForgetsTheOldestAndSaysWhereItsFilesAre() {
    TrashRecord oldest = earlierDrop("s.t");
    earlierDrop("s.u");
    earlierDrop("s.t");
    earlierDrop("s.t");

    lake.drop("s.t");

    assertThat(lake.trash())
        .containsExactly("s.u dropped", "s.t dropped", "s.t dropped", "s.t dropped");
    assertThat(CapturedLog.warnings())
        .singleElement()
        .asString()
        .contains(oldest.metadataLocation(), "lakerail.vacuum.abandoned");
    assertThat(CapturedLog.verdicts())
        .containsExactly("forget lake.s.t: forgotten", "drop lake.s.t: dropped");
  }

  @Test
  void atTheLimitTheOldestPlainDropGoesAndNeverAPendingPurge() {
    lake.settings.put("lakerail.trash.limit", "3");
    lake.plant(earlierDrop("s.pending").inGraceUntil(lake.clock.now().plusSeconds(999)));
    earlierDrop("s.older");
    earlierDrop("s.newer");

    lake.drop("s.t");

    assertThat(lake.trash()).containsExactly("s.pending grace", "s.newer dropped", "s.t dropped");
  }

  @Test
  void dropGoesOnWithAWarningWhenPendingPurgesFillTheTrash() {
    lake.settings.put("lakerail.trash.limit", "1");
    lake.plant(earlierDrop("s.pending").inGraceUntil(lake.clock.now().plusSeconds(999)));
    String metadata = lake.metadata("s.t").metadataFileLocation();

    lake.drop("s.t");

    assertThat(lake.isLive("s.t")).isFalse();
    assertThat(lake.trash()).containsExactly("s.pending grace");
    assertThat(CapturedLog.warnings())
        .singleElement()
        .asString()
        .contains("TRASH_UNAVAILABLE", metadata);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void refusedDropAndFinishedPurgeEvictNothing(boolean limitIsTheServices) {
    earlierDrop("s.older");
    if (limitIsTheServices) {
      lake.service.mostProperties = lake.properties("s").size();
    } else {
      lake.settings.put("lakerail.trash.limit", "1");
    }
    Map<String, String> before = Map.copyOf(lake.properties("s"));
    Fault.DENIED.injectAt(lake.calls, "drop s.t (1)");

    assertThatThrownBy(() -> lake.drop("s.t")).hasMessage("denied");
    assertThat(lake.properties("s")).isEqualTo(before);

    lake.purge("s.t");
    assertThat(lake.properties("s")).isEqualTo(before);
  }

  @ParameterizedTest
  @EnumSource(names = {"UNAVAILABLE", "ANSWER_LOST", "CANCELLED"})
  void recordThatGivesWayInAFullNamespaceIsPutBackOrReported(Fault fault) {
    TrashRecord older = earlierDrop("s.older");
    lake.service.mostProperties = lake.properties("s").size();
    FakeLake clean = lake.copy();
    clean.purge("s.t");

    for (String call : clean.calls.named("update ", "drop ", "read s", "delete ")) {
      FakeLake run = lake.copy();
      fault.strike(run.calls, call, () -> run.purge("s.t"));

      if (!run.properties("s").containsKey(older.key())) {
        assertThat(CapturedLog.warnings())
            .as(call)
            .anyMatch(line -> line.contains(older.metadataLocation()));
      }
    }
  }

  @Test
  void recordThatAConcurrentUpdateErasesIsWrittenAgainBeforeTheDrop() {
    lake.calls.after("update s (1)", this::eraseRecords);

    lake.drop("s.t");

    assertThat(lake.calls.changes())
        .containsExactly("update s (1)", "update s (2)", "drop s.t (1)");
    assertThat(lake.trash()).containsExactly("s.t dropped");
  }

  @Test
  void purgeWithGraceIsRefusedIfItsRecordNeverStays() {
    lake.settings.put("lakerail.purge.grace", "1d");
    lake.calls.after("update s", this::eraseRecords);

    assertThatThrownBy(() -> lake.purge("s.t")).hasMessageContaining("TRASH_UNAVAILABLE");

    assertThat(lake.isLive("s.t")).isTrue();
  }

  @Test
  void noteThatArrivesLateBringsNoRecordBackAndIsTidiedAway() {
    TrashRecord removed = earlierDrop("s.removed");
    TrashRecord stays = earlierDrop("s.stays");
    Trash trash = new Trash(lake.context());
    lake.calls.before("update s (1)", () -> lake.properties("s").remove(removed.key()));

    trash.amend("s", List.of(removed, stays), record -> record.markedBy("one"));
    assertThat(lake.trash()).containsExactly("s.stays half purged");
    assertThat(lake.properties("s")).containsEntry(stays.key(), stays.value());

    trash.amend("s", List.of(removed, stays), record -> record.releasedBy("one"));
    assertThat(lake.properties("s")).containsOnlyKeys("location", stays.key());
  }

  @Test
  void sweepWorksWhereTheServiceTakesNoMoreProperties() {
    lake.append("o.other", lake.data("s.t", "a"));
    lake.create("s.free", "a");
    lake.dropElsewhere("s.free");
    TrashRecord shared = lake.dropElsewhere("s.t");
    lake.service.mostProperties = lake.properties("s").size();

    lake.sweepAll();

    assertThat(lake.storage.under("gs://b/s/free/")).isEmpty();
    assertThat(lake.properties("s"))
        .containsOnlyKeys("location", shared.key())
        .containsValue(shared.value());
  }

  @Test
  void fullTrashIsSweptByAPurgeAndNeverByAPlainDrop() {
    lake.settings.put("lakerail.trash.limit", "1");
    lake.create("s.due", "a");
    lake.plant(lake.dropElsewhere("s.due").inState(TrashRecord.State.DEFERRED));
    lake.create("s.plain", "a");

    lake.drop("s.plain");
    assertThat(lake.calls.named("delete ")).isEmpty();
    assertThat(CapturedLog.warnings()).singleElement().asString().contains("without a record");

    lake.purge("s.t");
    assertThat(lake.storage.under("gs://b/s/due/")).isEmpty();
    assertThat(lake.trash()).isEmpty();
  }

  @Test
  void markThatAnEarlierReleaseLeftInARecordIsTakenOverAndReleased() {
    lake.append("o.other", lake.data("s.t", "a"));
    lake.plant(lake.dropElsewhere("s.t").markedBy("killed"));
    assertThat(lake.properties("s").values())
        .anyMatch(value -> value.contains("\"mark\":\"killed\""));

    lake.guard.sweep(Namespace.empty(), null, Set.of());

    assertThat(lake.trash()).containsExactly("s.t dropped");
  }

  @Test
  void laterDropOfATableCancelsItsEarlierPendingPurge() {
    TableMetadata metadata = lake.metadata("s.t");
    lake.plant(lake.dropElsewhere("s.t").inState(TrashRecord.State.DEFERRED));
    lake.service.tables.put(FakeLake.id("s.back"), metadata);

    lake.drop("s.back");

    assertThat(lake.trash()).containsExactlyInAnyOrder("s.t dropped", "s.back dropped");
  }

  /** The drop of an earlier table, which leaves today's table of that name in place. */
  private TrashRecord earlierDrop(String name) {
    TableMetadata live = lake.metadata(name);
    lake.create(name);
    TrashRecord record = lake.dropElsewhere(name);
    lake.service.tables.compute(FakeLake.id(name), (table, none) -> live);
    lake.clock.sleep(Duration.ofSeconds(1));
    return record;
  }

  private void eraseRecords() {
    lake.properties("s").keySet().removeIf(key -> key.startsWith(TrashRecord.KEY_PREFIX));
  }
}
