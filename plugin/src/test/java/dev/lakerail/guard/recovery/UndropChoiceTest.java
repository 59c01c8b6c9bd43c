package dev.lakerail.guard.recovery;

import static dev.lakerail.guard.FakeLake.id;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.guard.Fault;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.TableMetadataParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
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

  @Test
  void repeatedStatementChoosesTheSameTableAndChangesNothing() {
    purge("s.t");
    String newest = create("s.t", "b");
    purge("s.t");
    undrop("s.t", null);
    lake.forgetCalls();

    assertThat(undrop("s.t", null).get(2)).isEqualTo(newest);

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
    refusal("NOT_IN_STORAGE", () -> undrop("s.t", null));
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
  void copyOfATablesFolderIsNotRegistered() {
    lake.storage.put(
        "gs://b/s/copy/metadata/1-t.metadata.json",
        TableMetadataParser.toJson(lake.metadata("s.t")).getBytes(StandardCharsets.UTF_8));

    assertThat(refusal("NOT_IN_STORAGE", () -> undrop("s.copy", null))).contains("is a copy");
  }
}
