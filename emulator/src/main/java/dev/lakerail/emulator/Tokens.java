package dev.lakerail.emulator;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import java.security.GeneralSecurityException;
import java.util.Base64;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** Issues and reads tokens. Each carries its own signed meaning, so none has to be remembered. */
final class Tokens {
  private static final String PREFIX = "ya29.emulator.";
  private static final String REFRESH_PREFIX = "1//emulator.";
  private static final String SCHEME = "Bearer ";

  private final Map<String, Identity> identities;
  private final Map<String, Bearer> accepted = new ConcurrentHashMap<>();
  private final AtomicLong serial = new AtomicLong();
  private final SecretKeySpec secret =
      new SecretKeySpec(UUID.randomUUID().toString().getBytes(UTF_8), "HmacSHA256");

  Tokens(Map<String, Identity> identities) {
    this.identities = identities;
  }

  String issue(Bearer bearer) {
    ArrayNode fields =
        Wire.JSON
            .createArrayNode()
            .add(bearer.identity.email())
            .add(bearer.expiresAt)
            .add(bearer.location)
            .add(bearer.writable)
            .add(bearer.catalog)
            .add(bearer.tableId)
            .add(bearer.scopes)
            .add(serial.incrementAndGet());
    return seal(PREFIX, Wire.bytes(fields));
  }

  void accept(String token, Identity identity) {
    accepted.put(token, new Bearer(identity, Long.MAX_VALUE));
  }

  String refreshToken(Identity identity) {
    return seal(REFRESH_PREFIX, identity.email().getBytes(UTF_8));
  }

  @Nullable Identity ownerOfRefreshToken(String token) {
    byte[] email = unseal(REFRESH_PREFIX, token);
    return email == null ? null : identities.get(new String(email, UTF_8));
  }

  /** Reads an {@code Authorization} header; the result may have expired. */
  @Nullable Bearer bearerOf(String authorization) {
    if (!authorization.regionMatches(true, 0, SCHEME, 0, SCHEME.length())) {
      return null;
    }
    String token = authorization.substring(SCHEME.length());
    byte[] payload = unseal(PREFIX, token);
    if (payload == null) {
      return accepted.containsKey(token) ? accepted.get(token) : signed(token);
    }
    JsonNode fields = Wire.tree(payload);
    Identity identity = identities.get(fields.path(0).asText());
    if (identity == null) {
      return null;
    }
    Bearer bearer = new Bearer(identity, fields.path(1).asLong());
    bearer.location = fields.path(2).asText();
    bearer.writable = fields.path(3).asBoolean();
    bearer.catalog = fields.path(4).asText();
    bearer.tableId = fields.path(5).asText();
    bearer.scopes = fields.path(6).asText();
    return bearer;
  }

  /** Reads a service account's assertion, which may also serve as a token by itself (AIP-4111). */
  @Nullable Bearer signed(String jwt) {
    JsonNode claims = SigningKey.claims(jwt);
    Identity identity = identities.get(claims.path("iss").asText());
    // The client dated it, so the real clock judges it.
    boolean current = claims.path("exp").asLong() * 1000 > System.currentTimeMillis();
    if (identity == null) {
      return null;
    }
    Bearer bearer = new Bearer(identity, current ? Long.MAX_VALUE : 0);
    bearer.scopes = claims.path("scope").asText();
    return bearer;
  }

  private String seal(String prefix, byte[] payload) {
    String text = prefix + Base64.getUrlEncoder().withoutPadding().encodeToString(payload);
    return text + "." + signature(text);
  }

  private byte @Nullable [] unseal(String prefix, String token) {
    int dot = token.lastIndexOf('.');
    boolean genuine =
        token.startsWith(prefix)
            && dot > prefix.length()
            && token.substring(dot + 1).equals(signature(token.substring(0, dot)));
    return genuine ? Base64.getUrlDecoder().decode(token.substring(prefix.length(), dot)) : null;
  }

  private String signature(String text) {
    try {
      Mac mac = Mac.getInstance(secret.getAlgorithm());
      mac.init(secret);
      return Base64.getUrlEncoder()
          .withoutPadding()
          .encodeToString(mac.doFinal(text.getBytes(UTF_8)));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }
}
