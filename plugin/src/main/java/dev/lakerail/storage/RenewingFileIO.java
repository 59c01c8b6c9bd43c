package dev.lakerail.storage;

import com.google.cloud.storage.Blob;
import com.google.cloud.storage.BlobId;
import com.google.cloud.storage.BlobInfo;
import com.google.cloud.storage.Storage;
import dev.lakerail.auth.Principals;
import dev.lakerail.rest.Vending;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.gcp.GCPProperties;
import org.apache.iceberg.gcp.gcs.GCSFileIO;
import org.apache.iceberg.hadoop.Configurable;
import org.apache.iceberg.hadoop.HadoopInputFile;
import org.apache.iceberg.hadoop.HadoopOutputFile;
import org.apache.iceberg.io.DelegateFileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.StorageCredential;
import org.apache.iceberg.io.SupportsStorageCredentials;
import org.apache.iceberg.relocated.com.google.common.base.Splitter;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.relocated.com.google.common.collect.Iterators;
import org.jspecify.annotations.Nullable;

/**
 * Iceberg's {@code GCSFileIO}, with vended tokens that renew themselves on the driver and on
 * executors.
 *
 * <p>Thread-safe once initialized. It makes no client until it is used, and needs no closing:
 * clients and tokens are shared by the whole JVM.
 */
public final class RenewingFileIO
    implements DelegateFileIO,
        SupportsStorageCredentials,
        SoftDeletes.Source,
        Configurable<Configuration> {
  private static final long serialVersionUID = 1L;
  private static final String NO_TOKEN = "";

  /**
   * Iceberg 1.10 keeps this one file of a reading stream's checkpoint with the table's FileIO. It
   * goes through Hadoop, like the rest of the checkpoint, so that it may lie wherever Spark can
   * write.
   */
  private static final Pattern FIRST_OFFSET = Pattern.compile(".*/sources/\\d+/offsets/0");

  // Plain, modifiable collections, which Kryo can rebuild.
  private HashMap<String, String> properties = new HashMap<>();
  private HashMap<String, HashMap<String, String>> credentialsByPrefix = new HashMap<>();
  private transient volatile @Nullable Map<String, GCSFileIO> delegatesByPrefix;

  private transient @Nullable Configuration hadoop;
  private @Nullable String tableName;
  private transient @Nullable TableWatcher watcher;

  /** For {@code io-impl}, and for Kryo. */
  public RenewingFileIO() {}

  @Override
  public void initialize(Map<String, String> newProperties) {
    this.properties = new HashMap<>(newProperties);
    this.delegatesByPrefix = null;
  }

  @Override
  public void setConf(Configuration conf) {
    this.hadoop = conf;
  }

  /** A copy whose errors name this table, and which tells the watcher of them. */
  public RenewingFileIO forTable(String name, TableWatcher tableWatcher) {
    RenewingFileIO copy = new RenewingFileIO();
    copy.properties = properties;
    copy.credentialsByPrefix = credentialsByPrefix;
    copy.hadoop = hadoop;
    copy.tableName = name;
    copy.watcher = tableWatcher;
    return copy;
  }

  @Override
  public Map<String, String> properties() {
    return Collections.unmodifiableMap(properties);
  }

  @Override
  public void setCredentials(List<StorageCredential> credentials) {
    HashMap<String, HashMap<String, String>> byPrefix = new HashMap<>();
    for (StorageCredential credential : credentials) {
      if (credential.config().containsKey(Vending.TOKEN)) {
        byPrefix.put(credential.prefix(), new HashMap<>(credential.config()));
      }
    }
    this.credentialsByPrefix = byPrefix;
    this.delegatesByPrefix = null;
  }

  /** The credentials as they were set, which may have been renewed since. */
  @Override
  public List<StorageCredential> credentials() {
    return credentialsByPrefix.entrySet().stream()
        .map(credential -> StorageCredential.create(credential.getKey(), credential.getValue()))
        .collect(Collectors.toList());
  }

  /** The client for this path. Paths under one token get the same object. */
  Storage client(String path) {
    return delegate(path).client(path);
  }

  /** Requests with this path's token. Under vending, no client is built for its table. */
  PooledRequests requests(String path) {
    Map<String, String> credential = credentialsByPrefix.get(prefixOf(path));
    return credential == null
        ? SharedClients.requestsOf(client(path), properties)
        : SharedClients.vendedRequests(properties, credential);
  }

  /** The object's name is kept to the letter; only the scheme and the bucket know no case. */
  static BlobId blob(String path) {
    List<String> parts = Splitter.on('/').limit(4).splitToList(path);
    return BlobId.of(parts.get(2).toLowerCase(Locale.ROOT), Iterables.get(parts, 3, ""));
  }

  @Override
  public SoftDeletes softDeletes() {
    return new JsonSoftDeletes(this);
  }

  /** The project that pays for requests to a requester-pays bucket. */
  public Optional<String> userProject() {
    return Optional.ofNullable(properties.get(GCPProperties.GCS_USER_PROJECT));
  }

  /**
   * Reads a small file from storage, in one request. Each of {@code GCSFileIO}'s streams takes a
   * buffer of 2 MB and holds it until it is finalized, which in a scan of thousands of files fills
   * the heap.
   */
  public byte[] readWhole(String path) {
    BlobId object = BlobId.fromGsUtilUri(path);
    return read(path, requests -> requests.read(object));
  }

  /** Repeats the request while it fails for a reason that may pass. */
  private <T> T read(String path, Function<PooledRequests, T> request) {
    WritePacer pacer = WritePacer.of(blob(path).getBucket());
    return errors(path).explaining(() -> pacer.read(() -> request.apply(requests(path))));
  }

  /** Writes a new, small file in one request. The precondition lets Google's client retry it. */
  public void writeWhole(String path, byte[] content) {
    List<Storage.BlobTargetOption> options = new ArrayList<>();
    options.add(Storage.BlobTargetOption.doesNotExist());
    userProject().map(Storage.BlobTargetOption::userProject).ifPresent(options::add);
    Optional.ofNullable(properties.get(GCPProperties.GCS_ENCRYPTION_KEY))
        .map(Storage.BlobTargetOption::encryptionKey)
        .ifPresent(options::add);
    BlobInfo object = BlobInfo.newBuilder(BlobId.fromGsUtilUri(path)).build();
    errors(path)
        .explaining(
            () ->
                client(path)
                    .create(object, content, options.toArray(Storage.BlobTargetOption[]::new)));
  }

  @Override
  public InputFile newInputFile(String path) {
    if (hadoop != null && FIRST_OFFSET.matcher(path).matches()) {
      return HadoopInputFile.fromLocation(path, hadoop);
    }
    return explained(delegate(path).newInputFile(path), 0, path);
  }

  @Override
  public InputFile newInputFile(String path, long length) {
    return explained(delegate(path).newInputFile(path, length), length, path);
  }

  private InputFile explained(InputFile file, long length, String path) {
    Storage.BlobGetOption[] payer =
        userProject().map(Storage.BlobGetOption::userProject).stream()
            .toArray(Storage.BlobGetOption[]::new);
    return new ExplainedInputFile(
        file,
        length,
        errors(path),
        () -> Optional.ofNullable(client(path).get(blob(path), payer)).map(Blob::getSize));
  }

  @Override
  public OutputFile newOutputFile(String path) {
    if (hadoop != null && FIRST_OFFSET.matcher(path).matches()) {
      return HadoopOutputFile.fromLocation(path, hadoop);
    }
    return new ExplainedOutputFile(delegate(path).newOutputFile(path), errors(path), this);
  }

  @Override
  public void deleteFile(String path) {
    delegate(path).deleteFile(path);
  }

  @Override
  public void deleteFiles(Iterable<String> paths) {
    // A batch goes out under one token, so each token's paths are gathered apart.
    int batchSize = new GCPProperties(properties).deleteBatchSize();
    Map<String, List<String>> batches = new HashMap<>();
    for (String path : paths) {
      List<String> batch = batches.computeIfAbsent(prefixOf(path), unused -> new ArrayList<>());
      batch.add(path);
      if (batch.size() >= batchSize) {
        delegate(path).deleteFiles(batch);
        batches.remove(prefixOf(path));
      }
    }
    batches.values().forEach(batch -> delegate(batch.get(0)).deleteFiles(batch));
  }

  /**
   * {@code GCSFileIO} reads a prefix as a URI and cuts it at a {@code ?} or {@code #}, so it would
   * list the folders of other tables.
   */
  @Override
  public Iterable<FileInfo> listPrefix(String prefix) {
    return () ->
        Iterators.concat(
            Stream.iterate(
                    page(prefix, null),
                    Objects::nonNull,
                    page -> page.nextToken == null ? null : page(prefix, page.nextToken))
                .map(page -> page.files.iterator())
                .iterator());
  }

  private ListingPage page(String prefix, @Nullable String token) {
    return read(prefix, requests -> ListingPage.fetch(requests, blob(prefix), token));
  }

  @Override
  public void deletePrefix(String prefix) {
    deleteFiles(Iterables.transform(listPrefix(prefix), FileInfo::location));
  }

  private StorageErrors errors(String path) {
    Supplier<String> caller =
        () ->
            properties.containsKey(Vending.TOKEN)
                ? Vending.TOKEN
                : Principals.of(client(path).getOptions().getCredentials());
    return new StorageErrors(
        path, prefixOf(path).equals(NO_TOKEN) ? caller : null, properties, tableName, watcher);
  }

  private String prefixOf(String path) {
    String longest = NO_TOKEN;
    for (String prefix : credentialsByPrefix.keySet()) {
      // A table's location, given as the prefix to list, lacks the slash that a token's may have.
      if (prefix.length() > longest.length()
          && (path.startsWith(prefix) || prefix.equals(path + "/"))) {
        longest = prefix;
      }
    }
    return longest;
  }

  private GCSFileIO delegate(String path) {
    Map<String, GCSFileIO> delegates = delegatesByPrefix;
    if (delegates == null) {
      // A race only asks the shared cache twice.
      delegates = new ConcurrentHashMap<>();
      delegatesByPrefix = delegates;
    }
    return delegates.computeIfAbsent(
        prefixOf(path),
        prefix -> {
          Map<String, String> credential = credentialsByPrefix.get(prefix);
          return credential == null
              ? SharedClients.asCaller(properties)
              : SharedClients.vended(properties, credential);
        });
  }
}
