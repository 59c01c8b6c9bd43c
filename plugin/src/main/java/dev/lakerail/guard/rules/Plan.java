package dev.lakerail.guard.rules;

import dev.lakerail.common.Text;
import dev.lakerail.guard.files.ExternalFolders;
import dev.lakerail.guard.files.FileSet;
import dev.lakerail.guard.files.StoredFile;
import dev.lakerail.guard.files.Tally;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Which files may be deleted, and why each other one stays. Immutable. */
public final class Plan {
  private static final String ONLY_THIS_TABLE = "no other table reads them";

  private static final String OUTSIDE = "outside the table's location";

  public final FileSet files;
  public final String folder;
  private final List<Claim> claims;

  private final ExternalFolders external;
  private final Map<String, Tally> deletable = new LinkedHashMap<>();
  private final Map<String, Tally> outside = new LinkedHashMap<>();
  private final Map<Claim, Map<String, Tally>> claimed = new LinkedHashMap<>();
  private final Map<Claim, Tally> sharers = new LinkedHashMap<>();

  public Plan(FileSet files, String folder, List<Claim> claims) {
    this.files = files;
    this.folder = folder;
    this.claims = claims;

    this.external = new ExternalFolders(folder);
    for (StoredFile file : files) {
      external.accept(file.path);
      groupOf(file)
          .computeIfAbsent(file.kind.label, label -> new Tally())
          .add(file.path, file.size);
    }
  }

  private Map<String, Tally> groupOf(StoredFile file) {
    String path = file.normalized();
    if (!path.startsWith(folder)) {
      return outside;
    }
    Claim first = null;
    for (Claim claim : claims) {
      if (claim.covers(path)) {
        first = first == null ? claim : first;
        if (first.basis != Claim.Basis.NESTED) {
          sharers.computeIfAbsent(claim, unused -> new Tally()).add(file.path, file.size);
        }
      }
    }
    return first == null
        ? deletable
        : claimed.computeIfAbsent(first, claim -> new LinkedHashMap<>());
  }

  public boolean mayDelete(StoredFile file) {
    String path = file.normalized();
    return path.startsWith(folder) && (claims.isEmpty() || !isClaimed(path));
  }

  public boolean isClaimed(String normalizedPath) {
    return claims.stream().anyMatch(claim -> claim.covers(normalizedPath));
  }

  public Set<String> externalFolders() {
    return external.folders();
  }

  public boolean isShared() {
    return !sharers.isEmpty();
  }

  public String describeSharing() {
    return Text.some(
        sharers.entrySet().stream()
            .map(
                sharer ->
                    String.format(
                        Locale.ROOT,
                        "%s reads %s of its files, such as %s",
                        sharer.getKey().describeOwner(),
                        Text.number(sharer.getValue().count()),
                        sharer.getValue().example()))
            .collect(Collectors.toList()));
  }

  /** A sentence on a dropped table that reads some of the files. Empty if there is none. */
  String adviceOnDroppedSharer() {
    return sharers.keySet().stream()
        .filter(claim -> claim.recordId != null)
        .findFirst()
        .map(
            claim ->
                " If the dropped table need not come back, first run PURGE DROPPED TABLE "
                    + claim.owner
                    + " KEEP SHARED.")
        .orElse("");
  }

  public long deletableCount() {
    return total(deletable);
  }

  public long keptCount() {
    return total(outside) + claimed.values().stream().mapToLong(Plan::total).sum();
  }

  /** The rows of a purge that deletes. */
  public List<FileRow> rows() {
    return rows(FileRow.Outcome.DELETE, ONLY_THIS_TABLE, FileRow.Outcome.KEEP);
  }

  /** The rows, given what becomes of the files that only this table has, and of the shared ones. */
  public List<FileRow> rows(FileRow.Outcome own, String ownReason, FileRow.Outcome shared) {
    List<FileRow> rows = new ArrayList<>();
    claimed.forEach(
        (claim, kinds) ->
            addRows(
                rows,
                kinds,
                claim.basis == Claim.Basis.NESTED ? FileRow.Outcome.KEEP : shared,
                claim.describe()));
    addRows(rows, deletable, own, ownReason);
    addRows(rows, outside, FileRow.Outcome.KEEP, OUTSIDE);
    return rows;
  }

  private static void addRows(
      List<FileRow> rows, Map<String, Tally> kinds, FileRow.Outcome verdict, String reason) {
    kinds.forEach((kind, tally) -> rows.add(new FileRow(verdict, kind, tally, reason)));
  }

  private static long total(Map<String, Tally> kinds) {
    return kinds.values().stream().mapToLong(Tally::count).sum();
  }
}
