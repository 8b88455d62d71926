package io.riffle.bench.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.DoubleAdder;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.json.JsonFactory;

/** A plain consumer on two threads that only parses each message with Jackson. It prints its seconds. */
public final class Floor {
    private static final int THREADS = 2;
    private static final JsonFactory JSON = JsonFactory.builder()
            .enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER)
            .build();

    private Floor() {}

    /** Runs the floor in a cold JVM. */
    public static double time(String broker, List<String> topics, long messages)
            throws IOException, InterruptedException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Process process = new ProcessBuilder(
                        java,
                        "-Xms4g",
                        "-Xmx4g",
                        "-XX:+UseParallelGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Floor.class.getName(),
                        broker,
                        String.join(",", topics))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        String[] output = new String(process.getInputStream().readAllBytes(), UTF_8)
                .strip()
                .split("\\s+");
        process.waitFor();
        Rig.check(output[1], messages);
        return Double.parseDouble(output[0]);
    }

    public static void main(String[] arguments) {
        long start = System.nanoTime();
        DoubleAdder sum = new DoubleAdder();
        List<CompletableFuture<Long>> threads = IntStream.range(0, THREADS)
                .mapToObj(thread -> CompletableFuture.supplyAsync(
                        () -> read(arguments[0], arguments[1], thread, sum), work -> new Thread(work).start()))
                .toList();
        long messages = threads.stream().mapToLong(CompletableFuture::join).sum();
        System.out.println((System.nanoTime() - start) / 1e9 + " " + messages + " " + sum);
    }

    private static long read(String broker, String topics, int thread, DoubleAdder sum) {
        Map<String, Object> config =
                Map.of("bootstrap.servers", broker, "auto.offset.reset", "earliest", "max.poll.records", 50_000);
        try (KafkaConsumer<byte[], byte[]> consumer =
                new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            List<TopicPartition> own = Stream.of(topics.split(","))
                    .flatMap(topic -> consumer.partitionsFor(topic).stream())
                    .map(each -> new TopicPartition(each.topic(), each.partition()))
                    .filter(each -> each.partition() % THREADS == thread)
                    .toList();
            consumer.assign(own);
            long total = consumer.endOffsets(own).values().stream()
                    .mapToLong(Long::longValue)
                    .sum();
            for (long read = 0; read < total; ) {
                double numbers = 0;
                for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofSeconds(1))) {
                    numbers += record.value() == null ? 0 : parse(record.value());
                    read++;
                }
                sum.add(numbers);
            }
            return total;
        }
    }

    private static double parse(byte[] message) {
        double numbers = 0;
        try (JsonParser parser = JSON.createParser(ObjectReadContext.empty(), message)) {
            for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
                if (token.isNumeric()) {
                    numbers += token == JsonToken.VALUE_NUMBER_INT
                            ? (double) parser.getLongValue()
                            : parser.getDoubleValue();
                }
            }
        }
        return numbers;
    }
}
