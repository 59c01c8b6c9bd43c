package dev.lakerail.emulator;

/** What a token stands for. */
final class Bearer {
  final Identity identity;
  final long expiresAt;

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

  boolean isValidAt(long millis) {
    return millis < expiresAt && !identity.disabled;
  }
}
