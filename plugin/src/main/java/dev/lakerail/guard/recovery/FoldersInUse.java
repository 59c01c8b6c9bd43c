package dev.lakerail.guard.recovery;

import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.references.ReferencedFolders;
import dev.lakerail.guard.references.Scan;
import dev.lakerail.guard.references.ScanResult;
import dev.lakerail.guard.references.ScannedTable;
import dev.lakerail.guard.references.Scanner;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.relocated.com.google.common.collect.ListMultimap;
import org.apache.iceberg.relocated.com.google.common.collect.Multimaps;
import org.jspecify.annotations.Nullable;

/**
 * Says which table folders are still in use. A folder's name is no proof: a table that was
 * registered under another name keeps its folder.
 */
final class FoldersInUse {
  static final String PARTIAL =
      "Not all of the catalog could be searched now. A table that looks lost may be live under"
          + " another name, and would then have two names, which AUDIT CATALOG reports.";

  /** Whether every table of the catalog was seen. */
  final boolean complete;

  private final ScanResult scan;
  private final Names names;
  private final ListMultimap<String, ScannedTable> byFolder;

  private FoldersInUse(ScanResult scan, Names names, boolean complete) {
    this.scan = scan;
    this.names = names;
    this.complete = complete;
    this.byFolder = Multimaps.index(scan.tables, table -> table.folder);
  }

  /**
   * Scans the whole catalog if that is quick, and otherwise one namespace, or for null all of them.
   */
  static FoldersInUse scan(GuardContext context, @Nullable String namespace) {
    Scanner scanner = new Scanner(context);
    ScanResult catalog = locations(scanner.newScan(null, Scan.Purpose.QUICK));
    if (catalog.failures.isEmpty()) {
      return new FoldersInUse(catalog, context.names, true);
    }
    ScanResult scope = locations(scanner.newScan(namespace, Scan.Purpose.THOROUGH));
    return new FoldersInUse(scope, context.names, namespace == null && scope.failures.isEmpty());
  }

  /** Reads no manifest, since only the tables' own folders are wanted. */
  private static ScanResult locations(Scan scan) {
    return scan.visitedBy((table, loaded) -> Optional.of(ReferencedFolders.unread(table, loaded)))
        .run()
        .result();
  }

  /**
   * Says who still has a table's folder, as a clause.
   *
   * @param all the namespace's tables in storage. One that can't be loaded is the newest of its
   *     name
   */
  Optional<String> ownerOf(String namespace, StoredTable table, List<StoredTable> all) {
    for (ScannedTable owner : byFolder.get(table.folder)) {
      TrashRecord record = owner.record;
      if (record == null) {
        return Optional.of("is live as " + names.table(owner.table));
      } else if (!record.namespace().equals(namespace) && table.last().isLive()) {
        return Optional.of("is in the trash, for UNDROP TABLE " + record.nameIn(names));
      }
    }
    TableIdentifier name = TableIdentifier.of(namespace, table.name);
    boolean listed =
        (scan.unloadable.contains(name) || scan.unread.contains(name))
            && table.record == null
            && StoredTable.newest(StorageSearch.named(all, table.name)).equals(Optional.of(table));
    return listed
        ? Optional.of("is still listed, for RESTORE TABLE " + names.table(name) + " FROM STORAGE")
        : Optional.empty();
  }
}
