package dev.lakerail.emulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.stream.IntStream;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.rest.RESTCatalog;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TableRulesTest extends EmulatorFixture {
  private static final String ROUTE = "/namespaces/sales/tables/orders";
  private static final TableIdentifier ALIAS = TableIdentifier.of("sales", "alias");

  private final EmulatedCatalog lake = catalog();

  @ParameterizedTest
  @CsvSource({
    "format-version, 1",
    "write.format.default, orc",
    "write.data.path, gs://bucket-1/elsewhere",
    "write.metadata.path, gs://bucket-1/elsewhere"
  })
  void tableThatBreaksARuleIsRefusedAndLeavesNothing(String key, String value) {
    RESTCatalog client = client(lake);

    assertThatThrownBy(() -> client.buildTable(ORDERS, SCHEMA).withProperty(key, value).create())
        .isInstanceOf(BadRequestException.class);
    assertThat(lake.objects()).isEmpty();
  }

  @Test
  void metadataStopsAtOneMegabyte() {
    client(lake).createTable(ORDERS, SCHEMA);

    assertThat(commit("x".repeat(1_000_000)).status).isEqualTo(200);
    assertThat(commit("x".repeat(1 << 20)).status).isEqualTo(400);
    lake.behavior().maxMetadataBytes(100).tableRuleStatus(413);
    assertThat(commit("x").status).isEqualTo(413);
  }

  @Test
  void locationLiesInTheNamespaceAndNeverChanges() {
    RESTCatalog client = client(lake);

    Table table =
        client.buildTable(ORDERS, SCHEMA).withLocation("gs://bucket-1/sales/own/").create();

    assertThat(table.location()).matches("gs://bucket-1/sales/own/[a-z0-9]{16}");
    assertThatThrownBy(() -> table.updateLocation().setLocation("gs://bucket-1/sales/x").commit())
        .hasMessageContaining("Table location is immutable.");
    assertThatThrownBy(
            () -> client.buildTable(ALIAS, SCHEMA).withLocation("gs://bucket-1/sales2/x").create())
        .isInstanceOf(BadRequestException.class);
  }

  @Test
  void newTableNestsInAnOlderUnsuffixedOne() {
    RESTCatalog client = client(lake);
    lake.behavior().suffixesLocations(false);
    assertThat(client.createTable(ORDERS, SCHEMA).location())
        .isEqualTo("gs://bucket-1/sales/orders");
    client.dropTable(ORDERS);

    lake.behavior().suffixesLocations(true);
    assertThat(client.createTable(ORDERS, SCHEMA).location())
        .startsWith("gs://bucket-1/sales/orders/");
  }

  @Test
  void tableWithoutItsMetadataFileIsListedAndDroppedButNotLoaded() {
    RESTCatalog client = client(lake);
    client.createTable(ORDERS, SCHEMA);
    emulator.storage().delete(lake.metadataLocation("sales", "orders"));

    assertThat(client.listTables(SALES)).containsExactly(ORDERS);
    assertThatThrownBy(() -> client.loadTable(ORDERS)).isInstanceOf(NoSuchTableException.class);
    lake.behavior().missingMetadataStatus(400);
    assertThat(get(lake, ROUTE).status).isEqualTo(400);
    assertThat(client.dropTable(ORDERS)).isTrue();
  }

  @Test
  void loadHonoursSnapshotModeAndEtag() {
    Table table = client(lake).createTable(ORDERS, SCHEMA);
    append(table);
    append(table);

    assertThat(get(lake, ROUTE + "?snapshots=refs").json("/metadata/snapshots")).hasSize(1);
    Answer all = get(lake, ROUTE + "?snapshots=all");
    assertThat(all.json("/metadata/snapshots")).hasSize(2);
    assertThat(all.body).doesNotContain("\"config\"", "storage-credentials");

    assertThat(call(lake, "GET", ROUTE, "", "If-None-Match", all.header("ETag")).status)
        .isEqualTo(304);
    append(table);
    assertThat(call(lake, "GET", ROUTE, "", "If-None-Match", all.header("ETag")).status)
        .isEqualTo(200);
  }

  @Test
  void commitThatLostARaceIsRetriedAndKeepsBoth() {
    Table table = client(lake).createTable(ORDERS, SCHEMA);
    Table rival = client(lake).loadTable(ORDERS);
    lake.when(Call.COMMIT_TABLE).times(1).before(request -> append(rival));

    append(table);

    assertThat(lake.requests(Call.COMMIT_TABLE))
        .extracting(Request::status)
        .containsExactly(409, 200, 200);
    assertThat(table.newScan().planFiles()).hasSize(2);
  }

  @Test
  void secondNameForALiveTableFallsEachWay() {
    RESTCatalog client = client(lake);
    Table table = client.createTable(ORDERS, SCHEMA);
    String metadata = lake.metadataLocation("sales", "orders");
    assertThat(client.registerTable(ALIAS, metadata).uuid()).isEqualTo(table.uuid());
    client.dropTable(ALIAS);

    lake.behavior().registersLiveTableId(false);
    assertThatThrownBy(() -> client.registerTable(ALIAS, metadata))
        .isInstanceOf(AlreadyExistsException.class);
    lake.behavior().registersAnyCatalogPath(false);
    assertThatThrownBy(() -> client.registerTable(ALIAS, metadata))
        .hasMessageContaining("expected prefix");
    lake.behavior().acceptsRegister(false);
    assertThatThrownBy(() -> client.registerTable(ALIAS, metadata))
        .hasMessageContaining("not supported");
  }

  @Test
  void bucketCatalogRefusesAnotherName() {
    EmulatedCatalog legacy = catalog(shape -> shape.kind(WarehouseKind.BUCKET).buckets("b"));
    RESTCatalog client = client(legacy);
    client.createTable(ORDERS, SCHEMA);

    assertThatThrownBy(
            () -> client.registerTable(ALIAS, legacy.metadataLocation("sales", "orders")))
        .hasMessageEndingWith(
            "expected prefix 'gs://b/sales/alias/metadata', or any of catalog locations: .");
  }

  @Test
  void tableTakesFiveUpdatesInTenSeconds() {
    client(lake).createTable(ORDERS, SCHEMA);
    lake.behavior().limitsTableUpdates(true);
    emulator.clock().speed(0.001);

    assertThat(IntStream.range(0, 6).map(i -> commit("v" + i).status))
        .containsExactly(200, 200, 200, 200, 200, 429);
    lake.behavior().tableUpdateLimitStatus(403);
    assertThat(commit("late").status).isEqualTo(403);
    emulator.clock().advance(Duration.ofSeconds(10));
    assertThat(commit("later").status).isEqualTo(200);
  }

  @Test
  void tableThatBigQueryManagesIsReadOnly() {
    client(lake).createTable(ORDERS, SCHEMA);
    lake.manageByBigQuery("sales", "orders");

    assertThat(get(lake, ROUTE).status).isEqualTo(200);
    assertThat(commit("x").status).isEqualTo(400);
    assertThat(call(lake, "DELETE", ROUTE, "").status).isEqualTo(400);
    lake.behavior().refusesManagedDrop(false);
    assertThat(call(lake, "DELETE", ROUTE, "").status).isEqualTo(200);
  }

  private Answer commit(String value) {
    return call(
        lake,
        "POST",
        ROUTE,
        "{'requirements': [], 'updates': [{'action': 'set-properties', 'updates': {'k': '"
            + value
            + "'}}]}");
  }
}
