package io.riffle.serdes;

import static io.riffle.serdes.KeyedChanges.NO_KEY;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.core.type.TextForm;
import io.riffle.serdes.row.RowBuffer;
import io.riffle.serdes.row.RowReader;
import io.riffle.serdes.row.Selection;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Reads Debezium's events as upserts. The old row comes from the view's own state, so of {@code before} only the key
 * counts, and an event that comes again does no harm. An event's own columns say which row it changes. The message key,
 * which a connector can be told to make of other columns, counts only where they do not.
 */
final class DebeziumDecoder<P> implements Decoder {
    private static final int IN_MESSAGE_KEY = 0;
    private static final int IN_BEFORE = 1;
    private static final int IN_AFTER = 2;
    private static final int IN_BAD_AFTER = 3;

    /** What a message is. One that cannot be read counts as a change, which leaves an error in its row's place. */
    private enum Operation {
        CHANGE,
        DELETE,
        TRUNCATE,
        TOMBSTONE
    }

    private final Node.Source source;
    private final Table table;
    private final Placements placements;
    private final KeyReader keyReader;
    private final Selection rowSelection;
    private final Selection keySelection;
    private final RowReader.Format<P> rowFormat;
    private final RowReader.Format<P> keyFormat;

    /** False for a plan of format version 1, whose state does not say when its rows were written. */
    private final boolean isOrdered;

    /** Whether a message may change the row of a key other than its own, which could else lie in another bucket. */
    private final boolean reachesAnyKey;

    DebeziumDecoder(Node.Source source, Formats formats, Function<Selection, RowReader.Format<P>> format) {
        this.source = source;
        table = source.table();
        placements = new Placements(table);
        keyReader = new KeyReader(table, formats);
        rowSelection = Selection.withOptionalKey(table, KeyedChanges.columnsToRead(source));
        keySelection = Selection.withOptionalKey(table, table.key());
        rowFormat = format.apply(rowSelection);
        keyFormat = format.apply(keySelection);
        isOrdered = table.reading().latestBy() == Reading.LatestBy.OFFSET_THEN_TIMESTAMP;
        reachesAnyKey = table.partitions() == 1 || (table.isResolvedAfterExchange() && !placements.isClaimed());
    }

    @Override
    public Decoded decode(Messages messages) {
        Events events = new Events(messages);
        Read keys = keyReader.read(messages);
        Read values = new Read(
                MetadataColumns.fill(events.afters.build(), rowSelection, messages),
                new boolean[messages.size()],
                events.errors,
                false,
                events.afters.leftOut());
        KeyedChanges changes = new KeyedChanges(
                source,
                messages,
                List.of(keys.rows(), events.befores.build(), values.rows(), events.keysOfBadAfters.build()),
                values);
        for (int message = 0; message < messages.size(); message++) {
            try {
                apply(events, keys, message, changes);
            } catch (SqlException e) {
                changes.reject(message, e);
            }
        }
        return changes.decoded(message -> events.positions[message]);
    }

    private void apply(Events events, Read keys, int message, KeyedChanges changes) {
        Operation operation = events.operations[message];
        if (operation == Operation.TRUNCATE) {
            if (!isOrdered) {
                throw outdated("the source table was truncated");
            }
            changes.truncate(IN_AFTER, message);
            return;
        }
        int own = changes.key(IN_MESSAGE_KEY, message);
        int before = changes.key(IN_BEFORE, message);
        int after = either(changes.key(IN_AFTER, message), changes.key(IN_BAD_AFTER, message));
        int key = operation == Operation.DELETE ? either(before, own) : either(after, either(own, before));
        if (key == NO_KEY && operation == Operation.TOMBSTONE) {
            // The delete before it has named the row.
            return;
        }
        if (key == NO_KEY) {
            throw Objects.requireNonNullElseGet(
                    events.errors[message],
                    () -> Objects.requireNonNullElse(
                            keys.errors()[message],
                            SqlState.NOT_NULL_VIOLATION.error(
                                    "bad key: neither the message key nor the event has the primary key")));
        }
        if (!reachesAnyKey && (own == NO_KEY || changes.differ(own, key) || changes.differ(own, before))) {
            throw misplaced();
        }
        SqlException belied = own == NO_KEY ? null : placements.check(events.messages, message, keys.rows());
        if (belied != null) {
            throw belied;
        }
        if (operation == Operation.CHANGE) {
            if (changes.differ(before, key)) {
                changes.remove(message, before, Effect.DELETE);
            }
            changes.put(message, key);
        } else {
            changes.remove(message, key, operation == Operation.DELETE ? Effect.DELETE : Effect.TOMBSTONE);
            if (isOrdered && changes.differ(own, key)) {
                changes.remove(message, own, Effect.ELSEWHERE);
            }
        }
    }

    private static int either(int key, int otherwise) {
        return key == NO_KEY ? otherwise : key;
    }

    private SqlException misplaced() {
        String what = "the event changes a row other than that of its message's key";
        return placements.isClaimed()
                ? SqlState.DATA_EXCEPTION.error("%s, so table \"%s\" cannot declare a partitioner", what, table.name())
                : outdated(what);
    }

    private static SqlException outdated(String what) {
        return SqlState.FEATURE_NOT_SUPPORTED.error(
                "%s, which a view of an earlier release cannot follow; build it anew with CREATE OR REPLACE", what);
    }

    /** Some messages taken apart, with a row for each in every buffer. */
    private final class Events {
        private final Messages messages;
        private final Operation[] operations;
        private final long[] positions;
        private final @Nullable SqlException[] errors;
        private final RowBuffer befores;
        private final RowBuffer afters;
        private final RowBuffer keysOfBadAfters;

        Events(Messages messages) {
            int size = messages.size();
            this.messages = messages;
            operations = new Operation[size];
            positions = new long[size];
            errors = new SqlException[size];
            befores = new RowBuffer(keySelection, size);
            afters = new RowBuffer(rowSelection, size);
            keysOfBadAfters = new RowBuffer(keySelection, size);
            List<RowBuffer> buffers = List.of(befores, afters, keysOfBadAfters);
            try (RowReader<P> before = keyFormat.open(befores, messages.data());
                    RowReader<P> after = rowFormat.open(afters, messages.data());
                    RowReader<P> keyOfAfter = keyFormat.open(keysOfBadAfters, messages.data())) {
                for (int message = 0; message < size; message++) {
                    try {
                        operations[message] = read(message, before, after, keyOfAfter);
                    } catch (SqlException e) {
                        operations[message] = Operation.CHANGE;
                        errors[message] = e;
                    }
                    for (RowBuffer buffer : buffers) {
                        if (buffer.size() == message) {
                            buffer.addNulls();
                        }
                    }
                }
            }
        }

        private Operation read(int message, RowReader<P> before, RowReader<P> after, RowReader<P> keyOfAfter) {
            int to = messages.valueEnd(message);
            RowReader.Event<P> event = to < 0 ? null : after.readEvent(messages.valueStart(message), to);
            if (event == null) {
                return Operation.TOMBSTONE;
            }
            positions[message] = event.position();
            String code = Objects.requireNonNullElse(event.operation(), "");
            Operation operation = switch (code) {
                case "c", "r", "u" -> Operation.CHANGE;
                case "d" -> Operation.DELETE;
                case "t" -> Operation.TRUNCATE;
                case "" -> throw SqlState.DATA_EXCEPTION.error("the message is no Debezium event: it has no \"op\"");
                default ->
                    throw SqlState.DATA_EXCEPTION.error("a Debezium event has the unknown op %s", TextForm.quote(code));
            };
            if (event.before() != null && (code.equals("u") || code.equals("d"))) {
                before.add(event.before());
            }
            if (operation == Operation.CHANGE) {
                P row = event.after();
                if (row == null) {
                    throw SqlState.DATA_EXCEPTION.error("a Debezium event with op \"%s\" has no \"after\"", code);
                }
                try {
                    after.add(row);
                } catch (SqlException e) {
                    keyOfAfter.add(row);
                    throw e;
                }
            }
            return operation;
        }
    }
}
