package io.riffle.engine.sink;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.RowOrder;
import io.riffle.topology.read.Changes;
import java.util.List;
import java.util.function.BiConsumer;

/** Cuts changes that are grouped by a key into batches that each hold whole keys. */
final class KeyGroups {
    private final List<Integer> key;
    private final BiConsumer<Batch, boolean[]> sink;
    private Batch held = Batch.EMPTY;

    private KeyGroups(List<Integer> key, BiConsumer<Batch, boolean[]> sink) {
        this.key = key;
        this.sink = sink;
    }

    /**
     * Gives each batch, and for each of its rows whether it has the key of the row before. A key with more than the two
     * rows of an update may be cut after its third.
     */
    static void scan(Changes.Sorted changes, List<Integer> key, BiConsumer<Batch, boolean[]> sink) {
        KeyGroups groups = new KeyGroups(key, sink);
        changes.scan(groups::add);
        groups.give(groups.held);
    }

    private void add(Batch more) {
        Batch rows = Batch.concat(List.of(held, more));
        int last = rows.size() - 1;
        Batch keys = rows.project(key);
        while (last > 0 && RowOrder.ASCENDING.compare(keys, last, keys, last - 1) == 0) {
            last--;
        }
        int cut = rows.size() - last > 2 ? rows.size() : last;
        give(rows.slice(0, cut));
        held = rows.slice(cut, rows.size());
    }

    private void give(Batch rows) {
        if (!rows.isEmpty()) {
            sink.accept(rows, RowOrder.continuesKey(rows.project(key), key.size()));
        }
    }
}
