package dev.lakerail.guard.recovery;

import static dev.lakerail.guard.FakeLake.id;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lakerail.guard.FakeLake;
import dev.lakerail.guard.rules.PurgeOption;
import dev.lakerail.guard.trash.TrashRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.junit.jupiter.api.Test;

/** PURGE DROPPED TABLE takes each id that SHOW TABLES DROPPED FROM STORAGE lists. */
class LostTablePurgeTest extends Accidents {
  private final Set<String> files = lake.files("s.t");
  private final String folder = lake.folder("s.t");
  private final String storageId = MetadataFile.idOf(current("s.t"));

  @Test
  void abandonedTableIsPurgedAfterADryRunThatChangesNothing() {
    abandon("s.t");
    assertThat(lost()).extracting(row -> row.get(1)).containsExactly(storageId);
    assertThat(purgeById(lake, storageId, PurgeOption.DRY_RUN))
        .extracting(row -> row.get(2))
        .containsOnly("delete");
    assertThat(lake.calls.changes()).isEmpty();

    purgeById(lake, storageId);

    assertThat(lake.storage.under(folder)).isEmpty();
    assertThat(lake.properties("s")).containsOnlyKeys("location");
    assertThat(purgeById(lake, storageId).toString()).contains("keep", "purged already");
  }

  @Test
  void tableWhoseFileAnotherReadsIsRefusedAndGetsNoRecord() {
    lake.append("o.other", lake.data("s.t", "a"));
    abandon("s.t");

    assertThatThrownBy(() -> purgeById(lake, storageId)).hasMessageContaining("lake.o.other");

    assertThat(lake.storage.under(folder)).isEqualTo(files);
    assertThat(lake.properties("s")).containsOnlyKeys("location");
  }

  @Test
  void idOfALiveTableOrOfAnOlderFileIsNotTaken() {
    lake.rename("s.t", "o.u");
    refusal("NOT_IN_TRASH", () -> purgeById(lake, storageId));
    append("o.u", "b");
    abandon("o.u");
    refusal("NOT_IN_TRASH", () -> purgeById(lake, storageId));
  }

  @Test
  void recoveryThatWasGivenUpIsPurgedByItsRecordsId() {
    TrashRecord record = lake.dropElsewhere("s.t");
    lake.properties("s").remove(record.key());
    lake.plant(record.recovering());

    purgeById(lake, record.id());

    assertThat(lake.storage.under(folder)).isEmpty();
    assertThat(lake.properties("s")).containsOnlyKeys("location");
  }

  @Test
  void filesThatNoMetadataNamesAnyMoreAreReportedWithTheWayToDeleteThem() {
    String metadataFile = current("s.t");
    abandon("s.t");
    delete(List.of(metadataFile));

    assertThat(purgeById(lake, storageId).toString())
        .contains("keep", "WITH ID '" + storageId + "'; DROP TABLE lake.s.t PURGE");

    undrop("s.t", storageId);
    purge("s.t");
    assertThat(lake.storage.under(folder)).isEmpty();
  }

  @Test
  void recoveryKeepsItsTableUpToThePurgesLastReadOfItsRecordAndWarnsAfterThat() {
    abandon("s.t");
    FakeLake start = lake.copy();
    purgeById(lake, storageId);
    List<String> all = lake.calls.all();
    List<String> calls = all.subList(0, all.indexOf(lake.calls.named("delete ").get(0)) + 1);
    int lastRead =
        Iterables.getLast(
            calls.stream()
                .filter(call -> call.startsWith("read s"))
                .map(calls::indexOf)
                .collect(Collectors.toList()));
    for (String call : calls) {
      lake = start.copy();
      List<Object> row = new ArrayList<>();
      lake.calls.before(
          call,
          () ->
              row.addAll(
                  lake.inAnotherJvm()
                      .guard
                      .undropFromStorage(id("s.t"), storageId, id("s.t"), false)));

      catchThrowable(() -> purgeById(lake, storageId));

      if (calls.indexOf(call) > lastRead) {
        assertThat(row.get(5)).as(call).asString().contains("RESTORE TABLE lake.s.t FROM STORAGE");
        repair("s.t");
      }
      assertThat(lake.isLive("s.t")).as(call).isTrue();
      assertThat(lake.storage.under(folder)).as(call).isEqualTo(files);
    }
  }

  private static List<List<Object>> purgeById(
      FakeLake client, String dropId, PurgeOption... options) {
    return client.guard.purgeDropped(id("s.t"), dropId, Set.of(options));
  }
}
