package io.riffle.pgwire;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Field;
import io.riffle.core.type.SessionZone;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Values;
import io.riffle.engine.Load;
import io.riffle.engine.Session;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A COPY FROM while the client sends its rows. */
final class CopyIn implements AutoCloseable {

    private final Session session;
    private final Load load;
    private final CopyFormat format;
    private final CopyRecords records;
    private boolean awaitsHeader;

    CopyIn(Session session, Load load, CopyFormat format, Replies replies) {
        this.session = session;
        this.load = load;
        this.format = format;
        this.records = new CopyRecords(format);
        this.awaitsHeader = format.header();
        format.announce('G', load.columns().size(), replies);
        replies.flush();
    }

    /** Returns whether the COPY is done. */
    boolean take(Message message, Replies replies) {
        return SessionZone.during(session.settings().zone(), () -> {
            switch (message.type()) {
                case 'd' -> {
                    records.add(message.rest());
                    read(false);
                }
                case 'c' -> {
                    read(true);
                    replies.complete("COPY " + load.finish().rowCount());
                }
                case 'f' -> throw SqlState.QUERY_CANCELED.error("COPY from stdin failed: %s", message.text());
                case 'H', 'S' -> {
                    // A client sends these after any statement, before it can know that this is a COPY.
                }
                default ->
                    throw SqlState.PROTOCOL_VIOLATION.error(
                            "unexpected message type %s during COPY from stdin", (int) message.type());
            }
            return message.type() == 'c';
        });
    }

    private void read(boolean isAll) {
        while (true) {
            List<@Nullable Object> row;
            int size;
            try {
                List<@Nullable ByteBuffer> fields = records.next(isAll);
                if (fields == null) {
                    return;
                }
                size = fields.stream()
                        .mapToInt(field -> field == null ? 0 : field.remaining())
                        .sum();
                row = awaitsHeader ? checkHeader(fields) : values(fields);
            } catch (SqlException e) {
                throw e.within("line " + records.line());
            }
            if (!awaitsHeader) {
                load.add(row, records.line(), size);
            }
            awaitsHeader = false;
        }
    }

    private List<@Nullable Object> checkHeader(List<@Nullable ByteBuffer> fields) {
        List<String> names = load.columns().stream().map(Field::name).toList();
        if (format.matches()
                && !fields.stream()
                        .map(field -> field == null ? "" : Message.decode(field))
                        .toList()
                        .equals(names)) {
            throw CopyRecords.bad("the header does not name the columns " + String.join(", ", names));
        }
        return List.of();
    }

    private List<@Nullable Object> values(List<@Nullable ByteBuffer> fields) {
        List<Field> columns = load.columns();
        if (fields.size() != columns.size()) {
            throw CopyRecords.bad(
                    fields.size() > columns.size()
                            ? "extra data after last expected column"
                            : "missing data for column "
                                    + TextForm.quote(columns.get(fields.size()).name()));
        }
        List<@Nullable Object> row = new ArrayList<>(columns.size());
        for (Field column : columns) {
            ByteBuffer bytes = fields.get(row.size());
            try {
                row.add(
                        bytes == null
                                ? null
                                : format.form() == CopyFormat.Form.BINARY
                                        ? Values.fit(
                                                BinaryForm.read(
                                                        bytes, column.type().kind()),
                                                column.type())
                                        : TextForm.parse(Message.decode(bytes), column.type()));
            } catch (SqlException e) {
                throw e.within("column " + TextForm.quote(column.name()));
            }
        }
        return row;
    }

    @Override
    public void close() {
        load.close();
    }
}
