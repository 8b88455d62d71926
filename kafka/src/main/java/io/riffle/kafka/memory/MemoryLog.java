package io.riffle.kafka.memory;

import io.riffle.serdes.Messages;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A partition in memory. It holds only committed messages: markers and aborted ones are gaps in its offsets. */
final class MemoryLog {
    private final NavigableMap<Long, Messages.Plain> messages = new TreeMap<>();
    private long start;
    private long end;

    long start() {
        return start;
    }

    long end() {
        return end;
    }

    void append(long timestampMillis, byte @Nullable [] key, byte @Nullable [] value) {
        messages.put(end, new Messages.Plain(end, timestampMillis, key, value));
        end++;
    }

    void skip() {
        end++;
    }

    /** Up to some messages from an offset on. */
    List<Messages.Plain> read(long from, int most) {
        return messages.tailMap(from).values().stream().limit(most).toList();
    }

    void truncate(long before) {
        start = Math.max(start, Math.min(before, end));
        messages.headMap(start).clear();
    }

    /** Keeps the last message of each key. */
    void compact() {
        Set<ByteBuffer> seen = new HashSet<>();
        messages.descendingMap()
                .values()
                .removeIf(message -> message.key() != null && !seen.add(ByteBuffer.wrap(message.key())));
    }
}
