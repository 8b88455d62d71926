package io.riffle.serdes;

import static io.riffle.serdes.KeyedChanges.NO_KEY;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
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
    private final EventRows<P> rowReader;
    private final EventRows<P> identityReader;
    private final MetadataColumns rowMetadata;
    private final MetadataColumns keyMetadata;

    /** False for a plan of format version 1, whose state does not say when its rows were written. */
    private final boolean isOrdered;

    /** Whether a message may change the row of a key other than its own, which could else lie in another bucket. */
    private final boolean reachesAnyKey;

    DebeziumDecoder(Node.Source source, Formats formats, Function<Selection, RowReader.Format<P>> format) {
        this.source = source;
        table = source.table();
        placements = new Placements(table);
        keyReader = new KeyReader(table, formats);
        Selection rowSelection = Selection.withOptionalKey(table, KeyedChanges.columnsToRead(source));
        Selection keySelection = Selection.withOptionalKey(table, table.key());
        rowReader = new EventRows<>(rowSelection, format);
        identityReader = new EventRows<>(keySelection, format);
        rowMetadata = new MetadataColumns(rowSelection, formats);
        keyMetadata = new MetadataColumns(keySelection, formats);
        isOrdered = table.reading().latestBy() == Reading.LatestBy.OFFSET_THEN_TIMESTAMP;
        reachesAnyKey = table.partitions() == 1 || (table.isResolvedAfterExchange() && !placements.isClaimed());
    }

    @Override
    public Decoded decode(Messages messages) {
        Events events = new Events(messages);
        Read keys = keyReader.read(messages);
        KeyedChanges changes = new KeyedChanges(
                source,
                List.of(keys.rows(), events.befores.rows(), events.afters.rows(), events.keysOfBadAfters.rows()),
                events.afters);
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
            EventRows.checkTruncate(table);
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
        private final Read befores;
        private final Read afters;
        private final Read keysOfBadAfters;

        Events(Messages messages) {
            int size = messages.size();
            this.messages = messages;
            operations = new Operation[size];
            positions = new long[size];
            errors = new SqlException[size];
            try (EventRows<P>.Reader before = identityReader.open(messages);
                    EventRows<P>.Reader after = rowReader.open(messages);
                    EventRows<P>.Reader keyOfAfter = identityReader.open(messages)) {
                for (int message = 0; message < size; message++) {
                    try {
                        operations[message] = read(message, before, after, keyOfAfter);
                    } catch (SqlException e) {
                        operations[message] = Operation.CHANGE;
                        errors[message] = e;
                    }
                    before.end(message);
                    after.end(message);
                    keyOfAfter.end(message);
                }
                befores = keyMetadata.fill(before.read(errors));
                afters = rowMetadata.fill(after.read(errors));
                keysOfBadAfters = keyMetadata.fill(keyOfAfter.read(errors));
            }
        }

        private Operation read(
                int message, EventRows<P>.Reader before, EventRows<P>.Reader after, EventRows<P>.Reader keyOfAfter) {
            RowReader.Event<P> event = after.event(message);
            if (event == null) {
                return Operation.TOMBSTONE;
            }
            positions[message] = event.position();
            EventRows.Operation operation = EventRows.Operation.of(event);
            if (event.before() != null && operation.removesRow()) {
                before.add(event.before());
            }
            if (!operation.addsRow()) {
                return operation.removesRow() ? Operation.DELETE : Operation.TRUNCATE;
            }
            P row = EventRows.after(event);
            try {
                after.add(row);
            } catch (SqlException e) {
                keyOfAfter.add(row);
                throw e;
            }
            return Operation.CHANGE;
        }
    }
}
