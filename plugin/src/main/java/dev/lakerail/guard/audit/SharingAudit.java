package dev.lakerail.guard.audit;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Progress;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.FileSet;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.files.PathHashSet;
import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.files.StoredFile;
import dev.lakerail.guard.files.TableFiles;
import dev.lakerail.guard.files.Tally;
import dev.lakerail.guard.references.ScanResult;
import dev.lakerail.guard.references.ScannedTable;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.names.Names;
import dev.lakerail.service.ScanFailure;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;

/** Finds the live tables that have files or folders in common. Paths are read only on overlap. */
final class SharingAudit {
  private final GuardContext context;
  private final ScanResult scan;
  private final Predicate<TableIdentifier> covered;
  private final Consumer<Finding> findings;
  private final Map<ScannedTable, FileSet> fileSets = new HashMap<>();

  SharingAudit(
      GuardContext context,
      ScanResult scan,
      Predicate<TableIdentifier> covered,
      Consumer<Finding> findings) {
    this.context = context;
    this.scan = scan;
    this.covered = covered;
    this.findings = findings;
  }

  void run() {
    List<ScannedTable> live =
        scan.tables.stream().filter(ScannedTable::isLive).collect(Collectors.toList());
    Progress progress = context.progress.start("comparing tables", live.size());
    for (ScannedTable table : live) {
      Parallel.checkCancelled();
      reportNested(table);
      reportOutside(table);
      Set<ScannedTable> near = new LinkedHashSet<>();
      table.referencedFolders().forEach(folder -> near.addAll(scan.near(folder)));
      near.removeIf(
          other ->
              !other.isLive()
                  || other.isLaterState()
                  || other.table.toString().compareTo(table.table.toString()) <= 0
                  || !eitherIsCovered(table, other));
      if (!near.isEmpty()) {
        PathHashSet paths = new PathHashSet();
        filesOf(table).forEach(file -> paths.add(file.normalized()));
        near.forEach(other -> reportPair(table, paths, other));
      }
      fileSets.remove(table);
      progress.add(1);
      progress.show();
    }
  }

  private boolean eitherIsCovered(ScannedTable one, ScannedTable other) {
    return covered.test(one.table) || covered.test(other.table);
  }

  private void reportNested(ScannedTable outer) {
    for (ScannedTable inner : scan.referencingInto(outer.folder)) {
      if (inner.isLive()
          && !inner.isLaterState()
          && inner.folder.startsWith(outer.folder)
          && !inner.folder.equals(outer.folder)
          && eitherIsCovered(inner, outer)) {
        Tally files = tally(inner, path -> path.startsWith(inner.folder));
        findings.accept(
            finding(
                    Finding.Kind.NESTED_TABLE,
                    inner,
                    outer,
                    files,
                    "It lies in the other table's location, where remove_orphan_files from a client"
                        + " without Lakerail would delete it. The statement stops every client's"
                        + " purges, expiry and orphan removal on the other table.")
                .statement(disableGc(outer)));
      }
    }
  }

  private void reportOutside(ScannedTable table) {
    if (covered.test(table.table)
        && !table.referencedFolders().stream()
            .allMatch(folder -> folder.startsWith(table.folder))) {
      Tally files = tally(table, path -> !path.startsWith(table.folder));
      findings.accept(
          new Finding(
                  Finding.Kind.OUTSIDE_LOCATION,
                  context.names.table(table.table),
                  "It reads files outside its location, such as "
                      + files.example()
                      + ", and breaks if their owner deletes them. The statement copies its current"
                      + " rows into its own location; older snapshots read the outside files until"
                      + " they expire.")
              .size(files.count(), files.bytes())
              .statement(
                  context.names.call(
                      "rewrite_data_files", table.table, "options => map('rewrite-all', 'true')")));
    }
  }

  private void reportPair(ScannedTable one, PathHashSet itsPaths, ScannedTable other) {
    Tally common = tally(other, itsPaths::contains);
    String example = common.example();
    if (one.uuid.equals(other.uuid)) {
      reportAlias(isUnderOwnName(other) ? one : other, isUnderOwnName(other) ? other : one, common);
    } else if (example != null) {
      String path = StoragePaths.normalize(example);
      boolean otherOwns =
          path.startsWith(other.folder)
              && (!path.startsWith(one.folder) || other.folder.length() > one.folder.length());
      ScannedTable owner = otherOwns ? other : one;
      findings.accept(
          finding(
                  Finding.Kind.SHARED_FILES,
                  owner,
                  otherOwns ? one : other,
                  common,
                  "Both read the same files, such as "
                      + example
                      + ", which a client without Lakerail would delete with either. The statement"
                      + " stops every client's purges, expiry and orphan removal on this table.")
              .statement(disableGc(owner)));
    }
  }

  private void reportAlias(ScannedTable alias, ScannedTable original, Tally common) {
    boolean same = alias.metadataLocation.equals(original.metadataLocation);
    String advice =
        same
            ? "It is a second name for the other table, and a client without Lakerail that purges"
                + " one destroys both. The statement drops this name and keeps the files."
            : "It began as a second name for the other table, and they have diverged. The statement"
                + " stops every client's purges, expiry and orphan removal on this name; do the"
                + " same for the other, or copy one into a new table.";
    findings.accept(
        finding(Finding.Kind.ALIAS, alias, original, common, advice)
            .statement(same ? "DROP TABLE " + context.names.table(alias.table) : disableGc(alias)));
  }

  private boolean isUnderOwnName(ScannedTable table) {
    NamespaceState namespace = scan.namespaces.get(Names.namespaceOf(table.table));
    return namespace != null
        && StoragePaths.isUnderOwnName(table.folder, namespace.folder, table.table);
  }

  private Finding finding(
      Finding.Kind kind, ScannedTable subject, ScannedTable other, Tally files, String advice) {
    return new Finding(kind, context.names.table(subject.table), advice)
        .other(context.names.table(other.table))
        .size(files.count(), files.bytes());
  }

  private String disableGc(ScannedTable table) {
    return "ALTER TABLE "
        + context.names.table(table.table)
        + " SET TBLPROPERTIES ('gc.enabled'='false')";
  }

  /** Counts data and delete files: they hold the rows, and the manifests give their sizes. */
  private Tally tally(ScannedTable table, Predicate<String> normalizedPath) {
    Tally tally = new Tally();
    for (StoredFile file : filesOf(table)) {
      if (normalizedPath.test(file.normalized())) {
        tally.add(file.path, file.size);
      }
    }
    return tally;
  }

  private FileSet filesOf(ScannedTable table) {
    return fileSets.computeIfAbsent(table, this::read);
  }

  private FileSet read(ScannedTable table) {
    FileSet files = new FileSet();
    try {
      TableMetadata metadata =
          MetadataFiles.metadata(table.io, table.metadataLocation)
              .orElseThrow(() -> new IllegalStateException("it changed during the audit"));
      new TableFiles(context)
          .walk(
              metadata,
              table.io,
              file -> {
                if (file.kind.holdsRows()) {
                  files.add(file);
                }
              });
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      findings.accept(
          Finding.unreadable(
              new ScanFailure("the files of " + table.describe(context.names), Text.clause(e))));
    }
    return files;
  }
}
