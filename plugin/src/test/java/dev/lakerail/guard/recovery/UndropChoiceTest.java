package dev.lakerail.guard.recovery;

import static dev.lakerail.guard.FakeLake.id;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.guard.FakeLake;
import dev.lakerail.guard.Fault;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.Renames;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.TableMetadataParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which table, and which of its metadata files, comes back from storage. */
class UndropChoiceTest extends Accidents {
  @Test
  void nameThatWasDroppedSeveralTimesGivesTheNewestOrTheOneNamed() {
    String oldest = current("s.t");
    abandon("s.t");
    String middle = create("s.t", "b");
    purge("s.t");
    String newest = create("s.t", "c");
    purge("s.t");
    create("s.t", "d");
    List<List<Object>> listed = lost();
    assertThat(listed).extracting(row -> row.get(6)).containsExactly(newest, middle, oldest);
    assertThat(listed)
        .extracting(row -> row.get(4))
        .containsExactly("purged", "purged", "abandoned");
    refusal("UNDROP_REFUSED", () -> undrop("s.t", null));
    refusal("NOT_IN_STORAGE", () -> undrop("s.t", "nope"));

    lake.guard.undropFromStorage(id("s.t"), null, id("s.newest"), false);
    lake.guard.undropFromStorage(id("s.t"), (String) listed.get(2).get(1), id("s.oldest"), false);

    assertThat(List.of(current("s.newest"), current("s.oldest"))).containsExactly(newest, oldest);
    assertThat(lost()).containsExactly(listed.get(1));
  }

  @ParameterizedTest
  @ValueSource(strings = {"s.t", "s.u", "o.u"})
  void repeatedStatementChoosesTheSameTableAndChangesNothing(String as) {
    purge("s.t");
    String newest = create("s.t", "b");
    purge("s.t");
    lake.guard.undropFromStorage(id("s.t"), null, id(as), false);
    lake.forgetCalls();

    assertThat(lake.guard.undropFromStorage(id("s.t"), null, id(as), false).get(2))
        .isEqualTo(newest);

    assertThat(lake.calls.changes()).isEmpty();
  }

  @Test
  void successorInTheTrashIsPassedOverForThePurgedTable() {
    String purged = current("s.t");
    purge("s.t");
    create("s.t", "b");
    lake.drop("s.t");

    assertThat(undrop("s.t", null).get(2)).isEqualTo(purged);
  }

  @Test
  void tablesWhoseLivesOverlapAreRefusedAndListed() {
    String first = current("s.t");
    Set<String> files = lake.files("s.t");
    abandon("s.t");
    String second = create("s.t", "b");
    purge("s.t");
    delete(files);

    assertThat(refusal("AMBIGUOUS_RECOVERY", () -> undrop("s.t", null))).contains(first, second);
  }

  @Test
  void tableThatIsLiveOrInTheTrashUnderAnotherNameIsNotLost() {
    lake.rename("s.t", "o.u");

    assertThat(lost()).isEmpty();
    assertThat(refusal("NOT_IN_STORAGE", () -> undrop("s.t", null))).contains("live as lake.o.u");
    assertThat(lake.calls.named("get ")).as("a scan for locations reads no manifest").isEmpty();
    lake.drop("o.u");
    assertThat(lost()).isEmpty();
    assertThat(refusal("NOT_IN_STORAGE", () -> undrop("s.t", null)))
        .contains("UNDROP TABLE lake.o.u WITH ID");
  }

  @Test
  void namespaceThatCannotBeReadIsNoObstacleButIsNoted() {
    abandon("s.t");
    Fault.DENIED.injectAt(lake.calls, "list o");

    assertThat(undrop("s.t", null).get(5)).asString().contains("Not all of the catalog");
    assertThat(lake.isLive("s.t")).isTrue();
  }

  @Test
  void recordNamesTheFileAndALaterOneFromBeforeTheDropIsOnlyNoted() {
    String recorded = current("s.t");
    register("s.failed", recorded);
    String failed = append("s.failed", "b");
    abandon("s.failed");
    tick();
    lake.dropElsewhere("s.t");

    assertThat(undrop("s.t", null).get(5)).asString().contains("not adopted", failed);
    assertThat(current("s.t")).isEqualTo(recorded);
  }

  @Test
  void olderFileNeverStandsInForTheOneThatARecordNames() {
    String recorded = current("s.t");
    lake.dropElsewhere("s.t");
    delete(List.of(recorded));
    lake.storage.expireSoftDeleted(recorded);

    assertThat(lost()).isEmpty();
    String first = recorded.replace("/1-", "/0-");
    assertThat(undrop("s.t", idIn(refusal("NOT_IN_STORAGE", () -> undrop("s.t", null)), first)))
        .contains(first);
  }

  @ParameterizedTest
  @CsvSource({"s.next, true", "s.next, false", "o.next, false"})
  void tableThatLakerailRenamedComesBackUnderItsLastName(
      String firstName, boolean writtenAfterwards) {
    String swapped = create(firstName, "b");
    purge("s.t");
    lake.drop(firstName);
    lake.guard.undrop(id(firstName), null, id("s.t"));
    String last = writtenAfterwards ? append("s.t", "c") : swapped;
    purge("s.t");

    assertThat(lost()).extracting(row -> row.get(0)).containsExactly("lake.s.t", "lake.s.t");
    assertThat(undrop("s.t", null)).contains(last).endsWith((Object) null);
  }

  @Test
  void tableThatWasRenamedAwayIsNotTakenForOneOfItsFirstNameUnlessThereIsNoOther() {
    String first = current("s.t");
    purge("s.t");
    String renamed = create("s.t", "b");
    abandon("s.t");
    lake.register("s.u", renamed);
    purge("s.u");

    assertThat(lake.copy().guard.undropFromStorage(id("s.t"), null, id("s.t"), false))
        .contains(first);
    lake.storage.expireSoftDeleted(StoragePaths.parent(first));
    assertThat(undrop("s.t", null)).contains(renamed);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void tableThatAnotherClientMayHaveRenamedIsListedInARefusal(boolean purged) {
    String first = current("s.t");
    Consumer<String> lose = purged ? this::purge : this::abandon;
    create("s.next", "b");
    lose.accept("s.t");
    lake.rename("s.next", "s.t");
    String last = append("s.t", "c");
    lose.accept("s.t");

    String message = refusal("AMBIGUOUS_RECOVERY", () -> undrop("s.t", null));

    assertThat(message).contains(first);
    assertThat(undrop("s.t", idIn(message, last))).contains("lake.s.t", last);
  }

  @Test
  void neitherLiveTablesNorThosePurgedInTheSameRunStandInTheWay() {
    String file = current("s.t");
    create("s.second", "b");
    purge("s.t");
    purge("s.second");
    create("s.busy", "c");

    assertThat(undrop("s.t", null).get(5))
        .asString()
        .contains("lake.s.second WITH ID")
        .doesNotContain("busy");
    assertThat(current("s.t")).isEqualTo(file);
  }

  @Test
  void notesOfRenamesAreCappedAndGiveWayToADropsRecord() {
    for (int i = 0; i < 52; i++) {
      tick();
      String file =
          ((BaseTable) lake.create("s.made")).operations().current().metadataFileLocation();
      abandon("s.made");
      lake.register("s.renamed" + i, file);
    }
    assertThat(Renames.in(new NamespaceState("s", lake.properties("s"))))
        .extracting(rename -> rename.table().name())
        .hasSize(50)
        .startsWith("renamed2");
    lake.service.mostProperties = lake.properties("s").size();

    lake.drop("s.t");

    assertThat(lake.trash()).containsExactly("s.t dropped");
  }

  @Test
  void lineageAndTimeChooseTheFileWhateverItsNumberAndWheneverItWasCopied() {
    String json = TableMetadataParser.toJson(lake.metadata("s.t"));
    String copied = lake.folder("s.t") + "metadata/v37.metadata.json";
    lake.files("s.t").stream()
        .filter(StoragePaths::isMetadataFile)
        .forEach(lake.storage::deleteFile);
    lake.storage.expireSoftDeleted("");
    lake.storage.put(copied, json.getBytes(StandardCharsets.UTF_8));
    register("s.t", copied);
    lake.append("s.t", "b");
    String last = lake.folder("s.t") + "metadata/00000-a.metadata.json";
    lake.storage.put(
        last, TableMetadataParser.toJson(lake.metadata("s.t")).getBytes(StandardCharsets.UTF_8));
    lake.storage.deleteFile(current("s.t"));
    lake.storage.expireSoftDeleted("");
    abandon("s.t");
    assertThat(lost()).extracting(row -> row.get(6)).containsExactly(last);

    delete(List.of(copied));
    lake.storage.expireSoftDeleted("");
    lake.storage.put(copied, json.getBytes(StandardCharsets.UTF_8));

    assertThat(undrop("s.t", null)).contains(last);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void twoLinesOfCommitsAreRefusedAndListed(boolean purged) {
    String older = current("s.t");
    append("s.t", "b");
    String leftBehind = append("s.t", "c");
    abandon("s.t");
    register("s.again", older);
    String last = append("s.again", "d");
    lake.rename("s.again", "s.t");
    Set<String> named =
        MetadataFiles.namedBy(lake.metadata("s.t")).stream()
            .map(file -> file.path)
            .collect(Collectors.toSet());
    abandon("s.t");
    delete(purged ? named : Set.of());

    String message = refusal("AMBIGUOUS_RECOVERY", () -> undrop("s.t", null));

    assertThat(message).containsSubsequence(last, leftBehind);
    assertThat(undrop("s.t", idIn(message, last))).contains(last);
  }

  @ParameterizedTest
  @ValueSource(strings = {"its marker", "a record", "a purge"})
  void laterFileOfASecondCatalogIsNotTakenUnasked(String evidence) {
    String own = current("s.t");
    Set<String> files = lake.files("s.t");
    FakeLake dev = lake.secondCatalog();
    if (evidence.equals("its marker")) {
      dev.register("dev.copy", own);
    } else {
      dev.service.register(id("dev.copy"), own);
    }
    if (evidence.equals("a record")) {
      lake.dropElsewhere("s.t");
    }
    abandon("s.t");
    tick();
    dev.append("dev.copy", "b");
    delete(evidence.equals("a purge") ? files : Set.of());

    String message = refusal("AMBIGUOUS_RECOVERY", () -> undrop("s.t", null));

    assertThat(undrop("s.t", idIn(message, own))).contains(own);
  }

  @Test
  void failedCommitThatACleanUpDeletedIsNotTakenForAPurgedTablesLastFile() {
    String own = current("s.t");
    register("s.failed", own);
    String failed = append("s.failed", "b");
    abandon("s.failed");
    delete(List.of(failed));
    lake.clock.sleep(Duration.ofDays(1));
    purge("s.t");

    assertThat(refusal("AMBIGUOUS_RECOVERY", () -> undrop("s.t", null))).contains(own, failed);
  }

  @Test
  void tableWhoseFilesARecoveryCreatedOutOfOrderComesBackFromASecondPurge() {
    String last = append("s.t", "b");
    purge("s.t");
    lake.calls.after("restore ", this::tick);
    undrop("s.t", null);
    lake.storage.expireSoftDeleted("");
    purge("s.t");

    assertThat(undrop("s.t", null)).contains(last);
  }

  @Test
  void purgedFilesOfTwoSeriesAreNotOrderedByTheirNumbers() {
    for (String name : List.of("v1", "v2", "00000-a")) {
      tick();
      lake.storage.put("gs://b/s/u/metadata/" + name + ".metadata.json");
    }
    delete(lake.storage.under("gs://b/s/u/"));

    assertThat(refusal("AMBIGUOUS_RECOVERY", () -> undrop("s.u", null)))
        .containsSubsequence("/00000-a", "/v2");
  }

  @Test
  void damagedLastFileIsNotPassedOverInSilence() {
    String older = current("s.t");
    String last = append("s.t", "b");
    abandon("s.t");
    lake.storage.put(last);

    String message = refusal("AMBIGUOUS_RECOVERY", () -> undrop("s.t", null));

    assertThat(message).contains(older);
    assertThat(undrop("s.t", idIn(message, last))).contains(last);
  }

  @Test
  void overwrittenMetadataFileIsNoSignOfAPurge() {
    String file = current("s.t");
    tick();
    lake.storage.put(
        file, TableMetadataParser.toJson(lake.metadata("s.t")).getBytes(StandardCharsets.UTF_8));
    abandon("s.t");

    assertThat(lost()).extracting(row -> row.get(4)).containsExactly("abandoned");
  }

  @ParameterizedTest
  @ValueSource(strings = {"gs://b/s/u", "gs://b/s/eu/u/aaaaaaaaaaaaaaaa"})
  void tableWithALocationOfItsOwnIsFoundByItsFolder(String location) {
    lake.createAt("s.u", location, "a");
    String file = current("s.u");
    purge("s.u");

    assertThat(undrop("s.u", null).get(2)).isEqualTo(file);
  }

  @Test
  void commitDuringTheSearchDoesNotHideItsLineOfCommits() {
    String older = create("s.u", "a");
    append("s.u", "left behind");
    register("s.writer", older);
    String last = append("s.writer", "b");
    String folder = lake.folder("s.u");
    abandon("s.u");
    abandon("s.writer");
    lake.calls.before(
        "find " + folder + "metadata/ (1)",
        () -> {
          register("o.back", last);
          append("o.back", "c");
        });

    assertThatThrownBy(() -> undrop("s.u", null))
        .hasMessageContainingAll("AMBIGUOUS_RECOVERY", last);
  }

  @Test
  void copyOfATablesFolderIsNotRegistered() {
    lake.storage.put(
        "gs://b/s/copy/metadata/1-t.metadata.json",
        TableMetadataParser.toJson(lake.metadata("s.t")).getBytes(StandardCharsets.UTF_8));

    assertThat(refusal("NOT_IN_STORAGE", () -> undrop("s.copy", null))).contains("is a copy");
  }
}
