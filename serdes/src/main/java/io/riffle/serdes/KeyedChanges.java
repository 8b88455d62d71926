package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.error.SqlException;
import io.riffle.core.expr.Evaluator;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gathers what some messages of a keyed table do, as {@link KeyedRows}. A message can name a key in several places, such
 * as its own key and its value. The decoder gives all of them, and then says for each message which key is changed and how.
 */
final class KeyedChanges {
    static final int NO_KEY = -1;

    private final Table table;
    private final KeyedRows layout;
    private final List<Integer> columnsRead;
    private final Messages messages;
    private final Read values;
    private final Batch writtenKeys;
    private final Batch keys;
    private final MessageErrors errors;

    private final int[] messageOfRow;
    private final int[] keyOfRow;
    private final long[] effects;
    private final BytesColumn.Builder rowErrors;
    private final BytesColumn.Builder unavailable;
    private int size;

    /**
     * Starts with no changes.
     *
     * @param keys for each place in a message that can name a key, a row for each message
     * @param values of the {@link #columnsToRead}, and perhaps of more after those
     */
    KeyedChanges(Node.Source source, List<Batch> keys, Read values) {
        this.table = source.table();
        this.layout = new KeyedRows(source);
        this.columnsRead = columnsToRead(source);
        this.messages = values.messages();
        this.values = values;
        this.writtenKeys = Batch.concat(
                keys.stream().map(each -> each.prefix(layout.keyWidth())).toList());
        this.keys = canonical(writtenKeys);
        this.errors = new MessageErrors(messages);
        this.messageOfRow = new int[2 * messages.size()];
        this.keyOfRow = new int[messageOfRow.length];
        this.effects = new long[messageOfRow.length];
        this.rowErrors = new BytesColumn.Builder(messages.size());
        this.unavailable = new BytesColumn.Builder(messages.size());
    }

    /** The table's columns that a source needs of a message's value, the key first. */
    static List<Integer> columnsToRead(Node.Source source) {
        return Stream.concat(source.table().key().stream(), source.columns().stream())
                .distinct()
                .toList();
    }

    private Batch canonical(Batch written) {
        return written.withColumns(IntStream.range(0, layout.keyWidth())
                .mapToObj(place -> new Expr.Ref(
                        place, table.fields().get(table.key().get(place)).type()))
                .map(column -> Evaluator.of(column.canonical()).evaluate(written, new RowErrors(written.size())))
                .toList());
    }

    /** The key that a message has in one of its places, or {@link #NO_KEY} if any part of it is missing. */
    int key(int place, int message) {
        int key = place * messages.size() + message;
        for (int column = 0; column < layout.keyWidth(); column++) {
            if (keys.column(column).isNull(key)) {
                return NO_KEY;
            }
        }
        return key;
    }

    /** Whether both keys are there, and are not the same. */
    boolean differ(int key, int other) {
        return key != NO_KEY && other != NO_KEY && RowOrder.ASCENDING.compare(keys, key, keys, other) != 0;
    }

    String describe(int key) {
        return KeyReader.describe(table, writtenKeys, key);
    }

    /** Lists a message that changes no row. */
    void reject(int message, SqlException error) {
        errors.add(message, error);
    }

    /** Gives a key the message's row, or in its place the error of that row. */
    void put(int message, int key) {
        SqlException error = values.errors()[message];
        BitSet places = values.leftOut().isEmpty() ? null : values.leftOut().get(message);
        BitSet lacking = new BitSet(0);
        if (places != null) {
            places.stream()
                    .filter(place -> place < columnsRead.size())
                    .forEach(place -> lacking.set(layout.values().indexOf(columnsRead.get(place))));
        }
        if (error == null && !lacking.isEmpty()) {
            error = Unavailable.error(table.fields().get(layout.values().get(lacking.nextSetBit(0))));
        }
        add(message, key, Effect.PUT, error, lacking.isEmpty() ? KeyedRows.NOTHING : lacking.toByteArray());
    }

    /** Takes any effect but {@link Effect#PUT}. */
    void remove(int message, int key, Effect effect) {
        add(message, key, effect, null, KeyedRows.NOTHING);
    }

    /** Takes a place in which the message has no key. */
    void truncate(int place, int message) {
        remove(message, place * messages.size() + message, Effect.DELETE);
    }

    private void add(int message, int key, Effect effect, @Nullable SqlException error, byte[] lacking) {
        messageOfRow[size] = message;
        keyOfRow[size] = key;
        boolean told = table.reading().latestBy() == Reading.LatestBy.OFFSET_THEN_TIMESTAMP || effect == Effect.PUT;
        effects[size++] = (told ? effect : Effect.TOMBSTONE).code();
        // A value that Debezium left out is mostly found in an earlier message, so such an error is not worth the
        // bytes.
        rowErrors.append(
                error == null
                        ? KeyedRows.NOTHING
                        : ErrorRows.pack(
                                error, lacking.length > 0 ? messages.placeOf(message) : messages.atFault(message)));
        unavailable.append(lacking);
    }

    /** Takes each message's place in its database's log. */
    Decoder.Decoded decoded(IntToLongFunction positions) {
        Reading.LatestBy latestBy = table.reading().latestBy();
        LongColumn codes = LongColumn.of(effects, null, size).compact();
        List<Column> columns = new ArrayList<>(keys.gather(keyOfRow, size).columns());
        if (latestBy != Reading.LatestBy.OFFSET) {
            columns.addAll(new Stamps(
                            latestBy,
                            LongColumn.constant(messages.partition(), size),
                            ofEachRow(messages::offset),
                            ofEachRow(messages::timestampMillis),
                            ofEachRow(positions),
                            codes)
                    .columns());
        }
        boolean rowForRow =
                size == messages.size() && IntStream.range(0, size).allMatch(row -> messageOfRow[row] == row);
        for (int column : layout.values()) {
            int place = columnsRead.indexOf(column);
            Column read = values.rows().column(place);
            columns.add(
                    place < layout.keyWidth()
                            ? writtenKeys.column(place).gather(keyOfRow, size)
                            : rowForRow ? read : read.gather(messageOfRow, size));
        }
        columns.add(rowErrors.build());
        columns.add(unavailable.build());
        Batch rows = latestBy == Reading.LatestBy.OFFSET ? Batch.of(columns, codes) : Batch.inserts(columns, size);
        BitSet replaced = replacedWithinTheirMessage();
        return errors.beside(replaced.isEmpty() ? rows : rows.filter(row -> !replaced.get(row)));
    }

    /** The records of one message share its offset, which so cannot say which is the last of a key. */
    private BitSet replacedWithinTheirMessage() {
        BitSet replaced = new BitSet();
        for (int from = 0, to = 1; from < size; from = to++) {
            while (to < size && messages.offset(messageOfRow[to]) == messages.offset(messageOfRow[from])) {
                to++;
            }
            if (messageOfRow[to - 1] != messageOfRow[from]) {
                Set<Integer> later = new TreeSet<>((one, other) -> RowOrder.ASCENDING.compare(keys, one, keys, other));
                for (int row = to - 1; row >= from; row--) {
                    replaced.set(row, !later.add(keyOfRow[row]));
                }
            }
        }
        return replaced;
    }

    private LongColumn ofEachRow(IntToLongFunction ofMessage) {
        long[] numbers = new long[size];
        Arrays.setAll(numbers, row -> ofMessage.applyAsLong(messageOfRow[row]));
        return LongColumn.of(numbers).compact();
    }
}
