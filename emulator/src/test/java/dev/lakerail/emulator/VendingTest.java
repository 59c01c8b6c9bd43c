package dev.lakerail.emulator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.URLEncoder;
import java.time.Duration;
import java.util.Map;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VendingTest extends EmulatorFixture {
  private static final String ROUTE = "/namespaces/sales/tables/orders";

  private final EmulatedCatalog lake = catalog(CatalogBuilder::vending);
  private final Table table = client(lake).createTable(ORDERS, SCHEMA);
  private final String file = lake.metadataLocation("sales", "orders");

  @Test
  void headerMustMatchTheMode() {
    Map<String, String> without = lake.clientProperties();
    without.remove("header.X-Iceberg-Access-Delegation");
    assertThatThrownBy(() -> client(without).loadTable(ORDERS))
        .hasMessageContaining("must be present");

    EmulatedCatalog endUser = catalog();
    Map<String, String> with = endUser.clientProperties();
    with.put("header.X-Iceberg-Access-Delegation", "vended-credentials");
    assertThatThrownBy(() -> client(with).createTable(ORDERS, SCHEMA))
        .hasMessageContaining("must not contain");
    endUser.behavior().refusesUnwantedDelegation(false);
    client(with).createTable(ORDERS, SCHEMA);
    assertThat(get(endUser, ROUTE + "/credentials").text("/error/status"))
        .isEqualTo("FAILED_PRECONDITION");
  }

  @Test
  void tokenCoversOneTableForAnHour() {
    String token = token();
    emulator.storage().put(table.location() + "2/file", new byte[1]);
    assertThat(read(token, file)).isEqualTo(200);
    assertThat(read(token, table.location() + "2/file")).isEqualTo(403);

    emulator.clock().advance(Duration.ofMinutes(61));

    assertThat(read(token, file)).isEqualTo(401);
    assertThat(read(token(), file)).isEqualTo(200);
  }

  @Test
  void viewerGetsAReadOnlyToken() {
    Identity viewer = lake.member("viewer").grant(Role.VIEWER, lake.resource());
    Table loaded = client(lake.clientProperties(viewer)).loadTable(ORDERS);

    assertThat(loaded.io().newInputFile(file).exists()).isTrue();
    assertThatThrownBy(() -> loaded.io().deleteFile(file))
        .hasMessageContaining("storage.objects.delete");
  }

  @Test
  void tokenMayOutliveTheDropButCannotBeRenewed() {
    String token = token();
    lake.dropTable("sales", "orders");

    assertThat(read(token, file)).isEqualTo(200);
    assertThat(get(lake, ROUTE + "/credentials").status).isEqualTo(404);
    lake.behavior().tokenOutlivesDrop(false);
    assertThat(read(token, file)).isEqualTo(401);
  }

  @ParameterizedTest
  @CsvSource({
    "UNDERSCORES, gcs.oauth2.token_expires_at",
    "HYPHENS, gcs.oauth2.token-expires-at",
    "NONE, expiration-time"
  })
  void expiryHasEachSpelling(Behavior.ExpiryKey spelling, String key) {
    lake.behavior().expiryKey(spelling);

    assertThat(get(lake, ROUTE + "/credentials").json("/storage-credentials/0/config").fieldNames())
        .toIterable()
        .containsOnly("gcs.oauth2.token", "expiration-time", key);
  }

  @ParameterizedTest
  @CsvSource({"CONFIG, true, false", "STORAGE_CREDENTIALS, false, true", "BOTH, true, true"})
  void loadPutsTheTokenInEitherPlace(
      Behavior.TokenPlacement placement, boolean config, boolean credentials) {
    lake.behavior().tokenPlacement(placement);

    Answer load = get(lake, ROUTE);

    assertThat(load.json("/config").has("gcs.oauth2.token")).isEqualTo(config);
    assertThat(load.json("").has("storage-credentials")).isEqualTo(credentials);
    assertThat(load.body).doesNotContain("refresh-credentials-endpoint");
  }

  @Test
  void loadMayNameTheRefreshRoute() {
    lake.behavior().namesRefreshEndpoint(true);

    assertThat(get(lake, ROUTE).text("/config/gcs.oauth2.refresh-credentials-endpoint"))
        .isEqualTo("v1/" + lake.prefix() + ROUTE + "/credentials");
  }

  @Test
  void serviceAccountWithoutStorageAccessIsNamed() {
    lake.serviceAccount().revoke(Role.OBJECT_USER, lake.defaultLocation());

    assertThatThrownBy(() -> client(lake).createTable(TableIdentifier.of("sales", "more"), SCHEMA))
        .isInstanceOf(ForbiddenException.class)
        .hasMessageContaining("gcp-sa-biglakerestcatalog");
  }

  private String token() {
    return get(lake, ROUTE + "/credentials").text("/storage-credentials/0/config/gcs.oauth2.token");
  }

  private int read(String token, String path) {
    String name = URLEncoder.encode(path.substring("gs://bucket-1/".length()), UTF_8);
    return send(
            "GET",
            emulator.storageUri() + "/storage/v1/b/bucket-1/o/" + name + "?alt=media",
            "",
            "Authorization",
            "Bearer " + token)
        .status;
  }
}
