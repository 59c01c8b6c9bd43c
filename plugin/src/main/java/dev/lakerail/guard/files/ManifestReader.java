package dev.lakerail.guard.files;

import dev.lakerail.common.Capacity;
import dev.lakerail.common.Parallel;
import dev.lakerail.common.Text;
import dev.lakerail.guard.context.GuardContext;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;

/** Reads many manifests at once: on the driver, or on the executors if they are many or large. */
public final class ManifestReader {
  /** A manifest counts towards the threshold once for each so many files that it names. */
  private static final int FILES_PER_MANIFEST = 25;

  private static final int MANIFESTS_PER_TASK = 500;
  private static final int FILES_PER_TASK = 25_000;

  /** Bounds the paths that one job returns to the driver. */
  private static final int FILES_PER_JOB = 400_000;

  /** Many tables are read side by side, and each read holds a thread, a connection and a file. */
  private static final Capacity THREADS = new Capacity(4 * Parallel.READS);

  private final GuardContext context;

  public ManifestReader(GuardContext context) {
    this.context = context;
  }

  /** Calls the listeners, from many threads. */
  public void read(Map<ManifestRead, ManifestRead.Listener> reads) {
    long files = reads.keySet().stream().mapToLong(ManifestRead::fileCount).sum();
    if (Math.max(reads.size(), files / FILES_PER_MANIFEST) > context.settings.executorManifests
        && context.engine.hasExecutors()) {
      for (List<ManifestRead> job : split(reads.keySet(), Integer.MAX_VALUE, FILES_PER_JOB)) {
        readOnExecutors(job, reads);
      }
    } else {
      onDriver("reading manifests", reads.entrySet(), read -> read.getKey().run(read.getValue()));
    }
  }

  /** {@code read} must not read manifests in turn, since it would wait for its own threads. */
  <T> void onDriver(String activity, Collection<T> files, Consumer<T> read) {
    if (files.isEmpty()) {
      return;
    }
    Capacity.Room threads = THREADS.take(Math.min(files.size(), Parallel.READS));
    try {
      Parallel.forEach(files, context.progress.start(activity, files.size()), read);
    } finally {
      threads.giveBack();
    }
  }

  private void readOnExecutors(
      List<ManifestRead> job, Map<ManifestRead, ManifestRead.Listener> listeners) {
    List<ManifestRead[]> tasks =
        split(job, MANIFESTS_PER_TASK, FILES_PER_TASK).stream()
            .map(task -> task.toArray(ManifestRead[]::new))
            .collect(Collectors.toList());
    String activity = "Lakerail: reading " + Text.count(job.size(), "manifest");
    Iterator<ManifestRead> inOrder = job.iterator();
    context.engine.onExecutors(activity, tasks, ManifestRead::recordAll).stream()
        .flatMap(Stream::of)
        .forEachOrdered(
            recording -> recording.replay(Objects.requireNonNull(listeners.get(inOrder.next()))));
  }

  private static List<List<ManifestRead>> split(
      Collection<ManifestRead> reads, int mostManifests, int mostFiles) {
    List<List<ManifestRead>> groups = new ArrayList<>();
    long files = 0;
    for (ManifestRead read : reads) {
      if (groups.isEmpty()
          || files >= mostFiles
          || Iterables.getLast(groups).size() >= mostManifests) {
        groups.add(new ArrayList<>());
        files = 0;
      }
      Iterables.getLast(groups).add(read);
      files += read.fileCount();
    }
    return groups;
  }
}
