package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Node;
import io.riffle.serdes.KeyedRows;
import io.riffle.serdes.Unavailable;
import io.riffle.state.Arrangement;
import io.riffle.state.Layout;
import java.util.List;

/**
 * Remembers each key's message with the latest timestamp, whatever its partition. A tombstone is remembered too, since
 * an older message for its key may yet come from a partition that is behind.
 */
final class LatestByTimestamp implements Resolve.Resolver {
    private final Wiring wiring;
    private final int keyWidth;
    private final int partitionColumn;
    private final int liveColumn;
    private final List<Integer> output;
    private final Arrangement rows;

    LatestByTimestamp(Node.Source source, Wiring wiring) {
        this.wiring = wiring;
        this.keyWidth = source.table().key().size();
        this.partitionColumn = keyWidth + 1;
        this.liveColumn = keyWidth + KeyedRows.STAMP_WIDTH - 1;
        this.output = source.columns().stream()
                .map(KeyedRows.columns(source)::indexOf)
                .map(place -> place < keyWidth ? place : place + KeyedRows.STAMP_WIDTH)
                .toList();
        this.rows = wiring.arrange(source.table().name(), Layout.ascending(keyWidth), Wiring.Merging.ALWAYS);
    }

    @Override
    public void resolve(long epoch, Batch messages) {
        Batch replaced = rows.runs().lookup(RowOrder.distinctKeys(messages, keyWidth));
        Batch history = replaced.isEmpty() ? messages : RowOrder.ASCENDING.merge(List.of(replaced, messages));
        Batch latest = RowOrder.lastOfEachKey(Unavailable.isIn(messages) ? completed(history) : history, keyWidth);
        Batch changes = RowOrder.ASCENDING.consolidate(Batch.concat(List.of(latest, replaced.negate())));
        if (changes.isEmpty()) {
            return;
        }
        rows.appendRun(epoch, changes);
        BytesColumn errors = (BytesColumn) changes.column(changes.columns().size() - 2);
        LongColumn live = (LongColumn) changes.column(liveColumn);
        wiring.emitErrors(epoch, ErrorRows.unpack(errors, changes.diffs()));
        wiring.emit(
                epoch,
                RowOrder.ASCENDING.consolidate(
                        changes.project(output).filter(row -> live.get(row) != 0 && errors.length(row) == 0)));
    }

    /** Only within a partition is it certain that no message between two others is still to come. */
    private Batch completed(Batch history) {
        boolean[] sameKey = RowOrder.continuesKey(history, keyWidth);
        LongColumn partitions = (LongColumn) history.column(partitionColumn);
        LongColumn live = (LongColumn) history.column(liveColumn);
        return Unavailable.fill(
                history,
                liveColumn + 1,
                row -> sameKey[row] && live.get(row - 1) != 0 && partitions.get(row - 1) == partitions.get(row));
    }
}
