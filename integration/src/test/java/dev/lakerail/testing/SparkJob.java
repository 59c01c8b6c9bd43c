package dev.lakerail.testing;

import java.io.File;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Spark in a JVM of its own, started from a folder outside the checkout, with only the jars and
 * settings that the test gives it. It inherits this JVM's loopback environment and dead proxy. A
 * start costs as much as a hundred other tests, so tag a new test that uses it {@code slow}.
 *
 * <pre>
 * SparkJob.onBareSpark().jars(Build.allJar()).conf(lake.lakerail().conf()).run(Main.class).succeeded()
 * </pre>
 */
public final class SparkJob {
  private final Path home;
  private final Path folder = Scratch.folder("job");
  private final Properties conf = new Properties();
  private final StringBuilder defaults = new StringBuilder();
  private final List<String> options = new ArrayList<>();
  private final Map<String, String> environment = new HashMap<>();

  private SparkJob(Path home) {
    this.home = home;
    conf.putAll(TestSpark.QUICK_START);
    conf.put("spark.driver.extraJavaOptions", inheritedJvmOptions());
    conf.put("spark.executor.extraJavaOptions", inheritedJvmOptions());
    environment.put("SPARK_HOME", home.toString());
    environment.put("SPARK_CONF_DIR", folder.toString());
    environment.put("JAVA_HOME", System.getProperty("java.home"));
    environment.put("SPARK_SCALA_VERSION", scalaLine());
  }

  /** Spark's jars from Maven, laid out so that {@code local-cluster} can start executors. */
  public static SparkJob onBareSpark() {
    return new SparkJob(BareSpark.HOME);
  }

  /** A real distribution, for {@link #launch}. Skips the calling test if there is none. */
  public static SparkJob onDistribution() {
    return new SparkJob(Build.sparkDistribution());
  }

  /** Adds a setting to the job's spark-defaults.conf; {@code spark.master} is one. */
  public SparkJob conf(String key, String value) {
    conf.put(key, value);
    return this;
  }

  public SparkJob conf(Map<String, String> settings) {
    conf.putAll(settings);
    return this;
  }

  /** Puts text, as it is, at the end of spark-defaults.conf. */
  public SparkJob defaults(String text) {
    defaults.append(text);
    return this;
  }

  /** Ships jars with {@code --jars}. */
  public SparkJob jars(Path... jars) {
    return options("--jars", join(",", jars));
  }

  /** Puts jars on the {@code extraClassPath} of the driver and the executors. */
  public SparkJob classPath(Path... jars) {
    return conf("spark.driver.extraClassPath", join(File.pathSeparator, jars))
        .conf("spark.executor.extraClassPath", join(File.pathSeparator, jars));
  }

  public SparkJob options(String... submitOptions) {
    options.addAll(List.of(submitOptions));
    return this;
  }

  public SparkJob environment(String name, String value) {
    environment.put(name, value);
    return this;
  }

  /** Submits a test class's {@code main}, which can use neither JUnit nor the emulator. */
  public Outcome run(Class<?> main, String... args) {

    String spark = join(File.pathSeparator, Build.sparkJars().toArray(Path[]::new));
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.add("@" + Build.checkout().resolve("config/test-jvm.args"));

    command.add("-cp");
    command.add(classPathOf(extraClassPath(), folder.toString(), spark));
    command.add("org.apache.spark.deploy.SparkSubmit");
    command.addAll(options);
    command.addAll(List.of("--class", main.getName(), TestClasses.JAR.toString()));
    command.addAll(List.of(args));
    return start(command, "");
  }

  /** The jar that {@link #run} submits. */
  public static Path applicationJar() {
    return TestClasses.JAR;
  }

  /** Runs one of a distribution's commands: spark-submit, spark-sql or pyspark. */
  public Outcome launch(String program, String stdin, String... args) {

    List<String> command = new ArrayList<>();
    command.add(home.resolve("bin").resolve(program).toString());
    command.addAll(options);
    command.addAll(List.of(args));
    return start(command, stdin);
  }

  private String extraClassPath() {
    Properties settings = new Properties();
    try {
      settings.load(new StringReader(defaultsFile()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return settings.getProperty("spark.driver.extraClassPath", "");
  }

  private String defaultsFile() throws IOException {
    StringWriter text = new StringWriter();
    conf.store(text, null);
    return text.toString() + defaults;
  }

  private static String classPathOf(String... parts) {
    return Stream.of(parts)
        .filter(part -> !part.isEmpty())
        .collect(Collectors.joining(File.pathSeparator));
  }

  private Outcome start(List<String> command, String stdin) {
    try {
      Files.writeString(folder.resolve("spark-defaults.conf"), defaultsFile());
      Files.write(
          folder.resolve("log4j2.properties"),
          Files.readAllBytes(
              Build.checkout().resolve("integration/src/test/resources/log4j2-test.properties")));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    ProcessBuilder process = new ProcessBuilder(command).directory(folder.toFile());
    process.environment().putAll(environment);
    return Outcome.of(process, stdin);
  }

  private static String inheritedJvmOptions() {
    return ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(option -> option.matches("-XX:.*|-D[\\w.]*[pP]roxy.*"))
        .collect(Collectors.joining(" "));
  }

  private static String scalaLine() {
    return scala.util.Properties.versionNumberString().replaceFirst("\\.\\d+$", "");
  }

  private static String join(String separator, Path... paths) {
    return Stream.of(paths).map(Path::toString).collect(Collectors.joining(separator));
  }

  private static final class BareSpark {
    static final Path HOME = Scratch.folder("spark-home");

    static {
      try {
        Path jars = Files.createDirectory(HOME.resolve("jars"));
        for (Path jar : Build.sparkJars()) {
          Files.createSymbolicLink(jars.resolve(jar.getFileName()), jar);
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private static final class TestClasses {
    static final Path JAR = Scratch.folder("application").resolve("tests.jar");

    static {
      List<String> arguments = new ArrayList<>(List.of("cf0", JAR.toString()));
      Stream.of(Build.directory().resolve("test-classes"), Build.toolClasses())
          .forEach(folder -> arguments.addAll(List.of("-C", folder.toString(), "dev")));
      ToolProvider jar = ToolProvider.findFirst("jar").orElseThrow();
      if (jar.run(System.out, System.err, arguments.toArray(String[]::new)) != 0) {
        throw new IllegalStateException("Cannot run jar " + arguments);
      }
    }
  }
}
