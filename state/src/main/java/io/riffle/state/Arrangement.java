package io.riffle.state;

import io.riffle.core.batch.Batch;
import io.riffle.state.Manifest.Merge;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A keyed collection held as a few runs, each with the epochs whose diffs it sums.
 *
 * <p>The manifest lists the runs and the merges under way. It is saved in the same transaction as the chunks that it
 * names, so after a crash the two agree. A merge's output is not part of the collection until its last slice, when it
 * takes the place of its inputs; so the collection is the same before, during and after a merge.
 */
public final class Arrangement {

    /** At rest, all is merged once this fraction of the rows is new. That costs each new row a constant. */
    private static final int SETTLE_FRACTION = 8;

    /** A merge may take so many runs, however large their chunks are. */
    private static final int LEAST_INPUTS = 4;

    /** With more runs than this waiting to be merged, a probe of them all costs more than the merges would. */
    private static final int MOST_WAITING_RUNS = 32;

    /** A run is written again once this fraction of its rows has expired, which costs each of those a constant. */
    private static final int EXPIRED_FRACTION = 2;

    /** That is judged by so many stretches of so many rows. */
    private static final int SAMPLES = 8;

    private static final int SAMPLE_ROWS = 32;

    /** The run that the latest append wrote, and the row that it ended with. */
    private record Tail(Run run, Batch lastRow) {}

    private final RunStore store;
    private final Entries.Writable entries;
    private final Manifest manifest;
    private final List<Run> runs;
    private final List<Merge> merges;
    private @Nullable Tail tail;
    private boolean changed;
    private @Nullable Expiry expiry;
    private long lastExpiringEpoch = Long.MAX_VALUE;

    /** Whether the runs have been looked through for what has now expired, and whether at rest. */
    private boolean isSifted = true;

    private boolean isSiftedAtRest = true;

    /** Opens the arrangement with this id in the entries, or an empty one. */
    public Arrangement(int id, Layout layout, Sizes sizes, Entries.Writable entries, ChunkCache cache) {
        this.store = new RunStore(id, layout, sizes, entries, cache, cache.newOwner());
        this.entries = entries;
        byte[] saved = entries.get(Manifest.key(id));
        this.manifest = saved == null ? new Manifest() : new Manifest(saved);
        this.runs = manifest.runs;
        this.merges = manifest.merges;
    }

    public RunSet runs() {
        return RunSet.of(store, runs);
    }

    public int runCount() {
        return runs.size();
    }

    /** The last epoch of the run that has so many newer ones, or 0. */
    public long epochBefore(int newerRuns) {
        return runs.size() > newerRuns ? runs.get(runs.size() - 1 - newerRuns).lastEpoch() : 0;
    }

    public void append(long epoch, Batch diffs) {
        appendRun(epoch, store.layout().order().consolidate(diffs));
    }

    /** As {@link #append}, for diffs that are sorted and consolidated already. */
    public void appendRun(long epoch, Batch rows) {
        if (rows.isEmpty()) {
            return;
        }
        Run run = continues(epoch, rows) && tail != null ? tail.run() : manifest.newRun(epoch, epoch);
        runs.remove(run);
        List<Batch> pages = rows.split(
                Math.max(2 * store.sizes().sliceRows(), store.sizes().chunkRows()),
                store.sizes().sliceBytes());
        for (Batch page : pages) {
            run = store.extend(run, page, pages.size() == 1, entries);
        }
        add(run);
        tail = new Tail(run, rows.lastRow());
        manifest.unsettledRows += rows.size();
    }

    /** A step's slices come in order, and then make one run that needs no merging. */
    private boolean continues(long epoch, Batch rows) {
        return tail != null
                && tail.run().lastEpoch() == epoch
                && tail.run().pages() > 0
                && store.layout().order().compare(tail.lastRow(), 0, rows, 0) < 0;
    }

    /** Makes it impossible to read the collection as of an epoch. */
    public void blur(long epoch) {
        add(manifest.newRun(epoch, epoch + 1));
    }

    /** Forgets the runs that end by an epoch, but for those that are being merged. */
    public void discardUpTo(long epoch) {
        runs.stream()
                .filter(run -> run.lastEpoch() <= epoch && !isBeingMerged(run))
                .toList()
                .forEach(this::delete);
    }

    /** From now on merges leave out some rows, and a run that has many of them is written again by itself. */
    public void expire(Expiry current) {
        expiry = current;
        isSifted = false;
        isSiftedAtRest = false;
    }

    private boolean isBeingMerged(Run run) {
        return merges.stream().anyMatch(merge -> merge.inputs().contains(run.id()));
    }

    /** No row of a later epoch expires, since its operator has yet to see it. */
    public void spareAfter(long epoch) {
        lastExpiringEpoch = epoch;
    }

    /** Starts the merges that are due. At rest that includes making one run of all, if enough has changed. */
    public void planMerges(Horizon horizon, boolean atRest) {
        // This comes first, so that rows which have expired are not sorted into others.
        if (expiry != null && !(atRest ? isSiftedAtRest : isSifted)) {
            sift(expiry, horizon, atRest);
        }
        // Else the output of each merge that ends would be merged at once with all that had ended before.
        boolean settle = atRest && merges.isEmpty() && hasManyNewRows();
        List<Run> stretch = new ArrayList<>();
        for (Run run : runs) {
            boolean busy = isBeingMerged(run);
            if (!stretch.isEmpty() && (busy || !horizon.allowsMerge(firstEpoch(stretch, run), run.lastEpoch()))) {
                startMerge(settle ? stretch : MergePolicy.choose(stretch));
                stretch.clear();
            }
            if (!busy) {
                stretch.add(run);
            }
        }
        startMerge(settle ? stretch : MergePolicy.choose(stretch));

        if (atRest && manifest.unsettledRows > 0) {
            countUnsettled(settle);
        }
    }

    /** What is being merged with the oldest run is new no longer, or input that rests now and then would have all written again each time. */
    private void countUnsettled(boolean isSettling) {
        if (runs.size() <= 1) {
            manifest.unsettledRows = 0;
            changed = true;
        } else if (isSettling && isBeingMerged(runs.get(0))) {
            List<Long> oldest = merges.get(0).inputs();
            manifest.unsettledRows = runs.stream()
                    .filter(run -> !oldest.contains(run.id()))
                    .mapToLong(Run::rows)
                    .sum();
        }
    }

    private void sift(Expiry expired, Horizon horizon, boolean atRest) {
        for (Run run : runs) {
            if (run.chunks() > 0
                    && run.lastEpoch() <= lastExpiringEpoch
                    && !isBeingMerged(run)
                    && horizon.allowsMerge(run.firstEpoch(), run.lastEpoch())
                    && expiredShare(expired, run) * (atRest ? SETTLE_FRACTION : EXPIRED_FRACTION) >= 1) {
                rewrite(List.of(run));
            }
        }
        isSifted = true;
        isSiftedAtRest = atRest;
    }

    private double expiredShare(Expiry expired, Run run) {
        long seen = 0;
        long found = 0;
        for (int sample = 0; sample < SAMPLES; sample++) {
            double place = (sample + 0.5) / SAMPLES * run.chunks();
            Batch chunk = store.chunk(run, (int) place);
            int from = (int) ((place % 1) * Math.max(0, chunk.size() - SAMPLE_ROWS));
            Batch rows = chunk.slice(from, Math.min(chunk.size(), from + SAMPLE_ROWS));
            seen += rows.size();
            found += IntStream.range(0, rows.size()).filter(expired.among(rows)).count();
        }
        return (double) found / seen;
    }

    /** Whether there may be merging to do once the input rests. */
    public boolean isUnsettled() {
        return hasManyNewRows() || !isSiftedAtRest;
    }

    private boolean hasManyNewRows() {
        return manifest.unsettledRows > 0
                && manifest.unsettledRows * SETTLE_FRACTION
                        >= runs.stream().mapToLong(Run::rows).sum();
    }

    private static long firstEpoch(List<Run> stretch, Run next) {
        return Math.min(
                next.firstEpoch(),
                stretch.stream().mapToLong(Run::firstEpoch).min().orElseThrow());
    }

    /** Whether a pass over all runs, which holds a chunk of each, takes so much that even those of an open epoch should merge. */
    public boolean isCrowded() {
        return runs.size() > LEAST_INPUTS
                && runs.stream().mapToLong(Run::chunkBytes).sum()
                        > 2 * store.sizes().sliceBytes();
    }

    /** For the same reason, very many runs make several merges. */
    private void startMerge(List<Run> inputs) {
        int from = 0;
        long bytes = 0;
        for (int to = 1; to <= inputs.size(); to++) {
            bytes += inputs.get(to - 1).chunkBytes();
            if (to == inputs.size()
                    || (to - from >= LEAST_INPUTS && bytes > 2 * store.sizes().sliceBytes())) {
                if (to - from > 1) {
                    rewrite(inputs.subList(from, to));
                }
                from = to;
                bytes = 0;
            }
        }
    }

    private void rewrite(List<Run> inputs) {
        Run last = inputs.get(inputs.size() - 1);
        Run output = manifest.newRun(firstEpoch(inputs, last), last.lastEpoch());
        merges.add(new Merge(inputs.stream().map(Run::id).toList(), output, null));
        tail = null;
        changed = true;
    }

    /** Whether the diffs up to an epoch can be told from later ones, also once the merges under way have ended. */
    public boolean keepsApart(long epoch) {
        return Stream.concat(runs.stream(), merges.stream().map(Merge::output))
                .noneMatch(run -> run.firstEpoch() <= epoch && epoch < run.lastEpoch());
    }

    public boolean isMerging() {
        return !merges.isEmpty();
    }

    /** Whether its merges have fallen so far behind that they should have most of the time. */
    public boolean isBehind() {
        return merges.stream().mapToInt(merge -> merge.inputs().size()).sum() > MOST_WAITING_RUNS;
    }

    /**
     * Does one slice of the smallest merge. So a long one does not let runs pile up, and no run grows large while small ones before it are still
     * being made, each of which would have it written again.
     */
    public void mergeSlice() {
        int place = smallestMerge();
        Merge merge = merges.get(place);
        List<Run> inputs =
                runs.stream().filter(run -> merge.inputs().contains(run.id())).toList();
        Expiry expired = merge.output().lastEpoch() <= lastExpiringEpoch ? expiry : null;
        Slice slice = RunSet.of(store, inputs).scan(pastExpired(expired, merge.after()), mergeRows(inputs.size()));
        Batch rows = expired == null || slice.rows().isEmpty()
                ? slice.rows()
                : slice.rows().filter(expired.among(slice.rows()).negate());
        boolean done = slice.resumeAfter() == null;
        Run output = rows.isEmpty() ? merge.output() : store.extend(merge.output(), rows, done, entries);
        changed = true;
        if (!done) {
            merges.set(place, new Merge(merge.inputs(), output, slice.resumeAfter()));
            return;
        }
        merges.remove(place);
        inputs.forEach(this::delete);
        add(output);
    }

    private int smallestMerge() {
        if (merges.size() == 1) {
            return 0;
        }
        Map<Long, Long> rows = runs.stream().collect(Collectors.toMap(Run::id, Run::rows));
        List<Long> sizes = merges.stream()
                .map(merge -> merge.inputs().stream().mapToLong(rows::get).sum())
                .toList();
        return sizes.indexOf(Collections.min(sizes));
    }

    /** A slice reads a chunk of each run in any case. So one that has been cut to less than a chunk would mostly read in vain. */
    private int mergeRows(int runs) {
        Sizes sizes = store.sizes();
        return sizes.sliceRows() < sizes.chunkRows() ? Math.max(1, runs / 2) * sizes.chunkRows() : sizes.sliceRows();
    }

    private @Nullable Batch pastExpired(@Nullable Expiry expired, @Nullable Batch after) {
        Batch key = expired == null ? null : expired.upTo();
        return key != null && (after == null || store.layout().order().compare(after, 0, key, 0) <= 0) ? key : after;
    }

    private void add(Run run) {
        runs.add(run);
        runs.sort(Comparator.comparingLong(Run::lastEpoch).thenComparingLong(Run::firstEpoch));
        changed = true;
    }

    private void delete(Run run) {
        store.delete(run, entries);
        runs.remove(run);
        tail = tail != null && tail.run().equals(run) ? null : tail;
        changed = true;
    }

    /** Writes the manifest if it has changed. Must precede every commit. */
    public void save() {
        if (changed) {
            entries.put(Manifest.key(store.arrangement()), manifest.toBytes());
            changed = false;
        }
    }
}
