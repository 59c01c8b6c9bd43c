package dev.lakerail.guard.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.lakerail.service.MetadataSize;
import java.time.Duration;
import java.util.Map;
import org.apache.iceberg.TableProperties;
import org.junit.jupiter.api.Test;

class MetadataGrowthTest {
  private static final Duration WEEK = Duration.ofDays(7);

  private final Timeline history =
      new Timeline(Map.of(TableProperties.METADATA_PREVIOUS_VERSIONS_MAX, "1"));

  @Test
  void foreseesTheSizeOfAWeekOfCommitsAndOneMoreDay() {
    commitSixTimesADay(1);
    long foreseen = projected();

    commitSixTimesADay(7);

    assertThat(foreseen).isCloseTo(size(), withinPercentage(15));
  }

  @Test
  void advisedRetentionLeavesRoomForADaysCommits() {
    commitSixTimesADay(1);
    long limit = size() + 1_500;
    Duration advised = growth().retentionUnder(limit * 5 / 4).orElseThrow();

    for (int night = 0; night < 5; night++) {
      history.expire(advised, null);
      commitSixTimesADay(1);
      assertThat(size()).isLessThan(limit * 5 / 4);
    }
    assertThat(growth().retentionUnder(1_500)).as("where a day alone is too much").isEmpty();
  }

  @Test
  void tableThatIsEmptyOrIdleDoesNotGrow() {
    assertThat(projected()).isEqualTo(size());
    commitSixTimesADay(1);
    history.days(2);
    assertThat(projected()).isEqualTo(size());
  }

  private void commitSixTimesADay(int days) {
    for (int i = 0; i < 6 * days; i++) {
      history.clock.sleep(Duration.ofHours(4));
      history.write();
    }
  }

  private long size() {
    return MetadataSize.of(history.table);
  }

  private long projected() {
    return growth().peak(WEEK);
  }

  private MetadataGrowth growth() {
    return new MetadataGrowth(history.table, history.table, size(), history.clock.now());
  }
}
