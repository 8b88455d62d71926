package io.riffle.core.aggregate;

import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Values;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Collects the values of one array. An array is one value of one row, and so there is a limit to its size. */
public final class ArrayCollector {
    public static final long MAX_BYTES = 8 << 20;

    private static final int ELEMENT_BYTES = 8;

    private final Kind element;
    private final List<@Nullable Object> values = new ArrayList<>();
    private long bytes;

    public ArrayCollector(Kind element) {
        this.element = element;
    }

    public void add(Column column, int row, long copies) {
        long size = ELEMENT_BYTES + (column instanceof BytesColumn text ? text.length(row) : 0L);
        bytes += isTooLarge() ? 0 : size * Math.min(copies, MAX_BYTES);
        if (!isTooLarge()) {
            values.addAll(Collections.nCopies((int) copies, Values.get(column, element, row)));
        }
    }

    public boolean isTooLarge() {
        return bytes > MAX_BYTES;
    }

    public static SqlException tooLarge() {
        return SqlState.PROGRAM_LIMIT_EXCEEDED.error(
                "an aggregate collects more than %s MB of values", MAX_BYTES >> 20);
    }

    /** Null if there are no values, or too many. */
    public @Nullable ArrayValue array() {
        return values.isEmpty() || isTooLarge() ? null : new ArrayValue(element, values);
    }
}
