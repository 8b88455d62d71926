package io.riffle.core.expr;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.Floats;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.NumericColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.batch.Seeker;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/** Equality and order as SQL has them, between values of one kind. */
final class Comparisons {
    private static final long NEGATIVE_ZERO = Floats.encode(-0.0);

    private Comparisons() {}

    static Kernel compare(String operator, Kind kind) {
        boolean less = operator.contains("<");
        boolean equal = operator.contains("=");
        boolean greater = operator.contains(">");
        return (columns, size, errors) -> {
            IntUnaryOperator order = order(columns.get(0), columns.get(1), kind);
            return Kernels.test(columns, size, row -> {
                int sign = order.applyAsInt(row);
                return sign == 0 ? equal : sign < 0 ? less : greater;
            });
        };
    }

    static Kernel same(Kind kind) {
        return (columns, size, errors) -> {
            Column left = columns.get(0);
            Column right = columns.get(1);
            IntUnaryOperator order = order(left, right, kind);
            return Kernels.test(
                    List.of(),
                    size,
                    row -> left.isNull(row) || right.isNull(row)
                            ? left.isNull(row) == right.isNull(row)
                            : order.applyAsInt(row) == 0);
        };
    }

    /** The greatest value for a sign of 1 and the least for -1, passing over nulls. */
    static Kernel extreme(int sign, Kind kind) {
        return (columns, size, errors) -> {
            Column best = columns.get(0);
            for (Column next : columns.subList(1, columns.size())) {
                IntUnaryOperator order = order(next, best, kind);
                int[] choices = new int[size];
                for (int row = 0; row < size; row++) {
                    choices[row] = best.isNull(row) || (!next.isNull(row) && order.applyAsInt(row) * sign > 0) ? 1 : 0;
                }
                best = Kernels.choose(List.of(best, next), choices);
            }
            return best;
        };
    }

    /** Membership in a list of literals, by binary search. */
    static Kernel in(Type type, List<Expr> literals) {
        List<@Nullable Object> values = new ArrayList<>();
        literals.forEach(literal -> values.add(Evaluator.constant(literal).value()));
        boolean hasNull = values.removeIf(Objects::isNull);
        Kernel canonical = canonical(Type.of(type.kind()));
        Column listed = canonical.apply(
                List.of(Values.column(type.kind(), values)), values.size(), new RowErrors(values.size()));
        Batch sorted = RowOrder.ASCENDING.consolidate(Batch.inserts(List.of(listed), values.size()));
        return (columns, size, errors) -> {
            Batch probes = Batch.inserts(List.of(canonical.apply(columns, size, errors)), size);
            Seeker seeker = new Seeker(RowOrder.ASCENDING, sorted, probes);
            LongColumn.Builder result = new LongColumn.Builder(size);
            for (int row = 0; row < size; row++) {
                boolean found = seeker.contains(row);
                if (probes.column(0).isNull(row) || (hasNull && !found)) {
                    result.appendNull();
                } else {
                    result.append(found ? 1 : 0);
                }
            }
            return result.build();
        };
    }

    static Kernel canonical(Type type) {
        if (type.kind().isFloat()) {
            return Kernels.longs(type.kind(), (value, same) -> withoutNegativeZero(value));
        }
        return Type.of(type.kind()).hasEqualForms()
                ? Kernels.boxed(List.of(type), type, values -> Values.canonical(values.get(0), type.kind()))
                : (columns, size, errors) -> columns.get(0);
    }

    private static Column canonical(Column column, Kind kind) {
        return canonical(Type.of(kind)).apply(List.of(column), column.size(), new RowErrors(column.size()));
    }

    private static IntUnaryOperator order(Column left, Column right, Kind kind) {
        return switch (kind) {
            case REAL, DOUBLE ->
                row -> Long.compare(
                        withoutNegativeZero(((LongColumn) left).get(row)),
                        withoutNegativeZero(((LongColumn) right).get(row)));
            case NUMERIC -> row -> ((NumericColumn) left).compareValues(row, (NumericColumn) right, row);
            case INTERVAL -> row -> compareLengths((BytesColumn) left, (BytesColumn) right, row);
            default -> {
                Column first = canonical(left, kind);
                Column second = canonical(right, kind);
                yield row -> first.compare(row, second, row);
            }
        };
    }

    private static int compareLengths(BytesColumn left, BytesColumn right, int row) {
        int from = left.start(row);
        int otherFrom = right.start(row);
        return Integer.signum(Arrays.compareUnsigned(
                left.data(),
                from,
                from + Interval.LENGTH_BYTES,
                right.data(),
                otherFrom,
                otherFrom + Interval.LENGTH_BYTES));
    }

    private static long withoutNegativeZero(long value) {
        return value == NEGATIVE_ZERO ? 0 : value;
    }
}
