package dev.lakerail.connect;

import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.emulator.Call;
import dev.lakerail.emulator.Request;
import dev.lakerail.emulator.Service;
import dev.lakerail.emulator.WarehouseKind;
import dev.lakerail.testing.Build;
import dev.lakerail.testing.Lake;
import dev.lakerail.testing.Mode;
import dev.lakerail.testing.Outcome;
import dev.lakerail.testing.Session;
import dev.lakerail.testing.SparkJob;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What Lakerail costs beside stock Iceberg, in requests and threads. */
class OverheadIT {
  private static final List<String> STATEMENTS =
      List.of(
          "SELECT * FROM sales.orders",
          "ALTER TABLE sales.orders SET TBLPROPERTIES ('team'='eu')",
          "INSERT INTO sales.orders VALUES (2)",
          "MERGE INTO sales.orders o USING (SELECT 2L AS id UNION ALL SELECT 3L) n ON o.id = n.id"
              + " WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
          "SELECT * FROM sales.orders.snapshots");

  @Tag("core")
  @ParameterizedTest
  @CsvSource({"END_USER,true", "VENDING,false"})
  void readsAndWritesMakeNoMoreCallsThanStock(Mode mode, String cache) {
    try (Lake ours = withTable(Lake.of(mode));
        Lake theirs = withTable(Lake.of(mode))) {
      Session lakerail = ours.lakerail().with("cache-enabled", cache).start();
      Session stock = theirs.stock().with("cache-enabled", cache).start();
      lakerail.catalog();
      stock.catalog();

      for (String statement : STATEMENTS) {
        List<Call> made = calls(ours, lakerail, statement);
        List<Call> allowed = calls(theirs, stock, statement);

        assertThat(made).as(statement).isNotEmpty();
        for (Service service : List.of(Service.CATALOG, Service.STORAGE)) {
          assertThat(count(made, service))
              .as("%s%n%s against %s", statement, made, allowed)
              .isLessThanOrEqualTo(count(allowed, service));
        }
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"BIGLAKE,true", "BUCKET,true", "BUCKET,false", "BIGQUERY,true"})
  void firstStatementMakesAtMostThreeCallsMore(WarehouseKind kind, boolean lookupTakesNumber) {
    try (Lake lake = withTable(Lake.of(Mode.END_USER, kind))) {
      lake.service().behavior().lookupTakesProjectNumber(lookupTakesNumber);

      List<Call> stock = firstCalls(lake, lake.stock().start());
      assertThat(firstCalls(lake, lake.session())).hasSizeBetween(stock.size(), stock.size() + 3);
      assertThat(firstCalls(lake, lake.session())).as("a later session").hasSameSizeAs(stock);
    }
  }

  /**
   * In a JVM of its own, where no thread of another test or of the emulator can start meanwhile.
   */
  @Tag("slow")
  @Test
  void abandonedSessionsLeaveNoThreads() {
    try (Lake lake = withTable(Lake.vending())) {
      Outcome outcome =
          SparkJob.onBareSpark()
              .classPath(Build.icebergJar(), Build.thinJar(), Build.bundleJar())
              .conf(lake.lakerail().conf())
              .run(AbandonedSessionsJob.class)
              .succeeded();

      assertThat(outcome.lines()).contains("new threads: []");
      assertThat(lake.service().requests(Call.CONFIG))
          .hasSizeGreaterThan(AbandonedSessionsJob.SESSIONS);
    }
  }

  private static Lake withTable(Lake lake) {
    lake.service().createNamespace("sales");
    lake.stock().start().sql("CREATE TABLE sales.orders USING iceberg AS SELECT 1L AS id");
    return lake;
  }

  private static List<Call> calls(Lake lake, Session spark, String statement) {
    int before = lake.service().requests().size();
    spark.sql(statement);
    return lake.service().requests().stream().skip(before).map(Request::call).collect(toList());
  }

  /** Without storage's, where a call that Lakerail saves would hide one that it adds. */
  private static List<Call> firstCalls(Lake lake, Session spark) {
    return calls(lake, spark, STATEMENTS.get(0)).stream()
        .filter(call -> call.service() != Service.STORAGE)
        .collect(toList());
  }

  private static long count(List<Call> calls, Service service) {
    return calls.stream().filter(call -> call.service() == service).count();
  }
}
