package dev.lakerail.spark.sql;

import dev.lakerail.config.Durations;
import dev.lakerail.guard.rules.PurgeOption;
import dev.lakerail.spark.sql.HistoryStatements.Clause;
import java.math.BigInteger;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Turns Lakerail's statements into values, and runs none of them. A rule returns null where the
 * words are a statement of Spark's or Delta's.
 */
final class Grammar {
  private final TokenCursor words;
  private final NameReader names;
  private final NameLookup session;

  private Grammar(TokenCursor words, NameLookup session) {
    this.words = words;
    this.names = new NameReader(words);
    this.session = session;
  }

  /**
   * Empty for all other SQL.
   *
   * @throws Parameters.UnboundException if it needs the value of a marker that has none
   */
  static Optional<Statement> parse(String sql, Parameters parameters, NameLookup session) {
    TokenCursor words = new TokenCursor(sql, parameters);
    Statement statement = new Grammar(words, session).statement();
    if (statement != null) {
      words.expectEnd();
    }
    return Optional.ofNullable(statement);
  }

  private @Nullable Statement statement() {
    if (words.accept("DROP", "TABLE")) {
      return purge();
    } else if (words.accept("SHOW", "TABLES", "DROPPED")) {
      return showDropped();
    } else if (words.accept("UNDROP")) {
      return undrop();
    } else if (words.accept("PURGE", "DROPPED")) {
      return words.accept("TABLES") ? sweep() : purgeDropped();
    } else if (words.accept("VACUUM")) {
      return vacuum();
    } else if (words.accept("RESTORE")) {
      return acceptNamespaceKeyword() ? restoreNamespace() : restore();
    } else if (words.accept("REVERT")) {
      return revert();
    } else if (words.accept("AUDIT", "CATALOG")) {
      words.useForm("AUDIT CATALOG name [IN namespace]");
      return new CatalogStatements.AuditCatalog(catalog(), namespace());
    } else if (words.accept("CHECK", "CATALOG")) {
      words.useForm("CHECK CATALOG name");
      return new CatalogStatements.CheckCatalog(catalog());
    } else if (words.accept("DESCRIBE") || words.accept("DESC")) {
      return describe();
    }
    return null;
  }

  /** Spark parses a purge that has neither option, and calls the catalog. */
  private @Nullable Statement purge() {
    boolean ifExists = words.accept("IF", "EXISTS");
    int name = words.position();
    names.skip();
    if (!words.at("PURGE", "DRY") && !words.at("PURGE", "KEEP")) {
      return null;
    }
    words.useForm("DROP TABLE [IF EXISTS] table PURGE [KEEP SHARED] [DRY RUN]");
    words.moveTo(name);
    List<String> table = names.read();
    words.expect("PURGE");
    return new DropStatements.Purge(table, options(), ifExists);
  }

  private Statement showDropped() {
    words.useForm("SHOW TABLES DROPPED [FROM STORAGE] [IN namespace] [LIKE 'pattern']");
    if (!words.at("FROM", "STORAGE", ".") && words.accept("FROM", "STORAGE")) {
      return new RecoveryStatements.ShowDroppedFromStorage(namespace(), pattern());
    }
    return new DropStatements.ShowDropped(namespace(), pattern());
  }

  private Statement undrop() {
    words.useForm(
        "UNDROP TABLE table [WITH ID 'id'] [AS table], or UNDROP TABLE table FROM STORAGE [WITH ID"
            + " 'id'] [AS table] [DRY RUN]");
    words.expect("TABLE");
    List<String> table = names.read();
    if (words.accept("FROM")) {
      words.expect("STORAGE");
      return new RecoveryStatements.UndropFromStorage(table, id(), newName(), dryRun());
    }
    return new DropStatements.Undrop(table, id(), newName());
  }

  private Statement sweep() {
    words.useForm("PURGE DROPPED TABLES [IN namespace] [OLDER THAN '30d'] [DRY RUN]");
    List<String> namespace = namespace();
    Duration olderThan = words.accept("OLDER", "THAN") ? duration() : null;
    return new DropStatements.Sweep(
        namespace, olderThan, dryRun() ? Set.of(PurgeOption.DRY_RUN) : Set.of());
  }

  private Statement purgeDropped() {
    words.useForm("PURGE DROPPED TABLE table [WITH ID 'id'] [KEEP SHARED] [DRY RUN]");
    words.expect("TABLE");
    return new DropStatements.PurgeDropped(names.read(), id(), options());
  }

  /** Delta's form is {@code VACUUM table}, and its table may be named catalog. */
  private @Nullable Statement vacuum() {
    words.useForm(
        "VACUUM CATALOG name [IN namespace] [RETAIN '30d'] [DRY RUN], or VACUUM [TABLE] table"
            + " [RETAIN '30d'] [DRY RUN]");
    if (acceptKeyword("CATALOG")) {
      boolean deltaForm =
          names.isMissing() || words.at("LITE") || words.at("FULL") || words.at("USING");
      return deltaForm
              && !session.isInLakerail(List.of("catalog"))
              && session.tableExists("catalog")
          ? null
          : new VacuumStatements.VacuumCatalog(catalog(), namespace(), retain(), dryRun());
    }
    acceptKeyword("TABLE");
    List<String> table = lakerailTable();
    return table == null ? null : new VacuumStatements.VacuumTable(table, retain(), dryRun());
  }

  private @Nullable Statement restore() {
    words.useForm(
        "RESTORE TABLE table {TO TIMESTAMP AS OF 'timestamp' | TO VERSION AS OF snapshot_id | TO"
            + " VERSION AS OF 'tag or branch'} [SCHEMA ONLY] [FROM STORAGE] [DRY RUN], or RESTORE"
            + " TABLE table FROM STORAGE [SKIP MISSING] [DRY RUN]");
    acceptKeyword("TABLE");
    List<String> table = lakerailTable();
    if (table == null) {
      return null;
    } else if (words.accept("FROM", "STORAGE")) {
      return new RecoveryStatements.RestoreFromStorage(
          table, words.accept("SKIP", "MISSING"), dryRun());
    }
    words.accept("TO");
    if (words.accept("TIMESTAMP", "AS", "OF")) {
      return new HistoryStatements.RestoreToTimestamp(
          table, words.string("a timestamp"), restoreClauses());
    } else if (words.accept("VERSION", "AS", "OF")) {
      return new HistoryStatements.RestoreToVersion(table, version(), restoreClauses());
    }
    throw words.unexpected("TO TIMESTAMP AS OF, TO VERSION AS OF or FROM STORAGE");
  }

  /** A table may have one of these names. */
  private boolean acceptNamespaceKeyword() {
    int start = words.position();
    boolean found =
        (acceptKeyword("NAMESPACE") || acceptKeyword("SCHEMA") || acceptKeyword("DATABASE"))
            && !words.at("TO", "TIMESTAMP")
            && !words.at("TO", "VERSION")
            && !words.at("TIMESTAMP", "AS")
            && !words.at("VERSION", "AS")
            && !words.at("FROM", "STORAGE");
    if (!found) {
      words.moveTo(start);
    }
    return found;
  }

  private Statement restoreNamespace() {
    words.useForm(
        "RESTORE NAMESPACE namespace TO TIMESTAMP AS OF 'timestamp' [SKIP REFUSED] [DRY RUN]");
    List<String> namespace = names.read();
    words.accept("TO");
    words.expect("TIMESTAMP", "AS", "OF");
    return new ScopeStatements.RestoreNamespace(
        namespace, words.string("a timestamp"), scopeClauses());
  }

  private @Nullable Statement revert() {
    words.useForm(
        "REVERT TABLE table VERSION snapshot_id [DRY RUN], or REVERT APPLICATION 'id' [IN"
            + " catalog[.namespace]] [SINCE 'timestamp'] [SKIP REFUSED] [DRY RUN]");
    if (!words.at("APPLICATION", "VERSION") && acceptKeyword("APPLICATION")) {
      String id = words.string("an application id").strip();
      List<String> scope = namespace();
      String since = words.accept("SINCE") ? words.string("a timestamp") : null;
      return new ScopeStatements.RevertApplication(id, scope, since, scopeClauses());
    }
    acceptKeyword("TABLE");
    List<String> table = lakerailTable();
    if (table == null) {
      return null;
    }
    // TO is not accepted: "to version" would read as a RESTORE, which keeps that commit.
    words.expect("VERSION");
    String version = version();
    try {
      return new HistoryStatements.RevertTable(table, Long.parseLong(version.strip()), dryRun());
    } catch (NumberFormatException e) {
      throw words.invalid("expected a snapshot id, but found " + version);
    }
  }

  private Set<Clause> scopeClauses() {
    Set<Clause> clauses = EnumSet.noneOf(Clause.class);
    if (words.accept("SKIP")) {
      words.expect("REFUSED");
      clauses.add(Clause.SKIP_REFUSED);
    }
    if (dryRun()) {
      clauses.add(Clause.DRY_RUN);
    }
    return clauses;
  }

  /** To Spark these describe a table named catalog or history, or a column of it. */
  private @Nullable Statement describe() {
    boolean catalog = acceptKeyword("CATALOG");
    if (!catalog && !acceptKeyword("HISTORY")) {
      return null;
    } else if (words.atEnd() || words.at("PARTITION", "(") || words.at("AS", "JSON")) {
      return null;
    }
    if (catalog) {
      return describeCatalog();
    }
    int start = words.position();
    if (acceptKeyword("IN") && !words.atEnd() && !words.at("LIMIT")) {
      words.useForm("DESCRIBE HISTORY IN catalog[.namespace] SINCE 'timestamp' [LIMIT n]");
      List<String> scope = names.read();
      words.expect("SINCE");
      return new ScopeStatements.DescribeHistoryIn(scope, words.string("a timestamp"), limit());
    }
    words.moveTo(start);
    return describeHistory();
  }

  private @Nullable Statement describeCatalog() {
    words.useForm("DESCRIBE CATALOG name");
    List<String> name = names.read();
    return !session.isCatalog(name.get(0)) && session.tableExists("catalog")
        ? null
        : new CatalogStatements.DescribeCatalog(onePart(name));
  }

  private @Nullable Statement describeHistory() {
    words.useForm("DESCRIBE HISTORY table [LIMIT n]");
    List<String> name = lakerailTable();
    if (name == null) {
      return null;
    }
    boolean hasCatalog = name.size() > 1 && session.isCatalog(name.get(0));
    return !hasCatalog && session.hasColumn("history", name.get(0))
        ? null
        : new HistoryStatements.DescribeHistory(name, limit());
  }

  /** A word before a dot is part of a name, and no keyword. */
  private boolean acceptKeyword(String keyword) {
    return !words.at(keyword, ".") && words.accept(keyword);
  }

  /** Null for a path, and for a table of any other catalog. */
  private @Nullable List<String> lakerailTable() {
    if (names.atPath()) {
      return null;
    }
    List<String> table = names.read();
    return session.isInLakerail(table) ? table : null;
  }

  private String catalog() {
    return onePart(names.read());
  }

  private String onePart(List<String> name) {
    if (name.size() > 1) {
      throw words.invalid("a catalog's name has one part");
    }
    return name.get(0);
  }

  private List<String> namespace() {
    return words.accept("IN") || words.accept("FROM") ? names.read() : List.of();
  }

  private @Nullable List<String> newName() {
    return words.accept("AS") ? names.read() : null;
  }

  private @Nullable String pattern() {
    return words.accept("LIKE") ? words.string("a pattern") : null;
  }

  private @Nullable String id() {
    return words.accept("WITH", "ID") ? words.string("an id").strip() : null;
  }

  private String version() {
    String sign = words.accept("-") ? "-" : "";
    if (words.atWholeNumber()) {
      return sign + words.take();
    } else if (!sign.isEmpty()) {
      throw words.unexpected("a snapshot id");
    }
    return words.string("a snapshot id, or else a tag or branch");
  }

  private Set<Clause> restoreClauses() {
    Set<Clause> clauses = EnumSet.noneOf(Clause.class);
    while (words.at("SCHEMA") || words.at("FROM")) {
      if (words.accept("SCHEMA")) {
        words.expect("ONLY");
        clauses.add(Clause.SCHEMA_ONLY);
      } else {
        words.expect("FROM", "STORAGE");
        clauses.add(Clause.FROM_STORAGE);
      }
    }
    if (dryRun()) {
      clauses.add(Clause.DRY_RUN);
    }
    return clauses;
  }

  private long limit() {
    if (!words.accept("LIMIT")) {
      return Long.MAX_VALUE;
    } else if (!words.atWholeNumber()) {
      throw words.unexpected("a number of rows");
    }
    return new BigInteger(words.take()).min(BigInteger.valueOf(Long.MAX_VALUE)).longValue();
  }

  private @Nullable Duration retain() {
    return words.accept("RETAIN") ? duration() : null;
  }

  /** {@code '30d'}, or a number and its unit, as Delta's users type it. */
  private Duration duration() {
    String text = words.atWholeNumber() ? words.take() : words.string("a length of time");
    if (words.at("DAYS") || words.at("DAY") || words.at("HOURS") || words.at("HOUR")) {
      text += " " + words.take();
    }
    try {
      return Durations.parse(text);
    } catch (IllegalArgumentException e) {
      throw words.invalid(e.getMessage() + ", but found '" + text + "'");
    }
  }

  private boolean dryRun() {
    if (!words.accept("DRY")) {
      return false;
    }
    words.expect("RUN");
    return true;
  }

  private Set<PurgeOption> options() {
    Set<PurgeOption> options = EnumSet.noneOf(PurgeOption.class);
    while (words.at("DRY") || words.at("KEEP")) {
      if (dryRun()) {
        options.add(PurgeOption.DRY_RUN);
      } else {
        words.expect("KEEP", "SHARED");
        options.add(PurgeOption.KEEP_SHARED);
      }
    }
    return options;
  }
}
