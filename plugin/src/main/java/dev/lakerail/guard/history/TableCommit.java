package dev.lakerail.guard.history;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.guard.context.GuardContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.UpdateRequirement;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.ValidationException;

/** Sends one commit to a table, which fails unless the table is still as it was loaded. */
final class TableCommit {
  private static final String PIN = "lakerail-pin";

  private final GuardContext context;
  private final TableIdentifier table;
  private final String name;
  private final TableMetadata base;
  private final String verb;

  /**
   * @param verb what the commit does to the table, as in "Cannot restore"
   */
  TableCommit(GuardContext context, TableIdentifier table, TableMetadata base, String verb) {
    this.context = context;
    this.table = table;
    this.name = context.names.table(table);
    this.base = base;
    this.verb = verb;
  }

  /**
   * Returns the table's new metadata.
   *
   * @param result the loaded metadata with the changes to send
   * @param sources the snapshots whose files become current
   */
  TableMetadata send(TableMetadata result, List<Snapshot> sources) {
    try {
      return context.service.commit(table, requirements(base), updates(result, sources));
    } catch (CommitFailedException
        | CommitStateUnknownException
        | BadRequestException
        | ValidationException
        | IllegalArgumentException e) {
      // The commit may have landed and lost its answer. An expiry of a source is a bad request.
      TableMetadata now = context.service.load(table).metadata();
      if (now.metadataFileLocation().equals(base.metadataFileLocation())) {
        throw isTooLarge(e) ? tooLarge(e, result, sources) : e;
      } else if (hasLanded(result, now)) {
        return now;
      }
      throw ErrorCode.RESTORE_CONFLICT.exception(
          e,
          "Cannot %3$s %1$s: another commit changed the table meanwhile. %2$s Look at it with"
              + " DESCRIBE HISTORY %1$s, and run the statement again if it is still right.",
          name,
          e instanceof CommitStateUnknownException
              ? "This statement's commit may have come just before it."
              : "Nothing was changed.",
          verb);
    }
  }

  /**
   * An expiry can free a source's files without moving any ref. Setting a tag on the source, and
   * removing it again, makes the commit fail after such an expiry.
   */
  private static List<MetadataUpdate> updates(TableMetadata result, List<Snapshot> sources) {
    TableMetadata.Builder pinned = TableMetadata.buildFrom(result);
    String tag = PIN + "-" + UUID.randomUUID();
    sources.forEach(
        source ->
            pinned.setRef(tag, SnapshotRef.tagBuilder(source.snapshotId()).build()).removeRef(tag));
    return pinned.build().changes();
  }

  /** Everything that the REST protocol can assert, so that no unseen commit is passed over. */
  static List<UpdateRequirement> requirements(TableMetadata base) {
    List<UpdateRequirement> requirements =
        new ArrayList<>(
            List.of(
                new UpdateRequirement.AssertTableUUID(base.uuid()),
                new UpdateRequirement.AssertCurrentSchemaID(base.currentSchemaId()),
                new UpdateRequirement.AssertLastAssignedFieldId(base.lastColumnId()),
                new UpdateRequirement.AssertDefaultSpecID(base.defaultSpecId()),
                new UpdateRequirement.AssertLastAssignedPartitionId(base.lastAssignedPartitionId()),
                new UpdateRequirement.AssertDefaultSortOrderID(base.defaultSortOrderId())));
    base.refs()
        .forEach(
            (name, ref) ->
                requirements.add(
                    new UpdateRequirement.AssertRefSnapshotID(name, ref.snapshotId())));
    if (base.ref(SnapshotRef.MAIN_BRANCH) == null) {
      requirements.add(new UpdateRequirement.AssertRefSnapshotID(SnapshotRef.MAIN_BRANCH, null));
    }
    return requirements;
  }

  private boolean hasLanded(TableMetadata result, TableMetadata now) {
    Snapshot head = result.currentSnapshot();
    boolean isNew = head != null && base.snapshot(head.snapshotId()) == null;
    return now.uuid().equals(base.uuid())
        && (isNew
            ? now.snapshot(head.snapshotId()) != null
            : TableState.of(now).isSameAs(TableState.of(result)));
  }

  private static boolean isTooLarge(RuntimeException failure) {
    return String.valueOf(failure.getMessage()).contains(ErrorCode.METADATA_TOO_LARGE.name());
  }

  private RuntimeException tooLarge(
      RuntimeException refusal, TableMetadata result, List<Snapshot> sources) {
    String whyNotThinned =
        StringUtils.substringBetween(refusal.getMessage(), "Nothing was written.", ErrorCode.FIX);
    // The cause is left out, because its advice would expire the source.
    return ErrorCode.METADATA_TOO_LARGE.exception(
        "Cannot %s %s: its metadata.json would pass the limit of 1 MB. Nothing was changed.%s %s",
        verb,
        name,
        Objects.requireNonNullElse(whyNotThinned, ""),
        RoomAdvice.of(context.names, table, base, result, sources, verb.equals(Changes.REVERT)));
  }
}
