package dev.lakerail.guard.rules;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.names.Names;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.util.PropertyUtil;

/** The properties and settings by which an owner forbids a drop, or keeps VACUUM away. */
public final class Protection {
  private static final String PROTECTED = "lakerail.protected";
  private static final String VACUUM = "lakerail.vacuum";

  /** Google's two spellings, and the value with which each switches table management on. */
  private static final Map<String, String> MANAGED_BY_GOOGLE =
      Map.of(
          "gcp.biglake.table-management.enabled", "true",
          "gcp.biglake.table-management", "enabled",
          "properties.gcp.biglake.table-management", "enabled");

  private Protection() {}

  /** The refusal to drop a table, if it is protected or may be. */
  static Optional<Verdict> againstDrop(Facts facts, Policy policy) {
    String name = facts.name();
    Optional<String> own = keyUnless(PROTECTED, "false", facts.tableProperties);
    if (own.isPresent()) {
      String key = own.get();
      return refusal(
          name,
          "it has the property " + key,
          "run ALTER TABLE " + name + " UNSET TBLPROPERTIES (" + Names.literal(key) + ")");
    }
    Optional<String> glob = policy.settings.protect.matchInAnyCase(facts.table);
    if (glob.isPresent()) {
      return refusal(
          name,
          "it matches " + glob.get() + " in lakerail.protect",
          "take it out of that catalog property");
    }
    if (facts.namespaceProperties == null) {
      return Optional.of(
          Verdict.refuse(
              ErrorCode.PROTECTED,
              "Cannot drop %s: namespace %s may protect it, and the caller may not read that"
                  + " namespace. Nothing was changed. Grant roles/biglake.metadataViewer"
                  + " (permission biglake.namespaces.get) on the namespace.",
              name,
              facts.namespaceName()));
    }
    return ofNamespace(name, facts.namespaceName(), facts.namespaceProperties);
  }

  /** The refusal to drop a namespace, or a table in it, if the namespace is protected. */
  public static Optional<Verdict> ofNamespace(
      String subject, String namespace, Map<String, String> properties) {
    return keyUnless(PROTECTED, "false", properties)
        .flatMap(
            key ->
                refusal(
                    subject,
                    "namespace " + namespace + " has the property " + key,
                    "run ALTER NAMESPACE "
                        + namespace
                        + " SET PROPERTIES ("
                        + Names.literal(key)
                        + "='false')"));
  }

  static boolean disablesGc(Facts facts) {
    return !PropertyUtil.propertyAsBoolean(facts.tableProperties, TableProperties.GC_ENABLED, true);
  }

  /** An abandoned folder may hold no metadata, so its namespace can speak for it. */
  static boolean namespaceDisablesGc(Facts facts) {
    return facts.namespaceProperties != null
        && keyUnless(TableProperties.GC_ENABLED, "true", facts.namespaceProperties).isPresent();
  }

  /** Why VACUUM leaves a table alone, as a clause. */
  static Optional<String> againstVacuum(Facts facts) {
    if (facts.namespaceProperties == null) {
      return Optional.of("its namespace can't be read, and may have " + VACUUM + "=false");
    } else if (keyUnless(VACUUM, "true", facts.namespaceProperties).isPresent()) {
      return Optional.of("its namespace has " + VACUUM + "=false");
    } else if (keyUnless(VACUUM, "true", facts.tableProperties).isPresent()) {
      return Optional.of("it has " + VACUUM + "=false");
    } else if (!facts.mayChange) {
      return Optional.of("the caller may not change it (permission biglake.tables.update)");
    }
    return Optional.empty();
  }

  static boolean isManagedByGoogle(Facts facts) {
    return MANAGED_BY_GOOGLE.entrySet().stream()
        .anyMatch(
            on ->
                bare(facts.tableProperties.getOrDefault(on.getKey(), ""))
                    .equalsIgnoreCase(on.getValue()));
  }

  /** Finds the key with any value but one, because whoever typed "yes" or "TRUE " meant it. */
  private static Optional<String> keyUnless(
      String key, String harmlessValue, Map<String, String> properties) {
    return properties.entrySet().stream()
        .filter(entry -> entry.getKey().strip().equalsIgnoreCase(key))
        .filter(entry -> !bare(entry.getValue()).equalsIgnoreCase(harmlessValue))
        .map(Map.Entry::getKey)
        .findFirst();
  }

  /**
   * A property's value however its key is typed, without quotes and spaces. Empty if there is none.
   */
  static String valueOf(String key, Map<String, String> properties) {
    return keyUnless(key, "", properties).map(properties::get).map(Protection::bare).orElse("");
  }

  private static String bare(String value) {
    return value.replaceAll("[\\s'\"]", "");
  }

  private static Optional<Verdict> refusal(String subject, String why, String fix) {
    return Optional.of(
        Verdict.refuse(
            ErrorCode.PROTECTED,
            "Cannot drop %s: %s. Nothing was changed. To lift the protection, %s.",
            subject,
            why,
            fix));
  }
}
