package dev.lakerail.guard.references;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.Set;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KnownNamesTest {
  private static final TableIdentifier A = TableIdentifier.of("known", "a");
  private static final TableIdentifier B = TableIdentifier.of("known", "b");
  private static final TableIdentifier FAR = TableIdentifier.of("far", "c");

  private KnownNames known = new KnownNames(100);

  @Test
  void viewIsStableOnceAListingBringsNothingNew() {
    assertThat(round(Set.of(A), Set.of(A))).isFalse();
    assertThat(round(Set.of(A, B), Set.of(B))).isFalse();
    assertThat(round(Set.of(A, B), Set.of())).isTrue();
  }

  @Test
  void nameThatLeftTheListingAndCameBackIsLoadedAgain() {
    round(Set.of(A, B), Set.of(A, B));
    round(Set.of(A), Set.of());

    assertThat(known.beginRound(Set.of(A, B))).containsExactly(B);
  }

  @ParameterizedTest
  @ValueSource(ints = {100, 1})
  void tableThatVanishedBeforeItsLoadIsLookedForUnderTheLoadedNames(int mostReloads) {
    known = new KnownNames(mostReloads);
    round(Set.of(A, FAR), Set.of(A, FAR));
    known.beginRound(Set.of(A, B, FAR));
    known.notFound(B);
    assertThat(known.endRound()).isFalse();

    assertThat(known.beginRound(Set.of(A, FAR)))
        .isEqualTo(mostReloads == 1 ? Set.of(A) : Set.of(A, FAR));
  }

  @Test
  void nameThatIsFoundAtTheSecondTryMayBeASuccessorSoTheOthersAreLoadedAgain() {
    round(Set.of(A), Set.of(A));
    known.beginRound(Set.of(A, B));
    known.notFound(B);
    known.endRound();

    assertThat(round(Set.of(A, B), Set.of(B))).isFalse();
    assertThat(known.beginRound(Set.of(A, B))).contains(A);
  }

  @Test
  void nameThatWasMissingTwiceIsTriedInEveryRoundAndOnlyAFindUnsettlesTheView() {
    round(Set.of(A), Set.of(A));
    for (int i = 0; i < 2; i++) {
      known.beginRound(Set.of(A, B));
      known.notFound(B);
      assertThat(known.endRound()).isFalse();
    }
    assertThat(known.beginRound(Set.of(A, B))).containsExactly(B);
    known.notFound(B);
    assertThat(known.endRound()).isTrue();

    assertThat(round(Set.of(A, B), Set.of(B))).isFalse();
    assertThat(known.unloadable()).isEmpty();
    assertThat(known.beginRound(Set.of(A, B))).containsExactly(A);
  }

  @Test
  void listingThatKeepsGrowingIsNeverStable() {
    Set<TableIdentifier> listing = new HashSet<>();
    for (int i = 0; i < 20; i++) {
      TableIdentifier made = TableIdentifier.of("known", "t" + i);
      listing.add(made);

      assertThat(round(Set.copyOf(listing), Set.of(made))).isFalse();
    }
  }

  @Test
  void oldRecordOfAnEarlierTableCostsNoLoad() {
    known.beginRound(Set.of(A));
    known.loaded(A, "uuid");
    known.dropped(A, "an earlier uuid");
    known.endRound();

    assertThat(round(Set.of(A), Set.of())).isTrue();
  }

  /** Loads what it is asked to, and returns whether the view is stable. */
  private boolean round(Set<TableIdentifier> listing, Set<TableIdentifier> expectedLoads) {
    assertThat(known.beginRound(listing)).isEqualTo(expectedLoads);
    expectedLoads.forEach(table -> known.loaded(table, "uuid"));
    return known.endRound();
  }
}
