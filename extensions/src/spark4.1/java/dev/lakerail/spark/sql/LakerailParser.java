package dev.lakerail.spark.sql;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.parser.HybridParameterContext;
import org.apache.spark.sql.catalyst.parser.NamedParameterContext;
import org.apache.spark.sql.catalyst.parser.ParameterContext;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.parser.PositionalParameterContext;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.StructType;
import scala.jdk.javaapi.CollectionConverters;

/** Takes Lakerail's statements, and passes all other SQL on unchanged. For Spark 4.1. */
public final class LakerailParser extends ForwardingParser {
  public LakerailParser(SparkSession spark, ParserInterface delegate) {
    super(spark, delegate);
  }

  /** This parser goes on top, since Iceberg 1.11's does not pass the parameters on. */
  public static void inject(SparkSessionExtensions extensions, Runnable injectIceberg) {
    injectIceberg.run();
    TopParser.inject(extensions, LakerailParser::new);
  }

  @Override
  public LogicalPlan parsePlanWithParameters(String sql, ParameterContext parameters)
      throws ParseException {
    Optional<LogicalPlan> own = ownPlan(sql, values(parameters));
    return own.isPresent() ? own.get() : delegate.parsePlanWithParameters(sql, parameters);
  }

  @Override
  public StructType parseRoutineParam(String text) throws ParseException {
    return delegate.parseRoutineParam(text);
  }

  private static Parameters values(ParameterContext context) {
    if (context instanceof NamedParameterContext) {
      return new Parameters(
          CollectionConverters.asJava(((NamedParameterContext) context).params()), List.of());
    } else if (context instanceof PositionalParameterContext) {
      return new Parameters(
          Map.of(), CollectionConverters.asJava(((PositionalParameterContext) context).params()));
    }
    // EXECUTE IMMEDIATE gives values that may have names, and the statement uses them either way.
    HybridParameterContext hybrid = (HybridParameterContext) context;
    List<Expression> values = CollectionConverters.asJava(hybrid.args());
    List<String> names = CollectionConverters.asJava(hybrid.paramNames());
    Map<String, Expression> named = new HashMap<>();
    for (int i = 0; i < Math.min(names.size(), values.size()); i++) {
      named.put(names.get(i), values.get(i));
    }
    return new Parameters(named, values);
  }
}
