package dev.lakerail.emulator;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AdminTest extends EmulatorFixture {
  @Test
  void anotherProcessPlantsATableAndCountsTheCalls() {
    EmulatedCatalog source = catalog();
    client(source).createTable(ORDERS, SCHEMA);
    String metadata =
        Base64.getEncoder()
            .encodeToString(emulator.storage().read(source.metadataLocation("sales", "orders")));

    Answer made = admin("POST", "catalogs?kind=GS&bucket=gs://b/&mode=vending", "");
    admin("POST", "objects?size=7", "gs://b/t/filler\ngs://b/t/0.metadata.json\t" + metadata);
    admin("POST", "tables?warehouse=gs://b", "sales\torders\tgs://b/t/0.metadata.json");
    admin("DELETE", "counts", "");
    Map<String, String> properties = new HashMap<>();
    made.json("/client-properties")
        .properties()
        .forEach(field -> properties.put(field.getKey(), field.getValue().asText()));

    assertThat(client(properties).loadTable(ORDERS).schema().asStruct())
        .isEqualTo(SCHEMA.asStruct());
    assertThat(emulator.storage().list("gs://b/")).containsEntry("gs://b/t/filler", 7L);
    assertThat(admin("GET", "objects?prefix=gs://b/t/", "").text("/count")).isEqualTo("2");
    assertThat(admin("GET", "counts", "").text("/calls/LOAD_TABLE")).isEqualTo("1");
    assertThat(admin("GET", "requests?call=load_table", "").json("").findValuesAsText("table"))
        .containsExactly("orders");
    admin("POST", "requests?keep=0", "");
    assertThat(admin("GET", "requests", "").body).isEqualTo("[]");
  }

  @Test
  void quotaAndClockAreSetFromOutside() {
    EmulatedCatalog lake = catalog();
    admin("POST", "quota?reads=1&warehouse=" + lake.warehouse(), "");
    assertThat(get(lake, "/namespaces/sales").status).isEqualTo(200);
    assertThat(get(lake, "/namespaces/sales").status).isEqualTo(429);

    admin("POST", "clock?advance-seconds=60", "");

    assertThat(get(lake, "/namespaces/sales").status).isEqualTo(200);
  }

  @ParameterizedTest
  @CsvSource({
    "catalogs?mode=fast, Invalid mode 'fast'",
    "latency?storage=-1, Invalid storage '-1'",
    "clock?speed=0, must be above 0",
    "quota?warehouse=gs://none, does not exist",
    "nothing, No admin route"
  })
  void badInputIsExplained(String route, String message) {
    assertThat(admin("POST", route, "").text("/error/message")).contains(message);
  }

  private Answer admin(String method, String route, String body) {
    return send(method, emulator.storageUri() + "/admin/" + route, body);
  }
}
