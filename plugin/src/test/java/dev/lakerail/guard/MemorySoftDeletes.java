package dev.lakerail.guard;

import com.google.api.client.util.DateTime;
import com.google.api.services.storage.model.StorageObject;
import dev.lakerail.guard.MemoryFileIO.Stored;
import dev.lakerail.storage.SoftDeletes;
import java.math.BigInteger;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.iceberg.relocated.com.google.common.collect.Maps;
import org.jspecify.annotations.Nullable;

/** The soft-deleted objects of a {@link MemoryFileIO}. Any glob stands for the metadata files. */
final class MemorySoftDeletes implements SoftDeletes {
  private static final Duration WINDOW = Duration.ofDays(7);

  private final MemoryFileIO storage;

  MemorySoftDeletes(MemoryFileIO storage) {
    this.storage = storage;
  }

  @Override
  public Duration window(String path) {
    return WINDOW;
  }

  @Override
  public Optional<StorageObject> live(String path) {
    return storage.call(
        "look for " + path,
        () -> Optional.ofNullable(storage.objects.get(path)).map(object -> describe(path, object)));
  }

  @Override
  public void listLive(String prefix, String glob, Consumer<StorageObject> objects) {
    list("search " + prefix, prefix, glob, Maps.transformValues(storage.objects, List::of))
        .forEach(objects);
  }

  @Override
  public boolean listDeleted(
      String prefix, @Nullable String glob, Consumer<StorageObject> objects) {
    list("search deleted " + prefix, prefix, glob, storage.softDeleted).forEach(objects);
    return true;
  }

  private List<StorageObject> list(
      String call, String prefix, @Nullable String glob, Map<String, List<Stored>> objects) {
    return storage.call(
        call,
        () ->
            objects.entrySet().stream()
                .filter(file -> file.getKey().startsWith(prefix))
                .filter(
                    file ->
                        glob == null
                            || file.getKey().matches(".*/metadata/[^/]*metadata\\.json[^/]*"))
                .flatMap(
                    file -> file.getValue().stream().map(object -> describe(file.getKey(), object)))
                .collect(Collectors.toList()));
  }

  @Override
  public boolean hasNoncurrentVersions(String prefix) {
    return false;
  }

  @Override
  public boolean restore(StorageObject copy, long replaced) {
    String path = SoftDeletes.path(copy);
    return storage.call(
        "restore " + path,
        () -> {
          storage.softDeleted.getOrDefault(path, List.of()).stream()
              .filter(
                  object ->
                      object.generation == copy.getGeneration() && generation(path) == replaced)
              .forEach(object -> storage.put(path, object.content));
          return generation(path) != 0 && generation(path) != replaced;
        });
  }

  private long generation(String path) {
    Stored live = storage.objects.get(path);
    return live == null ? 0 : live.generation;
  }

  private static StorageObject describe(String path, Stored object) {
    int slash = path.indexOf('/', "gs://".length());
    StorageObject described =
        new StorageObject()
            .setBucket(path.substring("gs://".length(), slash))
            .setName(path.substring(slash + 1))
            .setGeneration(object.generation)
            .setSize(BigInteger.valueOf(object.content.length))
            .setCrc32c(Integer.toString(Arrays.hashCode(object.content)))
            .setTimeCreated(new DateTime(object.createdAt.toEpochMilli()));
    return object.deletedAt == null
        ? described
        : described
            .setSoftDeleteTime(new DateTime(object.deletedAt.toEpochMilli()))
            .setHardDeleteTime(new DateTime(object.deletedAt.plus(WINDOW).toEpochMilli()));
  }
}
