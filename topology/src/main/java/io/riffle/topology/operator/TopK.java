package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.batch.RowRanges;
import io.riffle.core.batch.Seeker;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Node.TopK.Form;
import io.riffle.state.Arrangement;
import io.riffle.state.Layout;
import io.riffle.state.RunSet;
import io.riffle.state.Slice;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The best rows of each group. Input is stored in sort order, so a group's best rows are its first.
 *
 * <p>A step settles each changed group by the cheapest means that suffices:
 *
 * <ol>
 *   <li>its stored top and its changes, unless a deletion leaves the top short;
 *   <li>the first few rows of the group in each run of the input, for many groups at once;
 *   <li>a walk of that group alone, in slices, for a long limit, many ties, or many deleted rows not yet merged away.
 * </ol>
 *
 * The kept and monotonic forms store every group's top. The dropped form stores one only for a group that starts with
 * many deleted rows, so that it does not cross them again at each change.
 */
final class TopK implements Operator {
    /** What a step has done: all groups up to a key, but for some that are being walked alone. */
    private static final class Progress {
        @Nullable
        Batch after;

        boolean hasMore = true;
        /** The keys of groups to walk alone. A diff of one asks for the group's top to be stored. */
        Batch alone = Batch.EMPTY;

        byte @Nullable [] walk;

        static Progress read(byte @Nullable [] cursor) {
            Progress progress = new Progress();
            if (cursor != null) {
                ByteReader in = new ByteReader(cursor);
                progress.after = in.readOptionalBatch();
                progress.hasMore = in.readBoolean();
                progress.alone = in.readBatch();
                progress.walk = in.readBytes();
            }
            return progress;
        }

        byte[] toBytes() {
            return new ByteWriter(64)
                    .writeOptionalBatch(after)
                    .writeBoolean(hasMore)
                    .writeBatch(alone)
                    .writeBytes(walk)
                    .toBytes();
        }
    }

    private final Node.TopK node;
    private final Wiring wiring;
    private final RowOrder order;
    private final int groupWidth;
    /** How many of a group's first rows to take from each run. */
    private final int headRows;

    private final Arrangement input;
    private final Arrangement tops;

    TopK(Node.TopK node, Wiring wiring) {
        this.node = node;
        this.wiring = wiring;
        this.order = BatchTopK.order(node);
        this.groupWidth = node.groupWidth();
        this.headRows = (int)
                Math.min(wiring.sizes().sliceRows(), 2 * Math.min(node.bounds().last(), Integer.MAX_VALUE) + 8);
        Layout layout = new Layout(order, groupWidth);
        this.input = wiring.arrange(
                "input", layout, node.form() == Form.MONOTONIC ? Wiring.Merging.NEVER : Wiring.Merging.WHEN_STEPPED);
        this.tops = wiring.arrange("kept", layout, Wiring.Merging.WHEN_STEPPED);
    }

    @Override
    public void accept(int port, long epoch, Batch batch) {
        if (node.form() == Form.MONOTONIC) {
            input.appendRun(epoch, BatchTopK.top(node, batch));
        } else {
            input.append(epoch, batch);
        }
    }

    @Override
    public List<Arrangement> inputs() {
        return node.form() == Form.MONOTONIC ? List.of() : List.of(input);
    }

    @Override
    public byte @Nullable [] step(long epoch, byte @Nullable [] cursor) {
        Progress progress = Progress.read(cursor);
        if (progress.alone.isEmpty()) {
            settleNextGroups(epoch, progress);
        }
        // A walk alone costs about as much as a chunk's worth of rows, however short it is.
        for (long work = 0; !progress.alone.isEmpty() && work < wiring.sizes().sliceRows(); ) {
            work += walkAlone(epoch, progress) + wiring.sizes().chunkRows() / 4 + 1;
        }
        if (progress.hasMore || !progress.alone.isEmpty()) {
            return progress.toBytes();
        }
        if (node.form() == Form.MONOTONIC) {
            input.discardUpTo(epoch);
        }
        return null;
    }

    private void settleNextGroups(long epoch, Progress progress) {
        Slice slice = input.runs()
                .at(epoch)
                .recounted(BothVersions::asChanges)
                .scan(progress.after, wiring.sizes().sliceRows());
        Batch changes = slice.rows();
        Batch end = slice.resumeAfter();
        progress.hasMore = end != null;
        // The slice may end inside a group. That group waits for the next slice, unless it fills this one.
        int whole = end == null ? changes.size() : order.lowerBound(changes, 0, end.prefix(groupWidth), 0);
        if (whole == 0) {
            progress.after = end == null ? null : end.prefix(groupWidth);
            progress.alone =
                    end == null ? Batch.EMPTY : Batch.of(end.prefix(groupWidth).columns(), LongColumn.of(0));
            return;
        }
        Batch keys = RowOrder.distinctKeys(changes.slice(0, whole), groupWidth);
        int maxKeys = Math.max(1, 8 * wiring.sizes().sliceRows() / headRows);
        progress.hasMore |= keys.size() > maxKeys;
        keys = keys.slice(0, Math.min(keys.size(), maxKeys));
        progress.after = keys.lastRow();
        changes = changes.slice(0, order.upperBound(changes, 0, keys, keys.size() - 1));
        progress.alone = settle(epoch, keys, withoutCuts(changes));
    }

    /** Settles what it can of some groups, and returns the keys of the rest. */
    private Batch settle(long epoch, Batch keys, Batch changes) {
        int size = keys.size();
        Batch oldTops = order.merge(
                tops.runs().upTo(epoch - 1).recounted(BothVersions::asUnchanged).heads(keys, headRows));
        boolean[] hadTop = new boolean[size];
        forEachGroup(oldTops, keys, (key, from, to) -> hadTop[key] = true);
        boolean[] settled = new boolean[size];
        long[] wantsTop = new long[size];

        Batch fromTops =
                order.merge(nonEmpty(List.of(oldTops, ofKeys(changes, keys, key -> storesAllTops() || hadTop[key]))));
        TopKWalk first = newWalk(fromTops);
        TopKWalk.Mode readsTop = new TopKWalk.Mode(true, true, true);
        boolean[] cutOff = new boolean[size];
        forEachGroup(fromTops, keys, (key, from, to) -> {
            TopKWalk.Outcome outcome = first.walkGroup(from, to, readsTop);
            settled[key] = outcome == TopKWalk.Outcome.DONE;
            cutOff[key] = outcome == TopKWalk.Outcome.CUT_OFF;
        });
        emit(epoch, first);

        // A head of the stored top that is cut off does not even tell for sure whether the group has a top.
        IntPredicate triesInput = key -> !settled[key] && !cutOff[key];
        Batch open = keys.filter(triesInput);
        if (!open.isEmpty()) {
            List<Batch> parts = new ArrayList<>(input.runs()
                    .upTo(epoch - 1)
                    .recounted(BothVersions::asUnchanged)
                    .heads(open, headRows));
            parts.add(ofKeys(changes, keys, triesInput));
            Batch fromInput = order.merge(parts);
            TopKWalk second = newWalk(fromInput);
            TopKWalk.Mode withTop = new TopKWalk.Mode(false, true, true);
            TopKWalk.Mode withoutTop = new TopKWalk.Mode(false, false, false);
            forEachGroup(fromInput, keys, (key, from, to) -> {
                settled[key] = second.walkGroup(from, to, storesAllTops() || hadTop[key] ? withTop : withoutTop)
                        == TopKWalk.Outcome.DONE;
                wantsTop[key] = second.position() - from < headRows / 2 ? 1 : 0;
            });
            emit(epoch, second);
        }
        return Batch.of(keys.columns(), LongColumn.of(wantsTop)).filter(key -> !settled[key]);
    }

    /** Walks a slice of the first group that is to be walked alone, and returns how many rows it read. */
    private int walkAlone(long epoch, Progress progress) {
        Batch key = progress.alone.slice(0, 1).prefix(groupWidth);
        RunSet oldTops = tops.runs().upTo(epoch - 1).recounted(BothVersions::asUnchanged);
        RankCounter before = new RankCounter(node.bounds());
        RankCounter after = new RankCounter(node.bounds());
        TopKWalk.Mode mode;
        Batch passed = null;
        Batch resumeAfter = null;
        if (progress.walk == null) {
            boolean hadTop = storesAllTops() || hasRows(oldTops, key);
            mode = new TopKWalk.Mode(
                    hadTop, hadTop, hadTop || progress.alone.diffs().get(0) > 0);
        } else {
            ByteReader in = new ByteReader(progress.walk);
            mode = new TopKWalk.Mode(in.readBoolean(), in.readBoolean(), in.readBoolean());
            passed = in.readOptionalBatch();
            resumeAfter = in.readOptionalBatch();
            before.read(in);
            after.read(in);
        }
        RunSet old = mode.readsTop() ? oldTops : input.runs().upTo(epoch - 1).recounted(BothVersions::asUnchanged);
        Slice slice = old.plus(input.runs().at(epoch).recounted(BothVersions::asChanges))
                .lookup(key, resumeAfter, headRows);
        TopKWalk walk = new TopKWalk(node, slice.rows(), passed, before, after);
        TopKWalk.Outcome outcome = walk.walk(0, slice.rows().size(), mode);
        emit(epoch, walk);
        passed = walk.position() > 0 ? slice.rows().row(walk.position() - 1) : passed;
        outcome = outcome == TopKWalk.Outcome.AT_END && slice.resumeAfter() == null ? walk.atEndOfGroup(mode) : outcome;
        if (outcome == TopKWalk.Outcome.DONE) {
            progress.alone = progress.alone.slice(1, progress.alone.size());
            progress.walk = null;
        } else {
            boolean turnsToInput = outcome == TopKWalk.Outcome.NEEDS_INPUT;
            ByteWriter out = new ByteWriter(64)
                    .writeBoolean(mode.readsTop() && !turnsToInput)
                    .writeBoolean(mode.hadTop())
                    .writeBoolean(mode.keepsTop());
            out.writeOptionalBatch(passed).writeOptionalBatch(turnsToInput ? passed : slice.resumeAfter());
            before.write(out);
            after.write(out);
            progress.walk = out.toBytes();
        }
        return slice.rows().size();
    }

    private boolean hasRows(RunSet runs, Batch key) {
        Slice slice = runs.lookup(key, null, 1);
        while (slice.rows().isEmpty() && slice.resumeAfter() != null) {
            slice = runs.lookup(key, slice.resumeAfter(), headRows);
        }
        return !slice.rows().isEmpty();
    }

    private boolean storesAllTops() {
        return node.form() != Form.DROPPED;
    }

    private TopKWalk newWalk(Batch rows) {
        return new TopKWalk(node, rows, null, new RankCounter(node.bounds()), new RankCounter(node.bounds()));
    }

    private void emit(long epoch, TopKWalk walk) {
        tops.appendRun(epoch, walk.topChanges());
        wiring.emit(epoch, node.ranks().isEmpty() ? walk.output() : order.consolidate(walk.output()));
    }

    @FunctionalInterface
    private interface GroupVisitor {
        void visit(int key, int from, int to);
    }

    /** Visits each group of sorted rows, all of whose keys are among the given ones. */
    private void forEachGroup(Batch rows, Batch keys, GroupVisitor visitor) {
        boolean[] continues = RowOrder.continuesKey(rows, rows.isEmpty() ? 0 : groupWidth);
        Seeker seeker = new Seeker(order, keys, rows);
        int key = 0;
        for (int from = 0; from < continues.length; key++) {
            int to = from + 1;
            while (to < continues.length && continues[to]) {
                to++;
            }
            key = seeker.lowerBound(key, from);
            visitor.visit(key, from, to);
            from = to;
        }
    }

    private Batch ofKeys(Batch rows, Batch keys, IntPredicate wanted) {
        long count = IntStream.range(0, keys.size()).filter(wanted).count();
        if (count == 0 || count == keys.size()) {
            return count == 0 ? Batch.EMPTY : rows;
        }
        RowRanges ranges = new RowRanges();
        forEachGroup(rows, keys, (key, from, to) -> ranges.add(from, wanted.test(key) ? to : from));
        return ranges.select(rows);
    }

    private static List<Batch> nonEmpty(List<Batch> batches) {
        return batches.stream().filter(batch -> !batch.isEmpty()).toList();
    }

    private static Batch withoutCuts(Batch rows) {
        return new Batch(
                rows.columns(), List.of(rows.diffs(), rows.counts().get(1), LongColumn.constant(0, rows.size())));
    }
}
