package dev.lakerail.storage;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.lakerail.common.Parallel;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.TrustManagerFactory;
import org.apache.iceberg.shaded.org.apache.hc.client5.http.classic.methods.HttpGet;
import org.apache.iceberg.shaded.org.apache.hc.client5.http.impl.classic.BasicHttpClientResponseHandler;
import org.apache.iceberg.shaded.org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.Appender;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.WriterAppender;
import org.apache.logging.log4j.core.config.Configurator;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The live service speaks TLS, often behind a proxy, and the emulator does neither. */
@Timeout(60)
class StorageConnectionsTest {
  private static final String PASSWORD = "password";
  private static final String TOKEN = "secret-token";

  private static SSLContext usualTrust;
  private static SSLContext ownTrust;
  private static HttpsServer server;
  private final ProxySelector usualProxies = ProxySelector.getDefault();

  /** The server answers with the client's port, which tells one connection from another. */
  @BeforeAll
  static void start(@TempDir Path folder) throws Exception {
    usualTrust = SSLContext.getDefault();
    ownTrust = selfSigned(folder.resolve("keys.p12"));
    server = HttpsServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    server.setHttpsConfigurator(new HttpsConfigurator(ownTrust));
    server.createContext(
        "/",
        exchange -> {
          String port = Integer.toString(exchange.getRemoteAddress().getPort());
          exchange.sendResponseHeaders(200, port.length());
          exchange.getResponseBody().write(port.getBytes(US_ASCII));
          exchange.close();
        });
    server.start();
  }

  @AfterEach
  void restoreTheJvm() {
    SSLContext.setDefault(usualTrust);
    ProxySelector.setDefault(usualProxies);
  }

  @AfterAll
  static void stop() {
    server.stop(0);
  }

  @Test
  void oneHandshakeServesManyRequests() throws IOException {
    SSLContext.setDefault(ownTrust);
    try (CloseableHttpClient client = StorageConnections.newClient()) {
      assertThat(get(client, "127.0.0.1")).isEqualTo(get(client, "127.0.0.1"));
    }
  }

  @Test
  void certificateMustBeTrustedAndForThisHost() throws IOException {
    try (CloseableHttpClient client = StorageConnections.newClient()) {
      assertThatThrownBy(() -> get(client, "127.0.0.1")).isInstanceOf(SSLException.class);
    }
    SSLContext.setDefault(ownTrust);
    try (CloseableHttpClient client = StorageConnections.newClient()) {
      assertThatThrownBy(() -> get(client, "localhost")).isInstanceOf(SSLException.class);
    }
  }

  @Test
  void goesThroughTheJvmsProxyWhichSeesNoToken() throws IOException {
    SSLContext.setDefault(ownTrust);
    try (ServerSocket proxy = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
      ProxySelector.setDefault(ProxySelector.of((InetSocketAddress) proxy.getLocalSocketAddress()));
      Future<List<String>> seen = Parallel.start(() -> tunnel(proxy));
      try (CloseableHttpClient client = StorageConnections.newClient()) {
        assertThat(get(client, "127.0.0.1")).isEqualTo(get(client, "127.0.0.1"));
      }

      assertThat(Parallel.join(seen))
          .startsWith("CONNECT 127.0.0.1:" + server.getAddress().getPort() + " HTTP/1.1")
          .noneMatch(line -> line.contains(TOKEN));
    }
  }

  @Test
  void debugLogHoldsNoToken() throws IOException {
    SSLContext.setDefault(ownTrust);
    StringWriter log = new StringWriter();
    Appender appender = WriterAppender.newBuilder().setName("debug").setTarget(log).build();
    appender.start();
    String library = "org.apache.iceberg.shaded.org.apache.hc";
    Configurator.setLevel(library, Level.DEBUG);
    Logger logger = (Logger) LogManager.getLogger(library);
    logger.addAppender(appender);
    logger.setAdditive(false);
    try (CloseableHttpClient client = StorageConnections.newClient()) {
      get(client, "127.0.0.1");
    } finally {
      logger.removeAppender(appender);
      Configurator.setLevel(library, Level.WARN);
    }

    assertThat(log.toString()).contains("127.0.0.1").doesNotContain(TOKEN);
  }

  private static String get(CloseableHttpClient client, String host) throws IOException {
    HttpGet request = new HttpGet("https://" + host + ":" + server.getAddress().getPort());
    request.setHeader("Authorization", "Bearer " + TOKEN);
    return client.execute(request, new BasicHttpClientResponseHandler());
  }

  /** Joins one client to the server until it leaves, and returns the lines of its CONNECT. */
  private static List<String> tunnel(ServerSocket proxy) throws IOException {
    List<String> lines = new ArrayList<>();
    try (Socket client = proxy.accept();
        Socket target = new Socket(Proxy.NO_PROXY)) {
      BufferedReader in =
          new BufferedReader(new InputStreamReader(client.getInputStream(), US_ASCII));
      for (String line = in.readLine(); !line.isEmpty(); line = in.readLine()) {
        lines.add(line);
      }
      target.connect(server.getAddress());
      client.getOutputStream().write("HTTP/1.1 200 OK\r\n\r\n".getBytes(US_ASCII));
      Parallel.start(() -> target.getInputStream().transferTo(client.getOutputStream()));
      client.getInputStream().transferTo(target.getOutputStream());
    } catch (SocketException left) {
      // A client may reset a connection as it closes it.
    }
    return lines;
  }

  private static SSLContext selfSigned(Path file) throws Exception {
    List<String> keytool = new ArrayList<>();
    keytool.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
    keytool.addAll(List.of("-genkeypair", "-keyalg", "EC", "-dname", "CN=storage"));
    keytool.addAll(List.of("-ext", "san=ip:127.0.0.1", "-storepass", PASSWORD));
    keytool.addAll(List.of("-keystore", file.toString()));
    assertThat(new ProcessBuilder(keytool).start().waitFor()).isZero();

    KeyStore store = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
    KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
    keys.init(store, PASSWORD.toCharArray());
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(store);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
    return context;
  }
}
