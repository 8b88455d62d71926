package io.riffle.serdes;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Table;
import io.riffle.core.topic.TopicSet;
import io.riffle.core.type.TextForm;
import io.riffle.serdes.json.ConnectSchema;
import io.riffle.serdes.json.ExtendedJson;
import io.riffle.serdes.json.JsonFormat;
import io.riffle.serdes.row.Payloads;
import io.riffle.serdes.row.RowBuffer;
import io.riffle.serdes.row.RowReader;
import io.riffle.serdes.row.Selection;
import java.util.BitSet;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads the rows within change events, be they in the format of their message or MongoDB's documents. */
final class EventRows<P> {
    private final Selection selection;
    private final RowReader.Format<P> format;
    private final JsonFormat documents;

    EventRows(Selection selection, Function<Selection, RowReader.Format<P>> format) {
        this.selection = selection;
        this.format = format.apply(selection);
        this.documents = new JsonFormat(selection);
    }

    /** What an event does. */
    enum Operation {
        CREATE,
        /** A row as a snapshot found it. */
        READ,
        UPDATE,
        DELETE,
        TRUNCATE;

        static Operation of(RowReader.Event<?> event) {
            String code = Objects.requireNonNullElse(event.operation(), "");
            return switch (code) {
                case "c" -> CREATE;
                case "r" -> READ;
                case "u" -> UPDATE;
                case "d" -> DELETE;
                case "t" -> TRUNCATE;
                case "" -> throw SqlState.DATA_EXCEPTION.error("the message is no Debezium event: it has no \"op\"");
                default ->
                    throw SqlState.DATA_EXCEPTION.error("a Debezium event has the unknown op %s", TextForm.quote(code));
            };
        }

        boolean removesRow() {
            return this == UPDATE || this == DELETE;
        }

        boolean addsRow() {
            return this == CREATE || this == READ || this == UPDATE;
        }
    }

    /** The new row of an event that adds one. */
    static <P> P after(RowReader.Event<P> event) {
        P row = event.after();
        if (row == null) {
            throw SqlState.DATA_EXCEPTION.error(
                    "a Debezium event with op \"%s\" has no \"after\"%s",
                    String.valueOf(event.operation()),
                    "u".equals(event.operation())
                            ? "; for MongoDB, set capture.mode to change_streams_update_full"
                            : "");
        }
        return row;
    }

    /** A truncate ends the rows of its own topic, which a table does not tell from those of others. */
    static void checkTruncate(Table table) {
        if (TopicSet.isPattern(table.topic())) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error(
                    "a source table was truncated, which table \"%s\" cannot follow since it reads several topics",
                    table.name());
        }
    }

    Reader open(Messages messages) {
        return new Reader(new RowBuffer(selection, messages.size()), messages);
    }

    /** Gathers a row for each of some messages. */
    final class Reader implements AutoCloseable {
        private final RowBuffer rows;
        private final RowReader<P> reader;
        private final Messages messages;

        private Reader(RowBuffer rows, Messages messages) {
            this.rows = rows;
            this.reader = format.open(rows, messages.values());
            this.messages = messages;
        }

        /** Null for a tombstone. */
        RowReader.@Nullable Event<P> event(int message) {
            return messages.valueEnd(message) < 0 ? null : reader.readEvent(message);
        }

        void add(P row) {
            String document = reader.document(row);
            if (document == null) {
                reader.add(row);
                return;
            }
            byte[] plain = ExtendedJson.toPlain(document);
            try (RowReader<JsonFormat.Part> fields = documents.open(rows, Payloads.of(plain))) {
                fields.add(new JsonFormat.Part(0, plain.length, ConnectSchema.NONE));
            }
        }

        /** Adds a message's row, and throws if Debezium has left a value out of it. */
        void addWhole(P row, int message) {
            add(row);
            BitSet lacking = rows.leftOut().get(message);
            if (lacking != null) {
                throw Unavailable.error(selection.field(lacking.nextSetBit(0)));
            }
        }

        /** Gives a message a row of nulls, unless it has one. */
        void end(int message) {
            if (rows.size() == message) {
                rows.addNulls();
            }
        }

        Read read(@Nullable SqlException[] errors) {
            return new Read(messages, rows.build(), new boolean[errors.length], errors, false, rows.leftOut());
        }

        @Override
        public void close() {
            reader.close();
        }
    }
}
