package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.emulator.Call;
import dev.lakerail.emulator.Role;
import dev.lakerail.testing.Mode;
import dev.lakerail.testing.Session;
import java.time.Duration;
import java.util.Set;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Grace, and the sweep that finishes purges. */
class SweepIT extends Scene {
  @Tag("core")
  @ParameterizedTest
  @EnumSource
  void purgeWithGraceCanBeUndoneUntilTheSweep(Mode mode) {
    use(mode);
    Session graceful = sessionWith(GRACE, "7d");
    other.create("s.t", 1);
    Set<String> kept = objects(other.create("s.regretted", 2));
    graceful.sql("DROP TABLE s.t PURGE");
    graceful.sql("DROP TABLE s.regretted PURGE");
    assertThat(calls(Call.LIST_TABLES)).as("no reference check").isZero();
    assertThat(trash()).containsExactly("s.regretted grace", "s.t grace");

    clock.sleep(Duration.ofDays(6));
    assertThat(spark.sql("PURGE DROPPED TABLES OLDER THAN '1d'")).isEmpty();
    spark.sql("UNDROP TABLE s.regretted");
    clock.sleep(Duration.ofDays(1));
    assertThat(count(readOnly(spark, "PURGE DROPPED TABLES DRY RUN"), "delete")).isEqualTo(5);
    assertThat(count(spark.maps("PURGE DROPPED TABLES"), "delete")).isEqualTo(5);

    assertThat(service.objects().keySet()).isEqualTo(kept);
    assertThat(trash()).isEmpty();
  }

  @Test
  void plainDropsGoOnlyWhenOlderThanAskedOrNamed() {
    other.create("s.old", 1);
    spark.sql("DROP TABLE s.old");
    clock.sleep(Duration.ofDays(31));
    Set<String> kept = objects(other.create("s.recent", 2));
    spark.sql("DROP TABLE s.recent");

    assertThat(spark.sql("PURGE DROPPED TABLES IN s")).isEmpty();
    spark.sql("PURGE DROPPED TABLES IN s OLDER THAN '30d'");
    assertThat(service.objects().keySet()).isEqualTo(kept);

    assertThat(count(readOnly(spark, "PURGE DROPPED TABLE s.recent DRY RUN"), "delete"))
        .isEqualTo(kept.size());
    spark.sql("PURGE DROPPED TABLE s.recent");
    assertThat(service.objects()).isEmpty();
  }

  @Test
  void oneRefusalDoesNotStopTheOthersAndLeavesItsTableRestorable() {
    Hazard.OLD_SNAPSHOT.plant(this);
    Table twin = other.create("s.twin", 1);
    spark.sql("DROP TABLE s.t");
    spark.sql("DROP TABLE s.twin");

    assertThat(spark.maps("PURGE DROPPED TABLES OLDER THAN '0'"))
        .extracting("name", "verdict")
        .contains(tuple("lake.s.t", "refuse"), tuple("lake.s.twin", "delete"));
    assertThat(objects(twin)).isEmpty();
    assertThat(trash()).containsExactly("s.t dropped");
    assertRefused(spark, "PURGE DROPPED TABLE s.t", ErrorCode.PURGE_SHARED);

    spark.sql("PURGE DROPPED TABLE s.t KEEP SHARED");
    assertThat(trash()).isEmpty();
    assertThat(history("o.by")).hasSize(4);
  }

  @Test
  void laterRegisterAndPlainDropVoidTheEarlierPurge() {
    other.create("s.t", 1);
    String metadata = other.metadataLocation("s.t");
    sessionWith(GRACE, "1s").sql("DROP TABLE s.t PURGE");
    spark.sql("CALL lake.system.register_table('s.t', '%s')", metadata);
    assertThat(trash()).isEmpty();

    sessionWith(GRACE, "1s").sql("DROP TABLE s.t PURGE");
    other.register("s.t", metadata);
    spark.sql("DROP TABLE s.t");
    clock.sleep(Duration.ofDays(1));

    assertThat(spark.sql("PURGE DROPPED TABLES")).isEmpty();
    assertThat(trash()).containsExactly("s.t dropped");
  }

  @Test
  void callerWithoutStorageAccessDeletesNothingAndIsToldWhy() {
    other.create("s.t", 1);
    spark.sql("DROP TABLE s.t");
    Session editor = editorOf("s");
    service.member("editor").revoke(Role.OBJECT_USER, service.defaultLocation());

    assertRefused(editor, "PURGE DROPPED TABLE s.t", ErrorCode.PURGE_UNCHECKED)
        .hasMessageContaining("caller's own storage access");
  }

  @Test
  void namespaceStaysWhileItHoldsTablesOrPurgesInTheirGrace() {
    other.create("s.t", 1);
    other.create("s.plain", 1);
    assertRefused(spark, "DROP NAMESPACE s CASCADE", ErrorCode.NAMESPACE_NOT_EMPTY)
        .hasMessageContaining("CASCADE is ignored");
    spark.sql("DROP TABLE s.plain");
    sessionWith(GRACE, "7d").sql("DROP TABLE s.t PURGE");
    assertRefused(spark, "DROP NAMESPACE s", ErrorCode.NAMESPACE_NOT_EMPTY)
        .hasMessageContaining("in its grace");

    spark.sql("PURGE DROPPED TABLE s.t");
    spark.sql("DROP NAMESPACE s");

    assertThat(service.namespaces()).isEmpty();
    assertThat(logs.from("dev.lakerail.audit"))
        .anyMatch(line -> line.contains("forgotten") && line.contains("/s/plain/"));
    assertThat(logs.warnings())
        .singleElement()
        .asString()
        .contains("/s/plain/", "lakerail.vacuum.abandoned");
  }
}
