package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Node;
import io.riffle.serdes.KeyedRows;
import io.riffle.serdes.Unavailable;
import io.riffle.state.Arrangement;
import io.riffle.state.Layout;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Turns a keyed topic's messages into diffs, where a key keeps to one partition, by remembering each key's row. A message
 * whose value could not be read is remembered as its error, so that the next message for the key clears it.
 *
 * <p>Messages wait until their epoch is closed. So a key that changes many times in it changes the view once, and the remembered
 * rows are passed over once, in order.
 */
final class Upsert implements Operator {
    private final Wiring wiring;
    private final int keyWidth;
    private final List<Integer> output;
    private final Arrangement rows;
    private final Resolve waiting;

    Upsert(Node.Source node, Wiring wiring) {
        this.wiring = wiring;
        this.keyWidth = node.table().key().size();
        this.output = new KeyedRows(node).output();
        this.rows = wiring.arrange(node.table().name(), Layout.ascending(keyWidth), Wiring.Merging.ALWAYS);
        this.waiting = new Resolve(wiring, (epoch, numbered) -> resolve(epoch, unnumbered(numbered)));
    }

    @Override
    public void accept(int port, long epoch, Batch messages) {
        long first = waiting.count(epoch);
        boolean needsHistory = Unavailable.isIn(messages);
        Batch needed = needsHistory ? messages : RowOrder.lastOfEachKey(messages, keyWidth);
        List<Column> columns = new ArrayList<>(needed.columns());
        columns.add(
                keyWidth,
                needsHistory
                        ? LongColumn.of(
                                LongStream.range(first, first + needed.size()).toArray())
                        : LongColumn.constant(first, needed.size()));
        // A deletion has a diff of zero, which an arrangement would drop.
        columns.add(needed.diffs());
        waiting.accept(port, epoch, Batch.inserts(columns, needed.size()));
    }

    private Batch unnumbered(Batch numbered) {
        List<Column> columns = new ArrayList<>(numbered.columns());
        columns.remove(keyWidth);
        LongColumn diffs = (LongColumn) columns.remove(columns.size() - 1);
        return Batch.of(columns, diffs);
    }

    @Override
    public byte @Nullable [] step(long epoch, byte @Nullable [] cursor) {
        return waiting.step(epoch, cursor);
    }

    private void resolve(long epoch, Batch messages) {
        Batch latest = RowOrder.lastOfEachKey(stored(messages), keyWidth);
        Batch replaced = rows.runs().lookup(latest.prefix(keyWidth));
        if (Unavailable.isIn(messages)) {
            latest = RowOrder.lastOfEachKey(stored(completed(messages, replaced)), keyWidth);
        }
        Batch changes = RowOrder.ASCENDING.consolidate(Batch.concat(List.of(latest, replaced.negate())));
        if (changes.isEmpty()) {
            return;
        }
        rows.appendRun(epoch, changes);
        BytesColumn errors = (BytesColumn) changes.column(changes.columns().size() - 1);
        wiring.emitErrors(epoch, ErrorRows.unpack(errors, changes.diffs()));
        wiring.emit(epoch, changes.project(output).filter(row -> errors.length(row) == 0));
    }

    /** Without the column of unavailable values. */
    private static Batch stored(Batch messages) {
        return messages.withColumns(
                messages.columns().subList(0, messages.columns().size() - 1));
    }

    /** Each key's stored row and then its messages, with the values that these lack taken from the one before. */
    private Batch completed(Batch messages, Batch replaced) {
        List<Column> earlier = new ArrayList<>(replaced.columns());
        earlier.add(KeyedRows.nothing(replaced.size()));
        Batch all = Batch.concat(List.of(replaced.withColumns(earlier), messages));
        Batch history = all.gather(RowOrder.ASCENDING.sort(all.prefix(keyWidth)), all.size());
        boolean[] sameKey = RowOrder.continuesKey(history, keyWidth);
        return Unavailable.fill(
                history, keyWidth, row -> sameKey[row] && history.diffs().get(row - 1) != 0);
    }
}
