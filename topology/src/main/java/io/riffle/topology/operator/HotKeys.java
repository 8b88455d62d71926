package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Hashing;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Finds the keys that most of an operator's rows have, from a sample that thins out as rows come. It is the Space-Saving algorithm, and
 * tells only the part of a count that is certain, so it names no key that is not hot. The counts halve every few minutes, so that a key
 * shows soon after it has become hot.
 */
final class HotKeys {
    private static final int COUNTERS = 16;
    private static final int SAMPLES = 512;
    private static final int MAX_STRIDE = 4096;
    private static final int MAX_KEY_BYTES = 512;
    private static final long HALF_LIFE_NANOS = TimeUnit.MINUTES.toNanos(5);

    private final int width;
    private final long[] hashes = new long[COUNTERS];
    private final long[] counts = new long[COUNTERS];
    private final long[] certain = new long[COUNTERS];

    /** A key is copied only once it has been met a second time. */
    private final @Nullable Batch[] keys = new Batch[COUNTERS];

    private final SplittableRandom random = new SplittableRandom(1);
    private long total;
    private long rows;
    private int stride = 1;
    private int skip;
    private long halvedAtNanos = System.nanoTime();
    private Figures.@Nullable Sample sample;

    HotKeys(int width) {
        this.width = width;
    }

    void watch(Batch batch) {
        int size = batch.size();
        rows += size;
        if (skip < size) {
            age();
            int[] picked = new int[Math.min(size, SAMPLES)];
            // The stride is random, since rows may come in a pattern.
            stride = (int) Math.max(Math.max(1, 2L * size / SAMPLES), Math.min(MAX_STRIDE, total / SAMPLES));
            int count = 0;
            for (; skip < size && count < picked.length; skip += 1 + random.nextInt(2 * stride - 1)) {
                picked[count++] = skip;
            }
            Batch found = batch.prefix(width).gather(picked, count);
            long[] hashed = Hashing.ofRows(found.columns(), count);
            for (int row = 0; row < count; row++) {
                count(hashed[row], found, row);
            }
            sample = null;
        }
        skip = Math.max(0, skip - size);
    }

    private void count(long hash, Batch found, int row) {
        total += stride;
        int least = 0;
        for (int place = 0; place < COUNTERS; place++) {
            if (hashes[place] == hash && counts[place] > 0) {
                counts[place] += stride;
                certain[place] += stride;
                if (keys[place] == null) {
                    Batch key = found.row(row);
                    keys[place] = key.lengths()[0] > MAX_KEY_BYTES ? key.prefix(0) : key;
                }
                return;
            }
            least = counts[place] < counts[least] ? place : least;
        }
        hashes[least] = hash;
        counts[least] += stride;
        certain[least] = stride;
        keys[least] = null;
    }

    private void age() {
        long lives = (System.nanoTime() - halvedAtNanos) / HALF_LIFE_NANOS;
        if (lives > 0) {
            int shift = (int) Math.min(lives, Long.SIZE - 1);
            halvedAtNanos += lives * HALF_LIFE_NANOS;
            total >>= shift;
            Arrays.setAll(counts, place -> counts[place] >> shift);
            Arrays.setAll(certain, place -> certain[place] >> shift);
        }
    }

    Figures.Sample sample() {
        Figures.Sample known = sample;
        if (known == null) {
            List<Figures.HotKey> hot = new ArrayList<>();
            for (int place = 0; place < COUNTERS; place++) {
                Batch key = keys[place];
                if (key != null && total > 0 && certain[place] >= total * Figures.LEAST_SHARE) {
                    hot.add(new Figures.HotKey(hashes[place], key, Math.round((double) rows * certain[place] / total)));
                }
            }
            known = new Figures.Sample(rows, hot);
            sample = known;
        }
        return known;
    }
}
