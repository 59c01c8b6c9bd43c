package dev.lakerail.rest;

import dev.lakerail.auth.Identity;
import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.JvmCaches;
import dev.lakerail.config.CatalogSettings;
import dev.lakerail.config.ConnectSettings;
import dev.lakerail.config.ConnectSettings.EndpointMode;
import dev.lakerail.config.Secrets;
import dev.lakerail.rest.Route.Status;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.rest.responses.ConfigResponse;
import org.apache.iceberg.shaded.com.github.benmanes.caffeine.cache.Cache;

/** Chooses a catalog's endpoint, and makes sure that the catalog is there. */
public final class RouteFinder {
  // Lookups share a quota of as few as 75 a minute with the config request of every new session.
  private static final Cache<String, Route> RECENT = JvmCaches.lasting(Duration.ofMinutes(1), 256);

  private final CatalogSettings settings;
  private final Map<String, String> properties;
  private final Identity identity;

  /** {@code properties} are the settings' own, with the billing header. */
  public RouteFinder(CatalogSettings settings, Map<String, String> properties, Identity identity) {
    this.settings = settings;
    this.properties = properties;
    this.identity = identity;
  }

  /** Reuses a regional route that another session has just verified, with a config of its own. */
  public Route recentOrFind() {
    String key = Secrets.fingerprint(identity.fingerprint() + new TreeMap<>(properties));
    Route recent = RECENT.getIfPresent(key);
    if (recent != null) {
      try (Host host = host(recent.uri()).failFast()) {
        return recent.with(host.config());
      } catch (RequestFailure stale) {
        RECENT.invalidate(key);
      }
    }
    Route route = find();
    if (route.status() == Status.VERIFIED) {
      RECENT.put(key, route);
    }
    return route;
  }

  public Route find() {
    Optional<String> explicit = ConnectSettings.EXPLICIT_URI.find(properties);
    if (explicit.isPresent()) {
      return only(explicit.get(), "configured");
    }
    EndpointMode mode = ConnectSettings.ENDPOINT.value(properties);
    if (mode == EndpointMode.GLOBAL) {
      return only(globalUri(), "lakerail.endpoint is global");
    }
    Optional<String> region = settings.region();
    if (mode == EndpointMode.REGIONAL) {
      return only(regionalUri(region.orElseThrow()), "lakerail.endpoint is regional");
    }
    return region.isPresent() ? inStatedRegion(region.get()) : inFoundRegion();
  }

  private Route only(String uri, String why) {
    boolean global = settings.isGlobal(uri);
    try (Host host = host(uri)) {
      try {
        ConfigResponse config = host.config();
        // BigQuery's gateway has no lookup, and the global host has every dataset.
        boolean verified =
            (global && settings.warehouse().isBigQuery()) || host.verifyCatalog(config) || global;
        return new Route(
            uri, why, config, host.resource(), verified ? Status.VERIFIED : Status.UNVERIFIED);
      } catch (RequestFailure failure) {
        if (failure.status() == 404 && !global && !failure.serviceMessage().isEmpty()) {
          throw wrongRegion(
              uri
                  + " has no catalog "
                  + settings.warehouse()
                  + ": it is in another region, or doesn't exist.",
              "Correct "
                  + (why.equals("configured") ? "the region in uri" : "lakerail.location")
                  + ", or warehouse."
                  + (settings.warehouse().isBucket()
                      ? " A bucket of a bl:// catalog needs the form"
                          + " bl://projects/PROJECT/catalogs/CATALOG."
                      : ""));
        }
        throw host.explain(failure);
      }
    }
  }

  private Route inStatedRegion(String region) {
    String problem;
    try (Host host = host(regionalUri(region)).failFast()) {
      ConfigResponse config = host.config();
      if (host.verifyCatalog(config)) {
        return new Route(
            host.uri(),
            "the regional endpoint of " + region,
            config,
            host.resource(),
            Status.VERIFIED);
      }
      problem = "status 403";
    } catch (RequestFailure failure) {
      problem = failure.summary();
    }
    Route global = only(globalUri(), "");
    List<String> regions = global.resource().map(CatalogResource::regions).orElse(List.of());
    if (!regions.isEmpty() && !regions.contains(region)) {
      throw wrongRegion(
          "lakerail.location is "
              + region
              + ", but "
              + settings.warehouse()
              + " is in "
              + String.join(" and ", regions)
              + ".",
          "Remove lakerail.location, or set it to "
              + global.resource().flatMap(CatalogResource::homeRegion).orElse(regions.get(0))
              + ".");
    }
    return fallBack(global, region, problem);
  }

  private Route inFoundRegion() {
    Route global = only(globalUri(), "");
    Optional<String> home = global.resource().flatMap(CatalogResource::homeRegion);
    if (home.isEmpty() || !CatalogSettings.isSingleRegion(home.get())) {
      return new Route(
          global.uri(),
          "the global endpoint, as " + whyNoRegion(global, home),
          global.config(),
          global.resource(),
          Status.VERIFIED);
    }
    String region = home.get();
    try (Host host = host(regionalUri(region)).failFast()) {
      return host.verifyCatalog(global.config())
          ? new Route(
              host.uri(),
              "the regional endpoint of " + region + ", where the catalog is",
              global.config(),
              global.resource(),
              Status.VERIFIED)
          : fallBack(global, region, "status 403");
    } catch (RequestFailure failure) {
      return fallBack(global, region, failure.summary());
    }
  }

  private String whyNoRegion(Route global, Optional<String> home) {
    Optional<String> location = home.or(settings.warehouse()::location);
    if (location.isPresent()) {
      return location.get() + " has no regional one";
    }
    if (settings.warehouse().isBigQuery()) {
      return "the warehouse names no location";
    }
    return global.resource().isPresent()
        ? "the catalog has no primary region"
        : "the catalog's region could not be looked up; lakerail.location can name it";
  }

  private static Route fallBack(Route global, String region, String problem) {
    return new Route(
        global.uri(),
        "the global endpoint, as the regional one of "
            + region
            + " did not serve the catalog ("
            + problem
            + ")",
        global.config(),
        global.resource(),
        Status.FALLBACK);
  }

  private static RESTException wrongRegion(String cause, String fix) {
    return new RESTException("%s", ErrorCode.WRONG_REGION.explain(cause, fix));
  }

  private Host host(String uri) {
    return new Host(uri, properties, identity);
  }

  private String globalUri() {
    return ConnectSettings.GLOBAL_URI.value(properties);
  }

  private String regionalUri(String region) {
    return ConnectSettings.REGIONAL_URI
        .value(properties)
        .replace(ConnectSettings.LOCATION_SLOT, region);
  }
}
