package dev.lakerail.histories;

import static dev.lakerail.histories.Promises.require;

import dev.lakerail.emulator.Call;
import dev.lakerail.histories.Statement.Kind;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.relocated.com.google.common.collect.Maps;

/** What VACUUM and the two maintenance procedures promise beyond safe drops. */
final class VacuumPromises {
  /** Where an expiry notes times that the snapshot log no longer shows. */
  private static final Set<String> NOTED_TIMES =
      Set.of("lakerail.superseded-at", "lakerail.thinned-at");

  /** Names the last metadata file with a ref that an expiry has removed unseen. */
  private static final String LOST_REFS = "lakerail.lost-refs";

  private final Model model;
  private final Journal journal;
  private final Ground ground;

  VacuumPromises(Model model, Journal journal, Ground ground) {
    this.model = model;
    this.journal = journal;
    this.ground = ground;
  }

  /** Whether this statement may clean where a file lies, other than by purging a table. */
  boolean mayDelete(Statement statement, String file) {
    require(!model.uncommitted.contains(file), statement + " deleted a writer's file " + file);
    if (model.markers.containsKey(file)) {
      return statement.is(Kind.VACUUM_CATALOG, Kind.VACUUM_TABLE, Kind.UNDROP_FROM_STORAGE);
    }
    if (!statement.is(Kind.EXPIRE, Kind.REMOVE_ORPHANS) && !statement.vacuums()) {
      return false;
    }
    List<Holder> owners =
        model.matching(
            table ->
                table.isTable()
                    && cleans(statement, table)
                    && isInDataOrMetadata(file, table.folder())
                    && !model.liesInNestedTable(file, table.folder(), statement));
    if (owners.stream().anyMatch(table -> isFreedOrOrphaned(statement, table, file))) {
      return true;
    }
    return statement.is(Kind.VACUUM_CATALOG) && isAbandoned(statement, file);
  }

  private static boolean isInDataOrMetadata(String file, String folder) {
    return file.startsWith(folder + "data/") || file.startsWith(folder + "metadata/");
  }

  private static boolean cleans(Statement statement, Holder table) {
    return table.until > statement.start
        && statement.client.warehouse.has(table.name)
        && !(statement.vacuums() && table.metadata().properties().containsKey(StockClient.OPT_OUT))
        && List.of("", table.name, table.namespace()).contains(statement.subject);
  }

  private boolean isFreedOrOrphaned(Statement statement, Holder table, String file) {
    if (statement.written.contains(file)
        || Stream.concat(
                table.states.values().stream(),
                PastState.statesOf(table.metadata(), model).stream())
            .anyMatch(state -> model.needed(state).contains(file))) {
      return true;
    }
    boolean orphan =
        !statement.is(Kind.EXPIRE)
            && !file.endsWith(StockClient.HIDDEN)
            && !wasYoungWhenListed(statement, file);
    if (orphan) {
      journal.count("orphans deleted");
    }
    return orphan;
  }

  private boolean wasYoungWhenListed(Statement statement, String file) {
    long listed =
        statement.served.stream()
            .filter(
                request -> request.call == Call.LIST_OBJECTS && file.startsWith(request.subject))
            .mapToLong(request -> request.tick)
            .max()
            .orElse(model.tick);
    return model.young.getOrDefault(file, Holder.NEVER) < listed;
  }

  /** The folder has had its marker for long enough, and was unused when the statement began. */
  private boolean isAbandoned(Statement statement, String file) {
    for (Map.Entry<String, Boolean> marker : model.markers.entrySet()) {
      String folder = marker.getKey().substring(0, marker.getKey().lastIndexOf('/') + 1);
      if (marker.getValue() && isInDataOrMetadata(file, folder)) {
        model.young.forEach(
            (other, since) ->
                require(
                    !isInDataOrMetadata(other, folder)
                        || since > statement.start
                        || !(other.equals(file) || Model.STORAGE.exists(other)),
                    statement + " cleared " + folder + ", where " + other + " is young"));
        journal.count("abandoned files deleted");
        return statement.client.settings.containsKey(ClientSettings.ABANDONED)
            && !wasYoungWhenListed(statement, file)
            && model.protectedAt.getOrDefault(namespaceOf(folder), Holder.NEVER) > statement.start
            && model
                .matching(
                    holder ->
                        holder.exists()
                            && statement.client.warehouse.has(holder.name)
                            && holder.since < statement.start
                            && holder.folder().startsWith(folder))
                .isEmpty();
      }
    }
    return false;
  }

  private String namespaceOf(String folder) {
    return model.nameOfFolder(folder).split("\\.", -1)[0];
  }

  /** An expiry loses no commit, and no state that is within the retention. */
  void committed(Statement statement, Holder table, TableMetadata base) {
    require(cleans(statement, table), statement + " committed to " + table);
    journal.count(statement.is(Kind.THIN) ? "thinnings committed" : "expiries committed");
    TableMetadata next = table.metadata();
    TableMetadata seen = model.loadedBy(statement, table.name).orElse(base);
    require(
        base.currentSchemaId() == next.currentSchemaId()
            && userProperties(base).equals(userProperties(next)),
        "commit lost by " + table + ": its schema or properties changed");
    for (Map.Entry<String, SnapshotRef> ref : base.refs().entrySet()) {
      if (next.ref(ref.getKey()) == null) {
        removedRef(statement, table, seen, ref.getKey());
      } else {
        keptRef(statement, table, base, ref.getKey());
      }
    }
    for (Holder copy :
        model.matching(
            other ->
                other.isTable()
                    && !statement.client.warehouse.has(other.name)
                    && other.folder().equals(table.folder()))) {
      require(
          !ground.isAhead(statement, copy),
          statement + " committed to " + table + ", which is behind " + copy);
    }
    if (statement.keepsRecentStates) {
      for (long snapshot : model.recentlyCurrent(base)) {
        if (base.snapshot(snapshot) != null && next.snapshot(snapshot) == null) {
          require(
              !model.recentlyCurrent(seen).contains(snapshot),
              "state lost by " + table + ": snapshot " + snapshot + " is within the retention");
          journal.countOnce(Window.COMMIT + ", state expired");
        }
      }
    }
  }

  /** A branch may get a snapshot that carries a sink's position, or has rewritten manifests. */
  private void keptRef(Statement statement, Holder table, TableMetadata base, String name) {
    TableMetadata next = table.metadata();
    Snapshot before = base.snapshot(base.ref(name).snapshotId());
    Snapshot after = next.snapshot(next.ref(name).snapshotId());
    require(
        base.ref(name).isTag()
            ? before.equals(after)
            : model.manifests.rowFiles(before).equals(model.manifests.rowFiles(after)),
        "commit lost by " + table + ": " + statement + " changed the rows of " + name);
    boolean wasSeen = model.loadedBy(statement, table.name).map(seen -> seen.ref(name)).isPresent();
    require(
        base.ref(name).isTag()
            || !wasSeen
            || Sinks.positions(base, before).equals(Sinks.positions(next, after)),
        statement + " lost the position of a sink on " + name + " of " + table);
    if (!before.equals(after)) {
      journal.count("snapshots added by an expiry");
    }
  }

  private void removedRef(Statement statement, Holder table, TableMetadata seen, String name) {
    TableMetadata base = table.metadataAt(model.tick - 1);
    long id = base.ref(name).snapshotId();
    if (seen.ref(name) == null) {
      statement.mustKeep.addAll(model.manifests.needed(base.snapshot(id)));
      // A thinning only logs its failures, since the write that it follows has succeeded.
      statement.onSuccess =
          unused ->
              require(statement.is(Kind.THIN), statement + " succeeded, though it removed " + name);
      journal.countOnce(Window.REF_MADE);
      return;
    }
    if (name.equals(RestorePromises.MARKER_TAG)) {
      return;
    }
    // The procedure counts a ref's age as Iceberg does, from when its snapshot was made.
    boolean isOld =
        !model.young.containsKey(base.snapshot(id).manifestListLocation())
            && (statement.is(Kind.EXPIRE)
                || !(model.recentlyCurrent(seen).contains(id)
                    || seen.snapshot(id).equals(seen.currentSnapshot())));
    require(
        base.ref(name).maxRefAgeMs() != null && isOld,
        "commit lost by " + table + ": " + statement + " removed " + name);
    journal.count("refs expired");
  }

  private static Map<String, String> userProperties(TableMetadata table) {
    return Maps.filterKeys(
        table.properties(), key -> !NOTED_TIMES.contains(key) && !key.equals(LOST_REFS));
  }

  /**
   * A VACUUM that succeeds has read everything. One that is undisturbed leaves nothing to do in the
   * sound tables, however damaged the others are.
   */
  void ended(Statement statement) {
    if (!statement.vacuums()) {
      return;
    }
    Statement.Served refused = statement.refused;
    if (statement.succeeded() && refused != null && statement.is(Kind.VACUUM_CATALOG)) {
      require(
          !Set.of(Call.LIST_TABLES, Call.LOAD_TABLE, Call.DELETE_OBJECT).contains(refused.call)
              || statement.last(refused.call, refused.subject) > refused.tick
              || (refused.call == Call.LOAD_TABLE && !statement.alone),
          statement + " succeeded without its " + refused.call + " " + refused.subject);
    }
    if (statement.alone && statement.struck.isEmpty()) {
      leftNothingToDo(statement);
    }
  }

  private void leftNothingToDo(Statement statement) {
    journal.count("vacuums seen to finish");
    if (statement.erases() && statement.succeeded()) {
      model.table(statement.subject).ifPresent(table -> toldWhatIsNotErased(statement, table));
    }
    model.tables().stream()
        .filter(
            table ->
                cleans(statement, table)
                    && table.forgiven.isEmpty()
                    && !table.metadata().properties().containsKey(LOST_REFS)
                    && !ground.isShared(table.folder()))
        .forEach(table -> isClean(statement, table));
    if (statement.is(Kind.VACUUM_CATALOG)) {
      model.trash().stream()
          .filter(
              record ->
                  statement.client.warehouse.has(record.name) && !ground.isShared(record.folder()))
          .forEach(record -> isNotDue(statement, record));
    }
  }

  /** No object in the folder holds a deleted value, or a row says that one may. */
  private void toldWhatIsNotErased(Statement statement, Holder table) {
    TableMetadata metadata = table.metadata();
    Set<String> holding = new TreeSet<>(Model.STORAGE.list(table.folder()).keySet());
    holding.removeIf(
        file ->
            !Model.folderOf(file).equals(table.folder())
                || !(file.endsWith(".parquet") || file.endsWith(".avro")));
    holding.removeAll(model.manifests.needed(metadata.currentSnapshot()));
    metadata.snapshots().stream()
        .filter(snapshot -> carriesAPosition(metadata, snapshot))
        .forEach(snapshot -> holding.remove(snapshot.manifestListLocation()));
    Optional.ofNullable(metadata.ref(RestorePromises.MARKER_TAG))
        .ifPresent(
            tag -> holding.remove(metadata.snapshot(tag.snapshotId()).manifestListLocation()));
    model.manifests.of(metadata.currentSnapshot()).stream()
        .filter(Manifests.Manifest::showsDeletedRows)
        .forEach(manifest -> holding.add(manifest.path));
    boolean told =
        statement.rows.stream()
            .anyMatch(
                row ->
                    List.of("keep", "skip").contains(row.get(1))
                        && !Arrays.asList("stray", "soft_deleted").contains(row.get(2)));
    require(told || holding.isEmpty(), statement + " did not say that it left " + holding);
    journal.count(holding.isEmpty() ? "erasures complete" : "erasures with a keep row");
  }

  private void isClean(Statement statement, Holder table) {
    TableMetadata metadata = table.metadata();
    Set<String> files = Model.STORAGE.list(table.folder()).keySet();
    if (files.stream()
        .anyMatch(
            file ->
                file.endsWith(".metadata.json")
                    && Model.folderOf(file).equals(table.folder())
                    && Model.metadataFiles(metadata).noneMatch(file::equals))) {
      // Someone else may be writing the table.
      return;
    }
    for (Snapshot snapshot : metadata.snapshots()) {
      long id = snapshot.snapshotId();
      require(
          metadata.refs().values().stream().anyMatch(ref -> ref.snapshotId() == id)
              || carriesAPosition(metadata, snapshot)
              || (statement.keepsRecentStates && hasHadRecentWrites(table)),
          statement + " left snapshot " + id + " of " + table);
    }
    if (sharesNoFolder(table)) {
      for (String file : files) {
        require(
            !file.endsWith(".parquet")
                || !isInDataOrMetadata(file, table.folder())
                || model.young.containsKey(file)
                || model.isNeeded(file, null),
            statement + " left the orphan " + file);
      }
    }
  }

  /**
   * Then an old snapshot may have been superseded within the retention, as far as the log shows.
   */
  private boolean hasHadRecentWrites(Holder table) {
    TableMetadata metadata = table.metadata();
    long week = Model.commitTime() - Duration.ofDays(7).toMillis();
    return !model.recentlyCurrent(metadata).isEmpty()
        || metadata.snapshots().stream().anyMatch(snapshot -> snapshot.timestampMillis() > week);
  }

  /**
   * An expiry adds such a snapshot for a sink, on top of the branch's head, which then stays too.
   */
  private boolean carriesAPosition(TableMetadata table, Snapshot snapshot) {
    return table.refs().values().stream()
        .map(ref -> table.snapshot(ref.snapshotId()))
        .anyMatch(
            head ->
                !Sinks.positions(table, head).isEmpty()
                    && model.manifests.of(head).equals(model.manifests.of(snapshot)));
  }

  private void isNotDue(Statement statement, Holder holder) {
    Instant after = holder.record().purgeAfter();
    boolean due =
        after != null
            && (holder.record().isBeingPurged() || after.isBefore(statement.startedAt))
            && !model.isParked(holder);
    require(
        !due
            || !List.of("", holder.namespace()).contains(statement.subject)
            || model.protectedAt.containsKey(holder.namespace())
            || holder.metadata().properties().containsKey(StockClient.OPT_OUT)
            || !holder.folder().contains("/" + holder.namespace() + "/")
            || !sharesNoFolder(holder)
            || model.needed(holder.metadata()).stream()
                .anyMatch(file -> model.isNeeded(file, holder)),
        statement + " left " + holder);
  }

  private boolean sharesNoFolder(Holder one) {
    return model.matching(Holder::exists).stream()
        .noneMatch(
            other ->
                other != one
                    && (other.folder().startsWith(one.folder())
                        || one.folder().startsWith(other.folder())));
  }
}
