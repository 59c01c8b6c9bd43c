package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.testing.Lake;
import java.sql.Timestamp;
import java.time.Duration;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The driver's clock is eight days ahead of the service's, and no test clock stands in for it. */
class WrongClockIT extends Scene {
  private static final Duration ERROR = Duration.ofDays(8);

  @BeforeEach
  void setTheServiceBack() {
    clock.close();
    Lake.emulator().clock().advance(ERROR.negated());
    use(Lake.vending());
  }

  @AfterEach
  void setTheServiceRight() {
    Lake.emulator().clock().advance(ERROR);
  }

  @Test
  void nothingYoungLooksOld() {
    Table table = other.create("s.t", 1);
    String runningWrite = orphanIn(table);
    other.create("s.purged", 1);
    sessionWith(GRACE, "7d").sql("DROP TABLE s.purged PURGE");

    spark.sql("VACUUM CATALOG lake");
    spark.sql("CALL system.remove_orphan_files('s.t')");

    assertThat(objects(table)).contains(runningWrite);
    assertThat(trash()).containsExactly("s.purged grace");
    assertThat(
            ((Timestamp) spark.maps("SHOW TABLES DROPPED IN s").get(0).get("purge_after"))
                .toInstant())
        .isBefore(Lake.emulator().clock().now().plus(Duration.ofDays(7)).plusSeconds(5));
    assertRefused(spark, "CALL system.expire_snapshots('s.t')", ErrorCode.CLOCK_UNRELIABLE);
  }
}
