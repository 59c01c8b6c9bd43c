package dev.lakerail.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.auth.Credentials;
import com.google.auth.oauth2.AccessToken;
import com.google.auth.oauth2.OAuth2Credentials;
import com.google.cloud.storage.BlobId;
import com.google.cloud.storage.StorageException;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What the emulator does not play: checksums, customers' keys, and answers that are cut short. */
class PooledRequestsTest {
  private static final BlobId OBJECT = BlobId.of("bucket", "t/a");

  /** The check value of CRC-32C is that of this text: E3069283. */
  private static final String CONTENT = "123456789";

  private static final String HASHES = "md5=JfnnlDI7RTiF9RgfG2JNCw==, crc32c=4waSgw==";

  private final List<HttpExchange> received = new CopyOnWriteArrayList<>();
  private final AtomicInteger tokens = new AtomicInteger();
  private volatile HttpHandler storage = exchange -> answer(exchange, 200, CONTENT);
  private HttpServer server;

  @BeforeEach
  void start() throws IOException {
    server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    server.createContext(
        "/",
        exchange -> {
          received.add(exchange);
          storage.handle(exchange);
        });
    server.start();
  }

  @AfterEach
  void stop() {
    server.stop(0);
  }

  @Test
  void namesStayText() {
    requests(Map.of("gcs.user-project", "a&b")).read(BlobId.of("bucket", "t/../é ?#%+\r\n"));

    assertThat(received.get(0).getRequestURI())
        .hasToString(
            "/root/download/storage/v1/b/bucket/o/t%2F..%2F%C3%A9%20%3F%23%25%2B%0D%0A"
                + "?alt=media&userProject=a%26b");
  }

  @Test
  void customersKeyGoesWithItsHash() {
    String zeros = "A".repeat(43) + "=";

    requests(Map.of("gcs.decryption-key", zeros)).read(OBJECT);

    assertThat(List.of("algorithm", "key", "key-sha256"))
        .map(name -> received.get(0).getRequestHeaders().getFirst("x-goog-encryption-" + name))
        .containsExactly("AES256", zeros, "Zmh6rfhivXdsj8GLjp+OIAiXFIVu4jOzkCpZHQ1fKSU=");
  }

  @Test
  void downloadMustMatchItsChecksumUnlessStorageHasUnpackedIt() {
    serve(CONTENT, "identity");
    assertThat(read()).isEqualTo(CONTENT);

    serve("123456780", "identity");
    assertThatThrownBy(this::read).hasMessageContaining("checksum").matches(this::isRetried);

    serve("unpacked", "gzip");
    assertThat(read()).isEqualTo("unpacked");
  }

  @Test
  void answerThatIsCutShortIsNoFile() {
    storage =
        exchange -> {
          exchange.sendResponseHeaders(200, 100);
          exchange.getResponseBody().write(new byte[10]);
          exchange.getResponseBody().flush();
          throw new IOException("This closes the connection.");
        };

    assertThatThrownBy(this::read).matches(this::isRetried);
  }

  @Test
  void refusedTokenIsRenewedOnce() {
    storage = exchange -> answer(exchange, 401, "{\"error\": {\"message\": \"Invalid token\"}}");

    assertThatThrownBy(this::read)
        .hasMessage("Invalid token")
        .hasFieldOrPropertyWithValue("code", 401);

    assertThat(received)
        .map(request -> request.getRequestHeaders().get("Authorization"))
        .containsExactly(List.of("Bearer token-1"), List.of("Bearer token-2"));
  }

  @Test
  void redirectIsNotFollowedWithTheToken() {
    storage =
        exchange -> {
          exchange.getResponseHeaders().add("Location", "/elsewhere");
          answer(exchange, 302, "Moved");
        };

    assertThatThrownBy(this::read).hasMessage("Moved").hasFieldOrPropertyWithValue("code", 302);
    assertThat(received).hasSize(1);
  }

  @Test
  void callersShareAConnectionButNoToken() {
    read();
    new PooledRequests(root(), Optional::empty, Map.of()).read(OBJECT);

    assertThat(received.get(1).getRemoteAddress()).isEqualTo(received.get(0).getRemoteAddress());
    assertThat(received.get(1).getRequestHeaders().getFirst("Authorization")).isNull();
  }

  /** The request ends at the test JVM's dead proxy. */
  @Test
  void hostMayHaveAnUnderscore() {
    PooledRequests requests =
        new PooledRequests(
            URI.create("http://my_storage.invalid:4443/"), Optional::empty, Map.of());

    assertThatThrownBy(() -> requests.read(OBJECT)).hasMessageContaining("127.0.0.1:9");
  }

  private boolean isRetried(Throwable failure) {
    return HttpStatus.isTransient(HttpStatus.of((StorageException) failure));
  }

  private void serve(String content, String storedEncoding) {
    storage =
        exchange -> {
          exchange.getResponseHeaders().add("x-goog-hash", HASHES);
          exchange.getResponseHeaders().add("x-goog-stored-content-encoding", storedEncoding);
          answer(exchange, 200, content);
        };
  }

  private String read() {
    return new String(requests(Map.of()).read(OBJECT), UTF_8);
  }

  private PooledRequests requests(Map<String, String> properties) {
    @SuppressWarnings("serial")
    Credentials credentials =
        new OAuth2Credentials() {
          @Override
          public AccessToken refreshAccessToken() {
            return new AccessToken("token-" + tokens.incrementAndGet(), null);
          }
        };
    return new PooledRequests(root(), () -> Optional.of(credentials), properties);
  }

  private URI root() {
    return URI.create("http://127.0.0.1:" + server.getAddress().getPort() + "/root/");
  }

  private static void answer(HttpExchange exchange, int status, String body) throws IOException {
    exchange.sendResponseHeaders(status, body.length());
    exchange.getResponseBody().write(body.getBytes(UTF_8));
    exchange.close();
  }
}
