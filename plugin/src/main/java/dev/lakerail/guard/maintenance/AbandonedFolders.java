package dev.lakerail.guard.maintenance;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Progress;
import dev.lakerail.common.Text;
import dev.lakerail.common.Time;
import dev.lakerail.config.Warehouse;
import dev.lakerail.guard.context.AuditLog;
import dev.lakerail.guard.files.FileKind;
import dev.lakerail.guard.files.FileSet;
import dev.lakerail.guard.files.FolderListing;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.files.StoredFile;
import dev.lakerail.guard.files.TableFolder;
import dev.lakerail.guard.files.Tally;
import dev.lakerail.guard.purge.Deletion;
import dev.lakerail.guard.references.FolderOwners;
import dev.lakerail.guard.references.OwnerCheck;
import dev.lakerail.guard.references.ReferenceCheck;
import dev.lakerail.guard.references.Scan;
import dev.lakerail.guard.references.ScanResult;
import dev.lakerail.guard.rules.DeletionRules;
import dev.lakerail.guard.rules.Facts;
import dev.lakerail.guard.rules.FileRow;
import dev.lakerail.guard.rules.FileRow.Outcome;
import dev.lakerail.guard.rules.Operation;
import dev.lakerail.guard.rules.OrphanRules;
import dev.lakerail.guard.rules.Plan;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.rules.Verdict;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.names.Names;
import dev.lakerail.service.Service;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileIO;

/**
 * VACUUM's work on table folders that no table or trash record references.
 *
 * <p>A folder's files don't say when its table was dropped, and a rename looks like abandonment for
 * a moment. So the first run that finds a folder only writes a marker in it.
 */
public final class AbandonedFolders {
  private static final int FOLDERS_AT_ONCE = 8;

  private final FileIO io;
  private final Warehouse warehouse;
  private final OwnerCheck owners;
  private final boolean federated;
  private final Names names;
  private final ReferenceCheck references;
  private final AuditLog log;
  private final Progress.Factory progress;
  private final Policy policy;
  private final Time time;
  private final Map<NamespaceState, Collection<TableFolder>> listed = new ConcurrentHashMap<>();

  public AbandonedFolders(
      Service service,
      Names names,
      ReferenceCheck references,
      OwnerCheck owners,
      AuditLog log,
      Progress.Factory progress,
      Policy policy,
      Time time) {
    // No token is vended for a folder that no table has.
    this.io = service.callerStorage();
    this.warehouse = service.warehouse();
    this.owners = owners;
    this.federated = service.isFederated();
    this.names = names;
    this.references = references;
    this.log = log;
    this.progress = progress;
    this.policy = policy;
    this.time = time;
  }

  /** Lists the namespaces' folders. This has to come before the scan's last listing. */
  void list(List<NamespaceState> namespaces, VacuumReport report) {
    Map<String, NamespaceState> byFolder = new TreeMap<>();
    namespaces.stream()
        .filter(state -> state.folder != null)
        .forEach(state -> byFolder.putIfAbsent(state.folder, state));
    Progress objects = progress.start("listing objects", 0);
    Parallel.forEach(
        byFolder.entrySet().iterator(),
        FOLDERS_AT_ONCE,
        entry -> {
          try {
            listed.put(entry.getValue(), TableFolder.under(io, entry.getKey(), objects));
          } catch (RuntimeException e) {
            Parallel.checkCancelled();
            report.add(
                names.namespace(entry.getValue().name),
                isOn() ? Outcome.FAIL : Outcome.SKIP,
                "abandoned folders can't be looked for with the caller's own storage access ("
                    + Text.clause(e)
                    + ")");
          }
        },
        objects::show);
  }

  void clean(Scan running, VacuumReport report) {
    ScanResult scan = running.result();
    if (!scan.failures.isEmpty()) {
      return;
    }
    FolderOwners inUse = new FolderOwners(scan);
    Map<String, Runnable> work = new TreeMap<>();
    Map<String, Tally> abandoned = new TreeMap<>();
    listed.forEach(
        (namespace, folders) -> {
          String namespaceFolder = Objects.requireNonNull(namespace.folder);
          for (TableFolder folder : folders) {
            if (inUse.isAbandoned(folder, namespaceFolder)
                && scan.referencingInto(folder.path).isEmpty()
                && folder.isOfATable(namespaceFolder)) {
              abandoned.put(folder.path, folder.tableFiles);
              work.put(folder.path, () -> clean(folder, namespace, running, report));
            } else if (folder.markedAt() != null && !policy.isDryRun() && !federated) {
              work.put(folder.path, () -> removeMarker(folder));
            }
          }
        });
    if (isOn()) {
      Parallel.forEach(
          work.entrySet(),
          FOLDERS_AT_ONCE,
          progress.start("cleaning up abandoned folders", work.size()),
          entry -> {
            try {
              entry.getValue().run();
            } catch (RuntimeException e) {
              Parallel.checkCancelled();
              report.add(entry.getKey(), Outcome.FAIL, Text.clause(e));
            }
          });
    } else if (!abandoned.isEmpty()) {
      Tally total = new Tally();
      abandoned.values().forEach(total::addAll);
      String reason =
          Text.count(abandoned.size(), "table folder")
              + " that no table or trash record references; set lakerail.vacuum.abandoned to"
              + " reclaim the space";
      report.add(null, new FileRow(Outcome.KEEP, FileKind.ABANDONED.label, total, reason));
    }
  }

  private void clean(TableFolder seen, NamespaceState namespace, Scan scan, VacuumReport report) {
    TableIdentifier table =
        TableIdentifier.of(
            namespace.name, seen.tableName(Objects.requireNonNull(namespace.folder)));
    NamespaceState now = scan.result().namespaces.get(namespace.name);
    Facts facts =
        new Facts(table, names, warehouse)
            .federated(federated)
            .namespace(now == null ? null : now.properties);
    readMetadata(seen, facts);
    owners.addMarkers(facts.abandonedFolder(seen), io);
    TableFolder folder = seen;
    if (DeletionRules.needsFiles(Operation.REMOVE_ABANDONED, facts, policy, time.now())) {
      facts.check(
          scan.checkLatest(latest -> references.check(latest, seen.path, io, other -> false)));
      // Listed again, since a recovery may have removed the marker or restored files by now.
      folder = new TableFolder(seen.path);
      facts.files(listFiles(folder)).abandonedFolder(folder);
    }
    Verdict verdict = DeletionRules.decide(Operation.REMOVE_ABANDONED, facts, policy, time.now());
    boolean deletes = verdict.is(Verdict.Action.DELETE);
    if (!policy.isDryRun()) {
      if (deletes && !delete(folder, Objects.requireNonNull(verdict.plan), report)) {
        return;
      } else if (verdict.is(Verdict.Action.GRACE) && folder.markedAt() == null) {
        writeMarker(folder);
      }
    }
    if (deletes) {
      Tally files = new Tally();
      Objects.requireNonNull(verdict.plan).files.forEach(file -> files.add(file.path, file.size));
      report.add(
          folder.path,
          new FileRow(
              Outcome.DELETE,
              FileKind.ABANDONED.label,
              files,
              "no table or trash record references the folder"));
    } else {
      Outcome outcome = verdict.is(Verdict.Action.REFUSE) ? Outcome.SKIP : Outcome.KEEP;
      report.add(
          folder.path,
          new FileRow(outcome, FileKind.ABANDONED.label, folder.tableFiles, verdict.reason));
    }
  }

  /** The newest metadata file has the table's last properties, which may protect it. */
  private void readMetadata(TableFolder folder, Facts facts) {
    String newest = folder.newestMetadata();
    try {
      if (newest != null) {
        MetadataFiles.metadata(io, newest).ifPresent(facts::metadata);
      }
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      facts.damage(
          "its newest metadata file, which may protect it, can't be read (" + Text.clause(e) + ")");
    }
  }

  /** The metadata files go after the rest, so that a later run still knows the folder's kind. */
  private FileSet listFiles(TableFolder folder) {
    FileSet files = new FileSet();
    FolderListing.forEach(
        io,
        folder.path,
        file -> {
          folder.add(file);
          String path = file.location();
          if (OrphanRules.mayBeOrphan(path, folder.path, StoragePaths.homeFolders(folder.path))) {
            FileKind kind =
                StoragePaths.metadataVersion(path) < 0 ? FileKind.ABANDONED : FileKind.OLD_METADATA;
            files.add(new StoredFile(kind, path, file.size()));
          }
        });
    return files;
  }

  private boolean delete(TableFolder folder, Plan plan, VacuumReport report) {
    Deletion deletion = new Deletion(plan, progress, io);
    AuditLog.Line line = log.line("vacuum", folder.path, folder.newestMetadata()).partOfSummary();
    try {
      deletion.run();
    } finally {
      deletion.count(line);
      line.reason("abandoned folder").write(deletion.isComplete() ? "deleted" : "failed");
    }
    if (deletion.isComplete()) {
      removeMarker(folder);
    } else {
      report.addFailed(folder.path, deletion);
    }
    return deletion.isComplete();
  }

  private void writeMarker(TableFolder folder) {
    try {
      io.newOutputFile(folder.marker()).createOrOverwrite().close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void removeMarker(TableFolder folder) {
    io.deleteFile(folder.marker());
  }

  private boolean isOn() {
    return policy.settings.vacuumAbandoned.isPresent();
  }
}
