package dev.lakerail.connect;

import dev.lakerail.auth.Identity;
import dev.lakerail.common.Time;
import dev.lakerail.config.CatalogSettings;
import dev.lakerail.config.ConnectSettings;
import dev.lakerail.config.StockKeys;
import dev.lakerail.config.Warehouse;
import dev.lakerail.rest.CatalogResource;
import dev.lakerail.rest.Route;
import dev.lakerail.rest.Route.Status;
import dev.lakerail.rest.RouteFinder;
import dev.lakerail.rest.ServiceClient;
import dev.lakerail.rest.Transport;
import dev.lakerail.rest.Vending;
import dev.lakerail.service.ForwardingCatalog;
import dev.lakerail.service.Service;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.rest.Endpoint;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.rest.responses.ConfigResponse;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An open catalog. It starts no thread, so a session that never closes it leaks none. */
public final class Connection {
  private static final Logger LOG = LoggerFactory.getLogger(Connection.class);

  private final EffectiveSettings effective;
  private final Warehouse warehouse;
  private final ServiceClient client;
  private final Service service;
  private final Time clock;
  private final ForwardingCatalog catalog;

  /**
   * Finds the endpoint and opens the catalog there.
   *
   * @param hadoopConf for a FileIO that needs Hadoop's configuration
   */
  public static Connection open(CatalogSettings settings, @Nullable Object hadoopConf) {
    Identity identity = Identity.of(settings.properties());
    EffectiveSettings effective = new EffectiveSettings(settings, identity);
    String name = settings.catalogName();
    Route route;
    try {
      route = new RouteFinder(settings, effective.running(), identity).recentOrFind();
      effective.follow(route);
    } finally {
      // A misspelt key may be the reason why the catalog can't start.
      effective.warnings().forEach(warning -> LOG.warn("Catalog {}: {}", name, warning));
    }

    if (route.status() == Status.FALLBACK) {
      LOG.warn("Catalog {} uses {}: {}.", name, route.uri(), route.why());
    } else {
      LOG.info("Catalog {} uses {}: {}.", name, route.uri(), route.why());
    }
    return new Connection(settings, identity, effective, route, hadoopConf);
  }

  public Connection(
      CatalogSettings settings,
      Identity identity,
      EffectiveSettings effective,
      Route route,
      @Nullable Object hadoopConf) {
    Map<String, String> properties = effective.running();
    this.effective = effective;
    this.warehouse =
        settings
            .warehouse()
            .completedBy(route.resource().flatMap(CatalogResource::name).orElse(""))
            .completedBy(properties.getOrDefault(StockKeys.PREFIX, ""));

    Transport transport = new Transport(properties, identity);
    this.clock = transport.clock();
    this.client =
        new ServiceClient(
            transport, new Vending(properties, identity), route.status() != Status.UNVERIFIED);
    this.service =
        new RestService(
            client,
            properties,
            hadoopConf,
            key(settings, identity, properties),
            identity.principal(),
            warehouse,
            route.resource().filter(CatalogResource::isFederated).isPresent());

    ConfigResponse config =
        ConfigResponse.builder().withOverrides(properties).withEndpoints(endpoints(route)).build();
    RESTClient icebergClient = IcebergClient.over(client, config);
    RESTCatalog rest = new RESTCatalog(unused -> icebergClient);
    rest.setConf(hadoopConf);
    Map<String, String> unsigned = new HashMap<>(properties);
    // Iceberg must not sign requests, because the transport does. The config's overrides restore
    // the real auth type for the FileIOs.
    unsigned.put(StockKeys.AUTH_TYPE, "none");
    rest.initialize(settings.catalogName(), unsigned);
    this.catalog = new ServiceCatalog(rest, service, transport, config.endpoints());
  }

  private static List<Endpoint> endpoints(Route route) {
    List<Endpoint> endpoints = new ArrayList<>(route.config().endpoints());
    if (route.status() == Status.UNVERIFIED) {
      // Only a 404's body tells a missing table from a wrong region, and HEAD gets none.
      endpoints.removeIf(endpoint -> endpoint.httpMethod().equals("HEAD"));
    }
    return endpoints;
  }

  private static String key(
      CatalogSettings settings, Identity identity, Map<String, String> properties) {
    String uri =
        ConnectSettings.EXPLICIT_URI
            .find(settings.properties())
            .orElse(ConnectSettings.GLOBAL_URI.value(properties));
    // All of Google's hosts are one service.
    String service = uri.matches("https://[^/]+\\.googleapis\\.com/.*") ? "googleapis.com" : uri;
    return String.join(
        " ",
        service,
        properties.getOrDefault(StockKeys.PREFIX, settings.warehouse().toString()),
        identity.fingerprint());
  }

  /** The catalog under the service's names. Closing it closes the connection. */
  public ForwardingCatalog catalog() {
    return catalog;
  }

  public Service service() {
    return service;
  }

  /** The effective properties under their stock keys. They may hold secrets. */
  public Map<String, String> properties() {
    return Collections.unmodifiableMap(effective.stock());
  }

  /** Rows of key, value and source, sorted by key, with secrets masked. */
  public List<List<String>> describe() {
    return effective.rows();
  }

  /** The time, held against the service's clock. */
  public Time clock() {
    return clock;
  }

  public Warehouse warehouse() {
    return warehouse;
  }

  public ServiceClient client() {
    return client;
  }
}
