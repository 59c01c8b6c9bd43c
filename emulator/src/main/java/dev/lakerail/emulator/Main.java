package dev.lakerail.emulator;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.function.UnaryOperator;

/** The command line: starts an emulator with one catalog, and writes what Spark needs to use it. */
public final class Main {
  private static final String USAGE =
      String.join(
          "\n",
          "Usage: java -jar lakerail-emulator.jar [OPTION VALUE]...",
          "  --dir       folder for key.json, env.sh and spark.properties (lakerail-emulator)",
          "  --name      the catalog's name in Spark (lake)",
          "  --kind      bl, gs or bq (bl)",
          "  --mode      end-user or vending (end-user)",
          "  --location  a region, or a multi-region such as US (us-central1)",
          "  --project   project id (acme-data)",
          "  --catalog   catalog id (acme-lake)",
          "  --bucket    bucket name (acme-lake)",
          "  --port      the first of three ports in a row (any that are free)",
          "  --federated               true for a read-only catalog (false)",
          "  --commit-limits           true: 5 commits in 10 s and 1,500 a day for a table (false)",
          "  --backdate-commits        true dates snapshots by a clock that was set back (false)",
          "The bucket:",
          "  --soft-delete-seconds     how long a deleted object is kept; 0 is off (604800)",
          "  --versioning              true or false (false)",
          "  --hierarchical-namespace  true or false (false)",
          "  --uniform-access          true or false (true)",
          "  --empty-pages             true puts empty pages in soft-deleted listings (false)",
          "  --reorders-batches        true answers a batch's parts last to first (false)",
          "  --writes-per-second       deletes too; 0 is no limit (0)",
          "  --reads-per-second        listings too; 0 is no limit (0)",
          "  --throttle-status         429 or 503 (429)");
  private static final Map<String, String> DEFAULTS =
      Map.of(
          "dir",
          "lakerail-emulator",
          "name",
          "lake",
          "kind",
          "bl",
          "mode",
          "end-user",
          "location",
          "us-central1",
          "project",
          "acme-data",
          "catalog",
          "acme-lake",
          "bucket",
          "acme-lake",
          "federated",
          "false",
          "port",
          "0");

  private Main() {}

  public static void main(String[] args) throws InterruptedException {
    if (List.of(args).contains("--help")) {
      System.out.println(USAGE);
      return;
    }
    try {
      start(parse(args));
    } catch (IllegalArgumentException e) {
      System.err.println(e.getMessage() + "\n" + USAGE);
      System.exit(2);
    } catch (IOException | UncheckedIOException e) {
      System.err.println("Cannot start the emulator: " + e);
      System.exit(1);
    }
    Thread.currentThread().join();
  }

  private static UnaryOperator<String> parse(String[] args) {
    Map<String, String> options = new HashMap<>(DEFAULTS);
    BucketOptions.names().forEach(name -> options.put(name, ""));
    List.of("commit-limits", "backdate-commits").forEach(name -> options.put(name, ""));
    Iterator<String> words = List.of(args).iterator();
    while (words.hasNext()) {
      String[] option = words.next().split("=", 2);
      if (!option[0].startsWith("--") || !options.containsKey(option[0].substring(2))) {
        throw new IllegalArgumentException("Unknown option " + option[0] + ".");
      }
      if (option.length == 1 && !words.hasNext()) {
        throw new IllegalArgumentException("The option " + option[0] + " needs a value.");
      }
      options.put(option[0].substring(2), option.length == 2 ? option[1] : words.next());
    }
    return name -> requireNonNull(options.get(name));
  }

  private static void start(UnaryOperator<String> options) throws IOException {
    String port = options.apply("port");
    if (!port.matches("\\d{1,5}") || Integer.parseInt(port) > 65533) {
      throw new IllegalArgumentException("Invalid port '" + port + "': use a number up to 65533.");
    }
    Emulator emulator = Emulator.start(Integer.parseInt(port));
    Runtime.getRuntime().addShutdownHook(new Thread(emulator::close));
    // A long run keeps only the counts, until the admin route asks for more.
    emulator.requests().keep(0);
    EmulatedCatalog catalog = CatalogOptions.create(emulator, options);
    Path folder = Files.createDirectories(Path.of(options.apply("dir")).toAbsolutePath());
    Path key = catalog.owner().writeKeyFile(folder.resolve("key.json"));

    Map<String, String> environment = emulator.environment(catalog.owner());
    environment.put("GOOGLE_APPLICATION_CREDENTIALS", key.toString());
    environment.put("LAKERAIL_EMULATOR_ADMIN", emulator.storageUri() + "/admin");
    List<String> exports = new ArrayList<>();
    environment.forEach((name, value) -> exports.add("export " + name + "=" + quoted(value)));
    Path script = Files.write(folder.resolve("env.sh"), exports);

    String name = options.apply("name");
    Properties conf = new Properties();
    conf.putAll(catalog.sparkConf(name));
    conf.put("spark.sql.catalog." + name + ".gcp.auth.credentials-path", key.toString());
    conf.put("spark.sql.extensions", "dev.lakerail.spark.LakerailExtensions");
    conf.put("spark.sql.defaultCatalog", name);
    // Written last, and whole, so that a script can wait for it.
    Path draft = folder.resolve("spark.properties.tmp");
    try (Writer out = Files.newBufferedWriter(draft)) {
      conf.store(out, "Valid while this run of the Lakerail emulator lasts");
    }
    Path file =
        Files.move(draft, folder.resolve("spark.properties"), StandardCopyOption.ATOMIC_MOVE);

    System.out.printf(
        "The emulator is ready, with the catalog %s%n  catalog  %s%n  storage  %s%n  admin   "
            + " %s/admin%nUse it from another shell, and stop it with Ctrl-C:%n  . %s%n  spark-sql"
            + " --jars LAKERAIL_ALL_JAR --properties-file %s%n",
        catalog.warehouse(),
        emulator.globalUri(),
        emulator.storageUri(),
        emulator.storageUri(),
        quoted(script.toString()),
        quoted(file.toString()));
  }

  private static String quoted(String text) {
    return "'" + text.replace("'", "'\\''") + "'";
  }
}
