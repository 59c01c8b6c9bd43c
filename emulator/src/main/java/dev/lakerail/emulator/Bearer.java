package dev.lakerail.emulator;

/** What a token stands for. */
final class Bearer {
  final Identity identity;
  final long expiresAt;

  /** The OAuth scopes, with spaces between; empty where the client asked for none in particular. */
  String scopes = "";

  // Only a vended token has these. One for a staged create has no table id.
  String location = "";
  boolean writable;
  String catalog = "";
  String tableId = "";

  Bearer(Identity identity, long expiresAt) {
    this.identity = identity;
    this.expiresAt = expiresAt;
  }

  boolean isVended() {
    return !location.isEmpty();
  }

  /** Whether it has {@code cloud-platform}, or a scope whose name starts as the service's do. */
  boolean isScopedFor(String service) {
    return scopes.isEmpty()
        || scopes.contains("/auth/cloud-platform")
        || scopes.contains("/auth/" + service);
  }

  boolean isValidAt(long millis) {
    return millis < expiresAt && !identity.disabled;
  }
}
