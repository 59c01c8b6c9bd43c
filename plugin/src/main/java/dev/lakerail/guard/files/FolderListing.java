package dev.lakerail.guard.files;

import dev.lakerail.common.Parallel;
import java.io.FileNotFoundException;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.SupportsPrefixOperations;

/** Lists the files under a folder, a page at a time. */
public final class FolderListing {
  private FolderListing() {}

  /** Gives each file until the action answers false. Objects that stand for folders are skipped. */
  public static void forEachWhile(FileIO io, String folder, Predicate<FileInfo> action) {
    forEachObjectWhile(io, folder, object -> isFolder(object) || action.test(object));
  }

  /** Hadoop's connector makes an empty object for each folder. */
  public static boolean isFolder(FileInfo object) {
    return object.location().endsWith("/");
  }

  public static void forEachObjectWhile(FileIO io, String folder, Predicate<FileInfo> action) {
    if (!(io instanceof SupportsPrefixOperations)) {
      throw new UnsupportedOperationException("this io-impl can't list files");
    }
    // Iceberg's own FileIOs cut a prefix at these characters, and then list other folders too.
    boolean mayBeCut = folder.contains("?") || folder.contains("#");
    try {
      for (FileInfo file : ((SupportsPrefixOperations) io).listPrefix(folder)) {
        Parallel.checkCancelled();
        boolean outside = mayBeCut && !file.location().startsWith(folder);
        if (!outside && !action.test(file)) {
          return;
        }
      }
    } catch (RuntimeException e) {
      // To Hadoop, a folder with nothing in it doesn't exist.
      if (!(e.getCause() instanceof FileNotFoundException)) {
        throw e;
      }
    }
  }

  public static void forEach(FileIO io, String folder, Consumer<FileInfo> action) {
    forEachWhile(
        io,
        folder,
        file -> {
          action.accept(file);
          return true;
        });
  }
}
