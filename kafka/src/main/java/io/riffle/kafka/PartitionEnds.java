package io.riffle.kafka;

import io.riffle.core.error.SqlException;
import io.riffle.core.time.Deadline;
import io.riffle.core.time.Time;
import io.riffle.kafka.Cluster.Bound;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** Asks a real cluster where partitions start and end, and moves their starts. {@link Cluster} describes the methods. */
final class PartitionEnds {
    private static final int PEEK_MILLIS = 2000;

    private final Contact contact;
    private final Time time;
    private volatile long silentUntilMillis;

    PartitionEnds(Contact contact, Time time) {
        this.contact = contact;
        this.time = time;
    }

    void truncate(Map<Partition, Long> before) {
        Map<TopicPartition, RecordsToDelete> deletions = new HashMap<>();
        before.forEach((partition, offset) -> deletions.put(kafkas(partition), RecordsToDelete.beforeOffset(offset)));
        String topics =
                before.keySet().stream().map(Partition::topic).distinct().collect(Collectors.joining(", "));
        Right.DELETE_TOPIC.using(
                topics,
                () -> onceHeard(() ->
                        Requests.get(contact.admin().deleteRecords(deletions).all())));
    }

    List<Long> offsets(List<Partition> partitions, Bound bound) {
        return onceHeard(() -> offsets(partitions, bound, KafkaCluster.TIMEOUT_MILLIS));
    }

    /** The ends are asked for first, so that a message which comes between the two requests is not passed over. */
    List<Long> offsetsAt(List<Partition> partitions, long timestampMillis) {
        List<Long> ends = offsets(partitions, Bound.END);
        List<Long> found = onceHeard(() -> offsets(
                partitions,
                OffsetSpec.forTimestamp(timestampMillis),
                IsolationLevel.READ_UNCOMMITTED,
                KafkaCluster.TIMEOUT_MILLIS));
        return IntStream.range(0, ends.size())
                .mapToObj(place -> found.get(place) < 0 ? ends.get(place) : found.get(place))
                .toList();
    }

    /** Each request may go to another broker, and that one may not have heard yet of a topic that the last one knew. */
    private <T> T onceHeard(Supplier<T> request) {
        Deadline heard = time.after(Duration.ofMillis(PEEK_MILLIS));
        while (true) {
            try {
                return request.get();
            } catch (SqlException e) {
                if (!(e.getCause() instanceof UnknownTopicOrPartitionException) || heard.hasPassed()) {
                    throw e;
                }
                time.sleep(20);
            }
        }
    }

    /** After a silence it does not ask again for a while. */
    Optional<List<Long>> peek(List<Partition> partitions, Bound bound) {
        if (time.millis() < silentUntilMillis) {
            return Optional.empty();
        }
        try {
            return Optional.of(offsets(partitions, bound, PEEK_MILLIS));
        } catch (SqlException e) {
            if (e.getCause() instanceof TimeoutException) {
                silentUntilMillis = time.millis() + PEEK_MILLIS;
            }
            return Optional.empty();
        }
    }

    private List<Long> offsets(List<Partition> partitions, Bound bound, int timeoutMillis) {
        return offsets(
                partitions,
                bound == Bound.START ? OffsetSpec.earliest() : OffsetSpec.latest(),
                bound == Bound.STABLE ? IsolationLevel.READ_COMMITTED : IsolationLevel.READ_UNCOMMITTED,
                timeoutMillis);
    }

    private List<Long> offsets(
            List<Partition> partitions, OffsetSpec spec, IsolationLevel isolation, int timeoutMillis) {
        ListOffsetsOptions options = new ListOffsetsOptions(isolation).timeoutMs(timeoutMillis);
        ListOffsetsResult result = contact.admin()
                .listOffsets(
                        partitions.stream()
                                .distinct()
                                .collect(Collectors.toMap(PartitionEnds::kafkas, partition -> spec)),
                        options);
        List<Long> offsets = new ArrayList<>();
        for (Partition partition : partitions) {
            try {
                offsets.add(Right.DESCRIBE_TOPIC
                        .using(partition.topic(), () -> Requests.get(result.partitionResult(kafkas(partition))))
                        .offset());
            } catch (SqlException e) {
                throw e.within("cannot read the offsets of topic \"" + partition.topic() + "\"");
            }
        }
        return offsets;
    }

    private static TopicPartition kafkas(Partition partition) {
        return new TopicPartition(partition.topic(), partition.index());
    }
}
