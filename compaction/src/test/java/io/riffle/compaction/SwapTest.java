package io.riffle.compaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.compaction.error.Reason;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.junit.jupiter.api.Test;

/** What lands between a group's planning and its commit. */
class SwapTest extends NumbersTest {
    @Test
    void appendsAndDeletesOfEveryKindAreKept() {
        DataFile first = appendShuffled(0, 3000);
        appendShuffled(3000, 6000);
        other.deleteByPosition(row -> number(row) % 10 == 0);

        List<Outcome> outcomes = compactWhile(() -> {
            other.deleteByPosition(row -> number(row) % 7 == 0);
            other.deleteByEquality(first, "n", List.of(1, 2, 6001));
            appendShuffled(6000, 6003);
        });

        assertThat(rewritten(outcomes).get(0).fileCount()).isGreaterThan(1);
        assertThat(numbers().stream().sorted())
                .isEqualTo(range(3, 6003).stream()
                        .filter(n -> n >= 6000 || (n % 10 != 0 && n % 7 != 0))
                        .toList());
    }

    @Test
    void aDeleteDuringEachOfSeveralTriesDoesNotStopIt() {
        appendShuffled(0, 100);

        List<Outcome> outcomes = compactWhile(() -> deleteAndAgainBeforeTheNextVector(0));

        assertThat(rewritten(outcomes)).hasSize(1);
        assertThat(numbers()).isEqualTo(range(4, 100));
        // The old data file and its four vectors, and the new data file with one: the refused tries left nothing.
        assertThat(filesOnDisk(table)).hasSize(7);
    }

    @Test
    void aRivalRewriteWins() {
        appendShuffled(0, 100);

        List<Outcome> outcomes = compactWhile(() -> compactAll(other.table(), TINY));

        assertConflict(outcomes, "another writer has removed");
        assertThat(numbers()).isEqualTo(range(0, 100));
        assertThat(filesOnDisk(table)).hasSize(2);
    }

    @Test
    void rowsThatARollbackBroughtBackAreKept() {
        appendShuffled(0, 100);
        long whole = other.table().currentSnapshot().snapshotId();
        other.deleteByPosition(row -> number(row) < 50);

        List<Outcome> outcomes = compactWhile(
                () -> other.table().manageSnapshots().rollbackTo(whole).commit());

        assertConflict(outcomes, "rolled back");
        assertThat(numbers()).containsExactlyInAnyOrderElementsOf(range(0, 100));
    }

    @Test
    void inVersion2APositionDeleteWins() {
        createTable(2);
        appendShuffled(0, 100);

        List<Outcome> outcomes = compactWhile(() -> other.deleteByPosition(row -> number(row) < 10));

        assertConflict(outcomes, "were deleted meanwhile");
        assertThat(numbers()).containsExactlyInAnyOrderElementsOf(range(10, 100));
    }

    @Test
    void anEqualityDeleteStaysWhileAnotherFileNeedsIt() {
        DataFile first = appendShuffled(0, 100);
        appendShuffled(100, 200);
        other.deleteByEquality(first, "n", List.of(0, 199));

        assertThat(compactAll(table, TINY.withFullGroupBytes(1))).hasSize(2);

        assertThat(Set.copyOf(numbers())).isEqualTo(Set.copyOf(range(1, 199)));
        assertThat(table.currentSnapshot().summary()).containsEntry("total-delete-files", "0");
    }

    private void deleteAndAgainBeforeTheNextVector(int doomed) {
        other.deleteByPosition(row -> number(row) == doomed);
        if (doomed < 3) {
            WatchedFileIO.onceBeforeWriting(".puffin", () -> deleteAndAgainBeforeTheNextVector(doomed + 1));
        }
    }

    private List<Outcome> compactWhile(Runnable meanwhile) {
        return new Compactor(TINY.withTargetFileBytes(30_000), space).compact(table, Scope.EVERYTHING, progress -> {
            if (progress.step() == Progress.Step.COMMITTING) {
                meanwhile.run();
            }
        });
    }

    private static void assertConflict(List<Outcome> outcomes, String detail) {
        assertThat(outcomes).singleElement().isInstanceOfSatisfying(Outcome.Failed.class, failed -> {
            assertThat(failed.reason()).isEqualTo(Reason.CONFLICT);
            assertThat(failed.detail()).contains(detail);
        });
    }
}
