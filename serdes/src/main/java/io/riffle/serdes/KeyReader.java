package io.riffle.serdes;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Conventions;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import io.riffle.serdes.json.ExtendedJson;
import io.riffle.serdes.json.JsonFormat;
import io.riffle.serdes.registry.Framing;
import io.riffle.serdes.row.Converter;
import io.riffle.serdes.row.Meaning;
import io.riffle.serdes.row.Payloads;
import io.riffle.serdes.row.RowBuffer;
import io.riffle.serdes.row.RowReader;
import io.riffle.serdes.row.Selection;
import io.riffle.serdes.row.Utf8;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads the keys of messages. Beside values with a schema they are often plain text, so a key that names none is read as JSON. */
final class KeyReader {
    private static final String ADVICE =
            "if the value has the primary key and the message key is something else, use key_format = 'none'";

    private static final byte[] DOCUMENT_ID = "{\"_id\":".getBytes(UTF_8);

    private final Selection selection;
    private final Reading.Format format;
    private final JsonFormat json;
    private final RowReader.Format<?> declared;
    private final StructKeys structs;
    private final Formats formats;

    /** Reads the property {@code id}, in which Debezium has the {@code _id} of a document. */
    private final @Nullable KeyReader documentIds;

    /** The places in the key that the topic's name fills. */
    private final List<Integer> topicPlaces;

    KeyReader(Table table, Formats formats) {
        List<Integer> key = table.placement().key();
        Predicate<Integer> isTopic = column -> table.reading()
                .metadata()
                .containsKey(table.fields().get(column).name());
        this.formats = formats;
        topicPlaces = key.stream().filter(isTopic).map(key::indexOf).toList();
        selection =
                Selection.ofKeys(table, key.stream().filter(isTopic.negate()).toList());
        documentIds = selection.width() == 1 && selection.field(0).name().equals("_id") && table.isUpserted()
                ? new KeyReader(
                        new Table(
                                        table.name(),
                                        List.of(new Field("id", Type.TEXT)),
                                        List.of(0),
                                        List.of(0),
                                        Table.Envelope.UPSERT,
                                        table.topic(),
                                        1)
                                .withReading(table.reading().forColumns(Map.of(), Conventions.NONE)),
                        formats)
                : null;
        format = table.reading().keyFormat();
        json = new JsonFormat(selection);
        declared = format == Reading.Format.JSON || format == Reading.Format.KAFKA || format == Reading.Format.NONE
                ? json
                : formats.of(format, selection);
        structs = new StructKeys(selection);
    }

    Read read(Messages messages) {
        byte[] data = messages.data();
        Payloads keys = messages.keys();
        Read ids = documentIds == null ? null : documentIds.read(messages);
        RowBuffer rows = new RowBuffer(selection, messages.size());
        boolean[] absent = new boolean[messages.size()];
        @Nullable SqlException[] errors = new SqlException[messages.size()];
        boolean whole = true;
        try (RowReader<?> jsonKeys = json.open(rows, keys);
                RowReader<?> ownKeys = declared == json ? jsonKeys : declared.open(rows, keys)) {
            for (int message = 0; message < absent.length; message++) {
                int from = messages.keyStart(message);
                int to = messages.keyEnd(message);

                try {
                    if (to < 0 || format == Reading.Format.NONE) {
                        absent[message] = true;
                        whole = false;
                        rows.addNulls();
                    } else if (ids != null && ids.errors()[message] == null && isNoBareValue(keys, message)) {
                        addDocumentId(((BytesColumn) ids.rows().column(0)).text(message), rows);
                    } else if (format != Reading.Format.RAW && StructKeys.isOne(data, from, to)) {
                        structs.add(data, from, to, rows);
                    } else if (format == Reading.Format.KAFKA) {
                        addPrimitive(ByteBuffer.wrap(data, from, to - from), rows);
                    } else {
                        (formats.isInKeyFormat(keys, message) ? ownKeys : jsonKeys).addKey(message);
                    }
                } catch (SqlException e) {
                    errors[message] = e.within("bad key");
                    whole = false;
                    rows.addNulls();
                }
            }
        }
        List<Column> columns = new ArrayList<>(rows.build().columns());
        topicPlaces.forEach(place -> columns.add(place, MetadataColumns.topics(messages)));
        return new Read(messages, Batch.inserts(columns, absent.length), absent, errors, whole, Map.of());
    }

    /** A bare value fills a key of one column whatever that is called. */
    private boolean isNoBareValue(Payloads keys, int message) {
        return format != Reading.Format.RAW
                && (keys.data()[keys.start(message)] == '{'
                        || StructKeys.isOne(keys.data(), keys.start(message), keys.end(message))
                        || Framing.idOf(keys, message) != null);
    }

    private void addDocumentId(String id, RowBuffer rows) {
        ByteWriter key = new ByteWriter(64).writeRaw(DOCUMENT_ID, 0, DOCUMENT_ID.length);
        byte[] plain = ExtendedJson.idToPlain(id);
        try (RowReader<?> reader = json.open(
                rows,
                Payloads.of(key.writeRaw(plain, 0, plain.length).writeByte('}').toBytes()))) {
            reader.addKey(0);
        }
    }

    /** The failure for a message of a table with a primary key whose own key is missing or cannot be read. */
    SqlException noKey(Read keys, int message) {
        SqlException error = Objects.requireNonNullElseGet(
                keys.errors()[message],
                () -> SqlState.NOT_NULL_VIOLATION.error(
                        "bad key: the message has no key, which an upsert table needs"));
        return error.state().error("%s; %s", error.detail(), ADVICE);
    }

    /** Takes both as {@link #describe} gives them. */
    SqlException mismatch(String inKey, String inValue) {
        return SqlState.DATA_EXCEPTION.error(
                "bad key: the message key has %s, but its value has %s; %s", inKey, inValue, ADVICE);
    }

    /** A primary key that has no nulls, as in {@code (id)=(7)}. */
    static String describe(Table table, Batch keys, int row) {
        StringJoiner names = new StringJoiner(", ", "(", ")");
        StringJoiner values = new StringJoiner(", ", "(", ")");
        for (int place = 0; place < table.key().size(); place++) {
            Field field = table.fields().get(table.key().get(place));
            Kind kind = field.type().kind();
            names.add(field.name());
            values.add(Values.truncate(TextForm.format(Values.getNonNull(keys.column(place), kind, row), kind), 100));
        }
        return names + "=" + values;
    }

    private void addPrimitive(ByteBuffer key, RowBuffer rows) {
        Converter column = selection.converter(0);
        try {
            Values.append(rows.builder(0), primitive(key, column));
        } catch (SqlException e) {
            throw column.named(e);
        }
        rows.endRow();
    }

    /** As the serializers of {@code org.apache.kafka.common.serialization} write a value. */
    private static Object primitive(ByteBuffer key, Converter column) {
        Kind kind = column.type().kind();
        int length = key.remaining();
        if (kind.isInteger() && (length == Short.BYTES || length == Integer.BYTES || length == Long.BYTES)) {
            long value = length == Long.BYTES ? key.getLong() : length == Integer.BYTES ? key.getInt() : key.getShort();
            return column.fromValue(Values.checkRange(value, kind), kind);
        }
        if (kind.isFloat() && (length == Float.BYTES || length == Double.BYTES)) {
            return length == Float.BYTES
                    ? column.fromValue((double) key.getFloat(), Kind.REAL)
                    : column.fromValue(key.getDouble(), Kind.DOUBLE);
        }
        if (kind.isInteger() || kind.isFloat()) {
            throw SqlState.INVALID_BINARY_REPRESENTATION.error("%s bytes are no binary %s", length, column.type());
        }
        return kind == Kind.BYTEA
                ? Arrays.copyOfRange(key.array(), key.position(), key.limit())
                : column.fromText(Utf8.decode(key.array(), key.position(), key.limit()), Meaning.of(kind));
    }
}
