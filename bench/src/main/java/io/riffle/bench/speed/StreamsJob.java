package io.riffle.bench.speed;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Produced;

/**
 * Runs a {@link HandWritten} workload, and prints the seconds from when it runs until its output last grew. Takes the
 * broker, the workload, the output topic and a directory.
 */
public final class StreamsJob {

    private StreamsJob() {}

    public static void main(String[] arguments) throws Exception {
        Workload workload = Workloads.ALL.stream()
                .filter(each -> each.name().equals(arguments[1]))
                .findFirst()
                .orElseThrow();
        String output = arguments[2];
        StreamsBuilder builder = new StreamsBuilder();
        requireNonNull(workload.byHand())
                .build(builder, workload.name())
                .to(output, Produced.with(Serdes.String(), Serdes.String()));
        Properties settings = new Properties();
        settings.putAll(Map.of(
                StreamsConfig.BOOTSTRAP_SERVERS_CONFIG,
                arguments[0],
                StreamsConfig.APPLICATION_ID_CONFIG,
                output,
                StreamsConfig.STATE_DIR_CONFIG,
                arguments[3],
                StreamsConfig.PROCESSING_GUARANTEE_CONFIG,
                StreamsConfig.EXACTLY_ONCE_V2,
                StreamsConfig.NUM_STREAM_THREADS_CONFIG,
                2,
                StreamsConfig.COMMIT_INTERVAL_MS_CONFIG,
                1000,
                StreamsConfig.STATESTORE_CACHE_MAX_BYTES_CONFIG,
                512L << 20,
                "producer.compression.type",
                "lz4",
                "producer.batch.size",
                256 << 10,
                "producer.transaction.timeout.ms",
                60_000));
        KafkaStreams streams = new KafkaStreams(builder.build(), settings);
        streams.start();
        while (streams.state() != KafkaStreams.State.RUNNING) {
            Thread.sleep(5);
        }
        long start = System.nanoTime();
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", arguments[0]))) {
            long end = Output.lastGrowthNanos(
                    admin,
                    output,
                    Duration.ofSeconds(5),
                    written -> consumed(admin, output, workload) >= workload.messages());
            System.out.println((end - start) / 1e9);
        }
        Runtime.getRuntime().halt(0);
    }

    private static long consumed(Admin admin, String group, Workload workload) {
        return admin
                .listConsumerGroupOffsets(group)
                .partitionsToOffsetAndMetadata()
                .toCompletionStage()
                .toCompletableFuture()
                .join()
                .entrySet()
                .stream()
                .filter(offset -> workload.topics().contains(offset.getKey().topic()))
                .mapToLong(offset -> offset.getValue().offset())
                .sum();
    }
}
