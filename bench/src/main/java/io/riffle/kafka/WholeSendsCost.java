package io.riffle.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.time.SystemTime;
import io.riffle.serdes.Labels;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerConfig;

/** The processor time that a sink's writer takes for a message, with {@link WholeSends} or without. It is in this package to choose. */
public final class WholeSendsCost {
    private static final int PARTITIONS = 4;
    private static final int BATCH_BYTES = 256 << 10;
    private static final int COMMITS = 30;
    private static final int MESSAGES_OF_COMMIT = 100_000;

    private final byte[][] keys = texts("{\"k\":%d}");
    private final byte[][] values = texts("{\"k\":%1$d,\"n\":1,\"a\":%2$d,\"b\":%3$d}");

    private static byte[][] texts(String format) {
        return IntStream.range(0, MESSAGES_OF_COMMIT)
                .mapToObj(key -> format.formatted(key, key * 7919 % 1_000_000, key * 2_654_435_761L)
                        .getBytes(UTF_8))
                .toArray(byte[][]::new);
    }

    /** Writes to a new topic, and returns nanoseconds of this process for each message. */
    public double measure(String bootstrapServers, String topic, boolean sendsWhole) {
        Map<String, Object> settings = Map.of(
                ProducerConfig.BOOTSTRAP_SERVERS_CONFIG,
                bootstrapServers,
                ProducerConfig.COMPRESSION_TYPE_CONFIG,
                "lz4");
        try (KafkaCluster cluster = new KafkaCluster(settings, Optional.empty(), new SystemTime())) {
            cluster.createUsersTopic(topic, PARTITIONS, Map.of());
            try (BulkWriter writer = sendsWhole
                    ? BulkWriter.open(cluster, topic, topic)
                    : BulkWriter.untapped(cluster, topic, topic, BATCH_BYTES)) {
                long before = processorNanos();
                for (int commit = 0; commit < COMMITS; commit++) {
                    writer.begin();
                    TopicWriter.Bundle bundle = writer.bundle(PARTITIONS);
                    for (int message = 0; message < MESSAGES_OF_COMMIT; message++) {
                        bundle.add(null, keys[message], values[message], Labels.NONE);
                    }
                    bundle.send();
                    writer.commit();
                }
                return (processorNanos() - before) / (double) (COMMITS * MESSAGES_OF_COMMIT);
            }
        }
    }

    private static long processorNanos() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
    }
}
