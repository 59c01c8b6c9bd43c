package dev.lakerail.compat;

import static dev.lakerail.testing.Setup.LAKERAIL_EXTENSIONS;
import static dev.lakerail.testing.Setup.STOCK_EXTENSIONS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.testing.Lake;
import dev.lakerail.testing.Session;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Lakerail's extension alone, and with Iceberg's listed before or after it. */
@Tag("core")
class ExtensionOrderIT {
  private static final String BEFORE = LAKERAIL_EXTENSIONS + "," + STOCK_EXTENSIONS;
  private static final String AFTER = STOCK_EXTENSIONS + "," + LAKERAIL_EXTENSIONS;

  /** Spark's own SQL, and its mistakes, with Lakerail's words in it. */
  private static final List<String> LOOK_ALIKES =
      List.of(
          "SELECT 'UNDROP TABLE t'",
          "SELECT 1 -- AUDIT CATALOG lake",
          "/* DROP TABLE t PURGE DRY RUN */ SELECT 1",
          "SELECT undrop, dry run FROM audit catalog",
          "DROP TABLE purge",
          "DROP TABLE IF EXISTS dry.run PURGE",
          "DROP TABLE `t PURGE DRY RUN`",
          "DROP TABLE IDENTIFIER('db.t') PURGE",
          "DROP VIEW dropped",
          "SHOW TABLES IN dropped",
          "SHOW TABLES 'dropped'",
          "SHOW CATALOGS",
          "DESCRIBE catalog",
          "DESCRIBE catalog.t",
          "DESCRIBE TABLE catalog id",
          "SET CATALOG lake",
          "SET key = UNDROP TABLE 'unclosed",
          "EXPLAIN DROP TABLE t PURGE",
          "DROP TABLE",
          "SELECT 'unclosed",
          "");

  @AutoClose private final Lake lake = Lake.vending();

  @ParameterizedTest
  @ValueSource(strings = {LAKERAIL_EXTENSIONS, BEFORE, AFTER})
  void otherSqlIsParsedAsOnStock(String extensions) throws IOException {
    Session stock = lake.lakerail().withoutExtension().start();
    Session lakerail = lake.lakerail().extensions(extensions.split(",")).start();
    List<String> statements = new ArrayList<>(LOOK_ALIKES);
    Statements.all().forEach(line -> statements.add(Statements.sql(line, 1)));

    for (String sql : statements) {
      assertThat(parse(lakerail, sql)).as(sql).isEqualTo(parse(stock, sql));
    }
    assertThat(selectWithParameter(lakerail)).isEqualTo(selectWithParameter(stock));
  }

  @ParameterizedTest
  @ValueSource(strings = {LAKERAIL_EXTENSIONS, BEFORE, AFTER})
  void statementsOfBothRun(String extensions) {
    Session spark = lake.lakerail().extensions(extensions.split(",")).start();
    spark.sql("CREATE NAMESPACE db");
    spark.sql("CREATE TABLE db.t USING iceberg AS SELECT id FROM range(0, 3, 1, 1)");
    spark.sql("ALTER TABLE db.t CREATE TAG first");
    spark.sql("UPDATE db.t SET id = id + 10 WHERE id > 0");
    spark.sql(
        "CALL system.rewrite_data_files(table => 'db.t', strategy => 'sort', sort_order => 'id"
            + " DESC', options => map('rewrite-all', 'true'))");
    spark.sql("DROP TABLE db.t");
    spark.spark().sql("UNDROP TABLE IDENTIFIER(:t)", Map.<String, Object>of("t", "db.t"));

    assertThat(spark.ids("db.t")).containsExactly(0L, 11L, 12L);
    assertThat(spark.ids("db.t.tag_first")).containsExactly(0L, 1L, 2L);
    assertThat(spark.column("SELECT operation FROM db.t.snapshots")).contains("replace");
  }

  private static String selectWithParameter(Session session) {
    return outcome(
        () -> session.spark().sql("SELECT :n + 2", Map.<String, Object>of("n", 40)).first());
  }

  private static String parse(Session session, String sql) {
    return outcome(() -> session.spark().sessionState().sqlParser().parsePlan(sql));
  }

  /** The result or the error, without the ids of expressions and objects. */
  private static String outcome(Callable<Object> work) {
    Object outcome;
    try {
      outcome = work.call();
    } catch (Exception e) {
      outcome = e;
    }
    return outcome.toString().replaceAll("#\\d+|@[0-9a-f]+", "");
  }
}
