package dev.lakerail.guard.history;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.connect.LakerailException;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.trash.TrashRecord;
import dev.lakerail.names.Names;
import dev.lakerail.service.LoadedTable;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.function.BiConsumer;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * REVERT APPLICATION and RESTORE NAMESPACE, for one statement. It plans every table before it
 * changes any. The service has no transactions, so each table then gets a commit of its own.
 */
public final class ManyTables {
  private static final int COMMITS_AT_ONCE = 8;
  private static final int APPLICATIONS_LISTED = 10;

  private final GuardContext context;
  private final Consumer<TrashRecord> undrop;
  private final Consumer<TableIdentifier> changed;
  private final boolean skipRefused;
  private final boolean dryRun;

  // A table is in one of these, by its name in statements.
  private final Map<String, PendingUndo> planned = new ConcurrentSkipListMap<>();
  private final Map<String, String> refused = new ConcurrentSkipListMap<>();
  private final Map<String, List<Object>> rows = new ConcurrentSkipListMap<>();

  private final Map<TrashRecord, Optional<PendingUndo>> undrops = new LinkedHashMap<>();
  private final Set<String> done = new ConcurrentSkipListSet<>();

  /**
   * @param changed is told of each table that may have changed, from many threads
   */
  public ManyTables(
      GuardContext context,
      Consumer<TrashRecord> undrop,
      Consumer<TableIdentifier> changed,
      boolean skipRefused,
      boolean dryRun) {
    this.context = context;
    this.undrop = undrop;
    this.changed = changed;
    this.skipRefused = skipRefused;
    this.dryRun = dryRun;
  }

  /** Name, verdict, version, records, change, undo, note. A null namespace is the catalog. */
  public List<List<Object>> revert(Job job, @Nullable String namespace) {
    Map<String, Instant> lastSeen = new ConcurrentHashMap<>();
    BiConsumer<String, Instant> see =
        (id, at) -> lastSeen.merge(id, at, BinaryOperator.maxBy(Comparator.naturalOrder()));
    TableUndos undos =
        new TableUndos() {
          @Override
          public Optional<PendingUndo> plan(TableIdentifier table, LoadedTable loaded) {
            for (Snapshot snapshot : loaded.metadata().snapshots()) {
              Optional.ofNullable(Summaries.applicationId(snapshot))
                  .ifPresent(
                      id -> see.accept(id, Instant.ofEpochMilli(snapshot.timestampMillis())));
            }
            return new JobPlanner(context, job, table, loaded).plan();
          }

          @Override
          public boolean undoes(TrashRecord drop) {
            drop.applicationId().ifPresent(id -> see.accept(id, drop.droppedAt()));
            return job.did(drop.applicationId().orElse(null), drop.droppedAt());
          }
        };
    List<List<Object>> result =
        run("revert application " + Names.literal(job.applicationId), namespace, undos);
    if (result.isEmpty()) {
      throw unknown(job, namespace, lastSeen);
    }
    return result;
  }

  /** The same columns. */
  public List<List<Object>> restore(String namespace, Instant time) {
    String action = "restore namespace " + context.names.namespace(namespace);
    if (time.isAfter(context.time.now())) {
      throw ErrorCode.NOT_IN_HISTORY.exception(
          "Cannot %s to '%s': that is in the future. Nothing was changed.",
          action, Timestamps.format(time));
    }
    return run(
        action,
        namespace,
        new TableUndos() {
          @Override
          public Optional<PendingUndo> plan(TableIdentifier table, LoadedTable loaded) {
            return Optional.of(
                new RestoreCommand(context, table).planUnlessMadeSince(loaded, time));
          }

          @Override
          public boolean undoes(TrashRecord drop) {
            return drop.droppedAt().isAfter(time);
          }
        });
  }

  private List<List<Object>> run(String action, @Nullable String namespace, TableUndos undos) {
    ScopeScan scope =
        new ScopeScan(context).run(namespace, (table, loaded) -> planLive(table, loaded, undos));
    refused.putAll(scope.unreadable());
    planUndrops(scope, undos);
    if (!refused.isEmpty() && !skipRefused) {
      throw ErrorCode.TABLES_REFUSED.exception(
          "Cannot %s: %s can't be undone. Nothing was changed. Add SKIP REFUSED to do the"
              + " others.%s",
          action, Text.count(refused.size(), "table"), list(refused));
    }
    refused.forEach(this::skip);
    apply(action, undos);
    return List.copyOf(rows.values());
  }

  private void planLive(TableIdentifier table, LoadedTable loaded, TableUndos undos) {
    String name = context.names.table(table);
    Stream.of(planned, refused, rows).forEach(earlier -> earlier.remove(name));
    try {
      Optional<PendingUndo> undo = undos.plan(table, loaded);
      if (undo.isPresent() && undo.get().changesNothing()) {
        rows.put(name, withVerdict(undo.get().run(context, true), undo.get().verb));
      } else {
        undo.ifPresent(change -> planned.put(name, change));
      }
    } catch (RuntimeException e) {
      refused.put(name, sentence(e));
    }
  }

  /** Of several drops of one name, the first took the table that was there before. */
  private void planUndrops(ScopeScan scope, TableUndos undos) {
    Set<TableIdentifier> taken = new HashSet<>(scope.liveTables());
    for (TrashRecord drop : scope.drops()) {
      if (!undos.undoes(drop)) {
        continue;
      }
      String name = context.names.table(drop.table());
      String key = drop.nameIn(context.names);
      try {
        Optional<PendingUndo> undo =
            droppedTable(drop).flatMap(loaded -> undos.plan(drop.table(), loaded));
        if (undo.isPresent() && undo.get().isMadeSince) {
          skip(key, "It was made and dropped since, so it stays in the trash.");
        } else if (!taken.add(drop.table())) {
          skip(
              key,
              String.format(
                  "Its name is in use. To bring it back, run DROP TABLE %s, which can be undone,"
                      + " then UNDROP TABLE %s.",
                  name, key));
        } else if (drop.isBeingPurged()) {
          refused.put(
              key,
              "It is being purged. UNDROP TABLE "
                  + name
                  + " FROM STORAGE brings it back with its files.");
        } else {
          undrops.put(drop, undo);
        }
      } catch (RuntimeException e) {
        refused.put(
            key, sentence(e) + " That needs the table back first: UNDROP TABLE " + key + ".");
      }
    }
  }

  /** Empty if the caller can't read it. No token is vended for a dropped table. */
  private Optional<LoadedTable> droppedTable(TrashRecord drop) {
    FileIO io = context.service.callerStorage();
    try {
      return MetadataFiles.metadata(io, drop.metadataLocation())
          .filter(metadata -> !drop.isBeingPurged())
          .map(metadata -> new LoadedTable(metadata, io));
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      return Optional.empty();
    }
  }

  private void apply(String action, TableUndos undos) {
    Map<String, String> failed = new ConcurrentSkipListMap<>();
    List<Runnable> commits = new ArrayList<>();
    planned.forEach(
        (name, undo) -> commits.add(() -> attempt(name, failed, () -> commit(name, undo, undos))));
    try {
      Parallel.forEach(
          commits,
          COMMITS_AT_ONCE,
          context.progress.start("undoing tables", commits.size()),
          Runnable::run);
      // One at a time, because each updates its namespace.
      undrops.forEach(
          (drop, undo) ->
              attempt(
                  context.names.table(drop.table()), failed, () -> bringBack(drop, undo, undos)));
    } catch (RuntimeException e) {
      throw ErrorCode.CANCELLED.exception(e, "The statement was cancelled. %s", progressSoFar());
    }
    if (!failed.isEmpty()) {
      throw ErrorCode.TABLES_REFUSED.exception(
          "Cannot finish: the statement to %s failed for %s. %s%s",
          action, Text.count(failed.size(), "table"), progressSoFar(), list(failed));
    }
  }

  private void attempt(String name, Map<String, String> failed, Runnable change) {
    try {
      change.run();
    } catch (RuntimeException e) {
      boolean isRefusal =
          e instanceof LakerailException && ((LakerailException) e).code().endsWith("_REFUSED");
      if (skipRefused && isRefusal && !done.contains(name)) {
        skip(name, sentence(e));
      } else {
        failed.put(name, sentence(e));
      }
    }
  }

  private void commit(String name, PendingUndo undo, TableUndos undos) {
    List<Object> row = dryRun ? undo.run(context, true) : commitAsItIsNow(undo.table, undo, undos);
    rows.put(name, withVerdict(row, undo.verb));
  }

  /** The scan's load can be minutes old, and other jobs go on writing. */
  private List<Object> commitAsItIsNow(
      TableIdentifier table, @Nullable PendingUndo earlier, TableUndos undos) {
    Supplier<PendingUndo> plan =
        () -> {
          LoadedTable now = context.metered.load(table);
          return earlier != null && earlier.isPlannedOn(now)
              ? earlier
              : undos.plan(table, now).orElseGet(() -> new PendingUndo(table, now, now.metadata()));
        };
    try {
      List<Object> row = plan.get().runOrPlanAgain(context, false, plan);
      if (!PendingUndo.isNothing(row)) {
        done.add(context.names.table(table));
      }
      return row;
    } finally {
      changed.accept(table);
    }
  }

  private void bringBack(TrashRecord drop, Optional<PendingUndo> undo, TableUndos undos) {
    String name = context.names.table(drop.table());
    List<Object> row;
    if (dryRun) {
      row =
          undo.map(change -> change.run(context, true))
              .orElse(Arrays.asList(name, null, null, PendingUndo.NOTHING, null, null));
    } else {
      try {
        undrop.accept(drop);
      } catch (ForbiddenException | AlreadyExistsException e) {
        skip(drop.nameIn(context.names), sentence(e));
        return;
      }
      done.add(name);
      row = commitAsItIsNow(drop.table(), null, undos);
    }
    boolean sameRows = PendingUndo.isNothing(row);
    rows.put(
        name,
        Arrays.asList(
            name,
            "undrop",
            row.get(1),
            row.get(2),
            "back from the trash" + (sameRows ? "" : "; " + row.get(3)),
            dryRun ? null : "DROP TABLE " + name,
            !sameRows ? row.get(5) : dryRun ? PendingUndo.DRY_RUN : null));
  }

  private void skip(String name, String why) {
    rows.put(name, Arrays.asList(name, "skip", null, null, PendingUndo.NOTHING, null, why));
  }

  private static List<Object> withVerdict(List<Object> row, String verb) {
    List<Object> longer = new ArrayList<>(row);
    longer.add(1, PendingUndo.isNothing(row) ? "skip" : verb);
    return longer;
  }

  private String progressSoFar() {
    return (done.isEmpty()
            ? "No table is done."
            : "These are done: " + String.join(", ", done) + ".")
        + " The same statement finishes the work.";
  }

  private static String sentence(RuntimeException failure) {
    Parallel.checkCancelled();
    return Text.clause(failure)
            .replaceFirst("^\\[LAKERAIL_\\w+] ", "")
            .replace(" Nothing was changed.", "")
        + ".";
  }

  private static String list(Map<String, String> reasons) {
    return reasons.entrySet().stream()
        .map(reason -> "\n" + reason.getKey() + ": " + reason.getValue())
        .collect(Collectors.joining());
  }

  private RuntimeException unknown(
      Job job, @Nullable String namespace, Map<String, Instant> lastSeen) {
    String recent =
        lastSeen.entrySet().stream()
            .sorted(Map.Entry.<String, Instant>comparingByValue().reversed())
            .limit(APPLICATIONS_LISTED)
            .map(seen -> Names.literal(seen.getKey()) + " at " + Timestamps.format(seen.getValue()))
            .collect(Collectors.joining(", "));
    return ErrorCode.NOT_IN_HISTORY.exception(
        "Cannot revert application %s: %s has no commit or drop of it%s. Nothing was changed. %s",
        Names.literal(job.applicationId),
        namespace == null ? context.names.catalog() : context.names.namespace(namespace),
        lastSeen.containsKey(job.applicationId) ? " to undo in that time" : "",
        recent.isEmpty()
            ? "No commit there has an application id."
            : "The latest applications are " + recent + ".");
  }
}
