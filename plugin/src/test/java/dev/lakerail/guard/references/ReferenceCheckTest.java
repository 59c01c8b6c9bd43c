package dev.lakerail.guard.references;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.guard.FakeLake;
import dev.lakerail.guard.Fault;
import dev.lakerail.guard.files.FileSet;
import dev.lakerail.guard.rules.CheckResult;
import dev.lakerail.guard.rules.Plan;
import dev.lakerail.guard.rules.PurgeOption;
import dev.lakerail.guard.trash.TrashRecord;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Who has a hold on the files of table {@code s.t}. */
class ReferenceCheckTest {
  private static FakeLake template;

  private final FakeLake lake = template.copy();
  private final String shared = lake.data("s.t", "a");
  private final String unshared = lake.data("s.t", "b");
  private final String readerFolder = lake.folder("o.reader");

  /** Only an old snapshot of {@code o.reader} reads the shared file. */
  @BeforeAll
  static void makeTables() {
    template = FakeLake.withTwoTables();
    template.create("o.reader", template.data("s.t", "a"));
    template.overwrite("o.reader", "own");
  }

  @Test
  void fileThatAnySnapshotReadsIsHeldAndItsNeighbourIsNot() {
    assertThat(held(check(), shared, unshared)).containsExactly(shared);
    assertThat(lake.calls.named("load o.other")).as("no second look without an overlap").hasSize(1);
  }

  @Test
  void restorableTableHoldsItsFilesAndAHalfPurgedOneDoesNot() {
    TrashRecord record = lake.dropElsewhere("o.reader");
    assertThat(held(check(), shared, unshared)).containsExactly(shared);

    lake.plant(record.markedBy("sweep"));
    assertThat(held(check(), shared, unshared)).containsExactly(shared);

    lake.plant(record.inState(TrashRecord.State.PURGING));
    assertThat(held(check(), shared, unshared)).isEmpty();
  }

  @Test
  void aliasHoldsTheMetadataToo() {
    TableMetadata metadata = lake.metadata("s.t");
    lake.service.tables.put(FakeLake.id("o.alias"), metadata);
    String[] all = lake.files("s.t").toArray(String[]::new);

    assertThat(held(check(), all)).containsExactly(all);
  }

  @Test
  void nestedTableOwnsAllThatLiesUnderItAndAnEnclosingOneOnlyWhatItReads() {
    lake.createAt("s.inner", lake.folder("s.t") + "data/inner");
    lake.createAt("s.outer", "gs://b/s/t");
    String inner = lake.data("s.t", "inner/notes");

    assertThat(held(check(), inner, lake.data("s.t", "inner2/x"), unshared)).containsExactly(inner);
  }

  @Test
  void tableThatIsRenamedOrReplacedAfterTheScanStillHoldsItsFiles() {
    ScanResult scan = ScanTest.scan(lake);

    lake.rename("o.reader", "o.renamed");
    assertThat(held(check(scan), shared, unshared)).containsExactly(shared);

    lake.create("o.reader");
    assertThat(held(check(scan), shared, unshared)).containsExactly(shared);
  }

  @Test
  void tableThatLacksAManifestListStillHoldsWhatItsOthersName() {
    lake.storage.deleteFile(lake.metadata("o.reader").currentSnapshot().manifestListLocation());

    assertThat(held(check(), shared, unshared)).containsExactly(shared);
  }

  @Test
  void liveTableWhoseFilesCannotBeReadLeavesTheCheckIncomplete() {
    ScanResult earlier = ScanTest.scan(lake);
    Fault.DENIED.injectAt(lake.calls, "get " + readerFolder);

    assertThat(check(earlier).whyIncomplete).contains("table lake.o.reader can't be read");
    assertThat(check().whyIncomplete).contains("table lake.o.reader can't be read");
  }

  @Test
  void droppedTableWhoseFilesCannotBeReadHoldsTheFoldersInItsRecord() {
    lake.dropElsewhere("o.reader");
    Fault.DENIED.injectAt(lake.calls, "get " + readerFolder);

    assertThat(held(check(), shared, unshared, lake.metadata("s.t").metadataFileLocation()))
        .containsExactly(shared, unshared);
  }

  @Test
  void recordWithoutFoldersIsReadOrElseJudgedByItsLocationAndTheVerdictSaysSo() {
    dropReaderWithFolders(null);
    assertThat(held(check(), shared, unshared)).containsExactly(shared);

    Fault.DENIED.injectAt(lake.calls, "get " + readerFolder);
    assertThat(lake.purge("s.t", PurgeOption.DRY_RUN))
        .last()
        .asString()
        .contains("judged by location alone", "lake.o.reader");
  }

  @Test
  void unreadableRecordThatNamesAFolderAboveLeavesTheCheckIncomplete() {
    dropReaderWithFolders(Set.of("gs://b/s/"));
    Fault.DENIED.injectAt(lake.calls, "get " + readerFolder);

    assertThat(check().whyIncomplete).contains("dropped table lake.o.reader");
  }

  private void dropReaderWithFolders(@Nullable Set<String> folders) {
    TableIdentifier reader = FakeLake.id("o.reader");
    lake.plant(
        TrashRecord.ofDrop(
            reader, lake.service.tables.remove(reader), folders, "another", lake.clock.now()));
  }

  private CheckResult check() {
    return check(ScanTest.scan(lake));
  }

  private CheckResult check(ScanResult scan) {
    return new ReferenceCheck(lake.context())
        .check(
            scan,
            lake.folder("s.t"),
            lake.service.callerStorage(),
            other -> other.table.equals(FakeLake.id("s.t")));
  }

  private List<String> held(CheckResult result, String... paths) {
    assertThat(result.whyIncomplete).isEmpty();
    Plan plan = new Plan(new FileSet(), lake.folder("s.t"), result.claims);
    return Stream.of(paths).filter(plan::isClaimed).collect(Collectors.toList());
  }
}
