package dev.lakerail.emulator;

import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * One catalog's answers to what is not publicly established about the service, and its limits. Each
 * can be changed at any time. The fields below hold the defaults.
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
  volatile boolean lookupNamesProjectId;
  volatile boolean acceptsShortWarehouse = true;
  volatile Set<Call> catalogRequests = Set.of(Call.CONFIG, Call.LOOKUP, Call.LIST_NAMESPACES);
  volatile Set<Call> missingEndpoints = Set.of();
  volatile boolean iamKnowsRegister = true;
  volatile boolean acceptsRegister = true;
  volatile boolean registersAnyCatalogPath = true;
  volatile boolean registersLiveTableId = true;
  volatile boolean ignoresParent = true;
  volatile Pattern namespaceNames = Pattern.compile("[A-Za-z0-9_-]+");
  volatile int pageSize = 100;
  volatile Set<String> unreachable = Set.of();
  volatile NamespaceProperties namespaceProperties = NamespaceProperties.KEPT;
  volatile int maxNamespaceProperties = Integer.MAX_VALUE;
  volatile int maxPropertyKeyLength = Integer.MAX_VALUE;
  volatile int maxPropertyValueLength = Integer.MAX_VALUE;
  volatile RateLimit namespaceUpdates = new RateLimit(0, Duration.ofMinutes(1));
  volatile boolean losesConcurrentUpdates;
  volatile boolean nonEmptyNamespaceIsConflict;
  volatile boolean suffixesLocations = true;
  volatile Random suffixes = new Random();
  volatile int corruptMetadataStatus = 400;
  volatile int maxMetadataBytes = 1 << 20;
  volatile Duration commitDelay = Duration.ofMillis(2);
  volatile boolean limitsTableUpdates;
  volatile boolean backdatesCommits;
  volatile boolean limitedCommitLeavesFile;
  volatile int tableUpdateLimitStatus = 429;
  volatile int tableRuleStatus = 400;
  volatile int missingMetadataStatus = 404;
  volatile boolean refusesManagedDrop = true;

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

  /** Whether a lookup by project number answers with the project's id, or echoes the number. */
  public Behavior lookupNamesProjectId(boolean value) {
    lookupNamesProjectId = value;
    return this;
  }

  /** The calls that spend {@code irc_catalog_requests}; any other GET or HEAD is a read. */
  public Behavior catalogRequests(Call... calls) {
    catalogRequests = Set.copyOf(List.of(calls));
    return this;
  }

  /** Calls that config doesn't list and the service doesn't route: the list differs by project. */
  public Behavior missingEndpoints(Call... calls) {
    missingEndpoints = Set.copyOf(List.of(calls));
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

  /**
   * Whether register takes any path in the catalog's buckets, or as under {@code gs://} only one in
   * {@code NAMESPACE/NAME/}.
   */
  public Behavior registersAnyCatalogPath(boolean value) {
    registersAnyCatalogPath = value;
    return this;
  }

  /** Whether register makes a second name for a live table, or is answered with 409. */
  public Behavior registersLiveTableId(boolean value) {
    registersLiveTableId = value;
    return this;
  }

  /** The regular expression that a new namespace's name must match, but under {@code bq://}. */
  public Behavior namespaceNames(String value) {
    namespaceNames = Pattern.compile(value);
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

  /** Starts a fresh limit on property updates, over all namespaces; 0 is none. */
  public Behavior namespaceUpdatesPerMinute(int value) {
    namespaceUpdates = new RateLimit(value, Duration.ofMinutes(1));
    return this;
  }

  /** Whether a property update undoes those made since it arrived, even of other keys. */
  public Behavior losesConcurrentUpdates(boolean value) {
    losesConcurrentUpdates = value;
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

  /** Makes the suffixes of new tables the same in every run that creates them in the same order. */
  public Behavior suffixSeed(long seed) {
    suffixes = new Random(seed);
    return this;
  }

  /**
   * The status for a load, commit or register whose metadata file is cut short or is not JSON: 400
   * or 500. Both are assumed.
   */
  public Behavior corruptMetadataStatus(int value) {
    if (value != 400 && value != 500) {
      throw new IllegalArgumentException("The status must be 400 or 500, but is " + value);
    }
    corruptMetadataStatus = value;
    return this;
  }

  public Behavior maxMetadataBytes(int value) {
    maxMetadataBytes = value;
    return this;
  }

  /**
   * How long a commit waits before the service stamps it, so that its time in the metadata log is
   * later than its snapshot's. The live service takes 300 to 400 ms.
   */
  public Behavior commitDelay(Duration value) {
    commitDelay = value;
    return this;
  }

  /**
   * Whether a commit past {@link #limitsTableUpdates} leaves its metadata file behind, as was seen
   * once. The next commit then writes a second file of that version.
   */
  public Behavior limitedCommitLeavesFile(boolean value) {
    limitedCommitLeavesFile = value;
    return this;
  }

  /**
   * Whether commits and their snapshots are dated by the emulator's clock where that is behind. It
   * is no quirk of the service: it lets weeks of commits be simulated, with the clock set back
   * first.
   */
  public Behavior backdatesCommits(boolean value) {
    backdatesCommits = value;
    return this;
  }

  /** Whether a table takes only 5 commits in 10 seconds and 1,500 a day. */
  public Behavior limitsTableUpdates(boolean value) {
    limitsTableUpdates = value;
    return this;
  }

  /** The status of a commit past {@link #limitsTableUpdates}; BigQuery's own is 403. */
  public Behavior tableUpdateLimitStatus(int value) {
    tableUpdateLimitStatus = value;
    return this;
  }

  /** The status for a format, path property or metadata size that the service doesn't take. */
  public Behavior tableRuleStatus(int value) {
    tableRuleStatus = value;
    return this;
  }

  /** The status for a listed table whose metadata file is gone. */
  public Behavior missingMetadataStatus(int value) {
    missingMetadataStatus = value;
    return this;
  }

  /**
   * Whether a table that {@link EmulatedCatalog#manageByBigQuery BigQuery manages} can't be
   * dropped.
   */
  public Behavior refusesManagedDrop(boolean value) {
    refusesManagedDrop = value;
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
