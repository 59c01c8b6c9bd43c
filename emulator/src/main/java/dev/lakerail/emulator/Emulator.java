package dev.lakerail.emulator;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The Lakehouse runtime catalog, Cloud Storage and Google's token endpoint, in memory and on
 * loopback. All of its classes are safe to use from many threads.
 *
 * <pre>{@code
 * try (Emulator emulator = Emulator.start()) {
 *   EmulatedCatalog lake = emulator.newCatalog().vending().create();
 *   lake.sparkConf("lake").forEach(sparkBuilder::config);
 * }
 * }</pre>
 */
public final class Emulator implements AutoCloseable {
  private static final String BASE_PATH = "/iceberg/v1/restcatalog";
  private static final long FIRST_PROJECT_NUMBER = 123456789012L;

  private final EmulatedClock clock = new EmulatedClock();
  private final Latency latency = new Latency();
  private final RequestLog requests = new RequestLog();
  private final ObjectStore storage = new ObjectStore(clock);
  private final Catalogs catalogs = new Catalogs();
  private final List<Fault> faults = new CopyOnWriteArrayList<>();
  private final Map<String, Project> projects = new ConcurrentHashMap<>();
  private final Map<String, Identity> identities = new ConcurrentHashMap<>();
  private final Tokens tokens = new Tokens(identities);
  private final Map<Host, Listener> listeners = new EnumMap<>(Host.class);
  private final AtomicInteger catalogSerial = new AtomicInteger();
  private final Socket deadPort;
  private final Path folder;
  private final Identity admin;

  private Emulator() throws IOException {
    this.deadPort = Listener.reserve(0);
    this.folder = Files.createTempDirectory("lakerail-emulator");
    this.admin = serviceAccount("admin", project("emulator"));
    Arrays.stream(Role.values()).forEach(role -> admin.grant(role, Identity.EVERYTHING));
  }

  /** Starts on free ports. */
  public static Emulator start() {
    return start(0);
  }

  /** Starts with the three {@link Host}s on this port and the next two. */
  public static Emulator start(int firstPort) {
    try {
      Emulator emulator = new Emulator();
      try {
        emulator.listen(firstPort);
      } catch (IOException | RuntimeException e) {
        emulator.close();
        throw e;
      }
      return emulator;
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

  /** Begins a catalog; unless told otherwise, it has a project and a bucket of its own. */
  public CatalogBuilder newCatalog() {
    return new CatalogBuilder(this, catalogSerial.incrementAndGet());
  }

  /** The project with this id, made on first use. */
  public synchronized Project project(String id) {
    Project project = projects.get(id);
    if (project == null) {
      project = new Project(id, FIRST_PROJECT_NUMBER + projects.size() / 2);
      projects.put(id, project);
      projects.put(project.number(), project);
    }
    return project;
  }

  /** A service account that may do everything, in every project. */
  public Identity admin() {
    return admin;
  }

  /** The service account of this name, made on first use with no role. */
  public Identity serviceAccount(String name, Project project) {
    return identity(
        name + "@" + project.id().replace(':', '.') + ".iam.gserviceaccount.com", project.id());
  }

  /** The user with this address, made on first use with no role and no quota project. */
  public Identity user(String email) {
    return identity(email, "");
  }

  /** The user with this address, made on first use with no role. */
  public Identity user(String email, Project quotaProject) {
    return identity(email, quotaProject.id());
  }

  public ObjectStore storage() {
    return storage;
  }

  public EmulatedClock clock() {
    return clock;
  }

  public Latency latency() {
    return latency;
  }

  public RequestLog requests() {
    return requests;
  }

  /** Begins a fault on matching requests, whichever catalog they are for. */
  public Fault.Builder when(Predicate<Request> filter) {
    return new Fault.Builder(faults, filter, null);
  }

  /** Makes a host fail for every catalog, until the result is closed. */
  public Fault block(Host host, Outage outage) {
    Fault.Builder requestsToHost = when(request -> request.host() == host);
    switch (outage) {
      case HANG:
        return requestsToHost.hang();
      case FORBID:
        return requestsToHost.answer(403);
      default:
        listener(host).refuse();
        return requestsToHost.onClose(listener(host)::resume).cut();
    }
  }

  /** Ends every fault and block. */
  public void clearFaults() {
    faults.forEach(Fault::close);
  }

  /** For {@code uri} or {@code lakerail.endpoint.global-uri}. */
  public String globalUri() {
    return listener(Host.GLOBAL).uri() + BASE_PATH;
  }

  /** For {@code lakerail.endpoint.regional-uri}; it holds {@code {location}}. */
  public String regionalUri() {
    return regionalUri("{location}");
  }

  public String regionalUri(String region) {
    return listener(Host.REGIONAL).uri() + "/" + region + BASE_PATH;
  }

  /** For {@code gcs.service.host}. */
  public String storageUri() {
    return listener(Host.STORAGE).uri();
  }

  public String tokenUri() {
    return storageUri() + TokenApi.PATH;
  }

  /**
   * The variables that keep a JVM off Google's hosts, with {@link #admin()} as its default
   * identity.
   */
  public Map<String, String> environment() {
    return environment(admin);
  }

  public Map<String, String> environment(Identity identity) {
    Map<String, String> variables = new LinkedHashMap<>();
    variables.put("GOOGLE_APPLICATION_CREDENTIALS", identity.keyFile().toString());
    variables.put(
        "GOOGLE_CLOUD_PROJECT",
        identity.project().isEmpty() ? admin.project() : identity.project());
    variables.put("NO_GCE_CHECK", "true");
    variables.put("GCE_METADATA_HOST", Listener.LOOPBACK + ":" + deadPort.getLocalPort());
    variables.put("SPARK_LOCAL_IP", Listener.LOOPBACK);
    return variables;
  }

  /**
   * Hadoop settings with which Google's {@code gs://} connector uses the emulator as {@link
   * #admin()}. In Spark's configuration each key follows {@code spark.hadoop.}.
   */
  public Map<String, String> hadoopConf() {
    return hadoopConf(admin);
  }

  public Map<String, String> hadoopConf(Identity serviceAccount) {
    Map<String, String> conf = new LinkedHashMap<>();
    conf.put("fs.gs.impl", "com.google.cloud.hadoop.fs.gcs.GoogleHadoopFileSystem");
    conf.put("fs.gs.storage.root.url", storageUri() + "/");
    conf.put("fs.gs.client.type", "HTTP_API_CLIENT");
    conf.put("fs.gs.project.id", serviceAccount.project());
    conf.put("fs.gs.auth.type", "SERVICE_ACCOUNT_JSON_KEYFILE");
    conf.put("fs.gs.auth.service.account.json.keyfile", serviceAccount.keyFile().toString());
    conf.put("fs.gs.token.server.url", tokenUri());
    return conf;
  }

  /** Stops, and deletes the key files. */
  @Override
  public void close() {
    listeners.values().forEach(Listener::close);
    clearFaults();
    Listener.discard(deadPort);
    if (Files.exists(folder)) {
      try (Stream<Path> files = Files.list(folder)) {
        for (Path file : files.collect(Collectors.toList())) {
          Files.delete(file);
        }
        Files.delete(folder);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  Fault.Builder when(EmulatedCatalog catalog, Predicate<Request> filter) {
    return new Fault.Builder(
        faults, request -> catalog.concerns(request) && filter.test(request), catalog);
  }

  void discard(EmulatedCatalog catalog) {
    faults.stream().filter(fault -> fault.belongsTo(catalog)).forEach(Fault::close);
    requests.forget(request -> request.catalog == catalog);
    catalogs.remove(catalog).forEach(storage::dropBucket);
  }

  Identity identity(String email, String project) {
    return identities.computeIfAbsent(email, key -> new Identity(this, email, project));
  }

  @Nullable Project findProject(String idOrNumber) {
    return projects.get(idOrNumber);
  }

  Catalogs catalogs() {
    return catalogs;
  }

  Tokens tokens() {
    return tokens;
  }

  Path folder() {
    return folder;
  }

  private Listener listener(Host host) {
    return requireNonNull(listeners.get(host));
  }

  private void listen(int firstPort) throws IOException {
    Dispatcher dispatcher = new Dispatcher(this, faults);
    for (Host host : Host.values()) {
      int port = firstPort == 0 ? 0 : firstPort + listeners.size();
      listeners.put(
          host,
          new Listener(
              port,
              (method, target, headers, body) ->
                  dispatcher.dispatch(
                      new Request(host, method, target, headers, body, clock.now()))));
    }
    listeners.values().forEach(Listener::start);
  }
}
