package io.riffle.serdes.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.serdes.row.LogPosition;
import io.riffle.serdes.row.RowReader;
import java.util.stream.Stream;

/** Takes Debezium and {@code diff} messages apart. */
final class JsonEvents {
    private static final byte[] OP = ascii("op");
    private static final byte[] BEFORE = ascii("before");
    private static final byte[] AFTER = ascii("after");
    private static final byte[] SOURCE = ascii("source");
    private static final byte[] ROW = ascii("row");
    private static final byte[] EPOCH = ascii("epoch");
    private static final byte[] DIFF = ascii("diff");
    private static final String[] POSITION_FIELDS = LogPosition.FIELDS.toArray(String[]::new);
    private static final byte[][] POSITION_NAMES =
            Stream.of(POSITION_FIELDS).map(JsonEvents::ascii).toArray(byte[][]::new);

    private JsonEvents() {}

    private static byte[] ascii(String name) {
        return name.getBytes(UTF_8);
    }

    static RowReader.Event<JsonFormat.Part> read(byte[] data, JsonFormat.Part event) {
        if (event.from() == event.to() || data[event.from()] != '{') {
            throw SqlState.INVALID_TEXT_REPRESENTATION.error("expected a JSON object");
        }
        String operation = null;
        JsonFormat.Part before = null;
        JsonFormat.Part after = null;
        JsonFormat.Part row = null;
        long position = LogPosition.UNKNOWN;
        Long epoch = null;
        Long diff = null;
        Members property = new Members(data, event.from(), event.to());
        while (property.next()) {
            if (property.isNull()) {
                continue;
            }
            if (property.is(OP)) {
                operation = property.text();
            } else if (property.is(BEFORE)) {
                before = part(property, event.schema().field("before"));
            } else if (property.is(AFTER)) {
                after = part(property, event.schema().field("after"));
            } else if (property.is(SOURCE) && property.firstByte() == '{') {
                position = position(property.enter());
            } else if (property.is(ROW)) {
                row = part(property, event.schema().field("row"));
            } else if (property.is(EPOCH)) {
                epoch = number(property, "epoch");
            } else if (property.is(DIFF)) {
                diff = number(property, "diff");
            }
        }
        property.expectEnd();
        return new RowReader.Event<>(operation, before, after, position, epoch, diff, row);
    }

    private static JsonFormat.Part part(Members property, ConnectSchema schema) {
        return new JsonFormat.Part(property.start(), property.end(), schema);
    }

    private static long position(Members source) {
        LogPosition position = new LogPosition();
        while (source.next()) {
            for (int field = 0; field < POSITION_NAMES.length; field++) {
                if (source.is(POSITION_NAMES[field])) {
                    position.add(POSITION_FIELDS[field], source.text());
                }
            }
        }
        return position.get();
    }

    private static long number(Members property, String name) {
        String text = property.text();
        try {
            return (Long) TextForm.parse(text, Type.BIGINT);
        } catch (SqlException e) {
            throw e.within("property \"" + name + "\"");
        }
    }
}
