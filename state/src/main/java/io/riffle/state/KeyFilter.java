package io.riffle.state;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Hashing;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;

/**
 * A Bloom filter over the keys of one chunk, at 16 bits a key. All five bits of a key lie in one word, so a probe reads
 * memory once. About one absent key in 250 gets through.
 */
final class KeyFilter {
    private static final int KEYS_PER_WORD = 4;

    private KeyFilter() {}

    static LongColumn of(Batch chunk, int keyWidth) {
        Batch keys = RowOrder.distinctKeys(chunk, keyWidth);
        long[] words = new long[(keys.size() + KEYS_PER_WORD - 1) / KEYS_PER_WORD];
        for (long hash : hashes(keys)) {
            words[word(hash, words.length)] |= bits(hash);
        }
        return LongColumn.of(words);
    }

    /** Mixed once more, as the keys of one bucket agree in the top of their plain hash. */
    static long[] hashes(Batch keys) {
        long[] hashes = Hashing.ofRows(keys.columns(), keys.size());
        for (int row = 0; row < hashes.length; row++) {
            hashes[row] = Hashing.combine(hashes[row], 0);
        }
        return hashes;
    }

    static boolean mayContain(LongColumn filter, long hash) {
        long bits = bits(hash);
        return (filter.get(word(hash, filter.size())) & bits) == bits;
    }

    private static int word(long hash, int words) {
        return (int) (((hash >>> 32) * words) >>> 32);
    }

    /** A shift uses only the low six bits of its distance. */
    private static long bits(long hash) {
        return 1L << hash | 1L << (hash >>> 6) | 1L << (hash >>> 12) | 1L << (hash >>> 18) | 1L << (hash >>> 24);
    }
}
