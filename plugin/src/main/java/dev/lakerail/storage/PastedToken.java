package dev.lakerail.storage;

import com.google.auth.oauth2.AccessToken;
import com.google.auth.oauth2.OAuth2Credentials;

/**
 * The token in {@code gcs.oauth2.token}. Once it has run out, Google's own class hides storage's
 * 401 behind an error about refreshing.
 */
final class PastedToken extends OAuth2Credentials {
  private static final long serialVersionUID = 1L;

  PastedToken(String token) {
    super(new AccessToken(token, null));
  }

  @Override
  public void refresh() {}
}
