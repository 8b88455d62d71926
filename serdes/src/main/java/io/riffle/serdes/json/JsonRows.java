package io.riffle.serdes.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.serdes.row.Payloads;
import io.riffle.serdes.row.RowBuffer;
import io.riffle.serdes.row.RowReader;
import io.riffle.serdes.row.Selection;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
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
    private final Payloads payloads;
    private final byte[] data;
    private final JsonColumn[] columns;
    private final Claims claims;
    private final JsonPaths paths;
    private final FlatJson flat;

    /** What the columns have their meanings from, or null if a bare key has given them another. */
    private @Nullable ConnectSchema schema = ConnectSchema.NONE;

    /** After a message that is not flat, this many more are taken to be like it. */
    private int notFlat;

    private @Nullable Span shared;

    /** Where the message starts that the shared parser would read next. */
    private int sharedNext;

    JsonRows(JsonFormat format, RowBuffer rows, Payloads payloads) {
        this.format = format;
        this.rows = rows;
        this.payloads = payloads;
        this.data = payloads.data();
        this.columns = IntStream.range(0, format.selection().width())
                .mapToObj(place -> new JsonColumn(format.selection(), rows, place))
                .toArray(JsonColumn[]::new);
        this.claims = new Claims(format.selection().names(), rows, columns.length);
        this.paths = new JsonPaths(format.paths(), data);
        this.flat = new FlatJson(format, columns, claims, paths, data);
    }

    @Override
    public boolean addValue(int message) {
        int from = payloads.start(message);
        int to = payloads.end(message);
        if (Wrappers.isBare(data, from, to)) {
            addObject(from, to, ConnectSchema.NONE);
            return true;
        }
        JsonFormat.Part value = format.wrappers().unwrap(data, from, to);
        if (isNull(value)) {
            return false;
        }
        ConnectSchema described = value.schema().describing(data[value.from()]);
        if (data[value.from()] == '{') {
            addObject(value.from(), value.to(), described);
        } else {
            addSingle(new JsonFormat.Part(value.from(), value.to(), described), data[from] == 0);
        }
        return true;
    }

    /** Takes a value that is no object. */
    private void addSingle(JsonFormat.Part value, boolean isFramed) {
        Selection selection = format.selection();
        OptionalInt column = selection.loneColumn();
        if (JsonScanner.skipValue(data, value.from(), value.to()) != value.to()) {
            throw SqlState.INVALID_TEXT_REPRESENTATION.error(
                    "expected a JSON object; %s",
                    isFramed
                            ? "for Avro or Protobuf, use format = 'avro' or 'protobuf'"
                            : "for other text or bytes, use format = 'csv' or 'raw'");
        }
        if (format.records().isArrayOfRecords(data, value) || (column.isEmpty() && !selection.takesAnyValue())) {
            throw SqlState.INVALID_TEXT_REPRESENTATION.error("expected a JSON object");
        }
        rows.takeBack();
        int place = column.isPresent() ? selection.placeOf(column.getAsInt()) : -1;
        if (place >= 0) {
            schema = null;
            readPart(value, place);
        }
        endRow(value);
    }

    /** A bare value may be JSON or plain text. */
    @Override
    public void addKey(int message) {
        int from = payloads.start(message);
        int to = payloads.end(message);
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
            readPart(key, 0);
            endRow(key);
        }
    }

    @Override
    public @Nullable Event<JsonFormat.Part> readEvent(int message) {
        JsonFormat.Part event = format.wrappers().unwrap(data, payloads.start(message), payloads.end(message));
        return isNull(event) ? null : JsonEvents.read(data, event);
    }

    @Override
    public void add(JsonFormat.Part row) {
        addObject(row.from(), row.to(), row.schema());
    }

    @Override
    public @Nullable String document(JsonFormat.Part row) {
        return data[row.from()] == '"' ? Span.string(data, row.from(), row.to()) : null;
    }

    private boolean isNull(JsonFormat.Part part) {
        return Arrays.equals(data, part.from(), part.to(), NULL, 0, NULL.length);
    }

    private void addObject(int from, int to, ConnectSchema described) {
        if (described != schema) {
            use(described);
        }
        JsonFormat.Part value = new JsonFormat.Part(from, to, described);
        paths.begin(value);
        if (readFlat(from, to)) {
            endRow();
            return;
        }
        if (!readShared(from, to)) {
            close();
            claimColumns(from, to);
            readAlone(from, to, this::readProperties);
        }
        endRow(value);
    }

    /** Fills the columns that paths lead to within a well-formed value, and then those that are left. */
    private void endRow(JsonFormat.Part value) {
        paths.search(value);
        endRow();
    }

    private void endRow() {
        for (int path = 0; path < paths.size(); path++) {
            JsonFormat.Part part = paths.found(path);
            if (part != null) {
                readPart(part, format.selection().nested().get(path).place());
            }
        }
        rows.fillMissing();
        rows.endRow();
    }

    private void readPart(JsonFormat.Part part, int place) {
        JsonColumn column = columns[place];
        column.mean(part.schema());
        try {
            if (part.to() > part.from() && flat.readValue(part.from(), part.to(), column) == part.to()) {
                return;
            }
        } catch (SqlException e) {
            // The verdict is Jackson's, as for a property.
        }
        rows.takeBack(place);
        try (Span span = new Span(data, part.from(), part.to())) {
            JsonToken token = span.parser().nextToken();
            if (token != null && token != JsonToken.VALUE_NULL) {
                column.read(span, token, data);
            }
            span.expectEnd();
        } catch (JacksonException e) {
            throw Span.malformed(e);
        }
    }

    private void use(ConnectSchema described) {
        schema = described;
        for (JsonColumn column : columns) {
            column.mean(ConnectSchema.NONE);
        }
        List<JsonFormat.Property> properties = closestFirst(described.fields().keySet());
        for (int each = properties.size() - 1; each >= 0; each--) {
            JsonFormat.Property property = properties.get(each);
            columns[property.place()].mean(described.field(property.match().name()));
        }
    }

    /** The properties among some names that belong to the selection's columns. */
    private List<JsonFormat.Property> closestFirst(Collection<String> names) {
        return names.stream()
                .flatMap(name -> Stream.ofNullable(format.property(name)))
                .filter(property -> property.place() >= 0)
                .sorted(Comparator.comparing(property -> property.match().likeness()))
                .toList();
    }

    /** Settles which property fills each column before any is read, so that a value that loses cannot fail the message. */
    private void claimColumns(int from, int to) {
        List<String> names = new ArrayList<>();
        readAlone(from, to, span -> {
            JsonParser parser = span.parser();
            span.expectObject();
            for (String name = parser.nextName(); name != null; name = parser.nextName()) {
                names.add(name);
                parser.nextToken();
                parser.skipChildren();
            }
        });
        claims.beginObject();
        closestFirst(names).forEach(claims::admits);
    }

    private boolean readFlat(int from, int to) {
        if (notFlat > 0) {
            notFlat--;
            return false;
        }
        try {
            if (flat.read(from, to)) {
                return true;
            }
            notFlat = ASSUMED_ALIKE;
        } catch (SqlException e) {
            // The verdict is Jackson's: the message may be malformed too, or have another property for the column.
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
            claims.beginObject();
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

    private void readProperties(Span span) {
        JsonParser parser = span.parser();
        span.expectObject();
        PropertyNameMatcher matcher = format.matcher();
        boolean anyColumn = false;
        int eventProperties = 0;
        for (int match = parser.nextNameMatch(matcher);
                match != PropertyNameMatcher.MATCH_END_OBJECT;
                match = parser.nextNameMatch(matcher)) {
            JsonFormat.Property property = format.property(parser, match);
            anyColumn |= property != null;
            if (!anyColumn && ("op".equals(parser.currentName()) || "after".equals(parser.currentName()))) {
                eventProperties++;
            }
            JsonToken token = parser.nextToken();
            if (token == null) {
                throw SqlState.INVALID_TEXT_REPRESENTATION.error("malformed JSON: the object does not end");
            }
            if (property == null || property.place() < 0 || !claims.admits(property)) {
                parser.skipChildren();
            } else if (token != JsonToken.VALUE_NULL) {
                columns[property.place()].read(span, token, data);
            }
        }
        if (!anyColumn
                && eventProperties == 2
                && format.selection().table().reading().paths().isEmpty()) {
            throw format.selection().unexpectedEvent();
        }
    }

    @Override
    public void close() {
        if (shared != null) {
            shared.close();
            shared = null;
        }
    }
}
