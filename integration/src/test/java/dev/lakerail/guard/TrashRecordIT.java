package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.common.ErrorCode;
import java.util.List;
import java.util.UUID;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The statements on records that a release or a person has written. */
class TrashRecordIT extends Scene {
  /** Format 1, to the letter. Every later release has to read it. */
  private static final String FORMAT_1 =
      "{\"v\":1,\"name\":\"%s\",\"uuid\":\"%s\",\"location\":\"%s\",\"metadata\":\"%s\",\"by\":\"etl@example.com\",\"at\":1000,\"state\":\"%s\",\"after\":2000,\"keep-shared\":true,\"reaches\":[]}";

  @Test
  void recordsOfFormat1AreListedRestoredAndSwept() {
    for (String state : List.of("dropped", "grace", "deferred", "purging")) {
      Table table = other.create("s." + state, 1);
      plant(
          state,
          state,
          table.uuid(),
          table.location(),
          other.metadataLocation("s." + state).substring(table.location().length() + 1),
          state);
      other.drop("s." + state);
    }
    assertThat(trash())
        .containsExactlyInAnyOrder(
            "s.dropped dropped", "s.grace grace", "s.deferred deferred", "s.purging half purged");

    spark.sql("PURGE DROPPED TABLES");
    spark.sql("UNDROP TABLE s.dropped");

    assertThat(history("s.dropped")).hasSize(1);
    assertThat(service.objects().keySet()).isEqualTo(objects(other.load("s.dropped")));
  }

  @Test
  void recordThatPointsToAnotherTableIsNotRestored() {
    Table live = other.create("s.live", 1);
    plant(
        "edited",
        "gone",
        UUID.randomUUID(),
        live.location(),
        other.metadataLocation("s.live"),
        "dropped");

    assertRefused(spark, "UNDROP TABLE s.gone", ErrorCode.RECORD_MISMATCH);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "not json",
        "[]",
        "{\"v\":1}",
        "{\"v\":1,\"name\":\"t\",\"state\":\"unheard-of\"}"
      })
  void unreadableRecordIsListedBlocksNobodyAndCanBeForgotten(String value) {
    other.create("s.t", 1);
    service.setNamespaceProperty("s", "lakerail.trash.bad", value);
    assertThat(trash()).containsExactly("s unreadable");

    spark.sql("DROP TABLE s.t PURGE");
    assertThat(service.objects()).isEmpty();

    spark.sql("PURGE DROPPED TABLE s.any WITH ID 'bad'");
    assertThat(trash()).isEmpty();
  }

  private void plant(
      String id, String name, UUID uuid, String location, String metadata, String state) {
    service.setNamespaceProperty(
        "s",
        "lakerail.trash." + id,
        String.format(FORMAT_1, name, uuid, location, metadata, state));
  }
}
