package dev.lakerail.connect;

import static dev.lakerail.common.ErrorCode.API_DISABLED;
import static dev.lakerail.common.ErrorCode.BILLING_PROJECT_DENIED;
import static dev.lakerail.common.ErrorCode.BILLING_PROJECT_MISSING;
import static dev.lakerail.common.ErrorCode.CATALOG_NOT_FOUND;
import static dev.lakerail.common.ErrorCode.CONFLICTING_SETTINGS;
import static dev.lakerail.common.ErrorCode.CREDENTIALS_MISSING;
import static dev.lakerail.common.ErrorCode.CREDENTIALS_REJECTED;
import static dev.lakerail.common.ErrorCode.ENDPOINT_UNREACHABLE;
import static dev.lakerail.common.ErrorCode.INVALID_SETTING;
import static dev.lakerail.common.ErrorCode.MISSPELT_SETTING;
import static dev.lakerail.common.ErrorCode.PERMISSION_DENIED;
import static dev.lakerail.common.ErrorCode.PLACEHOLDER;
import static dev.lakerail.common.ErrorCode.QUOTA_EXHAUSTED;
import static dev.lakerail.common.ErrorCode.SERVICE_FAILED;
import static dev.lakerail.common.ErrorCode.STORAGE_DENIED;
import static dev.lakerail.common.ErrorCode.WAREHOUSE_INVALID;
import static dev.lakerail.common.ErrorCode.WAREHOUSE_MISSING;
import static dev.lakerail.common.ErrorCode.WRONG_REGION;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Named.named;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.emulator.Call;
import dev.lakerail.emulator.EmulatedCatalog;
import dev.lakerail.emulator.Host;
import dev.lakerail.emulator.Outage;
import dev.lakerail.emulator.Role;
import dev.lakerail.testing.Build;
import dev.lakerail.testing.Lake;
import dev.lakerail.testing.Session;
import dev.lakerail.testing.Setup;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * For each way to break the set-up, the first error and CHECK CATALOG name the cause and the fix.
 */
class BrokenSetupsIT {
  private static final String KEY = "gcp.auth.credentials-path";
  private static final String BILLING = "header.x-goog-user-project";

  @AutoClose private final Lake lake = Lake.endUser();

  @AfterEach
  void unblockHosts() {
    Lake.emulator().clearFaults();
  }

  static Stream<Arguments> settings() {
    return Stream.of(
        arguments(
            breaking("no warehouse", (service, setup) -> setup.without("warehouse")),
            WAREHOUSE_MISSING,
            "has no warehouse",
            "spark.sql.catalog.lake.warehouse"),
        arguments(
            setting("warehouse", ""),
            WAREHOUSE_INVALID,
            "empty",
            "bl://projects/PROJECT/catalogs/CATALOG"),
        arguments(
            setting("warehouse", "gs://acme-lake/warehouse"),
            WAREHOUSE_INVALID,
            "the path /warehouse",
            "Set warehouse to gs://acme-lake."),
        arguments(
            setting("warehouse", "s3://acme-lake"),
            WAREHOUSE_INVALID,
            "Unsupported warehouse name format",
            "gs://BUCKET"),
        arguments(
            setting("warehouse", "projects/acme/catalogs/lake"),
            WAREHOUSE_INVALID,
            "doesn't take this warehouse",
            "bl://projects/acme/catalogs/lake"),
        arguments(
            setting("warehouse", "gs://${BUCKET}"),
            PLACEHOLDER,
            "lake.warehouse",
            "Replace ${BUCKET}"),
        arguments(setting(BILLING, "PROJECT_ID"), PLACEHOLDER, BILLING, "Replace PROJECT_ID"),
        arguments(
            setting("lakerail.purge.grase", "7d"),
            MISSPELT_SETTING,
            "lakerail.purge.grase",
            "lakerail.purge.grace"),
        arguments(
            setting("lakerail.namespaces.map.sales", "x"),
            MISSPELT_SETTING,
            "lakerail.namespaces.map.sales",
            "lakerail.namespace.map.sales"),
        arguments(
            setting("lakerail.purge.grace", "a week"),
            INVALID_SETTING,
            "lakerail.purge.grace",
            "7d"),
        arguments(
            setting("lakerail.endpoint", "nearest"),
            INVALID_SETTING,
            "'nearest' for lakerail.endpoint",
            "auto, regional, global"),
        arguments(
            setting("lakerail.endpoint", "regional"),
            INVALID_SETTING,
            "needs the catalog's region",
            "lakerail.location"),
        arguments(
            setting("type", "hive"), INVALID_SETTING, "lake.type is 'hive'", "set it to rest"),
        arguments(
            setting("uri", "127.0.0.1/iceberg"),
            INVALID_SETTING,
            "for uri",
            "an http or https address"),
        arguments(
            setting("rest-catalog-purge", "true"),
            INVALID_SETTING,
            "never deletes a file",
            "Remove rest-catalog-purge"),
        arguments(
            setting("io-impl", "org.apache.iceberg.gcp.GCSFileIO"),
            INVALID_SETTING,
            "io-impl",
            "Remove it"),
        arguments(
            setting("rest.auth.type", "GoogleAuthManager"),
            INVALID_SETTING,
            "rest.auth.type",
            "Remove it"),
        arguments(setting("header.X-Team", "a\nb"), INVALID_SETTING, "line break", "one line"),
        arguments(
            setting(BILLING, "one", "header.X-Goog-User-Project", "two"),
            CONFLICTING_SETTINGS,
            "two different values",
            "Remove one"),
        arguments(
            setting("lakerail.namespace.map.a", "x", "lakerail.namespace.map.b", "x"),
            CONFLICTING_SETTINGS,
            "both stand for the namespace x",
            "Remove one"));
  }

  static Stream<Arguments> identities() {
    return Stream.of(
        arguments(
            setting(KEY, "/no/such/key.json"),
            CREDENTIALS_MISSING,
            "Cannot read the key file /no/such/key.json",
            KEY),
        arguments(
            setting(KEY, Build.checkout().resolve("pom.xml").toString()),
            CREDENTIALS_MISSING,
            "not a Google key",
            KEY),
        arguments(
            breaking("a revoked key", (service, setup) -> service.owner().disabled(true)),
            CREDENTIALS_REJECTED,
            "invalid_grant",
            "replace the key"),
        arguments(
            setting("token", "pasted-yesterday"),
            CREDENTIALS_REJECTED,
            "doesn't accept the token",
            "remove token"),
        arguments(
            setting("header.Authorization", "Bearer pasted-yesterday"),
            CREDENTIALS_REJECTED,
            "doesn't accept the token",
            "remove header.Authorization"),
        arguments(
            setting("rest.auth.type", "none"),
            CREDENTIALS_REJECTED,
            "401",
            "Remove rest.auth.type"));
  }

  static Stream<Arguments> billing() {
    return Stream.of(true, false)
        .flatMap(
            details ->
                Stream.of(
                    arguments(
                        breaking(
                            "no project, details " + details,
                            (service, setup) -> {
                              service.behavior().errorDetails(details);
                              setup.with("lakerail.billing-project", "none");
                            }),
                        BILLING_PROJECT_MISSING,
                        "no project to bill",
                        "lakerail.billing-project"),
                    arguments(
                        breaking(
                            "another team's project, details " + details,
                            (service, setup) -> {
                              service.behavior().errorDetails(details);
                              setup.with("lakerail.billing-project", "finance");
                            }),
                        BILLING_PROJECT_DENIED,
                        "may not bill project finance",
                        "roles/serviceusage.serviceUsageConsumer"),
                    arguments(
                        breaking(
                            "the API is off, details " + details,
                            (service, setup) -> {
                              service.behavior().errorDetails(details);
                              service.project().apiEnabled(false);
                            }),
                        API_DISABLED,
                        "BigLake API is off",
                        "gcloud services enable biglake.googleapis.com")));
  }

  static Stream<Arguments> quota() {
    return Stream.of(
        arguments(
            breaking(
                "a spent quota",
                (service, setup) -> {
                  service.when(Call.CONFIG).answer(429);
                  setup.with("lakerail.quota.wait-seconds", "1");
                }),
            QUOTA_EXHAUSTED,
            "quota was still spent",
            "more BigLake quota"));
  }

  static Stream<Arguments> endpoints() {
    return Stream.of(
        arguments(
            setting("lakerail.location", "europe-west1"),
            WRONG_REGION,
            "is in us-central1",
            "set it to us-central1"),
        arguments(
            setting("uri", Lake.emulator().regionalUri("europe-west1")),
            WRONG_REGION,
            "in another region",
            "the region in uri"),
        arguments(
            breaking(
                "the global host refuses",
                (service, setup) -> Lake.emulator().block(Host.GLOBAL, Outage.REFUSE)),
            ENDPOINT_UNREACHABLE,
            "no answer from",
            "lakerail.endpoint=regional"),
        arguments(
            breaking(
                "the global host hangs",
                (service, setup) -> {
                  Lake.emulator().block(Host.GLOBAL, Outage.HANG);
                  setup.with("rest.client.socket-timeout-ms", "200");
                }),
            ENDPOINT_UNREACHABLE,
            "timed out",
            "lakerail.endpoint=regional"),
        arguments(
            breaking(
                "the required regional host refuses",
                (service, setup) -> {
                  Lake.emulator().block(Host.REGIONAL, Outage.REFUSE);
                  setup
                      .with("lakerail.endpoint", "regional")
                      .with("lakerail.location", "us-central1");
                }),
            ENDPOINT_UNREACHABLE,
            "/us-central1/",
            "Private Service Connect"),
        arguments(
            breaking(
                "a proxy answers with its own page",
                (service, setup) -> service.when(Call.CONFIG).answer(200, "<html>Sign in</html>")),
            ENDPOINT_UNREACHABLE,
            "not the service's JSON",
            "the proxy"),
        arguments(
            breaking(
                "the service is down",
                (service, setup) -> {
                  service.when(Call.CONFIG).answer(503);
                  setup.with("rest.client.max-retries", "1");
                }),
            SERVICE_FAILED,
            "503",
            "Try again later"));
  }

  static Stream<Arguments> catalogs() {
    return Stream.of(
        arguments(
            breaking(
                "an unknown catalog",
                (service, setup) -> setup.with("warehouse", service.warehouse() + "x")),
            CATALOG_NOT_FOUND,
            "has no catalog bl://",
            "Correct warehouse"),
        arguments(
            setting("warehouse", "gs://no-catalog-here"),
            CATALOG_NOT_FOUND,
            "has no catalog gs://no-catalog-here",
            "correct the bucket's name"),
        arguments(
            breaking(
                "the bucket of a bl:// catalog",
                (service, setup) -> setup.with("warehouse", service.defaultLocation())),
            CATALOG_NOT_FOUND,
            "has no catalog gs://",
            "set warehouse to bl://projects/PROJECT/catalogs/CATALOG"),
        arguments(
            setting("uri", Lake.emulator().globalUri().replace("/restcatalog", "")),
            CATALOG_NOT_FOUND,
            "no catalog service at",
            "/iceberg/v1/restcatalog"),
        arguments(
            breaking(
                "no role on the catalog",
                (service, setup) ->
                    service.owner().revoke(Role.ADMIN, service.project().resource())),
            PERMISSION_DENIED,
            "biglake.catalogs.get",
            "roles/biglake.metadataViewer"),
        arguments(
            breaking(
                "policy forbids the global host",
                (service, setup) -> Lake.emulator().block(Host.GLOBAL, Outage.FORBID)),
            PERMISSION_DENIED,
            "403",
            "lakerail.endpoint=regional"));
  }

  static Stream<Arguments> storage() {
    return Stream.of(
        arguments(
            breaking(
                "no role on the bucket",
                (service, setup) ->
                    service.owner().revoke(Role.OBJECT_USER, service.defaultLocation())),
            STORAGE_DENIED,
            "the caller's own credentials",
            "roles/storage.objectUser"),
        arguments(
            setting("gcs.oauth2.token", "pasted-yesterday"),
            STORAGE_DENIED,
            "401",
            "gcs.oauth2.token"),
        arguments(
            breaking(
                "a requester-pays bucket",
                (service, setup) ->
                    Lake.emulator().storage().requesterPays(service.defaultLocation())),
            STORAGE_DENIED,
            "requester pays",
            "gcs.user-project"));
  }

  static Stream<Arguments> breakages() {
    return Stream.of(
            under("settings", settings()),
            under("identity", identities()),
            under("billing", billing()),
            under("billing", quota()),
            under("endpoint", endpoints()),
            under("catalog", catalogs()),
            under("storage", storage()))
        .flatMap(Function.identity());
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("breakages")
  void firstErrorAndCheckCatalogNameTheCauseAndTheFix(
      BiConsumer<EmulatedCatalog, Setup> breakage,
      ErrorCode code,
      String cause,
      String fix,
      String check) {
    if (check.equals("storage")) {
      lake.service().createNamespace("sales");
      lake.session().sql("CREATE TABLE sales.orders USING iceberg AS SELECT 1L AS id");
    }
    Setup setup = lake.lakerail();
    breakage.accept(lake.service(), setup);
    Session spark = setup.start();
    String label = "[LAKERAIL_" + code + "]";

    Throwable first = catchThrowable(() -> spark.ids("sales.orders"));
    List<List<Object>> rows = spark.rows("CHECK CATALOG lake");

    assertThat(first).isNotNull();
    assertThat(first.getMessage()).containsSubsequence(label, cause, " Fix: ", fix);
    assertThat(ExceptionUtils.getStackTrace(first))
        .doesNotContain("NoSuchTableException", "NoSuchNamespaceException");
    assertThat(rows)
        .filteredOn(row -> row.get(1).equals("failed"))
        .singleElement()
        .satisfies(
            row -> {
              assertThat(row.get(0)).isEqualTo(check);
              assertThat(row.get(2)).asString().contains(label, cause);
              assertThat(row.get(3)).asString().contains(fix);
            });
  }

  private static Stream<Arguments> under(String check, Stream<Arguments> cases) {
    return cases.map(
        given -> arguments(Stream.concat(Stream.of(given.get()), Stream.of(check)).toArray()));
  }

  private static Named<BiConsumer<EmulatedCatalog, Setup>> breaking(
      String how, BiConsumer<EmulatedCatalog, Setup> breakage) {
    return named(how, breakage);
  }

  private static Named<BiConsumer<EmulatedCatalog, Setup>> setting(String key, String value) {
    return named(key + "=" + value, (service, setup) -> setup.with(key, value));
  }

  private static Named<BiConsumer<EmulatedCatalog, Setup>> setting(
      String key, String value, String otherKey, String otherValue) {
    return named(
        key + " and " + otherKey,
        (service, setup) -> setup.with(key, value).with(otherKey, otherValue));
  }
}
