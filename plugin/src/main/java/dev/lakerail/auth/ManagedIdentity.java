package dev.lakerail.auth;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.config.Secrets;
import dev.lakerail.config.StockKeys;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.apache.iceberg.rest.HTTPRequest;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.rest.auth.AuthManager;
import org.apache.iceberg.rest.auth.AuthManagers;
import org.apache.iceberg.rest.auth.AuthSession;

/** A caller that one of Iceberg's other auth managers signs for, or that has a fixed token. */
final class ManagedIdentity implements Identity {
  private final Map<String, String> properties;
  private final String authType;

  ManagedIdentity(Map<String, String> properties, String authType) {
    this.properties = new HashMap<>(properties);
    this.properties.put(StockKeys.AUTH_TYPE, authType);
    this.authType = authType;
  }

  @Override
  public String principal() {
    if (properties.containsKey(StockKeys.AUTHORIZATION_HEADER)) {
      return "the holder of " + StockKeys.AUTHORIZATION_HEADER;
    }
    return properties.containsKey(StockKeys.TOKEN)
        ? "the holder of " + StockKeys.TOKEN
        : "the caller with " + StockKeys.AUTH_TYPE + "=" + authType;
  }

  @Override
  public String fingerprint() {
    Map<String, String> signing = new TreeMap<>(properties);
    signing
        .keySet()
        .removeIf(
            key -> !key.matches("token|credential|header\\.Authorization|(rest|gcp)\\.auth\\..*"));
    return Secrets.fingerprint(signing.toString());
  }

  @Override
  public AuthSession session(RESTClient client) {
    AuthManager manager = manager();
    AuthSession session = manager.catalogSession(client, properties);
    return new AuthSession() {
      @Override
      public HTTPRequest authenticate(HTTPRequest request) {
        return session.authenticate(request);
      }

      @Override
      public void close() {
        session.close();
        manager.close();
      }
    };
  }

  private AuthManager manager() {
    try {
      return AuthManagers.loadAuthManager("lakerail", properties);
    } catch (IllegalArgumentException e) {
      throw ErrorCode.INVALID_SETTING.exception(
          e,
          "%s is '%s', which names no auth manager on the class path.%sRemove it to use Google"
              + " credentials.",
          StockKeys.AUTH_TYPE,
          authType,
          ErrorCode.FIX);
    }
  }
}
