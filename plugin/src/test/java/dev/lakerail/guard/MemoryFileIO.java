package dev.lakerail.guard;

import dev.lakerail.common.Time;
import dev.lakerail.storage.SoftDeletes;
import java.io.ByteArrayOutputStream;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;
import org.jspecify.annotations.Nullable;

/** Storage in memory. Unlike Iceberg's, it can list, and each instance has its own objects. */
@SuppressWarnings("serial")
public final class MemoryFileIO implements SupportsPrefixOperations, SoftDeletes.Source {
  private static final AtomicLong GENERATIONS = new AtomicLong();

  final NavigableMap<String, Stored> objects;

  /** Each object that was deleted or overwritten, oldest first. */
  final NavigableMap<String, List<Stored>> softDeleted;

  private final Time time;
  private final @Nullable Calls calls;

  public MemoryFileIO(Time time) {
    this(new ConcurrentSkipListMap<>(), new ConcurrentSkipListMap<>(), time, null);
  }

  private MemoryFileIO(
      NavigableMap<String, Stored> objects,
      NavigableMap<String, List<Stored>> softDeleted,
      Time time,
      @Nullable Calls calls) {
    this.softDeleted = softDeleted;
    this.objects = objects;
    this.time = time;
    this.calls = calls;
  }

  /** The same objects, with each request going through {@code watcher}. */
  MemoryFileIO watchedBy(Calls watcher) {
    return new MemoryFileIO(objects, softDeleted, time, watcher);
  }

  void copyFrom(MemoryFileIO other) {
    objects.putAll(other.objects);
    softDeleted.putAll(other.softDeleted);
  }

  /** Writes an object at the clock's time, and returns its path. */
  public String put(String path, byte... content) {
    keep(
        path,
        objects.put(path, new Stored(content, GENERATIONS.incrementAndGet(), time.now(), null)));
    return path;
  }

  private boolean keep(String path, @Nullable Stored old) {
    if (old != null) {
      List<Stored> copy =
          List.of(new Stored(old.content, old.generation, old.createdAt, time.now()));
      softDeleted.merge(
          path, copy, (earlier, last) -> Lists.newArrayList(Iterables.concat(earlier, last)));
    }
    return old != null;
  }

  /** Ends the soft-delete window of the objects under a prefix. */
  public void expireSoftDeleted(String prefix) {
    softDeleted.subMap(prefix, prefix + Character.MAX_VALUE).clear();
  }

  @Override
  public SoftDeletes softDeletes() {
    return new MemorySoftDeletes(this);
  }

  public Set<String> paths() {
    return under("");
  }

  public Set<String> under(String prefix) {
    return new TreeSet<>(objects.subMap(prefix, prefix + Character.MAX_VALUE).keySet());
  }

  @Override
  public Iterable<FileInfo> listPrefix(String prefix) {
    return call(
        "find " + prefix,
        () -> {
          List<FileInfo> files = new ArrayList<>();
          objects
              .subMap(prefix, prefix + Character.MAX_VALUE)
              .forEach(
                  (path, object) ->
                      files.add(
                          new FileInfo(
                              path, object.content.length, object.createdAt.toEpochMilli())));
          return files;
        });
  }

  @Override
  public void deletePrefix(String prefix) {
    throw new AssertionError("Files are deleted by explicit list, never by prefix: " + prefix);
  }

  @Override
  public void deleteFile(String path) {
    call("delete " + path, () -> keep(path, objects.remove(path)));
  }

  @Override
  public InputFile newInputFile(String path) {
    return new InputFile() {
      @Override
      public long getLength() {
        return content(path).length;
      }

      @Override
      public SeekableInputStream newStream() {
        return new InMemoryInputFile(path, call("get " + path, () -> content(path))).newStream();
      }

      @Override
      public String location() {
        return path;
      }

      @Override
      public boolean exists() {
        return objects.containsKey(path);
      }
    };
  }

  @Override
  public OutputFile newOutputFile(String path) {
    return new OutputFile() {
      @Override
      public PositionOutputStream create() {
        return new Upload(path);
      }

      @Override
      public PositionOutputStream createOrOverwrite() {
        return new Upload(path);
      }

      @Override
      public String location() {
        return path;
      }

      @Override
      public InputFile toInputFile() {
        return newInputFile(path);
      }
    };
  }

  private byte[] content(String path) {
    Stored object = objects.get(path);
    if (object == null) {
      throw new NotFoundException("No such object: %s", path);
    }
    return object.content;
  }

  <T> T call(String request, Supplier<T> work) {
    return calls == null ? work.get() : calls.make(request, work);
  }

  static final class Stored {
    final byte[] content;
    final long generation;
    final Instant createdAt;
    final @Nullable Instant deletedAt;

    Stored(byte[] content, long generation, Instant createdAt, @Nullable Instant deletedAt) {
      this.content = content;
      this.generation = generation;
      this.createdAt = createdAt;
      this.deletedAt = deletedAt;
    }
  }

  private final class Upload extends PositionOutputStream {
    private final String path;
    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

    Upload(String path) {
      this.path = path;
    }

    @Override
    public long getPos() {
      return bytes.size();
    }

    @Override
    public void write(int value) {
      bytes.write(value);
    }

    @Override
    public void write(byte[] values, int offset, int length) {
      bytes.write(values, offset, length);
    }

    @Override
    public void close() {
      call("put " + path, () -> put(path, bytes.toByteArray()));
    }
  }
}
