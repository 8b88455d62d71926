package io.riffle.core.aggregate;

import io.riffle.core.batch.Column;
import io.riffle.core.batch.FloatSumColumn;
import io.riffle.core.batch.Floats;
import io.riffle.core.batch.Int128Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.NumericColumn;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.function.IntToLongFunction;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;

/** One count that a reduce keeps for a column. The order of these constants is the order in which they are stored. */
enum Tally {
    /** Nulls are counted in place of values, since a count that is always zero takes no space. */
    NULLS,
    LONG_SUM,
    INT128_SUM,
    NUMERIC_SUM,
    FLOAT_SUM,
    NANS,
    POSITIVE_INFINITIES,
    NEGATIVE_INFINITIES,
    /**
     * How many numerics there are of each scale, as the digits of one number in base 2^64. Its highest digit gives the
     * scale of the sum, which falls again when the value with the longest fraction is deleted.
     */
    SCALES,
    MONTHS,
    DAYS,
    MICROS,
    NUMERIC_SQUARES,
    FLOAT_SQUARES,
    /** How many integers have each bit. This is one count for each bit of their type. */
    BITS,
    /** The counts that {@link Regression} lists. */
    PAIRS;

    static EnumSet<Tally> neededBy(Aggregate aggregate) {
        if (aggregate.function() == Aggregate.Function.COUNT_ROWS) {
            return EnumSet.noneOf(Tally.class);
        }
        if (aggregate.function() == Aggregate.Function.COUNT) {
            return EnumSet.of(NULLS);
        }
        if (aggregate.function().isBitwise() || aggregate.function().takesPairs()) {
            return EnumSet.of(NULLS, aggregate.function().isBitwise() ? BITS : PAIRS);
        }
        EnumSet<Tally> tallies = switch (aggregate.argument().kind()) {
            case BIGINT -> EnumSet.of(INT128_SUM);
            case NUMERIC -> EnumSet.of(NUMERIC_SUM, NANS, POSITIVE_INFINITIES, NEGATIVE_INFINITIES);
            case REAL, DOUBLE -> EnumSet.of(FLOAT_SUM, NANS, POSITIVE_INFINITIES, NEGATIVE_INFINITIES);
            case INTERVAL -> EnumSet.of(MONTHS, DAYS, MICROS);
            default -> EnumSet.of(LONG_SUM);
        };
        if (tallies.contains(NUMERIC_SUM) && aggregate.argument().scale() == Type.ANY) {
            tallies.add(SCALES);
        }
        if (aggregate.function().needsSquares()) {
            tallies.add(tallies.contains(NUMERIC_SUM) ? NUMERIC_SQUARES : FLOAT_SQUARES);
        }
        tallies.add(NULLS);
        return tallies;
    }

    /** How many counts this is for an argument of a kind. */
    int width(Kind kind) {
        return this == PAIRS
                ? Regression.COUNTS
                : this != BITS
                        ? 1
                        : kind == Kind.SMALLINT ? Short.SIZE : kind == Kind.INTEGER ? Integer.SIZE : Long.SIZE;
    }

    /** What each of the values adds to each of these counts. */
    List<Column> of(Column values, Kind kind) {
        if (this == PAIRS) {
            return Regression.terms(values);
        }
        return IntStream.range(0, width(kind))
                .mapToObj(place -> of(values, place))
                .toList();
    }

    private Column of(Column values, int place) {
        return switch (this) {
            case BITS ->
                count(values, row -> !values.isNull(row) && (((LongColumn) values).get(row) >> place & 1) != 0);
            case PAIRS -> throw new IllegalStateException("the counts of pairs are made together");
            case NULLS -> values.mayHaveNulls() ? count(values, values::isNull) : LongColumn.constant(0, values.size());
            case LONG_SUM -> ((LongColumn) values).withoutNulls();
            case INT128_SUM -> Int128Column.of((LongColumn) values);
            case NUMERIC_SUM -> ((NumericColumn) values).finiteOrZero();
            case FLOAT_SUM -> FloatSumColumn.of((LongColumn) values);
            case NUMERIC_SQUARES -> ((NumericColumn) values).finiteOrZero().squares();
            case FLOAT_SQUARES -> FloatSumColumn.ofProducts((LongColumn) values, (LongColumn) values);
            case NANS -> countSpecial(values, Double.NaN);
            case POSITIVE_INFINITIES -> countSpecial(values, Double.POSITIVE_INFINITY);
            case NEGATIVE_INFINITIES -> countSpecial(values, Double.NEGATIVE_INFINITY);
            case SCALES -> scales((NumericColumn) values);
            case MONTHS -> intervalPart(values, Interval::months);
            case DAYS -> intervalPart(values, Interval::days);
            case MICROS -> Int128Column.of(intervalPart(values, Interval::micros));
        };
    }

    private static LongColumn countSpecial(Column values, double special) {
        long encoded = Floats.encode(special);
        if (values instanceof NumericColumn numerics) {
            return numerics.isUniform()
                    ? LongColumn.constant(0, values.size())
                    : count(
                            values,
                            row -> !numerics.isFinite(row)
                                    && Floats.encode(numerics.get(row).doubleValue()) == encoded);
        }
        LongColumn floats = (LongColumn) values;
        for (int row = 0; row < floats.size(); row++) {
            if (floats.get(row) == encoded) {
                return count(values, each -> floats.get(each) == encoded);
            }
        }
        return LongColumn.constant(0, values.size());
    }

    private static Column scales(NumericColumn values) {
        IntPredicate counts = row -> values.isFinite(row) && !values.isNull(row);
        return FloatSumColumn.of(
                count(values, counts), each(values, row -> counts.test(row) ? 64L * values.scale(row) : 0));
    }

    private static LongColumn intervalPart(Column values, ToLongFunction<Interval> part) {
        return each(
                values,
                row -> Values.get(values, Kind.INTERVAL, row) instanceof Interval interval
                        ? part.applyAsLong(interval)
                        : 0);
    }

    private static LongColumn count(Column values, IntPredicate counts) {
        return each(values, row -> counts.test(row) ? 1 : 0);
    }

    private static LongColumn each(Column values, IntToLongFunction ofRow) {
        long[] result = new long[values.size()];
        Arrays.setAll(result, ofRow);
        return LongColumn.of(result).compact();
    }
}
