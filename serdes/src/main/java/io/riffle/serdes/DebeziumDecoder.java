package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Table;
import io.riffle.core.type.TextForm;
import io.riffle.serdes.row.RowBuffer;
import io.riffle.serdes.row.RowReader;
import io.riffle.serdes.row.Selection;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads Debezium's events as upserts. The old row comes from the view's own state, so of {@code before} only the key
 * counts, and an event that comes again does no harm.
 */
final class DebeziumDecoder<P> implements Decoder {
    private static final int NO_KEY = -1;

    private final Table table;
    private final int keyWidth;
    private final KeyedRows layout;
    private final Placements placements;
    private final Unavailable unavailable;
    private final KeyReader keyReader;
    private final Selection rowSelection;
    private final Selection keySelection;
    private final RowReader.Format<P> rowFormat;
    private final RowReader.Format<P> keyFormat;

    /** Whether a message may change the row of a key other than its own, which could else lie in another bucket. */
    private final boolean reachesAnyKey;

    DebeziumDecoder(Node.Source source, Formats formats, Function<Selection, RowReader.Format<P>> format) {
        table = source.table();
        keyWidth = table.key().size();
        layout = new KeyedRows(table);
        placements = new Placements(table);
        keyReader = new KeyReader(table, formats);
        rowSelection = Selection.withOptionalKey(table, KeyedRows.columns(source));
        keySelection = Selection.withOptionalKey(table, table.key());
        rowFormat = format.apply(rowSelection);
        keyFormat = format.apply(keySelection);
        unavailable = new Unavailable(IntStream.range(keyWidth, rowSelection.width())
                .mapToObj(rowSelection::field)
                .toList());
        reachesAnyKey = table.partitions() == 1 || table.isResolvedAfterExchange();
    }

    @Override
    public Decoded decode(Messages messages) {
        int size = messages.size();
        RowBuffer befores = new RowBuffer(keySelection, size);
        RowBuffer afters = new RowBuffer(rowSelection, size);
        boolean[] deletes = new boolean[size];
        @Nullable SqlException[] errors = new SqlException[size];
        try (RowReader<P> before = keyFormat.open(befores, messages.data());
                RowReader<P> after = rowFormat.open(afters, messages.data())) {
            for (int message = 0; message < size; message++) {
                try {
                    deletes[message] = read(messages, message, before, after);
                } catch (SqlException e) {
                    errors[message] = e;
                }
                for (RowBuffer side : List.of(befores, afters)) {
                    if (side.size() == message) {
                        side.addNulls();
                    }
                }
            }
        }
        Read values = new Read(MetadataColumns.fill(afters.build(), rowSelection, messages), deletes, errors, false);
        return new Changes(messages, keyReader.read(messages), befores.build(), values).decoded();
    }

    /** Returns true for a delete. */
    private boolean read(Messages messages, int message, RowReader<P> before, RowReader<P> after) {
        int to = messages.valueEnd(message);
        RowReader.Event<P> event = to < 0 ? null : after.readEvent(messages.valueStart(message), to);
        if (event == null) {
            return true;
        }
        String operation = Objects.requireNonNullElse(event.operation(), "");
        boolean deletes = switch (operation) {
            case "c", "r", "u" -> false;
            case "d" -> true;
            case "t" ->
                throw SqlState.FEATURE_NOT_SUPPORTED.error(
                        "the source table was truncated, which a view cannot follow; its rows remain");
            case "" -> throw SqlState.DATA_EXCEPTION.error("the message is no Debezium event: it has no \"op\"");
            default ->
                throw SqlState.DATA_EXCEPTION.error(
                        "a Debezium event has the unknown op %s", TextForm.quote(operation));
        };
        if (event.before() != null && (deletes ? messages.keyEnd(message) < 0 : operation.equals("u"))) {
            before.add(event.before());
        }
        if (!deletes) {
            if (event.after() == null) {
                throw SqlState.DATA_EXCEPTION.error("a Debezium event with op \"%s\" has no \"after\"", operation);
            }
            after.add(event.after());
        }
        return deletes;
    }

    /** The upserts of some messages. An event has up to three keys: its message's, its old row's and its new row's. */
    private final class Changes {
        private final Messages messages;
        private final Read messageKeys;
        private final Read events;
        private final List<Column> values;

        /** All keys of messages, then of old rows, then of new rows. */
        private final Batch keys;

        private final MessageErrors errors;
        private final int[] keyOfRow;
        private final int[] messageOfRow;
        private final BytesColumn.Builder rowErrors;
        private final BytesColumn.Builder lacking;
        private final LongColumn.Builder diffs;

        Changes(Messages messages, Read messageKeys, Batch oldKeys, Read events) {
            int size = messages.size();
            this.messages = messages;
            this.messageKeys = messageKeys;
            this.events = events;
            this.values = events.rows().columns().subList(keyWidth, rowSelection.width());
            this.keys = Batch.concat(
                    Stream.of(messageKeys.rows(), oldKeys, events.rows().prefix(keyWidth))
                            .map(layout::canonical)
                            .toList());
            this.errors = new MessageErrors(messages);
            this.keyOfRow = new int[2 * size];
            this.messageOfRow = new int[2 * size];
            this.rowErrors = new BytesColumn.Builder(size);
            this.lacking = new BytesColumn.Builder(size);
            this.diffs = new LongColumn.Builder(size);
        }

        Decoded decoded() {
            for (int message = 0; message < messages.size(); message++) {
                if (errors.passes(message, messageKeys.errors()[message])
                        && (messageKeys.absent()[message]
                                || errors.passes(message, placements.check(messages, message, messageKeys.rows())))) {
                    apply(message);
                }
            }
            int count = diffs.size();
            UnaryOperator<Batch> align = perMessage -> perMessage.gather(messageOfRow, count);
            List<Column> rest = new ArrayList<>(
                    align.apply(Batch.inserts(values, messages.size())).columns());
            rest.add(rowErrors.build());
            rest.add(lacking.build());
            return errors.beside(
                    layout.join(keys.gather(keyOfRow, count), Batch.of(rest, diffs.build()), messages, align));
        }

        private void apply(int message) {
            int own = whole(message);
            int before = whole(messages.size() + message);
            int oldKey = before == NO_KEY ? own : before;
            int after = whole(2 * messages.size() + message);
            int newKey = after != NO_KEY ? after : own != NO_KEY ? own : before;
            SqlException error = events.errors()[message];
            boolean elsewhere = own == NO_KEY || differ(own, oldKey) || differ(own, newKey);
            if (error == null && (newKey == NO_KEY || (elsewhere && !reachesAnyKey))) {
                error = misplaced(own, newKey);
            }
            if (error != null && own == NO_KEY) {
                errors.add(message, error);
            } else if (error != null) {
                add(message, own, 1, error, KeyedRows.NOTHING);
            } else if (events.absent()[message]) {
                add(message, newKey, 0, null, KeyedRows.NOTHING);
            } else {
                if (oldKey != NO_KEY && differ(oldKey, newKey)) {
                    add(message, oldKey, 0, null, KeyedRows.NOTHING);
                }
                byte[] places = unavailable.find(values, message);
                add(message, newKey, 1, places.length == 0 ? null : unavailable.error(places), places);
            }
        }

        private SqlException misplaced(int own, int newKey) {
            if (newKey == NO_KEY) {
                return SqlState.NOT_NULL_VIOLATION.error(
                        "bad key: neither the message key nor the event has the primary key");
            }
            return SqlState.DATA_EXCEPTION.error(
                    "%s, so its row may belong to another partition; use latest_by = 'timestamp' for table \"%s\"",
                    own == NO_KEY
                            ? "the message has no key"
                            : "the event changes a row other than that of its message's key",
                    table.name());
        }

        /** The key at a row, unless a part of it is missing. */
        private int whole(int row) {
            for (Column column : keys.columns()) {
                if (column.isNull(row)) {
                    return NO_KEY;
                }
            }
            return row;
        }

        private boolean differ(int key, int other) {
            return RowOrder.ASCENDING.compare(keys, key, keys, other) != 0;
        }

        private void add(int message, int key, int diff, @Nullable SqlException error, byte[] places) {
            keyOfRow[diffs.size()] = key;
            messageOfRow[diffs.size()] = message;
            rowErrors.append(KeyedRows.pack(error, messages, message));
            lacking.append(places);
            diffs.append(diff);
        }
    }
}
