package dev.lakerail.storage;

import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.lakerail.emulator.Behavior.ExpiryKey;
import dev.lakerail.emulator.Behavior.TokenPlacement;
import dev.lakerail.emulator.Call;
import dev.lakerail.emulator.EmulatedCatalog;
import dev.lakerail.emulator.Identity;
import dev.lakerail.emulator.Request;
import dev.lakerail.emulator.Role;
import dev.lakerail.testing.Build;
import dev.lakerail.testing.Lake;
import dev.lakerail.testing.Outcome;
import dev.lakerail.testing.Session;
import dev.lakerail.testing.Setup;
import dev.lakerail.testing.SparkJob;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Jobs outlive many tokens, on the driver and on an executor in a JVM of its own. */
class LongJobsIT {
  private static final Duration LIFE = Duration.ofSeconds(2);
  private static final int ROWS = 10;
  private static final int JVMS = 2;

  @AutoClose private final Lake first = Lake.vending();
  @AutoClose private final Lake second = Lake.vending();
  @AutoClose private final Lake endUser = Lake.endUser();

  /** RenewalIT has every way to give the token and its expiry, and Java's own serialization. */
  @Tag("slow")
  @Test
  void streamAndScanOutliveManyTokens() {
    List<Lake> lakes = List.of(first, second, endUser);
    lakes.forEach(LongJobsIT::createTables);
    first
        .service()
        .behavior()
        .vendedTokenLife(LIFE)
        .tokenPlacement(TokenPlacement.CONFIG)
        .expiryKey(ExpiryKey.NONE);
    second
        .service()
        .behavior()
        .vendedTokenLife(LIFE)
        .tokenPlacement(TokenPlacement.STORAGE_CREDENTIALS)
        .expiryKey(ExpiryKey.HYPHENS)
        .namesRefreshEndpoint(true);
    Setup setup =
        first
            .lakerail()
            .as(worker(first))
            .named("a")
            .and(second.lakerail().as(worker(second)).named("b"))
            .and(endUser.lakerail().as(worker(endUser)).named("c"));

    Outcome outcome =
        SparkJob.onBareSpark()
            .classPath(Build.icebergJar(), Build.thinJar(), Build.bundleJar())
            .conf(setup.conf())
            .conf("spark.master", "local-cluster[1,6,1024]")
            .conf("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
            // A task that is run again would hide a token that ran out.
            .conf("spark.task.maxFailures", "1")
            .run(LongJob.class, "a", "b", "c")
            .succeeded();

    assertThat(outcome.output()).doesNotContain("ya29.", "PRIVATE KEY");
    for (Lake lake : lakes) {
      assertOutlivedTokens(lake);
      lake.service().behavior().vendedTokenLife(Duration.ofHours(1));
      Session spark = lake.session();
      List<Long> events = spark.ids("sales.events");
      assertThat(spark.ids("sales.copy")).isEqualTo(upTo(ROWS));
      assertThat(events).hasSizeGreaterThanOrEqualTo(3).isEqualTo(upTo(events.size()));
    }
    assertFewRenewalsWithBothHeaders(first.service());
    assertFewRenewalsWithBothHeaders(second.service());
    assertThat(endUser.service().requests(Call.LOAD_CREDENTIALS)).isEmpty();
  }

  private static void createTables(Lake lake) {
    lake.service().createNamespace("sales");
    Session spark = lake.session();
    spark.sql(
        "CREATE TABLE sales.source USING iceberg PARTITIONED BY (id) AS SELECT id FROM range(0, %d,"
            + " 1, 1)",
        ROWS);
    spark.sql("CREATE TABLE sales.copy (id LONG) USING iceberg");
    spark.sql("CREATE TABLE sales.events (id LONG) USING iceberg");
  }

  /** A caller whose own access tokens are as short as the vended ones. */
  private static Identity worker(Lake lake) {
    return lake.service()
        .member("worker")
        .grant(Role.EDITOR, lake.service().resource())
        .tokenLife(LIFE);
  }

  private static void assertOutlivedTokens(Lake lake) {
    assertThat(tokens(lake, Call.READ_OBJECT, "/source/.*/data/"))
        .as("the executor's scan")
        .hasSizeGreaterThanOrEqualTo(4);
    assertThat(tokens(lake, Call.START_UPLOAD, "/events/.*/data/"))
        .as("the executor's stream")
        .hasSizeGreaterThanOrEqualTo(2);
    assertThat(tokens(lake, Call.START_UPLOAD, "/events/.*/metadata/"))
        .as("the driver's commits")
        .hasSizeGreaterThanOrEqualTo(2);
  }

  private static Set<String> tokens(Lake lake, Call call, String folder) {
    return lake.service().requests(call).stream()
        .filter(request -> request.status() < 300 && request.object().matches(".*" + folder + ".*"))
        .map(request -> request.header("Authorization"))
        .collect(toSet());
  }

  private static void assertFewRenewalsWithBothHeaders(EmulatedCatalog service) {
    List<Request> renewals = service.requests(Call.LOAD_CREDENTIALS);
    assertThat(renewals)
        .extracting(
            request -> request.header("x-goog-user-project"),
            request -> request.header("X-Iceberg-Access-Delegation"))
        .containsOnly(tuple(service.project().id(), "vended-credentials"));
    for (Request start : renewals) {
      assertThat(renewals)
          .filteredOn(
              other ->
                  other.status() == 200
                      && other.table().equals(start.table())
                      && !other.time().isBefore(start.time())
                      && other.time().isBefore(start.time().plus(LIFE)))
          .as("renewals for one table in a token's life")
          .hasSizeLessThanOrEqualTo(3 * JVMS);
    }
  }

  private static List<Long> upTo(long count) {
    return LongStream.range(0, count).boxed().collect(toList());
  }
}
