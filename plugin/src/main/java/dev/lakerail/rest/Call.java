package dev.lakerail.rest;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.relocated.com.google.common.base.Preconditions;
import org.apache.iceberg.rest.HTTPRequest.HTTPMethod;
import org.apache.iceberg.rest.RESTRequest;
import org.apache.iceberg.rest.RESTUtil;
import org.apache.iceberg.rest.requests.CreateNamespaceRequest;
import org.apache.iceberg.rest.requests.CreateTableRequest;
import org.apache.iceberg.rest.requests.RegisterTableRequest;
import org.jspecify.annotations.Nullable;

/** One request to the service, read as an operation on a namespace or a table. */
public final class Call {
  // The prefix is opaque, but has at least the four segments of projects/P/catalogs/C or none.
  private static final Pattern ROUTE =
      Pattern.compile(
          "v1/(?:projects/[^/]+/catalogs/[^/]+/|.*?/)?namespaces(?:/([^/]*)(?:/(\\w+)(?:/([^/]+)(?:/(\\w+))?)?)?)?");

  /** What a request does, and what IAM asks of its caller. */
  public enum Operation {
    CONFIG("", "open the catalog", "catalogs.get", "metadataViewer"),
    LIST_NAMESPACES("GET ", "list namespaces", "namespaces.list", "metadataViewer"),
    CREATE_NAMESPACE("POST ", "create namespace", "namespaces.create", "editor"),
    LOAD_NAMESPACE("GET /ns", "read namespace", "namespaces.get", "metadataViewer"),
    DROP_NAMESPACE("DELETE /ns", "drop namespace", "namespaces.delete", "editor"),
    UPDATE_NAMESPACE(
        "POST /ns/properties", "set properties of namespace", "namespaces.update", "editor"),
    REGISTER("POST /ns/register", "register table", "tables.register", "admin"),
    LIST_TABLES("GET /ns/tables", "list the tables of", "tables.list", "metadataViewer"),
    CREATE_TABLE("POST /ns/tables", "create table", "tables.create", "editor"),
    LOAD_TABLE("GET /ns/tables/t", "load table", "tables.get", "viewer"),
    COMMIT("POST /ns/tables/t", "commit to table", "tables.update", "editor"),
    DROP_TABLE("DELETE /ns/tables/t", "drop table", "tables.delete", "editor"),
    CREDENTIALS(
        "GET /ns/tables/t/credentials",
        "get a storage token for table",
        "tables.getData",
        "viewer"),
    METRICS("POST /ns/tables/t/metrics", "report metrics of table", "tables.get", "viewer"),
    OTHER("", "call", "", "editor");

    private final String shape;
    private final String verb;
    private final String permission;
    private final String role;

    Operation(String shape, String verb, String permission, String role) {
      this.shape = shape;
      this.verb = verb;
      this.permission = permission;
      this.role = role;
    }

    /** The least role that allows it, with the permission that counts. */
    public String grant() {
      return "roles/biglake."
          + role
          + (permission.isEmpty() ? "" : " (permission biglake." + permission + ")");
    }
  }

  private final HTTPMethod method;
  private final String path;
  private final @Nullable RESTRequest body;
  private final Operation operation;
  private final String target;
  private final boolean atMostOnce;

  public Call(HTTPMethod method, String path, @Nullable RESTRequest body) {
    this(method, path, body, false);
  }

  private Call(HTTPMethod method, String path, @Nullable RESTRequest body, boolean atMostOnce) {
    this.atMostOnce = atMostOnce;
    this.method = method;
    this.path = path;
    this.body = body;
    Matcher route = ROUTE.matcher(path);
    if (route.matches()) {
      this.operation = operation(method, route);
      this.target = operation == Operation.OTHER ? path : target(route, body);
    } else {
      boolean opens = path.equals("v1/config") || path.startsWith("extensions/");
      this.operation = opens ? Operation.CONFIG : Operation.OTHER;
      this.target = opens ? "" : path;
    }
  }

  static Call get(String path) {
    return new Call(HTTPMethod.GET, path, null);
  }

  /** A DELETE that is sent again only if the service certainly did not carry it out. */
  static Call deleteAtMostOnce(String path) {
    return new Call(HTTPMethod.DELETE, path, null, true);
  }

  private static Operation operation(HTTPMethod method, Matcher route) {
    String shape =
        (method == HTTPMethod.HEAD ? HTTPMethod.GET : method)
            + " "
            + (route.group(1) == null ? "" : "/ns")
            + (route.group(2) == null ? "" : "/" + route.group(2))
            + (route.group(3) == null ? "" : "/t")
            + (route.group(4) == null ? "" : "/" + route.group(4));
    for (Operation candidate : Operation.values()) {
      if (candidate.shape.equals(shape)) {
        return candidate;
      }
    }
    return Operation.OTHER;
  }

  private static String target(Matcher route, @Nullable RESTRequest body) {
    if (body instanceof CreateNamespaceRequest) {
      return ((CreateNamespaceRequest) body).namespace().toString();
    }
    String namespace = route.group(1) == null ? "" : RESTUtil.decodeString(route.group(1));
    if (body instanceof CreateTableRequest) {
      return namespace + "." + ((CreateTableRequest) body).name();
    }
    if (body instanceof RegisterTableRequest) {
      return namespace + "." + ((RegisterTableRequest) body).name();
    }
    return route.group(3) == null
        ? namespace
        : namespace + "." + RESTUtil.decodeString(route.group(3));
  }

  Operation operation() {
    return operation;
  }

  String path() {
    return path;
  }

  /** Only for a call on one table. */
  TableIdentifier table() {
    Matcher route = ROUTE.matcher(path);
    Preconditions.checkState(route.matches(), "Not the path of a table: %s", path);
    return TableIdentifier.of(
        RESTUtil.decodeString(route.group(1)), RESTUtil.decodeString(route.group(3)));
  }

  /** The namespace or table, under the service's name. */
  String target() {
    return target;
  }

  @Nullable RESTRequest body() {
    return body;
  }

  boolean writes() {
    return method == HTTPMethod.POST || method == HTTPMethod.DELETE;
  }

  boolean isAtMostOnce() {
    return atMostOnce;
  }

  boolean isIdempotent() {
    return method != HTTPMethod.POST && !atMostOnce;
  }

  /** As it reads after "Cannot". */
  @Override
  public String toString() {
    return (operation.verb + " " + target).strip();
  }
}
