package dev.lakerail.guard.files;

import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/** The reading of one manifest, on the driver or on an executor. */
public final class ManifestRead implements Serializable {
  private static final long serialVersionUID = 2L;

  /** Takes the files of one manifest, and then the outcome of its reading. */
  public interface Listener extends Consumer<StoredFile> {
    void finish(Condition condition);

    /** Storage failed, so the manifest may be whole. */
    void fail(String cause);
  }

  private final FileIO io;
  private final String path;
  private final long size;
  private final long fileCount;
  private final String[] ignoredFolders;

  /** Files under {@code ignoredFolders} are left out, which keeps an executor's answer small. */
  public ManifestRead(FileIO io, StoredManifest manifest, List<String> ignoredFolders) {
    this.io = io;
    this.path = manifest.path;
    this.size = manifest.size;
    this.fileCount = manifest.fileCount;
    this.ignoredFolders = ignoredFolders.toArray(String[]::new);
  }

  long fileCount() {
    return Math.max(0, fileCount);
  }

  void run(Listener listener) {
    Condition condition;
    try {
      condition =
          MetadataFiles.readManifest(
              io,
              new StoredManifest(FileKind.MANIFEST, path, size, fileCount),
              file -> {
                if (!isIgnored(file)) {
                  listener.accept(file);
                }
              });
    } catch (RuntimeException e) {
      Parallel.checkCancelled();
      listener.fail(Text.clause(e));
      return;
    }
    listener.finish(condition);
  }

  private boolean isIgnored(StoredFile file) {
    for (String folder : ignoredFolders) {
      if (file.normalized().startsWith(folder)) {
        return true;
      }
    }
    return false;
  }

  /** Runs on an executor, whose one core waits on many reads at once. */
  static Recording[] recordAll(ManifestRead[] reads) {
    Recording[] recordings = new Recording[reads.length];
    Arrays.setAll(recordings, i -> new Recording());
    Parallel.forEach(
        IntStream.range(0, reads.length).boxed().collect(Collectors.toList()),
        i -> reads[i].run(recordings[i]));
    return recordings;
  }

  /** What an executor read, in types that Kryo can carry. */
  static final class Recording implements Listener, Serializable {
    private static final long serialVersionUID = 1L;

    private final ArrayList<FileKind> kinds = new ArrayList<>();
    private final ArrayList<String> paths = new ArrayList<>();
    private final ArrayList<Long> sizes = new ArrayList<>();
    private Condition condition = Condition.MISSING;
    private @Nullable String failure;

    @Override
    public void accept(StoredFile file) {
      kinds.add(file.kind);
      paths.add(file.path);
      sizes.add(file.size);
    }

    @Override
    public void finish(Condition found) {
      condition = found;
    }

    @Override
    public void fail(String cause) {
      failure = cause;
    }

    void replay(Listener listener) {
      for (int i = 0; i < paths.size(); i++) {
        listener.accept(new StoredFile(kinds.get(i), paths.get(i), sizes.get(i)));
      }
      if (failure == null) {
        listener.finish(condition);
      } else {
        listener.fail(failure);
      }
    }
  }
}
