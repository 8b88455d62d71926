package io.riffle.topology.local;

import io.riffle.serdes.Messages;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A partition of a topic in memory. */
final class Partition {
    private final String topic;
    private final int partition;
    private final Deque<Messages.Plain> unread = new ArrayDeque<>();
    private long end;

    Partition(String topic, int partition) {
        this.topic = topic;
        this.partition = partition;
    }

    void append(long timestampMillis, byte @Nullable [] key, byte @Nullable [] value) {
        unread.add(new Messages.Plain(end++, timestampMillis, key, value));
    }

    boolean hasUnread() {
        return !unread.isEmpty();
    }

    int partition() {
        return partition;
    }

    Messages poll(int maxMessages) {
        List<Messages.Plain> entries = Stream.generate(unread::remove)
                .limit(Math.min(maxMessages, unread.size()))
                .toList();
        return Messages.of(topic, partition, entries, end - unread.size());
    }
}
