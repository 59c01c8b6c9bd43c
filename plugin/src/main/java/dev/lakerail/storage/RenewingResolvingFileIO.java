package dev.lakerail.storage;

import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.ResolvingFileIO;
import org.apache.iceberg.io.StorageCredential;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;

/**
 * Stands in for Iceberg's {@code ResolvingFileIO} where a vended token or the catalog's key reaches
 * storage. Paths in Cloud Storage go to a {@link RenewingFileIO}, and all others are resolved as
 * usual.
 */
@SuppressWarnings("serial") // Iceberg's class declares no version either.
public final class RenewingResolvingFileIO extends ResolvingFileIO {
  private final RenewingFileIO gcs = new RenewingFileIO();

  /** For {@code io-impl}, and for Kryo. */
  public RenewingResolvingFileIO() {}

  @Override
  public void initialize(Map<String, String> properties) {
    super.initialize(properties);
    gcs.initialize(properties);
  }

  @Override
  public void setConf(Configuration conf) {
    super.setConf(conf);
    gcs.setConf(conf);
  }

  @Override
  public void setCredentials(List<StorageCredential> credentials) {
    super.setCredentials(credentials);
    gcs.setCredentials(credentials);
  }

  @Override
  public InputFile newInputFile(String path) {
    return isGcs(path) ? gcs.newInputFile(path) : super.newInputFile(path);
  }

  @Override
  public InputFile newInputFile(String path, long length) {
    return isGcs(path) ? gcs.newInputFile(path, length) : super.newInputFile(path, length);
  }

  @Override
  public OutputFile newOutputFile(String path) {
    return isGcs(path) ? gcs.newOutputFile(path) : super.newOutputFile(path);
  }

  @Override
  public void deleteFile(String path) {
    if (isGcs(path)) {
      gcs.deleteFile(path);
    } else {
      super.deleteFile(path);
    }
  }

  @Override
  public void deleteFiles(Iterable<String> paths) {
    for (List<String> some : Iterables.partition(paths, 10_000)) {
      gcs.deleteFiles(Iterables.filter(some, RenewingResolvingFileIO::isGcs));
      super.deleteFiles(Iterables.filter(some, path -> !isGcs(path)));
    }
  }

  @Override
  public Iterable<FileInfo> listPrefix(String prefix) {
    return isGcs(prefix) ? gcs.listPrefix(prefix) : super.listPrefix(prefix);
  }

  @Override
  public void deletePrefix(String prefix) {
    if (isGcs(prefix)) {
      gcs.deletePrefix(prefix);
    } else {
      super.deletePrefix(prefix);
    }
  }

  private static boolean isGcs(String path) {
    return path.startsWith("gs:");
  }
}
