package dev.lakerail.guard.purge;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.guard.CapturedLog;
import dev.lakerail.guard.FakeLake;
import dev.lakerail.guard.Fault;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** No statement stalls in silence for the read share, and a PURGE does not stall at all. */
class WaitingPurgesTest {
  private final FakeLake lake = FakeLake.withTwoTables();
  private final List<String> tables = List.of("s.a", "s.b", "s.c", "s.d");

  /** A check of this catalog takes 29 reads, so the share has room for one. */
  @BeforeEach
  void makeTables() {
    tables.forEach(table -> lake.create(table, "a"));
    lake.settings.put("lakerail.guard.reads-per-minute", "40");
    lake.forgetCalls();
  }

  @Test
  void runOfPurgesNeverWaitsAndOneSweepFinishesIt() {
    Instant start = lake.clock.now();

    tables.forEach(lake::purge);

    assertThat(lake.clock.now()).isEqualTo(start);
    assertThat(lake.trash())
        .containsExactlyInAnyOrder("s.b deferred", "s.c deferred", "s.d deferred");
    assertThat(CapturedLog.warnings())
        .hasSize(3)
        .allMatch(line -> line.contains("within about a minute"));
    assertThat(lake.calls.all()).containsSubsequence("token s.d (1)", "drop s.d (1)");
    assertThat(lake.background).hasSize(1);
    lake.forgetCalls();

    lake.runBackgroundWork();

    assertThat(lake.calls.named("load o.other")).hasSize(1);
    assertThat(lake.storage.under("gs://b/s/")).isEqualTo(lake.files("s.t"));
    assertThat(lake.trash()).isEmpty();
    assertThat(lake.clock.since(start)).isLessThanOrEqualTo(Duration.ofMinutes(2));
  }

  @Test
  void theSweepChecksAfreshAndLeavesWhatWasUndroppedOrBorrowedMeanwhile() {
    String borrowed = lake.data("s.b", "a");
    Set<String> undropped = lake.files("s.c");
    tables.forEach(lake::purge);
    lake.append("o.other", borrowed);
    lake.guard.undrop(FakeLake.id("s.c"), null, FakeLake.id("s.c"));

    lake.runBackgroundWork();

    assertThat(lake.storage.paths()).contains(borrowed).containsAll(undropped);
    assertThat(lake.trash()).containsExactly("s.b deferred");
    assertThat(CapturedLog.warnings()).anyMatch(line -> line.contains("PURGE_SHARED"));
  }

  @Test
  void vacuumFinishesThemIfTheJvmEndsFirst() {
    tables.forEach(lake::purge);

    lake.inAnotherJvm().vacuum();

    assertThat(lake.storage.under("gs://b/s/")).isEqualTo(lake.files("s.t"));
  }

  @Test
  void purgeWhoseRecordIsRefusedWaitsForItsOwnCheck() {
    lake.purge("s.a");
    Fault.DENIED.injectAt(lake.calls, "update s");

    lake.purge("s.b");

    assertThat(lake.storage.under("gs://b/s/b/")).isEmpty();
    assertThat(lake.background).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"lakerail.purge.unchecked, refuse", "lakerail.trash.limit, 1"})
  void purgeThatMayNotOrCannotBeDeferredWaitsAndSaysSo(String key, String value) {
    lake.settings.put(key, value);
    lake.plant(lake.dropElsewhere("s.d").inGraceUntil(lake.clock.now().plus(Duration.ofDays(1))));

    lake.purge("s.a");
    lake.purge("s.b");

    assertThat(lake.storage.under("gs://b/s/b/")).isEmpty();
    assertThat(lake.background).isEmpty();
    assertThat(CapturedLog.warnings())
        .filteredOn(line -> line.contains("waits"))
        .singleElement()
        .asString()
        .contains("waits 61 s", "reads-per-minute", "VACUUM CATALOG");
  }
}
