package io.riffle.topology.input;

import static java.util.Objects.requireNonNull;

import io.riffle.kafka.Block;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The newest messages of a partition, which all views that are caught up read. */
final class Tail {
    private static final int MAX_STRETCH_BYTES = 4 << 20;

    private final NavigableMap<Long, Block> blocks = new TreeMap<>();
    private long end;
    private long levelAtMillis;
    private @Nullable Stretch latest;

    Tail(long end) {
        this.end = end;
    }

    long start() {
        return blocks.isEmpty() ? end : blocks.firstKey();
    }

    long end() {
        return end;
    }

    /** When the partition last had nothing beyond {@link #end}, by the wall clock. */
    long levelAtMillis() {
        return levelAtMillis;
    }

    /** Returns whether the block is the next. */
    boolean add(Block block, long wallMillis) {
        if (block.from() != end) {
            return false;
        }
        blocks.put(block.from(), block);
        end = block.to();
        levelAtMillis = block.isLast() ? wallMillis : levelAtMillis;
        return true;
    }

    void forgetOldest() {
        blocks.pollFirstEntry();
        latest = blocks.isEmpty() ? null : latest;
    }

    /** Takes a first offset that lies between the start and the end. */
    Stretch read(long from, long until) {
        if (latest != null && latest.spans(from, Math.min(until, end))) {
            return latest;
        }
        List<Block> wanted = new ArrayList<>();
        long bytes = 0;
        for (Block block :
                blocks.subMap(requireNonNull(blocks.floorKey(from)), until).values()) {
            if (bytes >= MAX_STRETCH_BYTES) {
                break;
            }
            wanted.add(block);
            bytes += block.batches().length;
        }
        Stretch stretch = new Stretch(Block.join(wanted), from, until, true);
        latest = stretch.isShared() ? stretch : latest;
        return stretch;
    }
}
