package dev.lakerail.guard.streams;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.JvmCaches;
import dev.lakerail.config.GuardSettings;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.files.SinkPositions;
import dev.lakerail.service.CommitHook;
import dev.lakerail.service.MetadataSize;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.shaded.com.github.benmanes.caffeine.cache.Cache;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps each table that is written through this catalog writable. Until a table's metadata passes
 * its budget or a merge is due, it makes no call. Thread-safe.
 */
public final class Upkeep implements CommitHook {
  private static final Logger LOG = LoggerFactory.getLogger(Upkeep.class);
  private static final int MOST_THINNINGS_FOR_ONE_WRITE = 3;

  /** Upkeep's own commits come through the hook too, and get no upkeep. */
  private static final ThreadLocal<Boolean> BUSY = ThreadLocal.withInitial(() -> false);

  private static final Cache<String, Boolean> WARNED = JvmCaches.whileUsed(10_000);

  /** By table UUID: the size that was left by a thinning that could not meet the budget. */
  private static final Cache<String, Integer> STILL_OVER =
      JvmCaches.lasting(Duration.ofHours(1), 10_000);

  private final Supplier<GuardContext> contexts;

  public Upkeep(Supplier<GuardContext> contexts) {
    this.contexts = contexts;
  }

  @Override
  public <T> T send(TableIdentifier table, List<MetadataUpdate> updates, Supplier<T> commit) {
    int thinnings = 0;
    Instant firstRefusal = null;
    while (true) {
      try {
        return commit.get();
      } catch (RuntimeException refusal) {
        if (BUSY.get() || updates.isEmpty()) {
          throw refusal;
        } else if (ErrorCode.METADATA_TOO_LARGE.isCodeOf(refusal)
            && thinnings++ < MOST_THINNINGS_FOR_ONE_WRITE) {
          makeRoom(table, updates, refusal);
        } else if (ErrorCode.QUOTA_EXHAUSTED.isCodeOf(refusal)) {
          GuardContext context = contexts.get();
          if (!isStream(context, updates)) {
            throw refusal;
          }
          firstRefusal = Objects.requireNonNullElseGet(firstRefusal, context.time::now);
          CommitLimit.await(context.names.table(table), firstRefusal, refusal, context.time);
        } else {
          throw refusal;
        }
      }
    }
  }

  /** After a failure to thin, the write is sent again all the same, and may be refused again. */
  private void makeRoom(
      TableIdentifier table, List<MetadataUpdate> updates, RuntimeException refusal) {
    Optional<Thinning.Result> result =
        attempt(
            "thin the history of", table, () -> new Thinning(contexts.get(), table, updates).run());
    if (result.isPresent() && !result.get().hasRoom()) {
      throw new BadRequestException(
          refusal,
          "%s",
          result
              .get()
              .explain(
                  "Cannot commit to "
                      + table
                      + ": its metadata.json would pass the limit of 1 MB. Nothing was written."));
    }
  }

  @Override
  public TableMetadata afterWrite(
      TableIdentifier table, List<MetadataUpdate> updates, TableMetadata answer) {
    TableMetadata merged =
        attempt("merge the manifests of", table, () -> tendStream(table, updates, answer))
            .orElse(answer);
    TableMetadata thinned =
        attempt("thin the history of", table, () -> thinIfLarge(table, merged)).orElse(merged);
    // Both steps load the table by its name, which another table may have taken.
    return thinned.uuid().equals(answer.uuid()) ? thinned : answer;
  }

  private TableMetadata tendStream(
      TableIdentifier table, List<MetadataUpdate> updates, TableMetadata answer) {
    GuardContext context = contexts.get();
    if (context.settings.mode == GuardSettings.Mode.OFF || !isStream(context, updates)) {
      return answer;
    }
    CommitLimit.warnIfTooFast(context.names.table(table), answer);
    return added(updates).anyMatch(snapshot -> ManifestMerge.isDue(answer, snapshot))
        ? ManifestMerge.run(context, table)
        : answer;
  }

  private TableMetadata thinIfLarge(TableIdentifier table, TableMetadata metadata) {
    GuardContext context = contexts.get();
    long large = MetadataSize.large(context.settings);
    long budget = context.settings.historyBudget.map(Integer::longValue).orElse(large);
    int size = MetadataSize.of(metadata);
    // Trying again at each write would double the calls, and the commits.
    Integer stillOver = STILL_OVER.getIfPresent(metadata.uuid());
    if (size <= budget || (stillOver != null && size < stillOver + budget / 16)) {
      return metadata;
    }
    STILL_OVER.put(metadata.uuid(), size);
    Thinning.Result result = new Thinning(context, table, List.of()).run();
    size = MetadataSize.of(result.metadata);
    if (size <= budget * 15 / 16) {
      STILL_OVER.invalidate(metadata.uuid());
    } else {
      STILL_OVER.put(metadata.uuid(), size);
    }
    if (size > large && isFirst("large", metadata)) {
      LOG.warn(
          result.explain(
              "The metadata.json of "
                  + context.names.table(table)
                  + " has "
                  + size / 1000
                  + " kB, and the service refuses commits past 1 MB."));
    }
    return result.metadata;
  }

  /** A failure here must not reach the writer, which would write its rows again. */
  private static <T> Optional<T> attempt(String work, TableIdentifier table, Supplier<T> step) {
    BUSY.set(true);
    try {
      return Optional.of(step.get());
    } catch (Exception | LinkageError e) {
      LOG.warn("Could not {} {}. A later write tries again. {}", work, table, e.toString());
      return Optional.empty();
    } finally {
      BUSY.remove();
    }
  }

  private static boolean isStream(GuardContext context, List<MetadataUpdate> updates) {
    return context.engine.isStreaming() || added(updates).anyMatch(SinkPositions::isSparkBatch);
  }

  private static Stream<Snapshot> added(List<MetadataUpdate> updates) {
    return updates.stream()
        .filter(MetadataUpdate.AddSnapshot.class::isInstance)
        .map(update -> ((MetadataUpdate.AddSnapshot) update).snapshot());
  }

  /** Whether this JVM has yet to give this warning for the table. */
  static boolean isFirst(String warning, TableMetadata table) {
    return WARNED.asMap().putIfAbsent(warning + " " + table.uuid(), true) == null;
  }
}
