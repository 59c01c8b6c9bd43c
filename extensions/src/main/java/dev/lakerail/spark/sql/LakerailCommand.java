package dev.lakerail.spark.sql;

import dev.lakerail.spark.ScalaLists;
import dev.lakerail.spark.SharedGateway;
import dev.lakerail.spark.StackTraces;
import java.util.ArrayList;
import java.util.stream.Collectors;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.execution.command.LeafRunnableCommand;
import org.apache.spark.sql.types.StructType;
import scala.Enumeration;
import scala.collection.immutable.List;

/**
 * A statement as a plan node, which Spark runs once, on the driver. Most methods are those that
 * Scala's compiler would write; where Scala 2.12 and 2.13 differ in a parameter, both forms are
 * here.
 */
final class LakerailCommand extends LogicalPlan implements LeafRunnableCommand {
  private final Statement statement;

  private final List<Attribute> output;

  LakerailCommand(Statement statement) {
    this(
        statement,
        ScalaLists.toScala(
            new ArrayList<>(
                ScalaLists.toJava(
                    DataTypeUtils.toAttributes(StructType.fromDDL(statement.columns)).toList()))));
  }

  private LakerailCommand(Statement statement, List<Attribute> output) {

    this.statement = statement;
    this.output = output;
  }

  @Override
  public List<Row> run(SparkSession spark) {
    return StackTraces.offRefusals(
        () -> {
          if (!statement.readOnly) {
            new SharedGateway(spark.sparkContext().getConf()).checkMayChange(statement.toString());
          }
          return ScalaLists.toScala(
              statement.run(spark).stream()
                  .map(values -> RowFactory.create(values.toArray()))
                  .collect(Collectors.toList()));
        });
  }

  @Override
  public List<Attribute> output() {
    return output;
  }

  @Override
  public AttributeSet producedAttributes() {
    return outputSet();
  }

  @Override
  public Statistics stats() {
    return LeafRunnableCommand.super.stats();
  }

  @Override
  public List<LogicalPlan> children() {
    return ScalaLists.empty();
  }

  @Override
  public List<Enumeration.Value> nodePatterns() {
    return ScalaLists.toScala(java.util.List.of(TreePattern.COMMAND()));
  }

  /** Spark would look for a case class's constructor. */
  @Override
  public LogicalPlan makeCopy(Object[] sameStatement) {
    return clone();
  }

  @Override
  public LogicalPlan clone() {
    return new LakerailCommand(statement, output);
  }

  /** Raw, since the element type is in another place in the json4s of Spark 4. */
  @Override
  @SuppressWarnings({"rawtypes", "unchecked"})
  public List jsonFields() {
    return ScalaLists.empty();
  }

  @Override
  public int productArity() {
    return 1;
  }

  @Override
  public Object productElement(int index) {
    return statement;
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof LakerailCommand;
  }

  @SuppressWarnings("MissingOverride")
  public LogicalPlan withNewChildrenInternal(scala.collection.IndexedSeq<LogicalPlan> none) {
    return this;
  }

  @SuppressWarnings("MissingOverride")
  public LogicalPlan withNewChildrenInternal(
      scala.collection.immutable.IndexedSeq<LogicalPlan> none) {
    return this;
  }

  @SuppressWarnings({"MissingOverride", "checkstyle:MethodName"})
  public void org$apache$spark$sql$catalyst$plans$logical$Command$_setter_$nodePatterns_$eq(
      scala.collection.Seq<Enumeration.Value> unused) {}

  @SuppressWarnings({"MissingOverride", "checkstyle:MethodName"})
  public void org$apache$spark$sql$catalyst$plans$logical$Command$_setter_$nodePatterns_$eq(
      scala.collection.immutable.Seq<Enumeration.Value> unused) {}
}
