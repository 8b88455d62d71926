package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlException;
import io.riffle.core.expr.Evaluator;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The columns in which the messages of a keyed table reach the operator that remembers each key's row. They are:
 *
 * <ol>
 *   <li>the key, in its canonical form;
 *   <li>if the latest timestamp wins: the timestamp (or -1), partition and offset, and 0 for a tombstone or else 1.
 *       Otherwise the rows are in the order of their messages, and that last number is their diff;
 *   <li>the other columns that the plan uses;
 *   <li>a packed error, which is empty for a good value;
 *   <li>the {@link Unavailable} values.
 * </ol>
 */
public final class KeyedRows {
    /** How many columns say when a message was written, and whether it is a tombstone. */
    public static final int STAMP_WIDTH = 4;

    static final byte[] NOTHING = new byte[0];

    private final boolean stamped;
    private final List<Evaluator> canonicalKey = new ArrayList<>();

    KeyedRows(Table table) {
        stamped = table.reading().latestBy() == Reading.LatestBy.TIMESTAMP;
        for (int column : table.key()) {
            canonicalKey.add(Evaluator.of(
                    new Expr.Ref(canonicalKey.size(), table.fields().get(column).type()).canonical()));
        }
    }

    /** The table's columns that a source reads, the key first. */
    public static List<Integer> columns(Node.Source source) {
        return Stream.concat(source.table().key().stream(), source.columns().stream())
                .distinct()
                .toList();
    }

    /** The column of errors, or of unavailable values, for rows that have none. */
    public static Column nothing(int size) {
        return Values.column(Kind.BYTEA, List.of(NOTHING)).repeat(0, size);
    }

    static byte[] pack(@Nullable SqlException error, Messages messages, int message) {
        return error == null
                ? NOTHING
                : ErrorRows.pack(error, messages.topic(), messages.partition(), messages.offset(message));
    }

    Batch canonical(Batch keys) {
        return keys.withColumns(canonicalKey.stream()
                .map(key -> key.evaluate(keys, new RowErrors(keys.size())))
                .toList());
    }

    /**
     * Puts the parts together.
     *
     * @param rest the columns after the stamp, with a diff of zero for a tombstone
     * @param align turns a batch with a row for each message into one with the rows of the other parts
     */
    Batch join(Batch keys, Batch rest, Messages messages, UnaryOperator<Batch> align) {
        List<Column> columns = new ArrayList<>(keys.columns());
        if (stamped) {
            List<Column> stamps = List.of(
                    LongColumn.of(IntStream.range(0, messages.size())
                            .mapToLong(messages::timestampMillis)
                            .toArray()),
                    MetadataColumns.of(Reading.Metadata.PARTITION, messages),
                    MetadataColumns.of(Reading.Metadata.OFFSET, messages));
            columns.addAll(align.apply(Batch.inserts(stamps, messages.size())).columns());
            columns.add(rest.diffs());
        }
        columns.addAll(rest.columns());
        return stamped ? Batch.inserts(columns, rest.size()) : Batch.of(columns, rest.diffs());
    }
}
