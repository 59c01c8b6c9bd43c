package dev.lakerail.connect;

import dev.lakerail.auth.Identity;
import dev.lakerail.config.CatalogSettings;
import dev.lakerail.config.ConnectSettings;
import dev.lakerail.config.ConnectSettings.EndpointMode;
import dev.lakerail.config.KeySpelling;
import dev.lakerail.config.Secrets;
import dev.lakerail.config.Setting;
import dev.lakerail.config.StockKeys;
import dev.lakerail.rest.CatalogResource;
import dev.lakerail.rest.Failover;
import dev.lakerail.rest.Route;
import dev.lakerail.rest.Vending;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** A catalog's properties as they are derived, each with where it came from. */
public final class EffectiveSettings {
  private static final String STOCK_FILE_IO = "org.apache.iceberg.gcp.gcs.GCSFileIO";
  private static final String RESOLVING_FILE_IO = "org.apache.iceberg.io.ResolvingFileIO";
  private static final String VENDED = "vended-credentials";
  private static final String MODE = "catalog_credential_mode";

  private final CatalogSettings settings;
  private final Map<String, String> values = new TreeMap<>();
  private final Map<String, String> sources = new HashMap<>();
  private final Map<String, String> failover = new HashMap<>();
  private final List<String> warnings;

  /** Derives what needs no request to the service. */
  public EffectiveSettings(CatalogSettings settings, Identity identity) {
    this.settings = settings;
    this.warnings = new ArrayList<>(settings.warnings());
    settings
        .properties()
        .forEach(
            (key, value) -> set(key, value, key.matches("app-id|user") ? "Spark" : "configured"));
    values.remove(StockKeys.CATALOG_IMPL);
    set(StockKeys.TYPE, "rest", sources.getOrDefault(StockKeys.TYPE, "derived"));
    deriveAuth();
    deriveBilling(identity);
    derive(StockKeys.IO_IMPL, STOCK_FILE_IO, "derived");
    // Reports spend quota, and from Iceberg 1.12 a thread for each session that is never closed.
    derive(StockKeys.METRICS_REPORTING, "false", "derived: as Google's guide sets it");
    if (values
        .getOrDefault(StockKeys.REFRESH_ENDPOINT, "")
        .matches(
            "(?i)https?://(oauth2\\.googleapis\\.com|accounts\\.google\\.com|www\\.googleapis\\.com/oauth2)(/.*)?")) {
      values.remove(StockKeys.REFRESH_ENDPOINT);
      warnings.add(
          StockKeys.REFRESH_ENDPOINT
              + " is Google's OAuth address, which cannot renew a vended token. Each table's own"
              + " credentials route is used; remove the property.");
    }
  }

  private void deriveAuth() {
    derive(
        ConnectSettings.STORAGE_CREDENTIALS.key(),
        values.containsKey(StockKeys.AUTH_TYPE) ? "default" : "catalog",
        "derived: from whether " + StockKeys.AUTH_TYPE + " is set");
    String type = Identity.authType(values);
    derive(StockKeys.AUTH_TYPE, type, "derived");
    boolean pastedToken =
        type.toLowerCase(Locale.ROOT).contains("oauth2")
            && values.containsKey(StockKeys.TOKEN)
            && !values.containsKey(StockKeys.CREDENTIAL);
    if (pastedToken || values.containsKey(StockKeys.AUTHORIZATION_HEADER)) {
      warnings.add(
          (pastedToken ? StockKeys.TOKEN : StockKeys.AUTHORIZATION_HEADER)
              + " is a fixed access token that expires within an hour. Remove it to use Google"
              + " credentials, which renew.");
    }
  }

  private void deriveBilling(Identity identity) {
    Optional<String> chosen = ConnectSettings.BILLING_PROJECT.find(values);
    billTo(chosen, ConnectSettings.BILLING_PROJECT.key());
    billTo(identity.quotaProject(), "the credentials' quota project");
    billTo(settings.warehouse().project(), "the warehouse's project");
    if (!values.containsKey(StockKeys.BILLING_HEADER)) {
      billTo(identity.homeProject(), "the project of the credentials or the environment");
    }
    values.remove(StockKeys.BILLING_HEADER, ConnectSettings.NO_BILLING_PROJECT);
  }

  private void billTo(Optional<String> project, String source) {
    project
        .filter(id -> !id.isBlank())
        .ifPresent(id -> derive(StockKeys.BILLING_HEADER, id.strip(), "derived: " + source));
  }

  /** Adds what the service said. As in Iceberg, its overrides win and its defaults fill gaps. */
  public void follow(Route route) {
    planFailover(route);
    derive(StockKeys.URI, route.uri(), "derived: " + route.why());
    route.config().defaults().forEach((key, value) -> derive(key, value, "the service's default"));
    route.config().overrides().forEach((key, value) -> set(key, value, "the service's override"));
    values.values().removeIf(value -> value == null);
    Optional<String> mode =
        Optional.ofNullable(values.get(MODE))
            .or(() -> route.resource().flatMap(CatalogResource::credentialMode));
    if (settings.warehouse().isBigQuery()
        || mode.filter("CREDENTIAL_MODE_END_USER"::equals).isPresent()) {
      values.remove(StockKeys.DELEGATION_HEADER);
    } else if (mode.filter("CREDENTIAL_MODE_VENDED_CREDENTIALS"::equals).isPresent()) {
      set(StockKeys.DELEGATION_HEADER, VENDED, "derived: the catalog vends credentials");
    }
    if (vends() && !renews()) {
      String io = values.getOrDefault(StockKeys.IO_IMPL, "").replaceFirst(".*\\.", "");
      warnings.add(
          StockKeys.IO_IMPL
              + " is "
              + io
              + (io.equals("HadoopFileIO")
                  ? ", which ignores vended tokens: storage needs Hadoop's gs:// connector and your"
                      + " own role on the bucket."
                  : ", so Lakerail can't renew vended tokens, which expire within an hour.")
              + " Remove "
              + StockKeys.IO_IMPL
              + " to have them used and renewed.");
    }
  }

  /** Only a regional host that Lakerail chose by itself may be left for the global one. */
  private void planFailover(Route route) {
    if (values.containsKey(StockKeys.URI)
        || ConnectSettings.ENDPOINT.value(values) != EndpointMode.AUTO
        || settings.isGlobal(route.uri())) {
      return;
    }
    failover.put(Failover.URI, ConnectSettings.GLOBAL_URI.value(values));
    if (route.resource().filter(resource -> resource.regions().size() > 1).isPresent()) {
      failover.put(Failover.REPLICATED, "true");
    }
  }

  public boolean vends() {
    return Vending.isOn(values);
  }

  private boolean renews() {
    String io = values.get(StockKeys.IO_IMPL);
    return STOCK_FILE_IO.equals(io)
        || Vending.FILE_IO.equals(io)
        || (resolves() && (vends() || storageUsesCatalogsKey()));
  }

  private boolean storageUsesCatalogsKey() {
    return ConnectSettings.STORAGE_CREDENTIALS.value(values)
            == ConnectSettings.StorageCredentials.CATALOG
        && (values.containsKey(StockKeys.KEY_PATH) || values.containsKey(StockKeys.KEY_JSON));
  }

  private boolean resolves() {
    return RESOLVING_FILE_IO.equals(values.get(StockKeys.IO_IMPL));
  }

  /** What the clients and FileIOs are made from. */
  public Map<String, String> running() {
    Map<String, String> running = new HashMap<>(values);
    running.keySet().removeAll(List.of(Failover.URI, Failover.REPLICATED));
    running.putAll(failover);
    if (renews()) {
      running.put(StockKeys.IO_IMPL, resolves() ? Vending.RESOLVING_FILE_IO : Vending.FILE_IO);
    }
    return running;
  }

  /** The properties with which stock Iceberg would reach the same catalog in the same way. */
  public Map<String, String> stock() {
    Map<String, String> stock = new TreeMap<>(values);
    stock.keySet().removeIf(key -> key.startsWith(KeySpelling.PREFIX));
    return stock;
  }

  public String source(String key) {
    return sources.getOrDefault(key, "");
  }

  public List<String> warnings() {
    return warnings;
  }

  /** Rows of key, value and source, with secrets masked. */
  List<List<String>> rows() {
    Map<String, List<String>> rows = new TreeMap<>();
    for (Setting<?> setting : settings.declared()) {
      setting
          .defaultText()
          .ifPresent(text -> rows.put(setting.key(), List.of(setting.key(), text, "default")));
    }
    values.forEach(
        (key, value) -> {
          String note =
              key.equals(StockKeys.IO_IMPL) && renews()
                  ? "; run inside Lakerail's renewing FileIO"
                  : "";
          rows.put(key, List.of(key, Secrets.shown(key, value), source(key) + note));
        });
    return rows.values().stream().collect(Collectors.toUnmodifiableList());
  }

  private void set(String key, String value, String source) {
    values.put(key, value);
    sources.put(key, source);
  }

  private void derive(String key, String value, String source) {
    if (!values.containsKey(key)) {
      set(key, value, source);
    }
  }
}
