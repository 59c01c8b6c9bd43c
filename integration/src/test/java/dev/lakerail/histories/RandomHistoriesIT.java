package dev.lakerail.histories;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.testing.Mode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.config.Configurator;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/**
 * The promises hold in random histories. {@code -Dhistories=10000} runs more of them, and {@code
 * -Dfirst-seed} others. {@code -Dthemes=DAMAGE,OUTAGE} passes over the seeds of other themes.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RandomHistoriesIT {
  private static final int FIRST_SEED = Integer.getInteger("first-seed", 0);
  private static final int USUAL_COUNT = 360;
  private static final String THEMES = System.getProperty("themes", "");

  private final Map<List<Object>, Stage> stages = new HashMap<>();
  private final Map<String, Level> levels = new TreeMap<>();

  /** The histories cause thousands of warnings, and a failure comes with its own account. */
  @BeforeAll
  void silenceLogs() {
    for (String logger : List.of("dev.lakerail", "org.apache.iceberg")) {
      levels.put(logger, LogManager.getLogger(logger).getLevel());
      Configurator.setLevel(logger, Level.OFF);
    }
  }

  @AfterAll
  void closeStagesAndRestoreLogs() {
    stages.values().forEach(Stage::close);
    Configurator.setLevel(levels);
  }

  @Test
  void promisesHold() {
    int count = Integer.getInteger("histories", USUAL_COUNT);
    Map<String, Long> tally;
    try (DivertedPool unused = DivertedPool.oneThread()) {
      tally = runAll(FIRST_SEED, count);
    }

    if (count >= USUAL_COUNT && THEMES.isEmpty()) {
      assertThat(tally.keySet())
          .containsAll(
              Stream.of(Theme.values())
                  .flatMap(theme -> theme.kinds.stream())
                  .map(Object::toString)
                  .collect(Collectors.toSet()))
          .containsAll(Stream.of(Move.values()).map(Journal::name).collect(Collectors.toSet()))
          .contains("pauses", "refusals", "files deleted", "faults: unreadable folder")
          .contains("faults: REFUSED", "faults: ANSWER_LOST", "faults: KILLED");
    }
  }

  /** These don't replay: the requests of one step reach the service in any order. */
  @Test
  void ownThreadsKeepThePromises() {
    try (DivertedPool unused = DivertedPool.manyThreads()) {
      assertThat(runAll(FIRST_SEED, Integer.getInteger("threaded-histories", 20)))
          .containsKeys("pauses", "files deleted");
    }
  }

  @Test
  void seedReplays() {
    try (DivertedPool unused = DivertedPool.oneThread()) {
      for (int seed = FIRST_SEED; seed < FIRST_SEED + Integer.getInteger("replays", 10); seed++) {
        assertThat(run(seed, Map.of()).toString())
            .as("seed " + seed)
            .isEqualTo(run(seed, Map.of()).toString());
      }
    }
  }

  /** With scope {@code table}, a table that lies under its own name is checked against nobody. */
  @Test
  void filesAreLostWithoutTheReferenceCheck() {
    try (DivertedPool unused = DivertedPool.oneThread()) {
      assertThatThrownBy(
              () -> {
                for (int seed = 0; seed < USUAL_COUNT; seed++) {
                  run(seed, Map.of("lakerail.guard.scope", "table"));
                }
              })
          .hasMessageContaining("files lost by");
    }
  }

  /** Goes on after a failure, so that one long run shows all the seeds that fail. */
  private Map<String, Long> runAll(int firstSeed, int count) {
    Map<String, Long> tally = new TreeMap<>();
    List<AssertionError> failures = new ArrayList<>();
    int[] seeds =
        IntStream.iterate(firstSeed, seed -> seed + 1)
            .filter(
                seed ->
                    THEMES.isEmpty()
                        || Stream.of(THEMES.split(","))
                            .map(Theme::valueOf)
                            .anyMatch(Theme.of(seed)::equals))
            .limit(count)
            .toArray();
    for (int seed : seeds) {
      try {
        run(seed, Map.of()).counts.forEach((what, times) -> tally.merge(what, times, Long::sum));
      } catch (AssertionError failure) {
        System.out.println(failure.getMessage() + "\n");
        failures.add(failure);
      }
    }
    System.out.println(count + " histories, " + failures.size() + " failed: " + tally);
    if (!failures.isEmpty()) {
      throw failures.get(0);
    }
    return tally;
  }

  private Journal run(int seed, Map<String, String> settings) {
    Mode mode = seed % 2 == 0 ? Mode.END_USER : Mode.VENDING;
    Duration ahead = Theme.of(seed).driverAhead();
    Stage stage = stages.computeIfAbsent(List.of(mode, ahead), unused -> new Stage(mode, ahead));
    try {
      stage.enter();
      return new History(seed, stage, settings).run();
    } finally {
      stage.leave();
    }
  }
}
