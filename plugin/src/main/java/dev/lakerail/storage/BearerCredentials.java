package dev.lakerail.storage;

import com.google.auth.Credentials;

/** Credentials that are one Authorization header. */
@SuppressWarnings("serial") // Only the FileIO's maps travel, never a client.
abstract class BearerCredentials extends Credentials {
  @Override
  public String getAuthenticationType() {
    return "OAuth2";
  }

  @Override
  public boolean hasRequestMetadata() {
    return true;
  }

  @Override
  public boolean hasRequestMetadataOnly() {
    return true;
  }
}
