package dev.lakerail.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.testing.Build;
import dev.lakerail.testing.Lake;
import dev.lakerail.testing.Outcome;
import dev.lakerail.testing.SparkJob;
import java.io.IOException;
import java.net.URI;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A cluster as the init action leaves it, with an older Iceberg at the end of the class path, and a
 * job that brings another version of Google's libraries.
 */
@Tag("slow")
class CrowdedClusterIT {
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void jobGetsItsOwnGoogleLibrariesOnlyWithUserClassPathFirst(boolean userFirst)
      throws IOException {
    try (Lake lake = Lake.vending()) {
      String bucket = URI.create(lake.service().defaultLocation()).getAuthority();
      String host = lake.service().properties().get("gcs.service.host");
      assertThat(host).startsWith("http://127.0.0.1:");

      Outcome job =
          SparkJob.onBareSpark()
              .classPath(
                  Build.icebergJar(), Build.thinJar(), Build.bundleJar(), Build.tooOldIcebergJar())
              .jars(Build.otherGoogleJars())
              .conf(lake.lakerail().conf())
              .conf("spark.master", "local-cluster[1,2,1024]")
              .conf("spark.driver.userClassPathFirst", String.valueOf(userFirst))
              .conf("spark.executor.userClassPathFirst", String.valueOf(userFirst))
              .run(OwnLibrariesJob.class, host, bucket)
              .succeeded();

      String used =
          userFirst
              ? "google-cloud-storage-2.67.0.jar, with the job's protobuf"
              : Build.bundleJar().getFileName() + ", with a relocated protobuf";
      assertThat(job.lines())
          .contains("driver: " + bucket + " by " + used, "executor: " + bucket + " by " + used)
          .map(line -> line.replaceFirst("^lake> ", ""))
          .containsSequence(WalkthroughJob.LINES);
      assertThat(job.output()).contains("Iceberg is on the class path more than once");
    }
  }
}
