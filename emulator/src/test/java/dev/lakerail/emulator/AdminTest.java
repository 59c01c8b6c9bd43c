package dev.lakerail.emulator;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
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
  void commitLimitsAndBackdatingAreOptionsOfACatalog() {
    admin("POST", "catalogs?kind=gs&bucket=limited&commit-limits=true&backdate-commits=true", "");
    EmulatedCatalog lake = emulator.catalogs().byWarehouse("gs://limited");
    lake.createNamespace("sales");
    admin("POST", "clock?rewind-seconds=86400", "");
    client(lake).createTable(ORDERS, SCHEMA);
    String commit =
        "{\"requirements\": [], \"updates\": [{\"action\": \"set-properties\", \"updates\": {\"n\":"
            + " \"%d\"}}]}";

    List<Answer> answers =
        IntStream.range(0, 6)
            .mapToObj(
                n ->
                    call(lake, "POST", "/namespaces/sales/tables/orders", String.format(commit, n)))
            .collect(Collectors.toList());
    admin("POST", "clock?advance-seconds=86400", "");

    assertThat(answers)
        .extracting(answer -> answer.status)
        .containsExactly(200, 200, 200, 200, 200, 429);
    assertThat(answers.get(0).json("/metadata/last-updated-ms").asLong())
        .isLessThan(System.currentTimeMillis() - 86_000_000);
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
