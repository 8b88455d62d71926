package io.riffle.bench.engine;

import io.riffle.app.harness.Topics;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Writes rows with random keys to a topic at a steady rate, on a thread of its own, and remembers when. */
final class Ingest {
    static final int PARTITIONS = 4;
    static final String TOPIC = "writes";
    static final String TABLE = "CREATE TABLE t (p int, k bigint, v int) WITH (topic = 'writes')";

    private final AtomicLongArray sentAtNanos;
    private final CompletableFuture<Void> done;

    /** Message {@code n} goes to partition {@code n % PARTITIONS}, which is also its column {@code p}. */
    Ingest(Topics topics, int perSecond, int seconds, int keys) {
        sentAtNanos = new AtomicLongArray(perSecond * seconds);
        done = CompletableFuture.runAsync(() -> write(topics, perSecond, keys), work -> new Thread(work).start());
    }

    static String row(int partition, long key, int value) {
        return "{\"p\":" + partition + ",\"k\":" + key + ",\"v\":" + value + "}";
    }

    private void write(Topics topics, int perSecond, int keys) {
        SplittableRandom random = new SplittableRandom(5);
        try (KafkaProducer<String, String> producer =
                topics.producer(Map.of("linger.ms", 10, "batch.size", 256 << 10, "compression.type", "lz4"))) {
            producer.partitionsFor(TOPIC);
            long start = System.nanoTime();
            for (int message = 0; message < messages(); message++) {
                // A message counts from when it was due, so a writer that falls behind hides no delay.
                long due = start + message * 1_000_000_000L / perSecond;
                while (System.nanoTime() < due) {
                    LockSupport.parkNanos(1_000_000);
                }
                sentAtNanos.set(message, due);
                int partition = message % PARTITIONS;
                producer.send(new ProducerRecord<>(
                        TOPIC, partition, null, row(partition, random.nextInt(keys), random.nextInt(1000))));
            }
        }
    }

    int messages() {
        return sentAtNanos.length();
    }

    long sentAtNanos(int message) {
        return sentAtNanos.get(message);
    }

    boolean isDone() {
        return done.isDone();
    }

    void await() {
        done.join();
    }
}
