package dev.lakerail.histories;

import java.util.List;
import java.util.stream.Collectors;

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

  /** Deletes one of a table's data files, or purges it as stock Iceberg does. */
  void loseFiles(Holder table) {
    dice.focus = table.name;
    if (dice.oneIn(2)
        || model.matching(other -> other.folder().equals(table.folder())).size() > 1) {
      String file = dice.pick(model.manifests.dataFiles(dice.pick(table.metadata().snapshots())));
      journal.note("stock deletes " + file);
      stock.delete(file);
    } else {
      journal.note("stock purges " + table.name);
      stock.drop(table);
      model.needed(table.metadata()).stream()
          .filter(file -> !file.endsWith(".json"))
          .forEach(stock::delete);
      Model.metadataFiles(table.metadata()).forEach(stock::delete);
    }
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
    int choice = dice.below(4);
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
