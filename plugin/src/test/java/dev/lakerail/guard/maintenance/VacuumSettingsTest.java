package dev.lakerail.guard.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.config.GuardSettings;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VacuumSettingsTest {
  @Test
  void byDefaultNoDroppedTableAndNoAbandonedFolderGoes() {
    GuardSettings settings = new GuardSettings(Map.of());

    assertThat(settings.vacuumRetain).hasDays(7);
    assertThat(settings.orphanAge).hasDays(3);
    assertThat(settings.vacuumDropped).isEmpty();
    assertThat(settings.vacuumAbandoned).isEmpty();
  }

  @Test
  void eachSettingIsReadDownToItsMinimum() {
    GuardSettings settings =
        new GuardSettings(
            Map.of(
                "lakerail.vacuum.retain",
                "2d",
                "lakerail.vacuum.orphan-age",
                "24h",
                "lakerail.vacuum.dropped",
                "30d",
                "lakerail.vacuum.abandoned",
                "1d"));

    assertThat(settings.vacuumRetain).hasDays(2);
    assertThat(settings.orphanAge).hasDays(1);
    assertThat(settings.vacuumDropped).contains(Duration.ofDays(30));
    assertThat(settings.vacuumAbandoned).contains(Duration.ofDays(1));
    assertThat(new GuardSettings(Map.of("lakerail.vacuum.dropped", "NEVER")).vacuumDropped)
        .isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "lakerail.vacuum.retain, 7", "lakerail.vacuum.orphan-age, 23h", "lakerail.vacuum.orphan-age, 0",
    "lakerail.vacuum.dropped, 30", "lakerail.vacuum.dropped, false",
        "lakerail.vacuum.abandoned, 23h",
    "lakerail.vacuum.abandoned, true"
  })
  void unsafeOrAmbiguousValueIsRefusedByName(String key, String value) {
    assertThatThrownBy(() -> new GuardSettings(Map.of(key, value)))
        .hasMessageContainingAll(key, value);
  }
}
