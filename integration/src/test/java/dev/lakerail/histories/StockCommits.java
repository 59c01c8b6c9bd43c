package dev.lakerail.histories;

import dev.lakerail.histories.Write.Operation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Types;

/** Chooses what a stock client commits to a table. A move that does not fit becomes a write. */
final class StockCommits {
  /** Longer than VACUUM's retention, and shorter than the age of the scene's snapshots. */
  static final Duration REF_AGE = Duration.ofDays(14);

  private static final Duration DAYS_AGO = Duration.ofDays(5);

  private final Model model;
  private final StockClient stock;
  private final Dice dice;
  private final Journal journal;
  private final BiConsumer<String, Runnable> later;

  /** The data file of each folder's last staged snapshot. */
  private final Map<String, String> staged = new HashMap<>();

  /**
   * @param later takes a statement's last request, with its description
   */
  StockCommits(
      Model model,
      StockClient stock,
      Dice dice,
      Journal journal,
      BiConsumer<String, Runnable> later) {
    this.model = model;
    this.stock = stock;
    this.dice = dice;
    this.journal = journal;
    this.later = later;
  }

  void make(Move move, Holder table) {
    TableMetadata metadata = table.metadata();
    if (metadata.snapshots().stream()
        .anyMatch(snapshot -> model.damage.has(snapshot.manifestListLocation()))) {
      // A writer reads the manifest list, and would fail or carry the damage into its own.
      return;
    }
    switch (metadata.currentSnapshot() == null ? Move.WRITE : move) {
      case WRITE_DAYS_AGO:
        writeDaysAgo(table);
        break;
      case STREAM:
        stream(table);
        break;
      case DELETE_ROWS:
        write(move, table, "main", Operation.DELETE);
        break;
      case WRITE_TO_BRANCH:
        write(move, table, "branch1", anyOperation());
        break;
      case REPLACE:
        journal.note(move, table.name);
        stock.replace(table, !dice.oneIn(3));
        break;
      case BORROW:
        add(move, table, borrowable());
        break;
      case ADOPT:
        add(move, table, unread());
        break;
      case STAGE:
      case PUBLISH:
        stageOrPublish(table);
        break;
      case ROLL_BACK:
        long target = dice.oftenFirst(states(metadata)).snapshotId();
        journal.note(move, table.name + " to " + target);
        stock.alter(table, builder -> builder.setBranchSnapshot(target, "main"));
        break;
      case TAG:
      case BRANCH:
        makeRef(move, table);
        break;
      case EXPIRE_BY_ID:
        expireById(table);
        break;
      case ADD_COLUMN:
      case DROP_COLUMN:
      case WIDEN_COLUMN:
      case DROP_NOT_NULL:
        changeColumns(move, table);
        break;
      case CLAIM:
        journal.note(move, table.name);
        Map<String, String> owner =
            Map.of(StockClient.OWNER, model.service(table.name).warehouse());
        stock.alter(table, builder -> builder.setProperties(owner));
        break;
      default:
        write(Move.WRITE, table, "main", anyOperation());
    }
  }

  /** Leaves out the empty snapshots that only mark a RESTORE. */
  private static List<Snapshot> states(TableMetadata table) {
    return table.snapshots().stream()
        .filter(snapshot -> !snapshot.summary().containsKey("lakerail.marker"))
        .collect(Collectors.toList());
  }

  private Operation anyOperation() {
    return dice.oneIn(4) ? Operation.APPEND : Operation.OVERWRITE;
  }

  private void write(Move move, Holder table, String branch, Operation operation) {
    journal.note(move, table.name + " " + operation);
    Write write = stock.prepare(table.metadata(), branch, operation, List.of());
    later.accept("commits to " + table.name, () -> stock.commit(table.name, write));
  }

  private void stream(Holder table) {
    String query = dice.oneIn(4) ? "rare" : "busy";
    journal.note(Move.STREAM, table.name + " " + query);
    Write write = stock.prepare(table.metadata(), "main", Operation.APPEND, List.of());
    write.summary.putAll(Sinks.summaryOfBatch(query, stock.next(query)));
    later.accept("commits to " + table.name, () -> stock.commit(table.name, write));
  }

  /** Only to a table whose last commit is older still, so that its times stay in order. */
  private void writeDaysAgo(Holder table) {
    long then = Model.commitTime() - DAYS_AGO.toMillis();
    Duration usual = stock.age;
    stock.age = table.metadata().lastUpdatedMillis() < then ? DAYS_AGO : usual;
    journal.note(stock.age.isZero() ? Move.WRITE : Move.WRITE_DAYS_AGO, table.name);
    stock.commit(table.name, stock.prepare(table.metadata(), "main", anyOperation(), List.of()));
    stock.age = usual;
  }

  private void add(Move move, Holder table, List<String> files) {
    journal.note(move, table.name + " reads " + files);
    stock.commit(table.name, stock.prepare(table.metadata(), "main", Operation.APPEND, files));
  }

  private void stageOrPublish(Holder table) {
    String file = staged.remove(table.folder());
    if (file == null || model.isBroken(file)) {
      journal.note(Move.STAGE, table.name);
      staged.put(table.folder(), stock.stage(table));
    } else {
      add(Move.PUBLISH, table, List.of(file));
    }
  }

  /** The files of any snapshot, as {@code add_files} would find them. */
  List<String> borrowable() {
    List<String> files = new ArrayList<>();
    List<Holder> lenders =
        model.matching(holder -> holder.exists() && !holder.metadata().snapshots().isEmpty());
    dice.holder(dice.mostlyWithHistory(lenders))
        .ifPresent(
            lender -> {
              dice.focus = lender.name;
              files.addAll(
                  model.manifests.dataFiles(dice.oftenFirst(lender.metadata().snapshots())));
            });
    files.removeIf(model::isBroken);
    return files;
  }

  /** An orphan, or a file that an expiry has freed and is yet to delete. */
  private List<String> unread() {
    List<String> files =
        Model.STORAGE.list(dice.holder(model.tables()).orElseThrow().folder()).keySet().stream()
            .filter(file -> file.endsWith(".parquet") && !model.uncommitted.contains(file))
            .filter(file -> !model.isBroken(file) && !model.isNeeded(file, null))
            .collect(Collectors.toList());
    return files.isEmpty() ? files : List.of(dice.pick(files));
  }

  private void makeRef(Move move, Holder table) {
    long snapshot = dice.oftenFirst(states(table.metadata())).snapshotId();
    SnapshotRef.Builder ref =
        move == Move.TAG ? SnapshotRef.tagBuilder(snapshot) : SnapshotRef.branchBuilder(snapshot);
    String name = move == Move.TAG ? "tag" + stock.next("tag") : "branch" + stock.next("branch");
    boolean ages = dice.oneIn(3);
    journal.note(move, table.name + " " + name + " at " + snapshot + (ages ? " for 14 days" : ""));
    if (table.metadata().ref(name) == null) {
      SnapshotRef built = ref.maxRefAgeMs(ages ? REF_AGE.toMillis() : null).build();
      stock.alter(table, builder -> builder.setRef(name, built));
    }
  }

  static List<Long> unreferenced(TableMetadata table) {
    return table.snapshots().stream()
        .map(Snapshot::snapshotId)
        .filter(id -> table.refs().values().stream().noneMatch(ref -> ref.snapshotId() == id))
        .collect(Collectors.toList());
  }

  private void expireById(Holder table) {
    List<Long> ids = unreferenced(table.metadata());
    if (!ids.isEmpty()) {
      long id = dice.oneIn(3) ? dice.pick(ids) : ids.get(ids.size() - 1);
      journal.note(Move.EXPIRE_BY_ID, table.name + " " + id);
      stock.alter(table, builder -> builder.removeSnapshots(List.of(id)));
    }
  }

  /** A new column often has the name of one that was dropped. */
  private void changeColumns(Move move, Holder table) {
    Schema schema = table.metadata().schema();
    String column = dice.pick(schema.columns()).name();
    String free =
        Stream.iterate(1, n -> n + 1)
            .map(n -> "c" + n)
            .filter(name -> schema.findField(name) == null)
            .findFirst()
            .orElseThrow();
    journal.note(move, table.name + " " + (move == Move.ADD_COLUMN ? free : column));
    stock.alterSchema(
        table,
        update -> {
          switch (move) {
            case ADD_COLUMN:
              return update.addColumn(free, Types.IntegerType.get());
            case DROP_COLUMN:
              return schema.columns().size() > 1 ? update.deleteColumn(column) : update;
            case WIDEN_COLUMN:
              return update.updateColumn(column, Types.LongType.get());
            default:
              return update.makeColumnOptional(column);
          }
        });
  }
}
