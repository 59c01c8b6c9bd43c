package dev.lakerail.guard.restore;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.storage.SoftDeletes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Says which files exist, from one listing of a table's folder and a request for each other file.
 */
public final class LiveFiles {
  private static final Logger LOG = LoggerFactory.getLogger(LiveFiles.class);

  final String folder;

  private final FileIO io;

  /** Null if the folder could not be listed. */
  private final @Nullable Set<String> listed;

  public LiveFiles(FileIO io, String folder) {
    this.io = io;
    this.folder = folder;
    this.listed = list(io, folder);
  }

  /** A vended token, or a narrow grant, may allow reads and no listing. */
  private static @Nullable Set<String> list(FileIO io, String folder) {
    if (!SoftDeletes.supports(io) || !SoftDeletes.isInCloudStorage(folder)) {
      return null;
    }
    try {
      Set<String> names = new HashSet<>();
      new SoftDeletes(io).listLivePaths(folder, path -> names.add(path.substring(folder.length())));
      return names;
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      LOG.info("Cannot list {}, so each file is looked up by itself: {}", folder, Text.clause(e));
      return null;
    }
  }

  /** Makes no request. A file that was not listed may still exist outside the folder. */
  boolean wasListed(String path) {
    return listed != null
        && path.startsWith(folder)
        && listed.contains(path.substring(folder.length()));
  }

  Set<String> missingAmong(Collection<String> paths) {
    Set<String> missing = ConcurrentHashMap.newKeySet();
    List<String> unknown = new ArrayList<>();
    for (String path : paths) {
      if (listed == null || !path.startsWith(folder)) {
        unknown.add(path);
      } else if (!wasListed(path)) {
        missing.add(path);
      }
    }
    Parallel.forEach(
        unknown,
        path -> {
          if (!io.newInputFile(path).exists()) {
            missing.add(path);
          }
        });
    return missing;
  }
}
