package io.riffle.topology.operator;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.batch.Seeker;
import io.riffle.core.plan.Faults;
import io.riffle.core.plan.Node;
import io.riffle.serdes.KeyedRows;
import io.riffle.serdes.Stamps;
import io.riffle.serdes.Unavailable;
import io.riffle.state.Arrangement;
import io.riffle.state.Layout;
import io.riffle.state.Slice;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a keyed table for others to import. As in {@link LatestMessages}, a key's row is a function of the messages that
 * {@linkplain Standing still count}. The one that gives the row is the view's row, and only the others are stored beside it.
 */
public final class StoredTable implements Resolve.Resolver {
    /** Starts the name of the arrangement of the other messages, which are mostly deletes. */
    public static final String OTHERS = "superseded";

    /** A pass over the other messages is worth it once this fraction of them is new. */
    private static final int FORGET_FRACTION = 8;

    private final Node.Source source;
    private final Wiring wiring;
    private final KeyedRows layout;
    private final Arrangement rows;
    private final Arrangement others;
    private final Truncates truncates;
    private final UnaryOperator<Batch> sieve;

    private long unjudged;
    private @Nullable Map<Integer, Long> forgetsBefore;
    private @Nullable Batch forgottenTo;

    StoredTable(Node.Source source, Wiring wiring, Arrangement rows, UnaryOperator<Batch> sieve) {
        this.sieve = sieve;
        this.source = source;
        this.wiring = wiring;
        this.layout = new KeyedRows(source);
        this.rows = rows;
        this.others = wiring.arrange(OTHERS, Layout.ascending(layout.keyWidth()), Wiring.Merging.ALWAYS);
        this.truncates = new Truncates(layout, wiring);
        this.unjudged = others.runs().records();
    }

    @Override
    public void resolve(long epoch, Batch messages) {
        Batch keyed = sieve.apply(truncates.takeFrom(messages));
        update(epoch, keyed, keyed);
    }

    @Override
    public boolean finishSlice(long epoch) {
        return truncates.sweepSlice(rows.runs().plus(others.runs()), swept -> update(epoch, swept, Batch.EMPTY));
    }

    /** Works out anew the rows of the keys that some sorted rows have, given any new messages for them. */
    private void update(long epoch, Batch ofKeys, Batch messages) {
        if (ofKeys.isEmpty()) {
            return;
        }
        Batch keys = RowOrder.distinctKeys(ofKeys, layout.keyWidth());
        Batch oldRows = rows.runs().lookup(keys);
        Batch oldOthers = others.runs().lookup(keys);
        Batch asRead = oldRows.isEmpty() || !Unavailable.isIn(oldRows)
                ? oldRows
                : oldRows.filter(row -> layout.unavailable(oldRows).length(row) == 0);
        List<Batch> all = Stream.of(asRead, oldOthers, messages)
                .filter(part -> !part.isEmpty())
                .toList();
        if (all.isEmpty()) {
            return;
        }
        Standing after = new Standing(source, layout, RowOrder.ASCENDING.merge(all), truncates.all());
        Batch superseded = difference(oldOthers, after.otherMessages());
        others.appendRun(epoch, superseded);
        unjudged += superseded.size();
        Batch changes = difference(oldRows, after.completedMessages());
        if (!changes.isEmpty()) {
            rows.appendRun(epoch, changes);
            wiring.emitErrors(epoch, Faults.listed(layout.errors(changes), changes.diffs()));
        }
    }

    private static Batch difference(Batch before, Batch after) {
        return before.isEmpty() ? after : RowOrder.ASCENDING.consolidate(Batch.concat(List.of(after, before.negate())));
    }

    /** Begins a pass that forgets deleted keys. Takes, by partition, offsets before which no message can be overtaken any more. */
    void forget(Map<Integer, Long> before) {
        if (forgetsBefore == null
                && unjudged > 0
                && unjudged * FORGET_FRACTION >= others.runs().copies()) {
            forgetsBefore = before;
            unjudged = 0;
        }
    }

    boolean isForgetting() {
        return forgetsBefore != null;
    }

    /** A key goes whole or not at all, since its delete is what keeps its other messages from being its row. */
    void forgetSlice(long epoch) {
        Map<Integer, Long> before = requireNonNull(forgetsBefore);
        Slice slice = others.runs().scan(forgottenTo, wiring.sizes().sliceRows());
        forgottenTo = slice.resumeAfter();
        forgetsBefore = forgottenTo == null ? null : before;
        if (slice.rows().isEmpty()) {
            return;
        }
        Batch keys = RowOrder.distinctKeys(slice.rows(), layout.keyWidth());
        Batch messages = others.runs().lookup(keys);
        Stamps stamps = layout.stamps(messages);
        Batch recent = messages.filter(row -> stamps.offsets().get(row)
                >= before.getOrDefault((int) stamps.partitions().get(row), 0L));
        unjudged += recent.size();
        Batch kept = Batch.concat(List.of(recent, rows.runs().lookup(keys)));
        Seeker stays = new Seeker(
                RowOrder.ASCENDING,
                kept.isEmpty() ? kept : RowOrder.ASCENDING.consolidate(kept.prefix(layout.keyWidth())),
                messages);
        others.appendRun(epoch, messages.filter(row -> !stays.contains(row)).negate());
    }
}
