package io.riffle.state.streams;

import io.riffle.state.Entries;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.state.ReadOnlyKeyValueStore;
import org.jspecify.annotations.Nullable;

/**
 * What other threads read of a store, from its opening until it closes. After that all entries are gone to them.
 *
 * <p>Streams does not keep its view for readers from a RocksDB that closes, or that has closed and been opened again. A read of one would
 * end the process.
 */
final class CommittedEntries implements Entries {
    private final ReadWriteLock lock = new ReentrantReadWriteLock();
    private @Nullable ReadOnlyKeyValueStore<Bytes, byte[]> view;

    CommittedEntries(ReadOnlyKeyValueStore<Bytes, byte[]> view) {
        this.view = view;
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        lock.readLock().lock();
        try {
            return view == null ? null : view.get(Bytes.wrap(key));
        } finally {
            lock.readLock().unlock();
        }
    }

    /** Waits for the reads that have begun. */
    void close() {
        lock.writeLock().lock();
        view = null;
        lock.writeLock().unlock();
    }
}
