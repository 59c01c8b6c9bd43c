package dev.lakerail.guard.rules;

import dev.lakerail.guard.files.StoragePaths;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * What every rule may ask of a table: its properties, its namespace's, and whose its folder is.
 * Immutable.
 */
public final class TableFacts {
  final CatalogFacts catalog;
  public final TableIdentifier id;

  /** The namespace's properties. Null if the caller may not read them. */
  final @Nullable Map<String, String> namespace;

  /** Empty if the table's metadata was not read. */
  public final String folder;

  final Map<String, String> properties;
  final int format;
  public final Ownership ownership;

  TableFacts(
      CatalogFacts catalog,
      TableIdentifier id,
      @Nullable Map<String, String> namespace,
      String folder,
      Map<String, String> properties,
      int format,
      Ownership ownership) {
    this.catalog = catalog;
    this.id = id;
    this.namespace = namespace;
    this.folder = folder;
    this.properties = properties;
    this.format = format;
    this.ownership = ownership;
  }

  public TableFacts withNamespace(@Nullable Map<String, String> read) {
    return new TableFacts(catalog, id, read, folder, properties, format, ownership);
  }

  public TableFacts withMetadata(TableMetadata metadata) {
    String location = StoragePaths.folder(metadata.location());
    return new TableFacts(
        catalog,
        id,
        namespace,
        location,
        metadata.properties(),
        metadata.formatVersion(),
        ownership);
  }

  public TableFacts withFolder(String location) {
    return new TableFacts(catalog, id, namespace, location, properties, format, ownership);
  }

  public TableFacts withProperties(Map<String, String> read) {
    return new TableFacts(catalog, id, namespace, folder, read, format, ownership);
  }

  public TableFacts with(Ownership found) {
    return new TableFacts(catalog, id, namespace, folder, properties, format, found);
  }

  String name() {
    return catalog.names.table(id);
  }

  @Nullable String namespaceFolder() {
    String location = namespace == null ? null : namespace.get("location");
    return location == null ? null : StoragePaths.folder(location);
  }

  public boolean isUnderOwnNamespace() {
    String own = namespaceFolder();
    return own != null && Ownership.isUnderAny(folder, List.of(own));
  }
}
