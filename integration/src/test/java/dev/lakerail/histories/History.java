package dev.lakerail.histories;

import dev.lakerail.histories.Scheduler.Mishap;
import dev.lakerail.histories.Scheduler.Run;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One seeded history: it decides which client takes the next step. */
final class History {
  private final long seed;
  private final Theme theme;
  private final Stage stage;
  private final Map<String, String> commonSettings;
  private final Journal journal = new Journal();
  private final ManualClock clock = new ManualClock();
  private final Model model;
  private final Dice dice;
  private final Promises promises;
  private final Scheduler scheduler;
  private final StockSteps stock;
  private final LakerailSteps lakerail;
  private final List<LakerailClient> clients = new ArrayList<>();
  private final List<Run> running = new ArrayList<>();

  History(long seed, Stage stage, Map<String, String> commonSettings) {
    this.seed = seed;
    this.theme = Theme.of(seed);
    this.stage = stage;
    this.commonSettings = commonSettings;
    this.model = new Model(stage);
    this.dice = new Dice(seed, theme, model);
    this.promises = new Promises(model, journal, clock);
    this.scheduler = new Scheduler(model, promises, journal, clock, stage.threads);
    this.stock =
        new StockSteps(
            theme, model, new StockClient(model, scheduler::stockChanged), dice, journal);
    this.lakerail = new LakerailSteps(theme, model, dice, journal, clock);
  }

  Journal run() {
    try (scheduler) {
      for (int count = 2 + dice.below(4) / 3; clients.size() < count; ) {
        Map<String, String> settings = ClientSettings.choose(theme, dice);
        settings.putAll(commonSettings);
        clients.add(newClient(clients.size(), settings));
      }
      stock.setScene();
      play();
      return journal;
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError(
          "Seed "
              + seed
              + " ("
              + theme
              + "): "
              + Journal.normalise(String.valueOf(e.getMessage()))
              + "\n"
              + journal,
          e);
    }
  }

  /** Once a table has lost a file inside the window, only what has begun is finished. */
  private void play() {
    int left = theme.length;
    while ((left > 0 && !promises.sawDamage()) || !running.isEmpty()) {
      boolean mayBegin = left > 0 && !promises.sawDamage() && running.size() < clients.size();
      int choice = dice.below(10);
      if (choice < (running.isEmpty() ? 3 : 4) && !promises.sawDamage()) {
        stockStep();
      } else if (mayBegin && (running.isEmpty() || choice < 6)) {
        begin(theme.statement(theme.length - left--, dice));
      } else if (!running.isEmpty()) {
        advance(dice.pick(running));
      }
    }
    stock.finishAll();
  }

  private void stockStep() {
    if (!stock.unfinished.isEmpty() && (stock.unfinished.size() > 1 || dice.oneIn(2))) {
      stock.unfinished.remove(0).run();
    } else {
      stock.step();
    }
    if (theme.isInTurn()) {
      stock.finishAll();
    }
  }

  /** One statement in three is to meet a fault. */
  private void begin(Statement.Kind kind) {
    List<LakerailClient> idle =
        clients.stream()
            .filter(one -> running.stream().noneMatch(run -> run.statement.client == one))
            .collect(Collectors.toList());
    LakerailClient client = theme == Theme.SPENT_SHARE ? idle.get(0) : dice.pick(idle);
    Statement statement =
        lakerail.backgroundWork(client).or(() -> lakerail.choose(kind, client)).orElse(null);
    if (statement != null) {
      double pauses = theme.isInTurn() ? 0 : dice.pick(List.of(0.0, 0.1, 0.2, 0.4));
      Mishap mishap =
          dice.oneIn(theme == Theme.SWAPS ? 10 : 3)
              ? dice.pick(List.of(Mishap.REFUSED, Mishap.ANSWER_LOST, Mishap.KILLED, Mishap.KILLED))
              : Mishap.NONE;
      statement.isDeniedReads = dice.oneIn(3);
      Run run = scheduler.begin(statement, dice.seed(), pauses, mishap);
      running.add(run);
      advance(run);
    }
  }

  private void advance(Run run) {
    scheduler.advance(run);
    Statement statement = run.statement;
    if (!statement.ended) {
      journal.count("pauses");
      if (dice.oneIn(theme.isSlow() ? 2 : 12)) {
        journal.note("minutes pass");
        clock.sleep(Duration.ofMinutes(2));
      }
      Stream.of(run.parkedAt, statement.subject)
          .filter(dice.names::contains)
          .findFirst()
          .ifPresent(name -> dice.focus = name);
      return;
    }
    running.remove(run);
    if (theme == Theme.ABANDONED && model.markers.containsValue(false) && !dice.oneIn(4)) {
      stock.neglect();
    }
    if (statement.killed) {
      int seat = clients.indexOf(statement.client);
      clients.set(seat, newClient(seat, statement.client.settings));
    }
  }

  /** Where there are two catalogs, the second client works in the second. */
  private LakerailClient newClient(int seat, Map<String, String> settings) {
    Warehouse warehouse = theme == Theme.SECOND_CATALOG && seat == 1 ? stage.second : stage.first;
    String name = "L" + (seat + 1);
    journal.note(name + " starts in " + warehouse.namespaces + " with " + settings);
    return new LakerailClient(name, warehouse, warehouse.seats.get(seat), settings, clock);
  }
}
