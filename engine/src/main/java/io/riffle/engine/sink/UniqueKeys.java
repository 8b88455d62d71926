package io.riffle.engine.sink;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Values;
import io.riffle.state.Scratch;
import io.riffle.topology.read.Changes;
import io.riffle.topology.read.Lease;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Makes sure that a sink's key stays unique in its view, where the plan does not show that. A key that the view is arranged
 * by is looked up there. For any other, the keys at the committed epoch are kept in a scratch collection, which is made from
 * the view when first needed.
 */
final class UniqueKeys implements AutoCloseable {
    private final SinkSpec spec;
    private final List<Integer> key;
    private final Scratch.Space space;
    private @Nullable Scratch keys;

    UniqueKeys(SinkSpec spec, Scratch.Space space) {
        this.spec = spec;
        this.key = spec.key();
        this.space = space;
    }

    /** Fails by the first key that has more than one row after the changes. */
    void check(Changes changes, Changes.Sorted grouped) {
        Lease before = changes.before();
        Node.View view = changes.now().view();
        if (spec.keyIsUnique()) {
            return;
        }
        KeyGroups.scan(grouped, key, (rows, continues) -> {
            Batch added = added(rows, continues);
            if (before == null || added.isEmpty()) {
                return;
            }
            if (Changes.isPrefix(view, key)) {
                checkInView(added, changes.now());
            } else {
                refuseAny(keysAt(before).runs().lookup(RowOrder.ASCENDING.consolidate(added)));
            }
        });
    }

    /** Takes note of changes that were committed. */
    void apply(Changes.Sorted grouped) {
        Scratch known = keys;
        if (known != null) {
            grouped.scan(rows -> known.add(rows.project(key)));
        }
    }

    /** The keys that gain a row and lose none. */
    private Batch added(Batch rows, boolean[] continues) {
        LongColumn diffs = rows.diffs();
        int[] found = new int[rows.size()];
        int count = 0;
        long gained = 0;
        long lost = 0;
        for (int row = 0; row < rows.size(); row++) {
            gained = (continues[row] ? gained : 0) + Math.max(0, diffs.get(row));
            lost = (continues[row] ? lost : 0) - Math.min(0, diffs.get(row));
            if (gained > 1) {
                refuseAny(rows.row(row).project(key));
            }
            if (lost == 0 && (row + 1 == rows.size() || !continues[row + 1])) {
                found[count++] = row;
            }
        }
        return rows.project(key).gather(found, count);
    }

    private void checkInView(Batch added, Lease now) {
        Node.View view = now.view();
        List<Integer> stored = key.stream().map(view.shown()::get).toList();
        Batch wanted = new RowOrder(view.order())
                .consolidate(added.project(
                        IntStream.range(0, key.size()).mapToObj(stored::indexOf).toList()));
        Batch rows = now.rows(runs -> runs.lookup(wanted));
        boolean[] continues = RowOrder.continuesKey(rows, key.size());
        refuseAny(
                rows.filter(row -> continues[row] || rows.diffs().get(row) > 1).project(stored));
    }

    private Scratch keysAt(Lease epoch) {
        if (keys == null) {
            Scratch fresh = new Scratch(space, key.size());
            keys = fresh;
            new Changes(null, epoch, Lease.Part.ROWS, spec.view().fields()).scan(rows -> fresh.add(rows.project(key)));
        }
        return keys;
    }

    private void refuseAny(Batch repeated) {
        if (repeated.isEmpty()) {
            return;
        }
        StringJoiner names = new StringJoiner(", ");
        StringJoiner values = new StringJoiner(", ");
        for (int place = 0; place < key.size(); place++) {
            Field field = spec.view().fields().get(key.get(place));
            Kind kind = field.type().kind();
            Column column = repeated.column(place);
            names.add(field.name());
            values.add(column.isNull(0) ? "null" : TextForm.format(Values.getNonNull(column, kind, 0), kind));
        }
        throw SqlState.UNIQUE_VIOLATION.error(
                "key (%s)=(%s) is not unique in the view; the sink goes on once it is", names, values);
    }

    @Override
    public void close() {
        if (keys != null) {
            keys.close();
        }
    }
}
