package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.serdes.avro.AvroMessages;
import io.riffle.serdes.avro.AvroRecord;
import io.riffle.serdes.json.JsonMessages;
import io.riffle.serdes.registry.Registry;
import io.riffle.serdes.row.MessageWriter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;

/** Turns the rows of a view into the messages of a sink's topic. Not for use by several threads. */
public final class SinkEncoder {
    /** In {@link #change}, for the side that has no row. */
    public static final int NO_ROW = MessageWriter.NO_ROW;

    private final MessageWriter keys;
    private final MessageWriter values;

    private SinkEncoder(MessageWriter keys, MessageWriter values) {
        this.keys = keys;
        this.values = values;
    }

    /**
     * An encoder for batches that start with the given fields. Avro's schemas are registered here.
     *
     * @param key the places of the key's columns
     * @param options the sink's, of which {@code format}, {@code key_format} and {@code envelope} count; that is {@code
     *     diff} if it is not given. Only the methods of that envelope may be called
     */
    public static SinkEncoder of(
            String topic, List<Field> fields, List<Integer> key, Map<String, String> options, Registry registry) {
        Table.Envelope envelope =
                Table.Envelope.valueOf(options.getOrDefault("envelope", "diff").toUpperCase(Locale.ROOT));
        String format = options.getOrDefault("format", "json");
        List<Integer> all = IntStream.range(0, fields.size()).boxed().toList();
        MessageWriter values = format.equalsIgnoreCase("avro")
                ? new AvroMessages(new AvroRecord("Row", fields, all), envelope, topic + "-value", registry)
                : new JsonMessages(fields, all, envelope);
        MessageWriter keys = options.getOrDefault("key_format", format).equalsIgnoreCase("avro")
                ? new AvroMessages(new AvroRecord("Key", fields, key), Table.Envelope.APPEND, topic + "-key", registry)
                : new JsonMessages(fields, key, envelope);
        return new SinkEncoder(keys, values);
    }

    /** The key's columns, as an object or a record. */
    public byte[] key(Batch rows, int row) {
        return keys.row(rows, row);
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

    /** The value of a {@code debezium} message. */
    public byte[] change(long epoch, Batch rows, int beforeRow, int afterRow) {
        return values.change(
                epoch, beforeRow == NO_ROW ? 'c' : afterRow == NO_ROW ? 'd' : 'u', rows, beforeRow, afterRow);
    }
}
