package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.plan.Node;
import io.riffle.state.Arrangement;
import io.riffle.state.Layout;
import io.riffle.state.Slice;
import org.jspecify.annotations.Nullable;

/**
 * Holds the messages of a table until their epoch is sealed, and then hands them on in slices, sorted by the row that
 * they concern and within that in their own order.
 */
final class Resolve implements Operator {
    /** Turns messages into diffs. A row's messages may be spread over several calls. */
    @FunctionalInterface
    interface Resolver {
        void resolve(long epoch, Batch messages);

        /** Does a slice of what remains once all messages of an epoch are resolved, and returns whether there is more. */
        default boolean finishSlice(long epoch) {
            return false;
        }
    }

    private final Wiring wiring;
    private final Arrangement held;
    private final Resolver resolver;

    Resolve(Wiring wiring, Resolver resolver) {
        this.wiring = wiring;
        this.resolver = resolver;
        this.held = wiring.arrange("messages", Layout.ascending(0), Wiring.Merging.NEVER);
    }

    static Operator of(Node.Source source, Wiring wiring) {
        if (source.table().isKeyedByRow()) {
            return new Resolve(wiring, new KeylessEvents(source, wiring));
        }
        return new Resolve(
                wiring,
                source.table().isUpserted() ? new LatestMessages(source, wiring) : new CheckedDiffs(source, wiring));
    }

    @Override
    public void accept(int port, long epoch, Batch messages) {
        held.append(epoch, messages);
    }

    /** How many messages wait in an epoch. */
    long count(long epoch) {
        return held.runs().at(epoch).records();
    }

    @Override
    public byte @Nullable [] step(long epoch, byte @Nullable [] cursor) {
        Slice slice =
                held.runs().at(epoch).scan(Cursors.row(cursor), wiring.sizes().sliceRows());
        if (!slice.rows().isEmpty()) {
            resolver.resolve(epoch, slice.rows());
        }
        if (slice.resumeAfter() == null) {
            held.discardUpTo(epoch);
            return resolver.finishSlice(epoch) ? Cursors.after(Batch.EMPTY) : null;
        }
        return Cursors.after(slice.resumeAfter());
    }
}
