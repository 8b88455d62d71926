package io.riffle.core.batch;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Operations on a column's null flags, where no array stands for no nulls. */
final class NullMasks {
    private NullMasks() {}

    static boolean @Nullable [] gather(boolean @Nullable [] nulls, int offset, int[] rows, int count) {
        if (nulls == null) {
            return null;
        }
        boolean[] result = new boolean[count];
        boolean any = false;
        for (int i = 0; i < count; i++) {
            result[i] = nulls[offset + rows[i]];
            any |= result[i];
        }
        return any ? result : null;
    }

    static boolean @Nullable [] concat(List<? extends Column> columns, int size) {
        boolean[] result = null;
        int at = 0;
        for (Column column : columns) {
            if (column.mayHaveNulls()) {
                result = result == null ? new boolean[size] : result;
                for (int row = 0; row < column.size(); row++) {
                    result[at + row] = column.isNull(row);
                }
            }
            at += column.size();
        }
        return result;
    }
}
