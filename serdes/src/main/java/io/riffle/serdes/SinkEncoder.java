package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Field;
import io.riffle.serdes.registry.Registry;
import java.util.List;
import java.util.Map;

/** Turns the rows of a view into the messages of a sink's topic. Not for use by several threads. */
public interface SinkEncoder {
    /** In {@link #change}, for the side that has no row. */
    int NO_ROW = -1;

    /**
     * An encoder for batches that start with the given fields. Avro's schemas are registered here.
     *
     * @param key the places of the key's columns
     * @param options the sink's, of which {@code format}, {@code key_format} and {@code envelope} count. Only the
     *     methods of that envelope may be called
     */
    static SinkEncoder of(
            String topic, List<Field> fields, List<Integer> key, Map<String, String> options, Registry registry) {
        if (options.getOrDefault("format", "json").equals("avro") || "avro".equals(options.get("key_format"))) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error("a sink cannot write Avro");
        }
        return new JsonEncoder(fields, key, "debezium".equals(options.get("envelope")));
    }

    /** The key's columns, as an object or a record. */
    byte[] key(Batch rows, int row);

    /** The value of an {@code upsert} message. */
    byte[] row(Batch rows, int row);

    /** The value of a {@code diff} message. */
    byte[] diff(long epoch, long diff, Batch rows, int row);

    /** The value that ends an epoch in each partition of a {@code diff} topic. */
    byte[] progress(long epoch, int partitions);

    /** The value of a {@code debezium} message. */
    byte[] change(long epoch, Batch rows, int beforeRow, int afterRow);
}
