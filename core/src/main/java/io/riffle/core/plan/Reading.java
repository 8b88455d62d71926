package io.riffle.core.plan;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.UnaryOperator;

/**
 * How the messages of a user's topic are read.
 *
 * @param schemas the Avro records or Protobuf messages that the registry had for the rows when the table was created or gained a column, in
 *     that order. The first that has a column gives its aliases, and its default for messages that lack it
 * @param metadata the columns that come from the message itself, by name
 * @param allowsTruncated whether a view may read a keyed topic that has lost its beginning
 * @param paths by a column's name, where it lies in the value, or within its metadata
 */
public record Reading(
        Format format,
        Format keyFormat,
        List<String> schemas,
        Conventions conventions,
        Map<String, Metadata> metadata,
        LatestBy latestBy,
        Start start,
        boolean allowsTruncated,
        Map<String, ValuePath> paths,
        Csv csv,
        Unframed unframed) {
    public static final Reading JSON = of(Format.JSON, Start.EARLIEST);

    /** The first release stored none of the last three. */
    public Reading {
        paths = Objects.requireNonNullElse(paths, Map.of());
        csv = Objects.requireNonNullElse(csv, Csv.NONE);
        unframed = Objects.requireNonNullElse(unframed, Unframed.NONE);
    }

    /** With no options but these. */
    public static Reading of(Format format, Start start) {
        return new Reading(
                format,
                format,
                List.of(),
                Conventions.NONE,
                Map.of(),
                LatestBy.OFFSET,
                start,
                false,
                Map.of(),
                Csv.NONE,
                Unframed.NONE);
    }

    /** How a key or a value is written. */
    public enum Format {
        JSON,
        AVRO,
        PROTOBUF,
        CSV,
        /** All the bytes are one value. */
        RAW,
        /** For keys: one value, as Kafka's own serializers write it. */
        KAFKA,
        /** For keys: they are not read, and the value has the primary key. */
        NONE;

        /** Whether its messages cannot be read without a schema. */
        public boolean hasSchemas() {
            return this == AVRO || this == PROTOBUF;
        }
    }

    /**
     * How delimited text is laid out.
     *
     * @param width how many fields a record had when the table was made. It may lack those of columns that were added since
     */
    public record Csv(String delimiter, int width) {
        public static final Csv NONE = new Csv(",", 0);
    }

    /**
     * The types of Protobuf messages that do not name their schema.
     *
     * @param descriptors a {@code FileDescriptorSet} in base64, or empty if a registry has the schemas
     * @param message the type of the values, or empty for the only one there is
     * @param keyMessage the type of the keys, or empty if those are text
     */
    public record Unframed(String descriptors, String message, String keyMessage) {
        public static final Unframed NONE = new Unframed("", "", "");
    }

    /** What a message has beside its row. */
    public enum Metadata {
        TIMESTAMP,
        PARTITION,
        OFFSET,
        TOPIC,
        KEY,
        VALUE,
        /** All of them, or with a path the one of that name. */
        HEADERS,
        /** Of a change event: all of it, or with a path one field. */
        SOURCE,
        /** Of a change event. */
        OP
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
        return new Reading(
                format,
                keyFormat,
                schemas,
                conventions,
                metadata,
                changed,
                start,
                allowsTruncated,
                paths,
                csv,
                unframed);
    }

    public Reading withAllowsTruncated(boolean changed) {
        return new Reading(
                format, keyFormat, schemas, conventions, metadata, latestBy, start, changed, paths, csv, unframed);
    }

    public Reading withUnframed(Unframed changed) {
        return new Reading(
                format,
                keyFormat,
                schemas,
                conventions,
                metadata,
                latestBy,
                start,
                allowsTruncated,
                paths,
                csv,
                changed);
    }

    public Reading withCsv(Csv changed) {
        return new Reading(
                format,
                keyFormat,
                schemas,
                conventions,
                metadata,
                latestBy,
                start,
                allowsTruncated,
                paths,
                changed,
                unframed);
    }

    /** The same formats, for other columns. These have no metadata, and no defaults from a schema. */
    public Reading forColumns(Map<String, ValuePath> theirPaths, Conventions theirConventions) {
        return new Reading(
                format,
                keyFormat,
                List.of(),
                theirConventions,
                Map.of(),
                latestBy,
                start,
                allowsTruncated,
                theirPaths,
                csv,
                unframed);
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

    public Reading withMetadata(Map<String, Metadata> changed) {
        return new Reading(
                format,
                keyFormat,
                schemas,
                conventions,
                changed,
                latestBy,
                start,
                allowsTruncated,
                paths,
                csv,
                unframed);
    }

    Reading withColumnNames(UnaryOperator<String> rename) {
        return new Reading(
                format,
                keyFormat,
                schemas,
                new Conventions(renamed(conventions.units(), rename), conventions.decimals(), conventions.bytes()),
                renamed(metadata, rename),
                latestBy,
                start,
                allowsTruncated,
                renamed(paths, rename),
                csv,
                unframed);
    }

    private static <T> Map<String, T> renamed(Map<String, T> byColumn, UnaryOperator<String> rename) {
        Map<String, T> all = new TreeMap<>();
        byColumn.forEach((column, value) -> all.put(rename.apply(column), value));
        return all;
    }

    public Reading withSchemas(List<String> changed) {
        return new Reading(
                format,
                keyFormat,
                changed,
                conventions,
                metadata,
                latestBy,
                start,
                allowsTruncated,
                paths,
                csv,
                unframed);
    }
}
