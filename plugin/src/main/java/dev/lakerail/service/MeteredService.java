package dev.lakerail.service;

import dev.lakerail.common.JvmCaches;
import dev.lakerail.common.Time;
import dev.lakerail.config.Warehouse;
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

/** The service, with its reads kept to {@code lakerail.guard.reads-per-minute}. */
public final class MeteredService implements Service {
  /** Namespace listings draw on a quota that is an eighth the size of the one for reads. */
  public static final int NAMESPACE_LISTING_COST = 8;

  /** All sessions of a JVM that reach one catalog as one identity have one share. */
  private static final Cache<String, ReadRateLimiter> LIMITERS = JvmCaches.whileUsed(10_000);

  private final Service service;
  private final ReadRateLimiter limiter;
  private final int perMinute;
  private final Time time;

  public MeteredService(Service service, int perMinute, Time time) {
    this.time = time;
    this.service = service;
    this.limiter =
        Objects.requireNonNull(LIMITERS.get(service.key(), key -> new ReadRateLimiter()));
    this.perMinute = perMinute;
  }

  /** Whether so many reads could be made now without a wait. */
  public boolean hasRoomFor(int reads) {
    return limiter.hasRoom(reads, perMinute, time);
  }

  @Override
  public Page namespaces(@Nullable String pageToken) {
    limiter.take(NAMESPACE_LISTING_COST, perMinute, time);
    return service.namespaces(pageToken);
  }

  @Override
  public Page tables(String namespace, @Nullable String pageToken) {
    limiter.take(1, perMinute, time);
    return service.tables(namespace, pageToken);
  }

  @Override
  public Map<String, String> namespaceProperties(String namespace) {
    limiter.take(1, perMinute, time);
    return service.namespaceProperties(namespace);
  }

  @Override
  public LoadedTable load(TableIdentifier table) {
    limiter.take(1, perMinute, time);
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
    limiter.take(1, perMinute, time);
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
