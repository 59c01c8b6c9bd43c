package dev.lakerail.check;

import dev.lakerail.common.ErrorCode;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Names a wrong mix of jars before it can surface as a linkage error, or as requests without
 * credentials. It links no class of Iceberg's or Google's.
 */
public final class ClassPathCheck {
  private static final Logger LOG = LoggerFactory.getLogger(ClassPathCheck.class);
  private static final String ICEBERG = "org.apache.iceberg.Table";
  private static final String ICEBERG_BUILD = "iceberg-build.properties";
  private static final Pattern TESTED = Pattern.compile("1\\.1[0-2](\\..*)?");
  private static final Pattern BUILT_FOR =
      Pattern.compile(
          "(?:lakerail-spark|iceberg-spark-runtime)-(\\d+\\.\\d+)_(\\d+\\.\\d+)[^/!]*\\.jar");
  private static final List<String> NEEDED_OF_ICEBERG =
      List.of(
          "org.apache.iceberg.rest.auth.AuthManager",
          "org.apache.iceberg.gcp.auth.GoogleAuthManager",
          "org.apache.iceberg.io.SupportsStorageCredentials");

  /** A class from each part of Iceberg that Lakerail uses: its API, its core, GCP and Spark. */
  private static final List<String> PARTS_OF_ICEBERG =
      List.of(
          ICEBERG,
          "org.apache.iceberg.TableMetadata",
          "org.apache.iceberg.gcp.auth.GoogleAuthManager",
          "org.apache.iceberg.spark.SparkCatalog");

  private static final List<String> NEEDED_OF_GOOGLE =
      List.of("com.google.auth.oauth2.OAuth2Credentials", "com.google.cloud.storage.Storage");
  private static final String ONE_ICEBERG =
      "On a Spark that has Iceberg, use the thin jar and put lakerail-gcp-bundle on the same class"
          + " path as Iceberg (spark.driver.extraClassPath and spark.executor.extraClassPath). On"
          + " one that has none, use the -all jar alone.";

  private static volatile boolean verified;

  private final ClassLoader loader;
  private final List<String> warnings = new ArrayList<>();

  private ClassPathCheck(ClassLoader loader) {
    this.loader = loader;
  }

  /**
   * Checks once in a JVM, and logs what is only doubtful.
   *
   * @throws LakerailException if Lakerail can't work with these jars
   */
  public static void verify() {
    if (!verified) {
      inspect(ClassPathCheck.class.getClassLoader()).forEach(LOG::warn);
      verified = true;
    }
  }

  /** The warnings about the jars that this loader sees. */
  static List<String> inspect(ClassLoader loader) {
    ClassPathCheck check = new ClassPathCheck(loader);
    try {
      ClassLoader iceberg =
          load(ICEBERG, loader)
              .orElseThrow(
                  () ->
                      ErrorCode.CLASS_PATH.failure(
                          "Iceberg is not on the class path.", ONE_ICEBERG))
              .getClassLoader();
      check.checkSparkAndScala();
      check.checkIcebergVersion(iceberg);
      check.checkOneIceberg();
      check.checkGoogle(iceberg);
      return check.warnings;
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read the jars on the class path", e);
    } catch (UnsupportedClassVersionError e) {
      throw ErrorCode.CLASS_PATH.failure(
          "This Iceberg needs a newer Java than " + Runtime.version().feature() + ".",
          "Use Iceberg 1.10, or Java 17.");
    }
  }

  private void checkSparkAndScala() throws IOException {
    String spark = property(loader.getResource("spark-version-info.properties"), "version");
    String scala = property(loader.getResource("library.properties"), "version.number");
    for (String name : List.of(ClassPathCheck.class.getName(), ICEBERG)) {
      Matcher jar = BUILT_FOR.matcher(String.valueOf(loader.getResource(resource(name))));
      if (jar.find() && (differs(spark, jar.group(1)) || differs(scala, jar.group(2)))) {
        throw ErrorCode.CLASS_PATH.failure(
            jar.group()
                + " is for Spark "
                + jar.group(1)
                + " with Scala "
                + jar.group(2)
                + ", but this is Spark "
                + spark
                + " with Scala "
                + scala
                + ".",
            "Use the jar with " + line(spark) + "_" + line(scala) + " in its name.");
      }
    }
  }

  private void checkIcebergVersion(ClassLoader iceberg) throws IOException {
    String version = versionBeside(iceberg.getResource(resource(ICEBERG)));
    // By class, not by number: Google's build of 1.6.1 has back-ports that Apache's lacks.
    for (String name : NEEDED_OF_ICEBERG) {
      if (load(name, iceberg).isEmpty()) {
        throw ErrorCode.CLASS_PATH.failure(
            "Iceberg " + version + " is too old: it lacks " + name + ".",
            "Use Iceberg 1.10 or later; on Dataproc, set the cluster property"
                + " dataproc:dataproc.iceberg.version=1.10.");
      }
    }
    if (!TESTED.matcher(version).matches()) {
      warnings.add(
          "Iceberg "
              + version
              + " has the classes that Lakerail needs, but only 1.10 to 1.12 are tested.");
    }
  }

  private void checkOneIceberg() throws IOException {
    Set<String> versions = new TreeSet<>();
    Set<String> jars = new TreeSet<>();
    // By class: Iceberg's bundles for other clouds have its build file too, and do no harm.
    for (URL copy : Collections.list(loader.getResources(resource(ICEBERG)))) {
      versions.add(versionBeside(copy));
      jars.add(jarOf(copy, ICEBERG));
    }
    if (jars.size() == 1) {
      return;
    }
    String repeated = "Iceberg is on the class path more than once: " + String.join(", ", jars);
    SortedSet<String> used = jarsInUse();
    if (used.size() == 1) {
      // As on Dataproc, whose images keep iceberg-hive-runtime beside the jar for Spark.
      warnings.add(
          repeated
              + ". Lakerail uses only "
              + used.first()
              + ". Keep that jar first on the driver and the executors, or remove the others.");
    } else if (versions.size() == 1) {
      warnings.add(repeated + ". " + ONE_ICEBERG);
    } else {
      throw ErrorCode.CLASS_PATH.failure(
          "Iceberg is on the class path in versions "
              + String.join(" and ", versions)
              + ", and Lakerail would use classes from each of "
              + String.join(", ", used)
              + ".",
          "Put Iceberg's Spark runtime first on the class path, or remove the other jar. "
              + ONE_ICEBERG);
    }
  }

  private SortedSet<String> jarsInUse() {
    SortedSet<String> jars = new TreeSet<>();
    for (String name : PARTS_OF_ICEBERG) {
      URL found = loader.getResource(resource(name));
      if (found != null) {
        jars.add(jarOf(found, name));
      }
    }
    return jars;
  }

  private void checkGoogle(ClassLoader iceberg) throws IOException {
    for (String name : NEEDED_OF_GOOGLE) {
      Optional<Class<?>> ours = load(name, loader);
      if (ours.isEmpty()) {
        throw ErrorCode.CLASS_PATH.failure(
            "Google's client libraries are missing: there is no " + name + ".", ONE_ICEBERG);
      }
      if (!ours.equals(load(name, iceberg))) {
        throw ErrorCode.CLASS_PATH.failure(
            "Iceberg can't see Google's client libraries, because they are on another class loader,"
                + " as those from --jars and --packages are.",
            ONE_ICEBERG);
      }
    }
    // Spark 3.5's Guava 14 comes first on the class path, and has no MoreObjects.
    if (load("com.google.common.base.MoreObjects", iceberg).isEmpty()) {
      try (InputStream code = iceberg.getResourceAsStream(resource(NEEDED_OF_GOOGLE.get(0)))) {
        if (code != null
            && new String(code.readAllBytes(), StandardCharsets.ISO_8859_1)
                .contains("Lcom/google/common/")) {
          throw ErrorCode.CLASS_PATH.failure(
              "Google's client libraries on this class path are not shaded, and fail on Spark's old"
                  + " Guava.",
              "Remove them, and use lakerail-gcp-bundle.");
        }
      }
    }
  }

  /** The version of the jar that holds this copy of Iceberg's {@code Table}. */
  private static String versionBeside(@Nullable URL table) throws IOException {
    URL build = URI.create(String.valueOf(table).replace(resource(ICEBERG), ICEBERG_BUILD)).toURL();
    try {
      return property(build, "git.build.version");
    } catch (FileNotFoundException repackaged) {
      return "of unknown version";
    }
  }

  /** The jar, or the folder, in which a class was found. */
  private static String jarOf(URL found, String className) {
    String url = found.toString();
    return url.substring(0, url.length() - resource(className).length())
        .replaceAll("^(jar:)?file:|!?/$", "");
  }

  private static boolean differs(String version, String line) {
    return !version.isEmpty() && !line(version).equals(line);
  }

  private static String line(String version) {
    return version.replaceFirst("^(\\d+\\.\\d+).*", "$1");
  }

  private static String resource(String className) {
    return className.replace('.', '/') + ".class";
  }

  private static Optional<Class<?>> load(String name, ClassLoader loader) {
    try {
      return Optional.of(Class.forName(name, false, loader));
    } catch (ClassNotFoundException | NoClassDefFoundError e) {
      return Optional.empty();
    }
  }

  private static String property(@Nullable URL file, String key) throws IOException {
    Properties properties = new Properties();
    if (file != null) {
      try (InputStream text = file.openStream()) {
        properties.load(text);
      }
    }
    return properties.getProperty(key, "");
  }
}
