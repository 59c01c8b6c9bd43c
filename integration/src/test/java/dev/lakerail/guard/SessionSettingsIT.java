package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.spark.LakerailCatalog;
import dev.lakerail.testing.Session;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.common.DynMethods;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a session changes after its catalog has started, as on every Thrift connection. */
class SessionSettingsIT extends Scene {
  private static final String LAKE = "spark.sql.catalog.lake.";

  @BeforeEach
  void startTheCatalog() {
    other.create("s.t", 1);
    other.create("s.u", 1);
    spark.sql("SHOW TABLES IN s");
  }

  @Tag("core")
  @Test
  void guardSettingAppliesFromTheNextStatementUntilReset() {
    spark.sql("SET " + LAKE + GRACE + "=7d");
    spark.sql("DROP TABLE s.t PURGE");
    assertThat(spark.rows("DESCRIBE CATALOG lake")).contains(List.of(GRACE, "7d", "configured"));

    spark.sql("RESET " + LAKE + GRACE);
    spark.sql("DROP TABLE s.u PURGE");

    assertThat(spark.rows("DESCRIBE CATALOG lake")).contains(List.of(GRACE, "0", "default"));
    assertThat(trash()).containsExactly("s.t grace");
    assertThat(logs.warnings()).noneMatch(warning -> warning.contains("has no effect"));
  }

  @Test
  void badValueStopsDropsAndNotQueries() {
    Map<String, Object> before = everything(service);
    spark.sql("SET " + LAKE + GRACE + "=7");

    for (String drop : List.of("DROP TABLE s.t PURGE", "DROP TABLE IF EXISTS s.t")) {
      assertThatThrownBy(() -> spark.sql(drop))
          .hasMessageContaining("[LAKERAIL_INVALID_SETTING] Invalid value '7' for " + GRACE);
    }
    assertThat(everything(service)).isEqualTo(before);
    assertThat(spark.ids("s.t")).containsExactly(1L);
    assertThat(spark.tables("s")).hasSize(2);
  }

  @Test
  void anyOtherChangeGetsOneWarningWithoutItsValue() {
    spark.sql("SET " + LAKE + "token=hidden-value");

    spark.sql("DESCRIBE s.t");
    assertThat(logs.warnings()).singleElement().asString().contains(LAKE + "token", "no effect");
    spark.sql("DROP TABLE s.t");

    assertThat(logs.warnings()).hasSize(1);
    assertThat(logs.text()).doesNotContain("hidden-value");
  }

  @Test
  void clonedSessionInheritsSettingsAndThenHasItsOwn() {
    spark.sql("SET " + LAKE + GRACE + "=7d");
    // Spark 4 has this method only on its classic session.
    SparkSession clone =
        DynMethods.builder("cloneSession")
            .impl(spark.spark().getClass())
            .build(spark.spark())
            .invoke();
    clone.sql("SHOW TABLES IN s");

    spark.sql("RESET " + LAKE + GRACE);
    clone.sql("DROP TABLE s.t PURGE");
    spark.sql("DROP TABLE s.u PURGE");

    assertThat(trash()).containsExactly("s.t grace");
    assertThat(logs.warnings()).noneMatch(warning -> warning.contains("has no effect"));
  }

  @Test
  void catalogFromJavaKeepsOptionsThatTheSessionLacks() {
    LakerailCatalog catalog = new LakerailCatalog();
    catalog.initialize(
        "mine", new CaseInsensitiveStringMap(lake.lakerail().with(GRACE, "7d").properties()));

    catalog.purgeTable(Identifier.of(new String[] {"s"}, "t"));

    assertThat(trash()).containsExactly("s.t grace");
  }

  @Test
  void refusalReachesSparkWithNoStack() {
    spark.sql("SET " + LAKE + "lakerail.protect=s.*");

    for (String drop : List.of("DROP TABLE s.t", "DROP TABLE s.t PURGE")) {
      assertRefused(spark, drop, ErrorCode.PROTECTED)
          .satisfies(refusal -> assertThat(((Throwable) refusal).getStackTrace()).isEmpty());
    }
    assertRefused(spark, "DROP NAMESPACE s", ErrorCode.NAMESPACE_NOT_EMPTY)
        .satisfies(refusal -> assertThat(((Throwable) refusal).getStackTrace()).isEmpty());
  }

  @Test
  void keyInTheWrongCaseBeforeTheStartStopsOnlyDrops() {
    Session late = lake.lakerail().conf("spark.sql.catalog.LAKE." + GRACE, "7d").start();

    assertThat(late.tables("s")).hasSize(2);
    assertThatThrownBy(() -> late.sql("DROP TABLE s.t PURGE")).hasMessageContaining("letter case");
    assertThat(service.tables("s")).hasSize(2);
  }

  @Test
  void dropThroughKyuubiRecordsItsUser() {
    SparkContext context = spark.spark().sparkContext();
    context.setLocalProperty("kyuubi.session.user", "alice");
    try {
      spark.sql("DROP TABLE s.t");
    } finally {
      context.setLocalProperty("kyuubi.session.user", null);
    }

    assertThat(logs.from("dev.lakerail.audit"))
        .singleElement()
        .asString()
        .contains("\"user\":\"alice\"");
    assertThat(spark.maps("SHOW TABLES DROPPED IN s").get(0).get("dropped_by"))
        .asString()
        .contains("alice");
  }
}
