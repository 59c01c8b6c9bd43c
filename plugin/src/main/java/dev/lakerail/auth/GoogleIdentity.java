package dev.lakerail.auth;

import com.google.auth.oauth2.GoogleCredentials;
import com.google.auth.oauth2.ServiceAccountCredentials;
import com.google.cloud.ServiceOptions;
import dev.lakerail.common.ErrorCode;
import dev.lakerail.config.StockKeys;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.apache.iceberg.relocated.com.google.common.base.Suppliers;
import org.apache.iceberg.rest.HTTPHeaders.HTTPHeader;
import org.apache.iceberg.rest.HTTPRequest;
import org.apache.iceberg.rest.ImmutableHTTPRequest;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.rest.auth.AuthSession;

/**
 * A caller with Google credentials. It replaces Iceberg's {@code GoogleAuthManager}, which does not
 * expose the caller's name or quota project.
 */
final class GoogleIdentity implements Identity, AuthSession {
  private final GoogleCredentials credentials;
  private final String fingerprint;
  private final Supplier<String> principal;

  GoogleIdentity(Map<String, String> properties) {
    this(GoogleKeys.forCatalog(properties), GoogleKeys.fingerprint(properties));
  }

  GoogleIdentity(GoogleCredentials credentials, String fingerprint) {
    this.credentials = credentials;
    this.fingerprint = fingerprint;
    this.principal = Suppliers.memoize(() -> Principals.of(credentials));
  }

  @Override
  public String principal() {
    return principal.get();
  }

  @Override
  public String fingerprint() {
    // Two keys of one service account are one identity.
    return credentials instanceof ServiceAccountCredentials ? principal() : fingerprint;
  }

  @Override
  public AuthSession session(RESTClient client) {
    // Get the token now, so that a slow token endpoint is not mistaken for a slow catalog host.
    token();
    return this;
  }

  @Override
  public HTTPRequest authenticate(HTTPRequest request) {
    return ImmutableHTTPRequest.builder()
        .from(request)
        .headers(request.headers().putIfAbsent(HTTPHeader.of("Authorization", "Bearer " + token())))
        .build();
  }

  private String token() {
    try {
      credentials.refreshIfExpired();
      return credentials.getAccessToken().getTokenValue();
    } catch (IOException e) {
      throw noToken(e);
    }
  }

  @Override
  public boolean renew() {
    try {
      credentials.refresh();
      return true;
    } catch (IOException e) {
      throw noToken(e);
    }
  }

  private NotAuthorizedException noToken(IOException e) {
    return new NotAuthorizedException(
        e,
        "%s",
        ErrorCode.CREDENTIALS_REJECTED.explain(
            "Cannot get an access token for "
                + principal()
                + ": "
                + String.valueOf(e.getMessage()).replaceAll("\\s+", " "),
            "Run `gcloud auth application-default login` again, or replace the key in "
                + StockKeys.KEY_PATH
                + " or GOOGLE_APPLICATION_CREDENTIALS. If the key is good, check that its token_uri"
                + " can be reached."));
  }

  @Override
  public Optional<String> quotaProject() {
    return Optional.ofNullable(credentials.getQuotaProjectId());
  }

  @Override
  public Optional<String> homeProject() {
    String ofKey =
        credentials instanceof ServiceAccountCredentials
            ? ((ServiceAccountCredentials) credentials).getProjectId()
            : null;
    return Optional.ofNullable(ofKey)
        .or(() -> Optional.ofNullable(ServiceOptions.getDefaultProjectId()));
  }

  @Override
  public void close() {}
}
