package io.riffle.state;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.riffle.core.batch.Batch;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Decoded chunks, bounds and filters, for all arrangements of the process, within one budget. */
public final class ChunkCache {
    private static final int ENTRY_OVERHEAD_BYTES = 512;

    /** The owner keeps apart stores, and also lives of one store: an aborted transaction's run ids are used again. */
    record Key(long owner, int arrangement, long run, EntryKey.Part part, int index) {}

    private final AtomicLong owners = new AtomicLong();
    private final Cache<Key, List<Batch>> cache;

    public ChunkCache(long maxBytes) {
        cache = Caffeine.newBuilder()
                .executor(Runnable::run)
                .maximumWeight(maxBytes)
                .weigher(ChunkCache::weigh)
                .build();
    }

    private static int weigh(Key key, List<Batch> batches) {
        long bytes = 0;
        for (Batch batch : batches) {
            bytes += batch.bytes() + ENTRY_OVERHEAD_BYTES;
        }
        return (int) Math.min(bytes, Integer.MAX_VALUE);
    }

    long newOwner() {
        return owners.incrementAndGet();
    }

    @Nullable
    List<Batch> get(Key key) {
        return cache.getIfPresent(key);
    }

    void put(Key key, List<Batch> batches) {
        cache.put(key, batches);
    }

    void remove(Key key) {
        cache.invalidate(key);
    }
}
