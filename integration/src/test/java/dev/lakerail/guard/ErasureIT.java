package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.emulator.Call;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.relocated.com.google.common.base.Splitter;
import org.apache.iceberg.shaded.org.apache.avro.file.DataFileStream;
import org.apache.iceberg.shaded.org.apache.avro.generic.GenericDatumReader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * After RETAIN '0s', no live object holds a deleted value, or a row says what does and how to
 * remove it.
 */
class ErasureIT extends Scene {
  private static final String ANN = "ann@example.org";
  private static final String ERASE = "VACUUM TABLE s.t RETAIN '0s'";
  private static final Pattern ADVICE =
      Pattern.compile("; run ((?:ALTER|CALL|PURGE) .*?)(, and then this statement again)?$");

  /** Ann's address is the lower bound of a file that shares its manifest with another. */
  private void createAndDelete(String clauses, String beforeDelete) {
    spark.sql("CREATE NAMESPACE IF NOT EXISTS s");
    spark.sql("CREATE TABLE s.t (email STRING, part INT) USING iceberg " + clauses);
    spark.sql(
        "INSERT INTO s.t SELECT /*+ COALESCE(1) */ * FROM VALUES ('%s', 1), ('bob@example.org', 1),"
            + " ('cy@example.org', 2)",
        ANN);
    Splitter.on(';').omitEmptyStrings().split(beforeDelete).forEach(spark::sql);
    spark.sql("DELETE FROM s.t WHERE email = '%s'", ANN);
  }

  /** Decodes every object, since Avro and Parquet are compressed. */
  private List<String> holders() {
    List<String> found = new ArrayList<>();
    for (String path : STORAGE.list(service.defaultLocation() + "/s/t/").keySet()) {
      String text = path + decode(new DirectFileIO().newInputFile(path));
      if (text.contains(ANN) || text.contains(ANN.replace("@", "%40"))) {
        found.add(path);
      }
    }
    return found;
  }

  private static String decode(InputFile file) {
    StringBuilder text = new StringBuilder();
    try (InputStream in = file.newStream()) {
      if (file.location().endsWith(".avro")) {
        new DataFileStream<Object>(in, new GenericDatumReader<>()).forEach(text::append);
      } else {
        // A Parquet footer has each column's bounds in plain text, and Ann's address is one.
        text.append(new String(in.readAllBytes(), StandardCharsets.ISO_8859_1));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }

  private void assertErased() {
    assertThat(holders()).isEmpty();
    assertThat(spark.rows("SELECT email FROM s.t"))
        .containsExactlyInAnyOrder(List.of("bob@example.org"), List.of("cy@example.org"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"PARTITIONED BY (part)", "PARTITIONED BY (email)"})
  void boundsAndPartitionValuesGoWithTheRows(String clauses) {
    createAndDelete(clauses, "");
    assertThat(holders())
        .anyMatch(path -> path.endsWith(".avro"))
        .anyMatch(path -> path.endsWith(".parquet"));
    readOnly(spark, ERASE + " DRY RUN");

    List<Map<String, Object>> rows = spark.maps(ERASE);

    assertErased();
    assertThat(rows)
        .filteredOn("verdict", "keep")
        .singleElement()
        .asString()
        .containsPattern("soft delete holds the deleted objects until \\d{4}-");
  }

  @Test
  void eachThingThatKeepsTheValueHasARowWhoseStatementRemovesIt() {
    createAndDelete("", "");
    spark.sql("DROP TABLE s.t");
    createAndDelete(
        "TBLPROPERTIES ('write.delete.mode'='merge-on-read',"
            + " 'history.expire.min-snapshots-to-keep'='5')",
        "ALTER TABLE s.t CREATE TAG `end-of-year`;ALTER TABLE s.t CREATE BRANCH work");
    String stopped = other.load("s.t").location() + "/data/uncommitted.parquet";
    STORAGE.put(stopped, ANN.getBytes(StandardCharsets.UTF_8));

    List<Map<String, Object>> rows = spark.maps(ERASE);

    assertThat(rows)
        .filteredOn("verdict", "keep")
        .extracting("kind")
        .containsExactlyInAnyOrder(
            "ref", "ref", "snapshot", "data", "orphan", "dropped_copy", "soft_deleted");
    rows.stream()
        .map(row -> ADVICE.matcher(row.get("reason").toString()))
        .filter(Matcher::find)
        .forEach(advice -> spark.sql(advice.group(1)));
    clock.sleep(Duration.ofDays(4));
    assertThat(spark.maps(ERASE))
        .filteredOn("verdict", "keep")
        .extracting("kind")
        .containsExactly("soft_deleted");
    assertErased();
  }

  @Test
  void erasureThatFailedAfterItsExpiryIsFinishedByTheSameStatement() {
    createAndDelete("PARTITIONED BY (part)", "");
    service.when(Call.LIST_NAMESPACES).times(1).answer(403);
    assertThatThrownBy(() -> spark.sql(ERASE)).hasMessageContaining("VACUUM_INCOMPLETE");
    assertThat(other.load("s.t").snapshots()).hasSize(1);

    spark.sql(ERASE);

    assertErased();
  }
}
