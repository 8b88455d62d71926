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
    private record Key(long owner, int arrangement, long run, EntryKey.Part part, int index) {
        /** One object, since a look-up pays for each that it must fetch from memory. */
        Key(long owner, EntryKey entry) {
            this(owner, entry.arrangement(), entry.run(), entry.part(), entry.index());
        }
    }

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
    List<Batch> get(long owner, EntryKey entry) {
        return cache.getIfPresent(new Key(owner, entry));
    }

    void put(long owner, EntryKey entry, List<Batch> batches) {
        cache.put(new Key(owner, entry), batches);
    }

    void remove(long owner, EntryKey entry) {
        cache.invalidate(new Key(owner, entry));
    }
}
