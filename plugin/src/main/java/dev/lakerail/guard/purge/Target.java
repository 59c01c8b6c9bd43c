package dev.lakerail.guard.purge;

import dev.lakerail.common.Parallel;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.FolderListing;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.files.TableFolder;
import dev.lakerail.guard.references.OwnerCheck;
import dev.lakerail.guard.rules.CheckedFiles;
import dev.lakerail.guard.rules.DropFacts;
import dev.lakerail.guard.rules.TableFacts;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import dev.lakerail.service.Listings;
import dev.lakerail.service.LoadedTable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ServiceFailureException;
import org.apache.iceberg.io.FileInfo;
import org.jspecify.annotations.Nullable;

/** The table that a drop is about, and its namespace, as the service had them at the start. */
final class Target {
  final TableIdentifier table;

  /** Null if the table is listed, but its metadata file is missing or damaged. */
  final @Nullable LoadedTable loaded;

  /** Null if the caller may not read the namespace. */
  final @Nullable NamespaceState namespace;

  private final GuardContext context;
  private final @Nullable String damage;

  private Target(
      GuardContext context,
      TableIdentifier table,
      @Nullable NamespaceState namespace,
      @Nullable LoadedTable loaded,
      @Nullable String damage) {
    this.context = context;
    this.table = table;
    this.namespace = namespace;
    this.loaded = loaded;
    this.damage = damage;
  }

  /** Empty if there is no such table. The table and its namespace are read at once. */
  static Optional<Target> load(GuardContext context, TableIdentifier table) {
    Future<Optional<LoadedTable>> load = Parallel.start(() -> context.service.tryLoad(table));
    NamespaceState namespace =
        NamespaceState.tryRead(context.service, Names.namespaceOf(table)).orElse(null);
    return new Target(context, table, namespace, null, null).loadedBy(() -> Parallel.join(load));
  }

  /** Tells a damaged table from a missing one. */
  private Optional<Target> loadedBy(Supplier<Optional<LoadedTable>> load) {
    Optional<String> found;
    try {
      Optional<LoadedTable> answer = load.get();
      if (answer.isPresent()) {
        return Optional.of(new Target(context, table, namespace, answer.get(), null));
      }
      found =
          Optional.of("its metadata file is missing")
              .filter(unused -> Listings.has(context.service, table));
    } catch (BadRequestException | ServiceFailureException e) {
      found = Optional.of(damageBehind(e).orElseThrow(() -> e));
    }
    return found.map(why -> new Target(context, table, namespace, null, why));
  }

  DropFacts facts() {
    TableFacts facts = OwnerCheck.factsOf(context, table, namespace);
    return new DropFacts(
        loaded == null ? facts : facts.withMetadata(loaded.metadata()),
        damage,
        null,
        CheckedFiles.NOT_READ);
  }

  /** Empty for a table that can't be loaded. */
  String uuid() {
    return loaded == null ? "" : loaded.metadata().uuid();
  }

  @Nullable String metadataLocation() {
    return loaded == null ? null : loaded.metadata().metadataFileLocation();
  }

  /** Whether a trash record is of this very table, which makes it stale while the table is live. */
  boolean owns(TrashRecord record) {
    return loaded != null && record.isStaleFor(table, loaded.metadata());
  }

  /** Whether the table is still live, and has had no commit since it was loaded. */
  boolean isUnchanged() {
    return loadedBy(() -> context.service.tryLoad(table))
        .filter(now -> Objects.equals(now.metadataLocation(), metadataLocation()))
        .isPresent();
  }

  /** Whether the service still has the table under its name, with the same table id. */
  boolean isStillLive() {
    return loaded == null
        ? isUnchanged()
        : context
            .service
            .tryLoad(table)
            .filter(now -> now.metadata().uuid().equals(uuid()))
            .isPresent();
  }

  /**
   * A load can fail because the metadata file is damaged, or because the service is. A damaged
   * table is dropped with no record, so that takes evidence: the file itself if the caller can read
   * it, and otherwise a second 400 from a service that still lists the table.
   */
  private Optional<String> damageBehind(RuntimeException failure) {
    Optional<String> file = newestMetadataFile();
    if (file.isPresent()) {
      return file.filter(this::isCutShort).map(path -> "its metadata file " + path + " is damaged");
    }
    if (!(failure instanceof BadRequestException) || !Listings.has(context.service, table)) {
      return Optional.empty();
    }
    try {
      context.service.tryLoad(table);
      return Optional.empty();
    } catch (BadRequestException again) {
      return Optional.of("the service can't read its metadata file");
    }
  }

  private Optional<String> newestMetadataFile() {
    if (namespace == null || namespace.folder == null) {
      return Optional.empty();
    }
    List<FileInfo> files = new ArrayList<>();
    try {
      FolderListing.forEach(
          context.service.callerStorage(),
          namespace.folder + table.name() + "/",
          file -> {
            if (StoragePaths.isMetadataFile(file.location())) {
              files.add(file);
            }
          });
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      return Optional.empty();
    }
    return files.stream().min(TableFolder.NEWEST_FIRST).map(FileInfo::location);
  }

  private boolean isCutShort(String metadataFile) {
    try {
      MetadataFiles.metadata(context.service.callerStorage(), metadataFile);
      return false;
    } catch (UncheckedIOException notJson) {
      // The file was fetched whole before it was parsed, so this is no network failure.
      return true;
    }
  }
}
