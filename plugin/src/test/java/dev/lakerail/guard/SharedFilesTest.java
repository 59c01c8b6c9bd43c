package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lakerail.guard.rules.PurgeOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.relocated.com.google.common.collect.Sets;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A purge costs no other table a file, however that table came to read it. */
class SharedFilesTest {
  private final FakeLake lake = FakeLake.withTwoTables();
  private final String shared = lake.data("s.t", "a");
  private final Set<String> own = lake.files("s.t");
  private final Set<String> others = lake.files("o.other");

  /** The ways in which table {@code o.by} comes to read a file of {@code s.t}. */
  enum Borrowing {
    ALIAS,
    DIVERGED_ALIAS,
    CURRENT_SNAPSHOT,
    OLD_SNAPSHOT,
    TAG,
    BRANCH
  }

  @ParameterizedTest
  @EnumSource
  void purgeOfTheLenderIsRefusedAndKeepSharedTakesOnlyItsOwn(Borrowing how) {
    borrow(how);
    Set<String> needed = needed("o.by");

    assertThatThrownBy(() -> lake.purge("s.t"))
        .hasMessageContainingAll("PURGE_SHARED", "table lake.o.by reads", "KEEP SHARED");
    assertThat(lake.calls.changes()).isEmpty();
    lake.purge("o.other");
    assertThat(lake.storage.paths()).doesNotContainAnyElementsOf(others);

    lake.purge("s.t", PurgeOption.KEEP_SHARED);

    assertThat(lake.isLive("s.t")).isFalse();
    assertThat(lake.storage.paths()).contains(shared).containsAll(needed);
    if (how != Borrowing.ALIAS && how != Borrowing.DIVERGED_ALIAS) {
      assertThat(Sets.intersection(own, lake.storage.paths())).containsExactly(shared);
    }
  }

  @ParameterizedTest
  @EnumSource
  void purgeOfTheBorrowerLeavesTheLenderWhole(Borrowing how) {
    borrow(how);
    Set<String> needed = needed("s.t");

    if (how == Borrowing.ALIAS || how == Borrowing.DIVERGED_ALIAS) {
      assertThatThrownBy(() -> lake.purge("o.by"))
          .hasMessageContainingAll("PURGE_SHARED", "table lake.s.t reads");
      lake.purge("o.by", PurgeOption.KEEP_SHARED);
    } else {
      lake.purge("o.by");
    }

    assertThat(lake.storage.paths()).containsAll(needed);
    lake.purge("s.t");
    assertThat(lake.storage.paths()).isEqualTo(others);
  }

  @Test
  void nestedTableOwnsWhatLiesUnderIt() {
    lake.createAt("s.inner", lake.data("s.t", "inner"), "b");
    lake.append("s.t", lake.data("s.inner", "left"));
    Set<String> kept = Sets.union(others, lake.files("s.inner"));

    lake.purge("s.t");

    assertThat(lake.storage.paths()).isEqualTo(kept);
  }

  @Test
  void nestedTableIsPurgedWithoutItsHost() {
    lake.createAt("s.host", "gs://b/s/t", "b");
    Set<String> kept = Sets.difference(lake.storage.paths(), own).immutableCopy();

    lake.purge("s.t");

    assertThat(lake.storage.paths()).isEqualTo(kept);
  }

  @Test
  void folderWhoseNameBeginsWithTheTablesIsNoPartOfIt() {
    lake.createAt("s.beside", lake.metadata("s.t").location() + "2", "b");
    lake.append("s.t", lake.data("s.beside", "unowned"));
    Set<String> kept = Sets.union(others, lake.files("s.beside"));

    lake.purge("s.t");

    assertThat(lake.storage.paths()).isEqualTo(kept);
  }

  @ParameterizedTest
  @CsvSource({"/data/, //data/", "/data/, /./data/", "/data/, /x/../data/", "gs://, GS://"})
  void pathThatIsSpeltDifferentlyIsTheSameFile(String usual, String unusual) {
    lake.append("o.other", shared.replace(usual, unusual));

    assertRefusedAsShared();
  }

  @Test
  void tableThatBorrowsAfterOnePurgeIsSeenByTheNext() {
    lake.create("s.first", "b");
    lake.purge("s.first");
    lake.append("o.other", shared);

    assertRefusedAsShared();
  }

  @ParameterizedTest
  @ValueSource(strings = {"purge", "sweep", "vacuum"})
  void borrowerThatIsRenamedAsItIsLoadedIsSeen(String statement) {
    lake.append("o.other", shared);
    lake.overwrite("s.t", "b");
    if (statement.equals("sweep")) {
      lake.dropElsewhere("s.t");
    }
    lake.clock.sleep(Duration.ofDays(8));
    lake.calls.before("load o.other (1)", () -> lake.rename("o.other", "s.renamed"));
    List<Object> rows = new ArrayList<>();

    Throwable refusal =
        catchThrowable(
            () ->
                rows.addAll(
                    statement.equals("purge")
                        ? lake.purge("s.t")
                        : statement.equals("sweep") ? lake.sweepAll() : lake.vacuum()));

    assertThat(lake.storage.paths()).contains(shared);
    assertThat(refusal + " " + rows).contains("table lake.s.renamed");
  }

  @Test
  void damagedNeighbourBlocksOnlyWhatItStillReaches() {
    lake.create("o.gone", "b");
    lake.storage.deleteFile(lake.metadata("o.gone").metadataFileLocation());
    Snapshot first = lake.metadata("o.other").currentSnapshot();
    String manifest = first.allManifests(lake.storage).get(0).path();
    lake.append("o.other", shared);
    lake.storage.deleteFile(manifest);
    lake.storage.deleteFile(first.manifestListLocation());
    String twin = lake.create("s.twin", "b").location();

    assertRefusedAsShared();
    lake.purge("s.twin");

    assertThat(lake.storage.under(twin)).isEmpty();
  }

  @Test
  void scanReadsFilesBetweenBatchesOfLoadsAndForgetsNoBatch() {
    lake.settings.put("lakerail.guard.reads-per-minute", "5000");
    lake.append("o.other", shared);
    TableMetadata borrower = lake.metadata("o.other");
    IntStream.range(0, 1010)
        .forEach(i -> lake.service.tables.put(FakeLake.id("o.by" + i), borrower));

    assertThatThrownBy(() -> lake.purge("s.t")).hasMessageContaining("1,008 more");

    assertThat(
            lake.calls.all().stream()
                .takeWhile(call -> !call.startsWith("get " + borrower.location())))
        .filteredOn(call -> call.startsWith("load o."))
        .hasSize(1000);
  }

  private void borrow(Borrowing how) {
    if (how == Borrowing.ALIAS || how == Borrowing.DIVERGED_ALIAS) {
      lake.service.tables.put(FakeLake.id("o.by"), lake.metadata("s.t"));
      if (how == Borrowing.DIVERGED_ALIAS) {
        lake.append("o.by", "b");
        lake.append("s.t", "c");
      }
      return;
    }
    Table table = lake.create("o.by", "b");
    if (how == Borrowing.BRANCH) {
      table.newFastAppend().toBranch("side").appendFile(lake.dataFile(shared)).commit();
      return;
    }
    lake.append("o.by", shared);
    if (how == Borrowing.TAG) {
      table.manageSnapshots().createTag("kept", table.currentSnapshot().snapshotId()).commit();
    }
    if (how != Borrowing.CURRENT_SNAPSHOT) {
      lake.overwrite("o.by", "c");
    }
    if (how == Borrowing.TAG) {
      table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
    }
  }

  /** What a reader of any snapshot needs, found by Iceberg's own readers and not by the guard's. */
  private Set<String> needed(String name) {
    TableMetadata metadata = lake.metadata(name);
    Set<String> paths = new HashSet<>(Set.of(metadata.metadataFileLocation()));
    for (Snapshot snapshot : metadata.snapshots()) {
      paths.add(snapshot.manifestListLocation());
      for (ManifestFile manifest : snapshot.allManifests(lake.storage)) {
        paths.add(manifest.path());
        ManifestFiles.read(manifest, lake.storage, metadata.specsById())
            .forEach(file -> paths.add(file.location()));
      }
    }
    return paths;
  }

  private void assertRefusedAsShared() {
    assertThatThrownBy(() -> lake.purge("s.t")).hasMessageContaining("PURGE_SHARED");
    assertThat(lake.storage.paths()).containsAll(own);
  }
}
