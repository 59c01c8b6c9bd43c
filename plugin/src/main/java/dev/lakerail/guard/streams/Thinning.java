package dev.lakerail.guard.streams;

import dev.lakerail.common.ErrorCode;
import dev.lakerail.common.Text;
import dev.lakerail.config.GuardSettings;
import dev.lakerail.guard.context.GuardContext;
import dev.lakerail.guard.maintenance.Expiry;
import dev.lakerail.guard.references.OwnerCheck;
import dev.lakerail.guard.rules.CleanupRules;
import dev.lakerail.guard.rules.ExpiryRules;
import dev.lakerail.guard.rules.MetadataGrowth;
import dev.lakerail.guard.rules.Policy;
import dev.lakerail.guard.rules.TableFacts;
import dev.lakerail.guard.trash.NamespaceState;
import dev.lakerail.names.Names;
import dev.lakerail.service.LoadedTable;
import dev.lakerail.service.MetadataSize;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.MetadataUpdateParser;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Thins one table's history: an expiry that deletes no file. VACUUM takes what it frees. */
final class Thinning {
  private static final Logger LOG = LoggerFactory.getLogger(Thinning.class);

  private final GuardContext context;
  private final TableIdentifier table;
  private final List<MetadataUpdate> pending;
  private final long pendingBytes;

  /** {@code pending} are the updates of a write that was refused for its size, if one was. */
  Thinning(GuardContext context, TableIdentifier table, List<MetadataUpdate> pending) {
    this.context = context;
    this.table = table;
    this.pending = pending;
    this.pendingBytes =
        pending.stream()
            .mapToLong(update -> MetadataSize.of(MetadataUpdateParser.toJson(update)))
            .sum();
  }

  Result run() {
    LoadedTable loaded = context.service.load(table);
    TableFacts facts =
        OwnerCheck.factsOf(
            context,
            table,
            NamespaceState.tryRead(context.service, Names.namespaceOf(table)).orElse(null));
    Expiry expiry =
        Expiry.commit(
            context,
            table,
            loaded.metadata(),
            loaded.io(),
            base -> whyNever(facts, base).isPresent() ? base : plan(base, loaded.io()));
    if (expiry.committed) {
      report(expiry);
      expiry.requireNoLostRefs(context, table, loaded.io());
    }
    return new Result(expiry.stored, whyNever(facts, expiry.stored).orElse(null));
  }

  private Optional<String> whyNever(TableFacts facts, TableMetadata metadata) {
    if (context.settings.mode == GuardSettings.Mode.OFF) {
      return Optional.of("lakerail.guard is off");
    } else if (context.settings.historyBudget.isEmpty()) {
      return Optional.of("lakerail.history.max-bytes is off");
    }
    return CleanupRules.whyNotThinned(
        facts.withMetadata(metadata), Policy.ofVacuum(context.settings, Set.of()));
  }

  private TableMetadata plan(TableMetadata base, FileIO io) {
    long room = MetadataSize.limit(context.settings) - pendingBytes;
    long budget = Math.min(context.settings.historyBudget.orElseThrow(), room);
    if (MetadataSize.of(base) <= (pending.isEmpty() ? budget : room)) {
      return base;
    }
    Instant now = context.time.now();
    TableMetadata thinned =
        new ThinningRules(base, budget)
            .plan(
                now.minus(retention(base)),
                pending,
                snapshot ->
                    snapshot.allManifests(io).stream()
                        .map(ManifestFile::partitionSpecId)
                        .collect(Collectors.toSet()));
    // No history is given up for a write that would be refused all the same.
    boolean inVain = !pending.isEmpty() && MetadataSize.of(thinned) > room;
    return thinned.changes().isEmpty() || inVain
        ? base
        : TableMetadata.buildFrom(thinned)
            .setProperties(Map.of(MetadataGrowth.THINNED_AT, Long.toString(now.toEpochMilli())))
            .build();
  }

  private Duration retention(TableMetadata metadata) {
    return Optional.ofNullable(metadata.ref(SnapshotRef.MAIN_BRANCH))
        .map(SnapshotRef::maxSnapshotAgeMs)
        .map(Duration::ofMillis)
        .orElseGet(() -> ExpiryRules.retention(metadata, context.settings.vacuumRetain, null));
  }

  private void report(Expiry expiry) {
    String name = context.names.table(table);
    String expired = Text.count(expiry.expiredIds.size(), "snapshot") + " expired";
    context
        .log
        .line("thin", name, expiry.stored.metadataFileLocation())
        .reason(expired)
        .write("expired");
    if (Upkeep.isFirst("thinned", expiry.stored)) {
      LOG.warn(
          "Lakerail has thinned the history of {} ({}), because its metadata had passed"
              + " lakerail.history.max-bytes and the service refuses commits past 1 MB. No file was"
              + " deleted. Tags, branches, the newest commits and about one state for each hour"
              + " stay. Later thinnings are only in the audit log.",
          name,
          expired);
    }
  }

  /** The table after a thinning. */
  final class Result {
    final TableMetadata metadata;
    private final @Nullable String whyNever;

    Result(TableMetadata metadata, @Nullable String whyNever) {
      this.metadata = metadata;
      this.whyNever = whyNever;
    }

    /** Whether the pending write now fits. */
    boolean hasRoom() {
      return MetadataSize.of(metadata) + pendingBytes <= MetadataSize.limit(context.settings);
    }

    /** Why the metadata is still large, and the way out. */
    String explain(String problem) {
      if (whyNever != null) {
        return ErrorCode.METADATA_TOO_LARGE.explain(
            problem + " Lakerail does not thin its history, because " + whyNever + ".",
            "Change that, or expire snapshots with "
                + context.names.call(
                    "expire_snapshots",
                    table,
                    "older_than => current_timestamp()",
                    "retain_last => 100")
                + ", which needs gc.enabled=true.");
      }
      long schemas =
          metadata.schemas().stream()
              .mapToLong(schema -> SchemaParser.toJson(schema).length())
              .sum();
      long properties = metadata.properties().toString().length();
      return ErrorCode.METADATA_TOO_LARGE.explain(
          String.format(
              Locale.ROOT,
              "%s Thinning cannot free enough: it has %s, %s, %,d kB of schemas and %,d kB of"
                  + " properties.",
              problem,
              Text.count(metadata.snapshots().size(), "snapshot"),
              Text.count(metadata.refs().size(), "ref"),
              schemas / 1000,
              properties / 1000),
          "Drop tags and branches, lower history.expire.min-snapshots-to-keep, or unset large"
              + " properties. If Google has raised the cap, raise lakerail.history.max-bytes.");
    }
  }
}
