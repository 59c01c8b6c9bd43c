package dev.lakerail.guard.references;

import dev.lakerail.guard.files.StoragePaths;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.service.ScanFailure;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.relocated.com.google.common.collect.Streams;

/** What a scan found, indexed by folder. Immutable. */
public final class ScanResult {

  public final List<ScannedTable> tables;

  /** Listed, but the service says that their metadata file is gone. */
  public final Set<TableIdentifier> unloadable;

  /** Listed, but loading them failed. Each has a failure. */
  public final Set<TableIdentifier> unread;

  public final List<ScanFailure> failures;

  /** The namespaces whose tables were all listed. */
  public final Map<String, NamespaceState> namespaces;

  /** By table folder: the other catalogs that have registered it, as the last look found them. */
  public final Map<String, List<String>> otherCatalogs;

  private final NavigableMap<String, List<ScannedTable>> byReferencedFolder = new TreeMap<>();
  private final Map<String, List<ScannedTable>> liveByUuid = new HashMap<>();
  private final Map<String, List<ScannedTable>> laterByUuid = new HashMap<>();
  private final List<ScannedTable> withUnknownFolders = new ArrayList<>();

  ScanResult(
      Iterable<ScannedTable> found,
      Set<TableIdentifier> unloadable,
      Set<TableIdentifier> unread,
      Collection<ScanFailure> failures,
      Map<String, NamespaceState> namespaces,
      Map<String, List<String>> otherCatalogs) {
    this.otherCatalogs = Map.copyOf(otherCatalogs);
    this.tables =
        Streams.stream(found)
            .filter(table -> !table.isLaterState())
            .sorted(Comparator.comparing(table -> table.table.toString()))
            .collect(Collectors.toUnmodifiableList());
    this.unloadable = Set.copyOf(unloadable);
    this.unread = Set.copyOf(unread);
    this.failures = List.copyOf(failures);
    this.namespaces = Map.copyOf(namespaces);
    for (ScannedTable table :
        Iterables.concat(tables, Iterables.filter(found, ScannedTable::isLaterState))) {
      table
          .referencedFolders()
          .forEach(
              folder ->
                  byReferencedFolder.computeIfAbsent(folder, key -> new ArrayList<>(1)).add(table));
      if (table.isLive()) {
        (table.isLaterState() ? laterByUuid : liveByUuid)
            .computeIfAbsent(table.uuid, key -> new ArrayList<>(1))
            .add(table);
      }
      if (table.externalFolders == null) {
        withUnknownFolders.add(table);
      }
    }
  }

  /** The tables that may hold a file in a folder. */
  public Set<ScannedTable> mayReference(String folder) {
    Set<ScannedTable> found = near(folder);
    found.addAll(withUnknownFolders);
    return found;
  }

  /** The tables that reference something in a folder, or a folder above it. */
  public Set<ScannedTable> near(String folder) {
    Set<ScannedTable> near = referencingInto(folder);
    StoragePaths.ancestors(folder)
        .forEach(above -> near.addAll(byReferencedFolder.getOrDefault(above, List.of())));
    return near;
  }

  public Set<ScannedTable> referencingInto(String folder) {
    Set<ScannedTable> inside = new LinkedHashSet<>();
    byReferencedFolder
        .subMap(folder, folder + Character.MAX_VALUE)
        .values()
        .forEach(inside::addAll);
    return inside;
  }

  /** A record may name a folder in place of all those under it. */
  public boolean isReferencedByARecord(String folder) {
    return !byReferencedFolder.getOrDefault(folder, List.of()).stream()
        .allMatch(ScannedTable::isLive);
  }

  public List<ScannedTable> liveWithUuid(String uuid) {
    return liveByUuid.getOrDefault(uuid, List.of());
  }

  /** The states that a table has reached since it was loaded, as the last look found them. */
  public List<ScannedTable> laterStates(String uuid) {
    return laterByUuid.getOrDefault(uuid, List.of());
  }
}
