package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.connect.LakerailException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The statements as people type them, and the SQL that is not Lakerail's. */
class StatementsIT extends Scene {
  @Tag("core")
  @Test
  void sessionVariablesAreSubstituted() {
    other.create("s.t", 1);
    spark.sql("SET target=s.t");
    String statement = "DROP TABLE ${target} PURGE KEEP SHARED DRY RUN -- done";

    assertThat(count(readOnly(spark, statement), "delete")).isEqualTo(5);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "DROP TABLE s.t PURGE KEEP SHARED DRYRUN | expected the end, but found DRYRUN",
        "UNDROP TABLE t | NAMESPACE.TABLE",
        "UNDROP TABLE spark_catalog.s.t | not a Lakerail catalog",
        "PURGE DROPPED TABLES IN a.b | one level",
        "AUDIT CATALOG Lake | no catalog Lake",
        "DESCRIBE CATALOG lak | no catalog lak"
      })
  void malformedStatementNamesItsFaultAndChangesNothing(String statement, String fault) {
    other.create("s.t", 1);

    assertRefused(spark, statement, ErrorCode.INVALID_STATEMENT).hasMessageContaining(fault);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "DROP TABLE s.t DRY RUN",
        "DROP TABLE s.t PURGE DRYRUN",
        "DROP TABLE s.t KEEP SHARED"
      })
  void nearMissIsSparksSyntaxErrorAndNoDrop(String statement) {
    other.create("s.t", 1);

    assertThatThrownBy(() -> spark.sql(statement)).isInstanceOf(ParseException.class);
    assertThat(service.tables("s")).containsExactly("t");
  }

  @Test
  void tableNamedCatalogCanStillBeDescribed() {
    other.create("s.catalog");
    spark.sql("USE s");

    assertThat(spark.<String>column("DESCRIBE catalog")).containsExactly("id");
    assertThat(spark.<String>column("DESCRIBE catalog id")).contains("col_name");
    assertThat(spark.<String>column("DESCRIBE CATALOG lake")).contains("warehouse");
  }

  @Tag("core")
  @Test
  void statementRunsOnceAndNotWhenOnlyParsed() throws ParseException {
    other.create("s.t", 1);
    String purge = "DROP TABLE s.t PURGE KEEP SHARED";
    LogicalPlan plan = spark.spark().sessionState().sqlParser().parsePlan(purge);
    assertThat(plan.toJSON()).contains("LakerailCommand");
    assertThat(service.tables("s")).containsExactly("t");

    org.apache.spark.sql.Dataset<Row> receipt = spark.spark().sql(purge);
    other.create("s.t", 2);

    assertThat(receipt.queryExecution().toString()).contains("DROP TABLE PURGE");
    assertThat(receipt.count()).isEqualTo(receipt.collectAsList().size()).isPositive();
    assertThat(spark.ids("s.t")).containsExactly(2L);
  }

  @Tag("core")
  @Test
  void purgeWithReceiptTakesTheTableOutOfSparksCache() {
    other.create("s.t", 1);
    spark.sql("CACHE TABLE s.t");

    spark.sql("DROP TABLE s.t PURGE KEEP SHARED");
    other.create("s.t", 2);

    assertThat(spark.ids("s.t")).containsExactly(2L);
  }

  @Test
  void temporaryViewOfTheSameNameIsAmbiguous() {
    other.create("s.t", 1);
    spark.sql("USE s");
    spark.sql("CREATE TEMPORARY VIEW t AS SELECT 1");

    assertRefused(spark, "DROP TABLE t PURGE KEEP SHARED", ErrorCode.INVALID_STATEMENT)
        .hasMessageContaining("temporary view");
  }

  @Test
  void sweepWithNoNamespaceStaysInTheCurrentOne() {
    other.create("s.t", 1);
    other.create("o.t", 1);
    spark.sql("DROP TABLE s.t");
    spark.sql("DROP TABLE o.t");
    spark.sql("USE s");

    spark.sql("PURGE DROPPED TABLES OLDER THAN '0'");

    assertThat(trash()).containsExactly("o.t dropped");
  }

  @Tag("core")
  @Test
  void parametersStayValues() {
    other.create("s.t", 1);
    spark.sql("DROP TABLE s.t");
    SparkSession session = spark.spark();

    Row dropped =
        session
            .sql(
                "SHOW TABLES DROPPED IN IDENTIFIER(:in) LIKE :like",
                Map.<String, Object>of("in", "s", "like", "t*"))
            .first();
    session.sql(
        "PURGE DROPPED TABLES IN IDENTIFIER(?) OLDER THAN ?",
        new Object[] {"s", Duration.ofDays(200)});
    assertThatThrownBy(
            () ->
                session.sql(
                    "UNDROP TABLE s.t WITH ID ?", new Object[] {dropped.getString(1) + "' --"}))
        .hasMessageContaining("NOT_IN_TRASH");
    session.sql(
        "UNDROP TABLE IDENTIFIER(?) WITH ID ? AS IDENTIFIER(?)",
        new Object[] {"s.t", dropped.getString(1), "u"});

    assertThat(spark.ids("s.u")).containsExactly(1L);
  }

  @Tag("core")
  @Test
  void emptyOrMissingParameterNeverWidensASweep() {
    other.create("s.t", 1);
    spark.sql("DROP TABLE s.t");
    spark.sql("USE s");
    String sweep = "PURGE DROPPED TABLES IN IDENTIFIER(:ns) OLDER THAN :age";

    assertThatThrownBy(() -> spark.spark().sql(sweep, Map.<String, Object>of("ns", "", "age", "0")))
        .isInstanceOf(LakerailException.class)
        .hasMessageContaining("empty");
    assertThatThrownBy(() -> spark.spark().sql(sweep, Map.<String, Object>of("age", "0")))
        .hasMessageContainingAll("UNBOUND_SQL_PARAMETER", "ns");
    assertThatThrownBy(() -> spark.sql(sweep)).hasMessageContaining("UNBOUND_SQL_PARAMETER");
    assertThat(trash()).containsExactly("s.t dropped");
  }

  @Test
  void likeFiltersDroppedTablesAsItDoesLiveOnes() {
    List<String> tables = List.of("orders", "Orders_2", "order-lines", "items");
    tables.forEach(table -> other.create("s." + table));
    Map<String, List<String>> live = new HashMap<>();
    for (String pattern : List.of("ORDERS*", "*-lines| items", "order.", "s.*", "(")) {
      live.put(pattern, spark.tables("s LIKE '" + pattern + "'"));
    }
    tables.forEach(table -> spark.sql("DROP TABLE s.`%s`", table));

    assertThat(live.get("ORDERS*")).hasSize(2);
    live.forEach(
        (pattern, expected) ->
            assertThat(spark.<String>column("SHOW TABLES DROPPED IN s LIKE '%s'", pattern))
                .map(name -> name.replace("lake.s.", "").replace("`", ""))
                .containsExactlyInAnyOrderElementsOf(expected));
  }

  @Test
  void namesThatLookLikeKeywordsKeepTheirMeaning() {
    other.create("storage.history");
    other.create("storage.t");
    spark.sql("DROP TABLE storage.t");
    spark.sql("USE storage");

    assertThat(spark.<String>column("DESCRIBE history id")).contains("col_name");
    assertThat(spark.<String>column("SHOW TABLES DROPPED IN storage"))
        .containsExactly("lake.storage.t");
    assertThatThrownBy(() -> spark.sql("RESTORE spark_catalog.default.t TO VERSION AS OF 1"))
        .isInstanceOf(ParseException.class);
  }
}
