package dev.lakerail.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.lakerail.testing.Build;
import dev.lakerail.testing.Lake;
import dev.lakerail.testing.SparkJob;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Each wrong mix of jars is named, with its fix, before a request is sent. */
class WrongJarsIT {
  private static final String NEWER_ICEBERG = "dataproc:dataproc.iceberg.version=1.10";

  @TestFactory
  List<DynamicTest> oldIceberg() {
    assumeTrue(Build.isPlain(), "Iceberg 1.6.1 is that of Dataproc's Spark 3.5 with Scala 2.12");
    return SideBySide.tests(
        Map.of(
            "beside the thin jar and the bundle",
            () ->
                assertNamed(
                    job().classPath(Build.tooOldIcebergJar(), Build.thinJar(), Build.bundleJar()),
                    "Iceberg 1.6.1 is too old",
                    NEWER_ICEBERG),
            "in front of the -all jar",
            () ->
                assertNamed(
                    job().classPath(Build.tooOldIcebergJar()).jars(Build.allJar()),
                    "Iceberg 1.6.1 is too old",
                    NEWER_ICEBERG)));
  }

  @TestFactory
  List<DynamicTest> missingLibrary() {
    return SideBySide.tests(
        Map.of(
            "no Iceberg",
            () ->
                assertNamed(
                    job().jars(Build.thinJar()), "Iceberg is not on the class path", "-all jar"),
            "no bundle",
            () ->
                assertNamed(
                    job().jars(Build.icebergJar(), Build.thinJar()),
                    "Google's client libraries are missing",
                    "lakerail-gcp-bundle"),
            "the bundle in --jars, and Iceberg on extraClassPath",
            () ->
                assertNamed(
                    job().classPath(Build.icebergJar()).jars(Build.thinJar(), Build.bundleJar()),
                    "Iceberg can't see Google's client libraries",
                    "extraClassPath"),
            "the -all jar in --jars, and Iceberg on extraClassPath",
            () ->
                assertNamed(
                    job().classPath(Build.icebergJar()).jars(Build.allJar()),
                    "CLASS_PATH",
                    "use the thin jar")));
  }

  private static SparkJob job() {
    return SparkJob.onBareSpark();
  }

  private static void assertNamed(SparkJob job, String cause, String fix) {
    try (Lake lake = Lake.vending()) {
      job.conf(lake.lakerail().conf());

      assertThat(job.run(WalkthroughJob.class, "lake").failed().stderr().lines())
          .filteredOn(line -> line.startsWith("Exception in thread"))
          .singleElement()
          .asString()
          .contains(cause, fix);
      assertThat(lake.service().requests()).isEmpty();
    }
  }
}
