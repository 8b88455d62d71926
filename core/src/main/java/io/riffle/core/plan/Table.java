package io.riffle.core.plan;

import io.riffle.core.type.Field;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Something that a plan reads.
 *
 * @param key the primary key's columns, or none
 * @param required the columns that may not be null
 * @param topic where the rows are; for {@link Envelope#STORED}, the id of the view that holds them
 */
public record Table(
        String name,
        List<Field> fields,
        List<Integer> key,
        List<Integer> required,
        Envelope envelope,
        String topic,
        int partitions) {

    /** What a message means. */
    public enum Envelope {
        /** A new row. */
        APPEND,
        /** The new row of its key, or with no value the end of that row. */
        UPSERT,
        /** A batch of diffs, in a table of Riffle's own. */
        BATCHES,
        /** No topic: a one-off query reads the rows from an arrangement. */
        STORED
    }

    public Table withPartitions(int count) {
        return new Table(name, fields, key, required, envelope, topic, count);
    }

    /** The columns that place a row of Riffle's own table in a partition. */
    public List<Integer> partitionKey() {
        return key.isEmpty() ? IntStream.range(0, fields.size()).boxed().toList() : key;
    }
}
