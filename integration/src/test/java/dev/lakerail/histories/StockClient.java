package dev.lakerail.histories;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakerail.histories.Write.Operation;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Types;

/**
 * The clients without Lakerail. They act on the emulator's state directly, one atomic request at a
 * time. A request whose condition no longer holds changes nothing, as the service would refuse it.
 */
final class StockClient {
  /** No statement opens a data file, so they need not be Parquet. */
  static final byte[] DATA = {1};

  static final String CHECKPOINT = "/checkpoint/offsets";
  static final String HIDDEN = "/data/_SUCCESS";
  static final String OPT_OUT = "lakerail.vacuum";
  static final String OWNER = "lakerail.owner";

  private static final Pattern VERSION = Pattern.compile("/(\\d+)-[^/]*$");
  private static final Schema SCHEMA =
      new Schema(
          Types.NestedField.required(1, "c1", Types.IntegerType.get()),
          Types.NestedField.optional(2, "c2", Types.IntegerType.get()));

  /** The properties of a table with files from {@code add_files}. */
  static final Map<String, String> IMPORTED =
      Map.of(
          TableProperties.DEFAULT_NAME_MAPPING,
          NameMappingParser.toJson(MappingUtil.create(SCHEMA)));

  private final Model model;
  private final Consumer<Holder> afterRequest;
  private final Map<String, Integer> serials = new HashMap<>();

  /** How long ago the files and snapshots that are written now seem to have been written. */
  Duration age = Duration.ZERO;

  /**
   * Whether metadata files are named as in a Hadoop catalog. The service can't read a version in
   * {@code v37.metadata.json}, and calls the next file {@code 00000-…}.
   */
  boolean usesHadoopNames;

  /**
   * @param afterRequest is told of each change, with the table that a register has renamed
   */
  StockClient(Model model, Consumer<Holder> afterRequest) {
    this.model = model;
    this.afterRequest = afterRequest;
  }

  /** Where the service put tables before it gave them a suffix. Later ones nest in such a one. */
  String legacyLocation(String name) {
    return model.bucket + "/" + name.replace('.', '/');
  }

  String usualLocation(String name) {
    return String.format("%s/%016d", legacyLocation(name), next(name));
  }

  /** The files of a new table, and some beside them that no metadata names. */
  Write prepareTable(String location, Map<String, String> properties, List<String> borrowed) {
    int serial = next(location);
    String uuid = UUID.nameUUIDFromBytes((location + serial).getBytes(UTF_8)).toString();
    // As in Iceberg, no writer uses a data file's name twice.
    for (String stray : List.of(CHECKPOINT, HIDDEN, "/data/orphan" + serial + ".parquet")) {
      Model.STORAGE.put(location + stray, DATA);
      date(location + stray);
    }
    TableMetadata empty =
        TableMetadata.buildFromEmpty(2)
            .assignUUID(uuid)
            .setLocation(location)
            .setCurrentSchema(SCHEMA, SCHEMA.highestFieldId())
            .setDefaultPartitionSpec(PartitionSpec.unpartitioned())
            .setDefaultSortOrder(SortOrder.unsorted())
            .setProperties(properties)
            .build();
    return prepare(empty, "main", Operation.APPEND, borrowed);
  }

  Write prepare(TableMetadata base, String branch, Operation operation, List<String> borrowed) {
    Write write =
        new Write(base, branch, operation, borrowed, next(base.location()), model.manifests);
    write.writeFiles(model.manifests);
    write.files.forEach(this::date);
    model.uncommitted.addAll(write.files);
    afterRequest.accept(null);
    return write;
  }

  void create(String name, Write write) {
    model.uncommitted.removeAll(write.files);
    if (model.table(name).isEmpty()) {
      register(name, save(write.committedTo(write.base, age), ""), null);
    }
  }

  void commit(String name, Write write) {
    model.uncommitted.removeAll(write.files);
    change(name, now -> write.appliesTo(now) ? write.committedTo(now, age) : now);
  }

  /** Returns the data file of the snapshot, which is on no branch. */
  String stage(Holder table) {
    Write write = prepare(table.metadata(), "main", Operation.APPEND, List.of());
    model.uncommitted.removeAll(write.files);
    change(table.name, now -> write.stagedIn(now, age));
    return write.dataFile;
  }

  /** CREATE OR REPLACE TABLE: the table keeps its snapshots, and main starts afresh. */
  void replace(Holder table, boolean withRows) {
    TableMetadata base = table.metadata();
    Model.awaitMillisecondAfter(base);
    TableMetadata empty =
        base.buildReplacement(
            base.schema(),
            PartitionSpec.unpartitioned(),
            SortOrder.unsorted(),
            base.location(),
            Map.of());
    if (withRows) {
      Write write = prepare(empty, "main", Operation.APPEND, List.of());
      model.uncommitted.removeAll(write.files);
      change(table.name, now -> write.committedTo(empty, age));
    } else {
      change(table.name, now -> empty);
    }
  }

  void alter(Holder table, UnaryOperator<TableMetadata.Builder> changes) {
    change(table.name, now -> changes.apply(TableMetadata.buildFrom(now)).build());
  }

  /** Through Iceberg's own update, which also changes the name mapping. */
  void alterSchema(Holder table, UnaryOperator<UpdateSchema> changes) {
    change(
        table.name,
        now -> {
          AtomicReference<TableMetadata> next = new AtomicReference<>(now);
          TableOperations capturing =
              new StaticTableOperations(now, null, null) {
                @Override
                public void commit(TableMetadata base, TableMetadata updated) {
                  next.set(updated);
                }
              };
          changes.apply(new BaseTable(capturing, table.name).updateSchema()).commit();
          return next.get();
        });
  }

  /** Keeps the files, and leaves no record. */
  void drop(Holder table) {
    model.service(table.name).dropTable(table.namespace(), shortName(table.name));
    afterRequest.accept(null);
  }

  /**
   * @param renamed the dropped table that this one continues, or null
   */
  void register(String name, String metadataFile, Holder renamed) {
    if (model.table(name).isEmpty() && !model.isBroken(metadataFile)) {
      model
          .service(name)
          .register(name.substring(0, name.indexOf('.')), shortName(name), metadataFile);
      afterRequest.accept(renamed);
    }
  }

  /** As a stock purge or a lifecycle rule does. */
  void delete(String file) {
    if (Model.STORAGE.exists(file)) {
      model.deletedAt.put(file, model.tick + 1);
      harm(file, 0, () -> Model.STORAGE.delete(file));
    }
  }

  /** Overwrites a file with its first bytes, which hold so many entries. */
  void truncate(String file, int length, int entriesLeft) {
    harm(
        file,
        entriesLeft,
        () -> Model.STORAGE.put(file, Arrays.copyOf(Model.STORAGE.read(file), length)));
  }

  /** The tables that read the file are excused for its loss. */
  private void harm(String file, int entriesLeft, Runnable request) {
    model.damage.add(file, entriesLeft, model.tick + 1);
    request.run();
    model
        .matching(
            holder ->
                holder.states.values().stream()
                    .anyMatch(state -> model.needed(state).contains(file)))
        .forEach(holder -> holder.forgiven.add(file));
    afterRequest.accept(null);
  }

  /** Stands in for the days between two runs of VACUUM. */
  void ageMarkers() {
    model.markers.replaceAll((marker, old) -> old || Model.STORAGE.exists(marker));
    model.markers.keySet().forEach(marker -> Model.STORAGE.age(marker, Duration.ofDays(2)));
    afterRequest.accept(null);
  }

  void protect(String namespace) {
    model.service(namespace).setNamespaceProperty(namespace, "lakerail.protected", "true");
    afterRequest.accept(null);
    model.protectedAt.putIfAbsent(namespace, model.tick);
  }

  private void change(String name, UnaryOperator<TableMetadata> change) {
    Holder table = model.table(name).orElse(null);
    if (table == null || model.isBroken(table.metadata().metadataFileLocation())) {
      return;
    }
    TableMetadata base = table.metadata();
    Model.awaitMillisecondAfter(base);
    TableMetadata next = change.apply(base);
    if (!next.changes().isEmpty()) {
      model
          .service(name)
          .setMetadataLocation(
              table.namespace(), shortName(name), save(next, base.metadataFileLocation()));
      afterRequest.accept(null);
    }
  }

  private String save(TableMetadata metadata, String previous) {
    Matcher version = VERSION.matcher(previous);
    int serial = next(metadata.location());
    String name =
        usesHadoopNames
            ? "v" + (37 + serial)
            : String.format(
                "%05d-%d", version.find() ? Integer.parseInt(version.group(1)) + 1 : 0, serial);
    String file = metadata.location() + "/metadata/" + name + ".metadata.json";
    // The service stamps a commit after the writer has dated its snapshot.
    long stamp = metadata.lastUpdatedMillis() + (age.isZero() ? 2 : 350);
    String json =
        TableMetadataParser.toJson(metadata)
            .replaceFirst("(?<=\"last-updated-ms\":)\\d+", Long.toString(stamp));
    Model.STORAGE.put(file, json.getBytes(UTF_8));
    date(file);
    return file;
  }

  private void date(String file) {
    if (age.isZero()) {
      model.young.put(file, model.tick);
    } else {
      Model.STORAGE.age(file, age);
    }
  }

  int next(String counter) {
    return serials.merge(counter, 1, Integer::sum);
  }

  private static String shortName(String name) {
    return name.substring(name.indexOf('.') + 1);
  }
}
