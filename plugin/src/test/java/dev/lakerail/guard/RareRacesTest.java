package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.guard.trash.TrashRecord;
import java.time.Duration;
import java.util.Set;
import org.apache.iceberg.TableMetadata;
import org.junit.jupiter.api.Test;

/** Races that only one in thousands of the random histories meets. */
class RareRacesTest {
  private final FakeLake lake = FakeLake.withTwoTables();

  @Test
  void dropThatWritesItsErasedRecordAgainRecordsACommitThatCameBetween() {
    lake.calls.after(
        "update s (1)",
        () ->
            lake.properties("s").keySet().removeIf(key -> key.startsWith(TrashRecord.KEY_PREFIX)));
    lake.calls.before(
        "update s (2)",
        () -> {
          awaitCall("load s.t (2)");
          lake.append("s.t", "late");
        });

    lake.drop("s.t");

    assertThat(lake.records()).hasSize(1);
    lake.undropElsewhere(lake.records().get(0), "s.t");
    assertThat(lake.metadata("s.t").snapshots()).hasSize(2);
  }

  @Test
  void nameThatIsGivenToTheStateBeforeVacuumsExpiryKeepsItsFiles() {
    lake.overwrite("s.t", "b");
    lake.clock.sleep(Duration.ofDays(8));
    TableMetadata beforeExpiry = lake.metadata("s.t");
    Set<String> files = lake.files("s.t");
    lake.calls.after(
        "commit s.t (1)",
        () -> {
          lake.rename("s.t", "s.renamed");
          lake.service.tables.put(FakeLake.id("s.t"), beforeExpiry);
        });

    lake.vacuum();

    assertThat(lake.metadata("s.renamed").snapshots()).hasSize(1);
    assertThat(lake.storage.paths()).containsAll(files);
  }

  @Test
  void purgeWhoseDropTakesMinutesKeepsAFileThatAnotherTableAddedMeanwhile() {
    String file = lake.data("s.t", "a");
    lake.calls.before(
        "drop s.t (1)",
        () -> {
          lake.append("o.other", file);
          lake.clock.sleep(Duration.ofMinutes(2));
        });

    assertThatThrownBy(() -> lake.purge("s.t")).hasMessageContaining("lake.o.other");

    assertThat(lake.storage.paths()).contains(file);
    assertThat(lake.trash()).containsExactly("s.t deferred");
  }

  @Test
  void purgeWhoseDropTakesMinutesStillDeletesWhatNobodyReads() {
    String folder = lake.folder("s.t");
    lake.calls.before("drop s.t (1)", () -> lake.clock.sleep(Duration.ofMinutes(2)));

    lake.purge("s.t");

    assertThat(lake.storage.under(folder)).isEmpty();
    assertThat(lake.trash()).isEmpty();
  }

  @Test
  void purgeWhoseEveryCheckIsOutOfDateAtItsEndDeletesNothing() {
    Set<String> files = lake.files("s.t");
    lake.calls.after("read s", () -> lake.clock.sleep(Duration.ofMinutes(2)));

    assertThatThrownBy(() -> lake.purge("s.t")).hasMessageContaining("too slowly");

    assertThat(lake.storage.paths()).containsAll(files);
    assertThat(lake.trash()).containsExactly("s.t deferred");
  }

  @Test
  void dropThatMeetsASuccessorLeavesTheRecordOfTheDropThatCameFirst() {
    TableMetadata metadata = lake.metadata("s.t");
    TrashRecord first = lake.dropElsewhere("s.t");
    lake.service.tables.put(FakeLake.id("s.t"), metadata);
    lake.calls.before(
        "drop s.t (1)",
        () -> {
          // The other client drops the table now, and clears this one's record as stale.
          lake.properties("s").keySet().removeIf(key -> key.startsWith(TrashRecord.KEY_PREFIX));
          lake.plant(first);
          lake.rename("o.other", "s.t");
        });

    lake.drop("s.t");

    assertThat(lake.records()).extracting(TrashRecord::id).containsExactly(first.id());
  }

  /** A hook holds the monitor of the calls, so it must wait on it for a call of another thread. */
  private void awaitCall(String call) {
    try {
      while (lake.calls.named(call).isEmpty()) {
        lake.calls.wait(1);
      }
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }
}
