package dev.lakerail.guard;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Text;
import dev.lakerail.common.Time;
import dev.lakerail.config.GuardSettings;
import dev.lakerail.guard.context.AuditLog;
import dev.lakerail.guard.rules.Operation;
import dev.lakerail.guard.rules.Protection;
import dev.lakerail.guard.rules.Verdict;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import dev.lakerail.names.NamespaceMap;
import dev.lakerail.service.ForwardingCatalog;
import dev.lakerail.service.Listings;
import dev.lakerail.service.Service;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NamespaceNotEmptyException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;

/** The guard as an Iceberg catalog. Nothing that is called at this layer deletes a file. */
final class GuardedCatalog extends ForwardingCatalog {

  private final NamespaceMap map;
  private final Names names;
  private final Service service;
  private final Supplier<Wiring> wiring;
  private final Time time;

  GuardedCatalog(
      Catalog mapped,
      NamespaceMap map,
      Names names,
      Service service,
      Supplier<Wiring> wiring,
      Time time) {
    super(mapped);
    this.map = map;
    this.names = names;
    this.service = service;
    this.wiring = wiring;
    this.time = time;
  }

  @Override
  public boolean dropTable(TableIdentifier identifier) {
    return dropTable(identifier, true);
  }

  /**
   * Ignores {@code purge}: it is the default of the method above, and the service ignores it too.
   */
  @Override
  public boolean dropTable(TableIdentifier identifier, boolean purge) {
    try {
      return guards(identifier.namespace())
          ? !wiring.get().drop(Operation.DROP, map.toService(identifier), Set.of()).isEmpty()
          : super.dropTable(identifier, purge);
    } finally {
      invalidateTable(identifier);
    }
  }

  @Override
  public Table registerTable(TableIdentifier identifier, String metadataFileLocation) {
    return register(
        identifier,
        metadataFileLocation,
        () -> super.registerTable(identifier, metadataFileLocation));
  }

  @Override
  public Table registerTable(
      TableIdentifier identifier, String metadataFileLocation, boolean overwrite) {
    return register(
        identifier,
        metadataFileLocation,
        () -> super.registerTable(identifier, metadataFileLocation, overwrite));
  }

  private Table register(
      TableIdentifier identifier, String metadataFile, Supplier<Table> register) {
    // Iceberg has its own words for a missing argument.
    return identifier != null && metadataFile != null && guards(identifier.namespace())
        ? wiring.get().registration().register(map.toService(identifier), metadataFile, register)
        : register.get();
  }

  @Override
  public Map<String, String> loadNamespaceMetadata(Namespace namespace) {
    Map<String, String> properties = new LinkedHashMap<>(super.loadNamespaceMetadata(namespace));
    properties.keySet().removeIf(key -> key.startsWith(TrashRecord.KEY_PREFIX));
    return properties;
  }

  @Override
  public boolean dropNamespace(Namespace namespace) {
    if (!guards(namespace)) {
      return super.dropNamespace(namespace);
    }
    NamespaceState state;
    try {
      state = NamespaceState.read(service, map.toService(namespace).level(0));
    } catch (NoSuchNamespaceException e) {
      return false;
    }
    String name = names.namespace(state.name);
    Optional<RuntimeException> refusal =
        Protection.ofNamespace(name, name, state.properties)
            .map(Verdict::refusal)
            .or(() -> occupants(state, name));
    Wiring parts = wiring.get();
    AuditLog.Line line = parts.log.line("drop namespace", name, null);
    if (refusal.isPresent()) {
      throw line.refused(refusal.get());
    }
    // Logged first: once the namespace is gone, these lines are all that is left of its records.
    state.records.forEach(parts.trash::reportForgottenWithNamespace);
    boolean dropped = super.dropNamespace(namespace);
    line.write(dropped ? "dropped" : "missing");
    return dropped;
  }

  private Optional<RuntimeException> occupants(NamespaceState state, String name) {
    List<String> occupants = new ArrayList<>();
    Listings.tables(service, state.name).forEach(table -> occupants.add("table " + table));
    state
        .matching(record -> record.state() == TrashRecord.State.GRACE && !record.isDue(time.now()))
        .forEach(
            record ->
                occupants.add(
                    record.table().name()
                        + ", purged and in its grace until "
                        + record.purgeAfter()));
    state.newerRecords.forEach(id -> occupants.add("trash record " + id + ", of a later release"));
    if (occupants.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        new NamespaceNotEmptyException(
            "%s",
            ErrorCode.NAMESPACE_NOT_EMPTY.message(
                "Namespace %s is not empty: it holds %s. Nothing was changed; CASCADE is ignored,"
                    + " as in Iceberg. Drop each table, and run UNDROP TABLE or PURGE DROPPED TABLE"
                    + " for each purge in its grace.",
                name, Text.some(occupants))));
  }

  /** The service has one level, so any other name is the next layer's to refuse. */
  boolean guards(Namespace namespace) {
    return wiring.get().settings.mode != GuardSettings.Mode.OFF && namespace.length() == 1;
  }
}
