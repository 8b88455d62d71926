package io.riffle.kafka.memory;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.time.Job;
import io.riffle.core.time.Time;
import io.riffle.core.time.Timeline;
import io.riffle.kafka.Block;
import io.riffle.kafka.Partition;
import io.riffle.kafka.TopicReader;
import io.riffle.serdes.Messages;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads a {@link MemoryBroker}'s partitions in any order, and in blocks of any size. */
final class MemoryReader implements TopicReader {
    private final MemoryBroker broker;
    private final Timeline.Process process;
    private final Hazards hazards;
    private final Receiver receiver;
    private final Map<Partition, Long> positions = new LinkedHashMap<>();
    private final Job job;
    private final Runnable stopListening;

    MemoryReader(String name, MemoryBroker broker, Timeline.Process process, Hazards hazards, Receiver receiver) {
        this.broker = broker;
        this.process = process;
        this.hazards = hazards;
        this.receiver = receiver;
        this.job = process.job(name, Job.Kind.QUICK, this::fetch);
        this.stopListening = broker.listen(partition -> {
            if (positions.containsKey(partition)) {
                job.wake();
            }
        });
    }

    @Override
    public void read(Partition partition, long from) {
        positions.put(partition, from);
        job.wake();
    }

    @Override
    public void stop(Partition partition) {
        positions.remove(partition);
    }

    private long fetch() {
        List<Partition> ready =
                positions.keySet().stream().filter(this::hasMore).toList();
        long delay = ready.isEmpty() ? Time.NEVER : hazards.delayMillis();
        if (delay == 0) {
            fetch(ready.get(Math.floorMod(process.randomLong(), ready.size())));
        }
        return delay;
    }

    private boolean hasMore(Partition partition) {
        return broker.describe(partition.topic())
                        .filter(topic -> partition.index() < topic.partitions())
                        .isPresent()
                && broker.end(partition) != requireNonNull(positions.get(partition));
    }

    private void fetch(Partition partition) {
        long from = requireNonNull(positions.get(partition));
        long end = broker.end(partition);
        try {
            if (from < broker.start(partition) || from > end) {
                throw TopicReader.gone(partition, from);
            }
            int most = hazards.fetchSize();
            List<Messages.Plain> messages = broker.read(partition, from, most);
            long to = messages.size() < most ? end : messages.get(most - 1).offset() + 1;
            positions.put(partition, to);
            receiver.take(Block.of(partition, from, to, messages, to == end));
        } catch (SqlException e) {
            positions.remove(partition);
            receiver.fail(partition, from, e);
        }
    }

    @Override
    public void close() {
        job.close();
        stopListening.run();
    }
}
