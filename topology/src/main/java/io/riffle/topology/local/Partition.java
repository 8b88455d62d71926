package io.riffle.topology.local;

import io.riffle.serdes.Messages;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A partition of a topic in memory. */
final class Partition {
    private record Entry(long offset, long timestampMillis, byte @Nullable [] key, byte @Nullable [] value) {}

    private static final Messages.Parts<Entry> PARTS = new Messages.Parts<>() {
        @Override
        public long offset(Entry entry) {
            return entry.offset();
        }

        @Override
        public byte @Nullable [] key(Entry entry) {
            return entry.key();
        }

        @Override
        public byte @Nullable [] value(Entry entry) {
            return entry.value();
        }

        @Override
        public long timestampMillis(Entry entry) {
            return entry.timestampMillis();
        }
    };

    private final String topic;
    private final int partition;
    private final Deque<Entry> unread = new ArrayDeque<>();
    private long end;

    Partition(String topic, int partition) {
        this.topic = topic;
        this.partition = partition;
    }

    void append(long timestampMillis, byte @Nullable [] key, byte @Nullable [] value) {
        unread.add(new Entry(end++, timestampMillis, key, value));
    }

    boolean hasUnread() {
        return !unread.isEmpty();
    }

    int partition() {
        return partition;
    }

    Messages poll(int maxMessages) {
        List<Entry> entries = Stream.generate(unread::remove)
                .limit(Math.min(maxMessages, unread.size()))
                .toList();
        return new Messages(topic, partition, Messages.fold(entries, PARTS, end - unread.size()));
    }
}
