package dev.lakerail.guard.context;

import dev.lakerail.common.Engine;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.iceberg.util.JsonUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes one JSON line for each drop, undrop, deferral, refusal and deletion. */
public final class AuditLog {
  private static final Logger LOG = LoggerFactory.getLogger("dev.lakerail.audit");

  private final String principal;
  private final Engine engine;

  public AuditLog(String principal, Engine engine) {
    this.principal = principal;
    this.engine = engine;
  }

  /** Starts a line. {@code table} is the name that the Spark user knows. */
  public Line line(String what, String table, @Nullable String metadataLocation) {
    return new Line(what, table, metadataLocation);
  }

  /** A line that an operation fills in as it goes, and writes however it ends. */
  public final class Line {
    private final ObjectNode json = JsonUtil.mapper().createObjectNode();
    private boolean partOfSummary;

    private Line(String what, String table, @Nullable String metadataLocation) {
      json.put("what", what).put("table", table).put("verdict", "");
      counts(0, 0, 0);
      json.put("metadata_location", metadataLocation);
    }

    public Line id(String id) {
      json.put("id", id);
      return this;
    }

    public Line metadataLocation(@Nullable String location) {
      json.put("metadata_location", location);
      return this;
    }

    public Line counts(long deleted, long kept, long failed) {
      json.put("deleted", deleted).put("kept", kept).put("failed", failed);
      return this;
    }

    public Line reason(@Nullable String reason) {
      json.put("reason", reason == null || reason.isEmpty() ? null : reason);
      return this;
    }

    public Line verdict(String verdict) {
      json.put("verdict", verdict);
      return this;
    }

    /** Notes a failure. With no verdict so far, the operation has changed nothing. */
    public void failed(RuntimeException failure) {
      reason(failure.getMessage());
      if (json.get("verdict").asText().isEmpty()) {
        verdict(Thread.currentThread().isInterrupted() ? "cancelled" : "refused");
      }
    }

    public Line copy() {
      Line copy = new Line("", "", null);
      copy.json.setAll(json);
      return copy;
    }

    /** Keeps the line at INFO, because the statement ends with one line for all its tables. */
    public Line partOfSummary() {
      partOfSummary = true;
      return this;
    }

    public void write(String verdict) {
      verdict(verdict).write();
    }

    /** Writes the line if it has a verdict. Deletions are warnings, which PySpark shows. */
    public void write() {
      if (json.get("verdict").asText().isEmpty()) {
        return;
      }
      json.put("principal", principal)
          .put("user", engine.user())
          .put("application_id", engine.applicationId());
      if (json.get("deleted").asLong() > 0 && !partOfSummary) {
        LOG.warn("{}", json);
      } else {
        LOG.info("{}", json);
      }
    }

    /** Writes the refusal, and returns it for the caller to throw. */
    public RuntimeException refused(RuntimeException refusal) {
      reason(refusal.getMessage()).write("refused");
      return refusal;
    }
  }
}
