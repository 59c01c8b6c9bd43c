package dev.lakerail.histories;

import dev.lakerail.emulator.Call;
import dev.lakerail.emulator.EmulatedCatalog;
import dev.lakerail.emulator.ObjectStore;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.testing.Lake;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;

/**
 * The past of one catalog: each table and trash record that it has had, and when. It follows the
 * emulator's own state. Time is a tick for each request of any client.
 */
final class Model {

  static final ObjectStore STORAGE = Lake.emulator().storage();

  private static final String PARKED = "lakerail.recovering.";

  final List<Warehouse> warehouses;
  final String bucket;
  final Manifests manifests = new Manifests();
  final Damage damage = new Damage(manifests);

  /** Oldest first. */
  final List<Holder> holders = new ArrayList<>();

  final Map<String, Long> protectedAt = new HashMap<>();

  /** The files of the writes that are under way. */
  final Set<String> uncommitted = new HashSet<>();

  /** When each file was written or restored, unless it was made to look old. */
  final Map<String, Long> young = new HashMap<>();

  final Map<String, Long> deletedAt = new HashMap<>();

  /** The harmed files of which soft delete has no good copy. */
  final Set<String> goneForGood = new HashSet<>();

  /** Has no entry for what a stock client deleted. */
  final Map<String, Statement> deletedBy = new HashMap<>();

  /** The markers that VACUUM has put in abandoned folders, and whether each has been made old. */
  final Map<String, Boolean> markers = new TreeMap<>();

  /** The table whose files Lakerail's clients can't read, if any. */
  Holder unreadable;

  /** Until then, commits are dated weeks back. */
  boolean sceneIsSet;

  long tick;

  private final Map<String, TableMetadata> parsed = new HashMap<>();
  private final Map<String, Set<Long>> recentlyCurrent = new HashMap<>();

  Model(Stage stage) {
    this.warehouses = List.of(stage.first, stage.second);
    this.bucket = stage.first.service.defaultLocation();
  }

  /** The catalog of a namespace, or of a table's name. */
  Warehouse warehouseOf(String name) {
    return warehouses.stream().filter(warehouse -> warehouse.has(name)).findAny().orElseThrow();
  }

  EmulatedCatalog service(String name) {
    return warehouseOf(name).service;
  }

  private List<String> namespaces() {
    return warehouses.stream()
        .flatMap(warehouse -> warehouse.namespaces.stream())
        .collect(Collectors.toList());
  }

  /**
   * Takes in what a request has changed, and returns the holders that it made, changed or ended.
   *
   * @param actor null for a stock client
   * @param renamed the table that a new one continues, or null
   */
  List<Holder> follow(Statement actor, Holder renamed) {
    List<Holder> changed = new ArrayList<>();
    Set<Holder> gone = new HashSet<>(matching(Holder::exists));
    for (String namespace : namespaces()) {
      EmulatedCatalog service = service(namespace);
      for (String table : service.tables(namespace)) {
        TableMetadata metadata = metadata(service.metadataLocation(namespace, table));
        gone.remove(followTable(namespace + "." + table, metadata, actor, renamed, changed));
      }
      for (TrashRecord record : records(namespace)) {
        gone.remove(followRecord(record, actor, changed));
      }
    }
    for (Holder holder : matching(gone::contains)) {
      holder.until = tick;
      holder.endedBy = actor;
      changed.add(holder);
    }
    return changed;
  }

  /** A recovery parks the record of a purge under another key. The table is still accounted for. */
  private List<TrashRecord> records(String namespace) {
    Map<String, String> stored = service(namespace).namespaceProperties(namespace);
    Map<String, String> properties = new HashMap<>(stored);
    stored.forEach(
        (key, value) -> properties.putIfAbsent(key.replace(PARKED, TrashRecord.KEY_PREFIX), value));
    return new NamespaceState(namespace, properties).records;
  }

  boolean isParked(Holder record) {
    return !service(record.name)
        .namespaceProperties(record.namespace())
        .containsKey(record.record().key());
  }

  private Holder followTable(
      String name, TableMetadata metadata, Statement actor, Holder renamed, List<Holder> changed) {
    Holder table = table(name).orElse(null);
    if (table == null) {
      Holder predecessor =
          actor == null
              ? renamed
              : actor.is(Statement.Kind.REGISTER) && actor.target.isTable()
                  ? null
                  : actor.target != null
                      ? actor.target
                      : newest(old -> old.metadata() == metadata).orElse(null);
      table = new Holder(name, tick, metadata, predecessor, actor);
      holders.add(table);
      changed.add(table);
    } else if (table.metadata() != metadata) {
      followCommit(table.metadata(), metadata);
      if (actor != null) {
        young.put(metadata.metadataFileLocation(), tick);
      }
      table.states.put(tick, metadata);
      changed.add(table);
    }
    return table;
  }

  private void followCommit(TableMetadata base, TableMetadata next) {
    if (sceneIsSet) {

      Set<Long> recent = new HashSet<>(recentlyCurrent(base));
      if (base.currentSnapshot() != null
          && !base.currentSnapshot().equals(next.currentSnapshot())) {
        recent.add(base.currentSnapshot().snapshotId());
      }
      recentlyCurrent.put(next.metadataFileLocation(), recent);
    }
  }

  /** The snapshots that stopped being current after the scene was set, on the way to this state. */
  Set<Long> recentlyCurrent(TableMetadata state) {
    return recentlyCurrent.getOrDefault(state.metadataFileLocation(), Set.of());
  }

  /** What the statement's last load of a name showed. */
  Optional<TableMetadata> loadedBy(Statement statement, String name) {
    long loaded = statement.last(Call.LOAD_TABLE, name);
    return tableAt(name, loaded).map(table -> table.metadataAt(loaded));
  }

  private Holder followRecord(TrashRecord record, Statement actor, List<Holder> changed) {
    Holder holder =
        newest(other -> !other.isTable() && other.record().id().equals(record.id())).orElse(null);
    if (holder != null && holder.exists() && holder.record().value().equals(record.value())) {
      return holder;
    }
    if (holder == null || !holder.exists()) {
      String name = record.table().toString();
      Holder table =
          holder != null
              ? holder.predecessor
              : tableAt(name, actor.last(Call.LOAD_TABLE, name))
                  .filter(loaded -> loaded.metadata().uuid().equals(record.uuid()))
                  .or(() -> Optional.ofNullable(actor.target))
                  .or(() -> newest(other -> other.metadata().uuid().equals(record.uuid())))
                  .orElseThrow();
      Holder earlier = holder;
      holder = new Holder(name, tick, metadata(record.metadataLocation()), table, actor);
      if (earlier != null) {
        holder.forgiven.addAll(earlier.forgiven);
      }
      holders.add(holder);
    }
    holder.records.put(tick, record);
    changed.add(holder);
    return holder;
  }

  /** Remembered from when the file was first seen. */
  TableMetadata metadata(String file) {
    return parsed.computeIfAbsent(
        file,
        unused -> {
          TableMetadata metadata =
              TableMetadataParser.fromJson(
                  file, new String(STORAGE.read(file), StandardCharsets.UTF_8));
          metadata.snapshots().forEach(manifests::learn);
          return metadata;
        });
  }

  /** Also one that has expired. */
  Snapshot snapshot(long id) {
    return parsed.values().stream()
        .flatMap(state -> Stream.ofNullable(state.snapshot(id)))
        .findAny()
        .orElseThrow();
  }

  List<Holder> matching(Predicate<Holder> test) {
    return holders.stream().filter(test).collect(Collectors.toList());
  }

  Optional<Holder> newest(Predicate<Holder> test) {
    return holders.stream().filter(test).reduce((first, last) -> last);
  }

  List<Holder> tables() {
    return matching(holder -> holder.exists() && holder.isTable());
  }

  List<Holder> trash() {
    return matching(holder -> holder.exists() && !holder.isTable());
  }

  Optional<Holder> table(String name) {
    return tableAt(name, tick);
  }

  Optional<Holder> tableAt(String name, long when) {
    return newest(holder -> holder.isTable() && holder.name.equals(name) && holder.existedAt(when));
  }

  /** SHOW TABLES DROPPED lists such a record as live, and it restores nothing. */
  boolean isSupersededAt(Holder record, long when) {
    return tableAt(record.name, when)
        .filter(live -> continues(live.metadataAt(when), record.metadata()))
        .isPresent();
  }

  /** Whether the first is the same table as the second, in that state or a later one. */
  static boolean continues(TableMetadata later, TableMetadata earlier) {
    return later.uuid().equals(earlier.uuid())
        && metadataFiles(later).anyMatch(earlier.metadataFileLocation()::equals);
  }

  static Stream<String> metadataFiles(TableMetadata metadata) {
    return Stream.concat(
        Stream.of(metadata.metadataFileLocation()),
        metadata.previousFiles().stream().map(TableMetadata.MetadataLogEntry::file));
  }

  Set<String> needed(TableMetadata metadata) {
    return manifests.needed(metadata);
  }

  static List<String> missing(Collection<String> files) {
    return files.stream().filter(file -> !STORAGE.exists(file)).collect(Collectors.toList());
  }

  /** Whether a file is missing, or has been overwritten with another length. */
  boolean isBroken(String file) {
    return !STORAGE.exists(file) || damage.has(file);
  }

  long brokenSince(String file) {
    return damage.has(file) ? damage.since(file) : deletedAt.get(file);
  }

  boolean isNeeded(String file, Holder butBy) {
    return matching(Holder::exists).stream()
        .anyMatch(holder -> holder != butBy && needed(holder.metadata()).contains(file));
  }

  /** The table folder in whose data or metadata folder a file lies. */
  static String folderOf(String file) {
    return file.substring(
        0, Math.max(file.lastIndexOf("/data/"), file.lastIndexOf("/metadata/")) + 1);
  }

  /** The service's time, unless that is ahead of the one by which Iceberg checks a commit's. */
  static long commitTime() {
    long error = System.currentTimeMillis() - Lake.emulator().clock().now().toEpochMilli();
    return System.currentTimeMillis() - (error > Duration.ofDays(1).toMillis() ? error : 0);
  }

  /** Comes before a commit, since a RESTORE to a time must be able to tell two states apart. */
  static void awaitMillisecondAfter(TableMetadata base) {
    while (System.currentTimeMillis() <= base.lastUpdatedMillis()) {
      Thread.onSpinWait();
    }
  }

  /** Whether a table that has lain in a folder since before a statement began owns a file. */
  boolean liesInNestedTable(String file, String folder, Statement statement) {
    return tables().stream()
        .anyMatch(
            inner ->
                inner.since < statement.start
                    && statement.client.warehouse.has(inner.name)
                    && file.startsWith(inner.folder())
                    && inner.folder().length() > folder.length());
  }

  /** The name under which a table was created. */
  String nameOfFolder(String folder) {
    String[] segments = folder.substring(bucket.length() + 1).split("/", -1);
    return segments[0] + "." + segments[1];
  }

  /** Whether a table's folder has its name, as one that the service chose does. */
  boolean liesUnderItsName(Holder table) {
    return nameOfFolder(table.folder()).equals(table.name) && !table.folder().contains("/data/");
  }

  boolean isWhole(TableMetadata metadata) {
    return needed(metadata).stream().noneMatch(this::isBroken);
  }

  /** The objects, the tables and the namespaces' properties. */
  Map<String, Object> everything() {
    Map<String, Object> state = new LinkedHashMap<>(STORAGE.list(bucket));
    Map<String, Object> catalog = new TreeMap<>();
    namespaces()
        .forEach(
            namespace -> catalog.put(namespace, service(namespace).namespaceProperties(namespace)));
    tables().forEach(table -> catalog.put(table.name, table.metadata().metadataFileLocation()));
    state.putAll(catalog);
    return state;
  }
}
