package dev.lakerail.service;

import dev.lakerail.config.Warehouse;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.UpdateRequirement;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * The service as the guards need it: under its own names, never cached, and one request a call, so
 * that a caller can count what it spends of the quota.
 *
 * <p>Thread-safe. Failures are explained, and keep Iceberg's exception types.
 */
public interface Service {
  /** Equal for all sessions that reach one catalog as one identity. Holds no secret. */
  String key();

  /** Who the caller is, as far as the credentials tell. Makes no request. */
  String principal();

  /** The catalog's warehouse, in the form that the user gave. */
  Warehouse warehouse();

  /** The same for all clients of one catalog, however they spell its warehouse. */
  String catalogId();

  Page namespaces(@Nullable String pageToken);

  Page tables(String namespace, @Nullable String pageToken);

  Map<String, String> namespaceProperties(String namespace);

  void updateNamespace(String namespace, Map<String, String> updates, Set<String> removals);

  LoadedTable load(TableIdentifier table);

  /** Empty if the service says that there is no such table or namespace. */
  default Optional<LoadedTable> tryLoad(TableIdentifier table) {
    try {
      return Optional.of(load(table));
    } catch (NoSuchTableException | NoSuchNamespaceException e) {
      return Optional.empty();
    }
  }

  /**
   * Commits to a table, and returns its new metadata. A requirement that does not hold is a {@code
   * CommitFailedException}, and an unknown outcome a {@code CommitStateUnknownException}.
   */
  TableMetadata commit(
      TableIdentifier table, List<UpdateRequirement> requirements, List<MetadataUpdate> updates);

  /**
   * False only if the service says that the caller may not commit to the tables at this level.
   *
   * @param level empty for the catalog, a namespace, or a namespace and a table
   */
  boolean mayUpdateTables(List<String> level);

  /** Whether the catalog mirrors another one, so that nothing in it may be changed or deleted. */
  boolean isFederated();

  /** False for "no such table". If it is not known whether the drop took effect, this throws. */
  boolean drop(TableIdentifier table);

  /**
   * Takes back a register. The name may have changed hands since, and a drop takes no precondition.
   */
  default void dropIfStill(TableIdentifier table, String uuid) {
    if (tryLoad(table).filter(now -> now.metadata().uuid().equals(uuid)).isPresent()) {
      drop(table);
    }
  }

  LoadedTable register(TableIdentifier table, String metadataLocation);

  /**
   * Storage access for deleting a table's files after its drop. Under vending it holds a token that
   * the credentials route has just issued; otherwise it is {@link #callerStorage} and costs
   * nothing.
   */
  FileIO freshStorage(TableIdentifier table);

  /** Storage access as the caller, whatever the catalog's mode. */
  FileIO callerStorage();
}
