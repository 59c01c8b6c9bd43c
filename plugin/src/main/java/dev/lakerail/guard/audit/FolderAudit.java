package dev.lakerail.guard.audit;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Progress;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.TableFolder;
import dev.lakerail.guard.references.FolderOwners;
import dev.lakerail.guard.references.ScanResult;
import dev.lakerail.guard.references.ScannedTable;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.names.Names;
import dev.lakerail.service.ScanFailure;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** Finds abandoned folders, and the sizes of pending purges. */
final class FolderAudit {
  private static final Duration QUIET = Duration.ofDays(1);
  private static final int LISTINGS_AT_ONCE = 8;

  private final GuardContext context;
  private final ScanResult scan;
  private final Consumer<Finding> findings;
  private final FolderOwners owners;
  private final Set<TableIdentifier> takenNames = ConcurrentHashMap.newKeySet();

  FolderAudit(GuardContext context, ScanResult scan, Consumer<Finding> findings) {
    this.context = context;
    this.scan = scan;
    this.findings = findings;
    this.owners = new FolderOwners(scan);
    scan.tables.stream().filter(ScannedTable::isLive).forEach(table -> takenNames.add(table.table));
    takenNames.addAll(scan.unloadable);
    takenNames.addAll(scan.unread);
  }

  /** {@code unsized} has the findings about dropped tables, by the folder whose size they get. */
  void run(List<NamespaceState> namespaces, Map<String, Finding> unsized, Progress progress) {
    Map<String, String> namespaceByFolder = new TreeMap<>();
    for (NamespaceState state : namespaces) {
      if (state.folder == null) {
        unreadable(
            "the folder of " + context.names.namespace(state.name),
            "the namespace has no location");
      } else {
        namespaceByFolder.putIfAbsent(state.folder, state.name);
      }
    }
    Parallel.forEach(
        namespaceByFolder.entrySet().iterator(),
        LISTINGS_AT_ONCE,
        entry -> audit(entry.getValue(), entry.getKey(), unsized, progress),
        progress::show);
  }

  private void audit(
      String namespace, String namespaceFolder, Map<String, Finding> unsized, Progress progress) {
    Collection<TableFolder> folders;
    try {
      folders = TableFolder.under(context.service.callerStorage(), namespaceFolder, progress);
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      unreadable(
          "folder " + namespaceFolder,
          "it can't be listed with the caller's own storage access (" + Text.clause(e) + ")");
      return;
    }
    for (TableFolder folder : folders) {
      Optional.ofNullable(unsized.get(folder.path))
          .ifPresent(finding -> finding.size(folder.files.count(), folder.files.bytes()));
    }
    folders.stream()
        .filter(
            folder ->
                folder.files.count() > 0
                    && !folder.writtenAt().plus(QUIET).isAfter(context.time.now()))
        .filter(folder -> owners.isAbandoned(folder, namespaceFolder))
        .sorted(Comparator.comparing(TableFolder::writtenAt).reversed())
        .forEach(folder -> report(folder, namespace, namespaceFolder));
  }

  private void report(TableFolder folder, String namespace, String namespaceFolder) {
    String metadata = folder.newestMetadata();
    TableIdentifier name =
        metadata == null ? null : freeName(namespace, folder.tableName(namespaceFolder));
    StringBuilder advice =
        new StringBuilder("No live or restorable table of this catalog references it")
            .append(scan.failures.isEmpty() ? "" : ", of those that could be read")
            .append(". It may be another catalog's, or no table at all.");
    if (name != null) {
      advice.append(" The statement brings its table back from the newest metadata file.");
    } else if (metadata != null) {
      advice.append(" Its table's name is taken, and a gs:// catalog registers it under no other.");
    }
    if (!folder.isOfATable(namespaceFolder)) {
      advice.append(
          " It does not look like a table's folder, so VACUUM leaves it to you and gcloud storage"
              + " rm.");
    } else if (!scan.referencingInto(folder.path).isEmpty()) {
      advice.append(
          " Another table lies in it; once that is gone, lakerail.vacuum.abandoned and VACUUM"
              + " CATALOG reclaim its space.");
    } else {
      advice
          .append(
              " To reclaim its space, set lakerail.vacuum.abandoned and schedule VACUUM CATALOG ")
          .append(context.names.catalog())
          .append('.');
    }
    Finding finding =
        new Finding(Finding.Kind.ABANDONED_FOLDER, folder.path, advice.toString())
            .other(metadata)
            .size(folder.files.count(), folder.files.bytes())
            .age(Duration.between(folder.writtenAt(), context.time.now()));
    if (name != null && metadata != null) {
      finding.statement(
          context.names.call(
              "register_table", name, "metadata_file => " + Names.literal(metadata)));
    }
    findings.accept(finding);
  }

  private @Nullable TableIdentifier freeName(String namespace, String folderName) {
    String own = folderName.replaceAll("[^\\p{L}\\p{N}_-]", "_");
    for (int n = 0; n == 0 || context.settings.registersUnderAnyName; n++) {
      TableIdentifier name = TableIdentifier.of(namespace, n == 0 ? own : own + "_restored_" + n);
      if (takenNames.add(name)) {
        return name;
      }
    }
    return null;
  }

  private void unreadable(String subject, String cause) {
    findings.accept(Finding.unreadable(new ScanFailure(subject, cause)));
  }
}
