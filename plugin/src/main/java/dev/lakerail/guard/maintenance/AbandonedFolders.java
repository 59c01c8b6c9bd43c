package dev.lakerail.guard.maintenance;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Progress;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.AuditLog;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.FileKind;
import dev.lakerail.guard.files.FileSet;
import dev.lakerail.guard.files.FolderListing;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.files.StoredFile;
import dev.lakerail.guard.files.TableFolder;
import dev.lakerail.guard.files.Tally;
import dev.lakerail.guard.purge.Deletion;
import dev.lakerail.guard.purge.EmptyFolders;
import dev.lakerail.guard.references.FolderOwners;
import dev.lakerail.guard.references.OwnerCheck;
import dev.lakerail.guard.references.ReferenceCheck;
import dev.lakerail.guard.references.Scan;
import dev.lakerail.guard.references.ScanResult;
import dev.lakerail.guard.rules.CheckResult;
import dev.lakerail.guard.rules.CheckedFiles;
import dev.lakerail.guard.rules.CleanupRules;
import dev.lakerail.guard.rules.FileRow;
import dev.lakerail.guard.rules.FileRow.Outcome;
import dev.lakerail.guard.rules.OrphanRules;
import dev.lakerail.guard.rules.Plan;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.rules.TableFacts;
import dev.lakerail.guard.rules.Verdict;
import dev.lakerail.guard.trash.NamespaceState;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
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
final class AbandonedFolders {
  private static final int FOLDERS_AT_ONCE = 8;

  private final FileIO io;
  private final OwnerCheck owners;
  private final GuardContext context;
  private final ReferenceCheck references;
  private final Policy policy;
  private final VacuumReport report;
  private final Map<NamespaceState, Collection<TableFolder>> listed = new ConcurrentHashMap<>();

  AbandonedFolders(
      GuardContext context,
      Policy policy,
      OwnerCheck owners,
      ReferenceCheck references,
      VacuumReport report) {
    this.context = context;
    this.policy = policy;
    this.owners = owners;
    this.references = references;
    this.report = report;
    // No token is vended for a folder that no table has.
    this.io = context.service.callerStorage();
  }

  /** Lists the namespaces' folders. This has to come before the scan's last listing. */
  void list(List<NamespaceState> namespaces) {
    Map<String, NamespaceState> byFolder = new TreeMap<>();
    namespaces.stream()
        .filter(state -> state.folder != null)
        .forEach(state -> byFolder.putIfAbsent(state.folder, state));
    Progress objects = context.progress.start("listing objects", 0);
    Parallel.forEach(
        byFolder.entrySet().iterator(),
        Math.min(Parallel.READS, byFolder.size()),
        entry -> {
          try {
            listed.put(entry.getValue(), TableFolder.under(io, entry.getKey(), objects));
          } catch (RuntimeException e) {
            Parallel.checkCancelled();
            report.add(
                context.names.namespace(entry.getValue().name),
                isOn() ? Outcome.FAIL : Outcome.SKIP,
                "abandoned folders can't be looked for with the caller's own storage access ("
                    + Text.clause(e)
                    + ")");
          }
        },
        objects::show);
  }

  void clean(Scan running) {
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
              work.put(folder.path, () -> clean(folder, namespace, running));
            } else if (folder.markedAt() != null
                && !policy.isDryRun()
                && !context.service.isFederated()) {
              work.put(folder.path, () -> removeMarker(folder));
            }
          }
        });
    if (isOn()) {
      Parallel.forEach(
          work.entrySet(),
          FOLDERS_AT_ONCE,
          context.progress.start("cleaning up abandoned folders", work.size()),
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

  private void clean(TableFolder seen, NamespaceState namespace, Scan scan) {
    TableIdentifier table =
        TableIdentifier.of(
            namespace.name, seen.tableName(Objects.requireNonNull(namespace.folder)));
    TableFacts facts =
        OwnerCheck.factsOf(context, table, scan.result().namespaces.get(namespace.name));
    try {
      facts = owners.checkMarkers(withLastMetadata(facts, seen).withFolder(seen.path), io);
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      String why =
          "its newest metadata file, which may protect it, can't be read (" + Text.clause(e) + ")";
      report.add(
          seen.path, new FileRow(Outcome.SKIP, FileKind.ABANDONED.label, seen.tableFiles, why));
      return;
    }
    TableFolder folder = seen;
    CheckedFiles checked = CheckedFiles.NOT_READ;
    if (CleanupRules.beforeEmptying(facts, seen, policy, context.time.now()).isEmpty()) {
      CheckResult check =
          scan.checkLatest(latest -> references.check(latest, seen.path, io, other -> false));
      // Listed again, since a recovery may have removed the marker or restored files by now.
      folder = new TableFolder(seen.path);
      checked = new CheckedFiles(listFiles(folder), seen.path, check);
    }
    Verdict verdict =
        CleanupRules.decideEmptying(facts, folder, checked, policy, context.time.now());
    boolean deletes = verdict.is(Verdict.Action.DELETE);
    if (!policy.isDryRun()) {
      if (deletes && !delete(folder, Objects.requireNonNull(verdict.plan))) {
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
  private TableFacts withLastMetadata(TableFacts facts, TableFolder folder) {
    return Optional.ofNullable(folder.newestMetadata())
        .flatMap(path -> MetadataFiles.metadata(io, path))
        .map(facts::withMetadata)
        .orElse(facts);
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

  private boolean delete(TableFolder folder, Plan plan) {
    Deletion deletion = new Deletion(plan, context.progress, io);
    AuditLog.Line line =
        context.log.line("vacuum", folder.path, folder.newestMetadata()).partOfSummary();
    try {
      deletion.run();
    } finally {
      deletion.count(line);
      line.reason("abandoned folder").write(deletion.isComplete() ? "deleted" : "failed");
    }
    if (deletion.isComplete()) {
      removeMarker(folder);
      EmptyFolders.deleteUnder(io, folder.path, context.time.now());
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
