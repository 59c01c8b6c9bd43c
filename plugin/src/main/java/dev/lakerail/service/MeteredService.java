package dev.lakerail.service;

import dev.lakerail.common.JvmCaches;
import dev.lakerail.common.Text;
import dev.lakerail.common.Time;
import dev.lakerail.config.Warehouse;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.UpdateRequirement;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.shaded.com.github.benmanes.caffeine.cache.Cache;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The service, with its reads kept to {@code lakerail.guard.reads-per-minute}. For one statement.
 */
public final class MeteredService implements Service {
  /** Namespace listings draw on a quota that is an eighth the size of the one for reads. */
  public static final int NAMESPACE_LISTING_COST = 8;

  private static final Logger LOG = LoggerFactory.getLogger(MeteredService.class);

  /** A statement says so if it waits for longer, and a PURGE defers instead. */
  private static final Duration SHORT_WAIT = Duration.ofSeconds(5);

  /** All sessions of a JVM that reach one catalog as one identity have one share. */
  private static final Cache<String, ReadRateLimiter> LIMITERS = JvmCaches.whileUsed(10_000);

  private final Service service;
  private final ReadRateLimiter limiter;
  private final int perMinute;
  private final Time time;
  private final boolean patient;
  private @Nullable Instant waitingSince;
  private boolean waitedTooLong;

  public MeteredService(Service service, int perMinute, Time time) {
    this(service, perMinute, time, true);
  }

  private MeteredService(Service service, int perMinute, Time time, boolean patient) {
    this.patient = patient;
    this.time = time;
    this.service = service;
    this.limiter =
        Objects.requireNonNull(LIMITERS.get(service.key(), key -> new ReadRateLimiter()));
    this.perMinute = perMinute;
  }

  /** The same service, whose reads fail where they would wait for more than a few seconds. */
  public MeteredService impatient() {
    return new MeteredService(service, perMinute, time, false);
  }

  public synchronized boolean hasGivenUp() {
    return !patient && waitedTooLong;
  }

  /** Whether so many reads could be made now without a wait. */
  public boolean hasRoomFor(int reads) {
    return reads <= perMinute && waitFor(reads).isZero();
  }

  public Duration waitFor(int reads) {
    return limiter.waitFor(reads, perMinute, time);
  }

  private void take(int reads) {
    limiter.take(reads, perMinute, time, this::beforeWait);
  }

  private synchronized void beforeWait(Duration wait) {
    waitingSince = Objects.requireNonNullElse(waitingSince, time.now());
    if (time.since(waitingSince).plus(wait).compareTo(SHORT_WAIT) <= 0
        || (patient && waitedTooLong)) {
      return;
    }
    waitedTooLong = true;
    if (!patient) {
      throw new IllegalStateException("this JVM's read share is spent");
    }
    LOG.warn(
        "This statement waits {} for the catalog's read quota, and may wait again: this JVM has"
            + " made the {} reads a minute that lakerail.guard.reads-per-minute allows. One VACUUM"
            + " CATALOG needs far fewer reads than a loop of procedures or purges. If the project's"
            + " quota has room, raise that setting.",
        Text.duration(wait),
        perMinute);
  }

  @Override
  public Page namespaces(@Nullable String pageToken) {
    take(NAMESPACE_LISTING_COST);
    return service.namespaces(pageToken);
  }

  @Override
  public Page tables(String namespace, @Nullable String pageToken) {
    take(1);
    return service.tables(namespace, pageToken);
  }

  @Override
  public Map<String, String> namespaceProperties(String namespace) {
    take(1);
    return service.namespaceProperties(namespace);
  }

  @Override
  public LoadedTable load(TableIdentifier table) {
    take(1);
    return service.load(table);
  }

  @Override
  public String key() {
    return service.key();
  }

  @Override
  public String principal() {
    return service.principal();
  }

  @Override
  public Warehouse warehouse() {
    return service.warehouse();
  }

  @Override
  public String catalogId() {
    return service.catalogId();
  }

  @Override
  public void updateNamespace(String namespace, Map<String, String> updates, Set<String> removals) {
    service.updateNamespace(namespace, updates, removals);
  }

  @Override
  public TableMetadata commit(
      TableIdentifier table, List<UpdateRequirement> requirements, List<MetadataUpdate> updates) {
    return service.commit(table, requirements, updates);
  }

  @Override
  public boolean mayUpdateTables(List<String> level) {
    take(1);
    return service.mayUpdateTables(level);
  }

  @Override
  public boolean isFederated() {
    return service.isFederated();
  }

  @Override
  public boolean drop(TableIdentifier table) {
    return service.drop(table);
  }

  @Override
  public LoadedTable register(TableIdentifier table, String metadataLocation) {
    return service.register(table, metadataLocation);
  }

  @Override
  public FileIO freshStorage(TableIdentifier table) {
    return service.freshStorage(table);
  }

  @Override
  public FileIO callerStorage() {
    return service.callerStorage();
  }
}
