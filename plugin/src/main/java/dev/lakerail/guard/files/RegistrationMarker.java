package dev.lakerail.guard.files;

import dev.lakerail.common.Parallel;
import dev.lakerail.storage.CheckedDeletes;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.relocated.com.google.common.hash.Hashing;

/**
 * The object by which a catalog says that it has registered a table from elsewhere. While it is
 * there, every other Lakerail catalog keeps the folder's files. Its name holds hashes of the
 * catalog's id and of the table's name, and its content names both in words.
 */
public final class RegistrationMarker {
  private static final String FOLDER = "metadata/_lakerail_registered/";
  private static final int HASH_LENGTH = 16;
  private static final int LONGEST_SHOWN = 300;

  private RegistrationMarker() {}

  public static String path(String tableFolder, String catalogId, TableIdentifier table) {
    return tableFolder + FOLDER + hash(catalogId) + "-" + hash(table.toString());
  }

  public static void write(FileIO io, String path, String text) {
    try (OutputStream out = io.newOutputFile(path).createOrOverwrite()) {
      out.write(text.getBytes(StandardCharsets.UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns whether the marker is gone. */
  public static boolean remove(FileIO io, String path) {
    try {
      return CheckedDeletes.delete(io, List.of(path)).isEmpty();
    } catch (InterruptedException e) {
      throw Parallel.cancelled();
    }
  }

  /** Lists a folder's markers, and describes those of other catalogs. */
  public static List<String> otherCatalogs(FileIO io, String tableFolder, String ownCatalogId) {
    List<FileInfo> markers = new ArrayList<>();
    FolderListing.forEach(io, tableFolder + FOLDER, markers::add);
    return otherCatalogs(io, markers, ownCatalogId);
  }

  static List<String> otherCatalogs(FileIO io, List<FileInfo> listing, String ownCatalogId) {
    return listing.stream()
        .map(FileInfo::location)
        .filter(path -> isOfOtherCatalog(path, ownCatalogId))
        .flatMap(path -> describe(io, path).stream())
        .collect(Collectors.toList());
  }

  static boolean isOfOtherCatalog(String path, String ownCatalogId) {
    return path.contains(FOLDER) && !path.contains(FOLDER + hash(ownCatalogId));
  }

  private static Optional<String> describe(FileIO io, String path) {
    return MetadataFiles.bytes(io, path)
        .map(bytes -> StringUtils.normalizeSpace(new String(bytes, StandardCharsets.UTF_8)))
        .map(text -> StringUtils.abbreviate(text, LONGEST_SHOWN) + " (marker " + path + ")");
  }

  private static String hash(String text) {
    return Hashing.sha256()
        .hashString(text, StandardCharsets.UTF_8)
        .toString()
        .substring(0, HASH_LENGTH);
  }
}
