package dev.lakerail.guard.history;

import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.references.ReferencedFolders;
import dev.lakerail.guard.references.Scan;
import dev.lakerail.guard.references.ScanResult;
import dev.lakerail.guard.references.ScannedTable;
import dev.lakerail.guard.references.Scanner;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.service.LoadedTable;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.relocated.com.google.common.collect.Sets;
import org.jspecify.annotations.Nullable;

/** The tables and the drops of a namespace or a catalog, from one scan that reads no manifest. */
final class ScopeScan {
  private final GuardContext context;
  private @Nullable ScanResult result;

  ScopeScan(GuardContext context) {
    this.context = context;
  }

  /** The visitor runs on many threads, and again for a table that is loaded again. */
  ScopeScan run(@Nullable String namespace, BiConsumer<TableIdentifier, LoadedTable> visitor) {
    if (namespace != null) {
      // Fails for a namespace that does not exist, which a scan takes for an empty one.
      context.service.namespaceProperties(namespace);
    }
    result =
        new Scanner(context)
            .newScan(namespace, Scan.Purpose.THOROUGH)
            .visitedBy(
                (table, loaded) -> {
                  visitor.accept(table, loaded);
                  return Optional.of(ReferencedFolders.unread(table, loaded));
                })
            .run()
            .result();
    return this;
  }

  private ScanResult result() {
    return Objects.requireNonNull(result);
  }

  Set<TableIdentifier> liveTables() {
    Set<TableIdentifier> live = new HashSet<>(Sets.union(result().unloadable, result().unread));
    result().tables.stream().filter(ScannedTable::isLive).forEach(table -> live.add(table.table));
    return live;
  }

  /** Oldest first, without the records of tables that are live again. */
  List<TrashRecord> drops() {
    return result().namespaces.values().stream()
        .flatMap(namespace -> namespace.records.stream())
        .filter(record -> result().liveWithUuid(record.uuid()).isEmpty())
        .sorted(Comparator.comparing(TrashRecord::droppedAt))
        .collect(Collectors.toList());
  }

  /** For each table or namespace that could not be read, a sentence on why. */
  Map<String, String> unreadable() {
    Map<String, String> reasons = new TreeMap<>();
    result()
        .failures
        .forEach(
            failure ->
                reasons.put(
                    failure.subject.replaceFirst("^(table|namespace|catalog) ", ""),
                    failure + "."));
    for (TableIdentifier table : result().unloadable) {
      String name = context.names.table(table);
      reasons.put(
          name, "Its metadata file is missing. Run RESTORE TABLE " + name + " FROM STORAGE.");
    }
    return reasons;
  }
}
