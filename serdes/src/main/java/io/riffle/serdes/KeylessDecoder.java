package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.ColumnBuilder;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Values;
import io.riffle.serdes.row.RowReader;
import io.riffle.serdes.row.Selection;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the change events of a source table that has no primary key, as the {@link KeyedRows} of {@link Table#keyedByRow}. An event
 * deletes one copy of its {@code before} and adds one of its {@code after}. Which row that is depends on all columns, so all are read.
 */
final class KeylessDecoder<P> implements Decoder {
    private static final int DIGEST_BYTES = 16;

    private final Table table;
    private final KeyedRows layout;
    private final EventRows<P> rows;
    private final MessageDigest digest = sha256();

    KeylessDecoder(Node.Source source, Function<Selection, RowReader.Format<P>> format) {
        table = source.table();
        layout = new KeyedRows(source);
        rows = new EventRows<>(
                new Selection(
                        table, IntStream.range(0, table.key().get(0)).boxed().toList()),
                format);
    }

    private static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every Java has SHA-256", e);
        }
    }

    /** A message's effect on a row among all {@code before}s and then all {@code after}s. */
    private record Change(int message, int row, Effect effect, long position, boolean isTruncate) {}

    @Override
    public Decoded decode(Messages messages) {
        MessageErrors errors = new MessageErrors(messages);
        List<Change> changes = new ArrayList<>();
        try (EventRows<P>.Reader before = rows.open(messages);
                EventRows<P>.Reader after = rows.open(messages)) {
            for (int message = 0; message < messages.size(); message++) {
                try {
                    changes.addAll(read(message, messages.size(), before, after));
                } catch (SqlException e) {
                    errors.add(message, e);
                }
                before.end(message);
                after.end(message);
            }
            @Nullable SqlException[] none = new SqlException[messages.size()];
            Batch all = Batch.concat(
                    List.of(before.read(none).rows(), after.read(none).rows()));
            return errors.beside(keyed(
                    messages, all.gather(changes.stream().mapToInt(Change::row).toArray(), changes.size()), changes));
        }
    }

    private List<Change> read(int message, int size, EventRows<P>.Reader before, EventRows<P>.Reader after) {
        RowReader.Event<P> event = after.event(message);
        if (event == null) {
            return List.of();
        }
        EventRows.Operation operation = EventRows.Operation.of(event);
        List<Change> changes = new ArrayList<>();
        if (operation == EventRows.Operation.TRUNCATE) {
            EventRows.checkTruncate(table);
            changes.add(new Change(message, message, Effect.DELETE, event.position(), true));
        }
        if (operation.removesRow()) {
            if (event.before() == null) {
                throw SqlState.DATA_EXCEPTION.error(
                        "the event has no \"before\", and table \"%s\" no primary key to find its row by; declare one, or give the"
                                + " source table REPLICA IDENTITY FULL",
                        table.name());
            }
            before.addWhole(event.before(), message);
            changes.add(new Change(message, message, Effect.DELETE, event.position(), false));
        }
        if (operation.addsRow()) {
            after.addWhole(EventRows.after(event), message);
            Effect effect = operation == EventRows.Operation.READ ? Effect.FOUND : Effect.PUT;
            changes.add(new Change(message, size + message, effect, event.position(), false));
        }
        return changes;
    }

    private Batch keyed(Messages messages, Batch changed, List<Change> changes) {
        if (changes.isEmpty()) {
            return Batch.EMPTY;
        }
        ColumnBuilder keys = Kind.BYTEA.storage().builder(changes.size());
        for (int row = 0; row < changes.size(); row++) {
            Values.append(keys, changes.get(row).isTruncate() ? null : digestOf(changed, row));
        }
        Function<ToLongFunction<Change>, LongColumn> column = value ->
                LongColumn.of(changes.stream().mapToLong(value).toArray()).compact();
        List<Column> columns = new ArrayList<>(List.of(keys.build()));
        columns.addAll(new Stamps(
                        table.reading().latestBy(),
                        LongColumn.constant(messages.partition(), changes.size()),
                        column.apply(change -> messages.offset(change.message())),
                        column.apply(change -> messages.timestampMillis(change.message())),
                        column.apply(Change::position),
                        column.apply(change -> change.effect().code()))
                .columns());
        layout.values().forEach(value -> columns.add(changed.column(value)));
        columns.addAll(Collections.nCopies(2, KeyedRows.nothing(changes.size())));
        return Batch.inserts(columns, changes.size());
    }

    /** Nulls are left out, so that a column which a table gains changes no digest. */
    private byte[] digestOf(Batch changed, int row) {
        ByteWriter values = new ByteWriter(256);
        for (int column = 0; column < changed.columns().size(); column++) {
            Kind kind = table.fields().get(column).type().kind();
            Object value = Values.get(changed.column(column), kind, row);
            if (value != null) {
                values.writeLong(column).writeText(TextForm.format(value, kind));
            }
        }
        return Arrays.copyOf(digest.digest(values.toBytes()), DIGEST_BYTES);
    }
}
