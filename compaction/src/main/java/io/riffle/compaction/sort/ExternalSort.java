package io.riffle.compaction.sort;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Sorts entries by their keys' unsigned bytes. Equal keys come in any order.
 *
 * <p>The runs that are open at once never take more than the budget, except that two can always be merged. Input that
 * fits the budget, and sorted input whose readers fit it, never touches the disk.
 */
public final class ExternalSort implements AutoCloseable {
    /** Bounds the open files, as every spill holds one. */
    private static final int MAX_RUNS = 768;

    private static final int MAX_BLOCK_BYTES = 64 * 1024;
    /** Keeps a buffer's keys within one array. */
    private static final long MAX_BUFFER_BYTES = 1L << 30;

    private final SpillSpace space;
    private final long memoryBytes;
    private final int blockBytes;
    private final List<Run> runs = new ArrayList<>();
    private long spilledBytes;

    public ExternalSort(SpillSpace space, long memoryBytes) {
        this.space = space;
        this.memoryBytes = memoryBytes;
        blockBytes = (int) Math.max(256, Math.min(memoryBytes / (2 * MAX_RUNS), MAX_BLOCK_BYTES));
    }

    /** A way in for one thread's unsorted entries, with one of so many equal shares of the memory. */
    public Feeder feeder(int shares) {
        return new Feeder(Math.min(memoryBytes / shares, MAX_BUFFER_BYTES));
    }

    public synchronized void add(Run run) {
        runs.add(run);
    }

    /** All entries so far, in order. It may be asked for again once the cursor is closed. */
    public synchronized Cursor sorted() {
        if (!fit()) {
            for (Run run : List.copyOf(runs)) {
                if (run instanceof SortBuffer.Sorted) {
                    mergeToDisk(List.of(run));
                }
            }
        }
        while (!fit() && runs.size() > 1) {
            mergeToDisk(smallest(memoryBytes));
        }
        return Merge.of(runs);
    }

    /** All that was ever written to disk. */
    public synchronized long spilledBytes() {
        return spilledBytes;
    }

    @Override
    public synchronized void close() {
        runs.forEach(Run::close);
        runs.clear();
    }

    private boolean fit() {
        return runs.size() <= MAX_RUNS && openBytes() <= memoryBytes;
    }

    private long openBytes() {
        return runs.stream().mapToLong(Run::openBytes).sum();
    }

    /** The shortest runs, and no more than must go for the rest to fit, so that the fewest entries move twice. */
    private List<Run> smallest(long budgetBytes) {
        runs.sort(Comparator.comparingLong(Run::entryCount));
        long excessBytes = openBytes() + 4L * blockBytes - memoryBytes;
        int excessRuns = runs.size() - MAX_RUNS + 1;
        int count = 2;
        long bytes = runs.get(0).openBytes() + runs.get(1).openBytes();
        while (count < Math.min(runs.size(), MAX_RUNS)
                && (bytes < excessBytes || count < excessRuns)
                && bytes + runs.get(count).openBytes() <= budgetBytes) {
            bytes += runs.get(count++).openBytes();
        }
        return List.copyOf(runs.subList(0, count));
    }

    private void mergeToDisk(List<Run> inputs) {
        try (Cursor entries = Merge.of(inputs)) {
            keep(SpilledRun.write(entries, space, blockBytes));
        }
        runs.removeAll(inputs);
        inputs.forEach(Run::close);
    }

    private synchronized void keep(SpilledRun run) {
        runs.add(run);
        spilledBytes += run.storedBytes();
    }

    private synchronized void limitOpenFiles(long budgetBytes) {
        if (runs.size() > MAX_RUNS + MAX_RUNS / 4) {
            mergeToDisk(smallest(budgetBytes));
        }
    }

    /** Gathers entries, and spills them as a run whenever its share of the memory is full. */
    public final class Feeder {
        private final long budgetBytes;
        private SortBuffer buffer = new SortBuffer();

        private Feeder(long budgetBytes) {
            this.budgetBytes = budgetBytes;
        }

        /** Copies an entry whose key and value start their arrays. */
        public void add(byte[] key, int keyLength, byte[] value, int valueLength) {
            buffer.add(key, keyLength, value, valueLength);
            // The margin is for the last page, and leaves the merge room for runs that are on disk.
            if (buffer.bytes() >= budgetBytes - budgetBytes / 16) {
                keep(SpilledRun.write(take().open(), space, blockBytes));
                limitOpenFiles(budgetBytes);
            }
        }

        /** Hands the entries that are still in memory to the sort. */
        public void flush() {
            if (buffer.bytes() > 0) {
                ExternalSort.this.add(take());
            }
        }

        private Run take() {
            Run run = buffer.sort();
            buffer = new SortBuffer();
            return run;
        }
    }
}
