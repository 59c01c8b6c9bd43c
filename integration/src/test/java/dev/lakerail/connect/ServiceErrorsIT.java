package dev.lakerail.connect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.emulator.Call;
import dev.lakerail.emulator.EmulatedCatalog;
import dev.lakerail.emulator.Identity;
import dev.lakerail.emulator.Role;
import dev.lakerail.testing.Lake;
import dev.lakerail.testing.Logs;
import dev.lakerail.testing.Session;
import java.util.List;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.ServiceUnavailableException;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.catalyst.analysis.NamespaceAlreadyExistsException;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.TableAlreadyExistsException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What an open catalog's failures say, and which types they keep. */
class ServiceErrorsIT {
  @AutoClose private final Lake lake = Lake.vending();
  private final EmulatedCatalog service = lake.service();
  private final Session spark = lake.session();

  @BeforeEach
  void createTable() {
    service.createNamespace("sales");
    spark.sql("CREATE TABLE sales.orders (id LONG) USING iceberg");
  }

  @Tag("core")
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "ALTER TABLE sales.orders RENAME TO sales.sold | RENAME_UNSUPPORTED | CREATE OR REPLACE"
            + " TABLE",
        "CREATE VIEW sales.recent AS SELECT 1 AS id | VIEWS_UNSUPPORTED | CREATE TEMPORARY VIEW",
        "CREATE OR REPLACE VIEW sales.recent AS SELECT 1 AS id | VIEWS_UNSUPPORTED | CREATE"
            + " TEMPORARY VIEW",
        "CREATE NAMESPACE sales.eu | NESTED_NAMESPACE | sales_eu",
        "CREATE TABLE sales.eu.orders (id LONG) USING iceberg | NESTED_NAMESPACE | sales_eu",
        "CREATE NAMESPACE away LOCATION 'gs://elsewhere/away' | LOCATION_REFUSED | Leave LOCATION"
            + " out",
        "CREATE TABLE sales.t (id LONG) USING iceberg LOCATION 'gs://elsewhere/t' |"
            + " LOCATION_REFUSED | under the namespace's location",
        "ALTER TABLE sales.orders SET LOCATION 'gs://elsewhere/t' | LOCATION_REFUSED | CREATE TABLE"
            + " AS SELECT",
        "CREATE TABLE sales.t (id LONG) USING iceberg TBLPROPERTIES ('format-version'='1') |"
            + " TABLE_PROPERTY_REFUSED | Remove format-version=1",
        "CREATE TABLE sales.t USING orc AS SELECT 1 AS id | TABLE_PROPERTY_REFUSED |"
            + " write.format.default=orc",
        "ALTER TABLE sales.orders SET TBLPROPERTIES ('write.data.path'='gs://b/d') |"
            + " TABLE_PROPERTY_REFUSED | Remove write.data.path",
        "CALL system.register_table('sales.t', 'gs://elsewhere/t/metadata/1.metadata.json') |"
            + " REGISTER_REFUSED | inside the catalog's locations",
        "ALTER NAMESPACE sales SET PROPERTIES ('bigquery.name'='x') | COMPUTED_PROPERTY |"
            + " lakerail.namespace.map",
        "CREATE NAMESPACE `a b` | REQUEST_REFUSED | letters, digits and _"
      })
  void whatTheServiceCannotDoHasACodeAndAWayOut(String statement, ErrorCode code, String fix) {
    String metadata = service.metadataLocation("sales", "orders");

    assertFails(spark, statement, code, fix);

    assertThat(service.namespaces()).containsExactly("sales");
    assertThat(service.tables("sales")).containsExactly("orders");
    assertThat(service.metadataLocation("sales", "orders")).isEqualTo(metadata);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void namespaceWithTablesIsNotDroppedWhicheverStatusTheServiceGives(boolean conflict) {
    service.behavior().nonEmptyNamespaceIsConflict(conflict);
    Session unguarded = lake.lakerail().with("lakerail.guard", "off").start();

    assertFails(
        unguarded,
        "DROP NAMESPACE sales CASCADE",
        ErrorCode.NAMESPACE_DROP_REFUSED,
        "Drop its tables first");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "SHOW NAMESPACES | namespaces.list | metadataViewer",
        "DESCRIBE NAMESPACE sales | namespaces.get | metadataViewer",
        "CREATE NAMESPACE more | namespaces.create | editor",
        "ALTER NAMESPACE sales SET PROPERTIES ('a'='b') | namespaces.update | editor",
        "SHOW TABLES IN sales | tables.list | metadataViewer",
        "SELECT * FROM sales.orders | tables.get | viewer",
        "CREATE TABLE sales.t (id LONG) USING iceberg | tables.create | editor",
        "ALTER TABLE sales.orders ADD COLUMN note STRING | tables.update | editor",
        "DROP TABLE IF EXISTS sales.orders | tables.delete | editor",
        "CALL system.register_table('sales.t', 'gs://b/1.metadata.json') | tables.register | admin"
      })
  void missingPermissionNamesTheCallerAndTheLeastRole(
      String statement, String permission, String role) {
    service.owner().revoke("biglake." + permission, service.project().resource());

    assertThatThrownBy(() -> lake.session().sql(statement))
        .isInstanceOf(ForbiddenException.class)
        .hasMessageContainingAll(
            "[LAKERAIL_PERMISSION_DENIED]",
            "Grant "
                + service.owner().email()
                + " roles/biglake."
                + role
                + " (permission biglake."
                + permission
                + ")");
  }

  @Test
  void catalogsOwnAccountWithoutTheBucketIsNamed() {
    service.serviceAccount().revoke(Role.OBJECT_USER, service.defaultLocation());

    assertFails(
        spark,
        "CREATE TABLE sales.t (id LONG) USING iceberg",
        ErrorCode.CATALOG_STORAGE_DENIED,
        "roles/storage.objectUser on the bucket to " + service.serviceAccount().email());
  }

  @Test
  void writeWithAReadersTokenNamesTheEditorRole() {
    Identity reader = service.member("reader").grant(Role.VIEWER, service.resource());

    assertFails(
        lake.lakerail().as(reader).start(),
        "INSERT INTO sales.orders VALUES (1)",
        ErrorCode.STORAGE_DENIED,
        "roles/biglake.editor to write");
  }

  @Test
  void callerWhoGetsNoTokenIsToldTheCatalogRoleNotABucketRole() {
    spark.sql("INSERT INTO sales.orders VALUES (1)");
    Identity browser =
        service
            .member("browser")
            .grant(Role.METADATA_VIEWER, service.resource())
            .revoke(Role.OBJECT_USER, service.defaultLocation());

    assertFails(
        lake.lakerail().as(browser).start(),
        "SELECT * FROM sales.orders",
        ErrorCode.STORAGE_DENIED,
        "roles/biglake.viewer");
  }

  @Tag("core")
  @Test
  void answersThatSparkActsOnKeepTheirTypes() {
    assertThatThrownBy(() -> spark.tables("missing"))
        .hasSameClassAs(catchThrowable(() -> lake.stock().start().tables("missing")));
    assertThatThrownBy(() -> spark.sql("DESCRIBE NAMESPACE missing"))
        .isInstanceOf(NoSuchNamespaceException.class);
    assertThatThrownBy(() -> spark.sql("CREATE NAMESPACE sales"))
        .isInstanceOf(NamespaceAlreadyExistsException.class);
    assertThatThrownBy(() -> spark.sql("CREATE TABLE sales.orders (id LONG) USING iceberg"))
        .isInstanceOf(TableAlreadyExistsException.class);
    for (String missing :
        List.of(
            "sales.missing",
            "sales.files",
            "missing.orders",
            "sales.missing.snapshots",
            "a.b.c.d")) {
      assertThatThrownBy(() -> spark.sql("SELECT * FROM " + missing))
          .isInstanceOf(AnalysisException.class)
          .hasMessageContaining("TABLE_OR_VIEW_NOT_FOUND");
    }
    assertThat(spark.sql("DROP TABLE IF EXISTS sales.missing")).isEmpty();
    assertThat(spark.sql("DROP VIEW IF EXISTS sales.missing")).isEmpty();
    assertThat(spark.sql("SHOW VIEWS IN sales")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"400,REQUEST_REFUSED", "403,PERMISSION_DENIED"})
  void failedListingKeepsStocksTypeAndNeverReadsAsAnEmptySchema(int status, ErrorCode code) {
    service.when(Call.LIST_TABLES).answer(status);
    Throwable stock =
        catchThrowable(
            () -> lake.stock().with("rest.client.max-retries", "1").start().tables("sales"));

    Throwable ours =
        catchThrowable(
            () -> lake.lakerail().with("rest.client.max-retries", "1").start().tables("sales"));

    assertThat(ours).hasSameClassAs(stock).hasMessageContaining("[LAKERAIL_" + code + "]");
    assertThat(ExceptionUtils.getStackTrace(ours))
        .doesNotContain("NoSuchTableException", "NoSuchNamespaceException");
  }

  @ParameterizedTest
  @CsvSource({"SHOW TABLES IN sales,sales.orders", "SHOW NAMESPACES,sales"})
  void listingWithUnreachableEntriesIsAnErrorAndNotANotFound(String statement, String hidden) {
    service.behavior().unreachable(hidden);

    Throwable failure = catchThrowable(() -> spark.sql(statement));

    assertThat(failure)
        .isInstanceOf(ServiceUnavailableException.class)
        .hasMessageContainingAll("[LAKERAIL_LISTING_INCOMPLETE]", "could not reach projects/");
    assertThat(ExceptionUtils.getStackTrace(failure))
        .doesNotContain("NoSuchTableException", "NoSuchNamespaceException");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT * FROM sales.Orders",
        "INSERT INTO lake.sales.ORDERS VALUES (1)",
        "SELECT * FROM Sales.orders"
      })
  void tableInAnotherLetterCaseIsNamed(String statement) {
    assertThatThrownBy(() -> spark.sql(statement))
        .isInstanceOf(AnalysisException.class)
        .hasMessageContainingAll("[TABLE_OR_VIEW_NOT_FOUND]", "Did you mean lake.sales.orders?");
  }

  @Test
  void tokenThatTheServiceRefusesIsReplacedOnce() {
    service.when(Call.LIST_TABLES).times(1).answer(401);

    assertThat(spark.tables("sales")).containsExactly("orders");
    assertThat(service.requests(Call.LIST_TABLES))
        .extracting(request -> request.header("Authorization"))
        .hasSize(2)
        .doesNotHaveDuplicates();
  }

  @Test
  void largeMetadataDrawsOneWarningAndThenAnErrorThatBothNameWhatFillsIt() {
    String set = "ALTER TABLE sales.orders SET TBLPROPERTIES ('%s'='%s')";
    try (Logs logs = Logs.capture()) {
      spark.sql(set, "a", "x".repeat(700_000));
      assertThat(logs.warnings()).isEmpty();

      spark.sql(set, "b", "x".repeat(150_000));
      spark.sql(set, "c", "x");
      assertThat(logs.warnings())
          .singleElement()
          .asString()
          .contains("[LAKERAIL_METADATA_TOO_LARGE]", "sales.orders", "850 kB of properties");
    }

    assertFails(
        spark,
        String.format(set, "d", "x".repeat(250_000)),
        ErrorCode.METADATA_TOO_LARGE,
        "unset large properties");
  }

  private static void assertFails(Session session, String statement, ErrorCode code, String fix) {
    Throwable failure = catchThrowable(() -> session.sql(statement));

    assertThat(failure).isNotNull();
    assertThat(failure.getMessage()).containsSubsequence("[LAKERAIL_" + code + "]", " Fix: ", fix);
  }
}
