package io.riffle.compaction.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.compaction.CompactionOptions;
import io.riffle.compaction.Compactor;
import io.riffle.compaction.Progress;
import io.riffle.compaction.Scope;
import io.riffle.compaction.WatchedFileIO;
import io.riffle.compaction.error.LakeException;
import io.riffle.compaction.error.Reason;
import io.riffle.compaction.sort.SpillSpace;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;

class SinkTransactionTest extends SinkTest {
    /** The manifest list, which is the last file written before the catalog is asked. */
    private static final String LAST_FILE = "/snap-";

    @Test
    void anEpochIsCommittedOnceEvenWhenTheOtherWriterGetsInAtTheLastMoment() {
        SinkTable sink = createWith("1 north|1");
        SinkTransaction rival = changes(SinkTable.open(catalog, REVENUE), 1, "1 south|2");
        WatchedFileIO.onceBeforeWriting(
                LAST_FILE, () -> assertThat(rival.commit(2)).isTrue());

        assertThat(changes(sink, 1, "1 south|2").commit(2)).isFalse();

        assertThat(content(sink)).containsExactlyInAnyOrder("north|1", "south|2");
        assertThat(filesOnDisk(sink.load())).isEqualTo(filesInUse(sink.load()));
    }

    @Test
    void diffsThatOverlapAnotherWritersAreRefused() {
        SinkTable sink = createWith("1 north|1");
        SinkTransaction longer = changes(sink, 1, "-1 north|1", "1 south|2");
        assertThat(changes(SinkTable.open(catalog, REVENUE), 1, "-1 north|1").commit(2))
                .isTrue();

        assertThat(longer.commit(3)).isFalse();

        assertThat(sink.committedEpoch()).hasValue(2);
        assertThat(content(sink)).isEmpty();
    }

    @Test
    void aReplacementTakesThePlaceOfFilesAndVectorsButNeverGoesBack() {
        SinkTable sink = createWith("2 north|1");
        changes(sink, 1, "-1 north|1").commit(5);

        assertThat(with(sink.replacement(space, MEMORY_BYTES), "1 old|1").commit(5))
                .isFalse();
        assertThat(with(sink.replacement(space, MEMORY_BYTES), "1 new|1").commit(6))
                .isTrue();

        assertThat(content(sink)).containsExactly("new|1");
        assertThat(sink.dataFileCount()).isEqualTo(1);
        assertThat(sink.load().currentSnapshot().summary()).containsEntry("total-delete-files", "0");
    }

    @Test
    void anEmptyViewAndDiffsThatCancelStillMoveTheEpoch() {
        SinkTable sink = createWith();
        assertThat(sink.committedEpoch()).hasValue(1);

        assertThat(changes(sink, 1, "-1 north|1", "1 north|1").commit(2)).isTrue();

        assertThat(sink.committedEpoch()).hasValue(2);
        assertThat(sink.dataFileCount()).isZero();
    }

    @Test
    void deletesFollowRowsThatCompactionMovesAtTheLastMoment() {
        SinkTable sink = createWith("1 north|1", "1 south|2");
        WatchedFileIO.onceBeforeWriting(LAST_FILE, () -> compactAll(sink.load(), TINY));

        assertThat(changes(sink, 1, "-1 north|1", "1 north|3").commit(2)).isTrue();

        assertThat(content(sink)).containsExactlyInAnyOrder("north|3", "south|2");
    }

    @Test
    void compactionCarriesTheEpochOfItsFinalParentThroughExpiry() throws InterruptedException {
        SinkTable sink = createWith("1 north|1");
        Compactor compactor = new Compactor(TINY, space);
        WatchedFileIO.onceBeforeWriting(
                LAST_FILE, () -> changes(sink, 1, "1 south|2").commit(2));

        rewritten(compactor.compact(sink.load(), Scope.EVERYTHING));
        Thread.sleep(5);
        compactor.expireSnapshots(sink.load(), Duration.ZERO);

        assertThat(sink.load().snapshots())
                .singleElement()
                .matches(snapshot -> snapshot.operation().equals("replace"));
        assertThat(sink.committedEpoch()).hasValue(2);
    }

    @Test
    void aSinkThatKeepsDeletingDoesNotStarveCompaction() {
        SinkTable sink = createWith(manyRows(20_000));
        AtomicBoolean stop = new AtomicBoolean();
        CompletableFuture<Void> underWay = new CompletableFuture<>();
        CompletableFuture<Integer> deleted = CompletableFuture.supplyAsync(() -> {
            int count = 0;
            while (!stop.get()) {
                long start = System.nanoTime();
                assertThat(changes(sink, count + 1, "-" + row(count)).commit(count + 2))
                        .isTrue();
                count++;
                underWay.complete(null);
                // The sink is committing a fifth of the time, however fast the machine is.
                LockSupport.parkNanos(4 * (System.nanoTime() - start));
            }
            return count;
        });
        try {
            assertThat(rewritten(new Compactor(TINY, space).compact(sink.load(), Scope.EVERYTHING, progress -> {
                        if (progress.step() == Progress.Step.COMMITTING) {
                            CompletableFuture.anyOf(underWay, deleted).join();
                        }
                    })))
                    .hasSize(1);
        } finally {
            stop.set(true);
        }

        int count = deleted.join();
        assertThat(content(sink).stream().map(row -> "1 " + row).sorted())
                .isEqualTo(IntStream.range(count, 20_000)
                        .mapToObj(SinkTransactionTest::row)
                        .sorted()
                        .toList());
    }

    @Test
    void aDeleteReadsAFewPagesOfALargeFileEvenIfTheFirstSortColumnHardlyVaries() {
        SinkTable sink = createWith(manyRows(200_000));
        Table table = sink.load();
        compactAll(table, CompactionOptions.defaults());
        long fileBytes = files(table).get(0).file().fileSizeInBytes();
        WatchedFileIO.PARQUET_BYTES_READ.set(0);

        assertThat(changes(sink, 1, "-" + row(123_456)).commit(2)).isTrue();

        assertThat(WatchedFileIO.PARQUET_BYTES_READ.get()).isBetween(1L, fileBytes / 8);
        assertThat(content(sink)).hasSize(199_999).doesNotContain(row(123_456).substring(2));
    }

    @Test
    void deletingWhatTheTableLacksChangesNothing() {
        SinkTable sink = createWith("1 north|1");

        try (SinkTransaction transaction = changes(sink, 1, "-2 north|1", "1 south|2")) {
            assertThatThrownBy(() -> transaction.commit(2))
                    .hasMessageStartingWith("cannot commit to shop.revenue: the table lacks 1 of the rows to delete");
        }
        try (SinkTransaction transaction = with(sink.replacement(space, MEMORY_BYTES), "-1 north|1")) {
            assertThatThrownBy(() -> transaction.commit(2)).hasMessageContaining("more often than it inserts it");
        }

        assertThat(content(sink)).containsExactly("north|1");
        assertThat(filesOnDisk(sink.load())).hasSize(1);
    }

    @Test
    void aCommitThatFailsOnAFullDiskCanBeRepeated() {
        SinkTable sink = createWith("1 north|1");
        SinkTransaction transaction = changes(sink, 1, "-1 north|1", "1 south|2");
        WatchedFileIO.FREE_BYTES.set(100);

        assertThatThrownBy(() -> transaction.commit(2))
                .isInstanceOfSatisfying(
                        LakeException.class,
                        failure -> assertThat(failure.reason()).isEqualTo(Reason.DISK_FULL));
        WatchedFileIO.FREE_BYTES.set(Long.MAX_VALUE);

        assertThat(with(transaction, "1 west|3").commit(3)).isTrue();
        assertThat(content(sink)).containsExactly("south|2", "west|3");
    }

    @Test
    void aBatchThatWasTakenInPartIsNeverCommitted() {
        SinkTable sink = createWith();
        SinkTransaction transaction = sink.changesAfter(1, SpillSpace.open(directory.resolve("spill"), 100), 1000);

        assertThatThrownBy(() -> with(transaction, manyRows(100))).hasMessageContaining("quota of 100 bytes");

        assertThatThrownBy(() -> transaction.commit(2)).hasMessage("the transaction on shop.revenue has ended");
    }

    private static String[] manyRows(int count) {
        return IntStream.range(0, count).mapToObj(SinkTransactionTest::row).toArray(String[]::new);
    }

    private static String row(int number) {
        return "1 " + (number % 2 == 0 ? "north|" : "south|") + new Random(number).nextLong();
    }
}
