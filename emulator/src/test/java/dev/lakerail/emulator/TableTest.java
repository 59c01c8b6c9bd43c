package dev.lakerail.emulator;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Table;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.rest.RESTCatalog;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TableTest extends EmulatorFixture {
  @ParameterizedTest
  @CsvSource({"BIGLAKE,false", "BIGLAKE,true", "BUCKET,false", "BUCKET,true", "BIGQUERY,false"})
  void tableIsCreatedWrittenReadDroppedAndRegistered(WarehouseKind kind, boolean vending) {
    EmulatedCatalog lake = emulator.newCatalog().kind(kind).vending(vending).create();
    RESTCatalog client = client(lake);
    client.createNamespace(
        SALES, new HashMap<>(Map.of("location", lake.defaultLocation() + "/sales")));
    Table table = client.createTable(ORDERS, SCHEMA);
    List<String> files = List.of(append(table), append(table));

    assertThat(table.location()).matches(lake.defaultLocation() + "/sales/orders/[a-z0-9]{16}");
    assertThat(table.properties()).containsEntry("gcp.biglake.table-management.enabled", "false");
    assertThat(client.loadTable(ORDERS).newScan().planFiles())
        .extracting(task -> task.file().location())
        .hasSameElementsAs(files);
    assertThat(lake.requests(Call.READ_OBJECT))
        .isNotEmpty()
        .allMatch(read -> read.usedVendedToken() == vending);

    String metadata = lake.metadataLocation("sales", "orders");
    Map<String, Long> before = lake.objects();
    assertThat(client.dropTable(ORDERS, true)).isTrue();
    assertThat(client.tableExists(ORDERS)).isFalse();
    assertThat(client.registerTable(ORDERS, metadata).snapshots()).hasSize(2);
    assertThat(lake.objects()).isEqualTo(before);
  }

  @Test
  void stagedCreateIsListedOnlyOnceCommittedAndReplaceKeepsItsLocation() {
    EmulatedCatalog lake = catalog(CatalogBuilder::vending);
    RESTCatalog client = client(lake);
    Transaction create =
        client.buildTable(ORDERS, SCHEMA).withProperty("format-version", "3").createTransaction();
    append(create.table());
    assertThat(lake.tables("sales")).isEmpty();
    create.commitTransaction();

    Transaction replace = client.buildTable(ORDERS, SCHEMA).replaceTransaction();
    append(replace.table());
    replace.commitTransaction();

    assertThat(client.loadTable(ORDERS).snapshots()).hasSize(2);
    assertThat(lake.tableLocation("sales", "orders"))
        .isEqualTo(create.table().location())
        .matches(".*/orders/[a-z0-9]{16}");
  }
}
