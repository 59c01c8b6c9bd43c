package dev.lakerail.guard.restore;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.names.Names;
import dev.lakerail.storage.ListedObject;
import dev.lakerail.storage.SoftDeletes;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileIO;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Looks through the folders of namespaces for tables, with the caller's own storage access. */
public final class StorageSearch {
  private static final Logger LOG = LoggerFactory.getLogger(StorageSearch.class);

  private final FileIO io;
  private final SoftDeletes storage;
  private final Names names;

  public StorageSearch(FileIO callerStorage, Names names) {
    this.io = callerStorage;
    this.storage = new SoftDeletes(callerStorage);
    this.names = names;
  }

  /** The rows of SHOW TABLES DROPPED FROM STORAGE, newest first within each namespace. */
  public List<List<Object>> rows(List<NamespaceState> namespaces, FoldersInUse owners) {
    // Storage is listed before the tables are loaded, so a new table is never taken for a lost one.
    Map<NamespaceState, List<Candidate>> found = new LinkedHashMap<>();
    for (NamespaceState namespace : namespaces) {
      if (namespaces.size() == 1 || isSearchable(namespace)) {
        found.put(namespace, under(namespace, folderOf(namespace)));
      }
    }
    for (NamespaceState namespace : namespaces) {
      owners.read(namespace.name);
      owners.addTrash(namespace);
    }
    boolean anyMayBeLive =
        found.entrySet().stream()
            .flatMap(entry -> lost(entry.getKey(), entry.getValue(), owners))
            .anyMatch(Candidate::hasLiveMetadata);
    if (anyMayBeLive && !owners.readOtherNamespaces()) {
      LOG.warn(
          "An abandoned table in this list may be live under a name in another namespace. Those"
              + " namespaces have too many tables to load now, or can't be read.");
    }
    List<List<Object>> rows = new ArrayList<>();
    found.forEach(
        (namespace, candidates) ->
            lost(namespace, candidates, owners).forEach(one -> rows.add(row(namespace, one))));
    return rows;
  }

  private static Stream<Candidate> lost(
      NamespaceState namespace, List<Candidate> candidates, FoldersInUse owners) {
    return candidates.stream()
        .filter(candidate -> !candidate.isRestorableFromTrash())
        .filter(candidate -> owners.ownerOf(namespace.name, candidate, candidates).isEmpty());
  }

  private List<Object> row(NamespaceState namespace, Candidate candidate) {
    Optional<Instant> erasure = candidate.lastDeletion().map(copy -> copy.erasedAt);
    if (candidate.hasLiveMetadata() && (erasure.isPresent() || candidate.isHalfPurged())) {
      // A purge or a recovery may have stopped half way. Only the whole folder tells.
      erasure =
          DeletedFiles.firstErasure(
              new DeletedFiles(storage, candidate.folder)
                  .notAmong(new LiveFiles(io, candidate.folder)));
    }
    return Arrays.asList(
        names.table(TableIdentifier.of(namespace.name, candidate.name)),
        candidate.id(),
        candidate.droppedAt(),
        candidate.record == null ? null : candidate.record.droppedBy(),
        erasure.isPresent() || candidate.isHalfPurged() ? "purged" : "abandoned",
        erasure.orElse(null),
        candidate.metadataLocation);
  }

  /** The candidates in the folder where the service puts the tables of this name. */
  List<Candidate> inOwnFolder(NamespaceState namespace, String name) {
    return Candidates.named(under(namespace, folderOf(namespace) + name + "/"), name);
  }

  /** Finds a table with a location of its own too, at the cost of listing the whole namespace. */
  List<Candidate> anywhere(NamespaceState namespace, String name) {
    return Candidates.named(under(namespace, folderOf(namespace)), name);
  }

  /** A sentence on why storage has no table of this name, and what can still be done. */
  String whyGone(NamespaceState namespace, String name) {
    String folder = folderOf(namespace) + name + "/";
    return DeletedFiles.whyGone(
        storage, folder, storage.listDeleted(folder, Candidates.METADATA_GLOB, object -> {}));
  }

  private List<Candidate> under(NamespaceState namespace, String prefix) {
    List<ListedObject> objects = new ArrayList<>();
    storage.listLive(prefix, Candidates.METADATA_GLOB, objects::add);
    if (!storage.listDeleted(prefix, Candidates.METADATA_GLOB, objects::add)) {
      LOG.warn("The bucket of {} has soft delete off, so it shows no purged table.", prefix);
    }
    return Candidates.find(folderOf(namespace), objects, ParkedRecords.withTrash(namespace));
  }

  private static boolean isSearchable(NamespaceState namespace) {
    return namespace.folder != null && SoftDeletes.isInCloudStorage(namespace.folder);
  }

  private String folderOf(NamespaceState namespace) {
    if (!isSearchable(namespace)) {
      throw ErrorCode.RECOVERY_UNSUPPORTED.exception(
          "Cannot look for the tables of %s in storage: the namespace has no gs:// location."
              + " Nothing was changed.",
          names.namespace(namespace.name));
    }
    return Objects.requireNonNull(namespace.folder);
  }
}
