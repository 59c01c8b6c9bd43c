package dev.lakerail.rest;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.config.Warehouse;
import dev.lakerail.rest.Call.Operation;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.UpdateRequirement;
import org.apache.iceberg.rest.RESTRequest;
import org.apache.iceberg.rest.requests.CreateNamespaceRequest;
import org.apache.iceberg.rest.requests.CreateTableRequest;
import org.apache.iceberg.rest.requests.UpdateTableRequest;

/**
 * The limit of the service that a refused request ran into, judged from the request. Limits are
 * never enforced here, so a request works as soon as the service takes it.
 */
final class ServiceLimit {
  private static final ServiceLimit UNKNOWN =
      new ServiceLimit(
          ErrorCode.REQUEST_REFUSED, "the request was refused", "Correct what the service names.");

  final ErrorCode code;
  final String why;
  final String fix;

  private ServiceLimit(ErrorCode code, String why, String fix) {
    this.code = code;
    this.why = why;
    this.fix = fix;
  }

  static ServiceLimit causeOf(Call call, Warehouse warehouse) {
    RESTRequest body = call.body();
    if (body instanceof CreateNamespaceRequest) {
      return ofNamespace((CreateNamespaceRequest) body, warehouse);
    } else if (body instanceof CreateTableRequest) {
      return ofCreate((CreateTableRequest) body);
    } else if (body instanceof UpdateTableRequest) {
      return ofCommit((UpdateTableRequest) body);
    } else if (call.operation() == Operation.CONFIG) {
      String hint =
          warehouse.toString().startsWith("projects/") ? "bl://" + warehouse : Warehouse.FORMS;
      return new ServiceLimit(
          ErrorCode.WAREHOUSE_INVALID,
          "the service doesn't take this warehouse",
          "Set warehouse to " + hint + ".");
    } else if (call.operation() == Operation.DROP_NAMESPACE) {
      return new ServiceLimit(
          ErrorCode.NAMESPACE_DROP_REFUSED,
          "the service drops only an empty one",
          "Drop its tables first; Iceberg ignores CASCADE.");
    } else if (call.operation() == Operation.REGISTER) {
      return new ServiceLimit(
          ErrorCode.REGISTER_REFUSED,
          "the service doesn't take that metadata file under this name",
          "Use a file inside the catalog's locations and, in a gs:// catalog, the namespace and"
              + " name that the table had.");
    }
    return UNKNOWN;
  }

  private static ServiceLimit ofNamespace(CreateNamespaceRequest request, Warehouse warehouse) {
    String name = request.namespace().toString();
    String location = request.properties().get("location");
    if (location != null) {
      return new ServiceLimit(
          ErrorCode.LOCATION_REFUSED,
          "the service doesn't take it at " + location,
          warehouse.isBigQuery()
              ? "Give a LOCATION of the form gs://BUCKET/NAME, in a bucket of the dataset's region."
              : "Leave LOCATION out, or give one inside the catalog's default or restricted"
                  + " locations.");
    }
    if (warehouse.isBigQuery()) {
      return new ServiceLimit(
          ErrorCode.DATASET_LOCATION_MISSING,
          "a dataset needs a location for its tables",
          "Add LOCATION 'gs://BUCKET/" + name + "' to CREATE NAMESPACE.");
    }
    return new ServiceLimit(
        ErrorCode.REQUEST_REFUSED,
        UNKNOWN.why,
        "Correct what the service names; letters, digits and _ are safe in a name.");
  }

  private static ServiceLimit ofCreate(CreateTableRequest request) {
    return ofProperties(request.properties())
        .orElse(
            request.location() == null
                ? UNKNOWN
                : new ServiceLimit(
                    ErrorCode.LOCATION_REFUSED,
                    "the service doesn't take it at " + request.location(),
                    "Leave LOCATION out, or give one under the namespace's location; the service"
                        + " adds a suffix to it."));
  }

  private static ServiceLimit ofCommit(UpdateTableRequest request) {
    Map<String, String> properties = new HashMap<>();
    boolean moves = false;
    for (MetadataUpdate update : request.updates()) {
      if (update instanceof MetadataUpdate.SetProperties) {
        properties.putAll(((MetadataUpdate.SetProperties) update).updated());
      }
      moves |= update instanceof MetadataUpdate.SetLocation;
    }
    // The commit that ends a staged create repeats the location that the service chose.
    boolean creates =
        request.requirements().stream()
            .anyMatch(UpdateRequirement.AssertTableDoesNotExist.class::isInstance);
    if (moves && !creates) {
      return new ServiceLimit(
          ErrorCode.LOCATION_REFUSED,
          "a table's location never changes",
          "Leave LOCATION out, or copy the rows to a new table with CREATE TABLE AS SELECT.");
    }
    return ofProperties(properties).orElse(UNKNOWN);
  }

  private static Optional<ServiceLimit> ofProperties(Map<String, String> properties) {
    return properties.entrySet().stream()
        .filter(property -> isRefused(property.getKey(), property.getValue()))
        .findFirst()
        .map(
            property ->
                new ServiceLimit(
                    ErrorCode.TABLE_PROPERTY_REFUSED,
                    "the service takes only Parquet tables of format 2 or 3, with their files in"
                        + " the default folders",
                    "Remove " + property.getKey() + "=" + property.getValue() + "."));
  }

  private static boolean isRefused(String key, String value) {
    switch (key) {
      case TableProperties.WRITE_DATA_LOCATION:
      case TableProperties.WRITE_METADATA_LOCATION:
        return true;
      case TableProperties.DEFAULT_FILE_FORMAT:
        return !value.equalsIgnoreCase("parquet");
      case TableProperties.FORMAT_VERSION:
        return !value.matches("[23]");
      default:
        return false;
    }
  }
}
