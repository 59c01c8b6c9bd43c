package dev.lakerail.guard.recovery;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.files.MetadataFolder;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.names.Names;
import dev.lakerail.service.Service;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;

/**
 * Finds the metadata file of a table that is listed, but does not load. The service does not say
 * which file it misses, and the newest in the folder may be a failed commit's or another catalog's.
 * Only a load tells, so the likeliest files are brought back one by one.
 */
final class LostMetadata {
  private static final int MOST_SUSPECTS = 5;

  private final GuardContext context;
  private final Service service;
  private final StorageSearch search;
  private final TableIdentifier table;

  LostMetadata(GuardContext context, TableIdentifier table) {
    this.context = context;
    this.service = context.service;
    this.search = new StorageSearch(context);
    this.table = table;
  }

  /** The deleted files that may be the table's, likeliest first. */
  List<String> deleted() {
    return suspects(file -> !file.isLive());
  }

  /** The files that were overwritten by what is no metadata, likeliest first. */
  List<String> damaged() {
    return suspects(
        file ->
            file.wasReplaced()
                && MetadataFiles.soundMetadata(service.callerStorage(), file.path).isEmpty());
  }

  /** Whether the newest file of the name is there, and is no metadata. */
  boolean hasDamagedFile() {
    return tables(namespace()).stream()
        .limit(1)
        .map(StoredTable::last)
        .anyMatch(
            file ->
                file.isLive()
                    && MetadataFiles.soundMetadata(service.callerStorage(), file.path).isEmpty());
  }

  /** Each folder's newest comes before any folder's second. */
  private List<String> suspects(Predicate<MetadataFile> isLost) {
    List<List<MetadataFile>> byFolder = new ArrayList<>();
    for (StoredTable stored : tables(namespace())) {
      List<TableMetadata> heads =
          MetadataFolder.list(service.callerStorage(), stored.folder).heads();
      byFolder.add(
          stored.since(heads).filter(isLost).limit(MOST_SUSPECTS).collect(Collectors.toList()));
    }
    return IntStream.range(0, MOST_SUSPECTS)
        .boxed()
        .flatMap(rank -> byFolder.stream().flatMap(files -> files.stream().skip(rank).limit(1)))
        .limit(MOST_SUSPECTS)
        .map(file -> file.path)
        .collect(Collectors.toList());
  }

  /**
   * The tables of the name, latest end first. One that was purged before another began is not the
   * listed one.
   */
  private List<StoredTable> tables(NamespaceState namespace) {
    List<StoredTable> own =
        StorageSearch.named(search.inOwnFolder(namespace, table.name()), table.name());
    List<StoredTable> named =
        own.isEmpty() ? StorageSearch.named(search.anywhere(namespace), table.name()) : own;
    return named.stream()
        .filter(
            one ->
                named.stream()
                    .noneMatch(
                        other ->
                            one.last().deletedAt().isPresent()
                                && Iterables.getLast(other.files).writtenAt.isAfter(one.end())))
        .sorted(Comparator.comparing(StoredTable::end).reversed())
        .collect(Collectors.toCollection(ArrayList::new));
  }

  private NamespaceState namespace() {
    return NamespaceState.read(service, Names.namespaceOf(table));
  }

  /** The error for a table that no file from soft delete makes load. */
  RuntimeException goneForGood(long restored) {
    String name = context.names.table(table);
    NamespaceState namespace = namespace();
    List<StoredTable> found = tables(namespace);
    found.removeIf(one -> one.record != null);
    return ErrorCode.TABLE_UNREADABLE.exception(
        "Cannot restore the files of %s: its metadata file is missing or damaged, and soft delete"
            + " has no sound copy under its name. %s %s %s",
        name,
        restored == 0
            ? "Nothing was changed."
            : "The "
                + Text.count(restored, "metadata file")
                + " that came back did not make it load.",
        search.whyGone(namespace, table.name()),
        found.isEmpty()
            ? "If another client renamed the table, SHOW TABLES DROPPED FROM STORAGE lists it under"
                + " its first name."
            : found.get(0).wayToSurvivor(service, name, "DROP TABLE " + name + "; "));
  }
}
