package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.guard.maintenance.OrphanSearch;
import dev.lakerail.guard.rules.PurgeOption;
import dev.lakerail.guard.trash.TrashRecord;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.exceptions.BadRequestException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Lakerail deletes only in folders that are its own catalog's alone. */
class OwnFolderTest {
  private final FakeLake production = FakeLake.withTwoTables();
  private final FakeLake dev = production.secondCatalog();
  private final String old = production.data("s.t", "a");

  private void copyToDev() {
    dev.register("dev.copy", production.metadata("s.t").metadataFileLocation());
  }

  private void waitDays(int days) {
    production.clock.sleep(Duration.ofDays(days));
  }

  private static void cleanInEveryWay(FakeLake lake, String name) {
    lake.vacuum();
    lake.guard.vacuumTable(FakeLake.id(name), Duration.ZERO, Set.of());
    lake.guard.removeOrphanFiles(FakeLake.id(name), new OrphanSearch(lake.clock.now()), Set.of());
    lake.guard.expireSnapshots(FakeLake.id(name), expiry -> expiry.expireOlderThan(Long.MAX_VALUE));
  }

  @Test
  void neitherCatalogDeletesAFileOfATableThatBothHave() {
    copyToDev();
    assertThat(CapturedLog.warnings())
        .singleElement()
        .asString()
        .contains("NOT_OWN_FOLDER", "'lakerail.owner'='bl://projects/p/catalogs/dev'");
    production.overwrite("s.t", "production");
    dev.append("dev.copy", "one");
    dev.append("dev.copy", "two");
    production.append("s.t", "newest");
    waitDays(10);
    Set<String> files = production.storage.paths();

    cleanInEveryWay(dev, "dev.copy");
    cleanInEveryWay(production, "s.t");
    assertThatThrownBy(() -> dev.purge("dev.copy"))
        .hasMessageContainingAll("NOT_OWN_FOLDER", "registered from elsewhere");
    assertThatThrownBy(() -> production.purge("s.t", PurgeOption.KEEP_SHARED))
        .hasMessageContainingAll("NOT_OWN_FOLDER", "dev.copy of bl://projects/p/catalogs/dev");

    assertThat(production.storage.paths()).containsAll(files);
    assertThat(dev.guard.audit(Namespace.empty()))
        .anyMatch(row -> row.containsAll(List.of("not_own_folder", "lake.dev.copy")));
    assertThat(production.guard.audit(Namespace.empty()))
        .anyMatch(row -> row.containsAll(List.of("not_own_folder", "lake.s.t")));
  }

  @Test
  void markerGoesWithTheCopyAndComesBackWithIt() {
    copyToDev();
    dev.drop("dev.copy");
    assertThat(production.purge("s.t", PurgeOption.DRY_RUN))
        .allMatch(row -> row.contains("delete"));

    dev.guard.undrop(FakeLake.id("dev.copy"), null, FakeLake.id("dev.copy"));
    assertThat(production.purge("s.t", PurgeOption.DRY_RUN))
        .anyMatch(row -> row.contains("refuse"));
  }

  @Test
  void copyKeepsTheFilesOfAnOriginalThatIsInTheTrashOrAbandoned() {
    copyToDev();
    production.settings.put("lakerail.vacuum.abandoned", "1d");
    TrashRecord record = production.dropElsewhere("s.t");

    production.sweepAll();
    production.properties("s").remove(record.key());
    production.vacuum();
    waitDays(10);
    production.vacuum();

    assertThat(production.calls.named("delete ")).isEmpty();
  }

  @Test
  void copyThatIsRegisteredDuringAVacuumKeepsItsFiles() {
    String before = production.metadata("s.t").metadataFileLocation();
    production.overwrite("s.t", "current");
    waitDays(10);
    production.calls.before("list o (2)", () -> dev.register("dev.copy", before));

    production.vacuum();

    assertThat(production.storage.paths()).contains(old);
  }

  @ParameterizedTest
  @ValueSource(strings = {"bl://projects/p/catalogs/dev", " 'BL://projects/P/catalogs/dev/' "})
  void claimLetsOneCatalogPurgeAtOnceOrInASweep(String owner) {
    copyToDev();
    dev.table("dev.copy").updateProperties().set("lakerail.owner", owner).commit();
    assertThat(dev.purge("dev.copy", PurgeOption.DRY_RUN)).anyMatch(row -> row.contains("delete"));
    dev.settings.put("lakerail.purge.grace", "1d");
    dev.purge("dev.copy");
    waitDays(2);

    dev.vacuum();

    assertThat(dev.trash()).isEmpty();
    assertThat(dev.storage.under("gs://b/s/")).isEmpty();
  }

  @Test
  void purgeOfAForeignTableIsRefusedBeforeItCanBeDeferred() {
    copyToDev();
    for (Map<String, String> settings :
        List.of(
            Map.of("lakerail.purge.grace", "1d"),
            Map.of("lakerail.guard.reads-per-minute", "10"),
            Map.of("lakerail.scratch", "*.*"))) {
      dev.settings.clear();
      dev.settings.putAll(settings);
      assertThatThrownBy(() -> dev.purge("dev.copy"), settings.toString())
          .hasMessageContaining("NOT_OWN_FOLDER");
    }
    assertThat(dev.isLive("dev.copy")).isTrue();
  }

  @Test
  void tableWhoseOwnerIsAnotherCatalogIsNotPurgedEvenUnderANamespace() {
    production.table("s.t").updateProperties().set("lakerail.owner", "gs://other").commit();

    assertThatThrownBy(() -> production.purge("s.t")).hasMessageContaining("belongs to gs://other");
  }

  @ParameterizedTest
  @ValueSource(strings = {"00000-a", "00003-a", "v1"})
  void catalogThatIsOneCommitBehindNeitherCommitsNorDeletes(String fileName) {
    production.overwrite("s.t", "current");
    TableMetadata behind = production.metadata("s.t");
    production.append("s.t", "theirs");
    TableMetadata ahead = production.service.tables.put(FakeLake.id("s.t"), behind);
    production.storage.deleteFile(ahead.metadataFileLocation());
    production.storage.put(
        production.folder("s.t") + "metadata/" + fileName + ".metadata.json",
        TableMetadataParser.toJson(ahead).getBytes(StandardCharsets.UTF_8));
    waitDays(10);

    assertThat(production.vacuum(PurgeOption.DRY_RUN))
        .isEqualTo(production.vacuum())
        .anyMatch(row -> row.contains("skip") && row.toString().contains(fileName));
    cleanInEveryWay(production, "s.t");

    assertThat(production.calls.changes()).isEmpty();
  }

  @Test
  void fileOfAFailedCommitIsAnOrphanWhateverItsNumberOnceTheTableHasMovedOn() {
    String left =
        production.storage.put(
            production.folder("s.t") + "metadata/99999-x.metadata.json",
            TableMetadataParser.toJson(production.metadata("s.t"))
                .getBytes(StandardCharsets.UTF_8));
    waitDays(1);
    production.append("s.t", "later");
    waitDays(4);

    production.vacuum();

    assertThat(production.storage.paths()).doesNotContain(left);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void underBigQueryOnlyATableThatAcceptsCommitsLosesFiles(boolean accepts) {
    production.service.warehouse = "bq://projects/p";
    String unexported = production.storage.put(production.data("s.t", "unexported"));
    waitDays(4);
    if (!accepts) {
      production.calls.before(
          "commit s.t",
          () -> {
            throw new BadRequestException("read-only");
          });
      assertThatThrownBy(() -> production.purge("s.t"))
          .hasMessageContainingAll("NOT_OWN_FOLDER", "BigQuery");
    }

    assertThat(production.vacuum(PurgeOption.DRY_RUN)).isEqualTo(production.vacuum());
    production.guard.removeOrphanFiles(
        FakeLake.id("s.t"), new OrphanSearch(production.clock.now().minusSeconds(1)), Set.of());

    assertThat(production.storage.paths().contains(unexported)).isEqualTo(!accepts);
  }
}
