package dev.lakerail.storage;

import java.io.IOException;
import java.net.Socket;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.shaded.org.apache.hc.client5.http.config.ConnectionConfig;
import org.apache.iceberg.shaded.org.apache.hc.client5.http.config.RequestConfig;
import org.apache.iceberg.shaded.org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.iceberg.shaded.org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.iceberg.shaded.org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.iceberg.shaded.org.apache.hc.client5.http.io.ManagedHttpClientConnection;
import org.apache.iceberg.shaded.org.apache.hc.core5.http.config.Http1Config;
import org.apache.iceberg.shaded.org.apache.hc.core5.http.impl.io.DefaultBHttpClientConnection;
import org.apache.iceberg.shaded.org.apache.hc.core5.http.impl.io.SocketHolder;
import org.apache.iceberg.shaded.org.apache.hc.core5.util.TimeValue;
import org.jspecify.annotations.Nullable;

/**
 * The JVM's open connections to Cloud Storage. Like Google's client, they use the JVM's proxy and
 * trust store, and time out after 20 seconds.
 */
final class StorageConnections {
  private static final int MOST_OPEN = 256;
  private static final int TIMEOUT_SECONDS = 20;

  /** A firewall forgets an idle connection silently, and its next request would time out. */
  private static final TimeValue LONGEST_IDLE = TimeValue.ofSeconds(30);

  static final CloseableHttpClient CLIENT = newClient();

  private StorageConnections() {}

  /** It repeats no request, since its callers have their own back-off. */
  static CloseableHttpClient newClient() {
    return HttpClients.custom()
        .useSystemProperties()
        .setConnectionManager(
            PoolingHttpClientConnectionManagerBuilder.create()
                .useSystemProperties()
                .setConnectionFactory(UnloggedConnection::new)
                .setMaxConnTotal(MOST_OPEN)
                .setMaxConnPerRoute(MOST_OPEN)
                .setDefaultConnectionConfig(
                    ConnectionConfig.custom()
                        .setConnectTimeout(TIMEOUT_SECONDS, TimeUnit.SECONDS)
                        .setSocketTimeout(TIMEOUT_SECONDS, TimeUnit.SECONDS)
                        .build())
                .build())
        .setDefaultRequestConfig(
            RequestConfig.custom()
                .setConnectionKeepAlive(LONGEST_IDLE)
                .setProtocolUpgradeEnabled(false)
                .build())
        .disableAutomaticRetries()
        .disableRedirectHandling()
        .disableContentCompression()
        .disableCookieManagement()
        .disableConnectionState()
        .build();
  }

  /** The library's own connections write tokens, keys and files to the log at DEBUG. */
  private static final class UnloggedConnection extends DefaultBHttpClientConnection
      implements ManagedHttpClientConnection {
    UnloggedConnection(@Nullable Socket socket) throws IOException {
      super(Http1Config.DEFAULT);
      if (socket != null) {
        bind(socket);
      }
    }

    @Override
    public @Nullable Socket getSocket() {
      SocketHolder holder = getSocketHolder();
      return holder == null ? null : holder.getSocket();
    }

    @Override
    public void passivate() {}

    @Override
    public void activate() {}
  }
}
