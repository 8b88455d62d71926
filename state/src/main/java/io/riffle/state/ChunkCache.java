package io.riffle.state;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Policy;
import io.riffle.core.batch.Batch;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Decoded chunks, bounds and filters, for all arrangements of the process, within one budget. */
public final class ChunkCache {
    private static final int ENTRY_OVERHEAD_BYTES = 512;

    /** Odd, since a probe misses a filter and a chunk by turns, and both should get in. */
    private static final int MISSES_TO_AN_ENTRY = 61;

    /** Nothing tells the cache of a view that was dropped, or of a run that another instance has merged. */
    private static final Duration LIFE = Duration.ofMinutes(10);

    /** The owner keeps apart stores, and also lives of one store: an aborted transaction's run ids are used again. */
    record Key(long owner, int arrangement, long run, EntryKey.Part part, int index) {}

    private final AtomicLong owners = new AtomicLong();
    private final AtomicLong refused = new AtomicLong();
    private final long maxBytes;
    private final Policy.Eviction<Key, List<Batch>> eviction;
    private final Cache<Key, List<Batch>> cache;

    public ChunkCache(long maxBytes) {
        this.cache = Caffeine.newBuilder()
                .executor(Runnable::run)
                .expireAfterAccess(LIFE)
                .maximumWeight(maxBytes)
                .weigher(ChunkCache::weigh)
                .build();
        this.eviction = cache.policy().eviction().orElseThrow();
        this.maxBytes = maxBytes;
    }

    /**
     * Whether an entry that a few keys have missed should be decoded and kept. Once the cache is full that would mostly push out one
     * which is as likely to be wanted, so only every so many are. One that is missed often still gets in soon.
     */
    boolean wantsAnother() {
        return eviction.weightedSize().orElseThrow() < maxBytes - maxBytes / 8
                || refused.incrementAndGet() % MISSES_TO_AN_ENTRY == 0;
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
