package io.riffle.core.plan;

import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Something that a plan reads.
 *
 * @param key the primary key's columns, or none
 * @param required the columns that may not be null
 * @param topic where the rows are; for {@link Envelope#STORED}, the id of the view that holds them
 * @param placement what the user says of how their producers place messages
 */
public record Table(
        String name,
        List<Field> fields,
        List<Integer> key,
        List<Integer> required,
        Envelope envelope,
        String topic,
        int partitions,
        Placement placement,
        Reading reading,
        Timing timing,
        Past past) {
    /** The property with which Debezium's flattening marks a delete. An upsert table obeys it, unless it is a column. */
    public static final String DELETED_MARK = "__deleted";

    /** The columns that {@link #stamped} adds: a message's timestamp and its offset. */
    public static final List<Field> STAMPS =
            List.of(new Field("?written?", Type.of(Kind.TIMESTAMPTZ)), new Field("?offset?", Type.BIGINT));

    /** The column that {@link #keyedByRow} adds. */
    private static final Field ROW_DIGEST = new Field("?row?", Type.of(Kind.BYTEA));

    /** A table of format version 1 has no timing and no past. */
    public Table {
        timing = Objects.requireNonNullElse(timing, Timing.NONE);
        past = Objects.requireNonNullElse(past, Past.NONE);
    }

    public Table(
            String name,
            List<Field> fields,
            List<Integer> key,
            List<Integer> required,
            Envelope envelope,
            String topic,
            int partitions) {
        this(
                name,
                fields,
                key,
                required,
                envelope,
                topic,
                partitions,
                new Placement(key, Partitioner.UNKNOWN, KeyLayout.ANY),
                Reading.JSON,
                Timing.NONE,
                Past.NONE);
    }

    /**
     * How a message of a user's topic gets its partition.
     *
     * @param key the columns that the message key holds, or none
     */
    public record Placement(List<Integer> key, Partitioner partitioner, KeyLayout layout) {}

    /**
     * What a table remembers of its earlier definitions.
     *
     * @param firstName the name that stored state knows it by, or empty if that is its own
     * @param fieldNames by a column's name, what messages call it, where that differs
     * @param conversions for one of Riffle's own tables, how each layout of its rows became the next
     */
    public record Past(String firstName, Map<String, String> fieldNames, List<Conversion> conversions) {
        public static final Past NONE = new Past("", Map.of(), List.of());
    }

    /** The function from a key's bytes to its partition. */
    public enum Partitioner {
        UNKNOWN,
        /** That of Kafka's Java client. */
        MURMUR2,
        /** That of librdkafka. */
        CRC32
    }

    /** How a key is written. Two topics place equal values alike only if they write them alike, byte for byte. */
    public enum KeyLayout {
        /** In any way that can be read. */
        ANY,
        /** The text of the one value, with no quotes. */
        BARE,
        /** A JSON object with the columns in their order, and no spaces. */
        OBJECT
    }

    /** What a message means. */
    public enum Envelope {
        /** A new row. */
        APPEND,
        /** The new row of its key, or with no value the end of that row. */
        UPSERT,
        /** A change event of Debezium's, which is taken as an upsert. */
        DEBEZIUM,
        /** A row and how many copies of it come or go. */
        DIFF,
        /** A batch of diffs, in a table of Riffle's own. */
        BATCHES,
        /** No topic: the rows are imported from an arrangement. */
        STORED
    }

    public Table withPartitions(int count) {
        return new Table(name, fields, key, required, envelope, topic, count, placement, reading, timing, past);
    }

    public Table withPlacement(Placement newPlacement) {
        return new Table(name, fields, key, required, envelope, topic, partitions, newPlacement, reading, timing, past);
    }

    public Table withReading(Reading newReading) {
        return new Table(name, fields, key, required, envelope, topic, partitions, placement, newReading, timing, past);
    }

    public Table withTiming(Timing newTiming) {
        return new Table(name, fields, key, required, envelope, topic, partitions, placement, reading, newTiming, past);
    }

    public Table withPast(Past newPast) {
        return new Table(name, fields, key, required, envelope, topic, partitions, placement, reading, timing, newPast);
    }

    public Table withTopic(String newTopic, int count) {
        return new Table(name, fields, key, required, envelope, newTopic, count, placement, reading, timing, past);
    }

    public Table withName(String newName) {
        Past kept = new Past(stateName(), past.fieldNames(), past.conversions());
        return new Table(newName, fields, key, required, envelope, topic, partitions, placement, reading, timing, kept);
    }

    /** The name under which its watermark is stored. Renaming the table does not change it. */
    public String stateName() {
        return past.firstName().isEmpty() ? name : past.firstName();
    }

    /** What messages call a column. */
    public String fieldName(int column) {
        String own = fields.get(column).name();
        return past.fieldNames().getOrDefault(own, own);
    }

    /** Whether a column is found in messages by its {@link #fieldName}. A key's always is, even if it has a path in the value. */
    public boolean isFoundByName(int column) {
        String own = fields.get(column).name();
        return envelope != Envelope.BATCHES
                && !reading.metadata().containsKey(own)
                && (!reading.paths().containsKey(own) || placement.key().contains(column));
    }

    /** This table with other names for some columns, which go on reading what they did. */
    public Table withColumnNames(UnaryOperator<String> rename) {
        Map<String, String> inMessages = new TreeMap<>();
        for (int column = 0; column < fields.size(); column++) {
            String now = rename.apply(fields.get(column).name());
            if (isFoundByName(column) && !now.equals(fieldName(column))) {
                inMessages.put(now, fieldName(column));
            }
        }
        return new Table(
                name,
                fields.stream()
                        .map(field -> new Field(rename.apply(field.name()), field.type()))
                        .toList(),
                key,
                required,
                envelope,
                topic,
                partitions,
                placement,
                reading.withColumnNames(rename),
                timing,
                new Past(past.firstName(), inMessages, past.conversions()));
    }

    /** This table with the names that its columns have in messages. */
    public Table asInMessages() {
        return past.fieldNames().isEmpty()
                ? this
                : withColumnNames(column -> past.fieldNames().getOrDefault(column, column));
    }

    /** Whether it advances only by whole statements, or by whole transactions of its source. */
    public boolean isTransactional() {
        return envelope == Envelope.BATCHES || !timing.markers().equals(Timing.Markers.NONE);
    }

    /** This table with one more column, which may be null. */
    public Table withColumn(Field column) {
        List<Field> all = Stream.concat(fields.stream(), Stream.of(column)).toList();
        return new Table(name, all, key, required, envelope, topic, partitions, placement, reading, timing, past);
    }

    /** This table with the {@link #STAMPS} as its last columns. */
    public Table stamped() {
        Map<String, Reading.Metadata> metadata = new TreeMap<>(reading.metadata());
        metadata.put(STAMPS.get(0).name(), Reading.Metadata.TIMESTAMP);
        metadata.put(STAMPS.get(1).name(), Reading.Metadata.OFFSET);
        return withColumn(STAMPS.get(0)).withColumn(STAMPS.get(1)).withReading(reading.withMetadata(metadata));
    }

    /** Whether a column is one that only plans have. */
    static boolean isAdded(Field column) {
        return STAMPS.contains(column) || column.equals(ROW_DIGEST);
    }

    public boolean hasWatermark() {
        return timing.eventTime() != null;
    }

    /** Whether a message replaces the row of its key. */
    public boolean isUpserted() {
        return envelope == Envelope.UPSERT || (envelope == Envelope.DEBEZIUM && !key.isEmpty());
    }

    /** A table of change events with no primary key, as plans read it: its key is a digest of all its columns. */
    public Table keyedByRow() {
        List<Integer> digest = List.of(fields.size());
        return new Table(
                name,
                withColumn(ROW_DIGEST).fields(),
                digest,
                required,
                envelope,
                topic,
                partitions,
                placement,
                reading,
                timing,
                past);
    }

    public boolean isKeyedByRow() {
        return envelope == Envelope.DEBEZIUM && placement.key().isEmpty() && !key.isEmpty();
    }

    /** The columns that a value's own fields fill, and that no path or metadata does. */
    public List<Integer> plainColumns() {
        return IntStream.range(0, fields.size())
                .filter(column -> !reading.metadata()
                                .containsKey(fields.get(column).name())
                        && !reading.paths().containsKey(fields.get(column).name()))
                .boxed()
                .toList();
    }

    /** Whether the messages of one row may lie in several partitions, so that a {@link Node.Resolve} must meet them all. */
    public boolean isResolvedAfterExchange() {
        return envelope == Envelope.DIFF || reading.latestBy() != Reading.LatestBy.OFFSET;
    }

    public boolean isLatestByTimestamp() {
        return reading.latestBy() == Reading.LatestBy.TIMESTAMP;
    }

    /** Whether all messages of a key are sure to lie in one partition, since each is checked for it. A topic of one may gain others. */
    public boolean keysStayInPlace() {
        return envelope == Envelope.BATCHES || placement.partitioner() != Partitioner.UNKNOWN;
    }

    /** The columns that decide a row's partition, or none if that is not known. */
    public List<Integer> partitionKey() {
        return envelope == Envelope.BATCHES && key.isEmpty()
                ? IntStream.range(0, fields.size()).boxed().toList()
                : placement.key();
    }
}
