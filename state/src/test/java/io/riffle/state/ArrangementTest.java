package io.riffle.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Direction;
import io.riffle.core.batch.Hashing;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.testing.Rows;
import io.riffle.core.type.Kind;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ArrangementTest {
    private static final List<Kind> KINDS = List.of(Kind.INTEGER, Kind.TEXT, Kind.NUMERIC);
    private static final Layout LAYOUT =
            new Layout(new RowOrder(List.of(Direction.ASC_NULLS_LAST, Direction.DESC_NULLS_FIRST)), 1);
    private static final Sizes TINY = new Sizes(4, 600, 8);

    private final MemoryEntries entries = new MemoryEntries(Long.MAX_VALUE);

    private Arrangement open(Sizes sizes) {
        return new Arrangement(7, LAYOUT, sizes, entries, new ChunkCache(20_000));
    }

    static LongStream seeds() {
        return LongStream.range(0, 40);
    }

    /** Merges are started, left half done, and taken up again by a new instance, while a reader holds an old epoch. */
    @ParameterizedTest
    @MethodSource("seeds")
    void everyReadEqualsTheSumOfWhatWasAppended(long seed) {
        Random random = new Random(Hashing.combine(0, seed));
        int variety = Rows.pick(random, 3, 12, 60);
        Arrangement arrangement = open(TINY);
        List<Batch> appended = new ArrayList<>();
        long pinned = 1 + random.nextInt(20);
        List<Batch> atPinned = List.of();
        for (long epoch = 1; epoch <= 30; epoch++) {
            int before = appended.size();
            for (int batches = random.nextInt(3); batches > 0; batches--) {
                boolean retracts = !appended.isEmpty() && random.nextInt(3) == 0;
                appended.add(
                        retracts
                                ? appended.get(random.nextInt(appended.size())).negate()
                                : Rows.random(random, KINDS, random.nextInt(40), variety));
                arrangement.append(epoch, appended.get(appended.size() - 1));
            }
            long newest = epoch;
            atPinned = epoch == pinned ? List.copyOf(appended) : atPinned;
            arrangement.planMerges(
                    (first, last) -> (last < newest || first == last) && (last <= pinned || first > pinned),
                    random.nextInt(5) == 0);
            for (int slices = random.nextInt(6); slices > 0 && arrangement.isMerging(); slices--) {
                arrangement.mergeSlice();
            }
            if (random.nextInt(4) == 0) {
                arrangement.save();
                arrangement = open(TINY);
            }
            RunSet runs = arrangement.runs();
            assertHolds(after -> runs.scan(after, 8), Rows.counts(appended, KINDS));
            assertSweep(runs, random.nextInt(KINDS.size()), appended);
            assertHolds(
                    after -> runs.at(newest).scan(after, 8),
                    Rows.counts(appended.subList(before, appended.size()), KINDS));
            assertLookups(
                    runs,
                    RowOrder.ASCENDING.consolidate(
                            Rows.random(random, KINDS, 6, variety).prefix(1)),
                    Rows.counts(appended, KINDS));
        }
        RunSet old = arrangement.runs().upTo(pinned);
        assertHolds(after -> old.scan(after, 8), Rows.counts(atPinned, KINDS));
    }

    private static void assertSweep(RunSet runs, int wanted, List<Batch> appended) {
        List<Batch> slices = new ArrayList<>();
        Batch after = null;
        do {
            Slice slice = runs.sweep(after, 8, column -> column == wanted);
            slices.add(slice.rows());
            after = slice.resumeAfter();
        } while (after != null);
        Function<List<Batch>, Map<List<String>, Long>> sum = batches -> Rows.counts(
                batches.stream()
                        .filter(rows -> !rows.isEmpty())
                        .map(rows -> rows.project(List.of(wanted)))
                        .toList(),
                List.of(KINDS.get(wanted)));
        assertThat(sum.apply(slices)).isEqualTo(sum.apply(appended));
    }

    private static void assertLookups(RunSet runs, Batch keys, Map<List<String>, Long> all) {
        Set<List<String>> wanted =
                Rows.counts(List.of(keys), KINDS.subList(0, 1)).keySet();
        all.keySet().removeIf(row -> !wanted.contains(row.subList(0, 1)));
        assertHolds(after -> new Slice(runs.lookup(keys), null), all);
        assertHolds(after -> runs.lookup(keys, after, 3), all);
    }

    private static void assertHolds(Function<Batch, Slice> read, Map<List<String>, Long> expected) {
        List<Batch> slices = new ArrayList<>();
        Batch after = null;
        do {
            Slice slice = read.apply(after);
            slices.add(slice.rows());
            after = slice.resumeAfter();
        } while (after != null);
        Batch rows = Batch.concat(slices);
        assertThat(Rows.counts(slices, KINDS)).isEqualTo(expected).hasSize(rows.size());
        assertThat(LAYOUT.order().sort(rows)).isSorted();
    }

    @Test
    void manyRunsOfAnOpenEpochMergeInGroupsAndLoseNoRowThatHasExpired() {
        Arrangement arrangement = open(new Sizes(64, 40, 8));
        arrangement.expire(sorted -> row -> true);
        arrangement.spareAfter(1);
        for (int run = 0; run < 400; run++) {
            arrangement.append(
                    2, numbers(LongStream.range(0, 4).map(row -> row * 1000).map(plus(run))));
        }
        assertThat(arrangement.isCrowded()).isTrue();

        arrangement.planMerges(Horizon.ALL, false);
        while (arrangement.isMerging()) {
            arrangement.mergeSlice();
        }
        assertThat(arrangement.runCount()).isBetween(2, 20);
        assertThat(arrangement.isCrowded()).isFalse();
        assertThat(arrangement.runs().copies()).isEqualTo(1600);

        arrangement.spareAfter(2);
        mergeAll(arrangement, true);
        assertThat(arrangement.runs().copies()).isZero();
    }

    @Test
    void deletingEverythingLeavesOnlyTheManifest() {
        Arrangement arrangement = open(TINY);
        Batch rows = Rows.random(new Random(1), KINDS, 500, 1000).prefix(3);
        arrangement.append(1, rows);
        long full = entries.bytes();

        arrangement.append(2, rows.negate());
        mergeAll(arrangement, false);

        assertThat(full).isPositive();
        assertThat(arrangement.runs().records()).isZero();
        assertThat(entries.bytes()).isZero();
        assertThatThrownBy(() -> arrangement.runs().after(1)).hasMessageStartingWith("epoch 1 is merged");
    }

    @Test
    void reportedBytesAreWhatTheStoreHolds() {
        Arrangement arrangement = open(Sizes.DEFAULT);
        for (int epoch = 1; epoch <= 20; epoch++) {
            arrangement.append(
                    epoch,
                    numbers(LongStream.range(0, 5000).map(row -> row * 20).map(plus(epoch))));
            mergeAll(arrangement, epoch == 20);
        }

        assertThat(arrangement.runs().records()).isEqualTo(100_000);
        assertThat(arrangement.runs().bytes()).isEqualTo(entries.bytes());
    }

    @Test
    void aChangeCostsReadsOfItsOwnChunksOnly() {
        AtomicInteger reads = new AtomicInteger();
        Arrangement arrangement =
                new Arrangement(7, Layout.ascending(1), Sizes.DEFAULT, entries, new ChunkCache(1 << 20));
        arrangement.append(1, numbers(LongStream.range(0, 400_000).map(row -> row * 2)));
        RunSet counted = arrangement.runs().readingFrom(key -> {
            reads.addAndGet(key[12] == EntryKey.Part.CHUNK.ordinal() ? 1 : 0);
            return entries.get(key);
        });

        assertThat(counted.lookup(numbers(LongStream.of(10, 700_000))).size()).isEqualTo(2);
        assertThat(reads).hasValue(2);
        assertThat(counted.lookup(numbers(LongStream.range(0, 200).map(row -> row * 4000 + 1)))
                        .size())
                .isZero();
        assertThat(reads).as("the filters turn away absent keys").hasValueLessThan(8);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3, 40, 1000})
    void anyShareOfAChunkIsFoundWithNoRoomInTheCache(int stride) {
        Arrangement arrangement = new Arrangement(7, Layout.ascending(1), Sizes.DEFAULT, entries, new ChunkCache(0));
        arrangement.append(1, squares(LongStream.range(0, 10_000)));
        List<Kind> kinds = List.of(Kind.INTEGER, Kind.INTEGER);

        Batch found = arrangement.runs().lookup(numbers(LongStream.iterate(5, key -> key < 11_000, plus(stride))));

        assertThat(Rows.counts(List.of(found), kinds))
                .isEqualTo(Rows.counts(
                        List.of(squares(LongStream.iterate(5, key -> key < 10_000, plus(stride)))), kinds));
    }

    private static Batch squares(LongStream values) {
        long[] keys = values.toArray();
        return Batch.inserts(
                List.of(
                        LongColumn.of(keys),
                        LongColumn.of(LongStream.of(keys).map(key -> key * key).toArray())),
                keys.length);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aScanOfManyRunsComesInSlicesOfAboutTheSizeAskedFor(boolean overlapping) {
        Arrangement arrangement =
                new Arrangement(7, Layout.ascending(1), Sizes.DEFAULT, entries, new ChunkCache(64 << 20));
        for (int run = 199; run >= 0; run--) {
            arrangement.append(
                    1,
                    numbers(LongStream.range(0, 5000)
                            .map(row -> overlapping ? row * 200 : row)
                            .map(plus(overlapping ? run : run * 5000L))));
        }
        List<Batch> slices = new ArrayList<>();
        Batch after = null;
        do {
            Slice slice = arrangement.runs().scan(after, 32_768);
            slices.add(slice.rows());
            after = slice.resumeAfter();
        } while (after != null);

        // 31 full slices, and as many short ones where the chunks of all runs end together.
        assertThat(slices).hasSizeLessThan(70).allMatch(slice -> slice.size() <= 2 * 32_768);
        LongColumn all = (LongColumn) Batch.concat(slices).column(0);
        assertThat(all.size()).isEqualTo(1_000_000);
        assertThat(IntStream.range(0, all.size()).filter(row -> all.get(row) != row))
                .isEmpty();
    }

    @Test
    void runsUseTheKeysOfThoseThatHaveGoneAndAReaderOfThoseIsNotMisled() {
        Set<ByteBuffer> keys = new HashSet<>();
        Arrangement arrangement = new Arrangement(7, LAYOUT, Sizes.DEFAULT, entries, new ChunkCache(0));
        arrangement.append(1, numbers(LongStream.of(0)));
        RunSet first = arrangement.runs();
        for (int epoch = 2; epoch <= 1000; epoch++) {
            arrangement.append(epoch, numbers(LongStream.of(epoch % 10)));
            arrangement
                    .runs()
                    .readingFrom(key -> {
                        keys.add(ByteBuffer.wrap(key));
                        return entries.get(key);
                    })
                    .scan(null, 100);
            mergeAll(arrangement, false);
            if (epoch > 4) {
                assertThatThrownBy(() -> first.scan(null, 100)).isInstanceOf(RunGoneException.class);
            }
        }

        assertThat(arrangement.runs().copies()).isEqualTo(1000);
        assertThat(keys).hasSizeLessThan(20);
    }

    @Test
    void aMergedEpochCannotBeReadByMistake() {
        Arrangement arrangement = open(TINY);
        arrangement.append(1, numbers(LongStream.of(1)));
        arrangement.append(2, numbers(LongStream.of(2)));
        mergeAll(arrangement, true);

        assertThatThrownBy(() -> arrangement.runs().upTo(1)).hasMessageStartingWith("epoch 1 is merged");
    }

    private static LongUnaryOperator plus(long offset) {
        return value -> value + offset;
    }

    private static Batch numbers(LongStream values) {
        LongColumn column = LongColumn.of(values.toArray());
        return Batch.inserts(List.of(column), column.size());
    }

    private static void mergeAll(Arrangement arrangement, boolean atRest) {
        for (arrangement.planMerges(Horizon.ALL, atRest);
                arrangement.isMerging();
                arrangement.planMerges(Horizon.ALL, atRest)) {
            arrangement.mergeSlice();
        }
    }
}
