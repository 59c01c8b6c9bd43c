package dev.lakerail.guard.history;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.common.Parallel;
import dev.lakerail.connect.LakerailException;
import dev.lakerail.guard.files.RestoreMarker;
import dev.lakerail.guard.history.RowTable.Row;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

/**
 * After a REVERT succeeds, a table has the rows of replaying its statements without the reverted
 * ones, on a list in memory. Other jobs commit between any two of the REVERT's requests.
 */
class RandomRevertsTest {
  private static final int SEEDS = Integer.getInteger("reverts.seeds", 40);
  private static final int STEPS = 16;
  private static final int DAYS = 3;

  private final Map<String, Integer> outcomes = new ConcurrentSkipListMap<>();

  @Test
  void revertGivesTheRowsOfAReplayWithoutThoseStatements() {
    // Iceberg's commits spend most of their time asleep, so the histories run side by side.
    Parallel.forEach(
        IntStream.range(0, SEEDS).mapToObj(Run::new).collect(Collectors.toList()), Run::play);

    System.out.println("Outcomes of random reverts: " + outcomes);
    assertThat(outcomes.get("reverted")).isGreaterThan(outcomes.get("refused") / 2);
    assertThat(outcomes)
        .containsKeys(
            "reverted past later commits",
            "reverted beside a race",
            "put files back past later commits");
  }

  /** A statement, as the snapshot that it made and what it does to a list of rows. */
  private static final class Statement {
    final String text;
    final String job;
    final long snapshot;
    final Consumer<List<Row>> effect;
    boolean reverted;

    Statement(String text, String job, long snapshot, Consumer<List<Row>> effect) {
      this.text = text;
      this.job = job;
      this.snapshot = snapshot;
      this.effect = effect;
    }

    @Override
    public String toString() {
      return "\n" + snapshot + " " + job + " " + text + (reverted ? " (reverted)" : "");
    }
  }

  /** One random history. */
  private final class Run {
    private final int seed;
    private final Random random;
    private final RowTable table = new RowTable();
    private final Orders orders = table.orders;
    private final List<Statement> statements = new ArrayList<>();

    /** The statements that each REVERT's snapshot undid. */
    private final Map<Long, List<Statement>> reverts = new LinkedHashMap<>();

    private final Map<Statement, List<Statement>> liveAt = new HashMap<>();
    private int nextId;

    Run(int seed) {
      this.seed = seed;
      this.random = new Random(seed * 7919L);
    }

    void play() {
      orders
          .table
          .updateProperties()
          .set(TableProperties.MANIFEST_MIN_MERGE_COUNT, seed % 2 == 0 ? "3" : "100")
          .commit();
      append("good");
      for (int step = 0; step < STEPS; step++) {
        if (random.nextInt(3) == 0) {
          undo();
        } else {
          write("job" + (step + random.nextInt(3)) / 3);
        }
      }
    }

    private void write(String job) {
      orders.summary = Map.of("app-id", job);
      int day = random.nextInt(DAYS);
      int kind = random.nextInt(20);
      if (kind < 7) {
        append(job);
      } else if (kind < 9) {
        Integer only = random.nextInt(3) == 0 ? null : day;
        List<Row> rows = random.nextInt(4) == 0 ? List.of() : newRows(day);
        table.overwrite(only, rows);
        record("overwrite day " + only, job, row -> only == null || row.day == only, rows);
      } else if (kind < 12) {
        List<Row> rows = newRows(day);
        table.overwriteDynamically(rows);
        record(
            "dynamic overwrite of day " + day,
            job,
            row -> row.day == day && row.spec == rows.get(0).spec,
            rows);
      } else if (kind < 16) {
        deleteOrUpdate(job);
      } else if (kind < 17) {
        table.compact(day);
      } else if (kind < 18) {
        orders.table.updateSchema().addColumn("c" + nextId++, Types.LongType.get()).commit();
        table.changePartitioning();
      } else if (kind < 19) {
        orders.table.rewriteManifests().clusterBy(file -> 0).commit();
      } else {
        expire();
      }
    }

    private void append(String job) {
      List<Row> rows = new ArrayList<>(newRows(random.nextInt(DAYS)));
      rows.addAll(newRows(random.nextInt(DAYS)));
      table.append(rows);
      record("append", job, row -> false, rows);
    }

    private void deleteOrUpdate(String job) {
      int rest = random.nextInt(9);
      IntPredicate matches = id -> id % 9 == rest;
      String suffix = random.nextBoolean() ? "" : "u" + statements.size();
      Function<Row, Stream<Row>> change =
          row -> suffix.isEmpty() ? Stream.of() : Stream.of(row.updated(suffix));
      boolean mergeOnRead = random.nextInt(3) == 0;
      table.change(matches, change, mergeOnRead);
      add(
          new Statement(
              (suffix.isEmpty() ? "delete " : "update ") + rest + (mergeOnRead ? " on read" : ""),
              job,
              orders.head(),
              rows -> {
                List<Row> before = List.copyOf(rows);
                rows.clear();
                before.forEach(
                    row ->
                        (matches.test(row.id) ? change.apply(row) : Stream.of(row))
                            .forEach(rows::add));
              }));
    }

    /** The oldest snapshot, or as thinning does one from the middle, with its files. */
    private void expire() {
      List<Snapshot> old = new ArrayList<>(orders.metadata().snapshots());
      old.removeIf(
          snapshot -> snapshot.snapshotId() == orders.head() || RestoreMarker.is(snapshot));
      if (old.isEmpty()) {
        return;
      } else if (random.nextBoolean()) {
        orders
            .table
            .expireSnapshots()
            .expireOlderThan(old.get(old.size() / 3).timestampMillis() + 1)
            .commit();
      } else {
        orders
            .table
            .expireSnapshots()
            .expireSnapshotId(old.get(random.nextInt(old.size())).snapshotId())
            .commit();
      }
    }

    private List<Row> newRows(int day) {
      int spec = orders.table.spec().specId();
      return List.of(new Row(nextId++, day, spec, ""), new Row(nextId++, day, spec, ""));
    }

    private void record(String text, String job, Predicate<Row> removed, List<Row> added) {
      add(
          new Statement(
              text,
              job,
              orders.head(),
              rows -> {
                rows.removeIf(removed);
                rows.addAll(added);
              }));
    }

    private void undo() {
      int recent = Math.min(statements.size(), 4);
      Statement chosen = statements.get(statements.size() - 1 - random.nextInt(recent));
      int kind = random.nextInt(8);
      try {
        if (kind == 0) {
          restore(chosen);
        } else if (kind == 1 && !reverts.isEmpty()) {
          revertARevert(Iterables.get(reverts.keySet(), random.nextInt(reverts.size())));
        } else if (kind < 5) {
          revert(chosen::equals, () -> orders.revert(chosen.snapshot));
        } else {
          revert(other -> other.job.equals(chosen.job), () -> orders.revertJob(chosen.job));
        }
      } catch (LakerailException e) {
        assertThat(e.code())
            .as("seed %d: %s", seed, e)
            .isIn("REVERT_REFUSED", "TABLES_REFUSED", "NOT_IN_HISTORY", "TABLE_UNREADABLE");
        count(kind == 0 ? "restore refused" : "refused");
      }
      orders.lake.forgetCalls();
      check();
    }

    private void restore(Statement last) {
      long before = orders.head();
      orders.restore(last.snapshot);
      if (orders.head() != before) {
        statements.forEach(statement -> statement.reverted = !liveAt.get(last).contains(statement));
        count("restored");
      }
    }

    private void revertARevert(long version) {
      raceAtSomeRequest();
      if (orders.revert(version).undo != null) {
        reverts.remove(version).forEach(statement -> statement.reverted = false);
        count("reverted a revert");
      }
    }

    private void revert(Predicate<Statement> chosen, Supplier<Orders.Result> revert) {
      List<Statement> wanted = live().stream().filter(chosen).collect(Collectors.toList());
      int known = statements.size();
      raceAtSomeRequest();
      Orders.Result result = revert.get();
      wanted.forEach(statement -> statement.reverted = true);
      if (result.undo == null) {
        // They made no difference to the rows. With no commit to say so, they still count.
        check();
        wanted.forEach(statement -> statement.reverted = false);
        count("nothing to do");
        return;
      }
      count("reverted");
      if (result.undo.startsWith("REVERT")) {
        reverts.put((Long) result.version, wanted);
      }
      if (!wanted.contains(Iterables.getLast(statements))) {
        boolean putBack = result.note.contains("The tag " + RestoreMarker.TAG);
        count(putBack ? "put files back past later commits" : "reverted past later commits");
      }
      if (statements.size() > known) {
        count("reverted beside a race");
      }
    }

    private void add(Statement statement) {
      statements.add(statement);
      liveAt.put(statement, live());
    }

    private List<Statement> live() {
      return statements.stream()
          .filter(statement -> !statement.reverted)
          .collect(Collectors.toList());
    }

    /** Storage is read on many threads, so the request is chosen by its kind and its number. */
    private void raceAtSomeRequest() {
      String request =
          List.of("load s.orders", "find ", "get ", "put ", "commit ", "none", "none")
              .get(random.nextInt(7));
      AtomicInteger left =
          new AtomicInteger(request.startsWith("commit") ? 1 : 1 + random.nextInt(3));
      orders.lake.calls.before(
          request,
          () -> {
            if (left.decrementAndGet() == 0) {
              write("racer" + statements.size());
            }
          });
    }

    private void check() {
      List<Row> replayed = new ArrayList<>();
      live().forEach(statement -> statement.effect.accept(replayed));
      assertThat(table.rows())
          .as("seed %d after %s", seed, statements)
          .isEqualTo(Row.sorted(replayed.stream()));
      assertThat(orders.lake.files(orders.name))
          .as("seed %d", seed)
          .containsAll(Lists.transform(orders.tasks(), task -> task.file().location()));
    }

    private void count(String outcome) {
      outcomes.merge(outcome, 1, Integer::sum);
    }
  }
}
