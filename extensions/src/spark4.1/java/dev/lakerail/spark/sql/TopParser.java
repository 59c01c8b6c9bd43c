package dev.lakerail.spark.sql;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.slf4j.LoggerFactory;
import scala.Function2;
import scala.collection.mutable.Buffer;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Keeps one parser above those of extensions that are listed later. Spark 4.1 gives a statement's
 * parameters only to the top parser, and one that doesn't know of them, such as Iceberg 1.11's,
 * drops them.
 */
final class TopParser {
  private TopParser() {}

  static void inject(
      SparkSessionExtensions extensions,
      Function2<SparkSession, ParserInterface, ParserInterface> builder) {
    extensions.injectParser(builder);
    try {
      // Spark has no public way to order parsers. It stacks them in the order of this list.
      Field builders = SparkSessionExtensions.class.getDeclaredField("parserBuilders");
      builders.setAccessible(true);
      List<Object> ordered = new LastStaysLast();
      ordered.addAll(CollectionConverters.asJava((Buffer<?>) builders.get(extensions)));
      builders.set(extensions, CollectionConverters.asScala(ordered));
    } catch (ReflectiveOperationException e) {
      LoggerFactory.getLogger(TopParser.class)
          .warn(
              "On this build of Spark, parameter markers may reach Lakerail's statements only if"
                  + " LakerailExtensions is last in spark.sql.extensions. {}",
              e.toString());
    }
  }

  @SuppressWarnings("serial") // A session's extensions never leave the driver.
  private static final class LastStaysLast extends ArrayList<Object> {
    @Override
    public boolean add(Object builder) {
      add(size() - 1, builder);
      return true;
    }
  }
}
