package io.riffle.core.aggregate;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BatchCodec;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.Hashing;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.testing.Rows;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class AccumulatorsTest {
    private static final List<Kind> SUMMED =
            List.of(Kind.SMALLINT, Kind.INTEGER, Kind.BIGINT, Kind.NUMERIC, Kind.REAL, Kind.DOUBLE, Kind.INTERVAL);

    static Stream<Arguments> histories() {
        return SUMMED.stream().flatMap(kind -> LongStream.range(0, 60).mapToObj(seed -> Arguments.of(kind, seed)));
    }

    private static Accumulators sumOf(Kind kind) {
        return new Accumulators(List.of(
                new Aggregate(Aggregate.Function.SUM, 0, Type.of(kind)),
                new Aggregate(Aggregate.Function.COUNT, 0, Type.of(kind))));
    }

    /** Inserts and deletes in random order and with random multiplicities, merged at random points through bytes. */
    @ParameterizedTest
    @MethodSource("histories")
    void aSumDependsOnlyOnTheRowsThatRemain(Kind kind, long seed) {
        Random random = new Random(Hashing.combine(kind.ordinal(), seed));
        Accumulators accumulators = sumOf(kind);
        List<Object> remaining = new ArrayList<>();
        List<Batch> runs = new ArrayList<>();
        for (int value = 0; value < 30; value++) {
            Object drawn = Rows.valueOrNull(random, kind, 1 << 30);
            int copies = Rows.pick(random, 1, 1, 3, 40);
            Batch counts = accumulators.accumulate(
                    Batch.of(List.of(Values.column(kind, Collections.singletonList(drawn))), LongColumn.of(copies)), 0);
            runs.add(counts);
            if (value == 0 || random.nextInt(4) == 0) {
                remaining.addAll(Collections.nCopies(copies, drawn));
            } else {
                runs.add(counts.negate());
            }
        }
        while (runs.size() > 1) {
            Collections.shuffle(runs, random);
            List<Batch> some = runs.subList(0, Math.min(runs.size(), 2 + random.nextInt(8)));
            Batch merged = throughBytes(RowOrder.ASCENDING.consolidate(Batch.concat(some)));
            some.clear();
            runs.add(merged);
        }
        List<Object> values = remaining.stream().filter(Objects::nonNull).toList();

        assertThat(finish(kind, runs.get(0)))
                .isEqualTo(Arrays.asList(values.isEmpty() ? null : exactSum(kind, values), (long) values.size()));
        assertThat(RowOrder.ASCENDING
                        .merge(List.of(runs.get(0), throughBytes(runs.get(0).negate())))
                        .size())
                .isZero();
        assertThat(finish(kind, throughBytes(throughBytes(runs.get(0).negate()).negate())))
                .isEqualTo(finish(kind, runs.get(0)));
    }

    @Test
    void theZeroStateSurvivesItsBytes() {
        for (Kind kind : SUMMED) {
            Batch zero = throughBytes(sumOf(kind).zero());

            assertThat(finish(kind, zero)).containsExactly(null, 0L);
            assertThat(zero.withoutZeros().size()).isZero();
        }
    }

    @Test
    void aFloatSumIsRoundedOnceAndToEven() {
        assertThat(sum(0x1p53, 1.0)).isEqualTo(0x1p53);
        assertThat(sum(0x1p53, 1.0, 0x1p-40)).isEqualTo(0x1p53 + 2);
        assertThat(sum(-0x1p53, -1.0, -0x1p-40)).isEqualTo(-0x1p53 - 2);
        assertThat(sum(0x1p53, 1.0, Double.MIN_VALUE)).isEqualTo(0x1p53 + 2);
        assertThat(sum(Double.MAX_VALUE, Double.MAX_VALUE, -Double.MAX_VALUE)).isEqualTo(Double.MAX_VALUE);
        assertThat(sum(Double.MAX_VALUE, Double.MAX_VALUE)).isEqualTo("value out of range: overflow");
    }

    @Test
    void anIntegerSumHasOneLongAndItsTallyOfNullsTakesNoSpace() {
        Batch counts = sumOf(Kind.INTEGER)
                .accumulate(
                        Batch.inserts(
                                List.of(LongColumn.of(
                                        new Random(1).longs(1000, 0, 1L << 31).toArray())),
                                1000),
                        0);

        assertThat(counts.bytes()).isEqualTo(8000);
        assertThat(BatchCodec.encode(counts).length).isBetween(4000, 4032);
    }

    private static Object sum(Double... values) {
        Batch rows = Batch.inserts(List.of(Values.column(Kind.DOUBLE, List.of(values))), values.length);
        return finish(
                        Kind.DOUBLE,
                        RowOrder.ASCENDING.consolidate(sumOf(Kind.DOUBLE).accumulate(rows, 0)))
                .get(0);
    }

    private static Batch throughBytes(Batch batch) {
        return BatchCodec.decode(BatchCodec.encode(batch));
    }

    /** The sum, or the detail of its error, and the count. */
    private static List<Object> finish(Kind kind, Batch group) {
        RowErrors errors = new RowErrors(1);
        List<Column> results = sumOf(kind).finish(group, errors);
        Kind result = new Aggregate(Aggregate.Function.SUM, 0, Type.of(kind))
                .resultType()
                .kind();
        return Arrays.asList(
                errors.isEmpty()
                        ? Values.get(results.get(0), result, 0)
                        : errors.get(0).detail(),
                Values.get(results.get(1), Kind.BIGINT, 0));
    }

    private static Object exactSum(Kind kind, List<Object> values) {
        if (kind == Kind.INTERVAL) {
            return values.stream()
                    .map(Interval.class::cast)
                    .reduce(Interval::plus)
                    .orElseThrow();
        }
        double special = values.stream()
                .filter(value -> value instanceof Double real && !Double.isFinite(real))
                .mapToDouble(value -> (Double) value)
                .reduce(0, Double::sum);
        if (special != 0) {
            return special;
        }
        BigDecimal sum = values.stream()
                .map(value -> value instanceof Double real ? new BigDecimal(real) : new BigDecimal(value.toString()))
                .reduce(BigDecimal::add)
                .orElseThrow();
        if (!kind.isFloat()) {
            return kind == Kind.SMALLINT || kind == Kind.INTEGER ? (Object) sum.longValueExact() : sum;
        }
        double rounded = Double.parseDouble(sum.toString());
        rounded = kind == Kind.REAL ? (float) rounded : rounded;
        return Double.isInfinite(rounded) ? "value out of range: overflow" : rounded;
    }
}
