package io.riffle.topology.operator;

import io.riffle.core.aggregate.Percentile;
import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.ColumnBuilder;
import io.riffle.core.batch.Direction;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.batch.RowPicks;
import io.riffle.core.error.SqlException;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.plan.Node;
import io.riffle.core.type.Values;
import io.riffle.state.Arrangement;
import io.riffle.state.KeyCursor;
import io.riffle.state.Layout;
import io.riffle.state.Slice;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The percentiles of each group. Its values are stored in order, and beside them a <em>mark</em> for each place that a
 * percentile reads: the value there, and how many of the group's rows are less.
 *
 * <p>That count stays right if each change below the mark is added to it, whether or not the marked value is still there.
 * A changed row moves the count and the wanted place by at most one each. So a step walks each mark to its new place in
 * about as many rows as have changed, however large the group is. Nulls sort last, and are marked only in a group that has
 * nothing else.
 *
 * <p>A group's stored row is its key, its numbers of rows and of values, and the value and the count of each mark.
 */
final class Percentiles implements Operator {
    private static final int TOTALS = 2;

    /** A row whose columns are a key and a value. */
    private static final class Mark {
        Batch batch;
        int row;
        long less;

        Mark(Batch batch, int row, long less) {
            this.batch = batch;
            this.row = row;
            this.less = less;
        }
    }

    /** A group on its way from one epoch to the next. */
    private static final class Group {
        final List<Mark> marks = new ArrayList<>();
        long rows;
        long values;
    }

    private final Node.Percentiles node;
    private final Wiring wiring;
    private final int keyWidth;
    private final int marks;
    private final Arrangement input;
    private final Arrangement groups;

    Percentiles(Node.Percentiles node, Wiring wiring) {
        this.node = node;
        this.wiring = wiring;
        this.keyWidth = node.keyWidth();
        this.marks = node.percentiles().stream().mapToInt(Percentile::places).sum();
        this.input = wiring.arrange("input", Layout.ascending(0), Wiring.Merging.WHEN_STEPPED);
        this.groups = wiring.arrange("marks", Layout.ascending(keyWidth), Wiring.Merging.WHEN_STEPPED);
    }

    @Override
    public void accept(int port, long epoch, Batch batch) {
        input.append(epoch, batch);
    }

    @Override
    public List<Arrangement> inputs() {
        return List.of(input);
    }

    /** The cursor is the last change that has been counted, and the stored form of a group that is not settled yet. */
    @Override
    public byte @Nullable [] step(long epoch, byte @Nullable [] cursor) {
        ByteReader in = cursor == null ? null : new ByteReader(cursor);
        Batch after = in == null ? null : in.readOptionalBatch();
        Batch open = in == null ? null : in.readOptionalBatch();
        Slice slice = input.runs().at(epoch).scan(after, wiring.sizes().sliceRows());
        if (open == null && slice.rows().isEmpty() && slice.resumeAfter() == null) {
            return null;
        }
        Pass pass = new Pass(epoch, open == null ? null : reader(open).apply(0));
        int counted = pass.count(slice.rows());
        boolean isThrough = counted == slice.rows().size() && slice.resumeAfter() == null;
        boolean isDone = isThrough && pass.settle();
        emit(epoch, pass.settled);
        if (isDone) {
            return null;
        }
        Batch last = counted == slice.rows().size() && !isThrough
                ? slice.resumeAfter()
                : counted == 0 ? after : slice.rows().row(counted - 1);
        return new ByteWriter(128)
                .writeOptionalBatch(last)
                .writeOptionalBatch(pass.open == null ? null : stored(List.of(pass.open)))
                .toBytes();
    }

    /** One slice's work. */
    private final class Pass {
        private final long epoch;
        private final KeyCursor values;
        private final List<Group> settled = new ArrayList<>();
        private @Nullable Group open;
        private long room = wiring.sizes().sliceRows();

        Pass(long epoch, @Nullable Group open) {
            this.epoch = epoch;
            this.open = open;
            this.values = input.runs().upTo(epoch).cursor(keyWidth + 1);
        }

        /** Adds changes to their groups, settling each before the next. Returns how many it has got to. */
        int count(Batch changes) {
            if (changes.isEmpty()) {
                return 0;
            }
            Batch keys = changes.prefix(keyWidth);
            Batch known = groups.runs().upTo(epoch - 1).lookup(RowOrder.distinctKeys(changes, keyWidth));
            IntFunction<Group> reader = reader(known);
            int next = 0;
            for (int row = 0; row < changes.size(); row++) {
                if (open != null
                        && RowOrder.ASCENDING.compare(keys, row, open.marks.get(0).batch, open.marks.get(0).row) != 0
                        && !settle()) {
                    return row;
                }
                if (open == null) {
                    while (next < known.size() && RowOrder.ASCENDING.compare(known, next, keys, row) < 0) {
                        next++;
                    }
                    boolean isKnown = next < known.size() && RowOrder.ASCENDING.compare(known, next, keys, row) == 0;
                    open = isKnown ? reader.apply(next) : startingAt(changes, row);
                }
                add(open, changes, row);
            }
            return changes.size();
        }

        /** Walks the open group's marks to their places. Returns false if the slice has no room for all of that. */
        boolean settle() {
            Group group = open;
            if (group == null) {
                return true;
            }
            Iterator<Mark> each = group.marks.iterator();
            for (Percentile percentile : group.rows > 0 ? node.percentiles() : List.<Percentile>of()) {
                for (int which = 0; which < percentile.places(); which++) {
                    if (!walk(each.next(), group.values == 0 ? 0 : percentile.place(which, group.values))) {
                        return false;
                    }
                }
            }
            settled.add(group);
            open = null;
            return true;
        }

        private boolean walk(Mark mark, long place) {
            values.keepTo(mark.batch, mark.row, keyWidth);
            values.seekBefore(mark.batch, mark.row);
            boolean goesBack = mark.less > place;
            long passed = 0;
            while (goesBack ? values.previous() : values.next()) {
                mark.batch = values.batch();
                mark.row = values.row();
                mark.less += goesBack ? -values.copies() : passed;
                if (mark.less <= place && place < mark.less + values.copies()) {
                    return true;
                }
                // A walk forward starts with the marked value itself, and must get beyond that before it may pause.
                if (--room < 0 && (goesBack || passed != 0)) {
                    return false;
                }
                passed = values.copies();
            }
            throw new IllegalStateException("a group has fewer values than it has counted");
        }
    }

    /** A new group, whose first change is its least row. */
    private Group startingAt(Batch changes, int row) {
        Group group = new Group();
        IntStream.range(0, marks).forEach(mark -> group.marks.add(new Mark(changes, row, 0)));
        return group;
    }

    private void add(Group group, Batch changes, int row) {
        long diff = changes.diffs().get(row);
        Column value = changes.column(keyWidth);
        group.rows += diff;
        group.values += value.isNull(row) ? 0 : diff;
        for (Mark mark : group.marks) {
            mark.less +=
                    Direction.ASC_NULLS_LAST.compare(value, row, mark.batch.column(keyWidth), mark.row) < 0 ? diff : 0;
        }
    }

    private int columnOf(int mark) {
        return keyWidth + TOTALS + 2 * mark;
    }

    private IntFunction<Group> reader(Batch stored) {
        List<Batch> marked = IntStream.range(0, stored.isEmpty() ? 0 : marks)
                .mapToObj(mark ->
                        stored.project(IntStream.concat(IntStream.range(0, keyWidth), IntStream.of(columnOf(mark)))
                                .boxed()
                                .toList()))
                .toList();
        return row -> {
            Group group = new Group();
            group.rows = longAt(stored, keyWidth, row);
            group.values = longAt(stored, keyWidth + 1, row);
            for (int mark = 0; mark < marks; mark++) {
                group.marks.add(new Mark(marked.get(mark), row, longAt(stored, columnOf(mark) + 1, row)));
            }
            return group;
        };
    }

    private static long longAt(Batch rows, int column, int row) {
        return ((LongColumn) rows.column(column)).get(row);
    }

    private Batch stored(List<Group> some) {
        List<Column> columns = new ArrayList<>();
        for (int mark = 0; mark < marks; mark++) {
            RowPicks picks = new RowPicks();
            long[] less = new long[some.size()];
            for (Group group : some) {
                Mark own = group.marks.get(mark);
                less[picks.size()] = own.less;
                picks.add(own.batch, own.row);
            }
            Batch marked = picks.build(keyWidth + 1);
            if (mark == 0) {
                columns.addAll(marked.columns().subList(0, keyWidth));
                columns.add(LongColumn.of(
                        some.stream().mapToLong(group -> group.rows).toArray()));
                columns.add(LongColumn.of(
                        some.stream().mapToLong(group -> group.values).toArray()));
            }
            columns.addAll(List.of(marked.column(keyWidth), LongColumn.of(less)));
        }
        return Batch.inserts(columns, some.size());
    }

    private void emit(long epoch, List<Group> settled) {
        if (settled.isEmpty()) {
            return;
        }
        Batch now = stored(settled);
        Batch before = groups.runs().upTo(epoch - 1).lookup(now.prefix(keyWidth));
        Batch diffs = RowOrder.ASCENDING.consolidate(Batch.concat(
                List.of(before.negate(), now.filter(row -> settled.get(row).rows > 0))));
        if (!diffs.isEmpty()) {
            groups.appendRun(epoch, diffs);
            RowErrors errors = new RowErrors(diffs.size());
            wiring.emit(
                    epoch, RowOrder.ASCENDING.consolidate(wiring.withoutFailed(epoch, results(diffs, errors), errors)));
        }
    }

    private Batch results(Batch stored, RowErrors errors) {
        List<Column> columns = new ArrayList<>(stored.columns().subList(0, keyWidth));
        int mark = 0;
        for (Percentile percentile : node.percentiles()) {
            columns.add(
                    percentile.continuous()
                            ? between(percentile, stored, mark, errors)
                            : stored.column(columnOf(mark)));
            mark += percentile.places();
        }
        return stored.withColumns(columns);
    }

    private Column between(Percentile percentile, Batch stored, int mark, RowErrors errors) {
        ColumnBuilder results = node.kind().storage().builder(stored.size());
        for (int row = 0; row < stored.size(); row++) {
            Object first = Values.get(stored.column(columnOf(mark)), node.kind(), row);
            Object second = Values.get(stored.column(columnOf(mark + 1)), node.kind(), row);
            try {
                Values.append(
                        results,
                        first == null || second == null
                                ? null
                                : percentile.between(first, second, longAt(stored, keyWidth + 1, row)));
            } catch (SqlException e) {
                errors.add(row, e);
                results.appendNull();
            }
        }
        return results.build();
    }
}
