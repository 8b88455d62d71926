package io.riffle.core.expr;

import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.ColumnBuilder;
import io.riffle.core.batch.Floats;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlException;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Document;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Jsonb;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.util.Arrays;
import java.util.List;
import java.util.function.DoubleBinaryOperator;
import java.util.function.IntPredicate;
import java.util.function.LongBinaryOperator;
import org.jspecify.annotations.Nullable;

/** Makes kernels of functions on single values. All of them give null where an argument is null. */
final class Kernels {
    private Kernels() {}

    /**
     * A function on boxed values, in the forms that {@link Values} lists. It must not change them, and is not asked again
     * while rows repeat its arguments.
     */
    @FunctionalInterface
    interface Boxed {
        @Nullable
        Object apply(Arguments arguments);
    }

    /** One row's arguments. */
    static final class Arguments {
        private final List<Column> columns;
        private final List<Type> types;
        private int row;

        /** The last value of bytes that each argument was decoded to, and its row. A literal is then decoded once a batch. */
        private final @Nullable Object[] decoded;

        private final int[] decodedRows;

        Arguments(List<Column> columns, List<Type> types) {
            this.columns = columns;
            this.types = types;
            this.decoded = new Object[columns.size()];
            this.decodedRows = new int[columns.size()];
        }

        Arguments at(int newRow) {
            row = newRow;
            return this;
        }

        /** Whether all arguments are identical to those of the row before. */
        boolean repeat() {
            for (Column column : columns) {
                if (column.isNull(row) != column.isNull(row - 1)
                        || (!column.isNull(row) && column.compare(row, column, row - 1) != 0)) {
                    return false;
                }
            }
            return true;
        }

        int count() {
            return columns.size();
        }

        @Nullable
        Object orNull(int index) {
            return columns.get(index).isNull(row) ? null : get(index);
        }

        /** The text of an argument that a call may leave out. */
        String text(int index, String absent) {
            return index < count() ? text(index) : absent;
        }

        long integer(int index, long absent) {
            return index < count() ? integer(index) : absent;
        }

        Object get(int index) {
            Column column = columns.get(index);
            Object value = decoded[index];
            if (value == null
                    || !(column instanceof BytesColumn)
                    || column.compare(row, column, decodedRows[index]) != 0) {
                value = Values.getNonNull(column, types.get(index).kind(), row);
                decoded[index] = value;
                decodedRows[index] = row;
            }
            return value;
        }

        long integer(int index) {
            return ((LongColumn) columns.get(index)).get(row);
        }

        double real(int index) {
            return Floats.decode(integer(index));
        }

        Number numeric(int index) {
            return (Number) get(index);
        }

        String text(int index) {
            return (String) get(index);
        }

        Jsonb json(int index) {
            return (Jsonb) get(index);
        }

        Document document(int index) {
            return (Document) get(index);
        }

        boolean flag(int index) {
            return integer(index) != 0;
        }

        ArrayValue array(int index) {
            return (ArrayValue) get(index);
        }

        Interval interval(int index) {
            return (Interval) get(index);
        }
    }

    static Kernel boxed(List<Type> types, Type result, Boxed function) {
        return boxed(types, result, types.size(), function);
    }

    /** Only a null among the first {@code strict} arguments makes the result null. The function sees the others. */
    static Kernel boxed(List<Type> types, Type result, int strict, Boxed function) {
        return (columns, size, errors) -> {
            ColumnBuilder values = result.storage().builder(size);
            boolean[] nulls = anyNull(columns.subList(0, strict), size);
            Arguments arguments = new Arguments(columns, types);
            Object value = null;
            for (int row = 0; row < size; row++) {
                try {
                    arguments.at(row);
                    if (value == null || !arguments.repeat()) {
                        value = nulls != null && nulls[row] ? null : function.apply(arguments);
                    }
                    Values.append(values, value);
                } catch (SqlException e) {
                    value = null;
                    errors.add(row, e);
                    values.appendNull();
                }
            }
            return values.build();
        };
    }

    /** A function of one or two values that are stored as longs. Overflow is an error of the result's kind. */
    static Kernel longs(Kind result, LongBinaryOperator function) {
        return (columns, size, errors) -> {
            LongColumn left = (LongColumn) columns.get(0);
            LongColumn right = (LongColumn) columns.get(columns.size() - 1);
            boolean[] nulls = anyNull(columns, size);
            long[] values = new long[size];
            for (int row = 0; row < size; row++) {
                try {
                    if (nulls == null || !nulls[row]) {
                        values[row] = Values.checkRange(function.applyAsLong(left.get(row), right.get(row)), result);
                    }
                } catch (SqlException e) {
                    errors.add(row, e);
                } catch (ArithmeticException e) {
                    errors.add(row, Values.outOfRange(result));
                }
            }
            return LongColumn.of(values, nulls, size);
        };
    }

    static Kernel floats(DoubleBinaryOperator function) {
        return longs(
                Kind.DOUBLE,
                (left, right) -> Floats.encode(function.applyAsDouble(Floats.decode(left), Floats.decode(right))));
    }

    /** A boolean column that is null where any of the given columns is. */
    static LongColumn test(List<Column> strict, int size, IntPredicate holds) {
        boolean[] nulls = anyNull(strict, size);
        long[] values = new long[size];
        for (int row = 0; row < size; row++) {
            values[row] = (nulls == null || !nulls[row]) && holds.test(row) ? 1 : 0;
        }
        return LongColumn.of(values, nulls, size);
    }

    static boolean @Nullable [] anyNull(List<Column> columns, int size) {
        boolean[] nulls = null;
        for (Column column : columns) {
            if (column.mayHaveNulls()) {
                nulls = nulls == null ? new boolean[size] : nulls;
                for (int row = 0; row < size; row++) {
                    nulls[row] |= column.isNull(row);
                }
            }
        }
        return nulls;
    }

    /** For each row, its value in the column that {@code choices} names. */
    static Column choose(List<Column> columns, int[] choices) {
        if (columns.get(0) instanceof LongColumn) {
            return chooseLongs(columns.toArray(LongColumn[]::new), choices);
        }
        int[] rows = new int[choices.length];
        Arrays.setAll(rows, row -> choices[row] * choices.length + row);
        return Column.concat(columns).gather(rows, rows.length);
    }

    private static LongColumn chooseLongs(LongColumn[] columns, int[] choices) {
        long[] values = new long[choices.length];
        boolean[] nulls = new boolean[choices.length];
        boolean anyNull = false;
        for (int row = 0; row < values.length; row++) {
            LongColumn chosen = columns[choices[row]];
            values[row] = chosen.get(row);
            nulls[row] = chosen.isNull(row);
            anyNull |= nulls[row];
        }
        return LongColumn.of(values, anyNull ? nulls : null, values.length).compact();
    }
}
