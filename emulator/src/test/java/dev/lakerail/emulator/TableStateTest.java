package dev.lakerail.emulator;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TableStateTest extends EmulatorFixture {
  private static final String TABLES = "/namespaces/sales/tables";
  private static final String TABLE = TABLES + "/orders";

  private final EmulatedCatalog lake = catalog();
  private final Table table = client(lake).createTable(ORDERS, SCHEMA);
  private final String first = lake.metadataLocation("sales", "orders");

  @Test
  void federatedCatalogSaysSoAndRefusesWrites() {
    EmulatedCatalog mirror = catalog(CatalogBuilder::federated);
    mirror.register("sales", "orders", first);

    Answer lookup =
        send(
            "GET",
            emulator.globalUri() + "/extensions/" + mirror.resource(),
            "",
            headers(mirror.owner(), mirror.project().id()));

    assertThat(lookup.text("/catalog-type")).isEqualTo("CATALOG_TYPE_FEDERATED");
    assertThat(call(mirror, "DELETE", TABLE, "").status).isEqualTo(400);
    assertThat(call(mirror, "POST", "/namespaces", "{'namespace':['n']}").status).isEqualTo(400);
    assertThat(get(mirror, TABLE).status).isEqualTo(200);
  }

  @ParameterizedTest
  @CsvSource({"0, 400", "50, 400", "50, 500"})
  void tableWithCorruptMetadataIsListedAndDroppedButNotLoadedOrRegistered(int length, int status) {
    lake.behavior().corruptMetadataStatus(status);
    emulator.storage().put(first, Arrays.copyOf(emulator.storage().read(first), length));
    String register = "{'name':'orders','metadata-location':'" + first + "'}";

    assertThat(get(lake, TABLES).text("/identifiers/0/name")).isEqualTo("orders");
    assertThat(get(lake, TABLE).status).isEqualTo(status);
    assertThat(call(lake, "DELETE", TABLE, "").status).isEqualTo(200);
    assertThat(call(lake, "POST", "/namespaces/sales/register", register).status).isEqualTo(status);
  }

  @Test
  void commitIsStampedLaterThanItsSnapshot() {
    lake.behavior().commitDelay(Duration.ofMillis(50));

    append(table);

    Answer load = get(lake, TABLE);
    long made = table.currentSnapshot().timestampMillis();
    assertThat(load.json("/metadata/snapshot-log/0/timestamp-ms").asLong()).isEqualTo(made);
    assertThat(load.json("/metadata/last-updated-ms").asLong()).isGreaterThanOrEqualTo(made + 50);
  }

  @ParameterizedTest
  @CsvSource({"true, 2", "false, 4"})
  void filesThatLeaveTheMetadataLogAreDeletedIfTheTableAsks(String deletes, int left) {
    table
        .updateProperties()
        .set("write.metadata.previous-versions-max", "1")
        .set("write.metadata.delete-after-commit.enabled", deletes)
        .commit();
    append(table);
    append(table);

    assertThat(metadataFiles()).hasSize(left).contains(lake.metadataLocation("sales", "orders"));
  }

  @ParameterizedTest
  @CsvSource({"true, 7", "false, 6"})
  void commitPastTheLimitCanLeaveItsFileBehind(boolean leaves, int files) {
    lake.behavior().limitsTableUpdates(true).limitedCommitLeavesFile(leaves);
    emulator.clock().speed(0.001);
    String commit =
        "{'requirements':[],'updates':[{'action':'set-properties','updates':{'k':'%d'}}]}";

    assertThat(
            IntStream.range(0, 6)
                .map(i -> call(lake, "POST", TABLE, String.format(commit, i)).status))
        .endsWith(200, 429);

    assertThat(metadataFiles()).hasSize(files);
    assertThat(lake.metadataLocation("sales", "orders")).contains("/00005-");
  }

  private Stream<String> metadataFiles() {
    return emulator.storage().list(table.location()).keySet().stream()
        .filter(path -> path.endsWith(".metadata.json"));
  }

  @Test
  void faultRewritesALoad() {
    lake.when(Call.LOAD_TABLE)
        .rewrite(json -> json.replace("\"format-version\":2", "\"format-version\":4,\"new\":1"));

    Answer load = get(lake, TABLE);

    assertThat(load.text("/metadata/format-version")).isEqualTo("4");
    assertThat(load.text("/metadata/new")).isEqualTo("1");
    assertThat(load.header("ETag")).isNotEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'assert-create'",
        "'assert-table-uuid','uuid':'00000000-0000-0000-0000-000000000000'",
        "'assert-ref-snapshot-id','ref':'main','snapshot-id':1",
        "'assert-ref-snapshot-id','ref':'main','snapshot-id':null",
        "'assert-last-assigned-field-id','last-assigned-field-id':9",
        "'assert-current-schema-id','current-schema-id':9",
        "'assert-last-assigned-partition-id','last-assigned-partition-id':9",
        "'assert-default-spec-id','default-spec-id':9",
        "'assert-default-sort-order-id','default-sort-order-id':9"
      })
  void commitWithAFailedRequirementChangesNothing(String requirement) {
    append(table);
    String before = lake.metadataLocation("sales", "orders");

    Answer commit =
        call(
            lake,
            "POST",
            TABLE,
            "{'requirements':[{'type':"
                + requirement
                + "}],'updates':[{'action':'set-properties','updates':{'a':'b'}}]}");

    assertThat(commit.status).isEqualTo(409);
    assertThat(lake.metadataLocation("sales", "orders")).isEqualTo(before);
  }

  @Test
  void seedRepeatsTheSuffixes() {
    assertThat(suffixWithSeed(1)).isEqualTo(suffixWithSeed(1)).isNotEqualTo(suffixWithSeed(2));
  }

  @Test
  void pointerMovesDirectlyAndASwapChecksWhereItWas() {
    append(table);
    String second = lake.metadataLocation("sales", "orders");

    lake.setMetadataLocation("sales", "orders", first);

    assertThat(client(lake).loadTable(ORDERS).snapshots()).isEmpty();
    assertThat(lake.swapMetadataLocation("sales", "orders", second, second)).isFalse();
    assertThat(lake.swapMetadataLocation("sales", "orders", first, second)).isTrue();
    assertThat(client(lake).loadTable(ORDERS).snapshots()).hasSize(1);
  }

  private String suffixWithSeed(long seed) {
    EmulatedCatalog seeded = catalog();
    seeded.behavior().suffixSeed(seed);
    String location = client(seeded).createTable(ORDERS, SCHEMA).location();
    return location.substring(location.lastIndexOf('/'));
  }
}
