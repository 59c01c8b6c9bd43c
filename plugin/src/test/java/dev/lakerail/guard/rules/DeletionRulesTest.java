package dev.lakerail.guard.rules;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.config.GuardSettings;
import dev.lakerail.config.Warehouse;
import dev.lakerail.guard.FakeLake;
import dev.lakerail.guard.files.FileKind;
import dev.lakerail.guard.files.FileSet;
import dev.lakerail.guard.files.StoredFile;
import dev.lakerail.guard.files.TableFolder;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.relocated.com.google.common.collect.Sets;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Each case starts from a table whose files may all be deleted, and names what is different about
 * it. A catalog property is written as {@code key=value}, without {@code lakerail.}; a table's or a
 * namespace's is led by {@code table:} or {@code namespace:}. The other words are in {@link Case}.
 */
class DeletionRulesTest {
  private static final Instant NOW = Instant.parse("2030-01-31T00:00:00Z");

  enum Operation {
    DROP,
    PURGE,
    SWEEP,
    EXPIRE,
    REMOVE_ORPHANS,
    REMOVE_ABANDONED
  }

  private static final TableIdentifier TABLE = TableIdentifier.of("s", "t");

  @ParameterizedTest
  @CsvSource({
    // Protection holds under report, scratch and grace, and stops only drops.
    "'', KEEP_FILES, DELETE, DELETE, DELETE, DELETE",
    "table:lakerail.protected=true, PROTECTED, PROTECTED, PROTECTED, DELETE, DELETE",
    "table:Lakerail.Protected=yes, PROTECTED, PROTECTED, PROTECTED, DELETE, DELETE",
    "table:lakerail.protected=false, KEEP_FILES, DELETE, DELETE, DELETE, DELETE",
    "namespace:lakerail.protected=true, PROTECTED, PROTECTED, PROTECTED, DELETE, DELETE",
    "namespace:lakerail.protected=false, KEEP_FILES, DELETE, DELETE, DELETE, DELETE",
    "unreadable-namespace, PROTECTED, PROTECTED, PROTECTED, DELETE, DELETE",
    "protect=S.*, PROTECTED, PROTECTED, PROTECTED, DELETE, DELETE",
    "protect=s.t2, KEEP_FILES, DELETE, DELETE, DELETE, DELETE",
    "protect=s.t guard=report scratch=s.* purge.grace=1d KEEP_SHARED, PROTECTED, PROTECTED,"
        + " PROTECTED, DELETE, DELETE",
    "federated, READ_ONLY_CATALOG, READ_ONLY_CATALOG, READ_ONLY_CATALOG, READ_ONLY_CATALOG,"
        + " READ_ONLY_CATALOG",
    // gc.enabled=false stops every delete.
    "table:gc.enabled=false, KEEP_FILES, GC_DISABLED, GC_DISABLED, GC_DISABLED, GC_DISABLED",
    "table:gc.enabled=true, KEEP_FILES, DELETE, DELETE, DELETE, DELETE",
    "table:gc.enabled=false guard=report scratch=s.* purge.grace=1d, KEEP_FILES, GC_DISABLED,"
        + " GC_DISABLED, GC_DISABLED, GC_DISABLED",
    "table:gc.enabled=false KEEP_SHARED, KEEP_FILES, GC_DISABLED, FORGET, GC_DISABLED, GC_DISABLED",
    // The procedures always keep shared files, and only PURGE has report.
    "shared, KEEP_FILES, PURGE_SHARED, PURGE_SHARED, DELETE, DELETE",
    "shared KEEP_SHARED, KEEP_FILES, DELETE, DELETE, DELETE, DELETE",
    "shared purge.shared=keep, KEEP_FILES, DELETE, DELETE, DELETE, DELETE",
    "shared record-keeps-shared, KEEP_FILES, PURGE_SHARED, DELETE, DELETE, DELETE",
    "shared guard=report, KEEP_FILES, KEEP_FILES, PURGE_SHARED, DELETE, DELETE",
    "guard=report, KEEP_FILES, DELETE, DELETE, DELETE, DELETE",
    "nested, KEEP_FILES, DELETE, DELETE, DELETE, DELETE",
    // What is not known is not deleted.
    "unchecked, KEEP_FILES, DEFER, DEFER, DEFER, DEFER",
    "unchecked KEEP_SHARED, KEEP_FILES, DEFER, DEFER, DEFER, DEFER",
    "unchecked purge.unchecked=refuse, KEEP_FILES, PURGE_UNCHECKED, DEFER, DEFER, DEFER",
    "unchecked purge.unchecked=refuse guard=report, KEEP_FILES, KEEP_FILES, DEFER, DEFER, DEFER",
    "files-unknown, KEEP_FILES, DEFER, DEFER, DEFER, DEFER",
    "owner-unknown, KEEP_FILES, DEFER, DEFER, DEFER, DEFER",
    "doubt-about-orphans, KEEP_FILES, DELETE, DELETE, DELETE, KEEP_FILES",
    // Only PURGE has a grace, which needs a record and no check.
    "purge.grace=7d, KEEP_FILES, GRACE, DELETE, DELETE, DELETE",
    "purge.grace=7d shared, KEEP_FILES, GRACE, PURGE_SHARED, DELETE, DELETE",
    "purge.grace=7d no-record, KEEP_FILES, TRASH_UNAVAILABLE, DELETE, DELETE, DELETE",
    "purge.grace=7d scratch=s.*, KEEP_FILES, DELETE, DELETE, DELETE, DELETE",
    "no-record, KEEP_FILES, DELETE, DELETE, DELETE, DELETE",
    // These keep VACUUM away, and nothing else.
    "table:lakerail.vacuum=false, KEEP_FILES, DELETE, DELETE, DELETE, DELETE",
    "table:gcp.biglake.table-management=enabled, KEEP_FILES, DELETE, DELETE, DELETE, DELETE"
  })
  void eachOperationFollowsTheRule(
      String words, String drop, String purge, String sweep, String expire, String orphans) {
    assertThat(
            Stream.of(
                    Operation.DROP,
                    Operation.PURGE,
                    Operation.SWEEP,
                    Operation.EXPIRE,
                    Operation.REMOVE_ORPHANS)
                .map(operation -> outcome(operation, words)))
        .containsExactly(drop, purge, sweep, expire, orphans);
  }

  @ParameterizedTest
  @CsvSource({
    "DROP, damaged, KEEP_FILES",
    "PURGE, damaged, KEEP_FILES",
    "PURGE, damaged namespace:lakerail.protected=true, PROTECTED",
    "EXPIRE, format-4, PURGE_UNCHECKED",
    "REMOVE_ORPHANS, format-4, PURGE_UNCHECKED",
    "SWEEP, metadata-UNREAD, DEFER",
    "SWEEP, metadata-MISSING, FORGET",
    "SWEEP, metadata-OF_ANOTHER_TABLE, RECORD_MISMATCH",
    "SWEEP, metadata-OF_ANOTHER_TABLE KEEP_SHARED, FORGET",
    "SWEEP, metadata-OF_ANOTHER_TABLE purge.shared=keep, RECORD_MISMATCH",
    "SWEEP, live-as-o.back, RECORD_MISMATCH",
    "SWEEP, live-as-o.back old-record, RECORD_MISMATCH",
    "SWEEP, live-as-o.back KEEP_SHARED, FORGET",
    "SWEEP, live-as-s.t, RECORD_MISMATCH",
    "SWEEP, live-as-s.t KEEP_SHARED, RECORD_MISMATCH",
    "SWEEP, live-as-s.t old-record, FORGET",
    "SWEEP, unloadable-s.t, RECORD_MISMATCH",
    "SWEEP, unloadable-s.u, DELETE",
    "SWEEP, in-other-namespace, DELETE",
    "SWEEP, outside-namespaces, NOT_OWN_FOLDER",
    "PURGE, outside-namespaces, NOT_OWN_FOLDER",
    "SWEEP, outside-namespaces table:lakerail.owner=bl://projects/p/catalogs/lake, DELETE",
    "SWEEP, namespace-itself, NOT_OWN_FOLDER",
    "PURGE, namespace-itself, NOT_OWN_FOLDER",
    "PURGE, registered-elsewhere, NOT_OWN_FOLDER",
    "PURGE, registered-elsewhere guard=report, KEEP_FILES",
    "PURGE, refuses-commits table:lakerail.owner=bl://projects/p/catalogs/lake, NOT_OWN_FOLDER",
    "EXPIRE, registered-elsewhere, KEEP_FILES",
    "SWEEP, namespace-itself table:lakerail.owner=bl://projects/p/catalogs/lake, DELETE",
    "REMOVE_ABANDONED, VACUUM marked-30, KEEP_FILES",
    "REMOVE_ABANDONED, VACUUM vacuum.abandoned=7d, GRACE",
    "REMOVE_ABANDONED, VACUUM vacuum.abandoned=7d marked-6, GRACE",
    "REMOVE_ABANDONED, VACUUM vacuum.abandoned=7d marked-8, DELETE",
    "REMOVE_ABANDONED, VACUUM vacuum.abandoned=1d marked-8 written-2, GRACE",
    "REMOVE_ABANDONED, VACUUM vacuum.abandoned=1d marked-8 written-4, DELETE",
    "REMOVE_ABANDONED, VACUUM vacuum.abandoned=7d marked-8 shared KEEP_SHARED, KEEP_FILES",
    "REMOVE_ABANDONED, VACUUM vacuum.abandoned=7d marked-8 nested, KEEP_FILES",
    "REMOVE_ABANDONED, VACUUM vacuum.abandoned=7d marked-8 unchecked, DEFER",
    "REMOVE_ABANDONED, VACUUM vacuum.abandoned=7d marked-8 protect=s.t, REFUSE",
    "REMOVE_ABANDONED, VACUUM vacuum.abandoned=7d marked-8 table:lakerail.protected=true, REFUSE",
    "REMOVE_ABANDONED, VACUUM vacuum.abandoned=7d marked-8 table:gc.enabled=false, REFUSE",
    "REMOVE_ABANDONED, VACUUM vacuum.abandoned=7d marked-8 namespace:lakerail.protected=true,"
        + " REFUSE",
    "REMOVE_ABANDONED, VACUUM vacuum.abandoned=7d marked-8 namespace:gc.enabled=false, REFUSE",
    "REMOVE_ABANDONED, VACUUM vacuum.abandoned=7d marked-8 namespace:lakerail.vacuum=false, REFUSE"
  })
  void ruleOfOneOperation(Operation operation, String words, String expected) {
    assertThat(outcome(operation, words)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "table:gc.enabled=false, gc.enabled=false",
    "table:lakerail.vacuum=false, it has lakerail.vacuum=false",
    "namespace:lakerail.vacuum=false, its namespace has lakerail.vacuum=false",
    "unreadable-namespace, its namespace can't be read",
    "table:gcp.biglake.table-management=enabled, Google",
    "table:gcp.biglake.table-management.enabled=true, Google",
    "read-only-caller, biglake.tables.update",
    "table:lakerail.vacuum=true,",
    "table:gcp.biglake.table-management=disabled,",
    "table:lakerail.protected=true,"
  })
  void vacuumSkipsATableAndSaysWhy(String words, String why) {
    for (Operation operation : List.of(Operation.EXPIRE, Operation.REMOVE_ORPHANS)) {
      Verdict verdict = new Case("VACUUM " + words).decide(operation);

      assertThat(verdict.action)
          .isEqualTo(why == null ? Verdict.Action.DELETE : Verdict.Action.REFUSE);
      assertThat(verdict.reason).contains(Objects.requireNonNullElse(why, ""));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "'', CATALOG, CATALOG",
    "guard.scope=namespace, NAMESPACE, NAMESPACE",
    "guard.scope=namespace in-other-namespace, CATALOG, CATALOG",
    "guard.scope=table, NONE, NAMESPACE",
    "guard.scope=table renamed, CATALOG, CATALOG",
    "guard.scope=table unreadable-namespace, CATALOG, CATALOG",
    "scratch=s.*, NONE, CATALOG",
    "scratch=s.* renamed, CATALOG, CATALOG",
    "scratch=o.*, CATALOG, CATALOG",
  })
  void scopeIsAsNarrowAsTheSettingsAndTheTablesLocationAllow(
      String words, Scope purge, Scope sweep) {
    Case given = new Case(words);

    GuardSettings settings = given.policy(Operation.PURGE).settings;
    assertThat(Scope.of(given.table, settings)).isEqualTo(purge);
    assertThat(Scope.ofSweep(given.table, settings)).isEqualTo(sweep);
  }

  /** The error code or else the action. Also checks what holds of every verdict. */
  private static String outcome(Operation operation, String words) {
    Verdict verdict = new Case(words).decide(operation);
    Verdict dryRun = new Case(words + " DRY_RUN").decide(operation);
    assertThat(dryRun.action).isEqualTo(verdict.action);
    assertThat(dryRun.reason).isEqualTo(verdict.reason);
    if (verdict.is(Verdict.Action.DELETE)) {
      assertThat(verdict.plan.deletableCount())
          .isEqualTo(words.matches("(shared|nested).*|.* shared") ? 1 : 2);
    } else {
      assertThat(verdict.rows())
          .isNotEmpty()
          .noneMatch(row -> row.verdict == FileRow.Outcome.DELETE);
    }
    if (verdict.code == null) {
      return verdict.action.name();
    }
    assertThat(verdict.action).isEqualTo(Verdict.Action.REFUSE);
    assertThat(verdict.refusal().getMessage())
        .contains("lake.s.t")
        .containsAnyOf("Nothing was changed", "No file was deleted.");
    return verdict.code.name();
  }

  private static final class Case {
    final TableFacts table;
    private final List<String> words;

    Case(String text) {
      words = List.of(text.split(" "));
      Map<String, String> namespace = properties("namespace:");
      namespace.put("location", "gs://b/s");
      Ownership ownership =
          Ownership.UNREAD.markedBy(
              has("registered-elsewhere") ? List.of("table dev.t") : List.of());
      ownership =
          Ownership.isUnderAny(folder(), List.of("gs://b/s/", "gs://b/o/"))
              ? ownership
              : ownership.outsideNamespaces();
      ownership = has("refuses-commits") ? ownership.refusingCommits() : ownership;
      ownership =
          has("owner-unknown") ? ownership.unknown("its folder can't be listed") : ownership;
      table =
          new TableFacts(
              new CatalogFacts(
                  FakeLake.NAMES,
                  Warehouse.parse("bl://projects/p/catalogs/lake"),
                  has("federated")),
              TABLE,
              has("unreadable-namespace") ? null : namespace,
              folder(),
              properties("table:"),
              has("format-4") ? 4 : 3,
              ownership);
    }

    Verdict decide(Operation operation) {
      Policy policy = policy(operation);
      switch (operation) {
        case DROP:
        case PURGE:
          String damage = has("damaged") ? "its metadata file is missing" : null;
          return DropRules.decide(
              new DropFacts(
                  table, damage, has("no-record") ? "the trash is full" : null, checked()),
              policy,
              NOW);
        case SWEEP:
          return SweepRules.decide(record(), checked(), policy, NOW);
        case REMOVE_ABANDONED:
          return CleanupRules.decideEmptying(table, listing(folder()), checked(), policy, NOW);
        default:
          String doubt =
              operation == Operation.REMOVE_ORPHANS && has("doubt-about-orphans")
                  ? "a manifest is missing"
                  : null;
          return CleanupRules.decide(
              new CleanupFacts(table, "clean up", !has("read-only-caller"), null),
              checked(),
              doubt,
              policy);
      }
    }

    private CheckedFiles checked() {
      FileSet files = new FileSet();
      files.add(new StoredFile(FileKind.DATA, folder() + "data/own", 1));
      files.add(new StoredFile(FileKind.DATA, folder() + "data/wanted", 1));
      return has("files-unknown")
          ? CheckedFiles.NOT_READ
          : new CheckedFiles(files, folder(), check());
    }

    Policy policy(Operation operation) {
      Map<String, String> settings = new HashMap<>();
      properties("").forEach((key, value) -> settings.put("lakerail." + key, value));
      Set<PurgeOption> options =
          Sets.filter(Set.of(PurgeOption.values()), option -> has(option.name()));
      if (operation == Operation.DROP) {
        return Policy.ofPlainDrop(new GuardSettings(settings));
      }
      return has("VACUUM")
          ? Policy.ofVacuum(new GuardSettings(settings), options)
          : Policy.of(new GuardSettings(settings), options);
    }

    private String folder() {
      return Map.of(
              "renamed", "gs://b/s/t2/x/",
              "in-other-namespace", "gs://b/o/t/x/",
              "outside-namespaces", "gs://b/s2/t/x/",
              "namespace-itself", "gs://b/s/")
          .entrySet()
          .stream()
          .filter(word -> has(word.getKey()))
          .map(Map.Entry::getValue)
          .findAny()
          .orElse("gs://b/s/t/x/");
    }

    private CheckResult check() {
      if (has("unchecked")) {
        return CheckResult.incomplete("namespace lake.o can't be read");
      }
      Claim claim =
          new Claim(
              has("nested") ? Claim.Basis.NESTED : Claim.Basis.READS,
              "lake.o.b",
              null,
              path -> path.endsWith(has("nested") || has("shared") ? "/wanted" : "/neither"));
      return CheckResult.complete(List.of(claim), "");
    }

    private SweepFacts record() {
      return new SweepFacts(
          table,
          "id",
          NOW.minus(Duration.ofMinutes(has("old-record") ? 61 : 59)),
          has("record-keeps-shared"),
          after("metadata-")
              .map(SweepFacts.Metadata::valueOf)
              .findAny()
              .orElse(SweepFacts.Metadata.MATCHING),
          after("live-as-").map(FakeLake::id).collect(Collectors.toList()),
          after("unloadable-").map(FakeLake::id).collect(Collectors.toList()));
    }

    /** {@code marked-} and {@code written-} are followed by how many days ago. */
    private TableFolder listing(String path) {
      TableFolder folder = new TableFolder(path);
      folder.add(
          new FileInfo(path + "data/own", 1, daysAgo(after("written-").findAny().orElse("100"))));
      after("marked-").forEach(days -> folder.add(new FileInfo(folder.marker(), 0, daysAgo(days))));
      return folder;
    }

    private static long daysAgo(String days) {
      return NOW.minus(Duration.ofDays(Long.parseLong(days))).toEpochMilli();
    }

    private Map<String, String> properties(String prefix) {
      return after(prefix)
          .map(word -> word.split("="))
          .filter(pair -> pair.length == 2)
          .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
    }

    private Stream<String> after(String prefix) {
      return words.stream()
          .filter(word -> word.startsWith(prefix))
          .map(word -> word.substring(prefix.length()));
    }

    private boolean has(String word) {
      return words.contains(word);
    }
  }
}
