package io.riffle.state.streams;

import static java.util.Objects.requireNonNull;

import io.riffle.state.Entries;
import io.riffle.state.Store;
import io.riffle.state.StoreInParts;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.query.Position;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.Stores;
import org.jspecify.annotations.Nullable;

/**
 * A task's entries, in Streams' RocksDB store. Restore, standbys and fencing stay Streams' work; this adds word of each commit, and a view of
 * the committed entries for readers on other threads.
 *
 * <p>Before Streams 4.4 a store has no transactions, and so can do neither. Readers then see writes early, which does no harm: they ask only
 * for chunks that a commit has published, which never change, and one that is deleted or replaced early has them wait for the next commit.
 */
public final class EntryStore implements StateStore, Store {
    private final KeyValueStore<Bytes, byte[]> inner;
    private final IsolationLevel isolation;
    private final Readers readers;
    private @Nullable CommittedEntries committed;
    private Runnable afterCommit = () -> {};
    private Runnable onClose = () -> {};

    /** Hears of each store that opens, for an active task or a standby, and returns what runs when that closes. */
    @FunctionalInterface
    public interface Readers {
        Runnable offer(int task, Entries committed);
    }

    private EntryStore(KeyValueStore<Bytes, byte[]> inner, IsolationLevel isolation, Readers readers) {
        this.readers = readers;
        this.inner = inner;
        this.isolation = isolation;
    }

    /** Takes what readers can get: committed entries only if Streams' stores have transactions. */
    public static StoreBuilder<EntryStore> builder(String name, IsolationLevel isolation, Readers readers) {
        return new Builder(
                Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore(name), Serdes.Bytes(), Serdes.ByteArray())
                        .withCachingDisabled()
                        .withLoggingEnabled(Map.of()),
                isolation,
                readers);
    }

    /** Sets what runs on the stream thread once a transaction has committed, before any further write. */
    public void afterCommit(Runnable listener) {
        afterCommit = listener;
    }

    @Override
    public List<byte[]> keys(byte[] from, int most) {
        List<byte[]> keys = new ArrayList<>();
        try (KeyValueIterator<Bytes, byte[]> entries = inner.range(Bytes.wrap(from), null)) {
            while (keys.size() < most && entries.hasNext()) {
                keys.add(entries.next().key.get());
            }
        }
        return keys;
    }

    @Override
    public Entries committed() {
        return requireNonNull(committed);
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        return inner.get(Bytes.wrap(key));
    }

    @Override
    public void put(byte[] key, byte[] value) {
        inner.put(Bytes.wrap(key), value);
    }

    /** The store's own delete reads the old value first. */
    @Override
    public void delete(byte[] key) {
        inner.put(Bytes.wrap(key), null);
    }

    @Override
    public void commit(Map<TopicPartition, Long> changelogOffsets) {
        inner.commit(changelogOffsets);
        // Streams also commits with no offsets just before it wipes a store.
        if (hasTransactions() && !changelogOffsets.isEmpty()) {
            afterCommit.run();
        }
    }

    private boolean hasTransactions() {
        return isolation == IsolationLevel.READ_COMMITTED;
    }

    /** What Streams calls in place of {@link #commit} before 4.3. */
    @Override
    @SuppressWarnings("deprecation")
    public void flush() {
        inner.flush();
    }

    @Override
    public String name() {
        return inner.name();
    }

    @Override
    public void init(StateStoreContext context, StateStore root) {
        inner.init(context, root);
        CommittedEntries opened = new CommittedEntries(hasTransactions() ? inner.readOnly(isolation) : inner);
        committed = opened;
        Runnable withdraw = readers.offer(context.taskId().partition(), new StoreInParts(this).committed());
        onClose = () -> {
            withdraw.run();
            opened.close();
        };
    }

    @Override
    public @Nullable Long committedOffset(TopicPartition partition) {
        return inner.committedOffset(partition);
    }

    @Override
    @SuppressWarnings("deprecation")
    public boolean managesOffsets() {
        return inner.managesOffsets();
    }

    @Override
    public long approximateNumUncommittedBytes() {
        return inner.approximateNumUncommittedBytes();
    }

    @Override
    public Position getPosition() {
        return inner.getPosition();
    }

    @Override
    public boolean persistent() {
        return inner.persistent();
    }

    @Override
    public boolean isOpen() {
        return inner.isOpen();
    }

    @Override
    public void close() {
        onClose.run();
        inner.close();
    }

    private record Builder(StoreBuilder<KeyValueStore<Bytes, byte[]>> inner, IsolationLevel isolation, Readers readers)
            implements StoreBuilder<EntryStore> {
        @Override
        public EntryStore build() {
            return new EntryStore(inner.build(), isolation, readers);
        }

        @Override
        public StoreBuilder<EntryStore> withCachingEnabled() {
            throw new UnsupportedOperationException("chunks are written once, so a write cache has nothing to save");
        }

        @Override
        public StoreBuilder<EntryStore> withCachingDisabled() {
            return this;
        }

        @Override
        public StoreBuilder<EntryStore> withLoggingEnabled(Map<String, String> config) {
            return new Builder(inner.withLoggingEnabled(config), isolation, readers);
        }

        @Override
        public StoreBuilder<EntryStore> withLoggingDisabled() {
            throw new UnsupportedOperationException("the changelog is the durable copy of the state");
        }

        @Override
        public Map<String, String> logConfig() {
            return inner.logConfig();
        }

        @Override
        public boolean loggingEnabled() {
            return true;
        }

        @Override
        public String name() {
            return inner.name();
        }
    }
}
