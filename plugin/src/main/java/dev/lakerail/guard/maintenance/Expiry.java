package dev.lakerail.guard.maintenance;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.MetadataFiles;
import dev.lakerail.guard.files.PlannedCommits;
import dev.lakerail.guard.rules.LostRefs;
import dev.lakerail.service.Service;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.iceberg.ExpireSnapshots;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.UpdateRequirement;
import org.apache.iceberg.UpdateRequirements;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.apache.iceberg.relocated.com.google.common.collect.Sets;
import org.jspecify.annotations.Nullable;

/** One table's snapshot expiry: what it had before, and which of its snapshots are gone. */
public final class Expiry {
  private static final int ATTEMPTS = 8;

  /** The table as it was loaded. */
  final TableMetadata before;

  /** The table as the service has it now. After a dry run, that is {@link #before}. */
  public final TableMetadata stored;

  /** The table without the expired snapshots, in a dry run too. */
  final TableMetadata after;

  public final Set<Long> expiredIds;

  public final boolean committed;

  private Expiry(TableMetadata before, TableMetadata planned, @Nullable TableMetadata answer) {
    this.before = before;
    this.committed = answer != null;
    this.stored = answer == null ? before : answer;
    this.after = answer == null ? planned : answer;
    this.expiredIds =
        Set.copyOf(Sets.difference(ids(before), Sets.union(ids(planned), ids(after))));
  }

  static Expiry none(TableMetadata table) {
    return new Expiry(table, table, null);
  }

  static Expiry dryRun(TableMetadata table, UnaryOperator<TableMetadata> plan) {
    return new Expiry(table, plan.apply(table), null);
  }

  /**
   * Commits the plan's changes, with the sinks' positions that they would cut off. If another
   * client commits first, the expiry is planned again.
   */
  public static Expiry commit(
      GuardContext context,
      TableIdentifier table,
      TableMetadata loaded,
      FileIO io,
      UnaryOperator<TableMetadata> plan) {
    TableMetadata base = loaded;
    for (int attempt = 1; ; attempt++) {
      TableMetadata planned = plan.apply(base);
      if (planned.changes().isEmpty()) {
        return none(base);
      }
      List<MetadataUpdate> carried =
          CarriedPositions.updates(base, planned, io, context.time.now());
      try {
        return new Expiry(
            base, planned, send(context.service, table, base, carried, planned.changes()));
      } catch (CommitFailedException e) {
        base = reload(context, table, loaded);
        if (attempt == ATTEMPTS) {
          throw changed(context.names.table(table), "keeps committing to it");
        }
      }
    }
  }

  static TableMetadata reload(GuardContext context, TableIdentifier table, TableMetadata earlier) {
    TableMetadata now = context.service.load(table).metadata();
    if (!now.uuid().equals(earlier.uuid())) {
      throw changed(context.names.table(table), "has replaced the table");
    }
    return now;
  }

  private static RuntimeException changed(String name, String how) {
    return ErrorCode.TABLE_CHANGED.exception(
        "Cannot clean up %s: another client %s. Nothing was changed. Try again.", name, how);
  }

  /**
   * The answer's metadata log shows whether a commit came in between, and that commit's file shows
   * its refs.
   */
  public void requireNoLostRefs(GuardContext context, TableIdentifier table, FileIO io) {
    String previous =
        committed && !stored.previousFiles().isEmpty()
            ? Iterables.getLast(stored.previousFiles()).file()
            : null;
    if (previous == null || previous.equals(before.metadataFileLocation())) {
      return;
    }
    TableMetadata justBefore =
        MetadataFiles.metadata(io, previous)
            .orElseThrow(
                () ->
                    new IllegalStateException(
                        "its metadata file "
                            + previous
                            + " is gone, and may have shown a new tag or branch"));
    Set<String> lost = LostRefs.among(before, justBefore, stored);
    if (lost.isEmpty()) {
      return;
    }
    String hold = "";
    try {
      context.service.commit(
          table,
          List.of(new UpdateRequirement.AssertTableUUID(stored.uuid())),
          List.of(new MetadataUpdate.SetProperties(Map.of(LostRefs.PROPERTY, previous))));
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      hold =
          " That property could not be set ("
              + Text.clause(e)
              + "), so act before the next clean-up.";
    }
    throw ErrorCode.REF_LOST.exception(
        "The expiry of %s has removed the tag or branch %s, which another client made just before"
            + " its commit. No file was deleted. %s.%s",
        context.names.table(table),
        Text.some(
            lost.stream()
                .map(ref -> ref + " (snapshot " + justBefore.ref(ref).snapshotId() + ")")
                .collect(Collectors.toList())),
        LostRefs.wayBack(context.names, table, previous),
        hold);
  }

  /** It is not known whether the service takes both kinds of update in one commit. */
  private static TableMetadata send(
      Service service,
      TableIdentifier table,
      TableMetadata base,
      List<MetadataUpdate> carried,
      List<MetadataUpdate> removals) {
    List<MetadataUpdate> both = Lists.newArrayList(Iterables.concat(carried, removals));
    try {
      return service.commit(table, requirements(base, both), both);
    } catch (BadRequestException e) {
      if (carried.isEmpty()) {
        throw e;
      }
      TableMetadata added = service.commit(table, requirements(base, carried), carried);
      return service.commit(table, requirements(added, removals), removals);
    }
  }

  /**
   * Removing a snapshot also removes each ref that points to it, even {@code main}. Iceberg asserts
   * no ref for that, so a rollback just before its expiry would leave the table empty.
   */
  static List<UpdateRequirement> requirements(TableMetadata base, List<MetadataUpdate> changes) {
    List<UpdateRequirement> requirements =
        new ArrayList<>(UpdateRequirements.forUpdateTable(base, changes));
    base.refs()
        .forEach(
            (name, ref) ->
                requirements.add(
                    new UpdateRequirement.AssertRefSnapshotID(name, ref.snapshotId())));
    if (base.currentSnapshot() == null) {
      requirements.add(new UpdateRequirement.AssertRefSnapshotID(SnapshotRef.MAIN_BRANCH, null));
    }
    return requirements;
  }

  /** Lets Iceberg choose the snapshots, by its own ages and the caller's arguments. */
  @SuppressWarnings("deprecation") // Iceberg 1.10 lacks the successor of cleanExpiredFiles.
  static UnaryOperator<TableMetadata> plannedByIceberg(
      FileIO io, Consumer<ExpireSnapshots> arguments) {
    return base ->
        PlannedCommits.of(
            base,
            io,
            table -> {
              ExpireSnapshots expiry = table.expireSnapshots();
              arguments.accept(expiry);
              expiry.cleanExpiredFiles(false).commit();
            });
  }

  /** Includes those that other clients added just before the commit. */
  List<Snapshot> keptSnapshots() {
    Map<Long, Snapshot> kept = new LinkedHashMap<>();
    Iterables.concat(before.snapshots(), stored.snapshots())
        .forEach(snapshot -> kept.put(snapshot.snapshotId(), snapshot));
    kept.keySet().removeAll(expiredIds);
    return List.copyOf(kept.values());
  }

  List<Snapshot> expiredSnapshots() {
    return before.snapshots().stream()
        .filter(snapshot -> expiredIds.contains(snapshot.snapshotId()))
        .collect(Collectors.toList());
  }

  Set<String> expiredRefs() {
    return new TreeSet<>(Sets.difference(before.refs().keySet(), after.refs().keySet()));
  }

  private static Set<Long> ids(TableMetadata table) {
    return table.snapshots().stream().map(Snapshot::snapshotId).collect(Collectors.toSet());
  }
}
