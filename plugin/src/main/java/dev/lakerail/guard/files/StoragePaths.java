package dev.lakerail.guard.files;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.relocated.com.google.common.base.Splitter;
import org.jspecify.annotations.Nullable;

/**
 * Paths in the form in which they are compared. A folder ends in a slash, so {@code startsWith}
 * compares whole segments and {@code t/} never contains {@code t2/}.
 */
public final class StoragePaths {
  private StoragePaths() {}

  /** Lower-case scheme and bucket; no empty, {@code .} or {@code ..} segment; no final slash. */
  public static String normalize(String path) {
    if (isNormal(path)) {
      return path;
    }
    int colon = path.indexOf(":/");
    Deque<String> segments = new ArrayDeque<>();
    for (String segment : Splitter.on('/').omitEmptyStrings().split(path.substring(colon + 1))) {
      if (segments.isEmpty()) {
        segments.add(segment.toLowerCase(Locale.ROOT));
      } else if (segment.equals("..")) {
        if (segments.size() > 1) {
          segments.removeLast();
        }
      } else if (!segment.equals(".")) {
        segments.add(segment);
      }
    }
    return path.substring(0, colon + 1).toLowerCase(Locale.ROOT)
        + "//"
        + String.join("/", segments);
  }

  private static boolean isNormal(String path) {
    int start = "gs://".length();
    if (!path.startsWith("gs://")
        || path.indexOf("//", start - 1) >= 0
        || path.contains("/.")
        || path.endsWith("/")) {
      return false;
    }
    for (int i = start; i < path.length() && path.charAt(i) != '/'; i++) {
      if (Character.toLowerCase(path.charAt(i)) != path.charAt(i)) {
        return false;
      }
    }
    return true;
  }

  public static String folder(String location) {
    return normalize(location) + "/";
  }

  /** The folder that holds a normalized file or folder. A bucket is its own parent. */
  public static String parent(String path) {
    int slash = path.lastIndexOf('/', path.length() - 2);
    return slash <= path.indexOf("//") + 1 ? path : path.substring(0, slash + 1);
  }

  /** The folders that hold a normalized file or folder, nearest first. */
  public static List<String> ancestors(String path) {
    List<String> ancestors = new ArrayList<>();
    for (String child = path; !parent(child).equals(child); child = parent(child)) {
      ancestors.add(parent(child));
    }
    return ancestors;
  }

  public static boolean overlap(String folder, String other) {
    return folder.startsWith(other) || other.startsWith(folder);
  }

  /** The two folders that a table writes to. Any other folder that it references is external. */
  public static List<String> homeFolders(String tableFolder) {
    return List.of(tableFolder + "data/", tableFolder + "metadata/");
  }

  /** Whether a table lies where the service puts one of its name. An alias does not. */
  public static boolean isUnderOwnName(
      String tableFolder, @Nullable String namespaceFolder, TableIdentifier table) {
    return namespaceFolder != null && tableFolder.startsWith(namespaceFolder + table.name() + "/");
  }

  /** The number that leads a metadata file's name, or -1. */
  public static long metadataVersion(String path) {
    Matcher name = METADATA_FILE.matcher(path.substring(path.lastIndexOf('/') + 1));
    return name.matches() ? Long.parseLong(name.group(1)) : -1;
  }

  public static boolean isMetadataFile(String path) {
    return path.endsWith(".metadata.json") || path.endsWith(".metadata.json.gz");
  }

  private static final Pattern METADATA_FILE =
      Pattern.compile("v?(\\d{1,18})\\b.*\\.?metadata\\.json(\\.gz)?");

  /** The scheme and bucket of a normalized path, up to the slash after them. */
  public static String bucket(String path) {
    return path.substring(0, path.indexOf('/', path.indexOf("//") + 2) + 1);
  }
}
