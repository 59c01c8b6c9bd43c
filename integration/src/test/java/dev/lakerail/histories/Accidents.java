package dev.lakerail.histories;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.iceberg.TableMetadata;

/** Chooses the harm that other tools do to a table's files. */
final class Accidents {
  private final Model model;
  private final StockClient stock;
  private final Dice dice;
  private final Journal journal;

  Accidents(Model model, StockClient stock, Dice dice, Journal journal) {
    this.model = model;
    this.stock = stock;
    this.dice = dice;
    this.journal = journal;
  }

  /** Deletes or overwrites one of a table's data files, or loses the table. */
  void loseFiles(Holder table) {
    dice.focus = table.name;
    String file = dice.pick(model.manifests.dataFiles(dice.pick(table.metadata().snapshots())));
    int choice = dice.below(5);
    if (choice < 2) {
      loseTable(table);
    } else if (choice == 2) {
      journal.note(Move.OVERWRITE_FILE, file);
      stock.truncate(file, dice.oneIn(2) ? 0 : StockClient.DATA.length + 1, 0);
    } else {
      journal.note("stock deletes " + file);
      stock.delete(file);
    }
  }

  /** Deletes or overwrites a file of the table's present state. Soft delete may lose it too. */
  void harmAnyFile(Holder table) {
    dice.focus = table.name;
    TableMetadata metadata = table.metadata();
    List<String> files = new ArrayList<>(model.manifests.needed(metadata.currentSnapshot()));
    files.add(metadata.metadataFileLocation());
    String file = dice.pick(files);
    if (dice.oneIn(2)) {
      journal.note("stock deletes " + file);
      stock.delete(file);
    } else {
      journal.note(Move.OVERWRITE_FILE, file);
      stock.truncate(file, dice.oneIn(2) ? 0 : StockClient.DATA.length + 1, 0);
    }
    if (dice.oneIn(2)) {
      journal.note("soft delete erases it");
      Model.STORAGE.expireSoftDeleted(file);
      model.goneForGood.add(file);
    }
  }

  /** Drops a table, and mostly purges it as stock Iceberg does. */
  void loseTable(Holder table) {
    journal.note(Move.DROP, table.name);
    stock.drop(table);
    if (!dice.oneIn(3)
        && model.tables().stream().noneMatch(other -> other.folder().equals(table.folder()))) {
      journal.note("stock purges " + table.name);
      model.needed(table.metadata()).stream()
          .filter(file -> !file.endsWith(".json"))
          .forEach(stock::delete);
      Model.metadataFiles(table.metadata()).forEach(stock::delete);
    }
  }

  /** As {@code expire_snapshots(older_than => now)} does, but it spares what others read. */
  void expire(Holder table) {
    TableMetadata before = table.metadata();
    List<Long> ids = StockCommits.unreferenced(before);
    journal.note(Move.EXPIRE, table.name);
    stock.alter(table, builder -> builder.removeSnapshots(ids));
    model.needed(before).stream()
        .filter(file -> !file.endsWith(".json") && !model.isNeeded(file, null))
        .forEach(stock::delete);
  }

  /**
   * A file that is cut between two Avro blocks reads without an error, as one with fewer entries.
   */
  void damageManifest(Holder table) {
    List<String> files =
        model.needed(table.metadata()).stream()
            .filter(file -> file.endsWith(".avro") && !model.isBroken(file))
            .collect(Collectors.toList());
    if (files.isEmpty()) {
      return;
    }
    String file = dice.pick(files);
    List<Integer> boundaries = AvroFiles.boundaries(Model.STORAGE.read(file));
    int choice = dice.below(boundaries.size() > 1 ? 4 : 2);
    if (choice == 0) {
      journal.note(Move.DAMAGE, "deletes " + file);
      stock.delete(file);
    } else if (choice == 1) {
      journal.note(Move.DAMAGE, "empties " + file);
      stock.truncate(file, 0, 0);
    } else {
      int entries = dice.below(boundaries.size() - 1);
      journal.note(Move.DAMAGE, "cuts " + file + " after " + entries + " entries");
      stock.truncate(file, boundaries.get(entries), entries);
    }
    dice.focus = table.name;
  }
}
