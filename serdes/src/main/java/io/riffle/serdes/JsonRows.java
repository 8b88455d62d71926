package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Values;
import java.util.Arrays;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.sym.PropertyNameMatcher;

/**
 * Reads JSON messages into columns.
 *
 * <p>{@link FlatJson} takes the simplest messages, and Jackson the rest. Making a parser costs more than reading a small message, so one parser goes on from message to message. It is
 * trusted only while each object ends where its message does. After any surprise that message is read again alone,
 * which gives the verdict, and so no message can affect its neighbours.
 */
final class JsonRows implements AutoCloseable {
    private static final int ASSUMED_ALIKE = 16;
    private static final byte[] BYTE_ORDER_MARK = {(byte) 0xEF, (byte) 0xBB, (byte) 0xBF};

    private final JsonFields fields;
    private final byte[] data;
    private final JsonColumn[] columns;
    private final FlatJson flat;
    private int size;
    /** After a message that is not flat, this many more are taken to be like it. */
    private int notFlat;

    private @Nullable JsonParser shared;
    private int sharedStart;
    /** Where the message starts that the shared parser would read next. */
    private int sharedNext;

    JsonRows(JsonFields fields, byte[] data, int capacity) {
        this.fields = fields;
        this.data = data;
        this.columns = fields.fields().stream()
                .map(field -> new JsonColumn(field, capacity))
                .toArray(JsonColumn[]::new);
        this.flat = new FlatJson(fields, columns, data);
    }

    /** Adds the row of a JSON object, or throws and adds nothing. */
    void readObject(int from, int to) {
        if (!readFlat(from, to) && !readShared(from, to)) {
            close();
            readAlone(from, to, this::readProperties);
        }
        size++;
    }

    /** As {@link #readObject}. A key of one column may also be its bare value, as JSON or as plain text. */
    void readKey(int from, int to) {
        int first = skipSpace(from, to);
        if (columns.length > 1 || (first < to && data[first] == '{')) {
            readObject(from, to);
            return;
        }
        if (first < to && data[first] == '"') {
            readAlone(from, to, (parser, start) -> columns[0].read(parser, parser.nextToken(), data, start));
        } else {
            columns[0].readPlain(data, from, to);
        }
        size++;
    }

    void addNulls() {
        for (JsonColumn column : columns) {
            column.builder().appendNull();
        }
        size++;
    }

    Batch build() {
        return Batch.inserts(
                Arrays.stream(columns).map(column -> column.builder().build()).toList(), size);
    }

    private boolean readFlat(int from, int to) {
        if (notFlat > 0) {
            notFlat--;
            return false;
        }
        try {
            if (flat.read(from, to, size)) {
                fillMissing();
                return true;
            }
            notFlat = ASSUMED_ALIKE;
        } catch (SqlException e) {
            // The verdict is Jackson's: the message may be malformed too, or repeat the property.
        }
        takeBackRow();
        return false;
    }

    private boolean readShared(int from, int to) {
        try {
            JsonParser parser = shared;
            if (parser == null || from != sharedNext) {
                close();
                parser = JsonFields.FACTORY.createParser(ObjectReadContext.empty(), data, from, data.length - from);
                shared = parser;
                sharedStart = from;
            }
            readProperties(parser, sharedStart);
            int end = sharedStart + (int) parser.currentLocation().getByteOffset();
            sharedNext = to + 1;
            return skipSpace(end, to) == to;
        } catch (JacksonException | SqlException e) {
            return false;
        }
    }

    private void readAlone(int from, int to, ObjIntConsumer<JsonParser> reader) {
        takeBackRow();
        int marked = Math.min(to, from + BYTE_ORDER_MARK.length);
        int start = Arrays.equals(data, from, marked, BYTE_ORDER_MARK, 0, BYTE_ORDER_MARK.length) ? marked : from;
        try (JsonParser parser = JsonFields.FACTORY.createParser(ObjectReadContext.empty(), data, start, to - start)) {
            reader.accept(parser, start);
            if (parser.nextToken() != null) {
                throw SqlState.INVALID_TEXT_REPRESENTATION.error("malformed JSON: there is more after the first value");
            }
        } catch (JacksonException e) {
            takeBackRow();
            throw SqlState.INVALID_TEXT_REPRESENTATION.error("malformed JSON: %s", cause(e));
        } catch (SqlException e) {
            takeBackRow();
            throw e;
        }
    }

    private static String cause(JacksonException e) {
        return Values.truncate(
                e.getOriginalMessage().replaceFirst(" \\((start marker|for \\w+ starting) at .*", ""), 300);
    }

    private void readProperties(JsonParser parser, int parserStart) {
        if (parser.nextToken() != JsonToken.START_OBJECT) {
            throw SqlState.INVALID_TEXT_REPRESENTATION.error("expected a JSON object");
        }
        PropertyNameMatcher matcher = fields.matcher();
        for (int match = parser.nextNameMatch(matcher);
                match != PropertyNameMatcher.MATCH_END_OBJECT;
                match = parser.nextNameMatch(matcher)) {
            JsonToken token = parser.nextToken();
            if (token == null) {
                throw SqlState.INVALID_TEXT_REPRESENTATION.error("malformed JSON: the object does not end");
            }
            int place = fields.place(match);
            if (place < 0) {
                parser.skipChildren();
            } else {
                JsonColumn column = columns[place];
                if (column.builder().size() > size) {
                    // The last of repeated properties counts, as in PostgreSQL.
                    column.builder().truncate(size);
                }
                if (token != JsonToken.VALUE_NULL) {
                    column.read(parser, token, data, parserStart);
                }
            }
        }
        fillMissing();
    }

    private void fillMissing() {
        for (int place = 0; place < columns.length; place++) {
            if (columns[place].builder().size() == size) {
                if (fields.isRequired(place)) {
                    throw SqlState.NOT_NULL_VIOLATION.error(
                            "column \"%s\" is missing or null",
                            fields.fields().get(place).name());
                }
                columns[place].builder().appendNull();
            }
        }
    }

    private void takeBackRow() {
        for (JsonColumn column : columns) {
            column.builder().truncate(size);
        }
    }

    private int skipSpace(int from, int to) {
        int at = from;
        while (at < to && (data[at] == ' ' || data[at] == '\n' || data[at] == '\r' || data[at] == '\t')) {
            at++;
        }
        return at;
    }

    @Override
    public void close() {
        if (shared != null) {
            shared.close();
            shared = null;
        }
    }
}
