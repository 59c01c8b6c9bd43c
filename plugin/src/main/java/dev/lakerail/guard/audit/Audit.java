package dev.lakerail.guard.audit;

import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.Tally;
import dev.lakerail.guard.references.OwnerCheck;
import dev.lakerail.guard.references.Scan;
import dev.lakerail.guard.references.ScanResult;
import dev.lakerail.guard.references.ScannedTable;
import dev.lakerail.guard.references.Scanner;
import dev.lakerail.guard.rules.Ownership;
import dev.lakerail.guard.rules.SmallFiles;
import dev.lakerail.guard.rules.TableFacts;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import dev.lakerail.service.MetadataSize;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Collectors;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * AUDIT CATALOG. The scan covers the whole catalog even for one namespace: any table may reference
 * its files.
 */
public final class Audit {

  /** A sweep that runs daily leaves nothing due for longer. */
  private static final Duration OVERDUE_AFTER = Duration.ofDays(1);

  private final GuardContext context;
  private final Instant now;
  private final @Nullable String onlyNamespace;
  private final Queue<Finding> findings = new ConcurrentLinkedQueue<>();

  /** The findings whose size is that of a folder, which only the listing knows. */
  private final Map<String, Finding> pendingByFolder = new HashMap<>();

  public Audit(GuardContext context, @Nullable String onlyNamespace) {
    this.context = context;
    this.now = context.time.now();
    this.onlyNamespace = onlyNamespace;
  }

  public List<List<Object>> run() {
    if (onlyNamespace != null) {
      // Throws for a misspelt namespace, which would otherwise look clean.
      context.service.namespaceProperties(onlyNamespace);
    }
    Map<TableIdentifier, TableFacts> loadedFacts = new ConcurrentHashMap<>();
    Map<TableIdentifier, Long> large = new ConcurrentHashMap<>();
    Map<TableIdentifier, Tally> small = new ConcurrentHashMap<>();
    ScanResult scan =
        new Scanner(context)
            .newScan(null, Scan.Purpose.THOROUGH)
            .visitedBy(
                (table, loaded) -> {
                  long size = covers(table) ? MetadataSize.of(loaded.metadata()) : 0;
                  if (size >= MetadataSize.large(context.settings)) {
                    large.put(table, size);
                  }
                  if (covers(table)) {
                    SmallFiles.find(loaded.metadata()).ifPresent(files -> small.put(table, files));
                    loadedFacts.put(
                        table,
                        OwnerCheck.factsOf(context, table, null).withMetadata(loaded.metadata()));
                  }
                  return Optional.empty();
                })
            .run()
            .latest();
    scan.failures.forEach(failure -> findings.add(Finding.unreadable(failure)));
    large.forEach(this::reportLarge);
    small.forEach(this::reportSmallFiles);
    loadedFacts.values().forEach(table -> reportForeign(table, scan));
    scan.tables.stream()
        .filter(table -> table.damagedFile != null && covers(table.table))
        .forEach(this::reportDamaged);
    scan.unloadable.stream().filter(this::covers).forEach(this::reportUnloadable);
    List<NamespaceState> namespaces =
        scan.namespaces.values().stream()
            .filter(state -> covers(state.name))
            .collect(Collectors.toList());
    namespaces.forEach(state -> reportTrash(state, scan));
    new SharingAudit(context, scan, this::covers, findings::add).run();
    new FolderAudit(context, scan, findings::add)
        .run(namespaces, pendingByFolder, context.progress.start("listing objects", 0));
    return findings.stream()
        .sorted(Finding.ORDER)
        .map(Finding::values)
        .collect(Collectors.toList());
  }

  private boolean covers(TableIdentifier table) {
    return covers(Names.namespaceOf(table));
  }

  private boolean covers(String namespace) {
    return onlyNamespace == null || onlyNamespace.equals(namespace);
  }

  private void reportLarge(TableIdentifier table, long size) {
    findings.add(
        new Finding(
                Finding.Kind.LARGE_METADATA,
                context.names.table(table),
                "The service refuses a commit that takes the metadata file past 1 MB. The statement"
                    + " expires all but the newest 100 snapshots, and ends time travel to them.")
            .size(1, size)
            .statement(
                context.names.call(
                    "expire_snapshots",
                    table,
                    "older_than => TIMESTAMP " + Names.literal(now.toString()),
                    "retain_last => 100")));
  }

  private void reportSmallFiles(TableIdentifier table, Tally files) {
    findings.add(
        new Finding(
                Finding.Kind.SMALL_FILES,
                context.names.table(table),
                "Its data files are small, which slows queries. The statement compacts them.")
            .size(files.count(), files.bytes())
            .statement(SmallFiles.cure(context.names, table)));
  }

  private void reportUnloadable(TableIdentifier table) {
    findings.add(
        new Finding(
                Finding.Kind.UNLOADABLE_TABLE,
                context.names.table(table),
                "It is listed, but its metadata file is missing. RESTORE TABLE "
                    + context.names.table(table)
                    + " FROM STORAGE brings it back while the bucket still keeps it. The statement"
                    + " drops the table instead, and keeps its files.")
            .statement("DROP TABLE " + context.names.table(table)));
  }

  private void reportDamaged(ScannedTable table) {
    String name = context.names.table(table.table);
    findings.add(
        new Finding(
                Finding.Kind.DAMAGED_TABLE,
                name,
                "One of its manifests or manifest lists is missing or damaged, so some of its"
                    + " snapshots can't be read whole, and its unused files stay. The statement"
                    + " brings the file back while the bucket still keeps a good copy.")
            .other(table.damagedFile)
            .statement("RESTORE TABLE " + name + " FROM STORAGE"));
  }

  private void reportForeign(TableFacts loaded, ScanResult scan) {
    TableFacts marked =
        loaded.with(
            loaded.ownership.markedBy(scan.otherCatalogs.getOrDefault(loaded.folder, List.of())));
    // A namespace that could not be read may hold the table's folder.
    Ownership.objection(
            scan.failures.isEmpty() ? OwnerCheck.locate(marked, scan.namespaces.values()) : marked)
        .map(why -> "This catalog deletes none of its files: " + why + ".")
        .map(
            advice ->
                new Finding(Finding.Kind.NOT_OWN_FOLDER, context.names.table(loaded.id), advice))
        .ifPresent(finding -> findings.add(finding.other(loaded.folder)));
  }

  private void reportTrash(NamespaceState state, ScanResult scan) {
    for (String id : state.brokenRecords) {
      findings.add(
          new Finding(
                  Finding.Kind.UNREADABLE,
                  "trash record " + id + " of " + context.names.namespace(state.name),
                  "The record is malformed, and restores nothing. The statement forgets it.")
              .statement(
                  "PURGE DROPPED TABLE "
                      + context.names.namespace(state.name)
                      + ".unknown WITH ID "
                      + Names.literal(id)));
    }
    for (TrashRecord record : state.matching(candidate -> candidate.isDue(now))) {
      Instant due = Objects.requireNonNull(record.purgeAfter());
      if (!record.isBeingPurged() && Duration.between(due, now).compareTo(OVERDUE_AFTER) < 0) {
        continue;
      }
      Finding.Kind kind =
          record.isBeingPurged() ? Finding.Kind.HALF_PURGED : Finding.Kind.OVERDUE_PURGE;
      boolean live = !scan.liveWithUuid(record.uuid()).isEmpty();
      String advice =
          live
              ? "The table is live, so the purge can't be finished. The statement forgets it and"
                  + " deletes nothing."
              : "The statement checks the table's references and finishes its purge. Schedule"
                  + " VACUUM CATALOG to have that done daily.";
      Finding finding =
          new Finding(kind, context.names.table(record.table()), advice)
              .age(Duration.between(due, now))
              .statement(
                  "PURGE DROPPED TABLE "
                      + record.nameIn(context.names)
                      + (live ? " KEEP SHARED" : ""));
      findings.add(finding);
      if (!live) {
        pendingByFolder.put(record.folder(), finding);
      }
    }
  }
}
