package dev.lakerail.names;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.config.Warehouse;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ServiceFailureException;

/** How BigQuery sees a catalog's namespaces. All names here are the service's. */
final class BigQueryNames {
  private static final String NAME_PROPERTY = "bigquery.name";
  private static final String REGION_PROPERTY = "gcp-region";
  private static final int LONGEST_DATASET_NAME = 1024;

  private final Warehouse warehouse;

  BigQueryNames(Warehouse warehouse) {
    this.warehouse = warehouse;
  }

  /** The name in backticks, which a project id with a hyphen needs. */
  private Optional<String> nameOf(String namespace) {
    Optional<String> parent =
        warehouse.isBigQuery()
            ? warehouse.project()
            : warehouse
                .project()
                .flatMap(project -> warehouse.catalog().map(catalog -> project + "." + catalog));
    return parent.map(
        prefix -> "`" + (prefix + "." + namespace).replaceAll("[`\\\\]", "\\\\$0") + "`");
  }

  Map<String, String> withName(String namespace, Map<String, String> stored) {
    Map<String, String> shown = new HashMap<>(stored);
    nameOf(namespace).ifPresent(name -> shown.put(NAME_PROPERTY, name));
    return shown;
  }

  /** What to store. Tools write back what they have read, so the computed name may be among it. */
  Map<String, String> withoutName(String namespace, Map<String, String> given) {
    Map<String, String> stored = new HashMap<>(given);
    String name = stored.remove(NAME_PROPERTY);
    if (name != null && !nameOf(namespace).equals(Optional.of(name))) {
      throw ErrorCode.COMPUTED_PROPERTY.failure(
          "Cannot set "
              + NAME_PROPERTY
              + " of "
              + namespace
              + ": it follows from the warehouse and the namespace.",
          "Leave it out. To give a dataset another name in Spark, set"
              + " lakerail.namespace.map.SPARK_NAME.");
    }
    return stored;
  }

  /** The properties to create a namespace with, which under {@code bq://} is a dataset. */
  Map<String, String> forCreate(String namespace, Map<String, String> given) {
    Map<String, String> properties = withoutName(namespace, given);
    if (warehouse.isBigQuery()) {
      checkDatasetName(namespace);
      warehouse.location().ifPresent(region -> properties.putIfAbsent(REGION_PROPERTY, region));
    }
    return properties;
  }

  /**
   * A dataset that was made in BigQuery has no location for Iceberg's tables. How the service then
   * refuses a new table is not public, so the dataset is looked at after any refusal.
   */
  RuntimeException explainCreate(
      TableIdentifier table,
      String sparkNamespace,
      RuntimeException failure,
      SupportsNamespaces service) {
    if (!warehouse.isBigQuery()
        || !(failure instanceof BadRequestException
            || failure instanceof ServiceFailureException)) {
      return failure;
    }
    try {
      if (!service
          .loadNamespaceMetadata(table.namespace())
          .getOrDefault("location", "")
          .isEmpty()) {
        return failure;
      }
    } catch (RuntimeException unreadable) {
      return failure;
    }
    return new BadRequestException(
        failure,
        "%s",
        ErrorCode.DATASET_LOCATION_MISSING.explain(
            "Cannot create table "
                + table
                + ": dataset "
                + table.namespace()
                + " has no location for its tables.",
            "Run ALTER NAMESPACE "
                + sparkNamespace
                + " SET LOCATION 'gs://BUCKET/"
                + table.namespace()
                + "', with a bucket in the dataset's region."));
  }

  private static void checkDatasetName(String name) {
    String cause;
    String fix;
    if (name.length() > LONGEST_DATASET_NAME) {
      cause =
          "a dataset whose name has "
              + name.length()
              + " characters: BigQuery takes 1,024 at most.";
      fix = "Choose a shorter name.";
    } else if (!name.matches("\\w+")) {
      String valid = name.replaceAll("\\W", "_");
      cause =
          "dataset "
              + name
              + ": BigQuery takes only letters, digits and underscores, not '"
              + name.replaceAll("\\w", "")
              + "'.";
      fix =
          "Name it "
              + valid
              + ", or keep Spark's name with lakerail.namespace.map.SPARK_NAME="
              + valid
              + ".";
    } else {
      return;
    }
    throw new BadRequestException(
        "%s", ErrorCode.DATASET_NAME_INVALID.explain("Cannot create " + cause, fix));
  }
}
