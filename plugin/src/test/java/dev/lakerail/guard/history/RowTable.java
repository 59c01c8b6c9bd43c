package dev.lakerail.guard.history;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.ReplacePartitions;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;

/**
 * Runs statements on an Iceberg table with the commits that Spark makes for them. The files are
 * empty, and their rows are kept here.
 */
final class RowTable {
  final Orders orders = new Orders();

  private final Table table = orders.table;
  private final Map<String, List<Row>> rowsByFile = new HashMap<>();
  private final Map<String, Set<Row>> deletedByFile = new HashMap<>();

  RowTable() {
    table.updateSchema().addColumn("day", Types.IntegerType.get()).commit();
    table.updateSpec().addField("day").commit();
  }

  /** What a query reads, sorted. */
  List<String> rows() {
    return Row.sorted(orders.tasks().stream().flatMap(task -> live(task).stream()));
  }

  private List<Row> live(FileScanTask task) {
    List<Row> rows = new ArrayList<>(rowsByFile.get(task.file().location()));
    task.deletes().forEach(deletes -> rows.removeAll(deletedByFile.get(deletes.location())));
    return rows;
  }

  void append(List<Row> rows) {
    AppendFiles append = table.newAppend();
    write(rows).forEach(append::appendFile);
    orders.commit(append);
  }

  /** Overwrites one day, or with null all of them. */
  void overwrite(Integer day, List<Row> rows) {
    OverwriteFiles overwrite =
        table
            .newOverwrite()
            .overwriteByRowFilter(
                day == null ? Expressions.alwaysTrue() : Expressions.equal("day", day));
    write(rows).forEach(overwrite::addFile);
    orders.commit(overwrite);
  }

  void overwriteDynamically(List<Row> rows) {
    ReplacePartitions overwrite = table.newReplacePartitions();
    write(rows).forEach(overwrite::addFile);
    orders.commit(overwrite);
  }

  /** A DELETE or UPDATE: each matching row gives way to none or one. */
  void change(IntPredicate matches, Function<Row, Stream<Row>> change, boolean mergeOnRead) {
    OverwriteFiles overwrite = table.newOverwrite();
    RowDelta delta = table.newRowDelta();
    for (FileScanTask task : orders.tasks()) {
      List<Row> rows = live(task);
      List<Row> hit =
          rows.stream().filter(row -> matches.test(row.id)).collect(Collectors.toList());
      List<Row> changed = hit.stream().flatMap(change).collect(Collectors.toList());
      if (!hit.isEmpty() && mergeOnRead) {
        delta.addDeletes(deletes(task.file(), hit));
        write(changed).forEach(delta::addRows);
      } else if (!hit.isEmpty()) {
        rows.removeAll(hit);
        rows.addAll(changed);
        overwrite.deleteFile(task.file());
        write(rows).forEach(overwrite::addFile);
      }
    }
    orders.commit(mergeOnRead ? delta : overwrite);
  }

  void compact(int day) {
    List<FileScanTask> tasks = orders.tasks();
    tasks.removeIf(task -> rowsByFile.get(task.file().location()).get(0).day != day);
    if (!tasks.isEmpty()) {
      RewriteFiles rewrite = table.newRewrite().validateFromSnapshot(orders.head());
      tasks.forEach(task -> rewrite.deleteFile(task.file()));
      write(tasks.stream().flatMap(task -> live(task).stream()).collect(Collectors.toList()))
          .forEach(rewrite::addFile);
      orders.commit(rewrite);
    }
  }

  /** One file for each day and spec. A row stays under the spec that it was inserted with. */
  private List<DataFile> write(List<Row> rows) {
    List<DataFile> files = new ArrayList<>();
    for (List<Row> group :
        rows.stream().collect(Collectors.groupingBy(row -> List.of(row.spec, row.day))).values()) {
      PartitionSpec spec = table.specs().get(group.get(0).spec);
      DataFile stored = store("data");
      rowsByFile.put(stored.location(), group);
      files.add(
          DataFiles.builder(spec)
              .withPath(stored.location())
              .withFormat(stored.format())
              .withFileSizeInBytes(stored.fileSizeInBytes())
              .withRecordCount(group.size())
              .withPartitionPath(
                  "day=" + group.get(0).day + (spec.fields().size() > 1 ? "/all=0" : ""))
              .build());
    }
    return files;
  }

  private DeleteFile deletes(DataFile data, List<Row> rows) {
    DataFile stored = store("deletes");
    deletedByFile.put(stored.location(), Set.copyOf(rows));
    return FileMetadata.deleteFileBuilder(table.specs().get(data.specId()))
        .ofPositionDeletes()
        .withPath(stored.location())
        .withFormat(stored.format())
        .withPartition(data.partition())
        .withReferencedDataFile(data.location())
        .withFileSizeInBytes(stored.fileSizeInBytes())
        .withRecordCount(rows.size())
        .build();
  }

  private DataFile store(String kind) {
    return orders.lake.dataFile(
        orders.lake.data(orders.name, kind + (rowsByFile.size() + deletedByFile.size())));
  }

  /** Adds a partition field that has one value, or takes it away. */
  void changePartitioning() {
    if (table.spec().fields().size() > 1) {
      table.updateSpec().removeField("all").commit();
    } else {
      table.updateSpec().addField("all", Expressions.bucket("id", 1)).commit();
    }
  }

  /** One row. Instances are compared by identity. */
  static final class Row {
    final int id;
    final int day;
    final int spec;
    final String value;

    Row(int id, int day, int spec, String value) {
      this.id = id;
      this.day = day;
      this.spec = spec;
      this.value = value;
    }

    Row updated(String suffix) {
      return new Row(id, day, spec, value + suffix);
    }

    static List<String> sorted(Stream<Row> rows) {
      return rows.map(row -> row.id + row.value).sorted().collect(Collectors.toList());
    }
  }
}
