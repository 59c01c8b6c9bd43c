package dev.lakerail.guard;

import dev.lakerail.common.Engine;
import dev.lakerail.config.GuardSettings;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.references.Scanner;
import dev.lakerail.guard.rules.PurgeOption;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import dev.lakerail.names.NamespaceMap;
import dev.lakerail.service.LoadedTable;
import java.io.Serializable;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.SerializableFunction;
import org.jspecify.annotations.Nullable;

/**
 * A catalog named {@code lake} with its storage, the real guard in front of it, and what other
 * clients can do to it. They write real Iceberg metadata and manifests, and data files of ten
 * zeros.
 */
public final class FakeLake {
  public static final Names NAMES = new Names("lake", NamespaceMap.from(Map.of()));
  public static final Schema SCHEMA =
      new Schema(Types.NestedField.optional(1, "id", Types.LongType.get()));
  public static final Engine ENGINE = new DriverOnly(new ArrayDeque<>());

  private static final AtomicLong NEXT_FOLDER = new AtomicLong(1_000_000_000_000_000L);
  private static @Nullable FakeLake twoTables;

  public final ManualClock clock;
  public final Calls calls = new Calls();
  public final MemoryFileIO storage;
  public final FakeService service;
  public final Map<String, String> settings = new HashMap<>();
  public final Guard guard;

  /** The work that statements have left to go on after them. A test runs it when it likes. */
  public final Queue<Runnable> background = new ConcurrentLinkedQueue<>();

  /** Iceberg stamps snapshots with the system's time, so the clock starts just after that. */
  private FakeLake() {
    this(new ManualClock(Instant.now().plus(Duration.ofMinutes(10))), null, null);
  }

  private FakeLake(
      ManualClock clock, @Nullable MemoryFileIO bucket, @Nullable FakeService catalog) {
    this.clock = clock;
    this.storage = bucket == null ? new MemoryFileIO(clock) : bucket;
    this.service = new FakeService(calls, storage, catalog);
    Catalog stock =
        new InMemoryCatalog() {
          @Override
          public Table registerTable(TableIdentifier name, String metadataFile) {
            LoadedTable loaded = service.register(name, metadataFile);
            return new BaseTable(
                new StaticTableOperations(loaded.metadata(), loaded.io()), name.toString());
          }
        };
    this.guard =
        new Guard("lake", () -> settings, stock, service, new DriverOnly(background), clock);
    forgetCalls();
  }

  /** Tables {@code s.t} and {@code o.other}, each with one snapshot and its own data file "a". */
  public static FakeLake withTwoTables() {
    if (twoTables == null) {
      FakeLake made = new FakeLake();
      made.create("s.t", "a");
      made.create("o.other", "a");
      twoTables = made;
    }
    return twoTables.copy();
  }

  /**
   * Far cheaper than making the tables again, and with the same paths. Nothing cached is shared.
   */
  public FakeLake copy() {
    FakeLake copy = new FakeLake();
    copy.clock.sleep(Duration.between(copy.clock.now(), clock.now()));
    copy.storage.copyFrom(storage);
    copy.settings.putAll(settings);
    copy.service.tables.putAll(service.tables);
    copy.service.warehouse = service.warehouse;
    copy.service.mostProperties = service.mostProperties;
    service.namespaces.forEach(
        (name, properties) ->
            copy.service.namespaces.put(name, new ConcurrentHashMap<>(properties)));
    return copy;
  }

  /** Forgets the calls, the faults and the log. */
  public void forgetCalls() {
    calls.reset();
    CapturedLog.clear();
  }

  public void runBackgroundWork() {
    while (!background.isEmpty()) {
      background.remove().run();
    }
  }

  public static TableIdentifier id(String name) {
    return TableIdentifier.parse(name);
  }

  /** A row's example is whichever of its files was read first. */
  public static Set<List<Object>> withoutExamples(List<List<Object>> rows) {
    return rows.stream().map(row -> row.subList(0, row.size() - 1)).collect(Collectors.toSet());
  }

  // Lakerail's statements.

  public boolean drop(String name) {
    return guard.catalog().dropTable(id(name));
  }

  public List<List<Object>> purge(String name, PurgeOption... options) {
    return guard.purge(id(name), Set.of(options));
  }

  /** PURGE DROPPED TABLES OLDER THAN '0'. */
  public List<List<Object>> sweepAll(PurgeOption... options) {
    return guard.sweep(Namespace.empty(), Duration.ZERO, Set.of(options));
  }

  public List<List<Object>> vacuum(PurgeOption... options) {
    return guard.vacuumCatalog(Namespace.empty(), null, Set.of(options), expired -> {});
  }

  // Other clients.

  /** Makes a table where the service would put it, with one snapshot for each file. */
  public Table create(String name, String... files) {
    return createAt(
        name, "gs://b/" + name.replace('.', '/') + "/" + NEXT_FOLDER.incrementAndGet(), files);
  }

  public Table createAt(String name, String location, String... files) {
    service.namespaces.computeIfAbsent(
        Names.namespaceOf(id(name)),
        namespace -> new ConcurrentHashMap<>(Map.of("location", "gs://b/" + namespace)));
    service.tables.remove(id(name));
    service.store(
        id(name),
        TableMetadata.newTableMetadata(
            SCHEMA, PartitionSpec.unpartitioned(), SortOrder.unsorted(), location, Map.of()));
    Stream.of(files).forEach(file -> append(name, file));
    return table(name);
  }

  public Table table(String name) {
    return new BaseTable(
        new StaticTableOperations(
            metadata(name), storage, LocationProviders.locationsFor(folder(name), Map.of())) {
          @Override
          public TableMetadata current() {
            return metadata(name);
          }

          @Override
          public TableMetadata refresh() {
            return metadata(name);
          }

          @Override
          public void commit(TableMetadata base, TableMetadata next) {
            service.store(id(name), next);
          }

          @Override
          public String metadataFileLocation(String file) {
            return folder(name) + "metadata/" + file;
          }
        },
        name);
  }

  /** Takes a whole path, or a name in the table's data folder. Returns the path. */
  public String append(String name, String file) {
    String path = file.contains("://") ? file : data(name, file);
    table(name).newFastAppend().appendFile(dataFile(path)).commit();
    return path;
  }

  /** Replaces all of a table's rows. */
  public void overwrite(String name, String file) {
    table(name).newReplacePartitions().addFile(dataFile(data(name, file))).commit();
  }

  /** Also writes the file, unless it is there. */
  public DataFile dataFile(String path) {
    if (!storage.newInputFile(path).exists()) {
      storage.put(path, new byte[10]);
    }
    return DataFiles.builder(PartitionSpec.unpartitioned())
        .withPath(path)
        .withFormat("parquet")
        .withFileSizeInBytes(10)
        .withRecordCount(1)
        .build();
  }

  /** A drop and a register, the only rename that the service has. */
  public void rename(String from, String to) {
    service.tables.put(id(to), service.tables.remove(id(from)));
  }

  /**
   * Another Lakerail catalog on the same bucket and clock, with one empty namespace, {@code dev}.
   */
  public FakeLake secondCatalog() {
    FakeLake second = new FakeLake(clock, storage, null);
    second.service.warehouse = "bl://projects/p/catalogs/dev";
    second.service.namespaces.put("dev", new ConcurrentHashMap<>(Map.of("location", "gs://b/dev")));
    return second;
  }

  /** Another client of this catalog, with calls and a read share of its own. */
  public FakeLake inAnotherJvm() {
    return new FakeLake(clock, storage, service);
  }

  /** {@code register_table}, through Lakerail. */
  public void register(String name, String metadataFile) {
    guard.catalog().registerTable(id(name), metadataFile);
  }

  /** A plain drop by Lakerail in another JVM, of which this one hears nothing. */
  public TrashRecord dropElsewhere(String name) {
    Set<String> external =
        new Scanner(context())
            .externalFolders(id(name), new LoadedTable(metadata(name), storage))
            .orElse(null);
    TrashRecord record =
        TrashRecord.ofDrop(id(name), metadata(name), external, "another", clock.now());
    plant(record);
    service.tables.remove(id(name));
    return record;
  }

  public void undropElsewhere(TrashRecord record, String as) {
    service.tables.put(id(as), TableMetadataParser.read(storage, record.metadataLocation()));
    properties(record.namespace()).remove(record.key());
  }

  public void plant(TrashRecord record) {
    properties(record.namespace()).put(record.key(), record.value());
  }

  // What there is now.

  public Map<String, String> properties(String namespace) {
    return service.namespaces.get(namespace);
  }

  public boolean isLive(String name) {
    return service.tables.containsKey(id(name));
  }

  public TableMetadata metadata(String name) {
    return service.tables.get(id(name));
  }

  public String folder(String name) {
    return metadata(name).location() + "/";
  }

  public String data(String name, String file) {
    return folder(name) + "data/" + file;
  }

  /** The objects in a live table's folder. */
  public Set<String> files(String name) {
    return storage.under(folder(name));
  }

  /** By namespace, and oldest first. */
  public List<TrashRecord> records() {
    return service.namespaces.entrySet().stream()
        .flatMap(entry -> new NamespaceState(entry.getKey(), entry.getValue()).records.stream())
        .collect(Collectors.toList());
  }

  /** Each record as its table and its state. */
  public List<String> trash() {
    return Lists.transform(records(), record -> record.table() + " " + record.describeState());
  }

  public GuardContext context() {
    return new GuardContext(service, NAMES, new GuardSettings(settings), ENGINE, clock);
  }

  private static final class DriverOnly implements Engine {
    private final Queue<Runnable> background;

    DriverOnly(Queue<Runnable> background) {
      this.background = background;
    }

    @Override
    public void inBackground(Runnable work) {
      background.add(work);
    }

    @Override
    public String user() {
      return "spark";
    }

    @Override
    public String applicationId() {
      return "app-1";
    }

    @Override
    public void showProgress(String line) {}

    @Override
    public <T> T cancellable(String activity, Supplier<T> work) {
      return work.get();
    }

    @Override
    public boolean hasExecutors() {
      return false;
    }

    @Override
    public <T extends Serializable, R> List<R> onExecutors(
        String activity, List<T> inputs, SerializableFunction<T, R> work) {
      throw new AssertionError("There are no executors");
    }
  }
}
