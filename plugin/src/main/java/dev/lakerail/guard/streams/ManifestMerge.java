package dev.lakerail.guard.streams;

import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.PlannedCommits;
import dev.lakerail.guard.files.SinkPositions;
import dev.lakerail.guard.maintenance.Expiry;
import dev.lakerail.guard.rules.MetadataGrowth;
import dev.lakerail.guard.rules.Protection;
import dev.lakerail.service.LoadedTable;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.util.PropertyUtil;
import org.apache.iceberg.util.SnapshotUtil;

/**
 * Spark's streaming sink adds a manifest with each batch and never merges them, so each commit and
 * query would cost more than the last.
 */
final class ManifestMerge {
  /** Under 300 manifests even if one merge fails, for 0.7% more commits. */
  private static final int INTERVAL = 140;

  private static final int FEWEST = 10;

  private ManifestMerge() {}

  /**
   * True for a stream's first batch after each multiple of the interval. Sequence numbers tell that
   * without a call, across restarts and however many streams write.
   */
  static boolean isDue(TableMetadata table, Snapshot added) {
    if (!SinkPositions.isSparkBatch(added)
        || table.currentSnapshot() == null
        || table.currentSnapshot().snapshotId() != added.snapshotId()
        || table.properties().containsKey("encryption.key-id")
        || Protection.isManagedByGoogle(table.properties())) {
      return false;
    }
    long previous = 0;
    for (Snapshot ancestor :
        Iterables.skip(SnapshotUtil.ancestorsOf(added.snapshotId(), table::snapshot), 1)) {
      if (SinkPositions.isSparkBatch(ancestor)) {
        previous = ancestor.sequenceNumber();
        break;
      }
    }
    return added.sequenceNumber() / INTERVAL > previous / INTERVAL;
  }

  /** Returns the table as it is afterwards. */
  static TableMetadata run(GuardContext context, TableIdentifier table) {
    LoadedTable loaded = context.service.load(table);
    FileIO io = loaded.io();
    return Expiry.commit(
            context,
            table,
            loaded.metadata(),
            io,
            base -> PlannedCommits.of(base, io, ManifestMerge::merge))
        .stored;
  }

  private static void merge(Table table) {
    long full =
        PropertyUtil.propertyAsLong(
            table.properties(),
            TableProperties.MANIFEST_TARGET_SIZE_BYTES,
            TableProperties.MANIFEST_TARGET_SIZE_BYTES_DEFAULT);
    Snapshot head = table.currentSnapshot();
    Set<String> chosen = head == null ? Set.of() : choose(head.dataManifests(table.io()), full);
    if (chosen.size() >= FEWEST) {
      table
          .rewriteManifests()
          .clusterBy(file -> 0)
          .rewriteIf(manifest -> chosen.contains(manifest.path()))
          .set(MetadataGrowth.MERGED, "true")
          .commit();
    }
  }

  /**
   * A manifest that has more files than all the smaller ones together is left alone. So an entry is
   * rewritten only when its manifest doubles, and a merge costs no more as the table grows.
   */
  private static Set<String> choose(List<ManifestFile> manifests, long fullLength) {
    List<ManifestFile> largestFirst =
        manifests.stream()
            .filter(manifest -> manifest.length() < fullLength / 2)
            .sorted(Comparator.comparingLong(ManifestMerge::files).reversed())
            .collect(Collectors.toList());
    long rest = largestFirst.stream().mapToLong(ManifestMerge::files).sum();
    int first = 0;
    while (first < largestFirst.size() && 2 * files(largestFirst.get(first)) > rest) {
      rest -= files(largestFirst.get(first++));
    }
    return largestFirst.stream().skip(first).map(ManifestFile::path).collect(Collectors.toSet());
  }

  private static long files(ManifestFile manifest) {
    return (long) Objects.requireNonNullElse(manifest.addedFilesCount(), 0)
        + Objects.requireNonNullElse(manifest.existingFilesCount(), 0);
  }
}
