package dev.lakerail.guard.files;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.common.Progress;
import dev.lakerail.guard.FakeLake;
import dev.lakerail.guard.ManualClock;
import dev.lakerail.guard.MemoryFileIO;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TableFolderTest {
  private static final String NAMESPACE = "gs://b/s/";

  private final ManualClock clock = new ManualClock(Instant.EPOCH);
  private final MemoryFileIO storage = new MemoryFileIO(clock);

  @ParameterizedTest
  @CsvSource({
    "t/metadata/00001-a.metadata.json, t/, t",
    "t/0123456789abcdef/metadata/v1.metadata.json, t/0123456789abcdef/, t",
    "t/0123456789abcdef/data/day=1/data/a.parquet, t/0123456789abcdef/, t",
    "data/0123456789abcdef/data/a.parquet, data/0123456789abcdef/, data",
    "t/0123456789abcdef/_lakerail_abandoned, t/0123456789abcdef/, t",
    "exports/data/a.parquet, exports/,",
    "exports/metadata/notes.json, exports/,",
    "t/0123456789abcde/data/a.parquet, t/0123456789abcde/,",
    "x/t/0123456789abcdef/data/a.parquet, x/t/0123456789abcdef/,",
    "t/0123456789abcdef/checkpoint/0, t/,"
  })
  void folderCountsOnlyWithAMetadataFileOrTheServicesForm(
      String object, String root, String table) {
    storage.put(NAMESPACE + object);
    storage.put(NAMESPACE + "loose.txt");
    storage.put("gs://b/s2/t/metadata/1-a.metadata.json");

    TableFolder folder = onlyFolder();

    assertThat(folder.path).isEqualTo(NAMESPACE + root);
    assertThat(folder.isOfATable(NAMESPACE) ? folder.tableName(NAMESPACE) : null).isEqualTo(table);
  }

  @Test
  void knowsItsNewestMetadataByTimeAndDoesNotCountItsMarkerAsAWrite() {
    for (String object :
        List.of(
            "metadata/10-a.metadata.json",
            "metadata/9-a.metadata.json",
            "data/11-a.metadata.json",
            "notes.txt",
            TableFolder.MARKER)) {
      clock.sleep(Duration.ofSeconds(1));
      storage.put(NAMESPACE + "t/" + object);
    }

    TableFolder folder = onlyFolder();

    assertThat(folder.newestMetadata()).endsWith("9-a.metadata.json");
    assertThat(folder.writtenAt()).isEqualTo(Instant.ofEpochSecond(4));
    assertThat(folder.markedAt()).isEqualTo(Instant.ofEpochSecond(5));
    assertThat(List.of(folder.files.count(), folder.tableFiles.count())).containsExactly(4L, 3L);
  }

  private TableFolder onlyFolder() {
    return Iterables.getOnlyElement(
        TableFolder.under(
            storage, NAMESPACE, Progress.factory(FakeLake.ENGINE, clock).start("listing", 0)));
  }
}
