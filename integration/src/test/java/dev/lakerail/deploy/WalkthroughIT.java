package dev.lakerail.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.emulator.Call;
import dev.lakerail.emulator.EmulatedCatalog;
import dev.lakerail.emulator.Host;
import dev.lakerail.emulator.Request;
import dev.lakerail.emulator.Service;
import dev.lakerail.testing.Build;
import dev.lakerail.testing.Lake;
import dev.lakerail.testing.Mode;
import dev.lakerail.testing.Session;
import dev.lakerail.testing.Setup;
import dev.lakerail.testing.SparkJob;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Google's walkthrough, and then a refused purge. The slow tests have a JVM like a user's. */
class WalkthroughIT {
  @Test
  void needsOnlyAWarehouse() {
    Trial trial = Trial.lakerail("vended", Mode.VENDING);
    List<String> output = new ArrayList<>();

    WalkthroughJob.run(trial.setup.start().spark(), trial.name, output::add);

    trial.verify(output);
  }

  @Tag("slow")
  @Tag("core")
  @Test
  void allJarOnBareSparkNeedsOnlyAWarehouse() {
    run(
        SparkJob.onBareSpark().jars(Build.allJar()),
        Trial.lakerail("own", Mode.END_USER),
        Trial.lakerail("vended", Mode.VENDING));
  }

  @Tag("slow")
  @Test
  void stockConfigurationNeedsOnlyTheClassNameChanged() {
    run(
        SparkJob.onBareSpark().jars(Build.allJar()),
        Trial.stock("own", Mode.END_USER),
        Trial.stock("vended", Mode.VENDING));
  }

  @Tag("slow")
  @Test
  @Tag("core")
  void thinJarAndBundleRunBesideTheClustersIceberg() {
    run(
        SparkJob.onBareSpark().classPath(Build.icebergJar(), Build.thinJar(), Build.bundleJar()),
        Trial.lakerail("vended", Mode.VENDING));
  }

  private static void run(SparkJob job, Trial... trials) {
    Stream.of(trials).forEach(trial -> job.conf(trial.setup.conf()));
    String[] catalogs = Stream.of(trials).map(trial -> trial.name).toArray(String[]::new);

    List<String> output = job.run(WalkthroughJob.class, catalogs).succeeded().lines();

    Stream.of(trials).forEach(trial -> trial.verify(output));
  }

  /** One catalog, in which sales.alias is a second name for sales.orders. */
  private static final class Trial {
    private final String name;
    private final Mode mode;
    private final Lake lake;
    private final EmulatedCatalog service;
    private final Setup setup;
    private final Host host;
    private final Map<String, Long> sharedFiles;
    private final int requestsBefore;

    static Trial lakerail(String name, Mode mode) {
      Lake lake = Lake.of(mode);
      return new Trial(name, mode, lake, lake.lakerail(), Host.REGIONAL);
    }

    /** Its uri is the global one, and its extension is Iceberg's. */
    static Trial stock(String name, Mode mode) {
      Lake lake = Lake.of(mode);
      return new Trial(
          name, mode, lake, lake.stock().catalogClass(Setup.LAKERAIL_CATALOG), Host.GLOBAL);
    }

    private Trial(String name, Mode mode, Lake lake, Setup setup, Host host) {
      this.name = name;
      this.mode = mode;
      this.lake = lake;
      this.service = lake.service();
      this.setup = setup.named(name);
      this.host = host;
      Session stock = lake.stock().start();
      stock.sql("CREATE NAMESPACE sales");
      stock.sql("CREATE TABLE sales.orders USING iceberg AS SELECT 1 AS id");
      service.register("sales", "alias", service.metadataLocation("sales", "orders"));
      this.sharedFiles = service.objects();
      this.requestsBefore = service.requests().size();
    }

    void verify(List<String> output) {
      try (lake) {
        assertPrinted(output);
        assertRequests();
        assertObjects();
      }
    }

    private void assertPrinted(List<String> output) {
      List<String> lines =
          output.stream()
              .filter(line -> line.startsWith(name + "> "))
              .map(line -> line.substring(name.length() + 2))
              .collect(Collectors.toList());
      assertThat(lines).hasSize(11);
      assertThat(lines.subList(0, 5)).isEqualTo(WalkthroughJob.LINES);
      assertThat(lines.subList(5, 10)).isEqualTo(WalkthroughJob.LINES);
      assertThat(lines.get(10)).contains("refused", "sales.orders", "Nothing was changed");
    }

    private void assertRequests() {
      List<Request> requests =
          service.requests().stream().skip(requestsBefore).collect(Collectors.toList());
      assertThat(requests)
          .filteredOn(request -> request.service() == Service.CATALOG)
          .isNotEmpty()
          .allMatch(request -> request.identity().equals(service.owner().email()))
          .allMatch(request -> request.header("x-goog-user-project").equals(service.project().id()))
          .filteredOn(request -> !request.is(Call.CONFIG) && !request.is(Call.LOOKUP))
          .extracting(Request::host)
          .containsOnly(host);
      assertThat(requests)
          .filteredOn(request -> request.is(Call.LOAD_TABLE) || request.is(Call.COMMIT_TABLE))
          .extracting(request -> request.header("X-Iceberg-Access-Delegation"))
          .containsOnly(mode == Mode.VENDING ? "vended-credentials" : "");
      assertThat(requests)
          .filteredOn(request -> request.is(Call.START_UPLOAD))
          .extracting(Request::usedVendedToken)
          .containsOnly(mode == Mode.VENDING);
    }

    /** The service gives each table a new folder, so a file that a purge missed would show. */
    private void assertObjects() {
      String baseTable = service.tableLocation("spark_lakehouse", "base_table") + "/";
      String newData = service.tableLocation("spark_lakehouse", "newdata") + "/";
      assertThat(service.requests(Call.DROP_TABLE))
          .extracting(Request::table)
          .containsExactly("base_table", "newdata");
      assertThat(service.objects().keySet())
          .filteredOn(path -> !path.startsWith(baseTable) && !path.startsWith(newData))
          .containsExactlyElementsOf(sharedFiles.keySet());
      assertThat(service.tables("sales")).containsExactlyInAnyOrder("alias", "orders");
    }
  }
}
