package dev.lakerail.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.api.client.util.escape.PercentEscaper;
import com.google.auth.Credentials;
import com.google.cloud.storage.BlobId;
import com.google.cloud.storage.StorageException;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.iceberg.gcp.GCPProperties;
import org.apache.iceberg.shaded.org.apache.hc.client5.http.utils.URIUtils;
import org.apache.iceberg.shaded.org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.iceberg.shaded.org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.iceberg.shaded.org.apache.hc.core5.http.Header;
import org.apache.iceberg.shaded.org.apache.hc.core5.http.HttpEntity;
import org.apache.iceberg.shaded.org.apache.hc.core5.http.HttpHost;
import org.apache.iceberg.shaded.org.apache.hc.core5.http.io.entity.ByteArrayEntity;
import org.apache.iceberg.shaded.org.apache.hc.core5.http.io.entity.EntityUtils;
import org.apache.iceberg.shaded.org.apache.hc.core5.http.message.BasicClassicHttpRequest;

/**
 * The three requests that scans and clean-ups make by the thousand, signed by Google's auth
 * library. Google's storage client keeps only five idle connections, so it would open a new one for
 * most of them, and it takes about three times the CPU time for each.
 *
 * <p>Every failure is a {@link StorageException}. Thread-safe.
 */
final class PooledRequests {
  private static final PercentEscaper ESCAPER = new PercentEscaper("-_.~");
  private static final Pattern MESSAGE =
      Pattern.compile("\"message\": *\"((?:[^\"\\\\]++|\\\\.)*+)\"");
  private static final Pattern CHECKSUM = Pattern.compile("crc32c=([A-Za-z0-9+/]{6}==)");

  private final URI root;
  private final HttpHost host;
  private final Supplier<Optional<Credentials>> credentials;
  private final Map<String, String> properties;

  /**
   * @param root the API's URL, which ends in a slash
   * @param credentials empty if the requests are not signed
   * @param properties those of the FileIO
   */
  PooledRequests(
      URI root, Supplier<Optional<Credentials>> credentials, Map<String, String> properties) {
    this.root = root;
    // Unlike URI itself, this accepts an underscore, which a container's name may have.
    this.host = URIUtils.extractHost(root);
    this.credentials = credentials;
    this.properties = properties;
  }

  byte[] read(BlobId object) {
    ClassicHttpRequest request =
        request("GET", "download/" + objectPath(object, Map.of("alt", "media")));
    String key = properties.get(GCPProperties.GCS_DECRYPTION_KEY);
    if (key != null) {
      byte[] hash = DigestUtils.sha256(Base64.getDecoder().decode(key));
      request.setHeader("x-goog-encryption-algorithm", "AES256");
      request.setHeader("x-goog-encryption-key", key);
      request.setHeader("x-goog-encryption-key-sha256", Base64.getEncoder().encodeToString(hash));
    }
    return send(request);
  }

  /** One page of a listing, as JSON. */
  byte[] list(String bucket, Map<String, String> parameters) {
    return send(request("GET", objectsPath(bucket) + query(parameters)));
  }

  String batch(String contentType, String body) {
    ClassicHttpRequest request = request("POST", "batch/storage/v1");
    request.setHeader("Content-Type", contentType);
    request.setEntity(new ByteArrayEntity(body.getBytes(UTF_8), null));
    return new String(send(request), UTF_8);
  }

  /** The path and query of a request for one object, with no slash in front. */
  String objectPath(BlobId object, Map<String, String> parameters) {
    return objectsPath(object.getBucket())
        + "/"
        + ESCAPER.escape(object.getName())
        + query(parameters);
  }

  private static String objectsPath(String bucket) {
    return "storage/v1/b/" + ESCAPER.escape(bucket) + "/o";
  }

  private String query(Map<String, String> parameters) {
    Map<String, String> all = new LinkedHashMap<>(parameters);
    all.computeIfAbsent("userProject", unused -> properties.get(GCPProperties.GCS_USER_PROJECT));
    StringJoiner query = new StringJoiner("&", "?", "").setEmptyValue("");
    all.forEach((name, value) -> query.add(name + "=" + ESCAPER.escape(value)));
    return query.toString();
  }

  /** Answers a 401. False if there is no new token to be had. */
  boolean renewToken() {
    try {
      Credentials signer = credentials.get().orElse(null);
      if (signer != null) {
        signer.refresh();
      }
      return signer != null;
    } catch (IOException | RuntimeException noNewToken) {
      return false;
    }
  }

  private ClassicHttpRequest request(String method, String path) {
    return new BasicClassicHttpRequest(method, host, root.getRawPath() + path);
  }

  private byte[] send(ClassicHttpRequest request) {
    try {
      return sendOnce(request);
    } catch (StorageException e) {
      if (e.getCode() == 401 && renewToken()) {
        return sendOnce(request);
      }
      throw e;
    }
  }

  private byte[] sendOnce(ClassicHttpRequest request) {
    try {
      Credentials signer = credentials.get().orElse(null);
      if (signer != null) {
        signer
            .getRequestMetadata(root)
            .forEach((name, values) -> request.setHeader(name, String.join(",", values)));
      }
      return StorageConnections.CLIENT.execute(host, request, PooledRequests::body);
    } catch (IOException e) {
      throw new StorageException(e);
    }
  }

  private static byte[] body(ClassicHttpResponse response) throws IOException {
    HttpEntity entity = response.getEntity();
    byte[] body = entity == null ? new byte[0] : EntityUtils.toByteArray(entity);
    if (response.getCode() != 200) {
      // A download's error is plain text, and a proxy's may be anything.
      String text = new String(body, UTF_8);
      throw new StorageException(response.getCode(), message(text).orElse(text));
    }
    requireChecksum(response, body);
    return body;
  }

  /** The message of an error in JSON. */
  static Optional<String> message(String answer) {
    Matcher message = MESSAGE.matcher(answer);
    return message.find() ? Optional.of(message.group(1)) : Optional.empty();
  }

  /** An object that is stored gzipped comes unpacked, with the checksum of what is stored. */
  private static void requireChecksum(ClassicHttpResponse response, byte[] body)
      throws IOException {
    Header encoding = response.getFirstHeader("x-goog-stored-content-encoding");
    if (encoding != null && encoding.getValue().equalsIgnoreCase("gzip")) {
      return;
    }
    for (Header hashes : response.getHeaders("x-goog-hash")) {
      Matcher expected = CHECKSUM.matcher(hashes.getValue());
      if (expected.find()) {
        CRC32C actual = new CRC32C();
        actual.update(body);
        if (ByteBuffer.wrap(Base64.getDecoder().decode(expected.group(1))).getInt()
            != (int) actual.getValue()) {
          throw new IOException("The download does not match the object's checksum");
        }
      }
    }
  }
}
