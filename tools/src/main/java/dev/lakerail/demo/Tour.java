package dev.lakerail.demo;

import dev.lakerail.connect.LakerailException;
import dev.lakerail.emulator.Call;
import dev.lakerail.emulator.EmulatedCatalog;
import dev.lakerail.emulator.Emulator;
import dev.lakerail.emulator.Host;
import dev.lakerail.emulator.Request;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.commons.text.WordUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** The tour. Each figure in it is read from Spark or from the emulator as it runs. */
final class Tour {
  private static final String NAMESPACE = "spark_lakehouse";
  private static final int WIDTH = 96;

  private final SparkSession spark;
  private final Emulator emulator;
  private final EmulatedCatalog service;

  Tour(SparkSession spark, Emulator emulator, EmulatedCatalog service) {
    this.spark = spark;
    this.emulator = emulator;
    this.service = service;
  }

  void run() {
    walkthrough();
    refusedPurge();
    dryRun();
    undrop();
    undoPurge();
    undoJob();
    protection();
    audit();
    vacuum();
    stream();
    System.out.println("\nTo try your own statements on this set-up, run ./demo shell");
  }

  private void walkthrough() {
    heading("1. Google's walkthrough, unchanged");
    Walkthrough.run(spark, Tour::step);
    Set<String> firstFiles = service.objects().keySet();
    say("\nAgain. This time its two DROP TABLE ... PURGE statements have files to delete.\n");
    Walkthrough.run(spark, Tour::step);
    say(
        String.format(
            "%nOf the first run's %d files, %d are left.",
            firstFiles.size(), firstFiles.stream().filter(emulator.storage()::exists).count()));

    List<Request> loads = service.requests(Call.LOAD_TABLE);
    Request load = loads.get(loads.size() - 1);
    say(
        String.format(
            "From the warehouse alone, Lakerail found the %s endpoint, the project to bill (%s) and"
                + " the credential mode (%s).",
            load.host() == Host.REGIONAL ? load.region() : "global",
            load.header("x-goog-user-project"),
            load.header("X-Iceberg-Access-Delegation")));
  }

  private void refusedPurge() {
    heading("2. A PURGE that would wreck another table");
    service.register(NAMESPACE, "backup", service.metadataLocation(NAMESPACE, "base_table"));
    say(
        "Another client has registered base_table's metadata as a table named backup. It looks"
            + " like a copy, but the files are the same, and stock Iceberg would delete them.");
    Set<String> files = service.objects().keySet();
    refused("DROP TABLE backup PURGE");
    say(
        String.format(
            "%nOf %d files, %d are left, and base_table still has the ids %s.",
            files.size(), service.objects().size(), ids("base_table")));
  }

  private void dryRun() {
    heading("3. What a PURGE would delete");
    show(sql("DROP TABLE newdata PURGE DRY RUN").select("verdict", "kind", "count", "bytes"));
  }

  private void undrop() {
    heading("4. Undoing a drop");
    sql("DROP TABLE newdata");
    show(sql("SHOW TABLES DROPPED").select("name", "state", "dropped_by"));
    sql("UNDROP TABLE newdata");
    say("\nnewdata is back, with the ids " + ids("newdata") + ".");
  }

  private void undoPurge() {
    heading("5. Undoing a PURGE");
    String folder = service.tableLocation(NAMESPACE, "newdata");
    sql("DROP TABLE newdata PURGE");
    say(
        "\nIts folder has "
            + emulator.storage().count(folder)
            + " files now, but the bucket keeps deleted objects for a week.\n");
    String id =
        sql("SHOW TABLES DROPPED FROM STORAGE IN " + NAMESPACE)
            .where("startswith(metadata_location, '" + folder + "')")
            .first()
            .getAs("id");
    sql("UNDROP TABLE newdata FROM STORAGE WITH ID '" + id + "'");
    say("\nnewdata is back from the purge, with the ids " + ids("newdata") + ".");
  }

  private void undoJob() {
    heading("6. Undoing a job");
    String since = " SINCE '" + Instant.now() + "'";
    sql("DELETE FROM newdata");
    sql("INSERT INTO base_table SELECT * FROM base_table");
    say("\nnewdata has lost its rows, and base_table has the ids " + ids("base_table") + ".\n");
    show(sql("DESCRIBE HISTORY IN lake" + since).select("name", "operation", "change"));
    System.out.println();
    String job = spark.sparkContext().applicationId();
    show(sql("REVERT APPLICATION '" + job + "'" + since).select("name", "verdict", "change"));
    say(
        "\nnewdata has the ids "
            + ids("newdata")
            + " again, and base_table "
            + ids("base_table")
            + ".");
  }

  private void vacuum() {
    heading("9. The night's clean-up");
    service.dropTable(NAMESPACE, "backup");
    String orphan = service.tableLocation(NAMESPACE, "base_table") + "/data/failed-write.parquet";
    emulator.storage().put(orphan, new byte[1000]);
    emulator.storage().age(orphan, Duration.ofDays(10));
    say("Ten days ago, a failed write left a file in base_table's folder.\n");
    show(sql("VACUUM CATALOG lake").select("name", "verdict", "kind", "count"));
    say("\nSnapshots stay for a week. To erase the rows that the walkthrough deleted, now:\n");
    show(sql("VACUUM TABLE base_table RETAIN '0s'").select("verdict", "kind", "count"));
    say("\nAfter VACUUM, base_table has the ids " + ids("base_table") + ".");
  }

  private void stream() {
    heading("10. A stream that would fill the metadata file");
    say(
        "The service refuses commits once a table's metadata passes 1 MB, which takes a stream"
            + " about 1,000 batches. Here the budget is small, so that a few batches reach it.\n");
    sql("SET `spark.sql.catalog.lake.lakerail.history.max-bytes` = 10000");
    sql("CREATE TABLE events (id BIGINT) USING iceberg");
    Path warehouse =
        Path.of(spark.conf().get("spark.sql.warehouse.dir").replaceFirst("^file:", ""));
    CountingStream.run(spark, "lake." + NAMESPACE + ".events", 12, warehouse.resolve("checkpoint"));
    spark.sql("REFRESH TABLE events");
    say(
        String.format(
            "%nA stream has written %d batches of one row. Its writer thinned the history as it"
                + " went, and %d snapshots are left.",
            spark.table("events").count(), spark.table(NAMESPACE + ".events.snapshots").count()));
  }

  private void protection() {
    heading("7. A table that no job may drop");
    sql("ALTER TABLE newdata SET TBLPROPERTIES ('lakerail.protected' = 'true')");
    refused("DROP TABLE newdata");
  }

  private void audit() {
    heading("8. What is at risk, and what was forgotten");
    spark.sql("CREATE TABLE orders USING iceberg AS SELECT id FROM range(7, 10, 1, 1)");
    emulator.storage().age(service.tableLocation(NAMESPACE, "orders"), Duration.ofDays(90));
    service.dropTable(NAMESPACE, "orders");
    say("Three months ago, another client dropped a table named orders. Its files stayed.\n");
    Dataset<Row> findings = sql("AUDIT CATALOG lake");
    show(findings.select("kind", "subject", "files"));
    say("\nThe abandoned folder's row has a statement that brings its table back:\n");
    sql(findings.where("kind = 'abandoned_folder'").first().getAs("statement"));
    say("\norders is back, with the ids " + ids("orders") + ".");
  }

  private Dataset<Row> sql(String statement) {
    System.out.println("  > " + statement);
    return spark.sql(statement);
  }

  private void refused(String statement) {
    System.out.println();
    try {
      sql(statement);
    } catch (LakerailException e) {
      say("    ", "Refused: " + e.getMessage());
      return;
    }
    throw new IllegalStateException(statement + " should have been refused");
  }

  private String ids(String table) {
    return Walkthrough.ids(spark.table(table));
  }

  private static void show(Dataset<Row> rows) {
    System.out.println(rows.showString(20, 0, false).strip().replaceAll("(?m)^", "    "));
  }

  private static void heading(String text) {
    System.out.printf("%n%n%s%n%s%n", text, "-".repeat(text.length()));
  }

  private static void step(String name, String ids) {
    System.out.printf("  %-17s%s%n", name + ":", ids);
  }

  private static void say(String text) {
    say("", text);
  }

  private static void say(String indent, String text) {
    for (String paragraph : text.split("\\R", -1)) {
      System.out.println(
          WordUtils.wrap(paragraph, WIDTH - indent.length())
              .lines()
              .map(line -> indent + line)
              .collect(Collectors.joining("\n")));
    }
  }
}
