package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.guard.rules.PurgeOption;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The empty objects that Hadoop's connector makes for folders go once nothing lies under them. */
class EmptyFoldersTest {
  private final FakeLake lake = FakeLake.withTwoTables();
  private final String folder = lake.folder("s.t");

  @BeforeEach
  void makeFolderObjects() {
    lake.append("s.t", "day=1/hour=1/old");
    Stream.of(
            "", "data/", "data/day=1/", "data/day=1/hour=1/", "data/day=2/", "metadata/", "notes/")
        .forEach(name -> lake.storage.put(folder + name));
    lake.storage.put(folder + "notes/readme");
  }

  private List<String> folderObjects() {
    return lake.storage.under(folder).stream()
        .filter(path -> path.endsWith("/"))
        .map(path -> path.substring(folder.length()))
        .collect(Collectors.toList());
  }

  @Test
  void vacuumDeletesThoseThatItEmptiesAndNoYoungOne() {
    lake.overwrite("s.t", "day=2/current");
    lake.clock.sleep(Duration.ofDays(8));
    lake.storage.put(folder + "data/day=3/");
    lake.vacuum(PurgeOption.DRY_RUN);
    assertThat(lake.calls.changes()).isEmpty();

    lake.vacuum();

    assertThat(folderObjects())
        .containsExactly("", "data/", "data/day=2/", "data/day=3/", "metadata/", "notes/");
  }

  @ParameterizedTest
  @ValueSource(strings = {"purge", "sweep", "abandoned"})
  void onlyThoseAboveAStrayOutliveTheTable(String way) {
    if (way.equals("purge")) {
      lake.purge("s.t");
    } else if (way.equals("sweep")) {
      lake.drop("s.t");
      lake.sweepAll();
    } else {
      lake.settings.put("lakerail.vacuum.abandoned", "1d");
      lake.service.tables.remove(FakeLake.id("s.t"));
      lake.vacuum();
      lake.clock.sleep(Duration.ofDays(4));
      lake.vacuum();
    }

    assertThat(folderObjects()).containsExactly("", "notes/");
  }
}
