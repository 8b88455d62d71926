package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Node;
import io.riffle.serdes.Decoder;
import io.riffle.state.Arrangement;
import io.riffle.state.Layout;
import java.util.List;

/**
 * Turns a keyed topic's messages into diffs, by remembering each key's row. A message whose value could not be read is
 * remembered as its error, so that the next message for the key clears it.
 */
final class Upsert implements Operator {
    private final Wiring wiring;
    private final int keyWidth;
    private final List<Integer> output;
    private final Arrangement rows;

    Upsert(Node.Source node, Wiring wiring) {
        this.wiring = wiring;
        this.keyWidth = node.table().key().size();
        this.output = node.columns().stream()
                .map(Decoder.upsertColumns(node)::indexOf)
                .toList();
        this.rows = wiring.arrange(node.table().name(), Layout.ascending(keyWidth), Wiring.Merging.ALWAYS);
    }

    @Override
    public void accept(int port, long epoch, Batch messages) {
        Batch latest = RowOrder.lastOfEachKey(messages, keyWidth);
        Batch replaced = rows.runs().lookup(latest.prefix(keyWidth));
        Batch changes = RowOrder.ASCENDING.consolidate(Batch.concat(List.of(latest, replaced.negate())));
        if (changes.isEmpty()) {
            return;
        }
        rows.appendRun(epoch, changes);
        BytesColumn errors = (BytesColumn) changes.column(changes.columns().size() - 1);
        wiring.emitErrors(epoch, ErrorRows.unpack(errors, changes.diffs()));
        wiring.emit(epoch, changes.project(output).filter(row -> errors.length(row) == 0));
    }
}
