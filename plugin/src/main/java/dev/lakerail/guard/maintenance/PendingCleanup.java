package dev.lakerail.guard.maintenance;

import dev.lakerail.guard.references.ReferencedFolders;
import dev.lakerail.guard.rules.CleanupFacts;
import dev.lakerail.service.LoadedTable;
import java.util.Set;
import org.apache.iceberg.io.FileIO;

/** One table's clean-up, between its expiry and the deleting of its files. */
final class PendingCleanup {
  /** The table as the service has it after the expiry. */
  final TableSummary summary;

  final CleanupFacts facts;
  final UnusedFiles unused;

  /** What a scan needs to know of the table, so that it reads no manifest again. */
  final ReferencedFolders referencedFolders;

  PendingCleanup(FileIO io, CleanupFacts facts, Expiry expiry, UnusedFiles unused) {
    this.summary = new TableSummary(facts.table.id, expiry.stored, io);
    this.facts = facts;
    this.unused = unused;
    this.referencedFolders =
        ReferencedFolders.unread(facts.table.id, new LoadedTable(expiry.stored, io))
            .alreadyRead(
                unused.external.folders(),
                unused.unsoundOfKept.stream().findFirst().orElse(null),
                expiry.committed ? Set.of() : expiry.expiredIds);
  }

  boolean hasFiles() {
    return !unused.isEmpty();
  }

  boolean needsFinishing() {
    return hasFiles() || unused.hasFolderObjects;
  }
}
