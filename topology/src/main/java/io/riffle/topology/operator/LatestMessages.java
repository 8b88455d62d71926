package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Table;
import io.riffle.serdes.KeyedRows;
import io.riffle.state.Arrangement;
import io.riffle.state.Layout;
import java.util.List;

/**
 * Turns the messages of a keyed table into diffs, when those of one key may lie in several partitions. It stores the
 * messages that {@linkplain Standing still count}, and a key's row is a function of those alone. So the table does not
 * depend on the order in which partitions are read.
 */
final class LatestMessages implements Resolve.Resolver {
    private final Wiring wiring;
    private final KeyedRows layout;
    private final Arrangement stored;
    private final Truncates truncates;

    private final Node.Source source;

    LatestMessages(Node.Source source, Wiring wiring) {
        Table table = source.table();
        this.wiring = wiring;
        this.layout = new KeyedRows(source);
        this.stored = wiring.arrange(table.name(), Layout.ascending(layout.keyWidth()), Wiring.Merging.ALWAYS);
        this.truncates = new Truncates(layout, wiring);
        this.source = source;
    }

    @Override
    public void resolve(long epoch, Batch messages) {
        Batch keyed = truncates.takeFrom(messages);
        update(epoch, keyed, keyed);
    }

    @Override
    public boolean finishSlice(long epoch) {
        return truncates.sweepSlice(stored.runs(), swept -> update(epoch, swept, Batch.EMPTY));
    }

    /** Works out anew the rows of the keys that some sorted rows have, given any new messages for them. */
    private void update(long epoch, Batch rows, Batch messages) {
        if (rows.isEmpty()) {
            return;
        }
        Batch old = stored.runs().lookup(RowOrder.distinctKeys(rows, layout.keyWidth()));
        Batch history = old.isEmpty() ? messages : RowOrder.ASCENDING.merge(List.of(old.negate(), messages));
        if (history.isEmpty()) {
            return;
        }
        Standing after = new Standing(source, layout, history, truncates.all());
        // What is stored has a diff of -1 here, and goes if it no longer counts. A new message is stored if it does.
        LongColumn diffs = history.diffs();
        stored.appendRun(epoch, history.filter(row -> after.counts(row) == diffs.get(row) > 0));
        Batch changes = after.rows();
        Batch errors = after.errors();
        if (!old.isEmpty()) {
            Standing before = new Standing(source, layout, old, Batch.EMPTY);
            changes = RowOrder.ASCENDING.consolidate(
                    Batch.concat(List.of(changes, before.rows().negate())));
            errors = Batch.concat(List.of(errors, before.errors().negate()));
        }
        wiring.emitErrors(epoch, errors);
        if (!changes.isEmpty()) {
            wiring.emit(epoch, changes.project(after.output()));
        }
    }
}
