package dev.lakerail.histories;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.TableMetadata;

/** Chooses what the stock clients do. */
final class StockSteps {
  private static final List<Move> USUAL =
      Stream.of(Move.values())
          .flatMap(move -> Collections.nCopies(move.weight, move).stream())
          .collect(Collectors.toList());

  private final Theme theme;
  private final Model model;
  private final StockClient stock;
  private final Dice dice;
  private final Journal journal;
  private final StockCommits commits;
  private final Accidents accidents;

  /** The last requests of the statements that take two. */
  final List<Runnable> unfinished = new ArrayList<>();

  StockSteps(Theme theme, Model model, StockClient stock, Dice dice, Journal journal) {
    this.theme = theme;
    this.model = model;
    this.stock = stock;
    this.dice = dice;
    this.journal = journal;
    this.commits = new StockCommits(model, stock, dice, journal, this::later);
    this.accidents = new Accidents(model, stock, dice, journal);
  }

  /** Makes tables that are a month old, with snapshots to expire and often with shared files. */
  void setScene() {
    int days = 30;
    int tables =
        theme == Theme.LARGE_CATALOG || theme == Theme.SPENT_SHARE ? 3 : 2 + dice.below(4) / 3;
    stock.usesHadoopNames =
        (theme == Theme.SECOND_CATALOG || theme == Theme.LOST_TABLES) && dice.oneIn(2);
    for (int i = 0; i < tables; i++) {
      stock.age = Duration.ofDays(days--);
      create(i > 0 && !theme.startsUnshared() && (theme == Theme.OUTAGE || dice.oneIn(2)));
      finishAll();
      List<Move> moves = new ArrayList<>(dice.oneIn(3) ? List.of() : List.of(Move.WRITE));
      if (theme == Theme.LATE_COMMITS || dice.oneIn(4)) {
        moves.add(
            theme == Theme.LATE_COMMITS
                ? Move.STAGE
                : dice.pick(List.of(Move.STAGE, Move.DELETE_ROWS, Move.WRITE_TO_BRANCH)));
      }
      for (Move move : moves) {
        stock.age = Duration.ofDays(days--);
        commits.make(move, model.tables().get(i));
        finishAll();
      }
    }
    stock.usesHadoopNames = false;
    stock.age = Duration.ZERO;
    model.sceneIsSet = true;
    open();
  }

  /** What happens before Lakerail's first statement. */
  private void open() {
    Holder table = dice.pick(model.tables());
    switch (theme) {
      case ABANDONED:
        neglect();
        break;
      case ACCIDENTS:
        accidents.loseFiles(table);
        break;
      case DAMAGE:
        accidents.damageManifest(table);
        break;
      case RESTORES:
      case SCHEMAS:
      case REVERTS:
      case ERASURE:
      case RETENTION:
        makeFavouredMoves(table);
        break;
      case STREAMS:
        makeFavouredMoves(makeFavouredMoves(makeFavouredMoves(table)));
        break;
      case REPAIRS:
        accidents.harmAnyFile(table);
        break;
      case LOST_TABLES:
        accidents.loseTable(makeFavouredMoves(table));
        break;
      case OUTAGE:
        model.unreadable = model.tables().get(model.tables().size() - 1);
        journal.note("reads fail in " + model.unreadable.folder());
        break;
      default:
        break;
    }
  }

  /** Returns the table under the name that it has afterwards. */
  private Holder makeFavouredMoves(Holder first) {
    Holder table = first;
    for (int left = 2 + dice.below(4); left > 0; left--) {
      make(dice.pick(theme.favoured), table);
      finishAll();
      table =
          model
              .newest(
                  other ->
                      other.folder().equals(first.folder())
                          && other.metadata().uuid().equals(first.metadata().uuid()))
              .orElseThrow();
    }
    dice.focus = table.name;
    return table;
  }

  void finishAll() {
    while (!unfinished.isEmpty()) {
      unfinished.remove(0).run();
    }
  }

  /** Drops a table whose folder is then abandoned, or lets days pass over such folders. */
  void neglect() {
    if (model.markers.containsValue(false)) {
      journal.note("days pass");
      stock.ageMarkers();
    } else if (model.tables().size() > 1) {
      make(Move.DROP, dice.pick(model.tables()));
    }
  }

  /** Begins a statement, and mostly finishes it too. */
  void step() {
    int waiting = unfinished.size();
    Move move = dice.pick(theme.favoured.isEmpty() || dice.oneIn(3) ? USUAL : theme.favoured);
    dice.holder(model.tables()).ifPresentOrElse(table -> make(move, table), () -> create(true));
    if (unfinished.size() > waiting && !dice.oneIn(3)) {
      unfinished.remove(waiting).run();
    }
  }

  private void make(Move move, Holder table) {
    switch (move) {
      case CREATE:
      case CREATE_BORROWER:
        create(move == Move.CREATE_BORROWER);
        break;
      case RENAME:
        rename(table);
        break;
      case ALIAS:
        register(move, table);
        break;
      case REGISTER:
        List<Holder> dropped =
            model.trash().isEmpty()
                ? model.matching(old -> old.isTable() && !old.exists())
                : model.trash();
        register(move, dice.holder(dropped).orElse(table));
        break;
      case DROP:
      case DROP_AND_CREATE:
        journal.note(move, table.name);
        stock.drop(table);
        if (move == Move.DROP_AND_CREATE) {
          create(true);
        }
        break;
      case PROTECT:
        journal.note(move, table.namespace());
        stock.protect(table.namespace());
        break;
      case DAMAGE:
        accidents.damageManifest(table);
        break;
      case EXPIRE:
        accidents.expire(table);
        break;
      case REGISTER_OLDER:
        registerOlder(table);
        break;
      default:
        commits.make(move, table);
    }
  }

  /** Some tables get no suffix, so that later ones nest in them. */
  private void create(boolean borrows) {
    String name = dice.freeName().orElse(null);
    if (name == null) {
      return;
    }
    int kind = dice.below(8);
    String location =
        kind < 6
            ? stock.usualLocation(name)
            : stock.legacyLocation(name) + (kind == 6 ? "" : "/data/y");
    List<String> files = borrows ? commits.borrowable() : List.of();
    journal.note(
        files.isEmpty() ? Move.CREATE : Move.CREATE_BORROWER,
        name + " at " + location + (files.isEmpty() ? "" : " reads " + files));
    Map<String, String> properties =
        dice.oneIn(12)
            ? Map.of(StockClient.OPT_OUT, "false")
            : dice.oneIn(2) ? StockClient.IMPORTED : Map.of();
    Write write = stock.prepareTable(location, properties, files);
    if (files.isEmpty()) {
      later("registers " + name, () -> stock.create(name, write));
    } else {
      stock.create(name, write);
    }
  }

  /** The service has no rename, so it is a drop and a register. */
  private void rename(Holder table) {
    Optional<String> name = dice.freeName(model.warehouseOf(table.name)::has);
    if (name.isPresent()) {
      journal.note(Move.RENAME, table.name + " to " + name.get());
      table.renaming = true;
      stock.drop(table);
      later(
          "registers " + name.get(),
          () -> {
            stock.register(name.get(), table.metadata().metadataFileLocation(), table);
            table.renaming = false;
          });
    }
  }

  private void register(Move move, Holder source) {
    if (model.isWhole(source.metadata())) {
      dice.freeName()
          .ifPresent(
              name -> {
                journal.note(move, name + " of " + source);
                stock.register(name, source.metadata().metadataFileLocation(), null);
                dice.focus = name;
              });
    }
  }

  private void registerOlder(Holder table) {
    TableMetadata older = dice.pick(PastState.statesOf(table.metadata(), model));
    if (model.isWhole(older)) {
      journal.note(Move.REGISTER_OLDER, table.name + " at " + older.metadataFileLocation());
      stock.drop(table);
      stock.register(table.name, older.metadataFileLocation(), null);
    }
  }

  private void later(String what, Runnable request) {
    unfinished.add(
        () -> {
          journal.note("stock " + what);
          request.run();
        });
  }
}
