package dev.lakerail.emulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.rest.RESTCatalog;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NamespaceTest extends EmulatorFixture {
  private final EmulatedCatalog lake = catalog();

  @Test
  void listingComesInPagesOf100() {
    IntStream.range(0, 200).forEach(i -> lake.createNamespace("n" + i));

    assertThat(client(lake).listNamespaces()).hasSize(201).doesNotHaveDuplicates();
    assertThat(lake.requests(Call.LIST_NAMESPACES)).hasSize(3);
  }

  @Test
  void unreachableEntryIsLeftOutAndFlagged() {
    client(lake).createTable(ORDERS, SCHEMA);
    lake.behavior().unreachable("sales.orders");

    Answer tables = get(lake, "/namespaces/sales/tables");

    assertThat(tables.json("/identifiers")).isEmpty();
    assertThat(tables.json("/unreachable")).hasSize(1);
    assertThat(get(lake, "/namespaces").body).contains("sales").doesNotContain("unreachable");
  }

  @Test
  void thereIsOneLevelYetMetadataTablesLoad() {
    RESTCatalog client = client(lake);
    client.createTable(ORDERS, SCHEMA);

    assertThat(client.loadTable(TableIdentifier.of("sales", "orders", "snapshots")).name())
        .endsWith("snapshots");
    assertThatThrownBy(() -> client.listTables(Namespace.of("sales", "eu")))
        .isInstanceOf(BadRequestException.class);
    assertThatThrownBy(() -> client.createNamespace(Namespace.of("sales", "eu")))
        .isInstanceOf(BadRequestException.class);
    assertThat(client.listNamespaces(SALES)).containsExactly(SALES);
    lake.behavior().ignoresParent(false);
    assertThat(client.listNamespaces(SALES)).isEmpty();
  }

  @Test
  void propertyUpdateWorksThoughIcebergReportsFalse() {
    RESTCatalog client = client(lake);

    assertThat(client.setProperties(SALES, new HashMap<>(Map.of("a", "1", "b", "2")))).isFalse();
    client.removeProperties(SALES, new HashSet<>(Set.of("a")));

    assertThat(client.loadNamespaceMetadata(SALES))
        .isEqualTo(Map.of("b", "2", "location", "gs://bucket-1/sales"));
  }

  @Test
  void propertyCapsRefuseTheWholeUpdate() {
    lake.behavior().maxNamespaceProperties(1).maxPropertyKeyLength(3).maxPropertyValueLength(3);

    assertThat(
            Stream.of("'long': '1'", "'a': 'long'", "'a': '1', 'b': '2'", "'c': '3'")
                .map(this::update))
        .containsExactly(400, 400, 400, 200);
    assertThat(lake.namespaceProperties("sales")).containsOnlyKeys("location", "c");

    lake.behavior().namespaceUpdatesPerMinute(1);
    assertThat(Stream.of("'c': '4'", "'c': '5'").map(this::update)).containsExactly(200, 429);
  }

  @ParameterizedTest
  @CsvSource({"REFUSED, 400", "DISCARDED, 200"})
  void propertiesMayNotBeKept(Behavior.NamespaceProperties fate, int status) {
    lake.behavior().namespaceProperties(fate);

    assertThat(update("'a': '1'")).isEqualTo(status);
    assertThat(lake.namespaceProperties("sales")).containsOnlyKeys("location");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void concurrentUpdateOfAnotherKeyMayBeLost(boolean lost) {
    lake.behavior().losesConcurrentUpdates(lost);
    lake.when(Call.UPDATE_NAMESPACE).times(1).before(request -> update("'other': '1'"));

    update("'mine': '1'");

    assertThat(lake.namespaceProperties("sales")).containsKey("mine");
    assertThat(lake.namespaceProperties("sales").containsKey("other")).isEqualTo(!lost);
  }

  @Test
  void namespaceWithTablesIsNotDropped() {
    client(lake).createTable(ORDERS, SCHEMA);
    assertThat(call(lake, "DELETE", "/namespaces/sales", "").text("/error/status"))
        .isEqualTo("FAILED_PRECONDITION");

    lake.behavior().nonEmptyNamespaceIsConflict(true);
    assertThat(call(lake, "DELETE", "/namespaces/sales", "").status).isEqualTo(409);

    lake.dropTable("sales", "orders");
    assertThat(call(lake, "DELETE", "/namespaces/sales", "").body).isEqualTo("{}");
    assertThat(get(lake, "/namespaces/sales").text("/error/type"))
        .isEqualTo("NoSuchNamespaceException");
  }

  @ParameterizedTest
  @CsvSource({
    "BIGLAKE, a-b, '', 200",
    "BIGLAKE, a b, '', 400",
    "BIGLAKE, sales, '', 409",
    "BIGLAKE, a, gs://second/x, 200",
    "BIGLAKE, a, gs://first2/x, 400",
    "BUCKET, a, gs://first/x, 400",
    "BIGQUERY, a, gs://first/a, 200",
    "BIGQUERY, a, '', 400",
    "BIGQUERY, a-b, gs://first/a, 400"
  })
  void nameAndLocationFollowTheKindOfWarehouse(
      WarehouseKind kind, String name, String location, int status) {
    EmulatedCatalog catalog = catalog(shape -> shape.kind(kind).buckets("first", "second"));
    String properties = location.isEmpty() ? "{}" : "{'location': '" + location + "'}";

    Answer created =
        call(
            catalog,
            "POST",
            "/namespaces",
            "{'namespace': ['" + name + "'], 'properties': " + properties + "}");

    assertThat(created.status).isEqualTo(status);
  }

  @Test
  void namingRuleCanBeReplaced() {
    lake.behavior().namespaceNames("[a-z]+");

    assertThat(call(lake, "POST", "/namespaces", "{'namespace': ['a-b']}").status).isEqualTo(400);
  }

  private int update(String updates) {
    return call(lake, "POST", "/namespaces/sales/properties", "{'updates': {" + updates + "}}")
        .status;
  }
}
