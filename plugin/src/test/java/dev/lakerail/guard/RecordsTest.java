package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.guard.rules.PurgeOption;
import dev.lakerail.guard.trash.TrashRecord;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.Namespace;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A trash record is a pointer, never authority, and none outlives its table's files. */
class RecordsTest {
  private static final String FORMAT_1 =
      "{\"v\":1,\"name\":\"%s\",\"uuid\":\"%s\",\"location\":\"%s\",\"metadata\":\"%s\",\"by\":\"etl\",\"at\":1000,\"state\":\"purging\",\"after\":2000,\"keep-shared\":true,\"reaches\":[]}";

  private final FakeLake lake = FakeLake.withTwoTables();
  private final Set<String> own = lake.files("s.t");
  private final Set<String> others = lake.files("o.other");

  enum Edit {
    NAMES_A_LIVE_TABLE,
    ANOTHER_NAME,
    ANOTHER_ID,
    ANOTHER_LOCATION,
    OLDER_METADATA,
    OUTSIDE_THE_NAMESPACE,
    THE_NAMESPACE_ITSELF
  }

  @ParameterizedTest
  @EnumSource
  void editedRecordCostsTheLiveTableNothing(Edit edit) {
    String name = edit == Edit.OUTSIDE_THE_NAMESPACE ? "o.other" : "s.t";
    String older = lake.metadata(name).metadataFileLocation();
    lake.append(name, "b");
    TableMetadata live = lake.metadata(name);
    lake.properties("s")
        .put(
            TrashRecord.KEY_PREFIX + "edited",
            String.format(
                FORMAT_1,
                edit == Edit.NAMES_A_LIVE_TABLE ? "t" : "gone",
                edit == Edit.ANOTHER_ID ? UUID.randomUUID() : live.uuid(),
                Map.of(Edit.THE_NAMESPACE_ITSELF, "gs://b/s", Edit.ANOTHER_LOCATION, "gs://b/s/t")
                    .getOrDefault(edit, live.location()),
                edit == Edit.OLDER_METADATA ? older : live.metadataFileLocation()));
    lake.settings.put("lakerail.guard.scope", "table");

    assertThat(lake.guard.sweep(Namespace.empty(), null, Set.of()))
        .isNotEmpty()
        .noneMatch(row -> row.contains("delete"));
    if (edit != Edit.NAMES_A_LIVE_TABLE) {
      lake.settings.clear();
      lake.guard.purgeDropped(FakeLake.id("s.gone"), null, Set.of(PurgeOption.KEEP_SHARED));
    }

    assertThat(lake.calls.named("delete ")).isEmpty();
    assertThat(lake.trash()).isEmpty();
  }

  @Test
  void purgeThatIsCutOffLeavesNoEarlierRecordThatLooksRestorable() {
    dropAndRegisterByHand();
    Fault.KILLED.injectAt(lake.calls, "delete " + lake.folder("s.t") + "metadata/");

    assertThatThrownBy(() -> lake.purge("s.t")).hasMessageContaining("PURGE_INCOMPLETE");

    assertThat(lake.trash()).containsExactly("s.t half purged");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void purgeWithoutARecordClearsAnEarlierOneToo(boolean scratch) {
    dropAndRegisterByHand();
    if (scratch) {
      lake.settings.put("lakerail.scratch", "s.t");
    } else {
      Fault.DENIED.injectAt(lake.calls, "update s (1)");
    }

    lake.purge("s.t");

    assertThat(lake.storage.paths()).isEqualTo(others);
    assertThat(lake.trash()).isEmpty();
  }

  @Test
  void plainDropWithoutARecordClearsAnEarlierOneToo() {
    dropAndRegisterByHand();
    lake.append("s.t", "b");
    lake.settings.put("lakerail.scratch", "s.t");

    lake.drop("s.t");

    assertThat(lake.trash()).isEmpty();
  }

  @Test
  void earlierRecordThatCannotBeClearedKeepsItsFiles() {
    TrashRecord earlier = dropAndRegisterByHand();
    Fault.DENIED.injectAt(lake.calls, "update s");

    assertThatThrownBy(() -> lake.purge("s.t"))
        .hasMessageContainingAll("PURGE_INCOMPLETE", "WITH ID '" + earlier.id() + "'");

    assertThat(lake.storage.paths()).containsAll(own);
    lake.forgetCalls();
    lake.guard.purgeDropped(earlier.table(), null, Set.of());
    assertThat(lake.storage.paths()).isEqualTo(others);
  }

  @Test
  void deniedDropGivesBackTheRecordThatMadeRoomForIt() {
    lake.create("s.first");
    lake.drop("s.first");
    lake.service.mostProperties = lake.properties("s").size();
    Fault.DENIED.injectAt(lake.calls, "drop s.t");

    assertThatThrownBy(() -> lake.drop("s.t")).hasMessageContaining("denied");

    assertThat(lake.trash()).containsExactly("s.first dropped");
  }

  @Test
  void filesKeptForADroppedAliasStillHaveItsRecord() {
    lake.service.tables.put(FakeLake.id("s.copy"), lake.metadata("s.t"));
    lake.settings.put("lakerail.purge.grace", "7d");
    lake.purge("s.t");
    lake.settings.clear();

    lake.purge("s.copy", PurgeOption.KEEP_SHARED);
    lake.guard.undrop(FakeLake.id("s.t"), null, FakeLake.id("s.t"));

    assertThat(lake.files("s.t")).isEqualTo(own);
  }

  /** A short log makes the sweep follow a chain of metadata files that the purge has begun on. */
  @Test
  void recordOfAPurgeThatDiesAtAnyDeleteLeadsToAllThatIsLeft() {
    lake.table("s.t").updateProperties().set("write.metadata.previous-versions-max", "1").commit();
    lake.append("s.t", "b");
    FakeLake clean = lake.copy();
    clean.purge("s.t");

    assertThat(clean.calls.named("delete ")).hasSameSizeAs(lake.files("s.t"));
    for (String call : clean.calls.named("delete ")) {
      FakeLake run = lake.copy();
      Fault.KILLED.strike(run.calls, call, () -> run.purge("s.t"));
      run.sweepAll();

      assertThat(run.storage.paths()).as(call).isEqualTo(others);
    }
  }

  private TrashRecord dropAndRegisterByHand() {
    TableMetadata metadata = lake.metadata("s.t");
    TrashRecord record = lake.dropElsewhere("s.t");
    lake.service.tables.put(record.table(), metadata);
    return record;
  }
}
