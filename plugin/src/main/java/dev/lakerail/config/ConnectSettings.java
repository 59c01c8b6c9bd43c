package dev.lakerail.config;

import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.iceberg.rest.RESTUtil;

/** The properties that say which catalog to reach, and how. */
public final class ConnectSettings {
  /** Followed by Spark's name for a namespace. */
  public static final String NAMESPACE_MAP_PREFIX = "lakerail.namespace.map.";

  public static final String NO_BILLING_PROJECT = "none";
  public static final String LOCATION_SLOT = "{location}";

  private static final Pattern PROJECT = Pattern.compile("([a-z0-9.-]+:)?[a-z0-9][a-z0-9-]*");
  private static final Pattern REGION = Pattern.compile("[a-z][a-z0-9-]*");

  public enum EndpointMode {
    AUTO,
    REGIONAL,
    GLOBAL
  }

  /** Whose credentials reach storage where no token is vended. */
  public enum StorageCredentials {
    CATALOG,
    DEFAULT
  }

  public static final Setting<Warehouse> WAREHOUSE =
      Setting.of("warehouse", Warehouse.FORMS, Warehouse::parse)
          .doc(
              "Required. `bl://projects/PROJECT/catalogs/CATALOG`, `gs://BUCKET` or"
                  + " `bq://projects/PROJECT[/locations/LOCATION]`. Any other form goes to the"
                  + " service as it is given.");

  public static final Setting<EndpointMode> ENDPOINT =
      Setting.choice("lakerail.endpoint", EndpointMode.class)
          .defaultValue("auto")
          .doc(
              "`auto`: the catalog's regional endpoint where one exists and answers, else the"
                  + " global one. `regional`: no request ever goes to the global host; needs"
                  + " `lakerail.location`. `global`: the global one. An explicit `uri` is used as"
                  + " given.");

  static final Setting<String> LOCATION =
      Setting.of(
              "lakerail.location",
              "a location such as us-central1 or US",
              ConnectSettings::location)
          .doc(
              "The catalog's region, which is otherwise asked of the service. Under `bq://`, also"
                  + " the region of new datasets.");

  public static final Setting<String> GLOBAL_URI =
      Setting.of(
              "lakerail.endpoint.global-uri", "an http or https address", ConnectSettings::address)
          .defaultValue("https://biglake.googleapis.com/iceberg/v1/restcatalog")
          .doc("The global endpoint, for Private Service Connect or the emulator.");

  public static final Setting<String> REGIONAL_URI =
      Setting.of(
              "lakerail.endpoint.regional-uri",
              "an http or https address, with {location} for the region",
              text -> {
                address(text.replace(LOCATION_SLOT, "region"));
                return RESTUtil.stripTrailingSlash(text);
              })
          .defaultValue("https://biglake.{location}.rep.googleapis.com/iceberg/v1/restcatalog")
          .doc("The regional endpoints, for Private Service Connect or the emulator.");

  public static final Setting<String> BILLING_PROJECT =
      Setting.of(
              "lakerail.billing-project",
              "a project id or number, or none",
              ConnectSettings::project)
          .doc(
              "The project that pays for catalog requests, and whose quota they use. Without it:"
                  + " the credentials' quota project, the warehouse's project, then the"
                  + " credentials' or the environment's. `header.x-goog-user-project` beats it.");

  public static final Setting<Integer> QUOTA_WAIT =
      Setting.intBetween("lakerail.quota.wait-seconds", 1, 86_400)
          .defaultValue("90")
          .doc(
              "How long one request is tried again while the service answers 429. The default"
                  + " outlasts the quota's one-minute window.");

  public static final Setting<StorageCredentials> STORAGE_CREDENTIALS =
      Setting.choice("lakerail.storage.credentials", StorageCredentials.class)
          .doc(
              "Who reads and writes files where no token is vended. `catalog`: the key in"
                  + " `gcp.auth.credentials-path` or `-json`, if there is one. `default`: the"
                  + " application default credentials, as in stock Iceberg. Without it: `default`"
                  + " if `rest.auth.type` is set, as it is in a stock configuration, else"
                  + " `catalog`.");

  static final Setting<String> NAMESPACE_MAP =
      Setting.of(NAMESPACE_MAP_PREFIX + "SPARK_NAME", "a namespace of the service", text -> text)
          .doc(
              "The namespace or dataset that Spark's `SPARK_NAME` stands for. One key for each"
                  + " name.");

  public static final List<Setting<?>> ALL =
      List.of(
          WAREHOUSE,
          ENDPOINT,
          LOCATION,
          GLOBAL_URI,
          REGIONAL_URI,
          BILLING_PROJECT,
          QUOTA_WAIT,
          STORAGE_CREDENTIALS,
          NAMESPACE_MAP);

  public static final Setting<String> EXPLICIT_URI =
      Setting.of(StockKeys.URI, "an http or https address, or remove it", ConnectSettings::address);

  static final Setting<String> BILLING_HEADER =
      Setting.of(StockKeys.BILLING_HEADER, "a project id or number", ConnectSettings::project);

  public static final Setting<Integer> MAX_RETRIES =
      Setting.positiveInt(StockKeys.MAX_RETRIES).defaultValue("5");

  /** Stock's own properties that are checked at the start, so that an error can name them. */
  static final List<Setting<?>> STOCK =
      List.of(
          EXPLICIT_URI,
          BILLING_HEADER,
          MAX_RETRIES,
          milliseconds(StockKeys.CONNECT_TIMEOUT),
          milliseconds(StockKeys.SOCKET_TIMEOUT));

  private ConnectSettings() {}

  /** Whether an address is that of some region's endpoint. */
  public static boolean isRegional(String uri, Map<String, String> properties) {
    String form =
        Pattern.quote(REGIONAL_URI.value(properties)).replace(LOCATION_SLOT, "\\E[\\w-]+\\Q");
    return uri.replace("/v1beta/", "/v1/").matches("(?i)" + form);
  }

  private static Setting<Integer> milliseconds(String key) {
    return Setting.of(key, "a number of milliseconds", Integer::parseUnsignedInt);
  }

  /** Google writes the two multi-regions in capitals. */
  private static String location(String text) {
    String location = matching(REGION, text);
    return location.matches("us|eu") ? location.toUpperCase(Locale.ROOT) : location;
  }

  private static String project(String text) {
    return matching(PROJECT, text.replaceFirst("^projects/", ""));
  }

  private static String matching(Pattern pattern, String text) {
    String lowerCase = text.toLowerCase(Locale.ROOT);
    if (!pattern.matcher(lowerCase).matches()) {
      throw new IllegalArgumentException("not of the form " + pattern);
    }
    return lowerCase;
  }

  private static String address(String text) {
    // Checked before parsing, whose error would quote a password.
    if (!text.matches("(?i)https?://[^/?#@\\s]+(/[^?#\\s]*)?")) {
      throw new IllegalArgumentException("not an http or https address");
    }
    URI uri = URI.create(RESTUtil.stripTrailingSlash(text));
    return uri.getScheme().toLowerCase(Locale.ROOT) + ":" + uri.getRawSchemeSpecificPart();
  }
}
