package dev.lakerail.guard.files;

import dev.lakerail.common.Progress;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.relocated.com.google.common.base.Splitter;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.apache.iceberg.relocated.com.google.common.collect.Ordering;
import org.jspecify.annotations.Nullable;

/** What a listing shows of one folder that holds, or once held, a table. */
public final class TableFolder {
  /** The object by which VACUUM remembers when it first found a folder abandoned. */
  public static final String MARKER = "_lakerail_abandoned";

  /**
   * The order of metadata files in a listing. The number in a name only breaks ties, since it
   * starts again when a table is registered. {@link MetadataFolder} reads the files to be sure.
   */
  public static final Ordering<FileInfo> NEWEST_FIRST =
      Ordering.from(
          Comparator.comparingLong(FileInfo::createdAtMillis)
              .thenComparingLong(file -> StoragePaths.metadataVersion(file.location()))
              .reversed());

  private static final Pattern HOME_FOLDER = Pattern.compile("/(data|metadata)/");
  private static final Pattern SERVICE_SUFFIX = Pattern.compile("[a-z0-9]{16}");

  public final String path;

  /** All of its files but the marker. */
  public final Tally files = new Tally();

  /** Those of its files that are under {@code data/} and {@code metadata/}. */
  public final Tally tableFiles = new Tally();

  private long writtenAt;
  private @Nullable Instant markedAt;
  private @Nullable FileInfo newestMetadata;

  public TableFolder(String path) {
    this.path = path;
  }

  /** Lists a namespace's folder. Memory grows with the folders in it, not with the files. */
  public static Collection<TableFolder> under(
      FileIO io, String namespaceFolder, Progress progress) {
    Map<String, TableFolder> folders = new TreeMap<>();
    FolderListing.forEach(
        io,
        namespaceFolder,
        file -> {
          progress.add(1);
          String root = rootOf(file.location(), namespaceFolder);
          if (root != null) {
            folders.computeIfAbsent(root, TableFolder::new).add(file);
          }
        });
    return folders.values();
  }

  /** The folder above an object's data or metadata folder, or else the top one that it is in. */
  private static @Nullable String rootOf(String object, String namespaceFolder) {
    int top = object.indexOf('/', namespaceFolder.length());
    if (top < 0) {
      return null;
    }
    Matcher home = HOME_FOLDER.matcher(object);
    if (home.find(top)) {
      return object.substring(0, home.start() + 1);
    }
    return object.substring(0, (object.endsWith("/" + MARKER) ? object.lastIndexOf('/') : top) + 1);
  }

  public void add(FileInfo file) {
    String location = file.location();
    if (location.equals(marker())) {
      markedAt = Instant.ofEpochMilli(file.createdAtMillis());
      return;
    }
    files.add(location, file.size());
    writtenAt = Math.max(writtenAt, file.createdAtMillis());
    boolean inMetadata = location.startsWith("metadata/", path.length());
    if (inMetadata || location.startsWith("data/", path.length())) {
      tableFiles.add(location, file.size());
    }
    if (inMetadata && StoragePaths.isMetadataFile(location)) {
      newestMetadata = newestMetadata == null ? file : NEWEST_FIRST.min(file, newestMetadata);
    }
  }

  public String marker() {
    return path + MARKER;
  }

  public @Nullable Instant markedAt() {
    return markedAt;
  }

  /** When its newest file, other than the marker, was written. */
  public Instant writtenAt() {
    return Instant.ofEpochMilli(writtenAt);
  }

  public @Nullable String newestMetadata() {
    return newestMetadata == null ? null : newestMetadata.location();
  }

  /** Whether it holds a metadata file or a marker, or data in a folder that the service named. */
  public boolean isOfATable(String namespaceFolder) {
    return markedAt != null
        || newestMetadata != null
        || (tableFiles.count() > 0 && hasServiceForm(namespaceFolder));
  }

  /** The service puts a table in {@code NAMESPACE/TABLE/} and 16 random characters. */
  private boolean hasServiceForm(String namespaceFolder) {
    List<String> segments = segmentsBelow(namespaceFolder);
    return segments.size() == 2 && SERVICE_SUFFIX.matcher(segments.get(1)).matches();
  }

  /** The name that its table probably had. */
  public String tableName(String namespaceFolder) {
    List<String> segments = Lists.reverse(segmentsBelow(namespaceFolder));
    return segments.get(
        segments.size() > 1 && SERVICE_SUFFIX.matcher(segments.get(0)).matches() ? 1 : 0);
  }

  private List<String> segmentsBelow(String namespaceFolder) {
    return Splitter.on('/')
        .splitToList(path.substring(namespaceFolder.length(), path.length() - 1));
  }
}
