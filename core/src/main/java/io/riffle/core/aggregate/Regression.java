package io.riffle.core.aggregate;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Column;
import io.riffle.core.batch.FloatSumColumn;
import io.riffle.core.batch.Floats;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Values;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The statistics of one group of pairs. Its counts are the exact sums of y, x, y², xy and x², and how many of the y and
 * of the x are not finite. So nothing is lost by subtracting, and a result is rounded only at its end.
 */
record Regression(List<Column> counts, int row, long pairs) {
    static final int COUNTS = 7;

    private static final int Y = 0;
    private static final int X = 1;
    private static final int FIRST_PRODUCT = 2;
    private static final int FIRST_NOT_FINITE = 5;
    private static final MathContext DIGITS = MathContext.DECIMAL128;

    /** What each pair adds to the counts. A null adds nothing. */
    static List<Column> terms(Column arrays) {
        long[][] floats = new long[2][arrays.size()];
        long[][] notFinite = new long[2][arrays.size()];
        for (int row = 0; row < arrays.size(); row++) {
            List<?> pair = Values.get(arrays, Kind.DOUBLE_ARRAY, row) instanceof ArrayValue array
                    ? array.elements()
                    : List.of(0.0, 0.0);
            for (int variable : new int[] {Y, X}) {
                double value = (Double) requireNonNull(pair.get(variable));
                floats[variable][row] = Floats.encode(value);
                notFinite[variable][row] = Double.isFinite(value) ? 0 : 1;
            }
        }
        LongColumn y = LongColumn.of(floats[Y]);
        LongColumn x = LongColumn.of(floats[X]);
        return List.of(
                FloatSumColumn.of(y),
                FloatSumColumn.of(x),
                FloatSumColumn.ofProducts(y, y),
                FloatSumColumn.ofProducts(y, x),
                FloatSumColumn.ofProducts(x, x),
                LongColumn.of(notFinite[Y]).compact(),
                LongColumn.of(notFinite[X]).compact());
    }

    @Nullable
    Double value(Aggregate.Function function) {
        BigDecimal yy = spread(Y, Y);
        BigDecimal xy = spread(Y, X);
        BigDecimal xx = spread(X, X);
        BigDecimal count = BigDecimal.valueOf(pairs);
        boolean isUndefined = switch (function) {
            case COVAR_SAMP -> pairs == 1;
            case CORR -> isConstant(X) || isConstant(Y);
            case REGR_SLOPE, REGR_INTERCEPT, REGR_R2 -> isConstant(X);
            default -> false;
        };
        if (isUndefined) {
            return null;
        }
        if (function == Aggregate.Function.REGR_R2 && isConstant(Y)) {
            return 1.0;
        }
        if ((!isFinite(X) && function != Aggregate.Function.REGR_SYY)
                || (!isFinite(Y) && function != Aggregate.Function.REGR_SXX)) {
            return Double.NaN;
        }
        BigDecimal value = switch (function) {
            case REGR_SXX -> xx.divide(count, DIGITS);
            case REGR_SYY -> yy.divide(count, DIGITS);
            case REGR_SXY -> xy.divide(count, DIGITS);
            case COVAR_POP -> xy.divide(count.pow(2), DIGITS);
            case COVAR_SAMP -> xy.divide(count.pow(2).subtract(count), DIGITS);
            case CORR -> xy.divide(xx.multiply(yy).round(DIGITS).sqrt(DIGITS), DIGITS);
            case REGR_SLOPE -> xy.divide(xx, DIGITS);
            case REGR_INTERCEPT ->
                sum(Y).multiply(xx).subtract(sum(X).multiply(xy)).divide(xx.multiply(count), DIGITS);
            case REGR_R2 -> xy.pow(2).divide(xx.multiply(yy), DIGITS);
            default -> throw new IllegalArgumentException(function + " takes no pairs");
        };
        return Finisher.checkFinite(value.doubleValue());
    }

    /** The sum of the products of two variables' distances from their means, times the number of pairs. */
    private BigDecimal spread(int one, int other) {
        return sum(FIRST_PRODUCT + one + other)
                .multiply(BigDecimal.valueOf(pairs))
                .subtract(sum(one).multiply(sum(other)));
    }

    private boolean isConstant(int variable) {
        return isFinite(variable) && spread(variable, variable).signum() == 0;
    }

    private boolean isFinite(int variable) {
        return ((LongColumn) counts.get(FIRST_NOT_FINITE + variable)).get(row) == 0;
    }

    private BigDecimal sum(int count) {
        return ((FloatSumColumn) counts.get(count)).exact(row);
    }
}
