package dev.lakerail.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.lakerail.check.ClassPathCheck;
import dev.lakerail.testing.Build;
import dev.lakerail.testing.Lake;
import dev.lakerail.testing.SparkJob;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each wrong mix of jars is named, with its fix, before a request is sent. */
class WrongJarsIT {
  private static final String TOO_OLD = "Iceberg 1.6.1 is too old";
  private static final String NEWER_ICEBERG = "dataproc:dataproc.iceberg.version=1.10";

  /** What is on {@code extraClassPath}, what {@code --jars} brings, and what the error must say. */
  enum Mix {
    OLD_ICEBERG_BESIDE_THE_THIN_JAR(
        List.of(Build.tooOldIcebergJar(), Build.thinJar(), Build.bundleJar()),
        List.of(),
        TOO_OLD,
        NEWER_ICEBERG),
    OLD_ICEBERG_BEFORE_THE_ALL_JAR(
        List.of(Build.tooOldIcebergJar()), List.of(Build.allJar()), TOO_OLD, NEWER_ICEBERG),
    NO_ICEBERG(List.of(), List.of(Build.thinJar()), "Iceberg is not on the class path", "-all jar"),
    NO_BUNDLE(
        List.of(),
        List.of(Build.icebergJar(), Build.thinJar()),
        "Google's client libraries are missing",
        "lakerail-gcp-bundle"),
    BUNDLE_BEHIND_ICEBERGS_LOADER(
        List.of(Build.icebergJar()),
        List.of(Build.thinJar(), Build.bundleJar()),
        "Iceberg can't see Google's client libraries",
        "extraClassPath"),
    ALL_JAR_BEHIND_ICEBERGS_LOADER(
        List.of(Build.icebergJar()), List.of(Build.allJar()), "CLASS_PATH", "use the thin jar");

    private final List<Path> classPath;
    private final List<Path> jars;
    private final String cause;
    private final String fix;

    Mix(List<Path> classPath, List<Path> jars, String cause, String fix) {
      this.classPath = classPath;
      this.jars = jars;
      this.cause = cause;
      this.fix = fix;
    }
  }

  @ParameterizedTest
  @EnumSource
  void checkNamesTheMixInClassLoadersLikeSparks(Mix mix) throws Exception {
    assumeAvailable(mix);
    List<Path> classPath = new ArrayList<>(mix.classPath);
    classPath.addAll(Build.sparkJars());
    try (URLClassLoader spark = loader(classPath, ClassLoader.getPlatformClassLoader());
        URLClassLoader job = loader(mix.jars, spark)) {
      Method verify = job.loadClass(ClassPathCheck.class.getName()).getMethod("verify");

      assertThatThrownBy(() -> verify.invoke(null))
          .cause()
          .hasMessageContainingAll(mix.cause, mix.fix);
    }
  }

  @Test
  void jobOnAnOldIcebergEndsWithTheError() {
    assertJobEndsWithTheError(Mix.OLD_ICEBERG_BESIDE_THE_THIN_JAR);
  }

  @Tag("slow")
  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "OLD_ICEBERG_BESIDE_THE_THIN_JAR")
  void jobOnAnyOtherMixEndsWithTheError(Mix mix) {
    assertJobEndsWithTheError(mix);
  }

  private static void assertJobEndsWithTheError(Mix mix) {
    assumeAvailable(mix);
    try (Lake lake = Lake.vending()) {
      SparkJob job = SparkJob.onBareSpark().conf(lake.lakerail().conf());
      if (!mix.classPath.isEmpty()) {
        job.classPath(mix.classPath.toArray(Path[]::new));
      }
      if (!mix.jars.isEmpty()) {
        job.jars(mix.jars.toArray(Path[]::new));
      }

      assertThat(job.run(WalkthroughJob.class, "lake").failed().stderr().lines())
          .filteredOn(line -> line.startsWith("Exception in thread"))
          .singleElement()
          .asString()
          .contains(mix.cause, mix.fix);
      assertThat(lake.service().requests()).isEmpty();
    }
  }

  private static void assumeAvailable(Mix mix) {
    assumeTrue(
        Build.isPlain() || !mix.classPath.contains(Build.tooOldIcebergJar()),
        "Iceberg 1.6.1 is that of Dataproc's Spark 3.5 with Scala 2.12");
  }

  private static URLClassLoader loader(List<Path> jars, ClassLoader parent) throws IOException {
    List<URL> urls = new ArrayList<>();
    for (Path jar : jars) {
      urls.add(jar.toUri().toURL());
    }
    return new URLClassLoader(urls.toArray(URL[]::new), parent);
  }
}
