package io.riffle.kafka.memory;

import io.riffle.kafka.Outgoing;
import io.riffle.serdes.Labels;
import io.riffle.serdes.Messages;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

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

    void append(Outgoing message, long nowMillis) {
        Labels labels = message.labels();
        messages.put(
                end,
                new Messages.Plain(
                        end, labels.timestampOr(nowMillis), message.key(), message.value(), labels.headers()));
        end++;
    }

    long firstAt(long timestampMillis) {
        return messages.values().stream()
                .filter(message -> message.timestampMillis() >= timestampMillis)
                .mapToLong(Messages.Plain::offset)
                .findFirst()
                .orElse(end);
    }

    void skip() {
        end++;
    }

    /** Up to some messages from an offset on. */
    List<Messages.Plain> read(long from, int most) {
        // A stream would first count all that follow.
        List<Messages.Plain> read = new ArrayList<>();
        Iterator<Messages.Plain> rest = messages.tailMap(from).values().iterator();
        while (read.size() < most && rest.hasNext()) {
            read.add(rest.next());
        }
        return read;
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
