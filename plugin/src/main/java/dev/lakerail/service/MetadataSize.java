package dev.lakerail.service;

import dev.lakerail.config.GuardSettings;
import java.nio.charset.StandardCharsets;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;

/** The size of a table's metadata file, which the service caps. All in bytes. */
public final class MetadataSize {
  public static final int LIMIT = 1_000_000;

  private MetadataSize() {}

  public static int of(TableMetadata metadata) {
    return of(TableMetadataParser.toJson(metadata));
  }

  public static int of(String json) {
    return json.getBytes(StandardCharsets.UTF_8).length;
  }

  /** A budget that was raised says that the cap was raised too. */
  public static long limit(GuardSettings settings) {
    return Math.max(LIMIT, settings.historyBudget.orElse(0) * 5L / 4);
  }

  /** From here on, writers, VACUUM and audits warn of the limit. */
  public static long large(GuardSettings settings) {
    return limit(settings) * 4 / 5;
  }
}
