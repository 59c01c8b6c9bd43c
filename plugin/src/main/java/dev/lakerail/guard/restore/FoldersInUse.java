package dev.lakerail.guard.restore;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Progress;
import dev.lakerail.common.Text;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import dev.lakerail.service.Listings;
import dev.lakerail.service.Service;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.ServiceFailureException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the table folders that are still in use. A folder's name is no proof: a table that was
 * registered under another name keeps its folder, so the tables have to be loaded. For one
 * statement.
 */
public final class FoldersInUse {
  private static final Logger LOG = LoggerFactory.getLogger(FoldersInUse.class);

  private final Service service;
  private final Names names;
  private final Progress.Factory progress;
  private final int mostOtherTables;

  private final Set<String> namespacesRead = new HashSet<>();
  private final Map<String, String> live = new ConcurrentHashMap<>();
  private final Map<String, TrashRecord> inTrash = new HashMap<>();
  private final Set<TableIdentifier> unloadable = ConcurrentHashMap.newKeySet();

  /**
   * @param metered the service, kept to the guards' share of the read quota
   * @param mostOtherTables how many tables of other namespaces are worth waiting for
   */
  public FoldersInUse(
      Service metered, Names names, Progress.Factory progress, int mostOtherTables) {
    this.service = metered;
    this.names = names;
    this.progress = progress;
    this.mostOtherTables = mostOtherTables;
  }

  void read(String namespace) {
    if (namespacesRead.add(namespace)) {
      load(tablesOf(namespace));
    }
  }

  /** Reads the other namespaces and their trash. False if they are too large, or off limits. */
  boolean readOtherNamespaces() {
    List<String> others = new ArrayList<>();
    List<TableIdentifier> tables = new ArrayList<>();
    boolean complete;
    try {
      complete = Listings.forEach(service::namespaces, others::add).isEmpty();
    } catch (ForbiddenException e) {
      return false;
    }
    others.removeAll(namespacesRead);
    for (String namespace : others) {
      if (2 * others.size() + tables.size() > mostOtherTables) {
        return false;
      }
      try {
        tables.addAll(tablesOf(namespace));
        addTrash(NamespaceState.read(service, namespace));
      } catch (ForbiddenException | NoSuchNamespaceException e) {
        complete = false;
      }
    }
    if (tables.size() > mostOtherTables) {
      return false;
    }
    load(tables);
    return complete;
  }

  void addTrash(NamespaceState state) {
    state
        .matching(TrashRecord::keepsItsFiles)
        .forEach(record -> inTrash.put(record.folder(), record));
  }

  private List<TableIdentifier> tablesOf(String namespace) {
    return Listings.tables(service, namespace).stream()
        .map(table -> TableIdentifier.of(namespace, table))
        .collect(Collectors.toList());
  }

  private void load(List<TableIdentifier> tables) {
    Parallel.forEach(
        tables,
        progress.start("loading tables to see which folders are in use", tables.size()),
        table -> {
          try {
            service
                .tryLoad(table)
                .ifPresentOrElse(
                    loaded -> add(table, loaded.metadata()), () -> unloadable.add(table));
          } catch (ForbiddenException | BadRequestException | ServiceFailureException e) {
            Parallel.checkCancelled();
            LOG.info("Cannot load {} to find its folder: {}", names.table(table), Text.clause(e));
            unloadable.add(table);
          }
        });
  }

  void add(TableIdentifier table, TableMetadata metadata) {
    live.put(StoragePaths.folder(metadata.location()), names.table(table));
  }

  void addUnloadable(TableIdentifier table) {
    unloadable.add(table);
  }

  /**
   * Says who still has a candidate's folder, as a clause.
   *
   * @param all the namespace's candidates. A table that can't be loaded is the newest of its name
   */
  Optional<String> ownerOf(String namespace, Candidate candidate, List<Candidate> all) {
    if (live.containsKey(candidate.folder)) {
      return Optional.of("is live as " + live.get(candidate.folder));
    }
    TrashRecord record = inTrash.get(candidate.folder);
    if (record != null && !record.namespace().equals(namespace) && candidate.hasLiveMetadata()) {
      return Optional.of("is in the trash, for UNDROP TABLE " + record.nameIn(names));
    }
    TableIdentifier table = TableIdentifier.of(namespace, candidate.name);
    if (unloadable.contains(table)
        && candidate.record == null
        && Candidates.newest(Candidates.named(all, candidate.name))
            .filter(candidate::equals)
            .isPresent()) {
      return Optional.of(
          "is still listed, for RESTORE TABLE " + names.table(table) + " FROM STORAGE");
    }
    return Optional.empty();
  }
}
