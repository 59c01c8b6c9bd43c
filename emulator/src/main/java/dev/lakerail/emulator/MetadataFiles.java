package dev.lakerail.emulator;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.util.LocationUtil;
import org.jspecify.annotations.Nullable;

/** Reads and writes {@code metadata.json} in the emulated storage. */
final class MetadataFiles {
  private static final Pattern VERSION = Pattern.compile("/(\\d{1,9})-[^/]*$");

  /** A stream's commits would otherwise spend most of their time parsing the same file again. */
  private static final Cache<List<Object>, TableMetadata> PARSED =
      Caffeine.newBuilder().executor(Runnable::run).maximumSize(8).build();

  private MetadataFiles() {}

  /** Null if the file is gone. The answer to a file that is no table metadata is assumed. */
  static @Nullable TableMetadata read(ObjectStore storage, String location, Behavior behavior) {
    Blob blob = storage.find(location);
    if (blob == null) {
      return null;
    }
    try {
      return PARSED.get(List.of(location, blob), unused -> parse(location, blob));
    } catch (RuntimeException e) {
      String message = "Invalid table metadata in " + location + ": " + e.getMessage();
      throw behavior.corruptMetadataStatus == 400
          ? ApiError.precondition(message)
          : ApiError.google(500, message);
    }
  }

  private static TableMetadata parse(String location, Blob blob) {
    byte[] json = isCompressed(location) ? Wire.gunzip(blob.content) : blob.content;
    return TableMetadataParser.fromJson(location, Wire.tree(json));
  }

  static TableMetadata readExisting(ObjectStore storage, String location, Behavior behavior) {
    TableMetadata metadata = read(storage, location, behavior);
    if (metadata == null) {
      throw new IllegalArgumentException(
          "Invalid metadata location: " + location + " does not exist.");
    }
    return metadata;
  }

  /**
   * Writes the version after {@code previous}, which is empty for a new table; returns its path.
   */
  static String write(
      ObjectStore storage, TableMetadata metadata, String previous, Behavior behavior) {
    byte[] json = TableMetadataParser.toJson(metadata).getBytes(UTF_8);
    if (json.length > behavior.maxMetadataBytes) {
      throw ApiError.google(
          behavior.tableRuleStatus,
          "The table metadata is "
              + json.length
              + " bytes, which exceeds the limit of "
              + behavior.maxMetadataBytes
              + " bytes.");
    }
    Matcher version = VERSION.matcher(previous);
    String codec =
        metadata.property(
            TableProperties.METADATA_COMPRESSION, TableProperties.METADATA_COMPRESSION_DEFAULT);
    String location =
        String.format(
            Locale.ROOT,
            "%s/metadata/%05d-%s%s",
            LocationUtil.stripTrailingSlash(metadata.location()),
            version.find() ? Integer.parseInt(version.group(1)) + 1 : 0,
            UUID.randomUUID(),
            TableMetadataParser.getFileExtension(codec));
    storage.put(location, isCompressed(location) ? Wire.gzip(json) : json);
    return location;
  }

  private static boolean isCompressed(String location) {
    return TableMetadataParser.Codec.fromFileName(location) == TableMetadataParser.Codec.GZIP;
  }
}
