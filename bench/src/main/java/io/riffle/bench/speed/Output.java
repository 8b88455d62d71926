package io.riffle.bench.speed;

import java.time.Duration;
import java.util.Map;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;

/** Watches a topic, for an engine that does not say when it has written all. */
final class Output {
    private Output() {}

    /** When the committed messages last grew, once they have been still for a while and their count passes a test. */
    static long lastGrowthNanos(Admin admin, String topic, Duration still, LongPredicate isAll)
            throws InterruptedException {
        long grewAt = System.nanoTime();
        for (long written = 0;
                System.nanoTime() - grewAt < still.toNanos() || !isAll.test(written);
                Thread.sleep(100)) {
            long now = committed(admin, topic);
            grewAt = now == written ? grewAt : System.nanoTime();
            written = now;
        }
        return grewAt;
    }

    private static long committed(Admin admin, String topic) {
        Map<TopicPartition, OffsetSpec> ends = IntStream.range(0, Speed.PARTITIONS)
                .mapToObj(partition -> new TopicPartition(topic, partition))
                .collect(Collectors.toMap(each -> each, each -> OffsetSpec.latest()));
        return admin
                .listOffsets(ends, new ListOffsetsOptions(IsolationLevel.READ_COMMITTED))
                .all()
                .toCompletionStage()
                .toCompletableFuture()
                .join()
                .values()
                .stream()
                .mapToLong(end -> end.offset())
                .sum();
    }
}
