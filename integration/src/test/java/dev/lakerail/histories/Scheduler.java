package dev.lakerail.histories;

import dev.lakerail.emulator.Call;
import dev.lakerail.emulator.Emulator;
import dev.lakerail.emulator.Fault;
import dev.lakerail.emulator.Request;
import dev.lakerail.emulator.Service;
import dev.lakerail.histories.Statement.Served;
import dev.lakerail.testing.Lake;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;

/**
 * Lets one Lakerail statement run at a time, and parks it in the emulator just before a request.
 * Whether a request is parked or struck by a fault depends on the seed, its call, its subject and
 * how often the statement has made it, and never on when it arrives.
 */
final class Scheduler implements AutoCloseable {
  enum Mishap {
    NONE,
    REFUSED,
    /** As a 503 does, once the client has given up its retries. */
    FAILED,
    ANSWER_LOST,
    KILLED
  }

  /** A statement that has begun. */
  final class Run {
    final Statement statement;

    /** The subject of the request at which it is parked. */
    String parkedAt = "";

    private final long seed;
    private final double pauses;
    private final Mishap mishap;
    private final Map<String, Integer> occurrences = new HashMap<>();
    private final Semaphore resumed = new Semaphore(0);

    /** Held while one of its requests is parked or served, which keeps its others waiting. */
    private final ReentrantLock serving = new ReentrantLock();

    private Mishap now = Mishap.NONE;
    private boolean objectExisted;
    private boolean begun;

    /** Whether the statement has given its result. Reads that it has abandoned may still come. */
    private volatile boolean answered;

    private volatile boolean returned;

    private Run(Statement statement, long seed, double pauses, Mishap mishap) {
      this.statement = statement;
      this.seed = seed;
      this.pauses = pauses;
      this.mishap = mishap;
    }
  }

  private final Model model;
  private final Promises promises;
  private final Journal journal;
  private final ManualClock clock;
  private final Executor threads;
  private final List<Fault> hooks = new ArrayList<>();
  private final Map<String, Run> byIdentity = new ConcurrentHashMap<>();
  private final Semaphore stopped = new Semaphore(0);
  private final Queue<Throwable> broken = new ConcurrentLinkedQueue<>();

  Scheduler(Model model, Promises promises, Journal journal, ManualClock clock, Executor threads) {
    this.clock = clock;
    this.model = model;
    this.promises = promises;
    this.journal = journal;
    this.threads = threads;
    Emulator service = Lake.emulator();
    // The hooks see each part of a batch as a request of its own.
    Predicate<Request> ours =
        request ->
            !request.is(Call.TOKEN)
                && !request.is(Call.BATCH)
                && model.warehouses.stream()
                    .anyMatch(warehouse -> warehouse.service.concerns(request));
    // Each hook encloses the ones after it.
    hooks.add(service.when(ours).after(this::leave));
    hooks.add(service.when(ours).before(this::enter));
    hooks.add(service.when(ours.and(meets(Mishap.KILLED))).answer(400));
    hooks.add(service.when(ours.and(meets(Mishap.REFUSED))).answer(403));
    // The storage client would retry a 503 in real time.
    hooks.add(service.when(ours.and(meets(Mishap.FAILED))).answer(501));
    hooks.add(service.when(ours.and(meets(Mishap.ANSWER_LOST))).applyThenCut());
    hooks.add(service.when(ours).after(this::observe));
  }

  /**
   * @param pauses the share of its catalog requests at which it is parked
   */
  Run begin(Statement statement, long seed, double pauses, Mishap mishap) {
    Run run = new Run(statement, seed, pauses, mishap);
    statement.start = ++model.tick;

    promises.started(statement);
    byIdentity.put(statement.client.identity, run);
    return run;
  }

  /** Runs a statement until it is parked again or ends. */
  void advance(Run run) {
    proceed(run);
    if (run.returned) {
      Statement statement = run.statement;
      journal.note(
          statement.client
              + " ends"
              + (statement.killed
                  ? ", killed"
                  : statement.failure == null ? "" : ": " + Journal.name(statement.failure)));
      if (broken.isEmpty()) {
        promises.ended(statement);
      }
    }
    if (!broken.isEmpty()) {
      throw new AssertionError(broken.peek().getMessage(), broken.peek());
    }
  }

  private void proceed(Run run) {

    if (run.begun) {
      run.resumed.release();
    } else {
      run.begun = true;
      threads.execute(() -> execute(run));
    }
    acquire(stopped);
    if (run.returned) {
      run.statement.ended = true;
      run.statement.end = model.tick;
      byIdentity.remove(run.statement.client.identity);
    }
  }

  private void execute(Run run) {
    try {
      BackgroundTasks.runAndAwait(
          () -> {
            try {
              run.statement.work.run();
            } finally {
              run.answered = true;
            }
          });
    } catch (RuntimeException | Error e) {
      run.statement.failure = e;
    } finally {
      run.returned = true;
      stopped.release();
    }
  }

  /** Tells the model and the promises of a stock client's request. */
  void stockChanged(Holder renamed) {
    model.tick++;
    follow(null, renamed);
  }

  private Predicate<Request> meets(Mishap mishap) {
    return request -> {
      Run run = held(request);
      return (run == null ? Mishap.KILLED : run.now) == mishap;
    };
  }

  private Run held(Request request) {
    Run run = byIdentity.get(request.identity());
    return run != null && run.serving.isHeldByCurrentThread() ? run : null;
  }

  private void enter(Request request) {
    Run run = byIdentity.get(request.identity());
    if (run == null) {
      broken.add(new AssertionError("a request outside any statement: " + request));
      return;
    }
    run.serving.lock();
    boolean late = noteIfLate(run, request);
    run.now = run.statement.killed || late ? Mishap.KILLED : Mishap.NONE;
    if (run.now == Mishap.KILLED) {
      return;
    }
    String key = request.call() + " " + Journal.normalise(subject(request));
    int occurrence = run.occurrences.merge(key, 1, Integer::sum);
    SplittableRandom dice = new SplittableRandom(run.seed + 31L * key.hashCode() + occurrence);
    // Storage reads are many, and few of them are interesting places to stop.
    double weight = request.service() == Service.CATALOG || request.call().writes() ? 1 : 0.25;
    if (dice.nextDouble() < run.pauses * weight * (request.call().writes() ? 1.5 : 1)
        && !mayHoldIcebergsWorkers(run.statement, request)) {
      run.parkedAt = subject(request);
      stopped.release();
      acquire(run.resumed);
    }
    chooseFault(run, request, key, dice, weight);
    run.objectExisted = writesObject(request) && Model.STORAGE.exists(request.object());
    if (request.is(Call.COMMIT_TABLE)) {
      model.table(subject(request)).map(Holder::metadata).ifPresent(Model::awaitMillisecondAfter);
    }
  }

  private void chooseFault(
      Run run, Request request, String key, SplittableRandom dice, double weight) {
    if (run.statement.killed) {
      run.now = Mishap.KILLED;
    } else if (isUnreadable(request)) {
      run.now = run.statement.isDeniedReads ? Mishap.REFUSED : Mishap.FAILED;
      run.statement.struck.add(request.call());
      journal.countOnce("faults: unreadable folder");
    } else if (run.statement.struck.isEmpty() && strikes(run.mishap, request, dice, weight)) {
      run.now = run.mishap;
      run.statement.struck.add(request.call());
      run.statement.killed = run.mishap == Mishap.KILLED;
      if (run.mishap == Mishap.REFUSED) {
        run.statement.refused =
            new Served(model.tick, request.call(), subject(request), clock.now());
      }
      journal.count("faults: " + run.mishap);
      journal.note("    " + run.statement.client + " " + key + ": " + run.mishap);
    }
  }

  /** An erasure plans with Iceberg, whose few worker threads all clients in this JVM share. */
  private static boolean mayHoldIcebergsWorkers(Statement statement, Request request) {
    return statement.erases()
        && !request.is(Call.DELETE_OBJECT)
        && subject(request).endsWith(".avro");
  }

  private boolean isUnreadable(Request request) {
    return model.unreadable != null
        && request.is(Call.READ_OBJECT)
        && Model.folderOf(request.object()).equals(model.unreadable.folder());
  }

  private boolean noteIfLate(Run run, Request request) {
    if (!run.answered) {
      return false;
    }
    if (request.call().writes()) {
      broken.add(new AssertionError("a write after its statement has ended: " + request));
    } else {
      journal.count("abandoned reads");
    }
    return true;
  }

  /** After a lost answer from storage, the client would pause in real time. */
  private static boolean strikes(
      Mishap mishap, Request request, SplittableRandom dice, double weight) {
    if (mishap == Mishap.ANSWER_LOST) {
      return request.service() == Service.CATALOG
          && request.call().writes()
          && dice.nextDouble() < 0.4;
    }
    return mishap != Mishap.NONE
        && dice.nextDouble() < (request.call().writes() ? 0.12 : 0.05 * weight);
  }

  private void leave(Request request) {
    Run run = held(request);
    if (run != null) {
      run.serving.unlock();
    }
  }

  private void observe(Request request) {
    Run run = held(request);
    Statement statement = run.statement;
    Served served = new Served(++model.tick, request.call(), subject(request), clock.now());
    statement.served.add(served);
    journal.count("requests");
    if (request.service() == Service.CATALOG
        || request.call().writes()
        || request.is(Call.LIST_OBJECTS)) {
      journal.note("    " + statement.client + " " + request.call() + " " + served.subject);
    }
    try {
      promises.served(statement, served);
      if (writesObject(request)) {
        if (run.objectExisted != Model.STORAGE.exists(request.object())
            || (request.is(Call.RESTORE_OBJECT) && model.damage.has(request.object()))) {
          disturbOthers(statement);
          promises.objectChanged(statement, request.call(), request.object());
        }
      } else if (request.call().writes()) {
        follow(statement, null);
      }
    } catch (AssertionError | RuntimeException e) {
      journal.note("      ! " + e);
      broken.add(e);
      statement.killed = true;
    }
  }

  private void follow(Statement actor, Holder renamed) {
    disturbOthers(actor);
    for (Holder holder : model.follow(actor, renamed)) {
      if (actor != null) {
        journal.note(
            "      "
                + (holder.exists() ? holder.since == model.tick ? "+ " : "~ " : "- ")
                + holder
                + " #"
                + model.holders.indexOf(holder));
      }
      promises.changed(actor, holder);
    }
    promises.hold(actor);
  }

  private static boolean writesObject(Request request) {
    return request.service() == Service.STORAGE && request.call().writes();
  }

  private void disturbOthers(Statement actor) {
    byIdentity.values().forEach(run -> run.statement.alone &= run.statement == actor);
  }

  private static String subject(Request request) {
    if (request.service() == Service.STORAGE) {
      return request.object();
    }
    return request.table().isEmpty() || request.is(Call.REGISTER_TABLE)
        ? request.namespace()
        : request.namespace() + "." + request.table();
  }

  private static void acquire(Semaphore turn) {
    try {
      Promises.require(turn.tryAcquire(2, TimeUnit.MINUTES), "a statement hangs");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    }
  }

  /** Kills the statements that a broken promise has left parked. */
  @Override
  public void close() {
    for (Run run : List.copyOf(byIdentity.values())) {
      run.statement.killed = true;
      while (!run.returned) {
        proceed(run);
      }
    }
    hooks.forEach(Fault::close);
  }
}
