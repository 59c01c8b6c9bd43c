package dev.lakerail.guard.trash;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.guard.FakeLake;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.iceberg.util.JsonUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Releases share a trash, so format 1 has to work in both directions. */
class TrashFormatTest {
  /** How each record of the first release starts, to the letter. */
  private static final String RELEASED =
      "{\"v\":1,\"name\":\"t\",\"uuid\":\"u-1\",\"location\":\"gs://b/s/t\",\"metadata\":\"metadata/1-a.metadata.json\",\"by\":\"etl@example.com\",\"at\":1000,";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "\"state\":\"dropped\"} | dropped | | true | false |",
        "\"state\":\"dropped\",\"reaches\":[\"gs://b/x/\"]} | dropped | | true | false |"
            + " [gs://b/x/]",
        "\"state\":\"grace\",\"reaches\":[],\"after\":2000} | grace | 2000 | true | false | []",
        "\"state\":\"grace\",\"reaches\":[],\"keep-shared\":true,\"after\":2000} | grace | 2000 |"
            + " true | true | []",
        // A grace of 9999999d, which is shown as ending on the last day that Spark has.
        "\"state\":\"grace\",\"after\":863999913601000} | grace | 253402214400000 | true | false |",
        "\"state\":\"deferred\",\"reaches\":[]} | deferred | 1000 | true | false | []",
        "\"state\":\"dropped\",\"reaches\":[],\"mark\":\"0123456789ab\"} | half purged | 1000 |"
            + " true | false | []",
        "\"state\":\"purging\",\"reaches\":[]} | half purged | 1000 | false | false | []"
      })
  void readsWhatTheFirstReleaseWrote(
      String end, String state, Long due, boolean keepsFiles, boolean keepsShared, String folders) {
    TrashRecord record = Iterables.getOnlyElement(read(RELEASED + end).records);

    assertThat(
            List.of(
                record.id(),
                record.table().toString(),
                record.uuid(),
                record.folder(),
                record.metadataLocation(),
                record.droppedBy()))
        .containsExactly(
            "id",
            "s.t",
            "u-1",
            "gs://b/s/t/",
            "gs://b/s/t/metadata/1-a.metadata.json",
            "etl@example.com");
    assertThat(record.droppedAt()).isEqualTo(Instant.ofEpochMilli(1000));
    assertThat(record.describeState()).isEqualTo(state);
    assertThat(record.purgeAfter()).isEqualTo(due == null ? null : Instant.ofEpochMilli(due));
    assertThat(record.keepsItsFiles()).isEqualTo(keepsFiles);
    assertThat(record.keepsShared()).isEqualTo(keepsShared);
    assertThat(Objects.toString(record.externalFolders(), null)).isEqualTo(folders);
    assertThat(record.value()).isEqualTo(RELEASED + end);
  }

  @Test
  void everyFormThatIsWrittenHasWhatTheFirstReleaseReads() {
    TableMetadata metadata = FakeLake.withTwoTables().metadata("s.t");
    Instant now = Instant.ofEpochMilli(1000);
    List<TrashRecord> forms = new ArrayList<>();
    for (Set<String> folders : Arrays.asList(null, Set.<String>of(), Set.of("gs://b/x/"))) {
      forms.add(TrashRecord.ofDrop(FakeLake.id("s.t"), metadata, folders, "etl", now));
    }
    List<UnaryOperator<TrashRecord>> changes =
        List.of(
            record -> record.forUser("ana"),
            record -> record.keepingShared(true),
            record -> record.inGraceUntil(now.plusSeconds(1)),
            record -> record.inState(TrashRecord.State.DEFERRED),
            record -> record.inState(TrashRecord.State.PURGING).withNewId(),
            record -> record.markedBy("sweep"));
    changes.forEach(change -> List.copyOf(forms).forEach(form -> forms.add(change.apply(form))));

    for (TrashRecord form : forms) {
      JsonNode json = JsonUtil.parse(form.value(), node -> node);
      assertThat(form.key()).matches("lakerail\\.trash\\.[0-9a-f]{12}");
      assertThat(JsonUtil.getInt("v", json)).isEqualTo(1);
      assertThat(JsonUtil.getString("name", json)).isEqualTo("t");
      assertThat(JsonUtil.getString("uuid", json)).isEqualTo(metadata.uuid());
      assertThat(JsonUtil.getString("location", json) + "/" + JsonUtil.getString("metadata", json))
          .isEqualTo(metadata.metadataFileLocation());
      assertThat(JsonUtil.getString("by", json)).isEqualTo("etl");
      assertThat(JsonUtil.getLong("at", json)).isEqualTo(1000);
      assertThat(JsonUtil.getString("state", json)).isIn("dropped", "grace", "deferred", "purging");
      assertThat(JsonUtil.getLongOrNull("after", json))
          .isEqualTo(form.state() == TrashRecord.State.GRACE ? 2000L : null);
      assertThat(JsonUtil.getStringListOrNull("reaches", json))
          .isIn(null, List.of(), List.of("gs://b/x/"));
      assertThat(json.path("keep-shared").asBoolean()).isEqualTo(form.keepsShared());
    }
    assertThat(forms).anyMatch(form -> form.value().matches(".*\"purging\".*\"user\".*\"mark\".*"));
  }

  @Test
  void fieldsOfALaterReleaseAreCarriedAlong() {
    TrashRecord record = read(RELEASED + "\"state\":\"dropped\",\"later\":[1]}").records.get(0);

    assertThat(record.markedBy("sweep").inState(TrashRecord.State.PURGING).value())
        .contains("\"later\":[1]");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "not json",
        "[]",
        "{\"v\":1}",
        RELEASED + "\"state\":\"unheard-of\"}",
        RELEASED + "\"state\":\"grace\"}"
      })
  void valueThatIsNoRecordIsUnreadableAndHoldsNoFiles(String value) {
    assertThat(read(value).brokenRecords).containsExactly("id");
    assertThat(read(value).recordsThatKeepFiles()).isEmpty();
  }

  @Test
  void recordWhoseTimeIsInNanosecondsIsUnreadableAndStillHoldsItsFiles() {
    NamespaceState state =
        read(RELEASED.replace("1000", "1700000000000000000") + "\"state\":\"dropped\"}");

    assertThat(state.brokenRecords).containsExactly("id");
    assertThat(state.records).isEmpty();
    assertThat(state.recordsThatKeepFiles()).hasSize(1);
  }

  @Test
  void recordOfALaterFormatIsKeptAndDefersPurges() {
    FakeLake lake = FakeLake.withTwoTables();
    lake.properties("s").put("lakerail.trash.new", "{\"v\":2}");

    lake.purge("s.t");
    lake.sweepAll();

    assertThat(lake.calls.named("delete ")).isEmpty();
    assertThat(lake.guard.dropped(Namespace.empty()))
        .extracting(row -> row.get(0) + " " + row.get(4))
        .containsExactly("lake.s.t deferred", "lake.s unreadable");
  }

  @Test
  void manyFoldersAreShortenedToParentsThatCoverThemAll() {
    Set<String> folders =
        IntStream.range(0, 500)
            .mapToObj(i -> "gs://b/x" + i % 2 + "/day=" + i + "/")
            .collect(Collectors.toSet());

    assertThat(TrashRecord.shorten(folders)).containsExactly("gs://b/x0/", "gs://b/x1/");
  }

  private static NamespaceState read(String value) {
    return new NamespaceState("s", Map.of("lakerail.trash.id", value));
  }
}
