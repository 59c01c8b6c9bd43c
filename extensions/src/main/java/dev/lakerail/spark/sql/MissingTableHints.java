package dev.lakerail.spark.sql;

import dev.lakerail.spark.LakerailCatalog;
import dev.lakerail.spark.ScalaLists;
import dev.lakerail.spark.SimilarNames;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.spark.QueryContext;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.ExtendedAnalysisException;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.analysis.UnresolvedTable;
import org.apache.spark.sql.catalyst.analysis.UnresolvedTableOrView;
import org.apache.spark.sql.catalyst.plans.logical.InsertIntoStatement;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.connector.catalog.CatalogManager;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;
import scala.Option;

/**
 * Says what to do about a table that was not found: its name may have another letter case, its
 * metadata file may be gone, or it may have been dropped. Spark discards the catalog's own message,
 * so this is an analyzer rule. It acts only on a plan that is about to fail, and keeps Spark's
 * exception type and error class.
 */
public final class MissingTableHints extends Rule<LogicalPlan> {
  private static final String ERROR_CLASS = "TABLE_OR_VIEW_NOT_FOUND";

  private final SparkSession spark;

  public MissingTableHints(SparkSession spark) {
    this.spark = spark;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (!plan.resolved()) {
      visit(plan);
    }
    return plan;
  }

  private void visit(LogicalPlan plan) {
    // The target of a write is not among its children.
    if (plan instanceof InsertIntoStatement) {
      visit(((InsertIntoStatement) plan).table());
    } else if (plan instanceof V2WriteCommand) {
      visit((LogicalPlan) ((V2WriteCommand) plan).table());
    } else if (plan instanceof UnresolvedRelation) {
      explain(plan, ScalaLists.toJava(((UnresolvedRelation) plan).multipartIdentifier().toList()));
    } else if (plan instanceof UnresolvedTable) {
      explain(plan, ScalaLists.toJava(((UnresolvedTable) plan).multipartIdentifier().toList()));
    } else if (plan instanceof UnresolvedTableOrView) {
      explain(
          plan, ScalaLists.toJava(((UnresolvedTableOrView) plan).multipartIdentifier().toList()));
    }
    ScalaLists.toJava(plan.children().toList()).forEach(this::visit);
  }

  private void explain(LogicalPlan missing, List<String> name) {
    hint(name).ifPresent(hint -> fail(missing, name, hint));
  }

  private Optional<String> hint(List<String> name) {
    CatalogManager catalogs = spark.sessionState().catalogManager();
    boolean qualified = name.size() > 1 && catalogs.isCatalogRegistered(name.get(0));
    CatalogPlugin catalog = qualified ? catalogs.catalog(name.get(0)) : catalogs.currentCatalog();
    List<String> namespace =
        name.size() == 1
            ? List.of(catalogs.currentNamespace())
            : name.subList(qualified ? 1 : 0, name.size() - 1);
    if (!(catalog instanceof LakerailCatalog) || namespace.size() != 1) {
      return Optional.empty();
    }

    LakerailCatalog lakerail = (LakerailCatalog) catalog;
    Identifier wanted = Identifier.of(new String[] {namespace.get(0)}, name.get(name.size() - 1));
    try {
      return SimilarNames.of(lakerail, wanted).flatMap(tables -> hint(lakerail, wanted, tables));
    } catch (RuntimeException cannotList) {
      return Optional.empty();
    }
  }

  private static Optional<String> hint(
      LakerailCatalog catalog, Identifier wanted, List<Identifier> listed) {
    String name = Spark3Util.quotedFullIdentifier(catalog.name(), wanted);
    if (listed.contains(wanted)) {
      // The table may also have been created a moment ago.
      return catalog.tableExists(wanted)
          ? Optional.empty()
          : Optional.of(
              "The catalog lists it but cannot load it, so its metadata file may have been"
                  + " deleted. RESTORE TABLE "
                  + name
                  + " FROM STORAGE may bring it back.");
    }
    if (!listed.isEmpty()) {
      return Optional.of(SimilarNames.suggest(catalog, listed.get(0)));
    }
    return Optional.of(
        String.format(
            "Verify the spelling and correctness of the schema and catalog. If it was dropped,"
                + " UNDROP TABLE %1$s may bring it back, or after a purge or another client's"
                + " drop, UNDROP TABLE %1$s FROM STORAGE.",
            name));
  }

  private static void fail(LogicalPlan missing, List<String> parts, String hint) {
    String name =
        parts.stream()
            .map(part -> "`" + part.replace("`", "``") + "`")
            .collect(Collectors.joining("."));
    AnalysisException failure =
        new AnalysisException(
            "[" + ERROR_CLASS + "] The table or view " + name + " cannot be found. " + hint,
            missing.origin().line(),
            missing.origin().startPosition(),
            Option.empty(),
            Option.apply(ERROR_CLASS),
            new scala.collection.immutable.Map.Map1<>("relationName", name),
            new QueryContext[0]);
    ExceptionUtils.rethrow(new ExtendedAnalysisException(failure, missing));
  }
}
