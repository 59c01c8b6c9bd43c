package dev.lakerail.benchmark;

import static java.util.Objects.requireNonNull;

import dev.lakerail.demo.Walkthrough;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import org.apache.spark.sql.SparkSession;

/** Ordinary work beside 20 other tables, which the guards must not slow. */
final class EverydayRows {
  private static final int WARM_UPS = 3;
  private static final double MOST_OF_STOCKS_TIME = 1.2;
  private static final String SELECT = "SELECT sum(id) FROM n0.orders";

  private final Bench bench;

  EverydayRows(Bench bench) {
    this.bench = bench;
  }

  /**
   * The second run purges the first one's tables, and a purge's check makes calls that stock has no
   * match for. So the calls are compared in the first run, which has nothing to purge. Its drops
   * still list the namespace, to tell a missing table from one whose metadata file is missing, and
   * those listings are left out.
   */
  void walkthrough() {
    PurgeRows.warmUp(bench);
    List<Run> stockFirsts = new ArrayList<>();
    List<Run> firsts = new ArrayList<>();
    Comparison secondRuns =
        Comparison.of(
            bench.options,
            3,
            side -> {
              SparkSession session = bench.usualSite().session(side);
              (side == Side.STOCK ? stockFirsts : firsts).add(walkthrough(side, session));
              return walkthrough(side, session);
            });
    bench.result.show("second run", secondRuns);
    holdTimeToStock("second run", secondRuns);
    Comparison firstRuns = new Comparison(stockFirsts, new Runs(firsts));
    bench.result.show("first run", firstRuns);
    holdCallsToStock(
        "first run, less its drops' listings", firstRuns, "LIST_TABLES", "LIST_NAMESPACES");
  }

  void statements() {
    Map<Side, SparkSession> sessions = new EnumMap<>(Side.class);
    for (Side side : bench.options.sides()) {
      sessions.put(side, withOrders(bench.usualSite().session(side)));
    }
    compare(sessions, "SELECT", SELECT);
    compare(sessions, "INSERT", "INSERT INTO n0.orders VALUES (7)");
    compare(
        sessions,
        "MERGE",
        "MERGE INTO n0.orders USING (SELECT 3L AS id) AS new ON orders.id = new.id WHEN MATCHED"
            + " THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *");
    Bench.expect(
        sessions.values().stream().map(session -> Sessions.sql(session, SELECT)).distinct().count()
            == 1,
        "The two sides' tables differ.");
  }

  void firstStatement() {
    Comparison first =
        Comparison.of(
            bench.options,
            3,
            side -> {
              Site site = bench.usualSite();
              withOrders(site.session(Side.STOCK));
              SparkSession session = site.newSession(side, Map.of());
              return bench.time(() -> Sessions.sql(session, SELECT));
            });
    bench.result.show("", first);
    first.stock.ifPresent(
        stock -> {
          long more = first.lakerail.most(Calls::total) - stock.most(Calls::total);
          bench.result.target(
              more <= 3,
              "%+d calls against stock, token requests included; target +3 at most",
              more);
        });
  }

  private Run walkthrough(Side side, SparkSession session) {
    SparkSession.setActiveSession(session);
    List<String> steps = new ArrayList<>();

    Run run = bench.time(() -> Walkthrough.run(session, (step, ids) -> steps.add(ids)));

    Bench.expect(steps.contains("1 3 5"), side + " gave the wrong rows: " + steps);
    return run;
  }

  private void compare(Map<Side, SparkSession> sessions, String name, String statement) {
    for (int i = 0; i < WARM_UPS; i++) {
      sessions.values().forEach(session -> Sessions.sql(session, statement));
    }
    Comparison runs =
        Comparison.of(
            bench.options,
            7,
            side -> bench.time(() -> Sessions.sql(requireNonNull(sessions.get(side)), statement)));
    bench.result.show(name, runs);
    holdCallsToStock(name, runs);
    holdTimeToStock(name, runs);
  }

  private void holdCallsToStock(String name, Comparison runs, String... leftOut) {
    ToLongFunction<Calls> catalogCalls = calls -> calls.catalog - calls.of(leftOut);
    runs.stock.ifPresent(
        stock -> {
          long catalog = runs.lakerail.most(catalogCalls) - stock.most(catalogCalls);
          long storage =
              runs.lakerail.most(calls -> calls.storage) - stock.most(calls -> calls.storage);
          bench.result.target(
              catalog <= 0 && storage <= 0,
              "%s: %+d catalog and %+d storage calls against stock; target no more",
              name,
              catalog,
              storage);
        });
  }

  /** The sides do much the same work. Noise only adds time, so their fastest runs are compared. */
  private void holdTimeToStock(String name, Comparison runs) {
    runs.stock
        .map(stock -> runs.lakerail.fastest() / stock.fastest())
        .ifPresent(
            ratio ->
                bench.result.target(
                    ratio <= MOST_OF_STOCKS_TIME,
                    "%s: the fastest run takes %.2f times stock's; target %.1f at most",
                    name,
                    ratio,
                    MOST_OF_STOCKS_TIME));
  }

  private static SparkSession withOrders(SparkSession session) {
    Sessions.sql(
        session, "CREATE TABLE n0.orders USING iceberg AS SELECT id FROM range(0, 5, 1, 1)");
    return session;
  }
}
