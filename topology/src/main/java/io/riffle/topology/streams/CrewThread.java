package io.riffle.topology.streams;

import io.riffle.state.Store;
import io.riffle.topology.epoch.Letter;
import io.riffle.topology.pool.Crew;
import io.riffle.topology.pool.Task;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * Runs the tasks of one stream thread as a {@link Crew}, since Streams commits them together.
 *
 * <p>Each poll is folded: its envelopes wait here, and every task gets one empty record. Streams then visits all tasks before it thinks of a
 * commit. The first visit makes the crew's call, and each writes its own task's part. Streams fences a zombie through its offset commit, and so only if it
 * has consumed a record: this way no task works without having done so.
 */
final class CrewThread {
    private final Crew crew;
    private final Map<Integer, Crew.Delivery> waiting = new HashMap<>();

    /** For each task, how many of its records Streams has yet to visit it for. */
    private final Map<Integer, Integer> visits = new HashMap<>();

    private boolean isUrgent;

    CrewThread(Crew crew) {
        this.crew = crew;
    }

    Crew crew() {
        return crew;
    }

    Task open(int index, Store store) {
        visits.remove(index);
        return crew.join(index, store);
    }

    void close(Task task) {
        waiting.remove(task.index());
        visits.remove(task.index());
        crew.leave(task);
    }

    long dueAtMillis(Set<TopicPartition> runnable) {
        return crew.dueAtMillis(runnable.stream()
                .map(TopicPartition::partition)
                .filter(crew.tasks()::containsKey)
                .collect(Collectors.toSet()));
    }

    /**
     * Streams commits the offset of the next record that it has queued, so a task's record carries that of its first envelope. A
     * poll that passes only markers counts too, which keeps a task's own offset level with its group's.
     */
    ConsumerRecords<byte[], byte[]> fold(ConsumerRecords<byte[], byte[]> records, Set<TopicPartition> runnable) {
        if (!records.nextOffsets().keySet().containsAll(records.partitions())) {
            throw new IllegalStateException("a poll has records without their next offset");
        }
        Map<TopicPartition, OffsetAndMetadata> nextOffsets = new HashMap<>(records.nextOffsets());
        nextOffsets.forEach((partition, next) -> {
            Crew.Delivery earlier = waiting.get(partition.partition());
            SortedMap<Long, List<Letter>> envelopes = earlier == null ? new TreeMap<>() : earlier.envelopes();
            records.records(partition)
                    .forEach(record -> envelopes.put(record.offset(), Letter.unpack(record.value(), 0)));
            waiting.put(partition.partition(), new Crew.Delivery(envelopes, next.offset()));
        });
        SortedMap<Integer, Task> tasks = crew.tasks();
        for (TopicPartition partition : runnable) {
            Task task = tasks.get(partition.partition());
            if (task != null) {
                nextOffsets.putIfAbsent(partition, new OffsetAndMetadata(task.exchangeOffset()));
            }
        }
        Map<TopicPartition, List<ConsumerRecord<byte[], byte[]>>> folds = new HashMap<>();
        nextOffsets.forEach((partition, next) -> {
            List<ConsumerRecord<byte[], byte[]>> share = records.records(partition);
            long first = share.isEmpty() ? next.offset() : share.get(0).offset();
            folds.put(
                    partition,
                    List.of(new ConsumerRecord<>(partition.topic(), partition.partition(), first, null, null)));
            visits.merge(partition.partition(), 1, Integer::sum);
        });
        return new ConsumerRecords<>(folds, nextOffsets);
    }

    /** Streams has come to a task with its record. Returns whether the transaction should end now. */
    boolean visit(Task task, Consumer<Crew.Envelope> send) {
        visits.putIfAbsent(task.index(), 1);
        if (crew.isWritten()) {
            SortedMap<Integer, Crew.Delivery> deliveries = new TreeMap<>();
            crew.tasks().forEach((index, each) -> {
                if (visits.containsKey(index)) {
                    Crew.Delivery delivery = waiting.remove(index);
                    deliveries.put(
                            index,
                            delivery != null ? delivery : new Crew.Delivery(new TreeMap<>(), each.exchangeOffset()));
                }
            });
            Crew.Outcome outcome = crew.call(deliveries);
            outcome.envelopes().forEach(send);
            isUrgent = outcome.isUrgent();
        }
        visits.computeIfPresent(task.index(), (index, left) -> left == 1 ? null : left - 1);
        crew.write(task);
        return crew.isWritten() && (isUrgent || !crew.isWhole());
    }
}
