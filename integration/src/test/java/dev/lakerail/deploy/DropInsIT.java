package dev.lakerail.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakerail.emulator.WarehouseKind;
import dev.lakerail.testing.Lake;
import dev.lakerail.testing.Mode;
import dev.lakerail.testing.Session;
import dev.lakerail.testing.Setup;
import java.io.IOException;
import java.io.StringReader;
import java.util.Properties;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The files in conf/ connect, and production.conf does what its comments promise. */
class DropInsIT {
  @AutoClose private Lake lake;
  private Session spark;

  @ParameterizedTest
  @CsvSource({"bucket.conf, BUCKET", "bigquery.conf, BIGQUERY"})
  void fileReachesItsKindOfWarehouse(String file, WarehouseKind kind) throws IOException {
    start(file, Lake.of(Mode.END_USER, kind));
    // Under bq:// a namespace needs a location.
    lake.service().createNamespace("sales");

    spark.sql("CREATE TABLE sales.orders USING iceberg AS SELECT 1 AS id");

    assertThat(lake.service().tables("sales")).containsExactly("orders");
    assertThat(spark.ids("sales.orders")).containsExactly(1L);
  }

  @Test
  void purgeCanBeUndone() throws IOException {
    start("production.conf", Lake.vending());
    create("sales", "orders");
    spark.sql("DROP TABLE sales.orders PURGE");
    spark.sql("PURGE DROPPED TABLES IN lake");
    spark.sql("UNDROP TABLE sales.orders");
    assertThat(spark.ids("sales.orders")).containsExactly(1L);
  }

  @Test
  void protectedTableCannotBeDropped() throws IOException {
    start("production.conf", Lake.vending());
    create("finance", "ledger");
    assertThatThrownBy(() -> spark.sql("DROP TABLE finance.ledger"))
        .hasMessageContaining("lakerail.protect");
    assertThat(spark.ids("finance.ledger")).containsExactly(1L);
  }

  @Test
  void scratchTablesArePurgedAtOnce() throws IOException {
    start("production.conf", Lake.vending());
    create("scratch", "t");
    create("sales", "orders__dbt_tmp");
    spark.sql("DROP TABLE scratch.t PURGE");
    spark.sql("DROP TABLE sales.orders__dbt_tmp PURGE");
    assertThat(lake.service().objects()).isEmpty();
  }

  private void start(String name, Lake on) throws IOException {
    lake = on;
    Properties file = new Properties();
    file.load(new StringReader(DropIn.filledIn(name, lake.service())));
    Setup setup =
        lake.lakerail()
            .without("warehouse")
            .extensions((String) file.remove("spark.sql.extensions"));
    file.stringPropertyNames().forEach(key -> setup.conf(key, file.getProperty(key)));
    spark = setup.start();
  }

  private void create(String namespace, String table) {
    spark.sql("CREATE NAMESPACE %s", namespace);
    spark.sql("CREATE TABLE %s.%s USING iceberg AS SELECT 1 AS id", namespace, table);
  }
}
