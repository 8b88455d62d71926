package io.riffle.topology.read;

import io.riffle.core.batch.Batch;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Node;
import io.riffle.state.RunGoneException;
import io.riffle.state.RunSet;
import io.riffle.state.Sizes;
import io.riffle.state.Slice;
import io.riffle.topology.epoch.BucketState;
import java.time.Duration;
import java.time.Instant;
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
        ERRORS,
        /** For a follower: the diffs of the next epoch, which the view must have reached. */
        NEXT_CHANGES
    }

    private final ViewState view;
    private final boolean follows;
    private volatile long epoch;

    Lease(ViewState view, long epoch, boolean follows) {
        this.view = view;
        this.epoch = epoch;
        this.follows = follows;
    }

    public long epoch() {
        return view.base() + epoch;
    }

    public Node.View view() {
        return view.view();
    }

    /** The epoch as the buckets count it. */
    long ownEpoch() {
        return epoch;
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

    /** Reads the view's rows. The reader may be run again, if runs are merged under it. */
    public <T> T rows(Function<RunSet, T> reader) {
        return read(state -> runs(Part.ROWS, state), reader);
    }

    /** Some of the rows that start with a key and follow a row. A key of no columns starts every row. */
    public Slice slice(Part part, Batch key, @Nullable Batch after, int maxRows) {
        return read(
                state -> runs(part, state),
                runs -> key.columns().isEmpty() ? runs.scan(after, maxRows) : runs.lookup(key, after, maxRows));
    }

    /** All rows that start with a key, in order, in batches that are not empty. */
    public void scan(Part part, Batch key, Consumer<Batch> sink) {
        drain(after -> slice(part, key, after, Sizes.DEFAULT.sliceRows()), sink);
    }

    static void drain(Function<@Nullable Batch, Slice> read, Consumer<Batch> sink) {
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
        return read(state -> runs(Part.ERRORS, state), RunSet::copies);
    }

    /** For a follower: the errors that stand at the next epoch. */
    public long nextErrorCount() {
        return read(state -> state.errors().upTo(epoch + 1), RunSet::copies);
    }

    /** For a follower: gives up this epoch for the next. */
    public void advance() {
        synchronized (view) {
            epoch++;
        }
    }

    private RunSet runs(Part part, BucketState state) {
        return switch (part) {
            case ROWS -> state.rows().upTo(epoch);
            case ERRORS -> state.errors().upTo(epoch);
            case NEXT_CHANGES -> state.rows().at(epoch + 1);
        };
    }

    private <T> T read(Function<BucketState, RunSet> part, Function<RunSet, T> reader) {
        Instant deadline = Instant.now().plus(follows ? FOLLOWER_PATIENCE : ViewState.PATIENCE);
        List<BucketState> stale = null;
        while (true) {
            List<BucketState> states = view.bucketsFor(this, stale, deadline);
            try {
                return reader.apply(
                        states.stream().map(part).reduce(RunSet::plus).orElseThrow());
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
