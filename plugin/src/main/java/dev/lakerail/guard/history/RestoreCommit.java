package dev.lakerail.guard.history;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.UpdateRequirement;
import org.jspecify.annotations.Nullable;

/** The one commit that makes an earlier state current. It removes no snapshot, tag or branch. */
final class RestoreCommit {
  private final TableMetadata base;
  private final TableMetadata result;

  /**
   * Throws what Iceberg's metadata builder throws if it does not allow the state.
   *
   * @param writtenSpecId the spec of the snapshot's newest files, for a state that lacks its own
   */
  RestoreCommit(TableMetadata base, TableState target, @Nullable Integer writtenSpecId) {
    this.base = base;
    // The builder finds the schema, spec and order among the table's, or adds them again if an
    // expiry has cleaned them up.
    TableMetadata.Builder builder =
        TableMetadata.buildFrom(base)
            .setCurrentSchema(target.schema, base.lastColumnId())
            .setDefaultPartitionSpec(
                target.spec != null ? target.spec : likelySpec(target.schema, writtenSpecId))
            .setDefaultSortOrder(target.order != null ? target.order : likelyOrder(target.schema));
    if (target.snapshot == null) {
      builder.removeRef(SnapshotRef.MAIN_BRANCH);
    } else {
      builder.setBranchSnapshot(target.snapshot.snapshotId(), SnapshotRef.MAIN_BRANCH);
    }
    this.result = builder.build();
  }

  private PartitionSpec likelySpec(Schema schema, @Nullable Integer writtenSpecId) {
    return Stream.of(writtenSpecId == null ? null : base.spec(writtenSpecId), base.spec())
        .filter(Objects::nonNull)
        .filter(
            spec ->
                spec.fields().stream()
                    .allMatch(field -> schema.findField(field.sourceId()) != null))
        .findFirst()
        .orElse(PartitionSpec.unpartitioned());
  }

  private SortOrder likelyOrder(Schema schema) {
    return base.sortOrder().fields().stream()
            .allMatch(field -> schema.findField(field.sourceId()) != null)
        ? base.sortOrder()
        : SortOrder.unsorted();
  }

  TableState result() {
    return TableState.of(result);
  }

  /** Empty if the table is in that state already. */
  List<MetadataUpdate> updates() {
    return result.changes();
  }

  /** Everything that the REST protocol can assert, so that no unseen commit is passed over. */
  List<UpdateRequirement> requirements() {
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
}
