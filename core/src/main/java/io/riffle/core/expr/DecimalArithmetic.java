package io.riffle.core.expr;

import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.NumericColumn;
import io.riffle.core.type.Kind;
import java.math.BigInteger;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.IntBinaryOperator;
import java.util.function.LongBinaryOperator;

/** Sums and products of numerics in plain longs. A batch in which anything does not fit is done again with objects. */
final class DecimalArithmetic {
    private static final int MAX_LONG_DIGITS = 18;

    private DecimalArithmetic() {}

    static Kernel sum(Expr.Call call, LongBinaryOperator exact, Kernels.Boxed general) {
        return kernel(call, general, Math::max, (leftScale, rightScale) -> {
            long leftFactor = powerOfTen(rightScale - leftScale);
            long rightFactor = powerOfTen(leftScale - rightScale);
            return (x, y) -> exact.applyAsLong(Math.multiplyExact(x, leftFactor), Math.multiplyExact(y, rightFactor));
        });
    }

    static Kernel product(Expr.Call call, Kernels.Boxed general) {
        return kernel(call, general, Integer::sum, (leftScale, rightScale) -> Math::multiplyExact);
    }

    private static Kernel kernel(
            Expr.Call call,
            Kernels.Boxed general,
            IntBinaryOperator scale,
            BiFunction<Integer, Integer, LongBinaryOperator> forScales) {
        Kernel boxed = Definition.boxed(call, general);
        return (columns, size, errors) -> {
            NumericColumn left = (NumericColumn) columns.get(0);
            NumericColumn right = (NumericColumn) columns.get(1);
            if (isNarrow(left) && isNarrow(right)) {
                RowErrors overflows = new RowErrors(size);
                Column digits = Kernels.longs(Kind.BIGINT, forScales.apply(left.scale(0), right.scale(0)))
                        .apply(List.of(left.digits(), right.digits()), size, overflows);
                if (overflows.isEmpty()) {
                    return NumericColumn.of((LongColumn) digits, scale.applyAsInt(left.scale(0), right.scale(0)));
                }
            }
            return boxed.apply(columns, size, errors);
        };
    }

    private static boolean isNarrow(NumericColumn column) {
        return column.isUniform() && column.scale(0) <= MAX_LONG_DIGITS;
    }

    private static long powerOfTen(int exponent) {
        return BigInteger.TEN.pow(Math.max(0, exponent)).longValueExact();
    }
}
