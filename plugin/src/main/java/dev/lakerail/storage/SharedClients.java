package dev.lakerail.storage;

import com.google.api.client.http.GenericUrl;
import com.google.api.client.http.HttpRequest;
import com.google.auth.Credentials;
import com.google.auth.http.HttpCredentialsAdapter;
import com.google.cloud.NoCredentials;
import com.google.cloud.storage.Storage;
import com.google.cloud.storage.StorageException;
import com.google.cloud.storage.StorageOptions;
import com.google.cloud.storage.spi.v1.StorageRpc;
import dev.lakerail.auth.GoogleKeys;
import dev.lakerail.common.JvmCaches;
import dev.lakerail.config.ConnectSettings;
import dev.lakerail.config.ConnectSettings.StorageCredentials;
import dev.lakerail.rest.CredentialsRoute;
import dev.lakerail.rest.Vending;
import java.io.IOException;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.iceberg.gcp.GCPProperties;
import org.apache.iceberg.gcp.gcs.GCSFileIO;
import org.apache.iceberg.relocated.com.google.common.base.Suppliers;
import org.apache.iceberg.shaded.com.github.benmanes.caffeine.cache.Cache;

/**
 * The JVM's storage clients. An executor gets a new copy of a table's FileIO with every query and
 * micro-batch; all of them share one client and one token here, and so one renewal.
 */
final class SharedClients {
  private static final List<String> OWN_AUTH_KEYS =
      List.of(
          GCPProperties.GCS_OAUTH2_TOKEN,
          GCPProperties.GCS_NO_AUTH,
          "gcs.impersonate.service-account");

  // Equal properties don't prove one identity, since a key file can be replaced under its path. So
  // the keys of these two caches also say who the caller is.
  private static final Cache<List<Object>, GCSFileIO> CALLERS = JvmCaches.whileUsed(256);
  private static final Map<List<Object>, VendedClient> TABLES = JvmCaches.mostRecent(1024);

  private static final Cache<Map<String, String>, URI> ROOT_URLS = JvmCaches.whileUsed(256);
  private static final Cache<Storage, Optional<Credentials>> SIGNERS = JvmCaches.whileUsed(256);

  private SharedClients() {}

  static GCSFileIO asCaller(Map<String, String> properties) {
    boolean ownKey = usesCatalogKey(properties);
    return CALLERS.get(
        List.of(Map.copyOf(properties), ownKey ? GoogleKeys.fingerprint(properties) : ""),
        unused -> {
          if (ownKey) {
            return signedBy(GoogleKeys.forStorage(properties), properties);
          }
          String pasted = properties.get(GCPProperties.GCS_OAUTH2_TOKEN);
          if (pasted != null
              && !properties.containsKey(GCPProperties.GCS_OAUTH2_REFRESH_CREDENTIALS_ENDPOINT)) {
            return signedBy(new PastedToken(pasted), properties);
          }
          GCSFileIO stock = new GCSFileIO();
          stock.initialize(properties);
          return stock;
        });
  }

  private static boolean usesCatalogKey(Map<String, String> properties) {
    return GoogleKeys.hasKey(properties)
        && ConnectSettings.STORAGE_CREDENTIALS
            .find(properties)
            .filter(StorageCredentials.CATALOG::equals)
            .isPresent()
        && OWN_AUTH_KEYS.stream()
            .allMatch(key -> properties.getOrDefault(key, "false").equals("false"));
  }

  static GCSFileIO vended(Map<String, String> properties, Map<String, String> credential) {
    return table(Map.copyOf(properties), credential).io.get();
  }

  static PooledRequests vendedRequests(
      Map<String, String> properties, Map<String, String> credential) {
    Map<String, String> catalog = Map.copyOf(properties);
    URI root =
        ROOT_URLS.get(catalog, unused -> rootOf(newClient(NoCredentials.getInstance(), catalog)));
    Credentials token = table(catalog, credential).credentials;
    return new PooledRequests(root, () -> Optional.of(token), catalog);
  }

  /** Requests to this client's host, with its token. */
  static PooledRequests requestsOf(Storage client, Map<String, String> properties) {
    return new PooledRequests(
        rootOf(client), () -> SIGNERS.get(client, SharedClients::signerOf), properties);
  }

  private static URI rootOf(Storage client) {
    return URI.create(generated(client).getRootUrl());
  }

  /**
   * The credentials that sign a client's own requests, which only such a request leads to. Its
   * options would give a copy, and that would fetch a second token. Empty for {@code gcs.no-auth}.
   */
  private static Optional<Credentials> signerOf(Storage client) {
    try {
      HttpRequest neverSent =
          generated(client).getRequestFactory().buildGetRequest(new GenericUrl(rootOf(client)));
      return Optional.ofNullable(
              (HttpCredentialsAdapter) neverSent.getUnsuccessfulResponseHandler())
          .map(HttpCredentialsAdapter::getCredentials);
    } catch (IOException e) {
      throw new StorageException(e);
    }
  }

  /**
   * The generated JSON client inside a storage client. The two share one token, whereas each
   * request factory that is built from a client's options fetches its own.
   */
  static com.google.api.services.storage.Storage generated(Storage client) {
    return ((StorageRpc) client.getOptions().getRpc()).getStorage();
  }

  private static VendedClient table(Map<String, String> catalog, Map<String, String> credential) {
    Token token = new Token(credential);
    // A credential that did not pass through Vending has no route, so only its token identifies it.
    String route = credential.getOrDefault(Vending.ROUTE, "");
    VendedClient client =
        TABLES.computeIfAbsent(
            List.of(
                catalog,
                credential.getOrDefault(Vending.HOLDER, ""),
                route,
                route.isEmpty() ? token.value() : token.covers()),
            unused -> new VendedClient(catalog, route, token));
    client.credentials.offer(token);
    return client;
  }

  private static GCSFileIO signedBy(Credentials credentials, Map<String, String> properties) {
    Storage storage = newClient(credentials, properties);
    GCSFileIO io = new GCSFileIO(() -> storage);
    io.initialize(unsigned(properties));
    return io;
  }

  private static Storage newClient(Credentials credentials, Map<String, String> properties) {
    GCPProperties gcp = new GCPProperties(unsigned(properties));
    StorageOptions.Builder options = StorageOptions.newBuilder();
    options.setCredentials(credentials);
    gcp.projectId().ifPresent(options::setProjectId);
    gcp.clientLibToken().ifPresent(options::setClientLibToken);
    gcp.serviceHost().ifPresent(options::setHost);
    return options.build().getService();
  }

  private static Map<String, String> unsigned(Map<String, String> properties) {
    Map<String, String> unsigned = new HashMap<>(properties);
    unsigned.keySet().removeAll(OWN_AUTH_KEYS);
    // From Iceberg 1.11 this reads through a second client, which would not get these credentials.
    unsigned.remove("gcs.analytics-core.enabled");
    return unsigned;
  }

  private static final class VendedClient {
    private final RenewingCredentials credentials;
    private final Supplier<GCSFileIO> io;

    VendedClient(Map<String, String> properties, String route, Token first) {
      boolean renews =
          !route.isEmpty() && new GCPProperties(properties).oauth2RefreshCredentialsEnabled();
      this.credentials =
          new RenewingCredentials(
              first,
              () -> {
                if (!renews) {
                  throw new IllegalStateException(
                      "renewal is switched off by "
                          + GCPProperties.GCS_OAUTH2_REFRESH_CREDENTIALS_ENABLED);
                }
                return first
                    .successorAmong(
                        CredentialsRoute.fetch(
                            properties, route, tokens -> first.successorAmong(tokens).isPresent()))
                    .orElseThrow(Token.TableReplacedException::new);
              },
              System::currentTimeMillis);
      this.io = Suppliers.memoize(() -> signedBy(credentials, properties));
    }
  }
}
