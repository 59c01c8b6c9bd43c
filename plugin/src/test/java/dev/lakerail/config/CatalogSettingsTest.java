package dev.lakerail.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CatalogSettingsTest {
  private static final String WAREHOUSE = "bl://projects/acme-data/catalogs/acme-lake";

  @ParameterizedTest
  @CsvSource({
    "BL://Projects/Acme-Data/Catalogs/acme-lake//, bl://projects/acme-data/catalogs/acme-lake,"
        + " acme-data",
    "bl://projects/acme.example:data/catalogs/lake, bl://projects/acme.example:data/catalogs/lake,"
        + " acme.example:data",
    "GS://acme-lake/, gs://acme-lake, ''",
    "bq://projects/acme-data/locations/US/, bq://projects/acme-data/locations/US, acme-data",
    "bl://acme-lake, bl://acme-lake, ''"
  })
  void warehouseIsSentInItsPlainForm(String typed, String sent, String project) {
    CatalogSettings settings = parse("warehouse", typed);

    assertThat(settings.properties()).containsEntry("warehouse", sent);
    assertThat(settings.warehouse().project().orElse("")).isEqualTo(project);
  }

  @ParameterizedTest
  @ValueSource(strings = {" %s ", "%s\r", "\t\"%s\"", "' %s '", "\u201c%s\u201d", "\u00a0%s\u00a0"})
  void paddingAndQuotesAreNoPartOfAValue(String typing) {
    assertThat(parse("warehouse", String.format(typing, WAREHOUSE)).properties())
        .containsEntry("warehouse", WAREHOUSE);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "PROJECT_ID",
        "YOUR_PROJECT_ID",
        "<project>",
        "${PROJECT}",
        "$PROJECT",
        "{{ project }}",
        "{project_id}",
        "[PROJECT]"
      })
  void placeholderIsNamed(String placeholder) {
    assertThatThrownBy(() -> parse("warehouse", "bq://projects/" + placeholder))
        .hasMessageContainingAll("[LAKERAIL_PLACEHOLDER]", "Replace " + placeholder + " with");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "gs://my-bucket",
        "gs://project_id_archive",
        "bl://projects/my-project/catalogs/catalog"
      })
  void realNameThatLooksLikeAPlaceholderIsTaken(String warehouse) {
    assertThat(parse("warehouse", warehouse).properties()).containsEntry("warehouse", warehouse);
  }

  @Test
  void everySlipOfOneKeystrokeInAKeyIsNamed() {
    for (Setting<?> setting :
        List.of(
            ConnectSettings.ENDPOINT,
            ConnectSettings.LOCATION,
            ConnectSettings.BILLING_PROJECT,
            ConnectSettings.GLOBAL_URI,
            ConnectSettings.QUOTA_WAIT)) {
      String key = setting.key();
      for (int i = 1; i < key.length(); i++) {
        String head = key.substring(0, i - 1);
        String tail = key.substring(i + 1);
        for (String slip :
            List.of(
                head + key.charAt(i) + tail,
                head + key.charAt(i - 1) + "x" + tail,
                head + key.charAt(i) + key.charAt(i - 1) + tail)) {
          if (!slip.equals(key)) {
            assertThatThrownBy(() -> parse(slip, "value"), slip)
                .hasMessageContainingAll(
                    "[LAKERAIL_MISSPELT_SETTING]", slip, "nearest key, " + key + ".");
          }
        }
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "lakerail.billingProject, lakerail.billing-project",
    "lakerail.billing_project, lakerail.billing-project",
    "lakerail.billing-project-id, lakerail.billing-project",
    "endpoint.global-uri, lakerail.endpoint.global-uri",
    "lakerail.namespace.map, lakerail.namespace.map.SPARK_NAME"
  })
  void keyInAnotherStyleIsNamed(String typed, String meant) {
    assertThatThrownBy(() -> parse(typed, "value")).hasMessageContaining("nearest key, " + meant);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "location",
        "s3.endpoint",
        "client.region",
        "user",
        "app-id",
        "scope",
        "view-default.owner",
        "gcs.oauth2.refresh-credentials-enabled",
        "cache-enabled",
        "table-default.lakerail.protected"
      })
  void anotherLibrarysKeyPassesInSilence(String key) {
    CatalogSettings settings = parse(key, "true");

    assertThat(settings.properties()).containsEntry(key, "true");
    assertThat(settings.warnings()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"wharehouse", "warehose", "ware-house", "warehuose"})
  void misspeltWarehouseIsNamed(String typed) {
    assertThatThrownBy(() -> CatalogSettings.parse("lake", Map.of(typed, WAREHOUSE), List.of()))
        .hasMessageContainingAll(
            "[LAKERAIL_MISSPELT_SETTING]", "lake." + typed, "nearest key, warehouse.");
  }

  @ParameterizedTest
  @CsvSource({
    "url, uri",
    "io_impl, io-impl",
    "gcp.auth.credential-path, gcp.auth.credentials-path",
    "rest.auth-type, rest.auth.type",
    "headers.x-goog-user-project, header.x-goog-user-project",
    "table-defaults.format-version, table-default.format-version"
  })
  void misspeltStockKeyDrawsAWarningThatNamesTheRightOne(String typed, String meant) {
    assertThat(parse(typed, "value").warnings())
        .singleElement()
        .asString()
        .contains(typed, "nearest key, " + meant + ".");
  }

  @Test
  void googlesHostsAreTheDefaults() {
    CatalogSettings settings = parse("warehouse", WAREHOUSE);
    String regional = "https://biglake.europe-west1.rep.googleapis.com/iceberg/v1beta/restcatalog";

    assertThat(settings.isGlobal("https://biglake.googleapis.com/iceberg/v1beta/restcatalog"))
        .isTrue();
    assertThat(settings.isGlobal(regional)).isFalse();
    assertThat(ConnectSettings.isRegional(regional, settings.properties())).isTrue();
  }

  @Test
  void regionalModeRefusesTheGlobalUri() {
    Map<String, String> raw =
        Map.of(
            "warehouse",
            WAREHOUSE,
            "lakerail.endpoint",
            "regional",
            "uri",
            "https://biglake.googleapis.com/iceberg/v1/restcatalog/");

    assertThatThrownBy(() -> CatalogSettings.parse("lake", raw, List.of()))
        .hasMessageContaining("[LAKERAIL_CONFLICTING_SETTINGS]");
  }

  @Test
  void passwordInAUriIsNotQuoted() {
    assertThatThrownBy(() -> parse("uri", "http://ann:hunter2@127.0.0.1/x"))
        .hasMessageContaining("for uri")
        .message()
        .doesNotContain("hunter2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "acme-data.sales", "two words"})
  void mapTakesOneNamespaceOnEachSide(String target) {
    assertThatThrownBy(() -> parse("lakerail.namespace.map.sales", target))
        .hasMessageContainingAll("[LAKERAIL_INVALID_SETTING]", "SPARK_NAME=SERVICE_NAME");
  }

  private static CatalogSettings parse(String key, String value) {
    Map<String, String> raw = new HashMap<>(Map.of("warehouse", WAREHOUSE));
    raw.put(key, value);
    return CatalogSettings.parse("lake", raw, List.of());
  }

  @Test
  void waitForTheQuotaHasACeiling() {
    assertThatThrownBy(
            () -> ConnectSettings.QUOTA_WAIT.value(Map.of("lakerail.quota.wait-seconds", "86401")))
        .hasMessageContaining("from 1 to 86400");
  }
}
