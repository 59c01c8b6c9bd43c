package dev.lakerail.emulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.rest.RESTCatalog;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostTest extends EmulatorFixture {
  @Test
  void configIsAsCaptured() {
    EmulatedCatalog lake = catalog(shape -> shape.kind(WarehouseKind.BUCKET).buckets("b"));

    Answer config = ask(lake, emulator.globalUri() + "/v1/config?warehouse=gs%3A%2F%2Fb");

    assertThat(config.text("/overrides/prefix")).matches("projects/\\d{12}/catalogs/b");
    assertThat(config.text("/overrides/catalog_credential_mode"))
        .isEqualTo("CREDENTIAL_MODE_END_USER");
    assertThat(config.text("/defaults/snapshot-loading-mode")).isEqualTo("refs");
    assertThat(config.json("/endpoints")).hasSize(15);
  }

  @ParameterizedTest
  @CsvSource({
    "bl://projects/p/catalogs/c, 200, ''",
    "bl://c, 200, ''",
    "bl://projects/p/catalogs/other, 404, Catalog other does not exist.",
    "gs://bucket-1, 404, Catalog bucket-1 does not exist.",
    "gs://bucket-1/folder, 400, Unsupported warehouse name format",
    "projects/p/catalogs/c, 400, Unsupported warehouse name format"
  })
  void warehouseIsJudgedByItsForm(String warehouse, int status, String message) {
    EmulatedCatalog lake = catalog(shape -> shape.project("p").id("c"));

    Answer config = ask(lake, emulator.globalUri() + "/v1/config?warehouse=" + warehouse);

    assertThat(config.status).isEqualTo(status);
    assertThat(config.text("/error/message")).startsWith(message);
  }

  @Test
  void olderVersionPathIsServedAndShortWarehouseCanBeRefused() {
    EmulatedCatalog lake = catalog();
    String uri =
        emulator.globalUri().replace("/v1/", "/v1beta/") + "/v1/config?warehouse=bl://" + lake.id();
    assertThat(ask(lake, uri).status).isEqualTo(200);

    lake.behavior().acceptsShortWarehouse(false);
    assertThat(ask(lake, uri).status).isEqualTo(404);
  }

  @Test
  void loneReplicaHasNoStateAndBigQueryHasNoLookup() {
    EmulatedCatalog lake = catalog(CatalogBuilder::vending);
    EmulatedCatalog gateway = catalog(shape -> shape.kind(WarehouseKind.BIGQUERY));

    Answer lookup = lookup(lake, lake.resource());

    assertThat(lookup.json("/replicas")).hasToString("[{\"region\":\"us-central1\"}]");
    assertThat(lookup.text("/credential-mode")).isEqualTo("CREDENTIAL_MODE_VENDED_CREDENTIALS");
    assertThat(lookup(gateway, gateway.prefix()).status).isEqualTo(404);
  }

  @Test
  void lookupByProjectNumberFallsEachWay() {
    EmulatedCatalog lake = catalog();
    assertThat(lookup(lake, lake.prefix()).text("/name")).isEqualTo(lake.prefix());

    lake.behavior().lookupNamesProjectId(true);
    assertThat(lookup(lake, lake.prefix()).text("/name")).isEqualTo(lake.resource());

    lake.behavior().lookupTakesProjectNumber(false);
    assertThat(lookup(lake, lake.prefix()).status).isEqualTo(404);
  }

  @Test
  void secondaryIsReadOnlyUntilItTakesOver() {
    EmulatedCatalog lake = catalog(shape -> shape.location("us-west1", "us-east1"));
    Map<String, String> properties = lake.clientProperties();
    properties.put("uri", emulator.regionalUri("us-east1"));
    RESTCatalog secondary = client(properties);

    lake.beginFailOver("us-east1");
    assertThat(lookup(lake, lake.resource()).json("/replicas").findValuesAsText("state"))
        .containsExactly("STATE_PRIMARY_IN_PROGRESS", "STATE_PRIMARY");
    assertThat(secondary.listNamespaces()).containsExactly(SALES);
    assertThatThrownBy(() -> secondary.createTable(ORDERS, SCHEMA))
        .hasMessageContaining("read-only");

    lake.failOver("us-east1");
    secondary.createTable(ORDERS, SCHEMA);
    assertThat(lookup(lake, lake.resource()).json("/replicas").findValuesAsText("state"))
        .containsExactly("STATE_PRIMARY", "STATE_SECONDARY");
  }

  @Test
  void wrongRegionPassesConfigAndMakesADropLookLikeAMissingTable() {
    EmulatedCatalog lake = catalog();
    client(lake).createTable(ORDERS, SCHEMA);
    Map<String, String> properties = lake.clientProperties();
    properties.put("uri", emulator.regionalUri("europe-west1"));

    assertThat(client(properties).dropTable(ORDERS)).isFalse();

    assertThat(lake.tables("sales")).containsExactly("orders");
    assertThat(lake.requests(Call.DROP_TABLE))
        .singleElement()
        .returns(Host.REGIONAL, Request::host)
        .returns("europe-west1", Request::region)
        .returns(404, Request::status);
    lake.behavior().configPassesInWrongRegion(false);
    assertThatThrownBy(() -> client(properties)).hasMessageContaining("does not exist");
  }

  @Test
  void multiRegionHasNoHost() {
    EmulatedCatalog lake = catalog(shape -> shape.location("US"));

    assertThatThrownBy(
            () -> ask(lake, emulator.regionalUri("US") + "/extensions/" + lake.resource()))
        .isInstanceOf(UncheckedIOException.class);
  }

  @Test
  void renameViewsAndMissingEndpointsAreAnEmptyHtml404() {
    EmulatedCatalog lake = catalog();
    lake.behavior().missingEndpoints(Call.LIST_TABLES);

    assertThat(
            List.of(
                call(lake, "POST", "/tables/rename", "{}"),
                get(lake, "/namespaces/sales/views"),
                get(lake, "/namespaces/sales/tables")))
        .extracting(answer -> answer.status + " " + answer.header("Content-Type") + answer.body)
        .containsOnly("404 text/html");
    assertThat(
            ask(lake, emulator.globalUri() + "/v1/config?warehouse=" + lake.warehouse())
                .json("/endpoints"))
        .hasSize(14);
  }

  @Test
  void blockedHostFailsUntilTheBlockEnds() {
    EmulatedCatalog lake = catalog();
    String regional = emulator.regionalUri(lake.region()) + "/extensions/" + lake.resource();

    Fault refusal = emulator.block(Host.REGIONAL, Outage.REFUSE);
    assertThatThrownBy(() -> ask(lake, regional)).hasCauseInstanceOf(ConnectException.class);
    assertThat(lookup(lake, lake.resource()).status).isEqualTo(200);
    refusal.close();

    Fault policy = emulator.block(Host.GLOBAL, Outage.FORBID);
    assertThat(lookup(lake, lake.resource()).status).isEqualTo(403);
    assertThat(ask(lake, regional).status).isEqualTo(200);
    policy.close();
    assertThat(lookup(lake, lake.resource()).status).isEqualTo(200);
  }

  private Answer lookup(EmulatedCatalog lake, String name) {
    return ask(lake, emulator.globalUri() + "/extensions/" + name);
  }

  private static Answer ask(EmulatedCatalog lake, String uri) {
    return send("GET", uri, "", headers(lake.owner(), lake.project().id()));
  }
}
