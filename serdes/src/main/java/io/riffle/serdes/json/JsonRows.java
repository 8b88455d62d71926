package io.riffle.serdes.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.serdes.row.Meaning;
import io.riffle.serdes.row.RowBuffer;
import io.riffle.serdes.row.RowReader;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.sym.PropertyNameMatcher;

/**
 * Reads JSON messages into columns.
 *
 * <p>{@link FlatJson} takes the simplest objects, and Jackson the rest. Making a parser costs more than reading a small
 * message, so one parser goes on from message to message. It is trusted only while each object ends where its message
 * does. After any surprise that message is read again alone, which gives the verdict, and so no message can affect its
 * neighbours.
 */
final class JsonRows implements RowReader<JsonFormat.Part> {
    private static final int ASSUMED_ALIKE = 16;
    private static final byte[] NULL = "null".getBytes(UTF_8);

    private final JsonFormat format;
    private final RowBuffer rows;
    private final byte[] data;
    private final JsonColumn[] columns;
    private final FlatJson flat;

    /** What the columns have their meanings from, or null if a bare key has given them another. */
    private @Nullable ConnectSchema schema = ConnectSchema.NONE;

    /** After a message that is not flat, this many more are taken to be like it. */
    private int notFlat;

    private @Nullable Span shared;

    /** Where the message starts that the shared parser would read next. */
    private int sharedNext;

    JsonRows(JsonFormat format, RowBuffer rows, byte[] data) {
        this.format = format;
        this.rows = rows;
        this.data = data;
        this.columns = IntStream.range(0, format.selection().width())
                .mapToObj(place -> new JsonColumn(format.selection().converter(place), rows.builder(place)))
                .toArray(JsonColumn[]::new);
        this.flat = new FlatJson(format, columns, data);
    }

    @Override
    public boolean addValue(int from, int to) {
        if (Wrappers.isBare(data, from, to)) {
            addObject(from, to, ConnectSchema.NONE);
            return true;
        }
        JsonFormat.Part value = format.wrappers().unwrap(data, from, to);
        if (isNull(value)) {
            return false;
        }
        if (data[from] == 0 && data[value.from()] != '{') {
            throw SqlState.INVALID_TEXT_REPRESENTATION.error("expected a JSON object; for Avro, use format = 'avro'");
        }
        add(value);
        return true;
    }

    /** A bare value may be JSON or plain text. */
    @Override
    public void addKey(int from, int to) {
        if (Wrappers.isBare(data, from, to)) {
            addObject(from, to, ConnectSchema.NONE);
            return;
        }
        int first = Span.skipSpace(data, from, to);
        if (columns.length == 1 && data[first] != '{' && data[first] != '"' && data[from] != 0) {
            columns[0].readPlain(data, from, to);
            rows.endRow();
            return;
        }
        JsonFormat.Part key = format.wrappers().unwrap(data, from, to);
        if (columns.length > 1 || data[key.from()] == '{') {
            add(key);
        } else if (data[key.from()] == 0) {
            throw SqlState.INVALID_TEXT_REPRESENTATION.error(
                    "the key is not text; for a binary number, use key_format = 'kafka'");
        } else {
            schema = null;
            columns[0].mean(key.schema().meaning());
            readAlone(key.from(), key.to(), this::readBareValue);
            rows.endRow();
        }
    }

    @Override
    public @Nullable Event<JsonFormat.Part> readEvent(int from, int to) {
        JsonFormat.Part event = format.wrappers().unwrap(data, from, to);
        return isNull(event) ? null : JsonEvents.read(data, event);
    }

    @Override
    public void add(JsonFormat.Part row) {
        addObject(row.from(), row.to(), row.schema());
    }

    private boolean isNull(JsonFormat.Part part) {
        return Arrays.equals(data, part.from(), part.to(), NULL, 0, NULL.length);
    }

    private void addObject(int from, int to, ConnectSchema described) {
        if (described != schema) {
            use(described);
        }
        if (!readFlat(from, to) && !readShared(from, to)) {
            close();
            readAlone(from, to, this::readProperties);
        }
        rows.endRow();
    }

    private void use(ConnectSchema described) {
        schema = described;
        for (JsonColumn column : columns) {
            column.mean(Meaning.UNKNOWN);
        }
        described.fields().forEach((name, field) -> {
            int place = format.place(format.matcher().matchName(name));
            if (place >= 0) {
                columns[place].mean(field.meaning());
            }
        });
    }

    private boolean readFlat(int from, int to) {
        if (notFlat > 0) {
            notFlat--;
            return false;
        }
        try {
            if (flat.read(from, to, rows.size())) {
                rows.fillMissing();
                return true;
            }
            notFlat = ASSUMED_ALIKE;
        } catch (SqlException e) {
            // The verdict is Jackson's: the message may be malformed too, or repeat the property.
        }
        rows.takeBack();
        return false;
    }

    private boolean readShared(int from, int to) {
        try {
            Span span = shared;
            if (span == null || from != sharedNext) {
                close();
                span = new Span(data, from, data.length);
                shared = span;
            }
            readProperties(span);
            sharedNext = to + 1;
            return Span.skipSpace(data, span.position(), to) == to;
        } catch (JacksonException | SqlException e) {
            return false;
        }
    }

    private void readAlone(int from, int to, Consumer<Span> reader) {
        rows.takeBack();
        try (Span span = new Span(data, from, to)) {
            reader.accept(span);
            span.expectEnd();
        } catch (JacksonException e) {
            throw Span.malformed(e);
        }
    }

    private void readBareValue(Span span) {
        JsonToken token = span.parser().nextToken();
        if (token != null && token != JsonToken.VALUE_NULL) {
            columns[0].read(span, token, data);
        }
        rows.fillMissing();
    }

    private void readProperties(Span span) {
        JsonParser parser = span.parser();
        span.expectObject();
        PropertyNameMatcher matcher = format.matcher();
        boolean anyColumn = false;
        int eventProperties = 0;
        for (int match = parser.nextNameMatch(matcher);
                match != PropertyNameMatcher.MATCH_END_OBJECT;
                match = parser.nextNameMatch(matcher)) {
            anyColumn |= match >= 0;
            if (!anyColumn && ("op".equals(parser.currentName()) || "after".equals(parser.currentName()))) {
                eventProperties++;
            }
            JsonToken token = parser.nextToken();
            if (token == null) {
                throw SqlState.INVALID_TEXT_REPRESENTATION.error("malformed JSON: the object does not end");
            }
            int place = format.place(match);
            if (place < 0) {
                parser.skipChildren();
            } else {
                JsonColumn column = columns[place];
                if (column.builder().size() > rows.size()) {
                    // The last of repeated properties counts, as in PostgreSQL.
                    column.builder().truncate(rows.size());
                }
                if (token != JsonToken.VALUE_NULL) {
                    column.read(span, token, data);
                }
            }
        }
        if (!anyColumn && eventProperties == 2) {
            throw format.selection().unexpectedEvent();
        }
        rows.fillMissing();
    }

    @Override
    public void close() {
        if (shared != null) {
            shared.close();
            shared = null;
        }
    }
}
