package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.emulator.Call;
import dev.lakerail.testing.Session;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.iceberg.util.JsonUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Protection, and each of the properties that govern drops. */
class GuardSettingsIT extends Scene {
  enum Mark {
    TABLE,
    NAMESPACE,
    GLOB
  }

  @ParameterizedTest
  @EnumSource
  void protectionHoldsUnderEverySettingButOff(Mark mark) {
    Table table = other.create("s.t", 1);
    other.create("o.free", 1);
    if (mark == Mark.TABLE) {
      table.updateProperties().set("lakerail.protected", "TRUE ").commit();
    } else if (mark == Mark.NAMESPACE) {
      spark.sql("ALTER NAMESPACE s SET PROPERTIES ('lakerail.protected'='true')");
    }
    String globs = mark == Mark.GLOB ? " x.y, S.* " : "x.y";

    for (Map<String, String> setting :
        List.of(
            Map.<String, String>of(),
            Map.of("lakerail.guard", "report"),
            Map.of("lakerail.scratch", "s.*"),
            Map.of(GRACE, "1d"))) {
      Session session = lake.lakerail().with("lakerail.protect", globs).with(setting).start();
      assertRefused(session, "DROP TABLE s.t", ErrorCode.PROTECTED)
          .hasMessageContaining("To lift the protection");
      assertRefused(session, "DROP TABLE s.t PURGE", ErrorCode.PROTECTED);
    }
    sessionWith("lakerail.protect", globs).sql("DROP TABLE o.free PURGE");
    assertThat(service.tables("o")).isEmpty();
  }

  @Test
  void refusalGivesTheStatementThatLiftsTheProtection() {
    other.create("s.t", 1).updateProperties().set("lakerail.protected", "true").commit();

    String message =
        assertRefused(spark, "DROP TABLE s.t", ErrorCode.PROTECTED).actual().getMessage();
    spark.sql(message.substring(message.indexOf("ALTER TABLE"), message.length() - 1));
    spark.sql("DROP TABLE s.t");

    assertThat(trash()).containsExactly("s.t dropped");
  }

  @Test
  void protectionAndGcDisabledHoldInTheSweep() {
    other.create("s.t", 1);
    other.create("o.t", 1).updateProperties().set("gc.enabled", "false").commit();
    for (Map.Entry<String, String> setting :
        Map.of("lakerail.guard", "report", "lakerail.scratch", "*", GRACE, "1d").entrySet()) {
      assertRefused(
          sessionWith(setting.getKey(), setting.getValue()),
          "DROP TABLE o.t PURGE",
          ErrorCode.GC_DISABLED);
    }
    spark.sql("DROP TABLE s.t");
    spark.sql("DROP TABLE o.t");
    service.setNamespaceProperty("s", "lakerail.protected", "true");

    assertRefused(spark, "PURGE DROPPED TABLE s.t", ErrorCode.PROTECTED);
    assertRefused(spark, "PURGE DROPPED TABLE o.t", ErrorCode.GC_DISABLED);
    assertRefused(spark, "DROP NAMESPACE s", ErrorCode.PROTECTED);
  }

  @Test
  void reportLogsTheRefusalAndMakesItPlainDrop() {
    Hazard.OLD_SNAPSHOT.plant(this);
    Map<String, Long> objects = service.objects();
    other.create("s.twin", 1);
    Session trial = sessionWith("lakerail.guard", "report");

    trial.sql("DROP TABLE s.t PURGE");
    trial.sql("DROP TABLE s.twin PURGE");

    assertThat(service.objects()).isEqualTo(objects);
    assertThat(trash()).containsExactly("s.t dropped");
    assertThat(logs.warnings()).singleElement().asString().contains("LAKERAIL_PURGE_SHARED");
  }

  @Test
  void offIsStock() {
    other.create("s.t", 1).updateProperties().set("lakerail.protected", "true").commit();
    other.create("s.plain");
    Session stock = sessionWith("lakerail.guard", "off");

    assertRefused(stock, "DROP TABLE s.t PURGE DRY RUN", ErrorCode.GUARD_OFF);
    stock.sql("DROP TABLE s.t PURGE");
    stock.sql("DROP TABLE s.plain");

    assertThat(service.objects()).hasSize(1);
    assertThat(calls(Call.UPDATE_NAMESPACE)).isZero();
  }

  @Test
  void keepSharedCanBeTheDefault() {
    Table lender = Hazard.OLD_SNAPSHOT.plant(this);

    sessionWith("lakerail.purge.shared", "keep").sql("DROP TABLE s.t PURGE");

    assertThat(objects(lender)).hasSize(2).allMatch(path -> path.endsWith(".parquet"));
    assertThat(logs.warnings())
        .singleElement()
        .asString()
        .contains("2 data files (read by table lake.o.by)");
  }

  @Test
  void namespaceScopeReadsNoOtherNamespace() {
    OtherClient.borrow(other.create("s.by"), other.create("s.t", 1));
    other.create("o.t");
    Session session = sessionWith("lakerail.guard.scope", "namespace");

    assertRefused(session, "DROP TABLE s.t PURGE", ErrorCode.PURGE_SHARED);
    assertThat(service.requests()).noneMatch(request -> request.namespace().equals("o"));
  }

  @ParameterizedTest
  @CsvSource({"lakerail.guard.scope, table", "lakerail.scratch, 's.t*'"})
  void tableScopeSkipsTheScanButNotForAnAlias(String key, String value) {
    Set<String> kept = objects(other.create("o.original", 1));
    other.alias("s.t_alias", "o.original");
    other.create("s.t", 1);
    Session session = sessionWith(key, value);

    session.sql("DROP TABLE s.t PURGE");
    assertThat(service.objects().keySet()).isEqualTo(kept);
    assertThat(calls(Call.LIST_TABLES)).isZero();

    assertRefused(session, "DROP TABLE s.t_alias PURGE", ErrorCode.PURGE_SHARED);
  }

  @Test
  void scratchHasNoRecordAndNoGraceButLogsWhereItWas() {
    other.create("tmp.purged", 1);
    Set<String> kept = objects(other.create("tmp.plain", 1));
    String metadata = other.metadataLocation("tmp.plain");
    Session session = lake.lakerail().with("lakerail.scratch", "tmp.*").with(GRACE, "7d").start();

    session.sql("DROP TABLE tmp.purged PURGE");
    session.sql("DROP TABLE tmp.plain");

    assertThat(service.objects().keySet()).isEqualTo(kept);
    assertThat(calls(Call.UPDATE_NAMESPACE)).isZero();
    assertThat(logs.from("dev.lakerail.audit")).anyMatch(line -> line.contains(metadata));
  }

  @Test
  void eachDropUndropDeferralAndRefusalLogsOneJsonLine() throws IOException {
    other.create("s.t", 1);
    other.alias("s.copy", "s.t");
    String metadata = other.metadataLocation("s.t");
    assertRefused(spark, "DROP TABLE s.t PURGE", ErrorCode.PURGE_SHARED);
    other.drop("s.copy");
    spark.sql("DROP TABLE s.t");
    spark.sql("UNDROP TABLE s.t");
    service.behavior().unreachable("s");
    spark.sql("DROP TABLE s.t PURGE");
    service.behavior().unreachable();
    spark.sql("PURGE DROPPED TABLES");

    List<String> events = new ArrayList<>();
    for (String line : logs.from("dev.lakerail.audit")) {
      JsonNode json = JsonUtil.mapper().readTree(line);
      events.add(
          json.get("what").asText()
              + " "
              + json.get("verdict").asText()
              + " "
              + json.get("deleted"));
      assertThat(
              Stream.of("table", "metadata_location", "principal", "user", "application_id")
                  .map(key -> json.get(key).asText()))
          .containsExactly(
              "lake.s.t",
              metadata,
              service.owner().email(),
              spark.spark().sparkContext().sparkUser(),
              spark.spark().sparkContext().applicationId());
    }
    assertThat(events)
        .containsExactly(
            "purge refused 0",
            "drop dropped 0",
            "undrop restored 0",
            "purge deferred 0",
            "sweep purged 5");
  }
}
