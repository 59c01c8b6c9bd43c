package dev.lakerail.guard.rules;

import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Another table's hold on files in the folder that is being checked. */
public final class Claim {
  public enum Basis {
    /** The table lies inside the folder, and owns what lies under it. */
    NESTED,
    /** Its manifests name the files. */
    READS,
    /** One of its manifests is missing or damaged, and may name any file in its own folders. */
    DAMAGED,
    /** Its manifests can't be read, and its trash record names the folders. */
    RECORDED_FOLDERS
  }

  public final Basis basis;

  /** The table's name; for a dropped table, with {@code WITH ID}. */
  final String owner;

  /** Null for a live table. */
  public final @Nullable String recordId;

  private final Predicate<String> covers;

  public Claim(Basis basis, String owner, @Nullable String recordId, Predicate<String> covers) {
    this.basis = basis;
    this.owner = owner;
    this.recordId = recordId;
    this.covers = covers;
  }

  boolean covers(String normalizedPath) {
    return covers.test(normalizedPath);
  }

  public String describeOwner() {
    return (recordId == null ? "table " : "dropped table ") + owner;
  }

  String describe() {
    switch (basis) {
      case NESTED:
        return "in the location of " + describeOwner();
      case READS:
        return "read by " + describeOwner();
      case DAMAGED:
        return "in the folder of " + describeOwner() + ", which has a missing or damaged manifest";
      default:
        return "in a folder that " + describeOwner() + " references";
    }
  }
}
