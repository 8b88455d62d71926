package io.riffle.bench.speed;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.json.JsonFactory;

/** The workloads as a careful user would write them for Kafka Streams. Rows are longs, stored as varints; a double is in quarters. */
final class HandWritten {
    /** Builds a topology from topics whose names start with a workload's, and returns its output. */
    @FunctionalInterface
    interface Job {
        KStream<String, String> build(StreamsBuilder builder, String workload);
    }

    private static final int TOP = 10;
    private static final JsonFactory JSON = JsonFactory.builder()
            .enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER)
            .build();
    private static final Serde<long[]> ROWS = Serdes.serdeFrom(
            (topic, row) -> row == null ? null : write(row), (topic, bytes) -> bytes == null ? null : read(bytes));

    private HandWritten() {}

    static KStream<String, String> sums(StreamsBuilder builder, String workload) {
        return rows(builder, workload + "-t", 5)
                .groupBy((key, row) -> row[0], Grouped.with(Serdes.Long(), ROWS))
                .aggregate(
                        () -> new long[5],
                        (key, row, sum) -> new long[] {
                            sum[0] + 1, sum[1] + row[1], sum[2] + row[2], sum[3] + row[3], sum[4] + row[4]
                        },
                        Materialized.with(Serdes.Long(), ROWS))
                .toStream()
                .map((key, sum) -> KeyValue.pair(
                        "{\"k\":" + key + "}",
                        "{\"k\":" + key + ",\"n\":" + sum[0] + ",\"a\":" + sum[1] + ",\"b\":" + sum[2] + ",\"c\":"
                                + sum[3] + ",\"d\":" + sum[4] / 4.0 + "}"));
    }

    static KStream<String, String> greatest(StreamsBuilder builder, String workload) {
        return rows(builder, workload + "-t", 3)
                .groupBy((key, row) -> row[1], Grouped.with(Serdes.Long(), ROWS))
                .reduce((best, row) -> row[2] > best[2] ? row : best, Materialized.with(Serdes.Long(), ROWS))
                .toStream()
                .map((group, row) -> KeyValue.pair(
                        "{\"g\":" + group + "}", "{\"g\":" + group + ",\"v\":" + row[2] + ",\"id\":" + row[0] + "}"));
    }

    /** Orders are summed by customer first, so that a change of region moves one row. */
    static KStream<String, String> join(StreamsBuilder builder, String workload) {
        KTable<Long, long[]> customers = builder.stream(
                        workload + "-customers", Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()))
                .map((key, value) -> KeyValue.pair(parse(key, 1)[0], parse(value, 2)))
                .toTable(Materialized.with(Serdes.Long(), ROWS));
        return rows(builder, workload + "-orders", 3)
                .groupBy((key, row) -> row[1], Grouped.with(Serdes.Long(), ROWS))
                .aggregate(
                        () -> new long[2],
                        (key, row, sum) -> new long[] {sum[0] + 1, sum[1] + row[2]},
                        Materialized.with(Serdes.Long(), ROWS))
                .join(
                        customers,
                        (sum, customer) -> new long[] {sum[0], sum[1], customer[1]},
                        Materialized.<Long, long[], KeyValueStore<Bytes, byte[]>>as("joined")
                                .withKeySerde(Serdes.Long())
                                .withValueSerde(ROWS))
                .groupBy((customer, row) -> KeyValue.pair(row[2], row), Grouped.with(Serdes.Long(), ROWS))
                .aggregate(
                        () -> new long[2],
                        (region, row, sum) -> new long[] {sum[0] + row[0], sum[1] + row[1]},
                        (region, row, sum) -> new long[] {sum[0] - row[0], sum[1] - row[1]},
                        Materialized.with(Serdes.Long(), ROWS))
                .toStream()
                .map((region, sum) -> KeyValue.pair(
                        "{\"region\":" + region + "}",
                        "{\"region\":" + region + ",\"n\":" + sum[0] + ",\"total\":" + sum[1] + "}"));
    }

    /** The DSL cannot refill a top ten, so this takes the Processor API. */
    static KStream<String, String> leaderboard(StreamsBuilder builder, String workload) {
        builder.addStateStore(Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore("latest"), Serdes.Long(), ROWS)
                .withCachingEnabled());
        builder.addStateStore(Stores.keyValueStoreBuilder(
                Stores.persistentKeyValueStore("ranked"), Serdes.Bytes(), Serdes.ByteArray()));
        return builder.stream(workload + "-t", Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()))
                .process(Latest::new, "latest")
                .repartition(Repartitioned.with(Serdes.Long(), ROWS))
                .process(Ranking::new, "ranked");
    }

    /** Turns upserts into rows of id, score and diff, by group. */
    private static final class Latest extends ContextualProcessor<byte[], byte[], Long, long[]> {
        @Override
        public void process(Record<byte[], byte[]> record) {
            KeyValueStore<Long, long[]> latest = context().getStateStore("latest");
            long id = parse(record.key(), 1)[0];
            long[] row = record.value() == null ? null : parse(record.value(), 3);
            long[] old = latest.get(id);
            latest.put(id, row);
            if (old != null) {
                context().forward(record.withKey(old[1]).withValue(new long[] {id, old[2], -1}));
            }
            if (row != null) {
                context().forward(record.withKey(row[1]).withValue(new long[] {id, row[2], 1}));
            }
        }
    }

    /** Keeps all rows in order in the store, and each group's best on the heap. */
    private static final class Ranking extends ContextualProcessor<Long, long[], String, String> {
        private final Map<Long, List<Bytes>> tops = new HashMap<>();

        @Override
        public void process(Record<Long, long[]> record) {
            KeyValueStore<Bytes, byte[]> ranked = context().getStateStore("ranked");
            long group = record.key();
            Bytes key = key(group, Integer.MAX_VALUE - record.value()[1], record.value()[0]);
            ranked.put(key, record.value()[2] > 0 ? new byte[1] : null);
            List<Bytes> before = tops.getOrDefault(group, List.of());
            if (before.size() == TOP && key.compareTo(before.get(TOP - 1)) > 0) {
                return;
            }
            List<Bytes> after = new ArrayList<>();
            try (KeyValueIterator<Bytes, byte[]> rows = ranked.range(key(group, 0, 0), key(group, Long.MAX_VALUE, 0))) {
                while (after.size() < TOP && rows.hasNext()) {
                    after.add(rows.next().key);
                }
            }
            tops.put(group, after);
            before.stream()
                    .filter(row -> !after.contains(row))
                    .forEach(row ->
                            context().forward(record.withKey(json(row, "}")).withValue(null)));
            after.stream()
                    .filter(row -> !before.contains(row))
                    .forEach(row -> context()
                            .forward(record.withKey(json(row, "}"))
                                    .withValue(json(
                                            row,
                                            ",\"score\":"
                                                    + (Integer.MAX_VALUE
                                                            - ByteBuffer.wrap(row.get())
                                                                    .getLong(8)) + "}"))));
        }

        private static Bytes key(long group, long order, long id) {
            return Bytes.wrap(ByteBuffer.allocate(24)
                    .putLong(group)
                    .putLong(order)
                    .putLong(id)
                    .array());
        }

        private static String json(Bytes row, String rest) {
            ByteBuffer fields = ByteBuffer.wrap(row.get());
            return "{\"g\":" + fields.getLong(0) + ",\"id\":" + fields.getLong(16) + rest;
        }
    }

    private static KStream<byte[], long[]> rows(StreamsBuilder builder, String topic, int width) {
        return builder.stream(topic, Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()))
                .mapValues(value -> parse(value, width));
    }

    private static long[] parse(byte[] message, int width) {
        long[] row = new long[width];
        try (JsonParser parser = JSON.createParser(ObjectReadContext.empty(), message)) {
            int column = 0;
            for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
                if (token.isNumeric()) {
                    row[column++] = token == JsonToken.VALUE_NUMBER_INT
                            ? parser.getLongValue()
                            : Math.round(parser.getDoubleValue() * 4);
                }
            }
        }
        return row;
    }

    private static byte[] write(long[] row) {
        ByteWriter out = new ByteWriter(48).writeLong(row.length);
        for (long value : row) {
            out.writeLong(value);
        }
        return out.toBytes();
    }

    private static long[] read(byte[] bytes) {
        ByteReader in = new ByteReader(bytes);
        long[] row = new long[in.readInt()];
        Arrays.setAll(row, column -> in.readLong());
        return row;
    }
}
