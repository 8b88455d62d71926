package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The keys or the values of some messages, a row for each. That of a message that has none, or a bad one, is all nulls.
 *
 * @param messages those that were read. One that holds several records is here once for each
 * @param absent for each message, whether it has none
 * @param isWhole whether every message has a good one, which spares the search for those that have not
 * @param leftOut for each message that holds placeholders, their places
 */
record Read(
        Messages messages,
        Batch rows,
        boolean[] absent,
        @Nullable SqlException[] errors,
        boolean isWhole,
        Map<Integer, BitSet> leftOut) {
    boolean hasErrors() {
        return !isWhole && Arrays.stream(errors).anyMatch(Objects::nonNull);
    }

    Read withRows(Batch changed) {
        return new Read(messages, changed, absent, errors, isWhole, leftOut);
    }
}
