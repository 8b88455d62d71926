package io.riffle.topology.memory;

import static java.util.Objects.requireNonNull;

import io.riffle.kafka.Outgoing;
import io.riffle.kafka.Partition;
import io.riffle.serdes.Messages;
import io.riffle.state.Entries;
import io.riffle.state.Store;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A task's entries on the heap, restored from its changelog. */
final class MemoryStore implements Store {
    private final NavigableMap<byte[], byte[]> committed = new TreeMap<>(Arrays::compareUnsigned);
    private final NavigableMap<byte[], byte @Nullable []> changes = new TreeMap<>(Arrays::compareUnsigned);
    private boolean closed;

    MemoryStore(List<Messages.Plain> changelog) {
        changelog.forEach(message -> changes.put(requireNonNull(message.key()), message.value()));
        commit();
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        return changes.containsKey(key) ? changes.get(key) : committed.get(key);
    }

    @Override
    public void put(byte[] key, byte[] value) {
        changes.put(key, value);
    }

    @Override
    public void delete(byte[] key) {
        changes.put(key, null);
    }

    @Override
    public List<byte[]> keys(byte[] from, int most) {
        SortedSet<byte[]> keys = new TreeSet<>(Arrays::compareUnsigned);
        Stream.of(committed.tailMap(from).keySet(), changes.tailMap(from).keySet())
                .forEach(some -> some.stream()
                        .filter(key -> get(key) != null)
                        .limit(most)
                        .forEach(keys::add));
        return keys.stream().limit(most).toList();
    }

    @Override
    public Entries committed() {
        return key -> closed ? null : committed.get(key);
    }

    List<Outgoing> changes(Partition changelog) {
        return changes.entrySet().stream()
                .map(change -> new Outgoing(changelog, change.getKey(), change.getValue()))
                .toList();
    }

    void commit() {
        changes.forEach((key, value) -> committed.compute(key, (unused, old) -> value));
        changes.clear();
    }

    void close() {
        closed = true;
    }
}
