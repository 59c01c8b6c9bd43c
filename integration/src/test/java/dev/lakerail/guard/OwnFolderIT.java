package dev.lakerail.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.emulator.Call;
import dev.lakerail.emulator.WarehouseKind;
import dev.lakerail.testing.Lake;
import dev.lakerail.testing.Mode;
import dev.lakerail.testing.Session;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two catalogs on one bucket, and BigQuery's own tables, through SQL. */
class OwnFolderIT extends Scene {
  private static final String VACUUM = "VACUUM CATALOG lake";

  /** The ALTER TABLE statement that a message advises. */
  private static String alterIn(String message) {
    Matcher claim = Pattern.compile("ALTER TABLE [^)]+\\)").matcher(message);
    assertThat(claim.find()).as(message).isTrue();
    return claim.group();
  }

  @Test
  void devCopyAndProductionKeepEachOthersFilesUntilOneClaimsTheFolder() {
    Table table = other.create("s.t", 1);
    String bucket = service.defaultLocation().substring("gs://".length());
    try (Lake second = Lake.of(catalog -> catalog.vending().buckets(bucket))) {
      second.service().createNamespace("dev");
      Session dev = second.session();
      dev.sql("CALL lake.system.register_table('dev.copy', '%s')", other.metadataLocation("s.t"));
      assertThat(logs.warnings()).singleElement().asString().contains("NOT_OWN_FOLDER");
      spark.sql("INSERT INTO s.t VALUES (2)");
      dev.sql("INSERT INTO dev.copy VALUES (3)");
      dev.sql("INSERT INTO dev.copy VALUES (4)");
      clock.sleep(Duration.ofDays(4));
      Set<String> files = Set.copyOf(objects(table));

      assertThat(dev.maps(VACUUM)).last().extracting("verdict").isEqualTo("skip");
      assertThat(spark.maps(VACUUM)).last().asString().contains("skip", "dev.copy");
      assertRefused(spark, "DROP TABLE s.t PURGE", ErrorCode.NOT_OWN_FOLDER);
      String refusal = catchThrowable(() -> dev.sql("DROP TABLE dev.copy PURGE")).getMessage();
      assertThat(objects(table)).isEqualTo(files);
      assertThat(dev.maps("AUDIT CATALOG lake"))
          .extracting(row -> row.get("kind"))
          .contains("not_own_folder");

      dev.sql(alterIn(refusal));
      assertThat(count(dev.maps("DROP TABLE dev.copy PURGE DRY RUN"), "delete")).isPositive();
      dev.sql("DROP TABLE dev.copy");
      assertThat(count(spark.maps("DROP TABLE s.t PURGE DRY RUN"), "delete")).isPositive();
    }
  }

  @Test
  void bigQuerysOwnTableKeepsTheFilesThatItsExportDoesNotName() {
    use(Lake.of(Mode.END_USER, WarehouseKind.BIGQUERY));
    String unexported = orphanIn(other.create("s.managed", 1));
    String replaced = orphanIn(other.create("s.with_history", 1, 2));
    String orphan = orphanIn(other.create("s.t", 1));
    service.manageByBigQuery("s", "managed");
    service.manageByBigQuery("s", "with_history");
    clock.sleep(Duration.ofDays(8));

    assertThat(spark.maps(VACUUM)).filteredOn(row -> row.get("verdict").equals("skip")).hasSize(2);

    assertThat(service.objects()).containsKeys(unexported, replaced).doesNotContainKey(orphan);
    assertRefused(spark, "DROP TABLE s.managed PURGE", ErrorCode.NOT_OWN_FOLDER);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void tagThatIsMadeJustBeforeTheExpiryComesBackByTheErrorsAdvice(boolean mayRegister) {
    Table table = other.create("s.t", 1);
    long first = table.currentSnapshot().snapshotId();
    OtherClient.truncate(table);
    clock.sleep(Duration.ofDays(8));
    justBefore(
        at(Call.COMMIT_TABLE, "s"),
        () -> table.manageSnapshots().createTag("audit", first).commit());

    String error = catchThrowable(() -> spark.sql(VACUUM)).getMessage();

    Matcher call = Pattern.compile("CALL [^)]+\\)").matcher(error);
    assertThat(call.find()).as(error).isTrue();
    if (mayRegister) {
      spark.sql(call.group());
    } else {
      assertThat(error).contains("audit (snapshot " + first + ")");
      Object undo =
          spark
              .maps("RESTORE TABLE s.t TO VERSION AS OF " + first + " FROM STORAGE")
              .get(0)
              .get("undo");
      spark.sql("ALTER TABLE s.t CREATE TAG audit");
      spark.sql(undo.toString());
      assertThat(spark.rows("SELECT id FROM s.t")).isEmpty();
    }
    spark.sql(alterIn(error));
    spark.sql(VACUUM);
    assertThat(
            spark.rows(
                "SELECT id FROM %s VERSION AS OF 'audit'", mayRegister ? "s.t_lost_refs" : "s.t"))
        .containsExactly(List.of(1L));
  }
}
