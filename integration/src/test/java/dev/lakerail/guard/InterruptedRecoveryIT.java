package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.emulator.Call;
import dev.lakerail.emulator.Fault;
import dev.lakerail.emulator.Identity;
import dev.lakerail.emulator.Request;
import dev.lakerail.emulator.Role;
import dev.lakerail.guard.files.TableFolder;
import dev.lakerail.spark.LakerailCatalog;
import dev.lakerail.testing.Session;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A recovery from storage that is killed, or meets a client that deletes, at each of its requests.
 */
class InterruptedRecoveryIT extends Scene {
  private static final TableIdentifier TABLE = TableIdentifier.of("s", "t");

  private Identity rescuer;
  private Recovery recovery;

  @BeforeEach
  void startRescuer() {
    rescuer = service.member("rescuer").grant(Role.ADMIN, service.resource());
    recovery = ((LakerailCatalog) lake.lakerail().as(rescuer).start().catalog()).guard().recovery();
  }

  @ParameterizedTest
  @ValueSource(strings = {"purged", "half purged", "listed"})
  void killedAtEachRequestTheSameStatementFinishes(String accident) {
    int requests = 0;
    for (boolean killed = true; killed; requests++) {
      Table table = other.create("s.t", 1);
      Set<String> files = objects(table);
      Runnable statement = cause(accident, table);
      // To the service, a dead client is one that none of its requests come from any more.
      try (Fault death = service.when(this::isRescuers).skip(requests).answer(400)) {
        Throwable failure = catchThrowable(statement::run);
        killed = death.hits() > 0;
        assertThat(failure == null || killed).as("%s", failure).isTrue();
      }
      assertThat(trash()).as("what UNDROP would take").doesNotContain("s.t dropped");

      if (killed) {
        statement.run();
      }

      assertRecovered(table, files, "killed after " + requests + " requests");
    }
    assertThat(requests).isGreaterThan(15);
  }

  private Runnable cause(String accident, Table table) {
    if (accident.equals("listed")) {
      objects(table).forEach(STORAGE::delete);
      return () -> recovery.restoreFromStorage(TABLE, false);
    } else if (accident.equals("purged")) {
      other.drop("s.t");
      objects(table).forEach(STORAGE::delete);
      return () -> recovery.undropFromStorage(TABLE, null, TABLE, false);
    }
    String id = halfPurge(table);
    return () -> recovery.undropFromStorage(TABLE, id, TABLE, false);
  }

  @Test
  void sweepBeforeEachRequestOfARecoveryDeletesNothingThatCameBack() {
    int requests = 0;
    for (boolean swept = true; swept; requests++) {
      Table table = other.create("s.t", 1);
      Set<String> files = objects(table);
      halfPurge(table);
      AtomicBoolean restoring = new AtomicBoolean();
      AtomicLong lost = new AtomicLong();
      try (Fault restore = service.when(Call.RESTORE_OBJECT).after(request -> restoring.set(true));
          Fault sweep =
              service
                  .when(request -> isRescuers(request) && !request.is(Call.RESTORE_OBJECT))
                  .skip(requests)
                  .times(1)
                  .before(
                      request -> {
                        Set<String> safe = restoring.get() ? objects(table) : Set.of();
                        spark.sql("PURGE DROPPED TABLES IN s");
                        lost.set(safe.stream().filter(path -> !STORAGE.exists(path)).count());
                      })) {
        recovery.undropFromStorage(TABLE, null, TABLE, false);
        swept = sweep.hits() > 0;
        assertThat(restore.hits()).isPositive();
      }
      assertThat(lost).hasValue(0);
      assertRecovered(table, files, "swept after " + requests + " requests");
    }
    assertThat(requests).isGreaterThan(15);
  }

  @Test
  void vacuumBeforeEachRequestOfARecoveryLeavesItsTableWhole() {
    Session vacuum = sessionWith("lakerail.vacuum.abandoned", "1d");
    Set<Boolean> deletedTheFolder = new HashSet<>();
    AtomicBoolean deletedWithoutMarker = new AtomicBoolean();
    boolean vacuumed = true;
    for (int requests = 0; vacuumed; requests++) {
      Table table = other.create("s.t", 1);
      Set<String> files = objects(table);
      String marker = table.location() + "/" + TableFolder.MARKER;
      other.drop("s.t");
      STORAGE.put(marker, new byte[0]);
      STORAGE.age(table.location(), Duration.ofDays(5));
      try (Fault beside =
          service
              .when(this::isRescuers)
              .skip(requests)
              .times(1)
              .before(
                  request -> {
                    boolean marked = STORAGE.exists(marker);
                    vacuum.sql("VACUUM CATALOG lake");
                    boolean deleted = !objects(table).containsAll(files);
                    deletedTheFolder.add(deleted);
                    deletedWithoutMarker.compareAndSet(false, deleted && !marked);
                  })) {
        recovery.undropFromStorage(TABLE, null, TABLE, false);
        vacuumed = beside.hits() > 0;
      }
      // A VACUUM that came before the register has marked the folder anew, and deleted nothing.
      STORAGE.delete(marker);
      assertRecovered(table, files, "vacuumed after " + requests + " requests");
    }
    assertThat(deletedTheFolder).containsOnly(true, false);
    assertThat(deletedWithoutMarker).isFalse();
  }

  @Test
  void deletesThatLandJustBeforeOrAfterTheRegisterAreUndoneToo() {
    for (boolean before : List.of(true, false)) {
      Table table = other.create("s.t", 1);
      Set<String> files = objects(table);
      other.drop("s.t");
      STORAGE.put(table.location() + "/_lakerail_abandoned", new byte[0]);
      Consumer<Request> lateVacuum =
          request ->
              files.stream()
                  .filter(path -> !before || !path.endsWith(".json"))
                  .forEach(STORAGE::delete);
      Fault.Builder register = service.when(Call.REGISTER_TABLE).times(1);
      Fault deletes = before ? register.before(lateVacuum) : register.after(lateVacuum);

      recovery.undropFromStorage(TABLE, null, TABLE, false);

      assertThat(deletes.hits()).isOne();
      assertRecovered(table, files, before ? "before" : "after");
    }
  }

  @Test
  void filesThatAnExpiryDeletesDuringARepairStayDeleted() {
    Table table = other.create("s.t", 1);
    String erased = OtherClient.dataFiles(table).get(0).location();
    OtherClient.truncate(table);
    OtherClient.append(table, 2);
    service
        .when(Call.LIST_OBJECTS)
        .times(1)
        .before(request -> table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit());

    assertThat(recovery.restoreFromStorage(TABLE, false).get(2)).isEqualTo(0L);

    assertThat(STORAGE.exists(erased)).isFalse();
  }

  @Test
  void callerWhoMayNotRestoreIsToldThePermissionAndThePurgeStaysPending() {
    String id = halfPurge(other.create("s.t", 1));
    rescuer.revoke(Role.OBJECT_USER, service.defaultLocation());
    Session session = lake.lakerail().as(rescuer).start();
    String undrop = "UNDROP TABLE s.t FROM STORAGE";

    assertRefused(session, undrop, ErrorCode.RECOVERY_DENIED)
        .hasMessageContaining("storage.objects.list");
    rescuer.grant(Role.OBJECT_VIEWER, service.defaultLocation());
    assertRefused(session, undrop, ErrorCode.RECOVERY_DENIED)
        .hasMessageContaining("storage.objects.restore");

    assertThat(session.maps("SHOW TABLES DROPPED FROM STORAGE IN s"))
        .singleElement()
        .satisfies(row -> assertThat(row).containsEntry("id", id).containsEntry("state", "purged"));
    assertRefused(spark, "SELECT * FROM s.t.dropped", ErrorCode.TABLE_UNREADABLE)
        .hasMessageContaining("FROM STORAGE");
  }

  /** A real purge, whose deletes of metadata fail. Returns the id of its record. */
  private String halfPurge(Table table) {
    STORAGE.retain(table.location() + "/metadata/");
    assertThatThrownBy(() -> spark.sql("DROP TABLE s.t PURGE"))
        .hasMessageContaining("PURGE_INCOMPLETE");
    STORAGE.release(table.location() + "/metadata/");
    Map<String, Object> record = Iterables.getOnlyElement(spark.maps("SHOW TABLES DROPPED IN s"));
    assertThat(record).containsEntry("state", "half purged");
    return (String) record.get("id");
  }

  private boolean isRescuers(Request request) {
    return request.identity().equals(rescuer.email());
  }

  /** Then removes the table for good, for the next round. */
  private void assertRecovered(Table table, Set<String> files, String when) {
    assertThat(objects(table)).as(when).isEqualTo(files);
    assertThat(other.load("s.t").uuid()).as(when).isEqualTo(table.uuid());
    assertThat(service.namespaceProperties("s")).as(when).containsOnlyKeys("location");
    other.drop("s.t");
    STORAGE.erase(table.location());
  }
}
