package dev.lakerail.connect;

/** The properties of stock Iceberg that Lakerail reads or derives. */
final class StockKeys {
  static final String TYPE = "type";
  static final String CATALOG_IMPL = "catalog-impl";
  static final String URI = "uri";
  static final String PREFIX = "prefix";
  static final String IO_IMPL = "io-impl";
  static final String AUTH_TYPE = "rest.auth.type";
  static final String TOKEN = "token";
  static final String CREDENTIAL = "credential";
  static final String KEY_PATH = "gcp.auth.credentials-path";
  static final String KEY_JSON = "gcp.auth.credentials-json";
  static final String SCOPES = "gcp.auth.scopes";
  static final String HEADER_PREFIX = "header.";
  static final String AUTHORIZATION_HEADER = "header.Authorization";
  static final String BILLING_HEADER = "header.x-goog-user-project";
  static final String DELEGATION_HEADER = "header.X-Iceberg-Access-Delegation";
  static final String REFRESH_ENDPOINT = "gcs.oauth2.refresh-credentials-endpoint";
  static final String METRICS_REPORTING = "rest-metrics-reporting-enabled";
  static final String CATALOG_PURGE = "rest-catalog-purge";
  static final String MAX_RETRIES = "rest.client.max-retries";
  static final String CONNECT_TIMEOUT = "rest.client.connection-timeout-ms";
  static final String SOCKET_TIMEOUT = "rest.client.socket-timeout-ms";

  private StockKeys() {}
}
