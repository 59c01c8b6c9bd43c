package dev.lakerail.emulator;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A service account or a user, and what it may do.
 *
 * <p>A resource is {@link Project#resource()}, one of {@link EmulatedCatalog#resource()} and its
 * overloads, or {@code gs://BUCKET}. A grant holds for everything inside its resource.
 */
public final class Identity {
  /** The resource that holds all others. */
  static final String EVERYTHING = "";

  private final Emulator emulator;
  private final String email;
  private final boolean user;
  private final String project;
  private final Map<String, Set<String>> grants = new ConcurrentHashMap<>();
  volatile Duration tokenLife = Duration.ofHours(1);
  volatile boolean disabled;
  private @Nullable Path keyFile;

  Identity(Emulator emulator, String email, String project) {
    this.emulator = emulator;
    this.email = email;
    this.user = !email.endsWith(".gserviceaccount.com");
    this.project = project;
  }

  public String email() {
    return email;
  }

  public Identity grant(Role role, String resource) {
    role.permissions().forEach(permission -> grant(permission, resource));
    return this;
  }

  /** Grants one permission, such as {@code biglake.tables.register}, as a custom role would. */
  public Identity grant(String permission, String resource) {
    grants.computeIfAbsent(resource, key -> ConcurrentHashMap.newKeySet()).add(permission);
    return this;
  }

  /** Takes back what was granted on exactly this resource. */
  public Identity revoke(Role role, String resource) {
    role.permissions().forEach(permission -> revoke(permission, resource));
    return this;
  }

  public Identity revoke(String permission, String resource) {
    Set<String> held = grants.get(resource);
    if (held != null) {
      held.remove(permission);
    }
    return this;
  }

  /** The life of the OAuth tokens that it gets from now on; an hour at first. */
  public Identity tokenLife(Duration life) {
    tokenLife = life;
    return this;
  }

  /** A disabled identity gets {@code invalid_grant} for a new token, and 401 with an old one. */
  public Identity disabled(boolean value) {
    disabled = value;
    return this;
  }

  /** A bearer token that never expires. */
  public String accessToken() {
    return emulator.tokens().issue(new Bearer(this, Long.MAX_VALUE));
  }

  /** Makes any text a bearer token of this identity that never expires. */
  public Identity acceptToken(String token) {
    emulator.tokens().accept(token, this);
    return this;
  }

  /** A credentials file for Google's auth library, deleted when the emulator closes. */
  public synchronized Path keyFile() {
    if (keyFile == null) {
      keyFile =
          writeKeyFile(emulator.folder().resolve(email.replaceAll("[^\\w.@-]", "_") + ".json"));
    }
    return keyFile;
  }

  Path writeKeyFile(Path file) {
    try {
      return Files.write(file, Wire.bytes(user ? userKey() : serviceAccountKey()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  boolean isUser() {
    return user;
  }

  /** A service account's own project, or a user's quota project; empty for none. */
  String project() {
    return project;
  }

  boolean may(String permission, String resource) {
    String scope = resource;
    while (!grants.getOrDefault(scope, Set.of()).contains(permission)) {
      if (scope.isEmpty()) {
        return false;
      }
      scope = scope.substring(0, Math.max(0, scope.lastIndexOf('/')));
    }
    return true;
  }

  private ObjectNode serviceAccountKey() {
    return Wire.object()
        .put("type", "service_account")
        .put("project_id", project)
        .put("private_key_id", "emulator")
        .put("private_key", SigningKey.pem())
        .put("client_email", email)
        .put("client_id", "100000000000000000000")
        .put("token_uri", emulator.tokenUri());
  }

  private ObjectNode userKey() {
    ObjectNode key =
        Wire.object()
            .put("type", "authorized_user")
            .put("account", email)
            .put("client_id", "emulator")
            .put("client_secret", "emulator-client-secret")
            .put("refresh_token", emulator.tokens().refreshToken(this))
            .put("token_uri", emulator.tokenUri());
    return project.isEmpty() ? key : key.put("quota_project_id", project);
  }

  @Override
  public String toString() {
    return email;
  }
}
