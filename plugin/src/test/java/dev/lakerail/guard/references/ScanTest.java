package dev.lakerail.guard.references;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakerail.guard.CapturedLog;
import dev.lakerail.guard.FakeLake;
import dev.lakerail.guard.Fault;
import dev.lakerail.guard.trash.TrashRecord;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A scan sees table {@code o.other}, whatever another client does to it between two reads. */
class ScanTest {
  private static final String WANTED = "o.other";
  private static FakeLake template;

  private final FakeLake lake = template.copy();
  private final String uuid = lake.metadata(WANTED).uuid();

  /** The tables are empty, since only their names and ids matter. */
  @BeforeAll
  static void makeTables() {
    template = FakeLake.withTwoTables();
    template.create("s.t");
    template.create(WANTED);
  }

  enum Move {
    DROP,
    UNDROP,
    UNDROP_INTO_ANOTHER_NAMESPACE,
    RENAME,
    RENAME_INTO_ANOTHER_NAMESPACE,
    RENAME_INTO_A_NEW_NAMESPACE,
    DROP_AND_CREATE_AGAIN,
    TAKE_THE_NAME_OF_ANOTHER_TABLE,
    UNDROP_UNDER_THE_NAME_OF_A_DROPPED_TABLE;

    /** Prepares the catalog, and returns what happens during the scan. */
    Runnable prepare(FakeLake lake) {
      TrashRecord record = name().startsWith("UNDROP") ? lake.dropElsewhere(WANTED) : null;
      switch (this) {
        case DROP:
          return () -> lake.dropElsewhere(WANTED);
        case UNDROP:
          return () -> lake.undropElsewhere(record, WANTED);
        case UNDROP_INTO_ANOTHER_NAMESPACE:
          return () -> lake.undropElsewhere(record, "s.back");
        case RENAME:
          return () -> lake.rename(WANTED, "o.renamed");
        case RENAME_INTO_ANOTHER_NAMESPACE:
          return () -> lake.rename(WANTED, "s.renamed");
        case RENAME_INTO_A_NEW_NAMESPACE:
          return () -> {
            lake.service.namespaces.put("fresh", new ConcurrentHashMap<>());
            lake.rename(WANTED, "fresh.renamed");
          };
        case DROP_AND_CREATE_AGAIN:
          return () -> {
            lake.dropElsewhere(WANTED);
            lake.create(WANTED);
          };
        case TAKE_THE_NAME_OF_ANOTHER_TABLE:
          return () -> {
            lake.dropElsewhere("s.t");
            lake.rename(WANTED, "s.t");
          };
        default:
          return () -> {
            lake.dropElsewhere("s.t");
            lake.undropElsewhere(record, "s.t");
          };
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void seesATableThatMovesBetweenAnyTwoReads(Move move) {
    FakeLake clean = lake.copy();
    move.prepare(clean);
    scan(clean);

    for (String call : clean.calls.all()) {
      FakeLake run = lake.copy();
      run.calls.before(call, move.prepare(run));

      ScanResult result = scan(run);

      assertThat(result.failures).as(call).isEmpty();
      assertThat(result.tables).as(call).anyMatch(table -> table.uuid.equals(uuid));
    }
  }

  @Test
  void temporaryTablesThatComeAndGoSettle() {
    AtomicInteger number = new AtomicInteger();
    lake.calls.before(
        "list s",
        () -> {
          lake.service.tables.remove(FakeLake.id("s.tmp" + number.get()));
          lake.create("s.tmp" + number.incrementAndGet());
        });

    ScanResult result = scan(lake);

    assertThat(result.failures).isEmpty();
    assertThat(result.liveWithUuid(uuid)).hasSize(1);
  }

  @Test
  void tableThatKeepsBeingRenamedLeavesThePurgeDeferred() {
    AtomicInteger number = new AtomicInteger();
    lake.rename(WANTED, "o.n0");
    lake.calls.after(
        "list o", () -> lake.rename("o.n" + number.get(), "o.n" + number.incrementAndGet()));

    lake.purge("s.t");

    assertThat(lake.calls.named("delete ")).isEmpty();
    assertThat(lake.trash()).containsExactly("s.t deferred");
    assertThat(CapturedLog.warnings())
        .singleElement()
        .asString()
        .contains("PURGE_UNCHECKED", "kept changing");
  }

  @Test
  void anyReadThatFailsLeavesTheScanIncomplete() {
    FakeLake clean = lake.copy();
    scan(clean);

    for (String call : clean.calls.all()) {
      FakeLake run = lake.copy();
      Fault.DENIED.injectAt(run.calls, call);

      assertThat(scan(run).failures).as(call).singleElement().asString().contains("denied");
    }
  }

  @Test
  void listingWithUnreachableEntriesIsIncomplete() {
    lake.service.unreachable.add("o");

    assertThat(scan(lake).failures).singleElement().asString().contains("lake.o", "us-east1");
  }

  @Test
  void tableWhoseMetadataFileIsMissingBlocksNobody() {
    lake.storage.deleteFile(lake.metadata(WANTED).metadataFileLocation());

    ScanResult result = scan(lake);

    assertThat(result.failures).isEmpty();
    assertThat(result.unloadable).containsExactly(FakeLake.id(WANTED));
  }

  @Test
  void scopeThatTakesMoreThanAMinutesReadsIsLeftUncheckedWithoutALoad() {
    lake.settings.put("lakerail.guard.reads-per-minute", "20");

    lake.purge("s.t");

    assertThat(lake.calls.named("load o.", "delete ")).isEmpty();
    assertThat(lake.trash()).containsExactly("s.t deferred");
  }

  static ScanResult scan(FakeLake lake) {
    return scanner(lake).newScan(null, Scan.Purpose.FULL).run().result();
  }

  private static Scanner scanner(FakeLake lake) {
    return new Scanner(lake.context());
  }
}
