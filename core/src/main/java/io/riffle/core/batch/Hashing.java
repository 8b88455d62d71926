package io.riffle.core.batch;

import java.util.List;

/** The hash that places rows in buckets and keys in filters. Stored state depends on it, so it can never change. */
public final class Hashing {
    static final long NULL = 0x6A09E667F3BCC909L;

    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

    private Hashing() {}

    /** The hash of each row's values in the given columns. With no columns it is zero. */
    public static long[] ofRows(List<Column> columns, int size) {
        long[] hashes = new long[size];
        for (Column column : columns) {
            column.hashInto(hashes);
        }
        return hashes;
    }

    /** Uses the top of the hash and leaves the rest to filters and hash tables. */
    public static int bucket(long hash, int buckets) {
        return (int) (((hash >>> 40) * buckets) >>> 24);
    }

    /** Mixes a value into a hash, with the finalizer of SplitMix64. */
    public static long combine(long hash, long value) {
        long mixed = (hash + 1) * GOLDEN_RATIO + value;
        mixed = (mixed ^ (mixed >>> 30)) * 0xBF58476D1CE4E5B9L;
        mixed = (mixed ^ (mixed >>> 27)) * 0x94D049BB133111EBL;
        return mixed ^ (mixed >>> 31);
    }

    static long ofBytes(byte[] data, int from, int to) {
        long hash = to - from;
        int at = from;
        for (; at + Long.BYTES <= to; at += Long.BYTES) {
            hash = combine(hash, ByteReader.longAt(data, at));
        }
        long tail = 0;
        for (; at < to; at++) {
            tail = tail << 8 | (data[at] & 0xFF);
        }
        return combine(hash, tail);
    }
}
