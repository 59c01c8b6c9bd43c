package dev.lakerail.config;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.config.ConnectSettings.EndpointMode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** One catalog's properties, cleaned and checked as far as that can be done without I/O. */
public final class CatalogSettings {
  private static final Pattern PLACEHOLDER =
      Pattern.compile(
          "\\$\\{[^}]*}|\\$\\w+|<[^>]*>|\\{\\{[^}]*}}|\\{[^}]*}|\\[[^]:]*]"
              + "|(?<![\\w-])([A-Z]+_|(YOUR|MY)-)*(PROJECT|BUCKET|CATALOG|LOCATION|REGION|WAREHOUSE)([_-](ID|NAME|NUMBER|PATH))?(?![\\w-])");
  private static final Pattern SINGLE_REGION = Pattern.compile("[a-z]+-[a-z]+\\d+");

  private final String catalogName;
  private final Map<String, String> properties;
  private final List<Setting<?>> declared;
  private final List<String> warnings = new ArrayList<>();

  private CatalogSettings(
      String catalogName, Map<String, String> properties, List<Setting<?>> declared) {
    this.catalogName = catalogName;
    this.properties = properties;
    this.declared = declared;
  }

  /**
   * Reads the properties of one catalog.
   *
   * @param raw the properties after {@code spark.sql.catalog.NAME.}, in their own letter case
   * @param others the settings that other packages declare
   * @throws LakerailException naming the first property that is wrong, and the fix
   */
  public static CatalogSettings parse(
      String catalogName, Map<String, String> raw, List<Setting<?>> others) {
    List<Setting<?>> declared = new ArrayList<>(ConnectSettings.ALL);
    declared.addAll(others);
    CatalogSettings settings =
        new CatalogSettings(catalogName, PropertyCleaner.clean(raw), declared);
    settings.checkKeys();
    settings.checkPlaceholders();
    settings.checkValues();
    settings.checkStockProperties();
    settings.checkEndpoint();
    NamespaceAliases.from(settings.properties);
    return settings;
  }

  /** The levels of {@code default-namespace}, which Spark asks for before a catalog is used. */
  public static String[] defaultNamespace(Map<String, String> raw) {
    String name = PropertyCleaner.unquoted(raw.getOrDefault("default-namespace", ""));
    return name.isEmpty() ? new String[0] : name.split("\\.", -1);
  }

  public Map<String, String> properties() {
    return Collections.unmodifiableMap(properties);
  }

  public CatalogSettings overriding(Map<String, String> overrides) {
    CatalogSettings copy = new CatalogSettings(catalogName, new TreeMap<>(properties), declared);
    copy.properties.putAll(overrides);
    copy.warnings.addAll(warnings);
    return copy;
  }

  public String catalogName() {
    return catalogName;
  }

  public List<Setting<?>> declared() {
    return declared;
  }

  public List<String> warnings() {
    return warnings;
  }

  public Warehouse warehouse() {
    return ConnectSettings.WAREHOUSE
        .value(properties)
        .locatedIn(ConnectSettings.LOCATION.find(properties));
  }

  /** The region that the user named, if it is one that can have a host of its own. */
  public Optional<String> region() {
    return ConnectSettings.LOCATION
        .find(properties)
        .or(() -> warehouse().location())
        .map(location -> location.toLowerCase(Locale.ROOT))
        .filter(CatalogSettings::isSingleRegion);
  }

  public static boolean isSingleRegion(String location) {
    return SINGLE_REGION.matcher(location).matches();
  }

  private String fullKey(String key) {
    return "spark.sql.catalog." + catalogName + "." + key;
  }

  private void checkKeys() {
    Set<String> known = declared.stream().map(Setting::key).collect(Collectors.toSet());
    for (String key : properties.keySet()) {
      if (known.contains(key) || key.startsWith(ConnectSettings.NAMESPACE_MAP_PREFIX)) {
        continue;
      }
      Optional<String> intended = KeySpelling.intended(key, known);
      if (intended.isPresent()) {
        throw ErrorCode.MISSPELT_SETTING.failure(
            fullKey(key) + " is not a Lakerail property.",
            "Rename it to the nearest key, " + intended.get() + ".");
      }
      if (key.startsWith(KeySpelling.PREFIX)) {
        warnings.add(key + " is unknown to this version of Lakerail, and is ignored.");
      } else {
        KeySpelling.intendedStockKey(key).ifPresent(meant -> reportMisspeltStockKey(key, meant));
      }
    }
  }

  /**
   * Stock Iceberg ignores such a key, so it is an error only where the catalog can't start anyway.
   */
  private void reportMisspeltStockKey(String key, String meant) {
    String cause = fullKey(key) + " is not a property that Iceberg reads.";
    String fix = "Rename it to the nearest key, " + meant + ".";
    if (meant.equals(ConnectSettings.WAREHOUSE.key()) && !properties.containsKey(meant)) {
      throw ErrorCode.MISSPELT_SETTING.failure(cause, fix);
    }
    warnings.add(cause + " " + fix);
  }

  private void checkPlaceholders() {
    for (Setting<?> setting :
        List.of(
            ConnectSettings.WAREHOUSE,
            ConnectSettings.EXPLICIT_URI,
            ConnectSettings.BILLING_HEADER,
            ConnectSettings.BILLING_PROJECT,
            ConnectSettings.LOCATION)) {
      Matcher placeholder = PLACEHOLDER.matcher(properties.getOrDefault(setting.key(), ""));
      if (placeholder.find()) {
        throw ErrorCode.PLACEHOLDER.failure(
            fullKey(setting.key()) + " still holds the placeholder " + placeholder.group() + ".",
            "Replace " + placeholder.group() + " with your own value.");
      }
    }
  }

  private void checkValues() {
    String warehouse = ConnectSettings.WAREHOUSE.key();
    if (!properties.containsKey(warehouse)) {
      throw ErrorCode.WAREHOUSE_MISSING.failure(
          "Catalog " + catalogName + " has no warehouse.",
          "Set " + fullKey(warehouse) + " to " + Warehouse.FORMS + ".");
    }
    declared.forEach(setting -> setting.find(properties));
    ConnectSettings.STOCK.forEach(setting -> setting.find(properties));
    // Iceberg reads these three itself, so it must get them in their parsed form.
    for (Setting<?> setting :
        List.of(
            ConnectSettings.WAREHOUSE,
            ConnectSettings.EXPLICIT_URI,
            ConnectSettings.BILLING_HEADER)) {
      setting.find(properties).ifPresent(value -> properties.put(setting.key(), value.toString()));
    }
  }

  private void checkStockProperties() {
    requireIfSet(StockKeys.TYPE, "rest");
    requireIfSet(StockKeys.CATALOG_IMPL, "org.apache.iceberg.rest.RESTCatalog");
    if (Boolean.parseBoolean(properties.get(StockKeys.CATALOG_PURGE))) {
      throw ErrorCode.INVALID_SETTING.failure(
          fullKey(StockKeys.CATALOG_PURGE)
              + " leaves PURGE to the service, which never deletes a file.",
          "Remove " + StockKeys.CATALOG_PURGE + "; Lakerail deletes the files itself.");
    }
    if (!properties.getOrDefault(StockKeys.KEY_PATH, "").isEmpty()
        && !properties.getOrDefault(StockKeys.KEY_JSON, "").isEmpty()) {
      throw ErrorCode.CONFLICTING_SETTINGS.failure(
          "Both " + StockKeys.KEY_PATH + " and " + StockKeys.KEY_JSON + " are set.",
          "Remove one of them.");
    }
    properties.forEach(
        (key, value) -> {
          if (key.startsWith(StockKeys.HEADER_PREFIX)
              && (key + value).chars().anyMatch(Character::isISOControl)) {
            throw ErrorCode.INVALID_SETTING.failure(
                fullKey(key) + " holds a line break or another control character.",
                "Put the header on one line.");
          }
        });
  }

  private void requireIfSet(String key, String only) {
    String value = properties.getOrDefault(key, only);
    if (!value.equalsIgnoreCase(only)) {
      throw ErrorCode.INVALID_SETTING.failure(
          fullKey(key)
              + " is '"
              + value
              + "', but Lakerail works only with the service's REST endpoint.",
          "Remove " + key + ", or set it to " + only + ".");
    }
  }

  private void checkEndpoint() {
    if (ConnectSettings.ENDPOINT.value(properties) != EndpointMode.REGIONAL) {
      return;
    }
    String uri = properties.get(StockKeys.URI);
    if (uri == null && region().isEmpty()) {
      throw ErrorCode.INVALID_SETTING.failure(
          "lakerail.endpoint=regional needs the catalog's region, and "
              + warehouse()
                  .location()
                  .map(location -> location + " has no regional host.")
                  .orElse("none is given."),
          "Set "
              + fullKey(ConnectSettings.LOCATION.key())
              + " to a region such as us-central1, or set lakerail.endpoint to auto.");
    }
    if (uri != null && isGlobal(uri)) {
      throw ErrorCode.CONFLICTING_SETTINGS.failure(
          "lakerail.endpoint=regional forbids the global host, which "
              + fullKey(StockKeys.URI)
              + " names.",
          "Remove uri, and set lakerail.location.");
    }
  }

  public boolean isGlobal(String uri) {
    return uri.replace("/v1beta/", "/v1/")
        .equalsIgnoreCase(ConnectSettings.GLOBAL_URI.value(properties));
  }
}
