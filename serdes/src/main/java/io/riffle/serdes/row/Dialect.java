package io.riffle.serdes.row;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Times;

/** Whose types a sink writes. */
public enum Dialect {
    /** Each format's own, which lose nothing. */
    PLAIN,
    /** Those of Kafka Connect, whose times have milliseconds, and whose JSON carries its schema. */
    CONNECT;

    /** A date as Connect's days, or a time or a timestamp as its milliseconds. What is finer is cut off. */
    public static long toConnect(long stored, Kind kind) {
        if (kind == Kind.TIME ? stored == Times.MICROS_PER_DAY : Times.isInfinite(stored)) {
            throw beyondConnect(stored, kind);
        }
        return kind == Kind.DATE ? stored : Math.floorDiv(stored, 1000);
    }

    public static SqlException beyondConnect(Object value, Kind kind) {
        return SqlState.DATA_EXCEPTION.error(
                "Connect's types cannot hold %s; replace it in the view, or cast the column to text",
                TextForm.quote(TextForm.format(value, kind)));
    }
}
