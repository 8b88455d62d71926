package io.riffle.topology.read;

import io.riffle.core.batch.Batch;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Node;
import io.riffle.core.time.Deadline;
import io.riffle.state.RunGoneException;
import io.riffle.state.RunSet;
import io.riffle.state.Runs;
import io.riffle.state.Sizes;
import io.riffle.state.Slice;
import io.riffle.topology.epoch.BucketState;
import io.riffle.topology.operator.Imports;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The right to read a view at one epoch, until closed. */
public final class Lease implements AutoCloseable {
    /** A subscription outlasts the move of a dead instance's buckets. */
    private static final Duration FOLLOWER_PATIENCE = Duration.ofMinutes(2);

    /** What there is to read. */
    public enum Part {
        ROWS,
        /** The view's {@link ErrorRows}. */
        ERRORS
    }

    private final ViewState view;
    private final boolean follows;
    private final long epoch;

    /** How long a read waits for buckets that have gone. */
    private final Duration patience;

    Lease(ViewState view, long epoch, boolean follows) {
        this(view, epoch, follows, follows ? FOLLOWER_PATIENCE : ViewState.PATIENCE);
    }

    Lease(ViewState view, long epoch, boolean follows, Duration patience) {
        this.view = view;
        this.epoch = epoch;
        this.follows = follows;
        this.patience = patience;
    }

    public long epoch() {
        return epoch;
    }

    public Node.View view() {
        return view.view();
    }

    boolean isOfSameView(Lease other) {
        return view == other.view;
    }

    boolean follows() {
        return follows;
    }

    /** Another lease on this epoch, to be closed on its own. */
    public Lease copy() {
        return view.add(new Lease(view, epoch, false));
    }

    /** The same for this epoch and all after it. This one must be a follower's. */
    Lease follower() {
        return view.add(new Lease(view, epoch, true));
    }

    /** Reads the view's rows. The reader may be run again, if runs are merged under it. */
    public <T> T rows(Function<RunSet, T> reader) {
        return read(Part.ROWS, reader);
    }

    /** The view at this epoch, for a one-off query to import. */
    public Imports.Version version() {
        return new Imports.Version(view.spec().id(), view(), epoch, runsOf(Part.ROWS), runsOf(Part.ERRORS));
    }

    private Runs runsOf(Part part) {
        return new Runs() {
            @Override
            public <T> T read(Function<RunSet, T> reader) {
                return Lease.this.read(part, reader);
            }
        };
    }

    /** Some of the rows that start with a key and follow a row. A key of no columns starts every row. */
    public Slice slice(Part part, Batch key, @Nullable Batch after, int maxRows) {
        return read(part, runs -> slice(runs, key, after, maxRows));
    }

    public static Slice slice(RunSet runs, Batch key, @Nullable Batch after, int maxRows) {
        return key.columns().isEmpty() ? runs.scan(after, maxRows) : runs.lookup(key, after, maxRows);
    }

    /** All rows that start with a key, in order, in batches that are not empty. */
    public void scan(Part part, Batch key, Consumer<Batch> sink) {
        drain(after -> slice(part, key, after, Sizes.DEFAULT.sliceRows()), sink);
    }

    public static void drain(Function<@Nullable Batch, Slice> read, Consumer<Batch> sink) {
        Batch after = null;
        do {
            Slice slice = read.apply(after);
            if (!slice.rows().isEmpty()) {
                sink.accept(slice.rows());
            }
            after = slice.resumeAfter();
        } while (after != null);
    }

    public long errorCount() {
        return errors(RunSet::copies);
    }

    /** Reads the view's errors, as {@link #rows} does. */
    public <T> T errors(Function<RunSet, T> reader) {
        return read(Part.ERRORS, reader);
    }

    /**
     * For a follower whose view has moved on: leases the next epoch that changed anything. If the follower was so slow that
     * epochs have been merged, it is the first that can still be told from later ones.
     */
    public Lease next() {
        synchronized (view) {
            List<BucketState> all = view.bucketsFor(this, null, view.time().after(FOLLOWER_PATIENCE));
            RunSet rows =
                    all.stream().map(BucketState::rows).reduce(RunSet::plus).orElseThrow();
            RunSet errors =
                    all.stream().map(BucketState::errors).reduce(RunSet::plus).orElseThrow();
            long last = view.epoch();
            long next = epoch;
            do {
                next = Math.min(
                        last,
                        Math.min(
                                rows.nextChange(next).orElse(last),
                                errors.nextChange(next).orElse(last)));
            } while (next < last && !(rows.separates(next) && errors.separates(next)));
            return view.add(new Lease(view, next, true));
        }
    }

    <T> T read(Part part, Function<RunSet, T> reader) {
        Deadline deadline = view.time().after(patience);
        List<BucketState> stale = null;
        while (true) {
            List<BucketState> states = view.bucketsFor(this, stale, deadline);
            try {
                return reader.apply(view.runsOf(part, states, epoch));
            } catch (RunGoneException e) {
                stale = states;
            }
        }
    }

    @Override
    public void close() {
        view.release(this);
    }
}
