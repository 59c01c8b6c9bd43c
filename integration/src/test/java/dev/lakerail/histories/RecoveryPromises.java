package dev.lakerail.histories;

import static dev.lakerail.histories.Promises.require;

import dev.lakerail.emulator.Call;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;

/** Each state that a recovery restores is the model's, and can be read. */
final class RecoveryPromises {
  private final Model model;
  private final Journal journal;

  RecoveryPromises(Model model, Journal journal) {
    this.model = model;
    this.journal = journal;
  }

  /** A RESTORE keeps all history, and passes over no commit that it did not see. */
  void committed(Statement statement, Holder table, TableMetadata base) {
    TableMetadata next = table.metadata();
    TableMetadata seen = model.loadedBy(statement, table.name).orElseThrow();
    require(
        base.uuid().equals(seen.uuid())
            && base.currentSchemaId() == seen.currentSchemaId()
            && Objects.equals(base.ref("main"), seen.ref("main")),
        "commit lost by " + table + ": " + statement + " passed over it");
    require(
        next.snapshots().containsAll(base.snapshots())
            && next.properties().equals(base.properties())
            && otherRefs(next).equals(otherRefs(base)),
        statement + " did not keep the history of " + table);
    isTheStateAskedFor(statement, seen, next);
    journal.count("states restored");
  }

  private static Map<String, SnapshotRef> otherRefs(TableMetadata metadata) {
    Map<String, SnapshotRef> refs = new HashMap<>(metadata.refs());
    refs.remove("main");
    return refs;
  }

  private void isTheStateAskedFor(Statement statement, TableMetadata seen, TableMetadata result) {
    Snapshot snapshot;
    int schemaId;
    if (statement.restoresToMillis == null) {
      snapshot = seen.snapshot(statement.restoresToSnapshot);
      require(snapshot != null, statement + " restored a snapshot that the table lacks");
      schemaId = snapshot.schemaId();
    } else {
      TableMetadata then =
          Model.metadataFiles(seen)
              .map(model::metadata)
              .filter(state -> state.lastUpdatedMillis() <= statement.restoresToMillis)
              .max(Comparator.comparing(TableMetadata::lastUpdatedMillis))
              .orElseThrow(() -> new AssertionError(statement + " went back before the history"));
      snapshot = then.currentSnapshot();
      schemaId = then.currentSchemaId();
    }
    require(
        Objects.equals(result.currentSnapshot(), snapshot) && result.currentSchemaId() == schemaId,
        String.format(
            "%s gave snapshot %s with schema %d, and the model has %s with %d",
            statement, result.currentSnapshot(), result.currentSchemaId(), snapshot, schemaId));
    isReadable(statement, result);
  }

  /** A file that went after the statement began may have gone after it was seen. */
  private void isReadable(Statement statement, TableMetadata state) {
    for (String file : model.manifests.needed(state.currentSnapshot())) {
      require(
          !model.damage.has(file) || model.damage.since(file) > statement.start,
          statement + " made a state current in which " + file + " is damaged");
    }
    for (String file : Model.missing(model.manifests.needed(state.currentSnapshot()))) {
      require(
          model.deletedAt.get(file) > statement.start,
          statement + " made a state current that lacks " + file);
    }
  }

  /** Only files that the table's metadata names come back. */
  void restoredObject(Statement statement, String file) {
    journal.count("files restored");
    require(
        file.endsWith(".metadata.json")
            || model.holders.stream()
                .flatMap(
                    holder ->
                        holder
                            .states
                            .tailMap(firstStateDuring(statement, holder))
                            .values()
                            .stream())
                .anyMatch(state -> model.needed(state).contains(file)),
        statement + " brought back " + file + ", which an expiry had erased");
  }

  private static long firstStateDuring(Statement statement, Holder holder) {
    return Objects.requireNonNullElse(holder.states.floorKey(statement.start), holder.since);
  }

  /** UNDROP FROM STORAGE registers the table's last state, or the one that its record names. */
  void registered(Statement statement, Holder table) {
    TableMetadata metadata = table.metadata();
    List<Holder> later =
        model.matching(
            other ->
                other.since < statement.start
                    && other.metadataAt(statement.start) != metadata
                    && Model.continues(other.metadataAt(statement.start), metadata));
    if (!later.isEmpty()) {
      require(
          model
              .newest(
                  record ->
                      !record.isTable()
                          && record.until > statement.start
                          && record.metadata() == metadata)
              .isPresent(),
          statement + " registered an older state than that of " + later);
      journal.countOnce(Window.COMMIT + ", not recovered");
    }
    isReadable(statement, metadata);
    journal.count("tables restored from storage");
  }

  void succeeded(Statement statement) {
    if (statement.is(Statement.Kind.RESTORE)
        && statement.last(Call.COMMIT_TABLE, statement.subject) < 0) {
      TableMetadata seen = model.loadedBy(statement, statement.subject).orElseThrow();
      isTheStateAskedFor(statement, seen, seen);
    } else if (statement.is(Statement.Kind.RESTORE_FROM_STORAGE)) {
      model.loadedBy(statement, statement.subject).ifPresent(seen -> isReadable(statement, seen));
    }
    for (Holder table :
        model.matching(
            made ->
                made.madeBy == statement
                    && made.isTable()
                    && made.exists()
                    && statement.is(Statement.Kind.UNDROP_FROM_STORAGE))) {
      for (String file :
          Model.missing(model.manifests.needed(table.metadata().currentSnapshot()))) {
        require(
            model.deletedAt.get(file) > table.since,
            statement + " succeeded, and its table lacks " + file);
      }
    }
  }
}
