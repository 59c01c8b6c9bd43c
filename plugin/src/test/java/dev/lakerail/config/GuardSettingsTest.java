package dev.lakerail.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.Map;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GuardSettingsTest {
  @ParameterizedTest
  @CsvSource({
    "0, PT0S",
    "7d, PT168H",
    "' 36H ', PT36H",
    "10 minutes, PT10M",
    "30s, PT30S",
    "10m, PT10M",
    "6min, PT6M",
    "36500d, P36500D"
  })
  void graceIsReadAsPeopleWriteIt(String text, Duration grace) {
    assertThat(new GuardSettings(Map.of("lakerail.purge.grace", text)).grace).isEqualTo(grace);
  }

  @ParameterizedTest
  @CsvSource({
    "lakerail.purge.grace, 7",
    "lakerail.purge.grace, -1d",
    "lakerail.purge.grace, 1mo",
    "lakerail.purge.grace, 6m",
    "lakerail.purge.grace, 12M",
    "lakerail.purge.grace, 9999999d",
    "lakerail.vacuum.retain, 0",
    "lakerail.vacuum.retain, 6m",
    "lakerail.vacuum.retain, 60m",
    "lakerail.vacuum.retain, 36501d",
    "lakerail.vacuum.dropped, 0",
    "lakerail.vacuum.dropped, 6m",
    "lakerail.vacuum.dropped, 999999999999d",
    "lakerail.vacuum.orphan-age, 9999999d",
    "lakerail.vacuum.abandoned, 9999999d",
    "lakerail.protect, lake.sales.orders",
    "lakerail.protect, orders",
    "lakerail.protect, sales.* hr.*",
    "lakerail.scratch, a.*;b.*",
    "lakerail.guard, false",
    "lakerail.history.max-bytes, 800",
    "lakerail.history.max-bytes, 1MB",
    "lakerail.trash.limit, 0"
  })
  void ambiguousValueIsRefusedByName(String key, String value) {
    assertThatThrownBy(() -> new GuardSettings(Map.of(key, value)))
        .hasMessageContainingAll(key, value);
  }

  @Test
  void protectionErrsTowardsMatchingAndScratchAgainst() {
    GuardSettings settings =
        new GuardSettings(
            Map.of("lakerail.protect", "`Sales`.*, hr.p?ople", "lakerail.scratch", "Tmp.*"));

    assertThat(settings.protect.matchInAnyCase(TableIdentifier.of("sales", "t")))
        .contains("Sales.*");
    assertThat(settings.protect.matchInAnyCase(TableIdentifier.of("hr", "people2"))).isEmpty();
    assertThat(settings.scratch.matches(TableIdentifier.of("Tmp", "t"))).isTrue();
    assertThat(settings.scratch.matches(TableIdentifier.of("tmp", "t"))).isFalse();
  }
}
