package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.lakerail.emulator.Role;
import dev.lakerail.testing.Mode;
import dev.lakerail.testing.Session;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.spark.sql.RowFactory;
import org.assertj.core.groups.Tuple;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** AUDIT CATALOG finds what is planted and nothing else, and its statements do what it says. */
class AuditIT extends Scene {
  private final List<Tuple> planted = new ArrayList<>();
  private final Random random = new Random(7);
  private final List<String> untouched = new ArrayList<>();

  @Test
  void findsExactlyWhatIsPlantedAmongSoundTables() {
    use(Mode.END_USER);
    for (int i = 0; i < 30; i++) {
      untouched.add("n" + i % 10 + ".t" + i);
      other.create(untouched.get(i), 1 + random.nextInt(3));
    }
    Collections.shuffle(untouched, random);
    Map<String, Runnable> outcomes = new LinkedHashMap<>();
    plantSharing(outcomes);
    plantDamage(outcomes);
    plantWaste(outcomes);

    List<Map<String, Object>> findings = readOnly(spark, "AUDIT CATALOG lake");

    assertThat(findings)
        .extracting("kind", "subject", "other", "files", "bytes")
        .containsExactlyInAnyOrderElementsOf(planted);
    assertThat(findings)
        .filteredOn("kind", "abandoned_folder")
        .singleElement()
        .satisfies(
            row -> {
              assertThat((Double) row.get("age_days")).isBetween(2.0, 2.1);
              assertThat(row.get("advice"))
                  .asString()
                  .contains("may be another catalog's", "lakerail.vacuum.abandoned")
                  .doesNotContainIgnoringCase("delet");
            });
    Session admin = sessionWith("lakerail.guard.scope", "namespace");
    for (Map<String, Object> finding : findings) {
      admin.sql((String) finding.get("statement"));
      outcomes.remove(finding.get("kind")).run();
    }
    assertThat(outcomes).isEmpty();
  }

  private void plantSharing(Map<String, Runnable> outcomes) {
    String lender = next();
    String borrower = next();
    long lent = dataBytes(lender);
    OtherClient.borrow(other.load(borrower), other.load(lender));
    planted.add(tuple("shared_files", "lake." + lender, "lake." + borrower, 1L, lent));
    outcomes.put(
        "shared_files",
        () ->
            assertThatThrownBy(() -> lake.stock().start().sql("DROP TABLE %s PURGE", lender))
                .hasMessageContaining("GC is disabled"));
    planted.add(tuple("outside_location", "lake." + borrower, null, 1L, lent));
    outcomes.put(
        "outside_location",
        () ->
            assertThat(OtherClient.dataFiles(other.load(borrower)))
                .isNotEmpty()
                .allMatch(file -> file.location().startsWith(other.load(borrower).location())));

    String original = next();
    other.alias("n0.alias", original);
    planted.add(tuple("alias", "lake.n0.alias", "lake." + original, 1L, dataBytes(original)));
    outcomes.put(
        "alias",
        () -> {
          assertThat(service.tables("n0")).doesNotContain("alias");
          assertThat(history(original)).hasSize(1);
        });

    String host = next();
    other.createAt("n1.nested", other.load(host).location() + "/inner", 1, 2);
    planted.add(
        tuple("nested_table", "lake.n1.nested", "lake." + host, 2L, dataBytes("n1.nested")));
    outcomes.put(
        "nested_table",
        () -> assertThat(other.load(host).properties()).containsEntry("gc.enabled", "false"));
  }

  private void plantDamage(Map<String, Runnable> outcomes) {
    other.create("damaged.t", 1);
    STORAGE.delete(other.metadataLocation("damaged.t"));
    planted.add(tuple("unloadable_table", "lake.damaged.t", null, null, null));
    outcomes.put("unloadable_table", () -> assertThat(service.tables("damaged")).isEmpty());

    String large = next();
    Table table = other.load(large);
    org.apache.iceberg.Transaction commits = table.newTransaction();
    for (int i = 0; i < 130; i++) {
      commits.newFastAppend().set("note", "x".repeat(i < 30 ? 27_000 : 1)).commit();
    }
    commits.commitTransaction();
    planted.add(
        tuple(
            "large_metadata",
            "lake." + large,
            null,
            1L,
            service.objects().get(other.metadataLocation(large))));
    outcomes.put(
        "large_metadata",
        () -> assertThat(service.objects().get(other.metadataLocation(large))).isLessThan(100_000));

    service.setNamespaceProperty("n2", "lakerail.trash.bad", "?");
    planted.add(tuple("unreadable", "trash record bad of lake.n2", null, null, null));
    outcomes.put(
        "unreadable",
        () ->
            assertThat(service.namespaceProperties("n2")).doesNotContainKey("lakerail.trash.bad"));
  }

  private void plantWaste(Map<String, Runnable> outcomes) {
    Session dropper = sessionWith("lakerail.guard.scope", "table");
    String half = next();
    Table halfTable = other.load(half);
    STORAGE.retain(halfTable.currentSnapshot().manifestListLocation());
    assertThatThrownBy(() -> dropper.sql("DROP TABLE %s PURGE", half))
        .hasMessageContaining("PURGE_INCOMPLETE");
    STORAGE.release(halfTable.currentSnapshot().manifestListLocation());
    planted.add(
        tuple(
            "half_purged",
            "lake." + half,
            null,
            (long) objects(halfTable).size(),
            bytes(halfTable)));
    outcomes.put("half_purged", () -> assertThat(objects(halfTable)).isEmpty());

    String overdue = next();
    Table overdueTable = other.load(overdue);
    sessionWith(GRACE, "1h").sql("DROP TABLE %s PURGE", overdue);
    planted.add(tuple("overdue_purge", "lake." + overdue, null, 5L, bytes(overdueTable)));
    outcomes.put("overdue_purge", () -> assertThat(objects(overdueTable)).isEmpty());

    String forgotten = next();
    Table forgottenTable = other.load(forgotten);
    OtherClient.append(forgottenTable, 9);
    planted.add(
        tuple(
            "abandoned_folder",
            forgottenTable.location() + "/",
            other.metadataLocation(forgotten),
            9L,
            bytes(forgottenTable)));
    other.drop(forgotten);
    outcomes.put(
        "abandoned_folder", () -> assertThat(spark.ids(forgotten)).hasSize(2).contains(9L));

    // None of these is a finding.
    spark.sql("DROP TABLE %s", next());
    sessionWith(GRACE, "7d").sql("DROP TABLE %s PURGE", next());
    OtherClient.write(other.load(next()).location() + "/data/stray.parquet", 1);
    String recent = next();
    Table recentTable = other.load(recent);
    other.drop(recent);
    clock.sleep(Duration.ofDays(2));
    STORAGE.age(recentTable.location(), Duration.ofDays(-2));
  }

  @Test
  void whatCannotBeReadIsFindingSoThatPartialAuditNeverLooksClean() {
    other.create("s.t", 1);
    other.create("secret.t", 1);
    Session editor = editorOf("s");
    service.member("editor").revoke(Role.OBJECT_USER, service.defaultLocation());

    assertThat(readOnly(editor, "AUDIT CATALOG lake"))
        .extracting("kind", "subject")
        .containsExactlyInAnyOrder(
            tuple("unreadable", "namespace lake.secret"),
            tuple("unreadable", "folder " + service.defaultLocation() + "/s/"));
    assertThat(readOnly(spark, "AUDIT CATALOG lake")).isEmpty();
  }

  @Tag("core")
  @Test
  void oneNamespacesAuditSeesBorrowersElsewhereAndIsDataFrame() {
    Hazard.OLD_SNAPSHOT.plant(this);
    other.alias("o.copy", other.create("o.original").name());

    assertThat(
            spark
                .spark()
                .sql("AUDIT CATALOG lake IN s")
                .where("bytes > 0")
                .select("kind", "other")
                .collectAsList())
        .containsExactly(RowFactory.create("shared_files", "lake.o.by"));
    assertThatThrownBy(() -> spark.sql("AUDIT CATALOG lake IN misspelt"))
        .hasMessageContaining("misspelt");
  }

  @Test
  void namesAndPathsInStatementsStayText() {
    String folder =
        service.defaultLocation() + "/my-ns/it's \\ ${spark.app.name}'); DROP TABLE x; --";
    other.createAt("my-ns.gone", folder, 1);
    other.drop("my-ns.gone");
    other.alias("my-ns.a-b", other.create("my-ns.select", 1).name());
    clock.sleep(Duration.ofDays(2));

    spark
        .maps("AUDIT CATALOG lake")
        .forEach(finding -> spark.sql((String) finding.get("statement")));

    assertThat(service.tables("my-ns"))
        .extracting(table -> service.tableLocation("my-ns", table))
        .hasSize(2)
        .contains(folder);
    assertThat(spark.sql("AUDIT CATALOG lake")).isEmpty();
  }

  private String next() {
    return untouched.remove(0);
  }

  private long dataBytes(String name) {
    return OtherClient.dataFiles(other.load(name)).stream()
        .mapToLong(DataFile::fileSizeInBytes)
        .sum();
  }

  private static long bytes(Table table) {
    return STORAGE.list(table.location() + "/").values().stream().mapToLong(Long::longValue).sum();
  }
}
