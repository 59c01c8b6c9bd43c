package dev.lakerail.rest;

import dev.lakerail.auth.Identity;
import dev.lakerail.config.ConnectSettings;
import dev.lakerail.config.StockKeys;
import dev.lakerail.config.Warehouse;
import java.io.Closeable;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.rest.ErrorHandlers;
import org.apache.iceberg.rest.RESTResponse;
import org.apache.iceberg.rest.ResourcePaths;
import org.apache.iceberg.rest.responses.ConfigResponse;
import org.apache.iceberg.rest.responses.ListNamespacesResponse;
import org.jspecify.annotations.Nullable;

/**
 * The requests that a catalog makes to one host when it starts. A failure is a {@link
 * RequestFailure}.
 */
final class Host implements Closeable {
  /** A fallback may cost two seconds in all, including the time to close the connection. */
  private static final Duration FIRST_ANSWER_TIMEOUT = Duration.ofMillis(1900);

  private static final Call CONFIG = Call.get(ResourcePaths.config());

  private final Map<String, String> properties;
  private final Warehouse warehouse;
  private final Transport transport;
  private boolean failFast;
  private @Nullable CatalogResource resource;

  Host(String uri, Map<String, String> catalogProperties, Identity identity) {
    this.properties = new HashMap<>(Timeouts.bounded(catalogProperties));
    properties.put(StockKeys.URI, uri);
    // The mode is not known yet, and only table calls need the header.
    properties.remove(StockKeys.DELEGATION_HEADER);
    this.warehouse = ConnectSettings.WAREHOUSE.value(properties);
    this.transport = new Transport(properties, identity);
  }

  /** Gives the host little time for its first answer, since there is another to fall back on. */
  Host failFast() {
    failFast = true;
    return this;
  }

  String uri() {
    return transport.uri();
  }

  ConfigResponse config() {
    return get(CONFIG, Map.of("warehouse", warehouse.toString()), ConfigResponse.class);
  }

  /** The answer to the lookup in {@link #verifyCatalog}. */
  Optional<CatalogResource> resource() {
    return Optional.ofNullable(resource);
  }

  /**
   * Makes sure that this host has the catalog, which the config request doesn't show.
   *
   * @return false if the caller may not ask
   * @throws RequestFailure with status 404 if it hasn't
   */
  boolean verifyCatalog(ConfigResponse config) {
    Map<String, String> merged = config.merge(properties);
    Warehouse named = warehouse.completedBy(merged.getOrDefault(StockKeys.PREFIX, ""));
    RequestFailure missing = null;
    if (named.resourceName().isPresent()) {
      try {
        resource =
            get(
                Call.get("extensions/" + named.resourceName().get()),
                Map.of(),
                CatalogResource.class);
        return true;
      } catch (RequestFailure failure) {
        // The lookup may not take a project number, or be missing from an older path.
        requireOneOf(failure, "400|403|404");
        missing = failure.status() == 404 && named.hasProjectId() ? failure : null;
      }
    }
    try {
      Call listing = Call.get(ResourcePaths.forCatalogProperties(merged).namespaces());
      get(listing, Map.of("pageSize", "1"), ListNamespacesResponse.class);
      return true;
    } catch (RequestFailure failure) {
      requireOneOf(failure, "403|404");
      if (missing == null && failure.status() == 403) {
        return false;
      }
      throw missing == null ? failure : missing;
    }
  }

  private static void requireOneOf(RequestFailure failure, String statuses) {
    if (!Integer.toString(failure.status()).matches(statuses)) {
      throw failure;
    }
  }

  RuntimeException explain(RequestFailure failure) {
    return transport.explainer().explain(CONFIG, failure, ErrorHandlers.defaultErrorHandler());
  }

  private <T extends RESTResponse> T get(Call call, Map<String, String> query, Class<T> type) {
    if (failFast) {
      failFast = false;
      try {
        return Timeouts.within(
            FIRST_ANSWER_TIMEOUT, () -> transport.once(transport.getting(call, query, type)));
      } catch (RequestFailure failure) {
        // An exhausted quota or an expired token does not mean that the host is unusable.
        requireOneOf(failure, "401|429");
      }
    }
    return transport.get(call, query, type);
  }

  @Override
  public void close() {
    transport.close();
  }
}
