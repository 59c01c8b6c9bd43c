package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.relocated.com.google.common.collect.Sets;
import org.junit.jupiter.api.Test;

/** Drops in a catalog that is large, or that jobs keep changing. */
class BusyCatalogTest {
  private final FakeLake lake = FakeLake.withTwoTables();

  @Test
  void jobThatDropsAndCreatesOneName500TimesNeverFailsNorFloodsTheTrash() {
    lake.drop("s.t");
    Instant start = lake.clock.now();

    for (int i = 0; i < 500; i++) {
      lake.create("s.staging");
      if (i % 2 == 0) {
        lake.purge("s.staging");
        lake.runBackgroundWork();
      } else {
        lake.drop("s.staging");
      }
      assertThat(lake.trash()).hasSizeLessThanOrEqualTo(4);
    }

    assertThat(lake.clock.now()).as("after waits for the read share").isAfter(start);
    assertThat(CapturedLog.warnings())
        .filteredOn(warning -> !warning.contains("reads-per-minute"))
        .isNotEmpty()
        .allMatch(warning -> warning.contains("no longer lists the drop of lake.s.staging"));
    assertThat(lake.trash()).contains("s.t dropped");
  }

  @Test
  void fullTrashForgetsPlainDropsAndSweepsWhatIsDueButForgetsNoPendingPurge() {
    lake.settings.putAll(Map.of("lakerail.trash.limit", "2", "lakerail.purge.grace", "1d"));
    List.of("s.a", "s.b", "s.c").forEach(name -> lake.create(name, "a"));
    Set<String> due = Sets.union(lake.files("s.a"), lake.files("s.b"));
    lake.drop("s.t");
    lake.purge("s.a");
    lake.purge("s.b");
    assertThat(lake.trash()).containsExactlyInAnyOrder("s.a grace", "s.b grace");
    assertThatThrownBy(() -> lake.purge("s.c")).hasMessageContaining("TRASH_UNAVAILABLE");

    lake.clock.sleep(Duration.ofDays(1));
    lake.purge("s.c");

    assertThat(lake.trash()).containsExactly("s.c grace");
    assertThat(lake.storage.paths()).doesNotContainAnyElementsOf(due);
  }

  @Test
  void largeCatalogDefersWithoutBeingListedEachTimeAndOneSweepChecksForAll() {
    IntStream.range(0, 320).forEach(i -> lake.create("n" + i % 4 + ".t" + i));
    String second = lake.create("s.second", "a").location();
    lake.purge("s.t");
    lake.forgetCalls();
    lake.purge("s.second");
    assertThat(lake.calls.named("list n0", "list s")).isEmpty();
    assertThat(lake.trash()).containsExactlyInAnyOrder("s.t deferred", "s.second deferred");
    Instant start = lake.clock.now();

    lake.guard.sweep(Namespace.empty(), null, Set.of());

    assertThat(lake.trash()).isEmpty();
    assertThat(lake.storage.under(second)).isEmpty();
    assertThat(lake.calls.named("load n")).hasSize(320);
    assertThat(lake.clock.now())
        .as("after waits for the read share")
        .isAfter(start.plusSeconds(30));
  }

  @Test
  void catalogOfManyNamespacesIsListedTwice() {
    IntStream.range(0, 7).forEach(i -> lake.create("p" + i + ".t"));

    lake.purge("s.t");

    assertThat(lake.calls.named("list p")).hasSize(14);
  }

  @Test
  void tableThatIsMadeAgainJustBeforeThePurgesDropKeepsItsFiles() {
    Set<String> kept = new HashSet<>(lake.files("o.other"));
    lake.calls.before(
        "drop s.t (1)",
        () -> {
          lake.create("s.t", "b");
          kept.addAll(lake.files("s.t"));
        });

    lake.purge("s.t");

    assertThat(lake.storage.paths()).isEqualTo(kept);
  }
}
