package dev.lakerail.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.emulator.Behavior;
import dev.lakerail.emulator.Call;
import dev.lakerail.emulator.Request;
import dev.lakerail.emulator.WarehouseKind;
import dev.lakerail.testing.Build;
import dev.lakerail.testing.Lake;
import dev.lakerail.testing.Mode;
import dev.lakerail.testing.Scratch;
import dev.lakerail.testing.Setup;
import dev.lakerail.testing.SparkJob;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * The three ways in, on a real distribution: a file of conf/, {@code --packages} and the init
 * action. Each uses another of spark-sql, pyspark and spark-submit. The other mixes are slow tests.
 */
class DistributionIT {
  @BeforeEach
  void needsADistribution() {
    Build.sparkDistribution();
  }

  /** DropInsIT has the other files. */
  @Test
  void dropInWithTheAllJar() {
    try (Lake lake = Lake.endUser()) {
      run(
          lake,
          Launcher.SPARK_SQL,
          SparkJob.onDistribution()
              .jars(Build.allJar())
              .defaults(DropIn.filledIn("biglake.conf", lake.service()))
              .defaults(DropIn.emulatorFor(lake.service())));
    }
  }

  @Tag("slow")
  @Test
  void allJarOnExtraClassPath() {
    jars(SparkJob.onDistribution().classPath(Build.allJar()), Launcher.SPARK_SQL);
  }

  @Tag("slow")
  @Test
  void thinJarBesideIcebergAndTheBundleOnExtraClassPath() {
    jars(
        SparkJob.onDistribution()
            .classPath(Build.icebergJar(), Build.bundleJar())
            .jars(Build.thinJar()),
        Launcher.PYSPARK);
  }

  private static void jars(SparkJob job, Launcher launcher) {
    try (Lake lake = Lake.vending()) {
      lake.lakerail().conf().forEach((key, value) -> job.options("--conf", key + "=" + value));
      run(lake, launcher, job);
    }
  }

  @Tag("slow")
  @Test
  void packagesBringsOnlyWhatIsNeeded() {
    Path ivy = Scratch.folder("ivy");
    String thin = Build.thinJar().getFileName().toString();
    jars(
        SparkJob.onDistribution()
            .conf("spark.jars.ivy", ivy.toString())
            // In place of Maven Central.
            .environment("DEFAULT_ARTIFACT_REPOSITORY", Build.mavenRepository().toUri().toString())
            .options("--repositories", Build.repository().toUri().toString())
            .options(
                "--packages", thin.replaceFirst("(.*_[\\d.]+)-(.*)\\.jar", "dev.lakerail:$1:$2")),
        Launcher.PYSPARK);

    assertThat(ivy.resolve("jars").toFile().list())
        .extracting(name -> name.replaceFirst("-\\d.*", ""))
        .containsExactlyInAnyOrder(
            "dev.lakerail_lakerail-spark",
            "dev.lakerail_lakerail-gcp-bundle",
            "org.apache.iceberg_iceberg-spark-runtime");
  }

  @Test
  void initActionReachesTheDriverAndAnExecutor() throws IOException {
    initAction(Launcher.SPARK_SUBMIT);
  }

  @Tag("slow")
  @ParameterizedTest
  @EnumSource(names = {"PYSPARK", "SPARK_SQL"})
  void initActionServesTheShells(Launcher launcher) throws IOException {
    initAction(launcher);
  }

  /** On a node that has Iceberg as Dataproc's optional component sets it up. */
  private static void initAction(Launcher launcher) throws IOException {
    try (Lake lake = Lake.vending()) {
      ClusterNode node = new ClusterNode();
      node.defaults(
          String.format(
              "spark.sql.extensions=%s%nspark.driver.extraClassPath=%2$s%n"
                  + "spark.executor.extraClassPath=%2$s%n",
              Setup.STOCK_EXTENSIONS, Build.icebergJar()));
      node.offer("jar", Build.thinJar().getFileName().toString(), Build.thinJar());
      node.offer("bundle", Build.bundleJar().getFileName().toString(), Build.bundleJar());
      node.metadata("lakerail-warehouse", lake.service().warehouse());
      node.runInitAction().succeeded();

      SparkJob job =
          SparkJob.onDistribution()
              .defaults(node.defaults())
              .defaults(DropIn.emulatorFor(lake.service()));
      if (launcher == Launcher.SPARK_SUBMIT) {
        // An executor in a JVM of its own, which has only the class path that was written for it.
        job.conf("spark.master", "local-cluster[1,2,1024]")
            .conf("spark.executor.memory", "1g")
            .environment("SPARK_TESTING", "1");
      }
      run(lake, launcher, job);
    }
  }

  private static void run(Lake lake, Launcher launcher, SparkJob job) {
    launcher.run(job);
    assertThat(lake.service().tables("spark_lakehouse")).contains("base_table");
    assertThat(lake.service().requests(Call.COMMIT_TABLE))
        .extracting(Request::identity)
        .containsOnly(lake.service().owner().email());
  }

  @Tag("slow")
  @Test
  void smokeTestOnAGenerousService() {
    try (Lake lake = Lake.vending()) {
      assertThat(answers(lake)).hasSize(7).allMatch(line -> line.endsWith("? yes"));
      assertThat(lake.service().objects()).isEmpty();
    }
  }

  @Tag("slow")
  @Test
  void smokeTestOnAStrictService() {
    try (Lake lake = Lake.of(Mode.VENDING, WarehouseKind.BUCKET)) {
      Behavior service = lake.service().behavior();
      service.maxNamespaceProperties(50).tokenOutlivesDrop(false);

      assertThat(answers(lake))
          .map(line -> line.replaceFirst("\\? no: .+", "? no"))
          .containsExactly(
              "A namespace keeps a property? yes",
              "A namespace keeps 100 properties of 600 bytes? no",
              "A dropped table can be registered again? yes",
              "A dropped table can be registered under a new name? no",
              "A live table can be given a second name? no",
              "A table's storage token still works after its drop? no",
              "The sweep cleared the namespace's trash? yes");
      assertThat(lake.service().objects()).isEmpty();
    }
  }

  private static List<String> answers(Lake lake) {
    List<String> lines =
        SparkJob.onDistribution()
            .jars(Build.allJar())
            .conf(lake.lakerail().conf())
            .launch(
                "spark-submit", "", Build.checkout().resolve("examples/smoke_test.py").toString())
            .succeeded()
            .lines();
    assertThat(lines).contains("Created, wrote, read and purged a table.");
    assertThat(lake.service().namespaces()).isEmpty();
    return lines.stream()
        .filter(line -> line.matches("[AT].*\\? (yes|no).*"))
        .collect(Collectors.toList());
  }
}
