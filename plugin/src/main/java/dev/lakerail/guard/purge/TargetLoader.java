package dev.lakerail.guard.purge;

import dev.lakerail.common.Parallel;
import dev.lakerail.guard.files.FolderListing;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.rules.Facts;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.names.Names;
import dev.lakerail.service.Listings;
import dev.lakerail.service.LoadedTable;
import dev.lakerail.service.Service;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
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

/** Loads the table that a drop is about, and tells a damaged table from a missing one. */
public final class TargetLoader {
  private final Service service;
  private final Names names;

  public TargetLoader(Service service, Names names) {
    this.service = service;
    this.names = names;
  }

  /** Empty if there is no such table. The table and its namespace are read at once. */
  Optional<Target> load(TableIdentifier table) {
    Future<Optional<LoadedTable>> load = Parallel.start(() -> service.tryLoad(table));
    return toTarget(table, readNamespace(table).orElse(null), () -> Parallel.join(load));
  }

  private Optional<Target> toTarget(
      TableIdentifier table,
      @Nullable NamespaceState namespace,
      Supplier<Optional<LoadedTable>> load) {
    Facts facts =
        new Facts(table, names, service.warehouse())
            .federated(service.isFederated())
            .namespace(namespace == null ? null : namespace.properties);
    LoadedTable loaded = null;
    try {
      loaded = load.get().orElse(null);
      if (loaded != null) {
        facts.metadata(loaded.metadata());
      } else if (Listings.has(service, table)) {
        facts.damage("its metadata file is missing");
      } else {
        return Optional.empty();
      }
    } catch (BadRequestException | ServiceFailureException e) {
      facts.damage(damageBehind(e, table, namespace).orElseThrow(() -> e));
    }
    return Optional.of(new Target(table, loaded, namespace, facts));
  }

  Optional<NamespaceState> readNamespace(TableIdentifier table) {
    return NamespaceState.tryRead(service, Names.namespaceOf(table));
  }

  /** Whether the table is still live, and has had no commit since it was loaded. */
  boolean isUnchanged(Target target) {
    return toTarget(target.table, target.namespace, () -> service.tryLoad(target.table))
        .filter(now -> Objects.equals(now.metadataLocation(), target.metadataLocation()))
        .isPresent();
  }

  /** Whether the service still has the table under its name, with the same table id. */
  boolean isStillLive(Target target) {
    return target.loaded == null
        ? isUnchanged(target)
        : service
            .tryLoad(target.table)
            .filter(now -> now.metadata().uuid().equals(target.uuid()))
            .isPresent();
  }

  /**
   * A load can fail because the metadata file is damaged, or because the service is. A damaged
   * table is dropped with no record, so that takes evidence: the file itself if the caller can read
   * it, and otherwise a second 400 from a service that still lists the table.
   */
  private Optional<String> damageBehind(
      RuntimeException failure, TableIdentifier table, @Nullable NamespaceState namespace) {
    Optional<String> file = newestMetadataFile(table, namespace);
    if (file.isPresent()) {
      return file.filter(this::isCutShort).map(path -> "its metadata file " + path + " is damaged");
    }
    if (!(failure instanceof BadRequestException) || !Listings.has(service, table)) {
      return Optional.empty();
    }
    try {
      service.tryLoad(table);
      return Optional.empty();
    } catch (BadRequestException again) {
      return Optional.of("the service can't read its metadata file");
    }
  }

  private Optional<String> newestMetadataFile(
      TableIdentifier table, @Nullable NamespaceState namespace) {
    if (namespace == null || namespace.folder == null) {
      return Optional.empty();
    }
    List<FileInfo> files = new ArrayList<>();
    try {
      FolderListing.forEach(
          service.callerStorage(),
          namespace.folder + table.name() + "/",
          file -> {
            if (StoragePaths.metadataVersion(file.location()) >= 0) {
              files.add(file);
            }
          });
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      return Optional.empty();
    }
    return files.stream()
        .max(
            Comparator.comparingLong(FileInfo::createdAtMillis)
                .thenComparingLong(file -> StoragePaths.metadataVersion(file.location())))
        .map(FileInfo::location);
  }

  private boolean isCutShort(String metadataFile) {
    try {
      MetadataFiles.metadata(service.callerStorage(), metadataFile);
      return false;
    } catch (UncheckedIOException notJson) {
      // The file was fetched whole before it was parsed, so this is no network failure.
      return true;
    }
  }
}
