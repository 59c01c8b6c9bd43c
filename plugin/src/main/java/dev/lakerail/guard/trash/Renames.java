package dev.lakerail.guard.trash;

import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.StoragePaths;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;

/**
 * The names of the tables that were registered under another name than their folder's. Metadata
 * holds no name, so once such a table is purged, nothing else says what it was called. Each is a
 * namespace property in the format of a trash record, whose time is that of the register.
 */
public final class Renames {
  public static final String KEY_PREFIX = "lakerail.renamed.";

  /** The service may cap a namespace's properties, so the oldest go. */
  private static final int MOST = 50;

  private Renames() {}

  /** Oldest first. */
  public static List<TrashRecord> in(NamespaceState namespace) {
    return namespace.recordsUnder(KEY_PREFIX);
  }

  /** Notes the name under which a table has just been registered in this namespace. */
  public static void remember(
      GuardContext context,
      NamespaceState namespace,
      TableIdentifier table,
      TableMetadata metadata) {
    String folder = StoragePaths.folder(metadata.location());
    List<TrashRecord> others = new ArrayList<>(in(namespace));
    boolean wasRenamed = others.removeIf(earlier -> earlier.folder().equals(folder));
    if (wasRenamed || !StoragePaths.isUnderOwnName(folder, namespace.folder, table)) {
      TrashRecord rename =
          TrashRecord.ofDrop(
              table, metadata, null, context.service.principal(), context.time.now());
      Set<String> outdated = keys(in(namespace));
      outdated.removeAll(
          keys(others.subList(Math.max(0, others.size() - MOST + 1), others.size())));
      context.service.updateNamespace(
          namespace.name, Map.of(KEY_PREFIX + rename.id(), rename.value()), outdated);
    }
  }

  static Set<String> keys(List<TrashRecord> renames) {
    return renames.stream()
        .map(rename -> KEY_PREFIX + rename.id())
        .collect(Collectors.toCollection(HashSet::new));
  }
}
