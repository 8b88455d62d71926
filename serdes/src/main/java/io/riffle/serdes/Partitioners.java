package io.riffle.serdes;

import io.riffle.core.plan.Table;
import java.util.zip.CRC32;

/** The partitions that Kafka's clients choose for a key's bytes. */
public final class Partitioners {
    private static final int MURMUR_SEED = 0x9747b28c;
    private static final int MURMUR_FACTOR = 0x5bd1e995;

    private Partitioners() {}

    public static int ofJavaClient(byte[] key, int partitions) {
        return partition(Table.Partitioner.MURMUR2, key, 0, key.length, partitions);
    }

    static int partition(Table.Partitioner partitioner, byte[] data, int from, int to, int partitions) {
        return switch (partitioner) {
            case MURMUR2 -> (murmur2(data, from, to) & Integer.MAX_VALUE) % partitions;
            case CRC32 -> (int) (crc32(data, from, to) % partitions);
            case UNKNOWN -> throw new IllegalArgumentException("no partitioner is declared");
        };
    }

    private static long crc32(byte[] data, int from, int to) {
        CRC32 checksum = new CRC32();
        checksum.update(data, from, to - from);
        return checksum.getValue();
    }

    private static int murmur2(byte[] data, int from, int to) {
        int hash = MURMUR_SEED ^ (to - from);
        int at = from;
        for (; at + Integer.BYTES <= to; at += Integer.BYTES) {
            int word = littleEndian(data, at, at + Integer.BYTES) * MURMUR_FACTOR;
            hash = (hash * MURMUR_FACTOR) ^ ((word ^ (word >>> 24)) * MURMUR_FACTOR);
        }
        if (at < to) {
            hash = (hash ^ littleEndian(data, at, to)) * MURMUR_FACTOR;
        }
        hash = (hash ^ (hash >>> 13)) * MURMUR_FACTOR;
        return hash ^ (hash >>> 15);
    }

    private static int littleEndian(byte[] data, int from, int to) {
        int word = 0;
        for (int at = to - 1; at >= from; at--) {
            word = word << Byte.SIZE | (data[at] & 0xFF);
        }
        return word;
    }
}
