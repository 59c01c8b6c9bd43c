package dev.lakerail.guard.history;

import dev.lakerail.guard.FakeLake;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.Transactions;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;

/** One table on the fake, whose rows are the names of its data files. */
final class Orders {
  final FakeLake lake;
  final String name;
  final Table table;

  /** The summary entries of the commits from now on. */
  Map<String, String> summary = Map.of();

  Orders() {
    this(FakeLake.withTwoTables(), "s.orders");
  }

  Orders(FakeLake lake, String name) {
    this.lake = lake;
    this.name = name;
    this.table = lake.create(name);
  }

  TableMetadata metadata() {
    return lake.metadata(name);
  }

  long head() {
    return metadata().currentSnapshot().snapshotId();
  }

  /** A time at which the table is as it is now, and no other commit is made. */
  RestorePoint now() {
    long time = Math.max(System.currentTimeMillis(), metadata().lastUpdatedMillis()) + 1;
    while (System.currentTimeMillis() <= time) {
      Thread.onSpinWait();
    }
    return RestorePoint.time(Instant.ofEpochMilli(time));
  }

  /** In a partitioned table, a name is a partition's path and a file: {@code day=mon/a}. */
  DataFile file(String file) {
    DataFile plain = lake.dataFile(lake.data(name, file));
    DataFiles.Builder builder =
        DataFiles.builder(table.spec())
            .withPath(plain.location())
            .withFormat(plain.format())
            .withFileSizeInBytes(plain.fileSizeInBytes())
            .withRecordCount(1);
    return (file.contains("/") ? builder.withPartitionPath(file.split("/")[0]) : builder).build();
  }

  long append(String... files) {
    AppendFiles append = table.newFastAppend();
    Stream.of(files).map(this::file).forEach(append::appendFile);
    return commit(append);
  }

  long delete(String... files) {
    return overwrite(List.of(files), List.of());
  }

  long overwrite(List<String> removed, List<String> added) {
    OverwriteFiles overwrite = table.newOverwrite();
    removed.stream().map(this::file).forEach(overwrite::deleteFile);
    added.stream().map(this::file).forEach(overwrite::addFile);
    return commit(overwrite);
  }

  /** A merge-on-read DELETE of rows in one data file. */
  long deleteRowsOf(String file) {
    DataFile data = file(file);
    DataFile stored = lake.dataFile(data.location() + "-deletes");
    DeleteFile deletes =
        FileMetadata.deleteFileBuilder(table.spec())
            .ofPositionDeletes()
            .withPath(stored.location())
            .withFormat(stored.format())
            .withPartition(data.partition())
            .withReferencedDataFile(data.location())
            .withFileSizeInBytes(stored.fileSizeInBytes())
            .withRecordCount(1)
            .build();
    return commit(table.newRowDelta().addDeletes(deletes));
  }

  long commit(SnapshotUpdate<?> update) {
    now();
    summary.forEach(update::set);
    update.commit();
    return head();
  }

  /** CREATE OR REPLACE TABLE … AS SELECT. */
  void replace(Schema schema, String... files) {
    now();
    TableMetadata base = metadata();
    Transaction replace =
        Transactions.replaceTableTransaction(
            name,
            ((HasTableOperations) table).operations(),
            base.buildReplacement(
                schema,
                PartitionSpec.unpartitioned(),
                SortOrder.unsorted(),
                base.location(),
                Map.of()));
    if (files.length > 0) {
      AppendFiles append = replace.newFastAppend();
      Stream.of(files).forEach(file -> append.appendFile(lake.dataFile(lake.data(name, file))));
      summary.forEach(append::set);
      append.commit();
    }
    replace.commitTransaction();
  }

  /** What Iceberg's own scan finds, sorted. */
  List<String> rows() {
    return tasks().stream().map(task -> nameOf(task.file())).sorted().collect(Collectors.toList());
  }

  List<FileScanTask> tasks() {
    try (CloseableIterable<FileScanTask> tasks = table.newScan().planFiles()) {
      return Lists.newArrayList(tasks);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  String nameOf(DataFile file) {
    return file.location().substring(lake.data(name, "").length());
  }

  Result restore(long version) {
    return restore(RestorePoint.version(Long.toString(version)));
  }

  Result restore(RestorePoint point) {
    return restore(point, false);
  }

  Result restore(RestorePoint point, boolean dryRun) {
    now();
    return new Result(lake.guard.restore(FakeLake.id(name), point, dryRun));
  }

  Result revert(long version) {
    return revert(version, false);
  }

  Result revert(long version, boolean dryRun) {
    return new Result(lake.guard.revert(FakeLake.id(name), version, dryRun));
  }

  /** This table's row, where it is the only one that the job wrote. */
  Result revertJob(String application) {
    Namespace namespace = FakeLake.id(name).namespace();
    List<Object> row =
        new ArrayList<>(
            Iterables.getOnlyElement(
                lake.guard.revertApplication(
                    new Job(application, null), namespace, false, false, changed -> {})));
    row.remove(1);
    return new Result(row);
  }

  /** Runs a RESTORE or REVERT that a row or an error gives. */
  Result run(String statement) {
    String revert = "REVERT TABLE lake." + name + " VERSION ";
    if (statement.startsWith(revert)) {
      return revert(Long.parseLong(statement.substring(revert.length())));
    }
    Matcher parts =
        Pattern.compile(
                "RESTORE TABLE lake." + name + " TO \\w+ AS OF (?:'(.*?) (.*?) UTC'|(\\d+))")
            .matcher(statement);
    if (!parts.find()) {
      throw new AssertionError("No RESTORE in: " + statement);
    }
    return parts.group(3) != null
        ? restore(Long.parseLong(parts.group(3)))
        : restore(RestorePoint.time(Instant.parse(parts.group(1) + "T" + parts.group(2) + "Z")));
  }

  List<List<Object>> history() {
    return lake.guard.history(FakeLake.id(name));
  }

  /** The row of a RESTORE. */
  static final class Result {
    final Object version;
    final Object records;
    final String change;
    final String undo;
    final String note;

    Result(List<Object> row) {
      this.version = row.get(1);
      this.records = row.get(2);
      this.change = (String) row.get(3);
      this.undo = (String) row.get(4);
      this.note = (String) row.get(5);
    }
  }
}
