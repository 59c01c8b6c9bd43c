package dev.lakerail.spark.sql;

import static dev.lakerail.guard.rules.PurgeOption.DRY_RUN;
import static dev.lakerail.guard.rules.PurgeOption.KEEP_SHARED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.lakerail.connect.LakerailException;
import dev.lakerail.spark.sql.HistoryStatements.Clause;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal$;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class GrammarTest {
  private static final List<String> T = List.of("s", "t");
  private static final List<String> S = List.of("s");
  private static final List<String> NO_NAMESPACE = List.of();
  private static final Duration MONTH = Duration.ofDays(30);

  private final FakeSession session = new FakeSession();

  static Stream<Arguments> forms() {
    return Stream.of(
        arguments(
            "drop table s.t purge dry run;", new DropStatements.Purge(T, Set.of(DRY_RUN), false)),
        arguments(
            "/* a /* nested */ comment */ DROP -- why\r\n"
                + " TABLE\tIF EXISTS `lake` . `s`.`t`\r\n"
                + "PURGE DRY RUN KEEP SHARED ;; ",
            new DropStatements.Purge(
                List.of("lake", "s", "t"), Set.of(DRY_RUN, KEEP_SHARED), true)),
        arguments(
            "DROP TABLE purge PURGE KEEP SHARED -- done",
            new DropStatements.Purge(List.of("purge"), Set.of(KEEP_SHARED), false)),
        arguments(
            "DROP TABLE IDENTIFIER('s' || '.t') PURGE DRY RUN",
            new DropStatements.Purge(T, Set.of(DRY_RUN), false)),
        arguments("SHOW TABLES DROPPED", new DropStatements.ShowDropped(NO_NAMESPACE, null)),
        arguments("SHOW TABLES DROPPED FROM s", new DropStatements.ShowDropped(S, null)),
        arguments(
            "SHOW TABLES DROPPED LIKE 'a*'", new DropStatements.ShowDropped(NO_NAMESPACE, "a*")),
        arguments("SHOW TABLES DROPPED IN s LIKE 'a|b'", new DropStatements.ShowDropped(S, "a|b")),
        arguments(
            "SHOW TABLES DROPPED FROM `storage`",
            new DropStatements.ShowDropped(List.of("storage"), null)),
        arguments(
            "SHOW TABLES DROPPED FROM storage.s",
            new DropStatements.ShowDropped(List.of("storage", "s"), null)),
        arguments(
            "SHOW TABLES DROPPED FROM storage",
            new RecoveryStatements.ShowDroppedFromStorage(NO_NAMESPACE, null)),
        arguments(
            "SHOW TABLES DROPPED FROM STORAGE IN s LIKE 't*'",
            new RecoveryStatements.ShowDroppedFromStorage(S, "t*")),
        arguments("UNDROP TABLE s.t", new DropStatements.Undrop(T, null, null)),
        arguments(
            "UNDROP TABLE s.t WITH ID ' a1 ' AS `u``v`",
            new DropStatements.Undrop(T, "a1", List.of("u`v"))),
        arguments(
            "UNDROP TABLE s.t FROM STORAGE",
            new RecoveryStatements.UndropFromStorage(T, null, null, false)),
        arguments(
            "UNDROP TABLE s.t FROM STORAGE WITH ID 'a1' AS s DRY RUN",
            new RecoveryStatements.UndropFromStorage(T, "a1", S, true)),
        arguments("PURGE DROPPED TABLES", new DropStatements.Sweep(NO_NAMESPACE, null, Set.of())),
        arguments(
            "PURGE DROPPED TABLES IN s OLDER THAN '30d' DRY RUN",
            new DropStatements.Sweep(S, MONTH, Set.of(DRY_RUN))),
        arguments("PURGE DROPPED TABLE s.t", new DropStatements.PurgeDropped(T, null, Set.of())),
        arguments(
            "PURGE DROPPED TABLE s.t WITH ID 'a1' KEEP SHARED DRY RUN",
            new DropStatements.PurgeDropped(T, "a1", Set.of(KEEP_SHARED, DRY_RUN))),
        arguments(
            "VACUUM CATALOG lake",
            new VacuumStatements.VacuumCatalog("lake", NO_NAMESPACE, null, false)),
        arguments(
            "VACUUM CATALOG lake IN s RETAIN '30d' DRY RUN",
            new VacuumStatements.VacuumCatalog("lake", S, MONTH, true)),
        arguments(
            "VACUUM CATALOG lake RETAIN 720 HOURS",
            new VacuumStatements.VacuumCatalog("lake", NO_NAMESPACE, MONTH, false)),
        arguments("VACUUM TABLE s.t", new VacuumStatements.VacuumTable(T, null, false)),
        arguments(
            "vacuum table s.t retain 30 days dry run",
            new VacuumStatements.VacuumTable(T, MONTH, true)),
        arguments(
            "VACUUM TABLE retain RETAIN '0s'",
            new VacuumStatements.VacuumTable(List.of("retain"), Duration.ZERO, false)),
        arguments("AUDIT CATALOG lake", new CatalogStatements.AuditCatalog("lake", NO_NAMESPACE)),
        arguments("AUDIT CATALOG lake IN s", new CatalogStatements.AuditCatalog("lake", S)),
        arguments("DESC CATALOG lake", new CatalogStatements.DescribeCatalog("lake")),
        arguments("CHECK CATALOG `lake`", new CatalogStatements.CheckCatalog("lake")));
  }

  static Stream<Arguments> historyForms() {
    return Stream.of(
        arguments("DESCRIBE HISTORY s.t", new HistoryStatements.DescribeHistory(T, Long.MAX_VALUE)),
        arguments("DESCRIBE HISTORY s.t LIMIT 1", new HistoryStatements.DescribeHistory(T, 1)),
        arguments(
            "VACUUM s.t RETAIN 720 HOURS DRY RUN",
            new VacuumStatements.VacuumTable(T, MONTH, true)),
        arguments(
            "RESTORE s.t VERSION AS OF 7 FROM STORAGE SCHEMA ONLY DRY RUN",
            new HistoryStatements.RestoreToVersion(
                T, "7", Set.of(Clause.SCHEMA_ONLY, Clause.FROM_STORAGE, Clause.DRY_RUN))),
        arguments(
            "DESC HISTORY delta.t",
            new HistoryStatements.DescribeHistory(List.of("delta", "t"), Long.MAX_VALUE)),
        arguments(
            "RESTORE TABLE s.t TO TIMESTAMP AS OF '2026-01-02 03:04'",
            new HistoryStatements.RestoreToTimestamp(T, "2026-01-02 03:04", Set.of())),
        arguments(
            "RESTORE s.t TIMESTAMP AS OF 'noon' DRY RUN",
            new HistoryStatements.RestoreToTimestamp(T, "noon", Set.of(Clause.DRY_RUN))),
        arguments(
            "RESTORE TABLE s.t TO VERSION AS OF 9223372036854775807",
            new HistoryStatements.RestoreToVersion(T, "9223372036854775807", Set.of())),
        arguments(
            "RESTORE s.t VERSION AS OF -7 DRY RUN",
            new HistoryStatements.RestoreToVersion(T, "-7", Set.of(Clause.DRY_RUN))),
        arguments(
            "RESTORE `to` TO VERSION AS OF 'audit'",
            new HistoryStatements.RestoreToVersion(List.of("to"), "audit", Set.of())),
        arguments(
            "RESTORE TABLE s.t FROM STORAGE",
            new RecoveryStatements.RestoreFromStorage(T, false, false)),
        arguments(
            "RESTORE s.t FROM STORAGE SKIP MISSING DRY RUN",
            new RecoveryStatements.RestoreFromStorage(T, true, true)),
        arguments(
            "REVERT TABLE s.t VERSION 7 DRY RUN", new HistoryStatements.RevertTable(T, 7, true)),
        arguments(
            "REVERT application VERSION '7'",
            new HistoryStatements.RevertTable(List.of("application"), 7, false)),
        arguments(
            "REVERT APPLICATION 'a'",
            new ScopeStatements.RevertApplication("a", NO_NAMESPACE, null, Set.of())),
        arguments(
            "REVERT APPLICATION ' a' IN s SINCE 'noon' SKIP REFUSED DRY RUN",
            new ScopeStatements.RevertApplication(
                "a", S, "noon", Set.of(Clause.SKIP_REFUSED, Clause.DRY_RUN))),
        arguments(
            "RESTORE DATABASE s TO TIMESTAMP AS OF 'noon' SKIP REFUSED",
            new ScopeStatements.RestoreNamespace(S, "noon", Set.of(Clause.SKIP_REFUSED))),
        arguments(
            "RESTORE schema TO TIMESTAMP AS OF 'noon'",
            new HistoryStatements.RestoreToTimestamp(List.of("schema"), "noon", Set.of())),
        arguments(
            "DESCRIBE HISTORY IN s SINCE 'noon' LIMIT 5",
            new ScopeStatements.DescribeHistoryIn(S, "noon", 5)));
  }

  @ParameterizedTest
  @MethodSource({"forms", "historyForms"})
  void eachFormGivesItsValue(String sql, Statement expected) {
    assertParsed(sql, Parameters.NONE, expected);
  }

  @ParameterizedTest
  @MethodSource({"forms", "historyForms"})
  void eachFormHasColumns(String sql) {
    assertThat(StructType.fromDDL(parse(sql).orElseThrow().columns).fieldNames()).isNotEmpty();
  }

  @ParameterizedTest
  @MethodSource({"forms", "historyForms"})
  void onlyReportsAndDryRunsAreReadOnly(String sql) {
    assertThat(parse(sql).orElseThrow().readOnly)
        .isEqualTo(sql.matches("(?is)(SHOW|DESC|AUDIT|CHECK).*|.*DRY RUN.*"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "DROP TABLE s.t PURGE DRY | expected RUN, but found the end",
        "DROP TABLE s.t PURGE KEEP | expected KEEP SHARED",
        "DROP TABLE s.t PURGE KEEP SHARED DRYRUN | expected the end, but found DRYRUN",
        "DROP TABLE s.t PURGE KEEP SHARED /* DRY RUN | expected the end",
        "UNDROP s.t | expected TABLE",
        "UNDROP TABLE s.t WITH ID 12 | a string in single quotes",
        "UNDROP TABLE s.t DRY RUN | expected the end, but found DRY",
        "UNDROP TABLE s.t FROM TRASH | expected STORAGE",
        "UNDROP TABLE :name | write IDENTIFIER(:name)",
        "UNDROP TABLE 's.t' | expected a name, but found 's.t'",
        "UNDROP TABLE IDENTIFIER('s.t' | expected )",
        "UNDROP TABLE s.t WITH ID : | the name of a parameter",
        "PURGE DROPPED s.t | expected TABLE",
        "PURGE DROPPED TABLES OLDER THAN '30' | with a unit",
        "PURGE DROPPED TABLES s | expected the end, but found s",
        "SHOW TABLES DROPPED LIKE t | expected a pattern",
        "CHECK CATALOG lake.s | one part",
        "VACUUM CATALOG lake.s | one part",
        "VACUUM TABLE s.t RETAIN 30 | with a unit",
        "VACUUM TABLE s.t RETAIN 30 WEEKS | with a unit",
        "VACUUM TABLE s.t RETAIN -1 DAYS | expected a length of time",
        "VACUUM TABLE s.t RETAIN 0.5 HOURS | expected a length of time",
        "VACUUM TABLE s.t RETAIN '30d' HOURS | with a unit",
        "VACUUM TABLE s.t RETAIN '6m' | minutes or months",
        "PURGE DROPPED TABLES OLDER THAN '12m' | minutes or months",
        "PURGE DROPPED TABLES OLDER THAN '9999999d' | up to 36500d",
        "VACUUM CATALOG lake RETAIN 36501 DAYS | up to 36500d",
        "VACUUM TABLE s.t DRY | expected RUN",
        "VACUUM TABLE s.t DRYRUN | expected the end, but found DRYRUN",
        "DESCRIBE HISTORY s.t LIMIT -1 | expected a number of rows",
        "RESTORE s.t VERSION AS OF 1 SCHEMA | expected ONLY",
        "REVERT TABLE s.t TO VERSION 7 | expected VERSION",
        "REVERT TABLE s.t VERSION 'audit' | expected a snapshot id",
        "RESTORE NAMESPACE s TO VERSION AS OF 7 | expected TIMESTAMP AS OF",
        "DESCRIBE HISTORY IN lake | expected SINCE",
        "RESTORE TABLE s.t | expected TO TIMESTAMP AS OF",
        "RESTORE TABLE s.t TO FROM STORAGE | expected TO TIMESTAMP AS OF",
        "RESTORE TABLE s.t TO TIMESTAMP AS OF 2026 | expected a timestamp",
        "RESTORE TABLE s.t TO VERSION AS OF audit | tag or branch",
        "RESTORE TABLE s.t TO VERSION AS OF - 'a' | expected a snapshot id"
      })
  void malformedStatementNamesItsFault(String sql, String fault) {
    assertInvalid(sql, Parameters.NONE, fault);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "DROP TABLE %s PURGE DRY RUN",
        "DROP TABLE IF EXISTS %s PURGE KEEP SHARED",
        "SHOW TABLES DROPPED IN %s",
        "SHOW TABLES DROPPED IN %s LIKE 'a'",
        "SHOW TABLES DROPPED FROM STORAGE IN %s",
        "UNDROP TABLE %s",
        "UNDROP TABLE %s WITH ID 'a'",
        "UNDROP TABLE %s FROM STORAGE",
        "UNDROP TABLE s.t AS %s",
        "UNDROP TABLE s.t FROM STORAGE AS %s DRY RUN",
        "PURGE DROPPED TABLES IN %s",
        "PURGE DROPPED TABLES IN %s OLDER THAN '0'",
        "PURGE DROPPED TABLE %s KEEP SHARED",
        "VACUUM CATALOG %s",
        "VACUUM CATALOG lake IN %s",
        "VACUUM CATALOG lake IN %s RETAIN 30 DAYS",
        "VACUUM TABLE %s DRY RUN",
        "RESTORE TABLE %s TO VERSION AS OF 1",
        "RESTORE %s TO TIMESTAMP AS OF '2026'",
        "RESTORE %s FROM STORAGE",
        "AUDIT CATALOG lake IN %s",
        "CHECK CATALOG %s"
      })
  void emptyNameIsAnErrorEverywhere(String template) {
    for (String name :
        List.of(
            "",
            "``",
            "` `",
            "s.",
            "s.``",
            "``.t",
            "IDENTIFIER('')",
            "IDENTIFIER('s.')",
            "IDENTIFIER('lake' || '')")) {
      assertInvalid(String.format(template, name), Parameters.NONE, "name");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "UNDROP TABLE s.t WITH ID ''",
        "UNDROP TABLE s.t FROM STORAGE WITH ID ' '",
        "PURGE DROPPED TABLE s.t WITH ID ''",
        "PURGE DROPPED TABLES OLDER THAN ''",
        "SHOW TABLES DROPPED LIKE ''",
        "VACUUM TABLE s.t RETAIN ''",
        "RESTORE s.t TO VERSION AS OF ''",
        "RESTORE s.t TO TIMESTAMP AS OF ''",
        "DESCRIBE HISTORY s.``",
        "DESCRIBE CATALOG ``"
      })
  void emptyValueIsAnError(String sql) {
    assertInvalid(sql, Parameters.NONE, "empty");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "SELECT 'UNDROP TABLE t'",
        "DROP TABLE s.t",
        "DROP TABLE s.t PURGE",
        "DROP TABLE IDENTIFIER(concat(:a, lower('.T'))) PURGE",
        "DROP TABLE s.t DRY RUN",
        "DROP TABLE s.t PURGE DRYRUN",
        "DROP TABLE s.t KEEP SHARED",
        "SHOW TABLES IN dropped",
        "DESCRIBE catalog",
        "DESCRIBE catalog.t",
        "DESCRIBE history",
        "DESCRIBE history.t id",
        "DESCRIBE history PARTITION (day = 1)",
        "DESCRIBE history AS JSON",
        "DESCRIBE TABLE history id",
        "DESCRIBE HISTORY other.s.t LIMIT 1",
        "DESCRIBE HISTORY '/data/events'",
        "DESCRIBE HISTORY delta.`gs://bucket/events`",
        "VACUUM other.s.t RETAIN 0.5 HOURS DRY RUN",
        "VACUUM TABLE other.s.t",
        "REVERT TABLE other.s.t VERSION 1",
        "VACUUM '/data/events' LITE",
        "VACUUM delta.`/data/events`",
        "RESTORE TABLE other.s.t TO VERSION AS OF :version",
        "RESTORE delta.`/data/events` TIMESTAMP AS OF '2026-01-01'"
      })
  void otherSqlIsLeftForTheNextParser(String sql) {
    assertThat(parse(sql)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "VACUUM s.t",
        "VACUUM catalog.t",
        "VACUUM catalog",
        "VACUUM catalog RETAIN 168 HOURS",
        "VACUUM catalog DRY RUN",
        "VACUUM catalog LITE",
        "RESTORE t TO VERSION AS OF 1",
        "DESCRIBE HISTORY s.t"
      })
  void shortNameIsDeltasWhileAnotherCatalogIsCurrent(String sql) {
    session.lakerailIsCurrent = false;
    session.columns.put("catalog", Set.of("id"));

    assertThat(parse(sql)).isEmpty();
    assertThat(parse("VACUUM CATALOG lake")).isPresent();
    assertThat(parse("VACUUM TABLE lake.s.t")).isPresent();
  }

  @Test
  void columnsOfTablesNamedHistoryAndCatalogAreSparks() {
    assertThat(parse("DESCRIBE history id")).isPresent();
    assertThat(parse("DESCRIBE catalog id")).isPresent();

    session.columns.put("history", Set.of("id"));
    session.columns.put("catalog", Set.of("id"));

    assertThat(parse("DESCRIBE history id")).isEmpty();
    assertThat(parse("DESCRIBE history id.field")).isEmpty();
    assertThat(parse("DESCRIBE catalog id")).isEmpty();
    assertThat(parse("DESCRIBE HISTORY orders")).isPresent();
    assertThat(parse("DESCRIBE CATALOG lake")).isPresent();
  }

  @Test
  void markersTakeTheirValuesByNameOrPosition() {
    Statement undrop = new DropStatements.Undrop(T, "a' AS x --", List.of("u v"));

    assertParsed(
        "UNDROP TABLE IDENTIFIER(:table) WITH ID :id AS IDENTIFIER(:as)",
        new Parameters(
            Map.of("table", literal("s.t"), "id", literal("a' AS x --"), "as", literal("`u v`")),
            List.of()),
        undrop);
    assertParsed(
        "UNDROP TABLE /* ? */ IDENTIFIER(?) WITH ID ? AS IDENTIFIER(?)",
        values("s.t", "a' AS x --", "`u v`"),
        undrop);
  }

  @Test
  void markersTakeTypedValues() {
    Statement vacuum = new VacuumStatements.VacuumTable(T, MONTH, false);
    assertParsed("VACUUM TABLE s.t RETAIN ?", values("30d"), vacuum);
    assertParsed("VACUUM TABLE s.t RETAIN ?", values(MONTH), vacuum);
    assertParsed("VACUUM TABLE s.t RETAIN ? DAYS", values(30), vacuum);
    assertParsed(
        "RESTORE s.t VERSION AS OF ?",
        values(-7L),
        new HistoryStatements.RestoreToVersion(T, "-7", Set.of()));
    for (Object time :
        List.of(
            Instant.parse("2026-01-02T03:04:05.000006Z"),
            LocalDateTime.of(2026, 1, 2, 3, 4, 5),
            LocalDate.of(2026, 1, 2))) {
      assertParsed(
          "RESTORE s.t TIMESTAMP AS OF ?",
          values(time),
          new HistoryStatements.RestoreToTimestamp(T, time.toString(), Set.of()));
    }
  }

  @Test
  void badValueOfAMarkerIsAnError() {
    String sweep = "PURGE DROPPED TABLES IN IDENTIFIER(?) OLDER THAN ?";
    assertInvalid(sweep, values("", "1d"), "empty");
    assertInvalid(sweep, values(null, "1d"), "Parameter number 1 is NULL");
    assertInvalid(sweep, values("s OLDER THAN '0'", "1d"), "expected a name");
    assertInvalid(sweep, values("s", 30), "with a unit");
    assertInvalid(sweep, values("s", 1.5), "Parameter number 2 is 1.5");
    assertInvalid(sweep, values("s", Duration.ofMillis(500)), "with a unit");
    assertInvalid(sweep, values("s", Duration.ofDays(-1)), "with a unit");
  }

  @Test
  void markerWithoutAValueIsNeverLeftOut() {
    assertThatThrownBy(() -> parse("PURGE DROPPED TABLES IN IDENTIFIER(:namespace)"))
        .isInstanceOf(Parameters.UnboundException.class);
    assertThatThrownBy(
            () -> Grammar.parse("VACUUM TABLE IDENTIFIER(?) RETAIN ?", values("s.t"), session))
        .isInstanceOf(Parameters.UnboundException.class);
  }

  private Optional<Statement> parse(String sql) {
    return Grammar.parse(sql, Parameters.NONE, session);
  }

  private void assertParsed(String sql, Parameters parameters, Statement expected) {
    assertThat(Grammar.parse(sql, parameters, session).orElseThrow())
        .isInstanceOf(expected.getClass())
        .usingRecursiveComparison()
        .isEqualTo(expected);
  }

  private void assertInvalid(String sql, Parameters parameters, String fault) {
    assertThatThrownBy(() -> Grammar.parse(sql, parameters, session), "%s", sql)
        .isInstanceOf(LakerailException.class)
        .hasMessageStartingWith("[LAKERAIL_INVALID_STATEMENT]")
        .message()
        .satisfies(message -> assertThat(message.split("Its form is")[0]).contains(fault));
  }

  private static Expression literal(Object value) {
    return Literal$.MODULE$.apply(value);
  }

  private static Parameters values(Object... values) {
    return new Parameters(
        Map.of(), Stream.of(values).map(GrammarTest::literal).collect(Collectors.toList()));
  }

  /** A session with the Lakerail catalog {@code lake} and another catalog, {@code other}. */
  private static final class FakeSession implements NameLookup {
    final Map<String, Set<String>> columns = new HashMap<>();

    boolean lakerailIsCurrent = true;

    @Override
    public boolean isCatalog(String name) {
      return Set.of("lake", "other").contains(name);
    }

    @Override
    public boolean isInLakerail(List<String> table) {
      return table.size() > 1 && isCatalog(table.get(0))
          ? table.get(0).equals("lake")
          : lakerailIsCurrent;
    }

    @Override
    public boolean tableExists(String table) {
      return columns.containsKey(table);
    }

    @Override
    public boolean hasColumn(String table, String column) {
      return columns.getOrDefault(table, Set.of()).contains(column);
    }
  }
}
