package io.riffle.core.batch;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.testing.Rows;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Values;
import java.math.BigDecimal;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class RowOrderTest {
    static LongStream seeds() {
        return LongStream.range(0, 150);
    }

    private static List<Kind> kinds(Random random) {
        return Stream.generate(() -> Rows.KINDS.get(random.nextInt(Rows.KINDS.size())))
                .limit(1 + random.nextInt(3))
                .toList();
    }

    private static Batch batch(Random random, List<Kind> kinds) {
        return Rows.random(random, kinds, Rows.pick(random, 1, 10, 80, 1500), Rows.pick(random, 2, 20, 5000));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void storedOrderIsTheStableOrderOfValues(long seed) {
        Random random = new Random(Hashing.combine(0, seed));
        List<Kind> kinds = kinds(random);
        Batch batch = BatchCodec.decode(BatchCodec.encode(batch(random, kinds)));
        RowOrder order = new RowOrder(kinds.stream()
                .map(kind -> Rows.pick(random, Direction.values()))
                .toList());
        Comparator<Integer> model = (left, right) -> 0;
        for (int column = 0; column < kinds.size(); column++) {
            int place = column;
            Direction direction = order.direction(column);
            Comparator<Object> values =
                    direction.descending() ? (left, right) -> Rows.compare(right, left) : Rows::compare;
            model = model.thenComparing(
                    row -> Values.get(batch.column(place), kinds.get(place), row),
                    direction.nullsFirst() ? Comparator.nullsFirst(values) : Comparator.nullsLast(values));
        }

        int[] sorted = order.sort(batch);

        assertThat(sorted)
                .isEqualTo(IntStream.range(0, batch.size())
                        .boxed()
                        .sorted(model)
                        .mapToInt(row -> row)
                        .toArray());
        for (int i = 1; i < sorted.length; i++) {
            assertThat(Integer.signum(order.compare(batch, sorted[i - 1], batch, sorted[i])))
                    .isEqualTo(Integer.signum(model.compare(sorted[i - 1], sorted[i])));
        }
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void consolidatingSumsEqualRowsAndDropsZeros(long seed) {
        Random random = new Random(Hashing.combine(1, seed));
        List<Kind> kinds = kinds(random);
        Batch first = batch(random, kinds);
        List<Batch> parts = List.of(
                first.slice(first.size() / 3, first.size()),
                batch(random, kinds),
                first.slice(0, first.size() / 2).negate());

        Batch run = RowOrder.ASCENDING.consolidate(Batch.concat(parts));

        assertThat(Rows.counts(List.of(run), kinds))
                .isEqualTo(Rows.counts(parts, kinds))
                .hasSize(run.size());
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void splittingKeepsAllRowsAndPutsEachInTheBucketOfItsHash(long seed) {
        Random random = new Random(Hashing.combine(2, seed));
        List<Kind> kinds = kinds(random);
        Batch batch = batch(random, kinds);
        List<Integer> key = IntStream.range(0, kinds.size()).boxed().toList();
        int buckets = 1 + random.nextInt(7);

        List<Batch> summed = Partitioner.sumAndSplit(batch, key, buckets);

        for (List<Batch> parts : List.of(summed, Partitioner.split(batch, key, buckets))) {
            assertThat(Rows.counts(parts, kinds)).isEqualTo(Rows.counts(List.of(batch), kinds));
            for (int bucket = 0; bucket < buckets; bucket++) {
                for (long hash : Hashing.ofRows(
                        parts.get(bucket).columns(), parts.get(bucket).size())) {
                    assertThat(Hashing.bucket(hash, buckets)).isEqualTo(bucket);
                }
            }
        }
        assertThat(summed.stream().mapToInt(Batch::size).sum())
                .isEqualTo(
                        Rows.counts(List.of(batch.prefix(kinds.size())), kinds).size());
    }

    @Test
    void equalNumbersHashAlikeWhateverTheirForm() {
        Column numerics = Values.column(
                Kind.NUMERIC,
                Stream.of("5", "5.00", "5." + "0".repeat(30), "-0.0", "2.5", "2.5" + "0".repeat(30))
                        .map(BigDecimal::new)
                        .toList());
        long[] integers = Hashing.ofRows(List.of(LongColumn.of(5, 0)), 2);

        long[] hashes = Hashing.ofRows(List.of(numerics), 6);

        assertThat(hashes).containsExactly(integers[0], integers[0], integers[0], integers[1], hashes[4], hashes[4]);
        assertThat(hashes[4]).isNotIn(integers[0], integers[1]);
    }

    @Test
    void oneRangeOfRowsSharesTheArraysOfItsBatch() {
        BytesColumn texts = (BytesColumn) Values.column(Kind.TEXT, List.of("a", "b", "c", "d"));
        RowRanges ranges = new RowRanges();
        ranges.add(1, 2);
        ranges.add(2, 3);

        BytesColumn selected =
                (BytesColumn) ranges.select(Batch.inserts(List.of(texts), 4)).column(0);

        assertThat(selected.data()).isSameAs(texts.data());
        assertThat(List.of(selected.text(0), selected.text(1))).containsExactly("b", "c");
    }
}
