package dev.lakerail.demo;

import java.nio.file.Path;
import java.util.concurrent.TimeoutException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.StreamingQueryException;

/** A real stream that writes the ids 0, 1, 2 and so on to a table, one in each batch. */
public final class CountingStream {
  private CountingStream() {}

  /** Stops once it has written at least this many batches. */
  public static void run(SparkSession spark, String table, int batches, Path checkpoint) {
    SparkSession.setActiveSession(spark);
    try {
      StreamingQuery query =
          spark
              .readStream()
              .format("rate-micro-batch")
              .option("rowsPerBatch", 1)
              .option("numPartitions", 1)
              .load()
              .selectExpr("value AS id")
              .writeStream()
              .option("checkpointLocation", checkpoint.toAbsolutePath().toString())
              .toTable(table);
      while (query.lastProgress() == null || query.lastProgress().batchId() < batches - 1) {
        if (query.awaitTermination(20)) {
          throw new IllegalStateException("The stream has ended early.");
        }
      }
      query.stop();
    } catch (TimeoutException | StreamingQueryException e) {
      throw new IllegalStateException(e);
    }
  }
}
