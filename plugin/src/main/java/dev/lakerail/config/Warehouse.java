package dev.lakerail.config;

import dev.lakerail.common.ErrorCode;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.rest.RESTUtil;
import org.jspecify.annotations.Nullable;

/** What the {@code warehouse} property says about the catalog. */
public final class Warehouse {
  public static final String FORMS =
      "bl://projects/PROJECT/catalogs/CATALOG, gs://BUCKET or"
          + " bq://projects/PROJECT[/locations/LOCATION]";

  private static final String PROJECT = "projects/([\\w.:-]+)";
  private static final Pattern BIGLAKE = form("bl://" + PROJECT + "/catalogs/([\\w.-]+)");
  private static final Pattern BUCKET = form("gs://([\\w.-]+)(/.*)?");
  private static final Pattern BIGQUERY = form("bq://" + PROJECT + "(?:/locations/([\\w-]+))?");

  private final String text;
  private final @Nullable String project;
  private final @Nullable String catalog;
  private final @Nullable String location;

  private Warehouse(
      String text, @Nullable String project, @Nullable String catalog, @Nullable String location) {
    this.text = text;
    this.project = project;
    this.catalog = catalog;
    this.location = location;
  }

  public static Warehouse parse(String given) {
    String text = RESTUtil.stripTrailingSlash(given);
    Matcher biglake = BIGLAKE.matcher(text);
    if (biglake.matches()) {
      String project = lowerCase(biglake.group(1));
      String catalog = biglake.group(2);
      return new Warehouse(
          "bl://projects/" + project + "/catalogs/" + catalog, project, catalog, null);
    }
    Matcher bucket = BUCKET.matcher(text);
    if (bucket.matches()) {
      String name = lowerCase(bucket.group(1));
      if (bucket.group(2) != null) {
        throw ErrorCode.WAREHOUSE_INVALID.failure(
            "warehouse is "
                + given
                + ", but it names a catalog, never a folder, so it can't have the path "
                + bucket.group(2)
                + ".",
            "Set warehouse to gs://" + name + ".");
      }
      return new Warehouse("gs://" + name, null, name, null);
    }
    Matcher bigQuery = BIGQUERY.matcher(text);
    if (bigQuery.matches()) {
      String project = lowerCase(bigQuery.group(1));
      String location = bigQuery.group(2);
      String suffix = location == null ? "" : "/locations/" + location;
      return new Warehouse("bq://projects/" + project + suffix, project, null, location);
    }
    if (text.isEmpty() || text.chars().anyMatch(Character::isWhitespace)) {
      throw ErrorCode.WAREHOUSE_INVALID.failure(
          "warehouse is '" + given + "', which is empty or holds a space.",
          "Set warehouse to " + FORMS + ".");
    }
    return new Warehouse(text, null, null, null);
  }

  /** This warehouse, with what it leaves open taken from a name that the service gave it. */
  public Warehouse completedBy(String resourceName) {
    Matcher name = BIGLAKE.matcher("bl://" + resourceName);
    if (isBigQuery() || !name.matches()) {
      return this;
    }
    return new Warehouse(
        text,
        hasProjectId() ? project : name.group(1),
        catalog == null ? name.group(2) : catalog,
        location);
  }

  Warehouse locatedIn(Optional<String> region) {
    return location == null ? new Warehouse(text, project, catalog, region.orElse(null)) : this;
  }

  /** Whether namespaces are BigQuery datasets. */
  public boolean isBigQuery() {
    return text.startsWith("bq://");
  }

  /** Whether the catalog is named by its bucket. */
  public boolean isBucket() {
    return text.startsWith("gs://");
  }

  public boolean hasProjectId() {
    return project != null && !project.matches("\\d+");
  }

  /** The project's id, or its number where the service tells no more. */
  public Optional<String> project() {
    return Optional.ofNullable(project);
  }

  public Optional<String> catalog() {
    return Optional.ofNullable(catalog);
  }

  /** The location in the warehouse, or else in {@code lakerail.location}. */
  public Optional<String> location() {
    return Optional.ofNullable(location);
  }

  /** The catalog's name in Google's APIs. BigQuery's gateway has none. */
  public Optional<String> resourceName() {
    return project().flatMap(id -> catalog().map(name -> "projects/" + id + "/catalogs/" + name));
  }

  @Override
  public String toString() {
    return text;
  }

  private static Pattern form(String regex) {
    return Pattern.compile(regex, Pattern.CASE_INSENSITIVE);
  }

  private static String lowerCase(String text) {
    return text.toLowerCase(Locale.ROOT);
  }
}
