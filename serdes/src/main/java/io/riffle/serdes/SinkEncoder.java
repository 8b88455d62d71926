package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.serdes.avro.AvroMessages;
import io.riffle.serdes.avro.AvroRecord;
import io.riffle.serdes.json.ConnectMessages;
import io.riffle.serdes.json.JsonMessages;
import io.riffle.serdes.protobuf.ProtobufMessages;
import io.riffle.serdes.protobuf.ProtobufRow;
import io.riffle.serdes.registry.Registrar;
import io.riffle.serdes.row.Dialect;
import io.riffle.serdes.row.Marker;
import io.riffle.serdes.row.MessageWriter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns the rows of a view into the messages of a sink's topic. Not for use by several threads. */
public final class SinkEncoder {
    /** In {@link #change}, for the side that has no row. */
    public static final int NO_ROW = MessageWriter.NO_ROW;

    private final MessageWriter keys;
    private final MessageWriter values;

    /** The columns of the key, by their places, that would lose digits in it. */
    private final Map<Integer, Field> roundedKeys;

    private SinkEncoder(MessageWriter keys, MessageWriter values, Map<Integer, Field> roundedKeys) {
        this.roundedKeys = roundedKeys;
        this.keys = keys;
        this.values = values;
    }

    /**
     * An encoder for batches that start with the given fields. Schemas are registered here.
     *
     * @param key the places of the key's columns
     * @param options the sink's, of which {@code format}, {@code key_format}, {@code dialect}, {@code transaction_topic} and {@code envelope} count; the last is {@code
     *     diff} if it is not given. Only the methods of that envelope may be called
     */
    public static SinkEncoder of(
            String topic, List<Field> fields, List<Integer> key, Map<String, String> options, Registrar registry) {
        Table.Envelope envelope =
                Table.Envelope.valueOf(options.getOrDefault("envelope", "diff").toUpperCase(Locale.ROOT));
        List<Integer> all = IntStream.range(0, fields.size()).boxed().toList();
        Dialect dialect = dialect(options);
        Side values = new Side(
                "Row", topic + "-value", format(options), all, envelope, options.containsKey("transaction_topic"));
        Map<Integer, Field> rounded = new TreeMap<>();
        for (int column : key) {
            Kind kind = fields.get(column).type().kind();
            if (dialect == Dialect.CONNECT
                    && !keyFormat(options).equals("protobuf")
                    && (kind.isTimestamp() || kind == Kind.TIME)) {
                rounded.put(column, fields.get(column));
            }
        }
        MessageWriter valueWriter = values.writer(fields, dialect, registry);
        return new SinkEncoder(keys(topic, fields, key, options, registry), valueWriter, rounded);
    }

    static MessageWriter keys(
            String topic, List<Field> fields, List<Integer> key, Map<String, String> options, Registrar registry) {
        return new Side("Key", topic + "-key", keyFormat(options), key, Table.Envelope.APPEND, false)
                .writer(fields, dialect(options), registry);
    }

    static String format(Map<String, String> options) {
        return options.getOrDefault("format", "json");
    }

    private static String keyFormat(Map<String, String> options) {
        return options.getOrDefault("key_format", format(options));
    }

    static Dialect dialect(Map<String, String> options) {
        return Dialect.valueOf(options.getOrDefault("dialect", "plain").toUpperCase(Locale.ROOT));
    }

    /** The keys or the values. */
    private record Side(
            String name,
            String subject,
            String format,
            List<Integer> columns,
            Table.Envelope envelope,
            boolean hasTransactions) {
        MessageWriter writer(List<Field> fields, Dialect dialect, Registrar registry) {
            return switch (format) {
                case "avro" ->
                    new AvroMessages(
                            new AvroRecord(name, fields, columns, dialect),
                            envelope,
                            hasTransactions,
                            subject,
                            registry);
                case "protobuf" ->
                    new ProtobufMessages(
                            new ProtobufRow(name, fields, columns, dialect),
                            envelope,
                            hasTransactions,
                            subject,
                            registry);
                case "json" ->
                    dialect == Dialect.CONNECT
                            ? new ConnectMessages(name, fields, columns, envelope, hasTransactions)
                            : new JsonMessages(fields, columns, envelope);
                default -> throw new IllegalArgumentException("no sink writes " + format);
            };
        }
    }

    /** The key's columns, as an object or a record. */
    public byte[] key(Batch rows, int row) {
        byte[] key = keys.row(rows, row);
        if (!roundedKeys.isEmpty()) {
            roundedKeys.forEach((column, field) -> checkExact((LongColumn) rows.column(column), row, field));
        }
        return key;
    }

    /** Two keys that differ by less than a millisecond would else overwrite each other. */
    private static void checkExact(LongColumn times, int row, Field field) {
        if (!times.isNull(row) && times.get(row) % 1000 != 0) {
            throw SqlState.DATA_EXCEPTION.error(
                    "column \"%s\" of the key is %s, and Connect's times have only milliseconds; round it in the view",
                    field.name(), TextForm.format(times.get(row), field.type().kind()));
        }
    }

    /** The value of an {@code upsert} message. */
    public byte[] row(Batch rows, int row) {
        return values.row(rows, row);
    }

    /** The value of a {@code diff} message. */
    public byte[] diff(long epoch, long diff, Batch rows, int row) {
        return values.diff(epoch, diff, rows, row);
    }

    /** The value that ends an epoch in each partition of a {@code diff} topic. */
    public byte[] progress(long epoch, int partitions) {
        return values.progress(epoch, partitions);
    }

    /** The value of a {@code debezium} message. It has a place if the sink has a {@code transaction_topic}. */
    public byte[] change(long epoch, Batch rows, int beforeRow, int afterRow, Marker.@Nullable Place place) {
        return values.change(
                epoch, beforeRow == NO_ROW ? 'c' : afterRow == NO_ROW ? 'd' : 'u', rows, beforeRow, afterRow, place);
    }
}
