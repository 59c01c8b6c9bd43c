package dev.lakerail.guard;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Text;
import dev.lakerail.config.GuardSettings;
import dev.lakerail.guard.context.AuditLog;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.purge.DropCommand;
import dev.lakerail.guard.references.Registration;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.rules.Protection;
import dev.lakerail.guard.rules.Verdict;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.Renames;
import dev.lakerail.guard.trash.Trash;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.NamespaceMap;
import dev.lakerail.service.ForwardingCatalog;
import dev.lakerail.service.Listings;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NamespaceNotEmptyException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;

/** The guard as an Iceberg catalog. Nothing that is called at this layer deletes a file. */
final class GuardedCatalog extends ForwardingCatalog {

  private final NamespaceMap map;
  private final Supplier<GuardContext> contexts;

  GuardedCatalog(Catalog mapped, NamespaceMap map, Supplier<GuardContext> contexts) {
    super(mapped);
    this.map = map;
    this.contexts = contexts;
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
          ? drop(contexts.get(), map.toService(identifier))
          : super.dropTable(identifier, purge);
    } finally {
      invalidateTable(identifier);
    }
  }

  private static boolean drop(GuardContext context, TableIdentifier table) {
    DropCommand command = new DropCommand(context, Policy.ofPlainDrop(context.settings), table);
    return !context
        .engine
        .cancellable("the drop of " + context.names.table(table), command::run)
        .isEmpty();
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
        ? new Registration(contexts.get())
            .register(map.toService(identifier), metadataFile, register)
        : register.get();
  }

  @Override
  public Map<String, String> loadNamespaceMetadata(Namespace namespace) {
    Map<String, String> properties = new LinkedHashMap<>(super.loadNamespaceMetadata(namespace));
    properties
        .keySet()
        .removeIf(
            key ->
                Stream.of(TrashRecord.KEY_PREFIX, TrashRecord.RECOVERING_PREFIX, Renames.KEY_PREFIX)
                    .anyMatch(key::startsWith));
    return properties;
  }

  @Override
  public boolean dropNamespace(Namespace namespace) {
    if (!guards(namespace)) {
      return super.dropNamespace(namespace);
    }
    GuardContext context = contexts.get();
    NamespaceState state;
    try {
      state = NamespaceState.read(context.service, map.toService(namespace).level(0));
    } catch (NoSuchNamespaceException e) {
      return false;
    }
    String name = context.names.namespace(state.name);
    Optional<RuntimeException> refusal =
        Protection.ofNamespace(name, name, state.properties)
            .map(Verdict::refusal)
            .or(() -> occupants(context, state, name));

    AuditLog.Line line = context.log.line("drop namespace", name, null);
    if (refusal.isPresent()) {
      throw line.refused(refusal.get());
    }
    // Logged first: once the namespace is gone, these lines are all that is left of its records.
    state.records.forEach(new Trash(context)::reportForgottenWithNamespace);
    boolean dropped = super.dropNamespace(namespace);
    line.write(dropped ? "dropped" : "missing");
    return dropped;
  }

  private static Optional<RuntimeException> occupants(
      GuardContext context, NamespaceState state, String name) {
    List<String> occupants = new ArrayList<>();
    Listings.tables(context.service, state.name).forEach(table -> occupants.add("table " + table));
    state
        .matching(
            record ->
                record.state() == TrashRecord.State.GRACE && !record.isDue(context.time.now()))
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
    return contexts.get().settings.mode != GuardSettings.Mode.OFF && namespace.length() == 1;
  }
}
