package io.riffle.core.plan;

import java.util.List;
import java.util.Map;

/**
 * How the messages of a user's topic are read.
 *
 * @param schemas the Avro records that the registry had for the rows when the table was created or gained a column, in
 *     that order. The first that has a column gives its aliases, and its default for messages that lack it
 * @param metadata the columns that come from the message itself, by name
 * @param allowsTruncated whether a view may read a keyed topic that has lost its beginning
 */
public record Reading(
        Format format,
        Format keyFormat,
        List<String> schemas,
        Conventions conventions,
        Map<String, Metadata> metadata,
        LatestBy latestBy,
        Start start,
        boolean allowsTruncated) {
    public static final Reading JSON = new Reading(
            Format.JSON, Format.JSON, List.of(), Conventions.NONE, Map.of(), LatestBy.OFFSET, Start.EARLIEST, false);

    /** How a key or a value is written. */
    public enum Format {
        JSON,
        AVRO,
        /** For keys: one value, as Kafka's own serializers write it. */
        KAFKA,
        /** For keys: they are not read, and the value has the primary key. */
        NONE
    }

    /** What Kafka knows of a message. */
    public enum Metadata {
        TIMESTAMP,
        PARTITION,
        OFFSET
    }

    /** Which of a key's messages stands. */
    public enum LatestBy {
        /** The last in the key's partition. A plan has this only where a key is known to keep to one. */
        OFFSET,
        /** The one with the latest timestamp, in whatever partition. */
        TIMESTAMP,
        /** Of the last in each partition, the one with the latest timestamp. It is what plans make of {@link #OFFSET} elsewhere. */
        OFFSET_THEN_TIMESTAMP;

        /** How many columns of a decoded message say where and when it was written. */
        public int stampWidth() {
            return switch (this) {
                case OFFSET -> 0;
                case TIMESTAMP -> 4;
                case OFFSET_THEN_TIMESTAMP -> 5;
            };
        }
    }

    public Reading withLatestBy(LatestBy changed) {
        return new Reading(format, keyFormat, schemas, conventions, metadata, changed, start, allowsTruncated);
    }

    public Reading withAllowsTruncated(boolean changed) {
        return new Reading(format, keyFormat, schemas, conventions, metadata, latestBy, start, changed);
    }

    /**
     * Where a table begins.
     *
     * @param offsets its first offset in each partition; a partition that has none counts from its earliest
     * @param topicId Kafka's id of the topic that the offsets are of
     */
    public record Start(List<Long> offsets, String topicId) {
        public static final Start EARLIEST = new Start(List.of(), "");

        public long offset(int partition) {
            return partition < offsets.size() ? offsets.get(partition) : 0;
        }
    }
}
