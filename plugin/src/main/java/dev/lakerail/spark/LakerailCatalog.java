package dev.lakerail.spark;

import dev.lakerail.check.ClassPathCheck;
import dev.lakerail.common.Time;
import dev.lakerail.config.CatalogSettings;
import dev.lakerail.config.GuardProperties;
import dev.lakerail.config.GuardSettings;
import dev.lakerail.connect.Connection;
import dev.lakerail.connect.LazyCatalog;
import dev.lakerail.guard.Guard;
import dev.lakerail.guard.rules.PurgeOption;
import dev.lakerail.names.MappedCatalog;
import dev.lakerail.names.NamespaceMap;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ServiceFailureException;
import org.apache.iceberg.spark.PathIdentifier;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.iceberg.spark.SparkUtil;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.connector.catalog.TableWritePrivilege;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Iceberg's Spark catalog for Google Cloud's Lakehouse runtime catalog. It needs one property, and
 * looks before it deletes.
 *
 * <pre>
 * spark.sql.catalog.lake            dev.lakerail.spark.LakerailCatalog
 * spark.sql.catalog.lake.warehouse  bl://projects/acme-data/catalogs/acme-lake
 * </pre>
 *
 * <p>It is a subclass because Iceberg and OpenLineage test for {@code instanceof SparkCatalog}.
 */
public class LakerailCatalog extends ProcedureAdapter {

  private static final Logger LOG = LoggerFactory.getLogger(LakerailCatalog.class);

  private Runnable starter = () -> {};
  private String[] defaultNamespace = {};
  private @Nullable Connection connection;
  private volatile @Nullable Guard guard;
  private volatile @Nullable LiveSettings liveSettings;

  @Override
  protected Catalog buildIcebergCatalog(String name, CaseInsensitiveStringMap options) {
    ClassPathCheck.verify();
    SparkSession spark = SparkSession.active();
    SessionSettings session = new SessionSettings(spark, name);
    defaultNamespace = CatalogSettings.defaultNamespace(options);
    if (name.equals(spark.conf().get("spark.sql.defaultCatalog"))
        && session.className().isPresent()) {
      // Each try reads the session again, so that a corrected property takes effect.
      starter = () -> start(spark, name, session.typed());
      return pinning(spark, name, LazyCatalog.of(() -> guard().catalog()));
    }
    start(spark, name, session.typed(options.asCaseSensitiveMap()));
    return pinning(spark, name, guard().catalog());
  }

  /** Most statements come here, so this is where a SET that has no effect is noticed. */
  @Override
  public Table loadTable(Identifier ident) throws NoSuchTableException {
    LiveSettings live = liveSettings;
    if (live != null) {
      live.warnOfIgnoredChanges();
    }
    // Above Iceberg's cache, so that ns.t.dropped is always the newest drop.
    Optional<DroppedName> dropped = DroppedName.parse(ident);
    return dropped.isPresent() ? dropped.get().load(guard()) : super.loadTable(ident);
  }

  /** Spark 3.5.3 and later load the target of a write here. */
  @Override
  public Table loadTable(Identifier ident, Set<TableWritePrivilege> privileges)
      throws NoSuchTableException {
    DroppedName.refuseChange(ident);
    Table table = loadTable(ident);
    if (table instanceof SparkTable && !PinnedOperations.beginWrite(((SparkTable) table).table())) {
      table = loadTable(ident);
      PinnedOperations.beginWrite(((SparkTable) table).table());
    }
    return table;
  }

  private Catalog pinning(SparkSession spark, String name, Catalog catalog) {
    return new PinningCatalog(
        catalog, name, table -> icebergCatalog().invalidateTable(table), spark.sparkContext());
  }

  private synchronized void start(SparkSession spark, String name, Map<String, String> typed) {
    if (guard == null) {
      CatalogSettings settings = CatalogSettings.parse(name, typed, GuardSettings.ALL);
      connection = Connection.open(settings, SparkUtil.hadoopConfCatalogOverrides(spark, name));
      SessionSettings session = new SessionSettings(spark, name);
      session.publish(connection.properties());
      LostOffsets.watch(spark.sparkContext());
      LiveSettings live = session.follow(typed);
      liveSettings = live;
      guard =
          new Guard(
              name,
              // A guard setting that stops drops must not stop the start, and queries with it.
              () -> guard == null ? settings.properties() : live.get(),
              MappedCatalog.wrap(
                  connection.catalog(),
                  connection.warehouse(),
                  NamespaceMap.from(settings.properties())),
              connection.service(),
              new SparkEngine(spark.sparkContext()),
              time());
      connection.client().onCommit(guard.commitHook());
    }
  }

  /**
   * The guards' clock, which is the service's. Tests and the benchmark override it, to skip waits.
   */
  protected Time time() {
    return (connection == null ? connection() : connection).clock();
  }

  /** Stock reads this property before Lakerail can clean it of quotes and spaces. */
  @Override
  public String[] defaultNamespace() {
    return defaultNamespace.clone();
  }

  @Override
  public Table alterTable(Identifier ident, TableChange... changes) throws NoSuchTableException {
    DroppedName.refuseChange(ident);
    return super.alterTable(ident, changes);
  }

  /**
   * Spark drops only what exists, and a table whose metadata file is gone shows in listings alone.
   * A listing costs a request for each hundred tables, so CREATE and the rest go without.
   */
  @Override
  public boolean tableExists(Identifier ident) {
    if (RunningDrop.isCaller()) {
      DroppedName.refuseChange(ident);
    }
    if (!RunningDrop.isCaller() || !guards(ident)) {
      return super.tableExists(ident);
    }
    try {
      if (super.tableExists(ident)) {
        return true;
      }
    } catch (BadRequestException | ServiceFailureException e) {
      // The metadata file may be damaged. The drop finds out, and otherwise fails in the same way.
      return true;
    }
    List<Identifier> similar = SimilarNames.of(this, ident).orElse(List.of());
    warnOfNearMiss(ident, similar);
    return similar.contains(ident);
  }

  /** With IF EXISTS, the drop of a misspelt name succeeds, so only a warning can tell the user. */
  private void warnOfNearMiss(Identifier ident, List<Identifier> similar) {
    if (!similar.isEmpty() && !similar.contains(ident)) {
      LOG.warn(
          "Nothing was dropped, because there is no table {}. {}",
          Spark3Util.quotedFullIdentifier(name(), ident),
          SimilarNames.suggest(this, similar.get(0)));
    }
  }

  /** A refusal is thrown, since Spark takes {@code false} for success. */
  @Override
  public boolean purgeTable(Identifier ident) {
    DroppedName.refuseChange(ident);
    return guards(ident) ? !purge(ident, Set.of()).isEmpty() : super.purgeTable(ident);
  }

  @Override
  public boolean dropTable(Identifier ident) {
    DroppedName.refuseChange(ident);
    try {
      return StackTraces.offRefusals(() -> super.dropTable(ident));
    } finally {
      invalidateTable(ident);
    }
  }

  @Override
  public boolean dropNamespace(String[] namespace, boolean cascade)
      throws NoSuchNamespaceException {
    return StackTraces.offRefusals(() -> super.dropNamespace(namespace, cascade));
  }

  @Override
  Optional<GuardedProcedure> guardedProcedure(Identifier ident) {
    switch (ident.name().toLowerCase(Locale.ROOT)) {
      case ExpireSnapshots.NAME:
        return Optional.of(new ExpireSnapshots(this));
      case RemoveOrphanFiles.NAME:
        return Optional.of(new RemoveOrphanFiles(this));
      default:
        return Optional.empty();
    }
  }

  public List<List<Object>> purge(Identifier ident, Set<PurgeOption> options) {
    DroppedName.refuseChange(ident);
    try {
      List<List<Object>> rows =
          StackTraces.offRefusals(() -> guard().purge(buildIdentifier(ident), options));
      if (rows.isEmpty()) {
        warnOfNearMiss(ident, SimilarNames.of(this, ident).orElse(List.of()));
      }
      return rows;
    } finally {
      invalidateTable(ident);
    }
  }

  /** VACUUM CATALOG. The tables that it has expired are taken out of Iceberg's cache. */
  public List<List<Object>> vacuum(
      Namespace namespace, @Nullable Duration retain, Set<PurgeOption> options) {
    return guard().vacuumCatalog(namespace, retain, options, icebergCatalog()::invalidateTable);
  }

  boolean guards(Identifier ident) {
    return !(ident instanceof PathIdentifier)
        && StackTraces.offRefusals(() -> guard().guards(buildIdentifier(ident)));
  }

  public Guard guard() {
    if (guard == null) {
      starter.run();
    }
    return Objects.requireNonNull(guard, "the catalog is not initialized");
  }

  public Connection connection() {
    guard();
    return Objects.requireNonNull(connection, "the catalog is not initialized");
  }

  /** The rows of DESCRIBE CATALOG, with the guards' settings as the session has them now. */
  public List<List<String>> describe() {
    List<List<String>> atStart = connection().describe();
    return GuardProperties.describe(atStart, Objects.requireNonNull(liveSettings).get());
  }
}
