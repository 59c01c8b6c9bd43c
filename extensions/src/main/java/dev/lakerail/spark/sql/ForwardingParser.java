package dev.lakerail.spark.sql;

import dev.lakerail.spark.ScalaLists;
import dev.lakerail.spark.StackTraces;
import java.util.Optional;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/** Takes Lakerail's statements, and passes all else to the next parser unchanged. */
abstract class ForwardingParser implements ParserInterface {
  final ParserInterface delegate;

  private final NameLookup names;

  ForwardingParser(SparkSession spark, ParserInterface delegate) {
    this.delegate = delegate;
    this.names = new SessionNames(spark);
  }

  @Override
  public LogicalPlan parsePlan(String sql) throws ParseException {
    Optional<LogicalPlan> own = ownPlan(sql, Parameters.NONE);
    return own.isPresent() ? own.get() : delegate.parsePlan(sql);
  }

  /** Empty for SQL that is not Lakerail's. */
  final Optional<LogicalPlan> ownPlan(String sql, Parameters parameters) {
    try {
      return StackTraces.offRefusals(() -> Grammar.parse(sql, parameters, names))
          .map(LakerailCommand::new);
    } catch (Parameters.UnboundException e) {
      return Optional.of(
          new UnboundStatement(
              ScalaLists.toScala(TokenCursor.markers(sql)), values -> boundPlan(sql, values)));
    }
  }

  private LogicalPlan boundPlan(String sql, Parameters values) {
    try {
      Optional<LogicalPlan> own = ownPlan(sql, values);
      return own.isPresent() ? own.get() : delegate.parsePlan(sql);
    } catch (ParseException e) {
      return ExceptionUtils.rethrow(e);
    }
  }

  @Override
  public LogicalPlan parseQuery(String text) throws ParseException {
    return delegate.parseQuery(text);
  }

  @Override
  public Expression parseExpression(String text) throws ParseException {
    return delegate.parseExpression(text);
  }

  @Override
  public TableIdentifier parseTableIdentifier(String text) throws ParseException {
    return delegate.parseTableIdentifier(text);
  }

  @Override
  public FunctionIdentifier parseFunctionIdentifier(String text) throws ParseException {
    return delegate.parseFunctionIdentifier(text);
  }

  /** Scala 2.12 and 2.13 differ in what a {@code Seq} is, but a list is one in both. */
  @Override
  public scala.collection.immutable.List<String> parseMultipartIdentifier(String text)
      throws ParseException {
    return delegate.parseMultipartIdentifier(text).toList();
  }

  @Override
  public StructType parseTableSchema(String text) throws ParseException {
    return delegate.parseTableSchema(text);
  }

  @Override
  public DataType parseDataType(String text) throws ParseException {
    return delegate.parseDataType(text);
  }
}
