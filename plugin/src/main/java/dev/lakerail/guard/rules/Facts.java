package dev.lakerail.guard.rules;

import dev.lakerail.config.Warehouse;
import dev.lakerail.guard.files.FileSet;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.files.TableFolder;
import dev.lakerail.names.Names;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * What is known about one table, for {@link DeletionRules} to decide on. The operation fills it in
 * as it reads. Nothing may be deleted until the folder, the files and any check that the scope
 * calls for are set.
 */
public final class Facts {
  final TableIdentifier table;
  final Names names;
  final Warehouse warehouse;

  boolean federated;
  boolean mayChange = true;

  /** Null if the caller may not read the namespace. */
  @Nullable Map<String, String> namespaceProperties;

  Map<String, String> tableProperties = Map.of();
  String folder = "";
  int formatVersion;

  /** Why the table has no metadata to go by, as a clause. */
  @Nullable String damage;

  /** Why the drop can't be recorded in the trash, as a clause. */
  @Nullable String whyNoRecord;

  @Nullable FileSet files;
  String whyFilesUnknown = "its files were not read";
  @Nullable CheckResult check;

  /** Why files that look like orphans may not be, as a clause. */
  @Nullable String doubtAboutOrphans;

  /**
   * The locations of the catalog's namespaces, or one that holds the table. Null until they are
   * read.
   */
  @Nullable Collection<String> namespaceFolders;

  /** The other catalogs that have left a marker in the folder. */
  List<String> otherCatalogs = List.of();

  boolean refusesCommits;

  /** Why it is not known whose the folder is, as a clause. */
  @Nullable String whyOwnerUnknown;

  /** A metadata file in the folder that is newer than the catalog's. */
  @Nullable String newerMetadata;

  @Nullable RecordFacts record;
  @Nullable TableFolder abandonedFolder;
  private @Nullable Plan plan;

  public Facts(TableIdentifier table, Names names, Warehouse warehouse) {
    this.warehouse = warehouse;
    this.table = table;
    this.names = names;
  }

  public Facts federated(boolean value) {
    federated = value;
    return this;
  }

  public Facts mayChange(boolean value) {
    mayChange = value;
    return this;
  }

  public Facts namespace(@Nullable Map<String, String> properties) {
    namespaceProperties = properties;
    return this;
  }

  public Facts metadata(TableMetadata metadata) {
    return table(
        StoragePaths.folder(metadata.location()), metadata.properties(), metadata.formatVersion());
  }

  public Facts table(String tableFolder, Map<String, String> properties, int format) {
    tableProperties = properties;
    formatVersion = format;
    return folder(tableFolder);
  }

  public Facts properties(Map<String, String> properties) {
    tableProperties = properties;
    return this;
  }

  public Facts folder(String tableFolder) {
    folder = tableFolder;
    plan = null;
    return this;
  }

  public String folder() {
    return folder;
  }

  public Facts damage(@Nullable String clause) {
    damage = clause;
    return this;
  }

  public Facts whyNoRecord(@Nullable String clause) {
    whyNoRecord = clause;
    return this;
  }

  public Optional<String> whyNoRecord() {
    return Optional.ofNullable(whyNoRecord);
  }

  /** The files that the operation would delete if nothing stood in its way. */
  public Facts files(FileSet candidates) {
    files = candidates;
    plan = null;
    return this;
  }

  public Facts whyFilesUnknown(String clause) {
    whyFilesUnknown = clause;
    return this;
  }

  public Facts check(CheckResult result) {
    if (check == null || !check.claims.equals(result.claims)) {
      plan = null;
    }
    check = result;
    return this;
  }

  /** Why the check that was made could not be finished. */
  public Optional<String> whyUnchecked() {
    return check != null && !check.isComplete()
        ? Optional.of(check.whyIncomplete)
        : Optional.ofNullable(whyOwnerUnknown);
  }

  public Facts doubtAboutOrphans(@Nullable String clause) {
    doubtAboutOrphans = clause;
    return this;
  }

  public Facts namespaceFolders(Collection<String> folders) {
    namespaceFolders = folders;
    return this;
  }

  public Facts otherCatalogs(List<String> catalogs) {
    otherCatalogs = catalogs;
    return this;
  }

  public Facts refusesCommits(boolean value) {
    refusesCommits = value;
    return this;
  }

  public Facts whyOwnerUnknown(String clause) {
    whyOwnerUnknown = clause;
    return this;
  }

  public Facts newerMetadata(@Nullable String path) {
    newerMetadata = path;
    return this;
  }

  public Facts record(RecordFacts facts) {
    record = facts;
    return this;
  }

  public Facts abandonedFolder(TableFolder listed) {
    abandonedFolder = listed;
    return folder(listed.path);
  }

  String name() {
    return names.table(table);
  }

  String namespaceName() {
    return names.namespace(Names.namespaceOf(table));
  }

  public @Nullable String namespaceFolder() {
    String location = namespaceProperties == null ? null : namespaceProperties.get("location");
    return location == null ? null : StoragePaths.folder(location);
  }

  /**
   * Null if the files or the folder are unknown. It is kept, since a purge decides up to three
   * times.
   */
  @Nullable Plan plan() {
    if (plan == null && files != null && !folder.isEmpty()) {
      plan = new Plan(files, folder, check == null ? List.of() : check.claims);
    }
    return plan;
  }
}
