package dev.lakerail.guard.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.guard.FakeLake;
import dev.lakerail.guard.Fault;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.junit.jupiter.api.Test;

/** DESCRIBE HISTORY IN, REVERT APPLICATION and RESTORE NAMESPACE. */
class ManyTablesTest {
  /** The application that the fake's own drops come from. */
  private static final String BAD = FakeLake.ENGINE.applicationId();

  private final FakeLake lake = FakeLake.withTwoTables();
  private final Orders appended = new Orders(lake, "s.appended");
  private final Orders emptied = new Orders(lake, "o.emptied");
  private final Orders dropped = new Orders(lake, "s.dropped");
  private final List<Orders> all = List.of(appended, emptied, dropped);
  private final Set<TableIdentifier> invalidated = ConcurrentHashMap.newKeySet();
  private final Instant before;

  ManyTablesTest() {
    all.forEach(table -> table.append("a"));
    before = appended.now().time;
    all.forEach(table -> table.summary = Map.of("spark.app.id", BAD));
    appended.append("x");
    emptied.delete("a");
    dropped.append("x");
    lake.drop("s.dropped");
    all.forEach(table -> table.summary = Map.of("spark.app.id", "good"));
    appended.append("b");
    emptied.append("b");
    lake.forgetCalls();
  }

  @Test
  void historyListsWhatChangedNewestFirst() {
    lake.create("s.made");

    List<List<Object>> rows = lake.guard.historyIn(Namespace.empty(), before);

    assertThat(rows)
        .extracting(row -> row.get(0) + " " + row.get(3) + " " + row.get(6))
        .containsExactly(
            "lake.s.dropped drop app-1",
            "lake.s.made create null",
            "lake.o.emptied append good",
            "lake.s.appended append good",
            "lake.o.emptied delete app-1",
            "lake.s.appended append app-1");
    assertThat(lake.calls.named("load ")).hasSize(5);
    assertThatThrownBy(() -> lake.guard.historyIn(Namespace.of("typo"), before))
        .isInstanceOf(NoSuchNamespaceException.class);
    assertThat(lake.calls.changes()).isEmpty();
  }

  @Test
  void jobIsUndoneInEveryTableAndOthersKeepTheirWork() {
    List<String> verdicts =
        List.of("lake.o.emptied revert", "lake.s.appended revert", "lake.s.dropped undrop");
    assertThat(verdicts(revert(BAD, false, true))).isEqualTo(verdicts);
    assertThat(lake.calls.changes()).isEmpty();
    lake.forgetCalls();

    assertThat(verdicts(revert(BAD, false, false))).isEqualTo(verdicts);

    assertThat(appended.rows()).containsExactly("a", "b");
    assertThat(emptied.rows()).containsExactly("a", "b");
    assertThat(dropped.rows()).containsExactly("a");
    assertThat(lake.calls.named("load s.t ", "load o.emptied", "commit o.emptied")).hasSize(4);
    assertThat(invalidated).hasSize(3);
    assertThat(verdicts(revert(BAD, false, false)))
        .hasSize(3)
        .allMatch(row -> row.endsWith("skip"));
  }

  @Test
  void oneRefusalChangesNothingUnlessItIsSkipped() {
    emptied.delete("b");

    assertThatThrownBy(() -> revert(BAD, false, false))
        .hasMessageContainingAll(
            "1 table can't be undone", "SKIP REFUSED", "\nlake.o.emptied: ", "VERSION AS OF");
    assertThat(lake.calls.changes()).isEmpty();

    assertThat(verdicts(revert(BAD, true, false)))
        .containsExactly("lake.o.emptied skip", "lake.s.appended revert", "lake.s.dropped undrop");
    assertThat(emptied.rows()).isEmpty();
  }

  @Test
  void tableThatCannotBeReadIsRefusedAndListed() {
    Fault.DENIED.injectAt(lake.calls, "load o.other");

    assertThatThrownBy(() -> revert(BAD, false, false))
        .hasMessageContaining("lake.o.other can't be read");
    assertThat(lake.guard.historyIn(Namespace.empty(), before).get(0))
        .contains("lake.o.other", "unknown");
    assertThat(lake.calls.changes()).isEmpty();
  }

  @Test
  void failureHalfWayNamesWhatIsDoneAndTheSameStatementFinishes() {
    Fault.UNAVAILABLE.injectAt(lake.calls, "commit o.emptied");

    assertThatThrownBy(() -> revert(BAD, false, false))
        .hasMessageContainingAll(
            "These are done: lake.s.appended, lake.s.dropped.", "\nlake.o.emptied: outage");

    lake.forgetCalls();
    assertThat(verdicts(revert(BAD, false, false)))
        .containsExactly("lake.o.emptied revert", "lake.s.appended skip", "lake.s.dropped skip");
  }

  @Test
  void cancellationSaysHowFarItCame() {
    assertThat(
            Fault.CANCELLED.strike(
                lake.calls, "commit o.emptied (1)", () -> revert(BAD, false, false)))
        .hasMessageContainingAll("CANCELLED", "The same statement finishes the work.");
    assertThat(lake.isLive("s.dropped")).isFalse();
  }

  @Test
  void droppedTableStaysWhereItsNameIsInUseOrTheCallerMayNotRegister() {
    String undrop = "UNDROP TABLE " + lake.records().get(0).nameIn(FakeLake.NAMES);
    Fault.DENIED.injectAt(lake.calls, "register ");
    assertThat(revert(BAD, false, false).get(2))
        .contains("skip")
        .last()
        .asString()
        .contains("admin", undrop);

    lake.create("s.dropped");
    assertThat(revert(BAD, false, false).get(2))
        .contains("skip")
        .last()
        .asString()
        .contains("DROP TABLE lake.s.dropped,", undrop);
  }

  @Test
  void sinceLimitsTheJobAndAnUnknownIdListsTheRecentOnes() {
    Instant since = appended.now().time;
    appended.append("c");

    lake.guard.revertApplication(
        new Job("good", since), Namespace.of("s"), false, false, invalidated::add);

    assertThat(appended.rows()).containsExactly("a", "b", "x");
    assertThatThrownBy(() -> revert("god", false, false))
        .hasMessageContainingAll("NOT_IN_HISTORY", "'good' at ", "'app-1' at ");
  }

  @Test
  void namespaceIsRestoredWithItsDroppedTablesAndKeepsThoseMadeSince() {
    lake.create("s.made", "a");
    lake.create("s.scratch", "a");
    lake.drop("s.scratch");

    List<List<Object>> rows =
        lake.guard.restoreNamespace(Namespace.of("s"), before, false, false, invalidated::add);

    assertThat(rows)
        .extracting(row -> row.get(1))
        .containsExactly("restore", "undrop", "skip", "skip", "skip");
    assertThat(rows.get(2).get(6)).asString().contains("made since", "DROP TABLE lake.s.made");
    assertThat(appended.rows()).containsExactly("a");
    assertThat(dropped.rows()).containsExactly("a");
    assertThat(emptied.rows()).containsExactly("b");
    assertThat(lake.isLive("s.scratch")).isFalse();
  }

  private List<List<Object>> revert(String application, boolean skipRefused, boolean dryRun) {
    return lake.guard.revertApplication(
        new Job(application, null), Namespace.empty(), skipRefused, dryRun, invalidated::add);
  }

  private static List<String> verdicts(List<List<Object>> rows) {
    return Lists.transform(rows, row -> row.get(0) + " " + row.get(1));
  }
}
