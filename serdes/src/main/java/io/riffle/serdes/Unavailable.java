package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * The values that Debezium leaves out of an update because they are large and did not change. In {@link KeyedRows}, a
 * row that has some holds their places as a {@link BitSet}, and the error that stands unless an earlier row has them.
 */
public final class Unavailable {
    private Unavailable() {}

    public static SqlException error(Field column) {
        return SqlState.DATA_EXCEPTION.error(
                "column \"%s\": Debezium left out a value that did not change, and the key has no earlier row to take it"
                        + " from; give the source table REPLICA IDENTITY FULL",
                column.name());
    }

    /** Whether any of some {@link KeyedRows} lacks a value. */
    public static boolean isIn(Batch rows) {
        BytesColumn places = (BytesColumn) rows.column(rows.columns().size() - 1);
        return places.start(rows.size()) > places.start(0);
    }

    /**
     * Gives {@link KeyedRows} what they lack from the row before, and clears their errors.
     *
     * @param firstValue the number of the column after the key
     * @param follows whether a row is the next of its key after the row before it, and that is no tombstone
     */
    public static Batch fill(Batch rows, int firstValue, IntPredicate follows) {
        int errorColumn = rows.columns().size() - 2;
        BytesColumn errors = (BytesColumn) rows.column(errorColumn);
        BytesColumn lacking = (BytesColumn) rows.column(errorColumn + 1);
        int[][] sources = new int[errorColumn + 1 - firstValue][];
        Arrays.setAll(sources, place -> IntStream.range(0, rows.size()).toArray());
        int[] errorSource = sources[sources.length - 1];
        for (int row = 1; row < rows.size(); row++) {
            if (lacking.length(row) > 0 && follows.test(row) && errors.length(errorSource[row - 1]) == 0) {
                errorSource[row] = errorSource[row - 1];
                BitSet places = BitSet.valueOf(lacking.get(row));
                for (int place = places.nextSetBit(0); place >= 0; place = places.nextSetBit(place + 1)) {
                    sources[place][row] = sources[place][row - 1];
                }
            }
        }
        List<Column> columns = new ArrayList<>(rows.columns());
        for (int place = 0; place < sources.length; place++) {
            columns.set(firstValue + place, rows.column(firstValue + place).gather(sources[place], rows.size()));
        }
        columns.set(errorColumn + 1, KeyedRows.nothing(rows.size()));
        return rows.withColumns(columns);
    }
}
