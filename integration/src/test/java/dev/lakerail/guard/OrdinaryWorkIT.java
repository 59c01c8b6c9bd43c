package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.emulator.Behavior;
import dev.lakerail.emulator.Identity;
import dev.lakerail.emulator.Role;
import dev.lakerail.testing.Session;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A guard that breaks ordinary work gets switched off, so these run with the default settings. */
class OrdinaryWorkIT extends Scene {
  @Test
  void analystWhoReadsFewNamespacesDropsAndPrivilegedSweepFinishes() {
    IntStream.range(0, 40).forEach(i -> other.create("n" + i + ".t"));
    Table table = other.create("n1.mine", 1);
    Map<String, Long> objects = service.objects();

    editorOf("n0", "n1", "n2").sql("DROP TABLE n1.mine PURGE");
    assertThat(service.tables("n1")).containsExactly("t");
    assertThat(service.objects()).isEqualTo(objects);

    spark.sql("PURGE DROPPED TABLES");
    assertThat(objects(table)).isEmpty();
    assertThat(service.objects()).hasSize(40);
  }

  @Test
  void callerWhoMayDropOnlyOneTableDeletesNothing() {
    other.create("s.t", 1);
    Identity owner = service.member("owner-of-one").grant(Role.EDITOR, service.resource("s", "t"));

    Session session = lake.lakerail().as(owner).start();
    assertRefused(session, "DROP TABLE s.t PURGE", ErrorCode.PROTECTED)
        .hasMessageContainingAll("may protect it", "biglake.namespaces.get");

    owner.grant(Role.METADATA_VIEWER, service.resource("s"));
    other.create("hidden.t");
    Set<String> files = Set.copyOf(service.objects().keySet());
    session.sql("DROP TABLE s.t PURGE");

    assertThat(service.tables("s")).isEmpty();
    assertThat(service.objects().keySet()).isEqualTo(files);
    assertThat(logs.warnings())
        .anyMatch(
            warning -> warning.contains("without a record") && warning.contains("metadata.json"));
  }

  @Test
  void dbtReplacesProtectedTablesAndDropsTemporaryOnes() {
    other.create("s.orders", 1).updateProperties().set("lakerail.protected", "true").commit();

    for (int run = 2; run <= 3; run++) {
      spark.sql("CREATE OR REPLACE TABLE s.orders__dbt_tmp USING iceberg AS SELECT %dL AS id", run);
      spark.sql(
          "CREATE OR REPLACE TABLE s.orders USING iceberg AS SELECT * FROM s.orders__dbt_tmp");
      spark.sql("DROP TABLE IF EXISTS s.orders__dbt_tmp");
    }

    assertThat(history("s.orders"))
        .extracting(row -> row.get(1))
        .containsExactlyInAnyOrder(1L, 2L, 3L);
    assertRefused(spark, "DROP TABLE s.orders", ErrorCode.PROTECTED);
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "KEPT")
  void serviceThatKeepsNoNamespacePropertiesStillTakesDrops(Behavior.NamespaceProperties answer) {
    service.behavior().namespaceProperties(answer);
    other.create("s.purged", 1);
    Set<String> kept = objects(other.create("s.plain", 1));
    String metadata = other.metadataLocation("s.plain");

    assertRefused(
        sessionWith(GRACE, "7d"), "DROP TABLE s.plain PURGE", ErrorCode.TRASH_UNAVAILABLE);
    spark.sql("DROP TABLE s.purged PURGE");
    spark.sql("DROP TABLE s.plain");

    assertThat(service.tables("s")).isEmpty();
    assertThat(service.objects().keySet()).isEqualTo(kept);
    assertThat(logs.warnings()).hasSize(2).anyMatch(warning -> warning.contains(metadata));
  }

  @Test
  void serviceThatCapsPropertiesCostsTheOldestPlainDropItsRecord() {
    service.behavior().maxNamespaceProperties(2);

    dropAll(spark, "", "s.a", "s.b", "s.c");

    assertThat(trash()).containsExactly("s.c dropped", "s.b dropped");
  }

  private void dropAll(Session session, String suffix, String... names) {
    for (String name : names) {
      other.create(name, 1);
      session.sql("DROP TABLE " + name + suffix);
    }
  }
}
