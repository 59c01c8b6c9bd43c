package dev.lakerail.guard.files;

import com.google.cloud.storage.StorageException;
import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.storage.RenewingFileIO;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.shaded.org.apache.avro.generic.IndexedRecord;
import org.apache.iceberg.types.Types;

/**
 * Reads the files that name a table's other files, in one request each and for their paths alone. A
 * file that is missing or damaged is an answer; a failure of storage is thrown.
 */
public final class MetadataFiles {
  /** A later table format may name its files in ways that this class would overlook. */
  public static final int NEWEST_FORMAT = 3;

  private static final long LARGEST_BUFFERED = 1 << 20;
  private static final int STATUS_DELETED = 2;
  private static final Set<Integer> DENIALS = Set.of(401, 403);
  private static final List<FileKind> KIND_BY_CONTENT =
      List.of(FileKind.DATA, FileKind.POSITION_DELETES, FileKind.EQUALITY_DELETES);
  private static final AvroProjection LIST_ENTRY =
      new AvroProjection(
          new Schema(
              ManifestFile.PATH,
              ManifestFile.LENGTH,
              ManifestFile.ADDED_FILES_COUNT,
              ManifestFile.EXISTING_FILES_COUNT));
  private static final AvroProjection MANIFEST_ENTRY =
      new AvroProjection(
          new Schema(
              Types.NestedField.required(0, "status", Types.IntegerType.get()),
              Types.NestedField.required(
                  2,
                  "data_file",
                  Types.StructType.of(DataFile.CONTENT, DataFile.FILE_PATH, DataFile.FILE_SIZE))));

  private MetadataFiles() {}

  public static Optional<TableMetadata> metadata(FileIO io, String path) {
    return fetch(io, path).map(TableMetadataParser::read);
  }

  /**
   * Empty for a file that is damaged, too. It is fetched whole, so the network can't make it look
   * so.
   */
  public static Optional<TableMetadata> soundMetadata(FileIO io, String path) {
    try {
      return metadata(io, path);
    } catch (UncheckedIOException | IllegalArgumentException notMetadata) {
      return Optional.empty();
    }
  }

  /**
   * Gives each manifest that can be read from a list, and then the list itself with its size,
   * unless it is missing.
   */
  public static Condition readList(
      FileIO io,
      StoredManifest list,
      Consumer<StoredManifest> manifests,
      Consumer<StoredFile> itself) {
    InputFile input = fetch(io, list.path).orElse(null);
    if (input == null) {
      return Condition.MISSING;
    }
    List<StoredManifest> found = new ArrayList<>();
    boolean decoded = decode(LIST_ENTRY, input, entry -> found.add(toManifest(entry)));
    found.forEach(manifests);
    itself.accept(new StoredFile(FileKind.MANIFEST_LIST, list.path, input.getLength()));
    boolean lacksFiles =
        found.stream().allMatch(manifest -> manifest.fileCount != StoredManifest.UNKNOWN_COUNT)
            && found.stream().mapToLong(manifest -> manifest.fileCount).sum() < list.fileCount;
    return decoded && !lacksFiles ? Condition.WHOLE : Condition.DAMAGED;
  }

  private static StoredManifest toManifest(IndexedRecord entry) {
    Integer added = (Integer) entry.get(2);
    Integer existing = (Integer) entry.get(3);
    return new StoredManifest(
        FileKind.MANIFEST,
        entry.get(0).toString(),
        (Long) entry.get(1),
        added == null || existing == null ? StoredManifest.UNKNOWN_COUNT : (long) added + existing);
  }

  /** Gives each live file that can be read from a manifest. After a failed try, some come twice. */
  public static Condition readManifest(
      FileIO io, StoredManifest manifest, Consumer<StoredFile> files) {
    // A failure of a stream may be the network's. Only a file that was fetched whole proves damage.
    if (manifest.size > LARGEST_BUFFERED
        && isWhole(io.newInputFile(manifest.path), manifest, files)) {
      return Condition.WHOLE;
    }
    return fetch(io, manifest.path)
        .map(input -> isWhole(input, manifest, files) ? Condition.WHOLE : Condition.DAMAGED)
        .orElse(Condition.MISSING);
  }

  private static boolean isWhole(
      InputFile input, StoredManifest manifest, Consumer<StoredFile> files) {
    AtomicLong count = new AtomicLong();
    Consumer<IndexedRecord> addIfLive =
        entry -> {
          if ((Integer) entry.get(0) != STATUS_DELETED) {
            IndexedRecord file = (IndexedRecord) entry.get(1);
            FileKind kind =
                KIND_BY_CONTENT.get(Objects.requireNonNullElse((Integer) file.get(0), 0));
            files.accept(new StoredFile(kind, file.get(1).toString(), (Long) file.get(2)));
            count.incrementAndGet();
          }
        };
    return decode(MANIFEST_ENTRY, input, addIfLive)
        && input.getLength() == manifest.size
        && (manifest.fileCount == StoredManifest.UNKNOWN_COUNT
            || manifest.fileCount == count.get());
  }

  /** False if the file could not be decoded to its end. */
  private static boolean decode(
      AvroProjection fields, InputFile input, Consumer<IndexedRecord> action) {
    try {
      fields.read(input, action);
      return true;
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      return false;
    }
  }

  /** The files that a metadata file names itself, but for its manifest lists. */
  public static List<StoredFile> namedBy(TableMetadata metadata) {
    List<StoredFile> files = new ArrayList<>();
    files.add(
        new StoredFile(
            FileKind.METADATA, metadata.metadataFileLocation(), StoredFile.UNKNOWN_SIZE));
    metadata
        .previousFiles()
        .forEach(
            entry ->
                files.add(
                    new StoredFile(FileKind.OLD_METADATA, entry.file(), StoredFile.UNKNOWN_SIZE)));
    metadata
        .statisticsFiles()
        .forEach(
            file ->
                files.add(
                    new StoredFile(FileKind.STATISTICS, file.path(), file.fileSizeInBytes())));
    metadata
        .partitionStatisticsFiles()
        .forEach(
            file ->
                files.add(
                    new StoredFile(FileKind.STATISTICS, file.path(), file.fileSizeInBytes())));
    return files;
  }

  /** Throws for a table whose format is too new. */
  public static List<StoredManifest> manifestLists(TableMetadata metadata) {
    if (metadata.formatVersion() > NEWEST_FORMAT) {
      throw new UnsupportedOperationException(
          "it has table format "
              + metadata.formatVersion()
              + ", which this release of Lakerail can't read");
    }
    return manifestLists(metadata.snapshots());
  }

  public static List<StoredManifest> manifestLists(Collection<Snapshot> snapshots) {
    return snapshots.stream().map(StoredManifest::listOf).collect(Collectors.toList());
  }

  /** Whether storage refused the caller, as opposed to failing. */
  public static boolean isDenial(RuntimeException failure) {
    return ExceptionUtils.getThrowableList(failure).stream()
        .anyMatch(
            cause ->
                cause instanceof ForbiddenException
                    || cause instanceof AccessDeniedException
                    || (cause instanceof StorageException
                        && DENIALS.contains(((StorageException) cause).getCode())));
  }

  private static Optional<InputFile> fetch(FileIO io, String path) {
    return bytes(io, path).map(content -> new InMemoryInputFile(path, content));
  }

  static Optional<byte[]> bytes(FileIO io, String path) {
    try {
      return Optional.of(readWhole(io, path));
    } catch (IOException | RuntimeException e) {
      Parallel.checkCancelled();
      if (io.newInputFile(path).exists()) {
        throw new IllegalStateException("Cannot read " + path + ": " + Text.clause(e), e);
      }
      return Optional.empty();
    }
  }

  private static byte[] readWhole(FileIO io, String path) throws IOException {
    if (io instanceof RenewingFileIO) {
      return ((RenewingFileIO) io).readWhole(path);
    }
    try (InputStream in = io.newInputFile(path).newStream()) {
      return in.readAllBytes();
    }
  }
}
