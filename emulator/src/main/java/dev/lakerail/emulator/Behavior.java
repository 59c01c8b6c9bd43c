package dev.lakerail.emulator;

import java.time.Duration;
import java.util.List;
import java.util.Set;

/**
 * One catalog's answers to what is not publicly established about the service, and its limits. Each
 * can be changed at any time. The defaults are listed in docs/emulator.md.
 */
public final class Behavior {
  /** The key under which a vended token's expiry is given. */
  public enum ExpiryKey {
    /** {@code gcs.oauth2.token_expires_at}, as Google's proto spells it. */
    UNDERSCORES,
    /** {@code gcs.oauth2.token-expires-at}, the only one that Iceberg reads. */
    HYPHENS,
    /** Neither: only {@code expiration-time}, which is always there. */
    NONE
  }

  /** Where a load or create puts the vended token. */
  public enum TokenPlacement {
    CONFIG,
    STORAGE_CREDENTIALS,
    BOTH
  }

  /** What becomes of a namespace's custom properties. */
  public enum NamespaceProperties {
    KEPT,
    /** Answered with 400. */
    REFUSED,
    /** Answered with success, and not stored. */
    DISCARDED
  }

  volatile Duration vendedTokenLife = Duration.ofHours(1);
  volatile ExpiryKey expiryKey = ExpiryKey.UNDERSCORES;
  volatile TokenPlacement tokenPlacement = TokenPlacement.BOTH;
  volatile boolean namesRefreshEndpoint;
  volatile boolean tokenOutlivesDrop = true;
  volatile boolean refusesUnwantedDelegation = true;
  volatile boolean serviceAccountsNeedBillingHeader = true;
  volatile Duration retryAfter = Duration.ZERO;
  volatile boolean errorDetails = true;
  volatile boolean configPassesInWrongRegion = true;
  volatile boolean lookupTakesProjectNumber = true;
  volatile boolean acceptsShortWarehouse = true;
  volatile boolean iamKnowsRegister = true;
  volatile boolean acceptsRegister = true;
  volatile boolean ignoresParent = true;
  volatile int pageSize = 100;
  volatile Set<String> unreachable = Set.of();
  volatile NamespaceProperties namespaceProperties = NamespaceProperties.KEPT;
  volatile int maxNamespaceProperties = Integer.MAX_VALUE;
  volatile int maxPropertyKeyLength = Integer.MAX_VALUE;
  volatile int maxPropertyValueLength = Integer.MAX_VALUE;
  volatile boolean nonEmptyNamespaceIsConflict;
  volatile boolean suffixesLocations = true;
  volatile int maxMetadataBytes = 1 << 20;
  volatile boolean limitsTableUpdates;

  Behavior() {}

  /** How long the tokens vended from now on last. */
  public Behavior vendedTokenLife(Duration value) {
    vendedTokenLife = value;
    return this;
  }

  public Behavior expiryKey(ExpiryKey value) {
    expiryKey = value;
    return this;
  }

  public Behavior tokenPlacement(TokenPlacement value) {
    tokenPlacement = value;
    return this;
  }

  /** Whether a load names {@code gcs.oauth2.refresh-credentials-endpoint}. */
  public Behavior namesRefreshEndpoint(boolean value) {
    namesRefreshEndpoint = value;
    return this;
  }

  /** Whether a vended token still works once its table is dropped. */
  public Behavior tokenOutlivesDrop(boolean value) {
    tokenOutlivesDrop = value;
    return this;
  }

  /** Whether end-user mode refuses the delegation header, or ignores it. */
  public Behavior refusesUnwantedDelegation(boolean value) {
    refusesUnwantedDelegation = value;
    return this;
  }

  /** Whether a service account, like a user, must send {@code x-goog-user-project}. */
  public Behavior serviceAccountsNeedBillingHeader(boolean value) {
    serviceAccountsNeedBillingHeader = value;
    return this;
  }

  /** The {@code Retry-After} of every 429 from the catalog; zero leaves it out. */
  public Behavior retryAfter(Duration value) {
    retryAfter = value;
    return this;
  }

  /** Whether billing and quota errors carry a {@code reason}. */
  public Behavior errorDetails(boolean value) {
    errorDetails = value;
    return this;
  }

  /** Whether another region's host answers the config call, though it answers no other. */
  public Behavior configPassesInWrongRegion(boolean value) {
    configPassesInWrongRegion = value;
    return this;
  }

  public Behavior lookupTakesProjectNumber(boolean value) {
    lookupTakesProjectNumber = value;
    return this;
  }

  /** Whether {@code bl://CATALOG} names this catalog. */
  public Behavior acceptsShortWarehouse(boolean value) {
    acceptsShortWarehouse = value;
    return this;
  }

  /** Whether {@code testIamPermissions} ever reports {@code biglake.tables.register}. */
  public Behavior iamKnowsRegister(boolean value) {
    iamKnowsRegister = value;
    return this;
  }

  /** Whether register works, or is answered with 400. */
  public Behavior acceptsRegister(boolean value) {
    acceptsRegister = value;
    return this;
  }

  /** Whether {@code ?parent=} lists all top-level namespaces, or none. */
  public Behavior ignoresParent(boolean value) {
    ignoresParent = value;
    return this;
  }

  /** The most namespaces or tables on a page. */
  public Behavior pageSize(int value) {
    if (value < 1) {
      throw new IllegalArgumentException("The page size must be at least 1, but is " + value);
    }
    pageSize = value;
    return this;
  }

  public Behavior namespaceProperties(NamespaceProperties value) {
    namespaceProperties = value;
    return this;
  }

  /** The most properties on a namespace, not counting its location. */
  public Behavior maxNamespaceProperties(int value) {
    maxNamespaceProperties = value;
    return this;
  }

  public Behavior maxPropertyKeyLength(int value) {
    maxPropertyKeyLength = value;
    return this;
  }

  public Behavior maxPropertyValueLength(int value) {
    maxPropertyValueLength = value;
    return this;
  }

  /** Whether dropping a namespace that has tables is answered with 409, or 400. */
  public Behavior nonEmptyNamespaceIsConflict(boolean value) {
    nonEmptyNamespaceIsConflict = value;
    return this;
  }

  /** Off, new tables get no random suffix, like those made before mid-2026, and so can nest. */
  public Behavior suffixesLocations(boolean value) {
    suffixesLocations = value;
    return this;
  }

  public Behavior maxMetadataBytes(int value) {
    maxMetadataBytes = value;
    return this;
  }

  /** Whether a table takes only 5 commits in 10 seconds and 1,500 a day. */
  public Behavior limitsTableUpdates(boolean value) {
    limitsTableUpdates = value;
    return this;
  }

  /**
   * Leaves these namespaces ({@code ns}) and tables ({@code ns.table}) out of listings, which then
   * have an {@code unreachable} entry. With no names, listings are whole again.
   */
  public Behavior unreachable(String... names) {
    unreachable = Set.copyOf(List.of(names));
    return this;
  }
}
