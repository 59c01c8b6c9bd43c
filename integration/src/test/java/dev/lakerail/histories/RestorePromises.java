package dev.lakerail.histories;

import static dev.lakerail.histories.Promises.require;

import dev.lakerail.emulator.Call;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.relocated.com.google.common.collect.Maps;
import org.apache.iceberg.relocated.com.google.common.collect.Sets;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.SnapshotUtil;

/** RESTORE … AS OF gives the rows and columns that the model has for that state. */
final class RestorePromises {
  /** Keeps Iceberg's incremental clean-up from deleting the files that a commit has put back. */
  static final String MARKER_TAG = "lakerail-restored";

  private final Model model;
  private final Journal journal;

  RestorePromises(Model model, Journal journal) {
    this.model = model;
    this.journal = journal;
  }

  /** Any undo keeps all history, and passes over no commit that it did not see. */
  void keptTheHistory(Statement statement, Holder table, TableMetadata base) {
    TableMetadata next = table.metadata();
    TableMetadata seen = model.loadedBy(statement, table.name).orElseThrow();
    require(
        base.uuid().equals(seen.uuid())
            && base.currentSchemaId() == seen.currentSchemaId()
            && Objects.equals(base.ref("main"), seen.ref("main")),
        "commit lost by " + table + ": " + statement + " passed over it");
    require(
        next.snapshots().containsAll(base.snapshots())
            && otherProperties(next).equals(otherProperties(base))
            && otherRefs(next).equals(otherRefs(base)),
        statement + " did not keep the history of " + table);
  }

  private static Map<String, String> otherProperties(TableMetadata table) {
    return Maps.filterKeys(
        table.properties(), key -> !key.equals(TableProperties.DEFAULT_NAME_MAPPING));
  }

  private static Map<String, SnapshotRef> otherRefs(TableMetadata table) {
    return Maps.filterKeys(table.refs(), name -> !List.of("main", MARKER_TAG).contains(name));
  }

  void committed(Statement statement, Holder table) {
    TableMetadata seen = model.loadedBy(statement, table.name).orElseThrow();
    isTheStateAskedFor(statement, seen, table.metadata());
    journal.count(
        statement.restores.schemaOnly
            ? "schemas restored"
            : statement.restores.fromStorage ? "states restored from storage" : "states restored");
  }

  /** A REVERT takes away the files that one commit added, and puts back those that it removed. */
  void reverted(Statement statement, Holder table, TableMetadata base) {
    Snapshot commit = statement.reverts;
    Snapshot parent = commit.parentId() == null ? null : model.snapshot(commit.parentId());
    Set<String> before = model.manifests.rowFiles(parent);
    Set<String> after = model.manifests.rowFiles(commit);
    Set<String> expected = model.manifests.rowFiles(base.currentSnapshot());
    expected.removeAll(Sets.difference(after, before));
    expected.addAll(Sets.difference(before, after));
    Snapshot head = table.metadata().currentSnapshot();
    Set<String> given = model.manifests.rowFiles(head);
    require(
        given.equals(expected), statement + " gave " + given + ", and the model has " + expected);
    require(isMadeOn(base.currentSnapshot(), head), statement + " moved main");
    RecoveryPromises.isReadable(model, statement, table.metadata());
    journal.count("commits reverted");
  }

  /** One that commits nothing says that the table is in that state already. */
  void succeeded(Statement statement) {
    if (statement.last(Call.COMMIT_TABLE, statement.subject) < 0) {
      // It may have loaded the table again after that, to see that the files are still there.
      long loaded = statement.first(Call.LOAD_TABLE, statement.subject);
      TableMetadata seen =
          model.tableAt(statement.subject, loaded).orElseThrow().metadataAt(loaded);
      isTheStateAskedFor(statement, seen, seen);
    } else if (statement.restores.fromStorage) {
      long committed = statement.last(Call.COMMIT_TABLE, statement.subject);
      Holder table = model.tableAt(statement.subject, committed).orElseThrow();
      for (String file : model.manifests.needed(table.metadataAt(committed).currentSnapshot())) {
        require(
            !model.isBroken(file)
                || model.brokenSince(file) > committed
                || !table.exists()
                || !model.needed(table.metadata()).contains(file),
            statement + " succeeded, and its table lacks " + file);
      }
    }
  }

  /** A RESTORE that nothing disturbs must reach a state whose files are all there. */
  void failedAlone(Statement statement) {
    TableMetadata seen = model.loadedBy(statement, statement.subject).orElse(null);
    PastState asked = statement.restores;
    if (seen != null && asked.millis == null && !asked.schemaOnly && model.isWhole(seen)) {
      require(
          seen.snapshot(asked.snapshotId) == null,
          "an undisturbed " + statement + " failed: " + statement.failure);
    }
  }

  private void isTheStateAskedFor(Statement statement, TableMetadata seen, TableMetadata result) {
    PastState asked = statement.restores;
    TableMetadata then = asked.in(seen, model);
    require(then != null, statement + " restored a state that the table never had");
    Snapshot past = asked.snapshotIn(then);
    Snapshot rows = asked.schemaOnly ? seen.currentSnapshot() : past;
    Set<String> expected = model.manifests.rowFiles(rows);
    Set<String> given = model.manifests.rowFiles(result.currentSnapshot());
    require(
        given.equals(expected), statement + " gave " + given + ", and the model has " + expected);
    RecoveryPromises.isReadable(model, statement, result);
    letsReadersGoOn(statement, seen, rows, result.currentSnapshot());

    if (!asked.schemaOnly && !Objects.equals(result.currentSnapshot(), seen.currentSnapshot())) {
      tookTheSinksBack(
          statement,
          Sinks.positions(then, rows),
          Sinks.positions(result, result.currentSnapshot()),
          rows);
    }

    Schema old = asked.millis == null ? then.schemasById().get(past.schemaId()) : then.schema();
    hasTheColumns(statement, old, seen.schema(), result.schema());
    findsImportedColumns(statement, old, result);
  }

  /**
   * A stream needs the snapshot that it read last to stay an ancestor, and skips only overwrites.
   */
  private void letsReadersGoOn(
      Statement statement, TableMetadata seen, Snapshot past, Snapshot now) {
    Snapshot head = seen.currentSnapshot();
    if (past == null
        || head == null
        || head.equals(now)
        || !SnapshotUtil.ancestorIds(head, seen::snapshot).contains(past.snapshotId())
        || hasDeleteFiles(past)
        || hasDeleteFiles(head)
        || !model.isWhole(seen)) {
      return;
    }
    require(
        isMadeOn(head, now) && now.operation().equals("overwrite"),
        statement + " did not add an overwrite to the present state");
    journal.count("forward commits");
  }

  /** A position that an expiry has hidden may be lost, but none may be later than the rows. */
  private void tookTheSinksBack(
      Statement statement, Map<String, String> known, Map<String, String> given, Snapshot rows) {
    Map<String, String> truth = Sinks.positions(model::snapshot, rows);
    require(
        given.keySet().containsAll(known.keySet())
            && truth.entrySet().containsAll(given.entrySet()),
        statement + " left the sinks at " + given + ", and the rows are those of " + truth);
  }

  /** Empty snapshots may lie between the two, one for each further sink that goes back. */
  private boolean isMadeOn(Snapshot head, Snapshot next) {
    Snapshot parent = next.parentId() == null ? null : model.snapshot(next.parentId());
    return parent != null
        && (parent.equals(head)
            || (parent.operation().equals("replace") && isMadeOn(head, parent)));
  }

  private boolean hasDeleteFiles(Snapshot snapshot) {
    return !Manifests.files(model.manifests.of(snapshot), ManifestContent.DELETES).isEmpty();
  }

  /** Whatever a branch or a writer with the present schema holds must still be read as it is. */
  private static void hasTheColumns(Statement statement, Schema old, Schema present, Schema given) {
    String what = statement + " gave " + given.asStruct() + " for " + old.asStruct();
    for (NestedField column : old.columns()) {
      NestedField now = present.findField(column.fieldId());
      NestedField result = given.findField(column.fieldId());
      require(result != null && result.name().equals(column.name()), what);
      require(
          holds(result, column) && (now == null ? result.isOptional() : holds(result, now)), what);
      require(
          now == null
              || ((result.type().equals(column.type()) || result.type().equals(now.type()))
                  && result.isOptional() == (column.isOptional() || now.isOptional())),
          what);
    }
    for (NestedField column : present.columns()) {
      boolean stays = statement.restores.schemaOnly || old.findField(column.fieldId()) != null;
      require(stays == (given.findField(column.fieldId()) != null), what);
    }
  }

  private static boolean holds(NestedField reader, NestedField written) {
    return TypeUtil.isPromotionAllowed(written.type(), reader.type().asPrimitiveType())
        && (reader.isOptional() || written.isRequired());
  }

  /** An imported file has no field ids, so its columns are found by name. */
  private static void findsImportedColumns(Statement statement, Schema old, TableMetadata result) {
    String mapping = result.properties().get(TableProperties.DEFAULT_NAME_MAPPING);
    for (NestedField column : mapping == null ? List.<NestedField>of() : old.columns()) {
      MappedField mapped = NameMappingParser.fromJson(mapping).find(column.name());
      require(
          mapped != null && Objects.equals(mapped.id(), column.fieldId()),
          statement + " left a name mapping that misreads " + column + ": " + mapping);
    }
  }
}
