package dev.lakerail.deploy;

import dev.lakerail.demo.Walkthrough;
import java.util.List;
import java.util.function.Consumer;
import org.apache.spark.sql.SparkSession;

/**
 * A Spark application. In each catalog that is named, it runs the walkthrough twice, and then tries
 * to purge {@code sales.alias} if there is one.
 */
public final class WalkthroughJob {
  /** What one run prints, here and in examples/walkthrough.py. */
  static final List<String> LINES =
      List.of(
          "insert: 0 1 2 3 4",
          "merge: 0 1 2 3 4 5 6",
          "update: 1 3 5 100 102 104 106",
          "delete: 1 3 5",
          "second snapshot: 0 1 2 3 4 5 6");

  private WalkthroughJob() {}

  public static void main(String[] catalogs) {
    SparkSession root = SparkSession.builder().getOrCreate();
    try {
      for (String catalog : catalogs) {
        SparkSession spark = root.newSession();
        SparkSession.setActiveSession(spark);
        spark.conf().set("spark.sql.defaultCatalog", catalog);
        run(spark, catalog, System.out::println);
      }
    } finally {
      root.stop();
    }
  }

  static void run(SparkSession spark, String catalog, Consumer<String> print) {
    for (int run = 0; run < 2; run++) {
      Walkthrough.run(spark, (step, ids) -> print.accept(catalog + "> " + step + ": " + ids));
    }
    try {
      spark.sql("DROP TABLE IF EXISTS sales.alias PURGE");
    } catch (RuntimeException e) {
      print.accept(catalog + "> refused: " + e.getMessage().replace('\n', ' '));
    }
  }
}
