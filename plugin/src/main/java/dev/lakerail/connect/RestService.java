package dev.lakerail.connect;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.config.StockKeys;
import dev.lakerail.config.Warehouse;
import dev.lakerail.rest.Call;
import dev.lakerail.rest.CredentialsRoute;
import dev.lakerail.rest.Permissions;
import dev.lakerail.rest.ServiceClient;
import dev.lakerail.rest.Vending;
import dev.lakerail.service.LoadedTable;
import dev.lakerail.service.Page;
import dev.lakerail.service.Service;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.UpdateRequirement;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.StorageCredential;
import org.apache.iceberg.rest.ErrorHandlers;
import org.apache.iceberg.rest.HTTPRequest.HTTPMethod;
import org.apache.iceberg.rest.RESTRequest;
import org.apache.iceberg.rest.RESTResponse;
import org.apache.iceberg.rest.RESTUtil;
import org.apache.iceberg.rest.ResourcePaths;
import org.apache.iceberg.rest.credentials.Credential;
import org.apache.iceberg.rest.requests.ImmutableRegisterTableRequest;
import org.apache.iceberg.rest.requests.UpdateNamespacePropertiesRequest;
import org.apache.iceberg.rest.requests.UpdateTableRequest;
import org.apache.iceberg.rest.responses.ErrorResponse;
import org.apache.iceberg.rest.responses.GetNamespaceResponse;
import org.apache.iceberg.rest.responses.LoadTableResponse;
import org.apache.iceberg.rest.responses.UpdateNamespacePropertiesResponse;
import org.jspecify.annotations.Nullable;

/** The {@link Service} over the same HTTP client that the catalog uses. */
final class RestService implements Service {
  private final ServiceClient client;
  private final ResourcePaths paths;

  private final boolean vends;
  private final Map<String, String> pageSize;
  private final Map<String, String> properties;
  private final @Nullable Object hadoopConf;
  private final FileIO callerStorage;
  private final String key;
  private final String principal;
  private final Warehouse warehouse;
  private final boolean federated;
  private final String uri;
  private final String prefix;

  RestService(
      ServiceClient client,
      Map<String, String> properties,
      @Nullable Object hadoopConf,
      String key,
      String principal,
      Warehouse warehouse,
      boolean federated) {
    this.warehouse = warehouse;
    this.federated = federated;
    this.uri = properties.getOrDefault(StockKeys.URI, "");
    this.prefix = properties.getOrDefault(StockKeys.PREFIX, "");
    this.client = client;
    this.paths = ResourcePaths.forCatalogProperties(properties);

    this.vends = Vending.isOn(properties);
    String size = properties.get("rest-page-size");
    this.pageSize = size == null ? Map.of() : Map.of("pageSize", size);
    this.properties = properties;
    this.hadoopConf = hadoopConf;
    this.callerStorage = loadFileIO(properties, List.of());
    this.key = key;
    this.principal = principal;
  }

  @Override
  public String key() {
    return key;
  }

  @Override
  public String principal() {
    return principal;
  }

  @Override
  public Warehouse warehouse() {
    return warehouse;
  }

  @Override
  public String catalogId() {
    return prefix.isEmpty() ? warehouse.toString() : prefix;
  }

  @Override
  public Page namespaces(@Nullable String pageToken) {
    Listing listing = list(paths.namespaces(), pageToken);
    return listing.page(
        listing.namespaces.stream().map(Namespace::toString).collect(Collectors.toList()));
  }

  @Override
  public Page tables(String namespace, @Nullable String pageToken) {
    Listing listing = list(paths.tables(Namespace.of(namespace)), pageToken);
    return listing.page(
        listing.identifiers.stream().map(TableIdentifier::name).collect(Collectors.toList()));
  }

  private Listing list(String path, @Nullable String pageToken) {
    Map<String, String> query =
        RESTUtil.merge(pageSize, Map.of("pageToken", pageToken == null ? "" : pageToken));
    return client.get(path, query, Listing.class, ErrorHandlers.namespaceErrorHandler());
  }

  @Override
  public Map<String, String> namespaceProperties(String namespace) {
    return client
        .get(
            paths.namespace(Namespace.of(namespace)),
            Map.of(),
            GetNamespaceResponse.class,
            ErrorHandlers.namespaceErrorHandler())
        .properties();
  }

  @Override
  public void updateNamespace(String namespace, Map<String, String> updates, Set<String> removals) {
    // The builder asks both whether they hold null, at which Map.of and Set.of throw.
    post(
        paths.namespaceProperties(Namespace.of(namespace)),
        UpdateNamespacePropertiesRequest.builder()
            .updateAll(new HashMap<>(updates))
            .removeAll(new HashSet<>(removals))
            .build(),
        UpdateNamespacePropertiesResponse.class,
        ErrorHandlers.namespaceErrorHandler());
  }

  @Override
  public LoadedTable load(TableIdentifier table) {
    return loaded(
        client.get(
            paths.table(table),
            Map.of("snapshots", "all"),
            LoadTableResponse.class,
            ErrorHandlers.tableErrorHandler()));
  }

  @Override
  public TableMetadata commit(
      TableIdentifier table, List<UpdateRequirement> requirements, List<MetadataUpdate> updates) {
    return post(
            paths.table(table),
            new UpdateTableRequest(requirements, updates),
            LoadTableResponse.class,
            ErrorHandlers.tableCommitHandler())
        .tableMetadata();
  }

  @Override
  public boolean mayUpdateTables(List<String> level) {
    String resource =
        prefix
            + (level.isEmpty() ? "" : "/namespaces/" + RESTUtil.encodeString(level.get(0)))
            + (level.size() < 2 ? "" : "/tables/" + RESTUtil.encodeString(level.get(1)));
    try {
      return !Permissions.held(client, uri, resource, List.of("biglake.tables.update")).isEmpty();
    } catch (RESTException | IllegalArgumentException e) {
      // BigQuery's gateway has no such route. The commit and the deletes will tell.
      return true;
    }
  }

  @Override
  public boolean isFederated() {
    return federated;
  }

  @Override
  public boolean drop(TableIdentifier table) {
    try {
      client.dropAtMostOnce(paths.table(table));
      return true;
    } catch (NoSuchTableException e) {
      return false;
    }
  }

  @Override
  public LoadedTable register(TableIdentifier table, String metadataLocation) {
    return loaded(
        post(
            paths.register(table.namespace()),
            ImmutableRegisterTableRequest.builder()
                .name(table.name())
                .metadataLocation(metadataLocation)
                .build(),
            LoadTableResponse.class,
            ErrorHandlers.tableErrorHandler()));
  }

  @Override
  public FileIO freshStorage(TableIdentifier table) {
    return vends
        ? tableStorage(
            Map.of(),
            CredentialsRoute.fetch(
                client, Vending.route(paths.table(table)), tokens -> !tokens.isEmpty()))
        : callerStorage();
  }

  @Override
  public FileIO callerStorage() {
    return callerStorage;
  }

  private LoadedTable loaded(LoadTableResponse response) {
    return new LoadedTable(
        response.tableMetadata(), tableStorage(response.config(), response.credentials()));
  }

  private FileIO tableStorage(Map<String, String> config, List<Credential> credentials) {
    return config.isEmpty() && credentials.isEmpty()
        ? callerStorage
        : loadFileIO(RESTUtil.merge(properties, config), credentials);
  }

  private FileIO loadFileIO(Map<String, String> ioProperties, List<Credential> credentials) {
    String implementation = Objects.requireNonNull(properties.get(StockKeys.IO_IMPL));
    try {
      return CatalogUtil.loadFileIO(
          implementation,
          ioProperties,
          hadoopConf,
          credentials.stream()
              .map(credential -> StorageCredential.create(credential.prefix(), credential.config()))
              .collect(Collectors.toList()));
    } catch (IllegalArgumentException e) {
      throw ErrorCode.INVALID_SETTING.exception(
          e,
          "%s is '%s', which names no FileIO that can be loaded.%sRemove it.",
          StockKeys.IO_IMPL,
          implementation,
          ErrorCode.FIX);
    }
  }

  private <T extends RESTResponse> T post(
      String path, RESTRequest body, Class<T> type, Consumer<ErrorResponse> stock) {
    return client.send(
        new Call(HTTPMethod.POST, path, body),
        (http, handler) -> http.post(path, body, type, Map.of(), handler),
        stock);
  }

  /** Either kind of listing. Iceberg's JSON mapper fills the fields, from kebab case. */
  @SuppressWarnings({"FieldCanBeFinal", "FieldMayBeFinal"})
  private static final class Listing implements RESTResponse {
    private List<Namespace> namespaces = List.of();
    private List<TableIdentifier> identifiers = List.of();
    private List<Object> unreachable = List.of();
    private @Nullable String nextPageToken;

    Page page(List<String> names) {
      return new Page(
          names,
          unreachable.stream().map(String::valueOf).collect(Collectors.toList()),
          nextPageToken == null || nextPageToken.isEmpty() ? null : nextPageToken);
    }

    @Override
    public void validate() {}
  }
}
