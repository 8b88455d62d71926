package io.riffle.core.aggregate;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Column;
import io.riffle.core.batch.ColumnBuilder;
import io.riffle.core.batch.FloatSumColumn;
import io.riffle.core.batch.Floats;
import io.riffle.core.batch.Int128Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.NumericColumn;
import io.riffle.core.error.RowFailures;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Numerics;
import io.riffle.core.type.Values;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Turns the counts of groups into one aggregate's values. */
final class Finisher {
    private final Aggregate aggregate;
    private final LongColumn rows;
    private final Map<Tally, Column> tallies = new EnumMap<>(Tally.class);
    private final Function<Tally, List<Column>> counts;
    private final boolean isAverage;

    Finisher(Aggregate aggregate, LongColumn rows, Function<Tally, List<Column>> counts) {
        this.counts = counts;
        this.aggregate = aggregate;
        this.rows = rows;
        this.isAverage = aggregate.function() == Aggregate.Function.AVG;
        Tally.neededBy(aggregate)
                .forEach(tally -> tallies.put(tally, counts.apply(tally).get(0)));
    }

    Column finish(RowFailures errors) {
        ColumnBuilder results = aggregate.resultType().storage().builder(rows.size());
        LongColumn nulls = (LongColumn) tally(Tally.NULLS);
        for (int row = 0; row < rows.size(); row++) {
            long count = rows.get(row) - nulls.get(row);
            try {
                if (aggregate.function() == Aggregate.Function.COUNT) {
                    ((LongColumn.Builder) results).append(count);
                } else if (count <= 0) {
                    results.appendNull();
                } else {
                    append(results, row, count);
                }
            } catch (SqlException e) {
                errors.add(row, e);
                results.appendNull();
            }
        }
        return results.build();
    }

    private void append(ColumnBuilder results, int row, long count) {
        Kind kind = aggregate.argument().kind();
        if (aggregate.function().needsSquares()) {
            Values.append(results, spread(row, count));
        } else if (aggregate.function().takesPairs()) {
            Values.append(results, new Regression(counts.apply(Tally.PAIRS), row, count).value(aggregate.function()));
        } else if (aggregate.function().isBitwise()) {
            Values.append(results, bits(row, count));
        } else if (results instanceof NumericColumn.Builder numerics) {
            appendNumeric(numerics, row, count);
        } else if (kind == Kind.INTERVAL) {
            Interval sum = intervalSum(row);
            Values.append(results, isAverage ? sum.scale(part -> part / count) : sum);
        } else if (kind.isFloat()) {
            ((LongColumn.Builder) results).append(Floats.encode(floatResult(row, count)));
        } else {
            long sum = count(Tally.LONG_SUM, row);
            ((LongColumn.Builder) results)
                    .append(
                            switch (aggregate.function()) {
                                case BOOL_AND -> sum == count ? 1 : 0;
                                case BOOL_OR -> sum > 0 ? 1 : 0;
                                default -> sum;
                            });
        }
    }

    private long bits(int row, long count) {
        List<Column> bits = counts.apply(Tally.BITS);
        long result = 0;
        for (int bit = 0; bit < bits.size(); bit++) {
            long having = ((LongColumn) bits.get(bit)).get(row);
            boolean isSet = switch (aggregate.function()) {
                case BIT_AND -> having == count;
                case BIT_OR -> having > 0;
                default -> having % 2 != 0;
            };
            // The highest bit is the sign.
            result |= !isSet ? 0 : (bit == bits.size() - 1 ? -1L : 1L) << bit;
        }
        return result;
    }

    private void appendNumeric(NumericColumn.Builder results, int row, long count) {
        Number sum;
        if (tallies.get(Tally.INT128_SUM) instanceof Int128Column sums) {
            if (!isAverage && sums.fitsLong(row)) {
                results.append(sums.low(row), 0);
                return;
            }
            sum = new BigDecimal(sums.get(row));
        } else if (tallies.get(Tally.NUMERIC_SUM) instanceof NumericColumn sums) {
            double special = special(row);
            int scale = scale(row);
            if (!isAverage && special == 0 && sums.isUniform() && sums.scale(row) == scale) {
                results.append(sums.digits().get(row), scale);
                return;
            }
            sum = special == 0 ? sums.decimal(row).setScale(scale, RoundingMode.HALF_UP) : (Number) special;
        } else {
            sum = BigDecimal.valueOf(count(Tally.LONG_SUM, row));
        }
        results.append(isAverage ? Numerics.divide(sum, BigDecimal.valueOf(count)) : sum);
    }

    /** The sums are exact, so taking one from the other loses nothing. */
    private @Nullable Number spread(int row, long count) {
        Aggregate.Function function = aggregate.function();
        boolean ofSample = function == Aggregate.Function.VAR_SAMP || function == Aggregate.Function.STDDEV_SAMP;
        boolean isRoot = function == Aggregate.Function.STDDEV_POP || function == Aggregate.Function.STDDEV_SAMP;
        if (ofSample && count == 1) {
            return null;
        }
        if (special(row) != 0) {
            return Double.NaN;
        }
        BigDecimal rows = BigDecimal.valueOf(count);
        BigDecimal divisor = rows.multiply(BigDecimal.valueOf(ofSample ? count - 1 : count));
        if (tallies.get(Tally.FLOAT_SQUARES) instanceof FloatSumColumn squares) {
            BigDecimal sum = ((FloatSumColumn) tally(Tally.FLOAT_SUM)).exact(row);
            BigDecimal excess =
                    squares.exact(row).multiply(rows).subtract(sum.pow(2)).max(BigDecimal.ZERO);
            double variance =
                    checkFinite(excess.divide(divisor, MathContext.DECIMAL128).doubleValue());
            return isRoot ? Math.sqrt(variance) : variance;
        }
        BigDecimal sum = ((NumericColumn) tally(Tally.NUMERIC_SUM)).decimal(row);
        BigDecimal excess = ((NumericColumn) tally(Tally.NUMERIC_SQUARES))
                .decimal(row)
                .multiply(rows)
                .subtract(sum.pow(2));
        if (excess.signum() <= 0) {
            return BigDecimal.ZERO;
        }
        BigDecimal variance =
                (BigDecimal) Numerics.divide(excess.setScale(2 * scale(row), RoundingMode.HALF_UP), divisor);
        return isRoot ? Numerics.squareRoot(variance, variance.scale()) : variance;
    }

    private int scale(int row) {
        if (tallies.get(Tally.SCALES) instanceof FloatSumColumn scales) {
            return scales.isZero(row) ? 0 : scales.floorLog2(row) / 64;
        }
        return aggregate.argument().scale();
    }

    private double floatResult(int row, long count) {
        double special = special(row);
        if (special != 0) {
            return special;
        }
        double sum = ((FloatSumColumn) tally(Tally.FLOAT_SUM)).toDouble(row);
        return checkFinite(isAverage ? sum / count : aggregate.argument().kind() == Kind.REAL ? (float) sum : sum);
    }

    static double checkFinite(double result) {
        if (Double.isInfinite(result)) {
            throw SqlState.NUMERIC_VALUE_OUT_OF_RANGE.error("value out of range: overflow");
        }
        return result;
    }

    /** The sum of the values that are not finite, or zero if there are none. */
    private double special(int row) {
        return (count(Tally.NANS, row) > 0 ? Double.NaN : 0)
                + (count(Tally.POSITIVE_INFINITIES, row) > 0 ? Double.POSITIVE_INFINITY : 0)
                + (count(Tally.NEGATIVE_INFINITIES, row) > 0 ? Double.NEGATIVE_INFINITY : 0);
    }

    private Interval intervalSum(int row) {
        Int128Column micros = (Int128Column) tally(Tally.MICROS);
        if (!micros.fitsLong(row)) {
            throw Interval.outOfRange();
        }
        return Interval.of(count(Tally.MONTHS, row), count(Tally.DAYS, row), micros.low(row));
    }

    private long count(Tally tally, int row) {
        return ((LongColumn) tally(tally)).get(row);
    }

    private Column tally(Tally tally) {
        return requireNonNull(tallies.get(tally));
    }
}
