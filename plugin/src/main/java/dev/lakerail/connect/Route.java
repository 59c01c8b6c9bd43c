package dev.lakerail.connect;

import java.util.Optional;
import org.apache.iceberg.rest.responses.ConfigResponse;

/** The endpoint that a catalog's requests go to, and what the service said on the way there. */
final class Route {
  private final String uri;
  private final String why;
  private final ConfigResponse config;
  private final Optional<CatalogResource> resource;
  private final Standing standing;

  /** How far the endpoint is what was wanted. */
  enum Standing {
    /** It has the catalog. */
    PROVEN,
    /** It is the global one, in place of a regional one that should have answered. */
    FALLBACK,
    /** The caller may not ask what would show that it has the catalog. */
    UNPROVEN
  }

  Route(
      String uri,
      String why,
      ConfigResponse config,
      Optional<CatalogResource> resource,
      Standing standing) {
    this.uri = uri;
    this.why = why;
    this.config = config;
    this.resource = resource;
    this.standing = standing;
  }

  Route with(ConfigResponse newer) {
    return new Route(uri, why, newer, resource, standing);
  }

  String uri() {
    return uri;
  }

  String why() {
    return why;
  }

  ConfigResponse config() {
    return config;
  }

  Optional<CatalogResource> resource() {
    return resource;
  }

  Standing standing() {
    return standing;
  }
}
