package dev.lakerail.emulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.auth.oauth2.GoogleCredentials;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.rest.RESTCatalog;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AccessTest extends EmulatorFixture {
  private static final String SCOPES = "https://www.googleapis.com/auth/";

  private final EmulatedCatalog lake = catalog();

  @Test
  void googleAuthLibraryGetsTokensThatExpireByTheClock() throws IOException {
    Identity user =
        emulator
            .user("analyst@example.com", lake.project())
            .grant(Role.METADATA_VIEWER, lake.resource())
            .grant(Role.SERVICE_USAGE_CONSUMER, lake.project().resource());
    List<String> tokens =
        List.of(token(user, "cloud-platform"), token(lake.owner(), "cloud-platform"));
    assertThat(tokens).allMatch(token -> list(token).status == 200);

    emulator.clock().advance(Duration.ofMinutes(61));

    assertThat(tokens)
        .extracting(token -> list(token).text("/error/status"))
        .containsOnly("UNAUTHENTICATED");
  }

  @Test
  void disabledIdentityAndUnknownTokenAreRefused() throws IOException {
    String token = token(lake.owner(), "cloud-platform");
    assertThat(list("not-a-token").status).isEqualTo(401);

    lake.owner().disabled(true);

    assertThat(list(token).status).isEqualTo(401);
    assertThatThrownBy(() -> token(lake.owner(), "cloud-platform"))
        .hasMessageContaining("invalid_grant");
  }

  @ParameterizedTest
  @CsvSource({"cloud-platform, 200, 200", "bigquery, 200, 403", "devstorage.read_write, 403, 200"})
  void scopeDecidesWhichServiceTakesAToken(String scope, int catalog, int storage)
      throws IOException {
    String token = token(lake.owner(), scope);

    assertThat(list(token).status).isEqualTo(catalog);
    assertThat(
            send(
                    "GET",
                    emulator.storageUri() + "/storage/v1/b/bucket-1/o",
                    "",
                    "Authorization",
                    "Bearer " + token)
                .status)
        .isEqualTo(storage);
  }

  @Test
  void userAlwaysNeedsTheBillingHeaderAndAServiceAccountMay() {
    Identity user = emulator.user("analyst@example.com").grant(Role.ADMIN, lake.resource());
    assertThat(unbilled(lake.owner()).status).isEqualTo(403);

    lake.behavior().serviceAccountsNeedBillingHeader(false);

    assertThat(unbilled(lake.owner()).status).isEqualTo(200);
    assertThat(unbilled(user).text("/error/message")).contains("requires a quota project");
  }

  @Test
  void billingErrorsCarryAReasonUnlessSwitchedOff() {
    String[] foreign = headers(lake.owner(), emulator.project("foreign").id());
    assertThat(send("GET", namespaces(), "", foreign).text("/error/details/0/reason"))
        .isEqualTo("USER_PROJECT_DENIED");

    lake.project().apiEnabled(false);
    assertThat(get(lake, "/namespaces").text("/error/details/0/reason"))
        .isEqualTo("SERVICE_DISABLED");

    lake.behavior().errorDetails(false);
    assertThat(get(lake, "/namespaces").body)
        .contains("PERMISSION_DENIED")
        .doesNotContain("details");
  }

  @Test
  void grantOnATableReachesNeitherItsNamespaceNorItsNeighbours() {
    TableIdentifier neighbour = TableIdentifier.of("sales", "orders2");
    client(lake).createTable(ORDERS, SCHEMA);
    client(lake).createTable(neighbour, SCHEMA);
    RESTCatalog member =
        client(
            lake.clientProperties(
                lake.member("m").grant(Role.EDITOR, lake.resource("sales", "orders"))));

    assertThatThrownBy(() -> member.listTables(SALES)).hasMessageContaining("biglake.tables.list");
    assertThatThrownBy(() -> member.loadTable(neighbour)).isInstanceOf(ForbiddenException.class);
    assertThat(member.dropTable(ORDERS)).isTrue();
  }

  @Test
  void onlyAnAdminRegisters() {
    client(lake).createTable(ORDERS, SCHEMA);
    String metadata = lake.metadataLocation("sales", "orders");
    lake.dropTable("sales", "orders");
    Identity member = lake.member("m").grant(Role.EDITOR, lake.project().resource());
    RESTCatalog client = client(lake.clientProperties(member));

    assertThatThrownBy(() -> client.registerTable(ORDERS, metadata))
        .hasMessageContaining("biglake.tables.register");
    assertThat(held(member)).doesNotContain("register").contains("delete");

    member.grant(Role.ADMIN, lake.resource("sales"));
    assertThat(client.registerTable(ORDERS, metadata).location()).contains("/sales/orders/");
    assertThat(held(member)).contains("register");
    lake.behavior().iamKnowsRegister(false);
    assertThat(held(member)).doesNotContain("register");
  }

  @Test
  void quotasAreApartAndRefillByTheClock() {
    lake.project().readsPerMinute(2).catalogRequestsPerMinute(1);
    assertThat(
            Stream.of("", "/sales", "/sales", "/sales", "")
                .map(route -> get(lake, "/namespaces" + route).status))
        .containsExactly(200, 200, 200, 429, 429);
    assertThat(get(lake, "/namespaces").text("/error/details/0/reason"))
        .isEqualTo("RATE_LIMIT_EXCEEDED");
    assertThat(get(lake, "/namespaces").header("Retry-After")).isEmpty();

    lake.behavior().retryAfter(Duration.ofSeconds(7)).catalogRequests(Call.CONFIG);
    Answer refused = get(lake, "/namespaces");
    assertThat(refused.header("Retry-After")).isEqualTo("7");
    assertThat(refused.body).contains("irc_read_requests");

    emulator.clock().advance(Duration.ofMinutes(1));
    assertThat(get(lake, "/namespaces/sales").status).isEqualTo(200);
  }

  private String held(Identity identity) {
    String host = emulator.globalUri().replace("/iceberg/v1/restcatalog", "");
    return send(
            "POST",
            host + "/v1/" + lake.resource("sales") + ":testIamPermissions",
            "{'permissions': ['biglake.tables.register', 'biglake.tables.delete']}",
            headers(identity, lake.project().id()))
        .body;
  }

  private static String token(Identity identity, String scope) throws IOException {
    try (InputStream key = Files.newInputStream(identity.keyFile())) {
      return GoogleCredentials.fromStream(key)
          .createScoped(SCOPES + scope)
          .refreshAccessToken()
          .getTokenValue();
    }
  }

  private Answer list(String token) {
    return send(
        "GET",
        namespaces(),
        "",
        "Authorization",
        "Bearer " + token,
        "x-goog-user-project",
        lake.project().id());
  }

  private Answer unbilled(Identity identity) {
    return send("GET", namespaces(), "", "Authorization", "Bearer " + identity.accessToken());
  }

  private String namespaces() {
    return emulator.globalUri() + "/v1/" + lake.prefix() + "/namespaces";
  }
}
