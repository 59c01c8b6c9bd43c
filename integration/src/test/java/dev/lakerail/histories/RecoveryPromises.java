package dev.lakerail.histories;

import static dev.lakerail.histories.Promises.require;

import dev.lakerail.emulator.Call;
import dev.lakerail.histories.Manifests.Manifest;
import dev.lakerail.histories.Statement.Kind;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.TableMetadata;

/** What comes back from storage is the right table, and can be read. */
final class RecoveryPromises {
  private final Model model;
  private final Journal journal;

  RecoveryPromises(Model model, Journal journal) {
    this.model = model;
    this.journal = journal;
  }

  /** A file that was harmed after the statement began may have been harmed after it was seen. */
  static void isReadable(Model model, Statement statement, TableMetadata state) {
    for (String file : model.manifests.needed(state.currentSnapshot())) {
      require(
          !model.isBroken(file) || model.brokenSince(file) > statement.start,
          statement + " made a state current in which " + file + " is missing or damaged");
    }
  }

  /** Only files that the table's metadata names come back, and erased ones only if asked for. */
  void restoredObject(Statement statement, String file) {
    journal.count("files restored");
    require(
        file.endsWith(".metadata.json")
            || (statement.is(Kind.RESTORE) && filesAskedFor(statement).contains(file))
            || model.holders.stream().anyMatch(holder -> neededDuring(statement, holder, file)),
        statement + " brought back " + file + ", which an expiry had erased");
  }

  private Set<String> filesAskedFor(Statement statement) {
    PastState asked = statement.restores;
    TableMetadata seen = model.loadedBy(statement, statement.subject).orElseThrow();
    TableMetadata then = asked.in(seen, model);
    return asked.fromStorage && then != null
        ? model.manifests.needed(asked.schemaOnly ? seen.currentSnapshot() : asked.snapshotIn(then))
        : Set.of();
  }

  private boolean neededDuring(Statement statement, Holder holder, String file) {
    long first = Objects.requireNonNullElse(holder.states.floorKey(statement.start), holder.since);
    return holder.states.tailMap(first).values().stream()
        .anyMatch(state -> model.needed(state).contains(file));
  }

  /** UNDROP FROM STORAGE registers the table's last state, or the one that its record names. */
  void registered(Statement statement, Holder table) {
    TableMetadata metadata = table.metadata();
    List<Holder> later =
        model.matching(
            other ->
                other.since < statement.start
                    && statement.client.warehouse.has(other.name)
                    && other.metadata().uuid().equals(metadata.uuid())
                    && other.metadataAt(statement.start).lastUpdatedMillis()
                        > metadata.lastUpdatedMillis());
    if (!later.isEmpty()) {
      require(
          model
              .newest(
                  record ->
                      !record.isTable()
                          && record.until > statement.start
                          && record.metadata() == metadata)
              .isPresent(),
          statement
              + " registered "
              + metadata.metadataFileLocation()
              + ", which is older than the state of "
              + later);
      journal.countOnce(Window.COMMIT + ", not recovered");
    }
    isReadable(model, statement, metadata);
    journal.count("tables restored from storage");
    lastHolderOfTheName(statement)
        .ifPresent(
            last ->
                require(
                    last.metadata().uuid().equals(metadata.uuid()),
                    statement
                        + " brought back an earlier table of the name, not that in "
                        + last.folder()));
  }

  /**
   * Empty unless that table is lost, and storage or the namespace shows that it had the name: by
   * its folder, by Lakerail's note of a rename, or by a commit under the name.
   */
  private Optional<Holder> lastHolderOfTheName(Statement statement) {
    return model
        .newest(
            table ->
                table.isTable()
                    && table.name.equals(statement.subject)
                    && table.since < statement.start)
        .filter(
            last ->
                statement.alone
                    && !last.folder().contains("/data/")
                    && last.until <= statement.start)
        .filter(
            last ->
                model.holders.stream()
                    .filter(
                        other ->
                            other != last
                                && other.madeBy != statement
                                && other.folder().equals(last.folder()))
                    .noneMatch(
                        other ->
                            other.until > statement.start
                                || (other.isTable() && other.until > last.since)))
        .filter(
            last ->
                model.liesUnderItsName(last)
                    || (last.madeBy != null
                        && last.madeBy.succeeded()
                        && last.madeBy.struck.isEmpty())
                    || last.states.size() > 1);
  }

  /** SKIP MISSING leaves out only data files, and only those that can't be brought back. */
  void leftOut(Statement statement, Holder table, TableMetadata base) {
    Set<String> expected = new TreeSet<>();
    for (Manifest manifest : model.manifests.of(base.currentSnapshot())) {
      for (String file : manifest.added) {
        if (model.goneForGood.contains(file) || model.goneForGood.contains(manifest.path)) {
          require(
              manifest.content == ManifestContent.DATA,
              statement + " left out the delete file " + file);
        } else {
          expected.add(file);
        }
      }
    }
    Set<String> given = model.manifests.rowFiles(table.metadata().currentSnapshot());
    require(
        given.equals(expected), statement + " kept " + given + ", and the model has " + expected);
    isReadable(model, statement, table.metadata());
    journal.count("missing files left out");
  }

  /** A repair that nothing disturbs must succeed while soft delete has all that is broken. */
  void failedAlone(Statement statement) {
    Holder table = model.table(statement.subject).orElse(null);
    if (table != null && model.liesUnderItsName(table)) {
      require(
          statement.failedWith("AMBIGUOUS_RECOVERY")
              || model.needed(table.metadata()).stream().anyMatch(model.goneForGood::contains),
          "an undisturbed " + statement + " failed: " + statement.failure);
    }
  }

  void succeeded(Statement statement) {
    if (statement.is(Kind.RESTORE_FROM_STORAGE, Kind.SKIP_MISSING)
        && statement.last(Call.COMMIT_TABLE, statement.subject) < 0) {
      model
          .loadedBy(statement, statement.subject)
          .ifPresent(seen -> isReadable(model, statement, seen));
    }
    if (!statement.is(Kind.UNDROP_FROM_STORAGE)) {
      return;
    }
    for (Holder table :
        model.matching(made -> made.madeBy == statement && made.isTable() && made.exists())) {
      for (String file : model.manifests.needed(table.metadata().currentSnapshot())) {
        require(
            !model.isBroken(file) || model.brokenSince(file) > table.since,
            statement + " succeeded, and its table lacks " + file);
      }
    }
  }
}
