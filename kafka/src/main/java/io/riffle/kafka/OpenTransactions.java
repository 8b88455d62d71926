package io.riffle.kafka;

import io.riffle.core.error.SqlException;
import io.riffle.core.time.Time;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeProducersOptions;
import org.apache.kafka.clients.admin.ListTransactionsOptions;
import org.apache.kafka.clients.admin.ProducerState;
import org.apache.kafka.common.TopicPartition;

/** Finds out whose transaction holds up the readers of a partition. */
final class OpenTransactions {
    /** A busy producer nearly always has a transaction open, so a younger one is no news. */
    private static final long NOTABLE_MILLIS = 1000;

    private static final int TIMEOUT_MILLIS = 2000;

    private record Sighting(long offset, long atMillis) {}

    private final Time time;
    private final Map<Partition, Sighting> sightings = new ConcurrentHashMap<>();

    OpenTransactions(Time time) {
        this.time = time;
    }

    /** The partition has no transaction open. */
    void forget(Partition partition) {
        sightings.remove(partition);
    }

    /** Nothing if the partition's oldest transaction is young or has ended, or if Kafka does not say. */
    Optional<String> describe(Contact contact, Partition partition) {
        TopicPartition asked = new TopicPartition(partition.topic(), partition.index());
        try {
            Admin admin = contact.admin();
            return Requests.get(admin.describeProducers(
                                    List.of(asked), new DescribeProducersOptions().timeoutMs(TIMEOUT_MILLIS))
                            .partitionResult(asked))
                    .activeProducers()
                    .stream()
                    .filter(producer -> producer.currentTransactionStartOffset().isPresent())
                    .min(Comparator.comparingLong(OpenTransactions::start))
                    .filter(producer -> isNotable(partition, producer))
                    .map(producer -> "it waits for %s, open since offset %s of %s"
                            .formatted(name(admin, producer), start(producer), partition));
        } catch (SqlException e) {
            return Optional.empty();
        }
    }

    private static long start(ProducerState producer) {
        return producer.currentTransactionStartOffset().orElseThrow();
    }

    /** Kafka tells a reader only when the transaction last wrote, and that by the producer's clock. */
    private boolean isNotable(Partition partition, ProducerState producer) {
        Sighting first = sightings.merge(
                partition,
                new Sighting(start(producer), time.millis()),
                (old, now) -> old.offset() == now.offset() ? old : now);
        return Math.max(time.millis() - first.atMillis(), time.wallMillis() - producer.lastTimestamp())
                >= NOTABLE_MILLIS;
    }

    /** Kafka lists only the transactional ids that the account may describe. */
    private static String name(Admin admin, ProducerState producer) {
        ListTransactionsOptions options = new ListTransactionsOptions()
                .filterProducerIds(List.of(producer.producerId()))
                .timeoutMs(TIMEOUT_MILLIS);
        return Requests.attempt(admin.listTransactions(options).all(), Exception.class)
                .flatMap(listed -> listed.stream().findFirst())
                .map(found -> "transaction \"" + found.transactionalId() + "\"")
                .orElse("a transaction of producer " + producer.producerId());
    }
}
