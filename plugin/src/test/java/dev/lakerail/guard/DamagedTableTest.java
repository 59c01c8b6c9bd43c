package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.guard.history.RestorePoint;
import dev.lakerail.guard.rules.PurgeOption;
import dev.lakerail.guard.trash.TrashRecord;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.Namespace;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A damaged table protects what can be read of it and its own folder, and blocks nobody. */
class DamagedTableTest {
  private static final int SYNC_BYTES = 16;
  private static FakeLake template;
  private final FakeLake lake = template.copy();

  enum Damage {
    MANIFEST_CUT_AT_A_BLOCK,
    MANIFEST_EMPTY,
    MANIFEST_MISSING,
    LIST_CUT_AT_A_BLOCK,
    LIST_EMPTY,
    LIST_MISSING
  }

  /** {@code s.big} has 3,000 files in one manifest. {@code s.t} has an expired file. */
  @BeforeAll
  static void makeTables() {
    template = FakeLake.withTwoTables();
    AppendFiles append = template.create("s.big").newFastAppend();
    append.appendFile(template.dataFile(template.data("o.other", "a")));
    IntStream.range(1, 3000)
        .forEach(i -> append.appendFile(template.dataFile(template.data("s.big", "file-" + i))));
    append.commit();
    template.overwrite("s.t", "current");
    template.clock.sleep(Duration.ofDays(10));
  }

  private String inflict(Damage damage) throws IOException {
    return inflict(damage, lake.metadata("s.big").currentSnapshot());
  }

  private String inflict(Damage damage, Snapshot snapshot) throws IOException {
    boolean list = damage.name().startsWith("LIST");
    String path =
        list ? snapshot.manifestListLocation() : snapshot.allManifests(lake.storage).get(0).path();
    byte[] whole = lake.storage.newInputFile(path).newStream().readAllBytes();
    if (damage.name().endsWith("MISSING")) {
      lake.storage.deleteFile(path);
    } else if (damage.name().endsWith("EMPTY")) {
      lake.storage.put(path);
    } else {
      // Avro's sync marker ends the header and each block.
      String text = new String(whole, StandardCharsets.ISO_8859_1);
      String sync = text.substring(text.length() - SYNC_BYTES);
      int header = text.indexOf(sync) + SYNC_BYTES;
      int end = list ? header : text.indexOf(sync, header) + SYNC_BYTES;
      assertThat(end).isLessThan(whole.length);
      lake.storage.put(path, Arrays.copyOf(whole, end));
    }
    return path;
  }

  @ParameterizedTest
  @EnumSource
  void vacuumKeepsItsFilesWarnsAndCleansTheOtherTables(Damage damage) throws IOException {
    String path = inflict(damage);
    Set<String> files = lake.files("s.big");

    assertThat(lake.vacuum())
        .anyMatch(row -> row.containsAll(List.of("lake.s.big", "warn", "missing_file", path)));

    assertThat(lake.files("s.big")).isEqualTo(files);
    assertThat(lake.storage.paths()).doesNotContain(lake.data("s.t", "a"));
    assertThat(CapturedLog.warnings())
        .anyMatch(
            line -> line.contains(path) && line.contains("RESTORE TABLE lake.s.big FROM STORAGE"));
  }

  @ParameterizedTest
  @EnumSource
  void auditFindsItEvenIfThisJvmOnceReadItWhole(Damage damage) throws IOException {
    lake.purge("s.t", PurgeOption.DRY_RUN);
    String path = inflict(damage);

    assertThat(lake.guard.audit(Namespace.empty()))
        .anyMatch(row -> row.containsAll(List.of("damaged_table", "lake.s.big", path)));
  }

  @ParameterizedTest
  @EnumSource
  void secondNameCannotPurgeItsFolderAndOtherPurgesGoOn(Damage damage) throws IOException {
    lake.service.tables.put(FakeLake.id("s.alias"), lake.metadata("s.big"));
    lake.overwrite("s.alias", "own");
    lake.table("s.alias")
        .newFastAppend()
        .appendFile(lake.dataFile(lake.data("s.big", "file-2999")))
        .commit();
    inflict(damage);

    lake.purge("s.alias", PurgeOption.KEEP_SHARED);
    lake.purge("s.t");

    assertThat(lake.calls.named("delete gs://b/s/big/")).isEmpty();
    assertThat(lake.storage.under("gs://b/s/t/")).isEmpty();
  }

  @Test
  void whatCanBeReadOfItIsStillShared() throws IOException {
    inflict(Damage.MANIFEST_CUT_AT_A_BLOCK);

    assertThatThrownBy(() -> lake.purge("o.other"))
        .hasMessageContainingAll("PURGE_SHARED", "lake.s.big");
  }

  @ParameterizedTest
  @EnumSource
  void restoreRefusesAStateThatIsNotWhole(Damage damage) throws IOException {
    String version = Long.toString(lake.metadata("s.big").currentSnapshot().snapshotId());
    lake.overwrite("s.big", "later");
    String path = inflict(damage, lake.metadata("s.big").snapshot(Long.parseLong(version)));

    assertThatThrownBy(
            () -> lake.guard.restore(FakeLake.id("s.big"), RestorePoint.version(version), false))
        .hasMessageContainingAll("TABLE_UNREADABLE", path);
  }

  @Test
  void fileOfAnotherLengthIsAWarningThatSurvivesAFailedRow() {
    String emptied = lake.storage.put(lake.data("s.big", "file-7"));
    Fault.UNAVAILABLE.injectAt(lake.calls, "commit s.t");

    assertThatThrownBy(lake::vacuum)
        .hasMessageContainingAll("VACUUM_INCOMPLETE", "missing_file", emptied);
    assertThat(CapturedLog.warnings()).anyMatch(line -> line.contains(emptied));
  }

  @ParameterizedTest
  @EnumSource(names = {"DENIED", "UNAVAILABLE"})
  void onlyADenialLetsADroppedTableBeJudgedByItsLocation(Fault fault) {
    lake.create("o.borrower", lake.data("s.t", "a"));
    TableMetadata borrower = lake.service.tables.remove(FakeLake.id("o.borrower"));
    lake.plant(
        TrashRecord.ofDrop(FakeLake.id("o.borrower"), borrower, null, "another", lake.clock.now()));
    fault.injectAt(lake.calls, "get " + borrower.location());

    assertThat(lake.purge("s.t", PurgeOption.DRY_RUN).toString())
        .contains(fault == Fault.DENIED ? "judged by location" : "defer")
        .doesNotContain(fault == Fault.DENIED ? "defer" : "delete,");
  }
}
