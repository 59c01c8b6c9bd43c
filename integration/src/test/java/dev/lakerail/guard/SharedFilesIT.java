package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.emulator.Call;
import dev.lakerail.emulator.Role;
import dev.lakerail.testing.Lake;
import dev.lakerail.testing.Mode;
import dev.lakerail.testing.Session;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A purge costs no other table a file, and a harmless twin of each is purged all the same. */
class SharedFilesIT extends Scene {
  @ParameterizedTest
  @EnumSource(names = {"ADD_FILES", "SNAPSHOT_PROCEDURE"})
  void purgeOfLenderIsRefusedAndKeepSharedTakesOnlyItsOwn(Hazard hazard) {
    hazard.plant(this);
    List<List<Object>> before = history("o.by");

    assertRefused(spark, "DROP TABLE s.t PURGE", ErrorCode.PURGE_SHARED)
        .hasMessageContainingAll("table lake.o.by reads", "Nothing was changed", "KEEP SHARED");
    assertTwinIsPurged(spark);

    int objects = service.objects().size();
    List<Map<String, Object>> plan = readOnly(spark, "DROP TABLE s.t PURGE KEEP SHARED DRY RUN");
    List<Map<String, Object>> receipt = spark.maps("DROP TABLE s.t PURGE KEEP SHARED");
    assertThat(count(receipt, "delete"))
        .isEqualTo(count(plan, "delete"))
        .isEqualTo(objects - service.objects().size());
    assertThat(count(receipt, "keep")).isEqualTo(count(plan, "keep")).isGreaterThanOrEqualTo(2);
    assertThat(service.tables("s")).isEmpty();
    assertThat(history("o.by")).isEqualTo(before);
  }

  @Tag("core")
  @ParameterizedTest
  @EnumSource
  void catalogClassAloneRefusesAndPurges(Mode mode) {
    use(mode);
    other.create("s.t", 1, 2);
    other.alias("s.copy", "s.t");
    Session bare = lake.lakerail().extensions().start();

    assertRefused(bare, "DROP TABLE s.copy PURGE", ErrorCode.PURGE_SHARED);
    assertTwinIsPurged(bare);
    assertThat(spark.ids("s.t")).containsExactly(1L, 2L);
  }

  @Test
  void stockIcebergLosesWhatLakerailKeeps() {
    Hazard.OLD_SNAPSHOT.plant(this);

    lake.stock().start().sql("DROP TABLE s.t PURGE");

    assertThatThrownBy(() -> history("o.by")).hasStackTraceContaining(".parquet");
  }

  @Test
  void dryRunShowsTheRefusal() {
    Hazard.OLD_SNAPSHOT.plant(this);

    assertThat(readOnly(spark, "DROP TABLE s.t PURGE DRY RUN"))
        .filteredOn("verdict", "refuse")
        .extracting("kind", "count", "reason")
        .containsExactly(tuple("data", 2L, "read by table lake.o.by"));
  }

  @ParameterizedTest
  @EnumSource
  void droppedBorrowerKeepsItsFilesUntilItIsPurged(Mode mode) {
    use(mode);
    Table lender = other.create("s.t", 1);
    OtherClient.borrow(other.create("o.by", 2), lender);
    spark.sql("DROP TABLE o.by");
    Session editor = editorOf("s", "o");
    if (mode == Mode.VENDING) {
      service.member("editor").revoke(Role.OBJECT_USER, service.defaultLocation());
    }

    assertRefused(editor, "DROP TABLE s.t PURGE", ErrorCode.PURGE_SHARED)
        .hasMessageContaining("PURGE DROPPED TABLE lake.o.by WITH ID");
    assertTwinIsPurged(editor);

    spark.sql("PURGE DROPPED TABLE o.by");
    editor.sql("DROP TABLE s.t PURGE");
    assertThat(service.objects()).isEmpty();
  }

  @Test
  void borrowerOnLaterPagesIsSeen() {
    use(Mode.END_USER);
    service.behavior().pageSize(2);
    Table lender = other.create("s.t", 1);
    for (String name : List.of("a.a", "b.a", "c.a", "z.a", "z.b", "z.c", "z.d")) {
      other.create(name);
    }
    OtherClient.borrow(other.create("z.z"), lender);

    assertRefused(spark, "DROP TABLE s.t PURGE", ErrorCode.PURGE_SHARED);
    assertTwinIsPurged(spark);
  }

  enum Veil {
    UNREACHABLE_NAMESPACE,
    UNREACHABLE_TABLE,
    NAMESPACES_DENIED,
    TABLES_DENIED,
    LOAD_DENIED,
    FILES_DENIED
  }

  @ParameterizedTest
  @EnumSource
  void borrowerThatCannotBeSeenDefersThePurge(Veil veil) {
    Table lender = Hazard.OLD_SNAPSHOT.plant(this);
    Table twin = other.create("s.twin", 1);
    Set<String> needed = OtherClient.needed(OtherClient.metadata(other.metadataLocation("o.by")));
    Map<String, Long> objects = service.objects();
    hide(veil);

    assertRefused(
        sessionWith("lakerail.purge.unchecked", "refuse"),
        "DROP TABLE s.t PURGE",
        ErrorCode.PURGE_UNCHECKED);
    spark.sql("DROP TABLE s.t PURGE");
    spark.sql("DROP TABLE s.twin PURGE");
    assertThat(spark.maps("PURGE DROPPED TABLES IN s"))
        .extracting("verdict")
        .containsExactly("defer", "defer");
    assertThat(service.objects()).isEqualTo(objects);
    assertThat(logs.warnings())
        .anyMatch(warning -> warning.contains("Dropped lake.s.t but deleted none"));

    Lake.emulator().clearFaults();
    service.behavior().unreachable();
    spark.sql("PURGE DROPPED TABLES");
    assertThat(trash()).containsExactly("s.t deferred");
    assertThat(objects(twin)).isEmpty();
    assertThat(objects(lender)).hasSize(9);
    assertThat(service.objects().keySet()).containsAll(needed);
  }

  private void hide(Veil veil) {
    switch (veil) {
      case UNREACHABLE_NAMESPACE:
        service.behavior().unreachable("o");
        break;
      case UNREACHABLE_TABLE:
        service.behavior().unreachable("o.by");
        break;
      case NAMESPACES_DENIED:
        service.when(Call.LIST_NAMESPACES).answer(403);
        break;
      case TABLES_DENIED:
        service
            .when(request -> request.is(Call.LIST_TABLES) && request.namespace().equals("o"))
            .answer(403);
        break;
      case LOAD_DENIED:
        service.when(request -> request.table().equals("by")).answer(403);
        break;
      default:
        service.when(request -> request.object().contains("/o/by/")).answer(403);
    }
  }

  @Test
  void borrowerThatTheMappingHidesIsSeen() {
    Hazard.OLD_SNAPSHOT.plant(this);

    assertRefused(
            sessionWith("lakerail.namespace.map.o", "s"),
            "DROP TABLE o.t PURGE",
            ErrorCode.PURGE_SHARED)
        .hasMessageContaining("Cannot purge lake.o.t");
  }

  private void assertTwinIsPurged(Session session) {
    Table twin = other.create("s.twin", 1, 2);
    session.sql("DROP TABLE s.twin PURGE");
    assertThat(objects(twin)).isEmpty();
  }
}
