package dev.lakerail.auth;

import com.google.auth.oauth2.GoogleCredentials;
import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.JvmCaches;
import dev.lakerail.config.Secrets;
import dev.lakerail.config.StockKeys;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.iceberg.shaded.com.github.benmanes.caffeine.cache.Cache;

/**
 * Loads the Google credentials that a catalog's properties name. Equal keys give one object in a
 * JVM, so that all sessions share one access token.
 */
public final class GoogleKeys {
  private static final String DEFAULT_SCOPE = "https://www.googleapis.com/auth/cloud-platform";
  private static final String DEFAULT_CREDENTIALS = "";
  private static final Cache<String, GoogleCredentials> LOADED = JvmCaches.whileUsed(256);

  private GoogleKeys() {}

  /** Whether the properties name a key, in place of the application default credentials. */
  public static boolean hasKey(Map<String, String> properties) {
    return !properties.getOrDefault(StockKeys.KEY_PATH, "").isEmpty()
        || !properties.getOrDefault(StockKeys.KEY_JSON, "").isEmpty();
  }

  /** The catalog's credentials, with the scopes that it was given. */
  static GoogleCredentials forCatalog(Map<String, String> properties) {
    return load(properties, properties.getOrDefault(StockKeys.SCOPES, DEFAULT_SCOPE));
  }

  /** The same credentials, with a scope that reaches Cloud Storage. */
  public static GoogleCredentials forStorage(Map<String, String> properties) {
    return load(properties, DEFAULT_SCOPE);
  }

  /** Tells one key from another, and holds no secret. */
  public static String fingerprint(Map<String, String> properties) {
    return Secrets.fingerprint(keyText(properties));
  }

  private static GoogleCredentials load(Map<String, String> properties, String scopes) {
    String key = keyText(properties);
    List<String> scopeList =
        Arrays.stream(scopes.split(","))
            .map(String::strip)
            .filter(scope -> !scope.isEmpty())
            .collect(Collectors.toList());
    return LOADED.get(
        Secrets.fingerprint(scopes + key),
        unused ->
            (hasKey(properties) ? parse(key, properties) : applicationDefault())
                .createScoped(scopeList));
  }

  private static String keyText(Map<String, String> properties) {
    String path = properties.getOrDefault(StockKeys.KEY_PATH, "");
    if (path.isEmpty()) {
      return properties.getOrDefault(StockKeys.KEY_JSON, DEFAULT_CREDENTIALS);
    }
    String text = read(path);
    if (text.isBlank()) {
      throw ErrorCode.CREDENTIALS_MISSING.failure(
          "The key file " + path + " is empty.",
          "Set "
              + StockKeys.KEY_PATH
              + " to a whole key, or remove it to use the default credentials.");
    }
    return text;
  }

  private static String read(String path) {
    try {
      return Files.readString(Path.of(path));
    } catch (IOException | InvalidPathException e) {
      // The cause would quote the path, which is sometimes a pasted key.
      throw ErrorCode.CREDENTIALS_MISSING.failure(
          "Cannot read the key file "
              + Secrets.shown(StockKeys.KEY_PATH, path)
              + " ("
              + e.getClass().getSimpleName()
              + ").",
          "Set "
              + StockKeys.KEY_PATH
              + " to a local file that the driver and every executor can read.");
    }
  }

  // Any kind of key is wanted here, as in stock Iceberg: it is the user's own configuration.
  @SuppressWarnings("deprecation")
  private static GoogleCredentials parse(String key, Map<String, String> properties) {
    try {
      return GoogleCredentials.fromStream(
          new ByteArrayInputStream(key.getBytes(StandardCharsets.UTF_8)));
    } catch (IOException | RuntimeException e) {
      // The parser's error may quote the key, so it is left out.
      String property =
          properties.getOrDefault(StockKeys.KEY_PATH, "").isEmpty()
              ? StockKeys.KEY_JSON
              : StockKeys.KEY_PATH;
      throw ErrorCode.CREDENTIALS_MISSING.failure(
          "What " + property + " gives is not a Google key in JSON.",
          "Set " + property + " to a whole, unedited key of a service account or a user.");
    }
  }

  private static GoogleCredentials applicationDefault() {
    try {
      return GoogleCredentials.getApplicationDefault();
    } catch (IOException | RuntimeException e) {
      String file = System.getenv("GOOGLE_APPLICATION_CREDENTIALS");
      throw ErrorCode.CREDENTIALS_MISSING.failure(
          file == null || file.isEmpty()
              ? "No Google credentials were found."
              : "GOOGLE_APPLICATION_CREDENTIALS names "
                  + Secrets.shown(StockKeys.KEY_PATH, file)
                  + ", which is no readable Google key.",
          "Run `gcloud auth application-default login`, or set "
              + StockKeys.KEY_PATH
              + " or GOOGLE_APPLICATION_CREDENTIALS to a key file.");
    }
  }
}
