package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.Excerpt;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Table;
import io.riffle.sql.Command;
import io.riffle.sql.bind.Change;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * What one statement takes from one of Riffle's own tables and adds to it, in the table's columns.
 *
 * @param result what the statement answers
 */
record ChangedRows(Batch removed, Batch added, Result result) {

    /**
     * Takes the rows of the statement's plan.
     *
     * @param rowsOfKeys gives at least the table's present rows for some sorted keys, as they are stored
     */
    static ChangedRows of(Command.Write write, Batch rows, UnaryOperator<Batch> rowsOfKeys) {
        Change change = write.change();
        int width = requireNonNull(change.table().table()).fields().size();
        if (rows.isEmpty()) {
            return answering(write, Batch.EMPTY, Batch.EMPTY, Batch.EMPTY);
        }
        int all = rows.columns().size();
        return switch (change.verb()) {
            case DELETE -> answering(write, columns(rows, 0, width), Batch.EMPTY, rows);
            case UPDATE ->
                answering(write, columns(rows, 0, width), columns(rows, width, 2 * width), columns(rows, width, all));
            case INSERT -> {
                Batch added = completed(change, columns(rows, 1, all), write.functions());
                Change.Conflict conflict = change.conflict();
                yield conflict == null
                                || requireNonNull(change.table().table()).key().isEmpty()
                        ? answering(write, Batch.EMPTY, added, added)
                        : resolved(write, conflict, added, rowsOfKeys);
            }
        };
    }

    /** The table's rows for the given values of an INSERT or a COPY. Each copy of a row has its own chance. */
    static Batch completed(Change change, Batch given, HostFunctions functions) {
        boolean hasChance = change.row().stream().anyMatch(HostFunctions::areCalledIn);
        return Excerpt.compute(change.row(), hasChance ? oneByOne(given) : given, functions);
    }

    private static Batch oneByOne(Batch rows) {
        int[] places = IntStream.range(0, rows.size())
                .flatMap(row -> IntStream.generate(() -> row).limit(rows.diffs().get(row)))
                .toArray();
        return Batch.inserts(rows.gather(places, places.length).columns(), places.length);
    }

    private static Batch columns(Batch rows, int from, int to) {
        return rows.withColumns(rows.columns().subList(from, to));
    }

    private static ChangedRows answering(Command.Write write, Batch removed, Batch added, Batch changed) {
        Excerpt returning = write.change().returning();
        return new ChangedRows(
                removed,
                added,
                new Result(
                        write.change().verb().name(),
                        returning.fields(),
                        returning.names().isEmpty() ? List.of() : List.of(returning.apply(changed, write.functions())),
                        changed.diffs().total(),
                        InputErrors.NONE));
    }

    /** Of several new rows with one key the first counts, unless the row that it makes would then be updated. */
    private static ChangedRows resolved(
            Command.Write write, Change.Conflict conflict, Batch wanted, UnaryOperator<Batch> rowsOfKeys) {
        Table table = requireNonNull(write.table().table());
        Node.View view = requireNonNull(write.table().plan()).view();
        int keyWidth = table.key().size();
        Batch proposed = oneByOne(wanted);
        TableDiffs.checkRequired(table, proposed);
        Batch keys = TableDiffs.asStored(view, proposed).prefix(keyWidth);
        Batch present = RowOrder.ASCENDING.consolidate(
                rowsOfKeys.apply(RowOrder.ASCENDING.consolidate(keys).prefix(keyWidth)));
        Set<Integer> seen = new TreeSet<>((one, other) -> RowOrder.ASCENDING.compare(keys, one, keys, other));
        int[] standing = new int[keys.size()];
        for (int row = 0; row < standing.length; row++) {
            boolean isRepeated = !seen.add(row);
            if (isRepeated && !conflict.row().isEmpty()) {
                throw SqlState.CARDINALITY_VIOLATION.error(
                        "ON CONFLICT DO UPDATE command cannot affect row a second time");
            }
            int found = present.isEmpty() ? 0 : RowOrder.ASCENDING.lowerBound(present, 0, keys, row);
            boolean isThere =
                    found < present.size() && RowOrder.ASCENDING.upperBound(present, found, keys, row) > found;
            standing[row] = isRepeated ? -2 : isThere ? found : -1;
        }
        int[] fresh = IntStream.range(0, standing.length)
                .filter(row -> standing[row] == -1)
                .toArray();
        int[] clashing = IntStream.range(0, standing.length)
                .filter(row -> standing[row] >= 0)
                .toArray();
        Batch pairs = Batch.EMPTY;
        if (clashing.length > 0) {
            List<Column> both = new ArrayList<>(present.gather(
                            IntStream.of(clashing).map(row -> standing[row]).toArray(), clashing.length)
                    .project(view.shown())
                    .columns());
            both.addAll(proposed.gather(clashing, clashing.length).columns());
            both.add(LongColumn.of(IntStream.of(clashing).asLongStream().toArray()));
            pairs = Excerpt.keep(conflict.condition(), Batch.inserts(both, clashing.length), write.functions());
        }
        Batch added = Batch.concat(List.of(
                proposed.gather(fresh, fresh.length), Excerpt.compute(conflict.row(), pairs, write.functions())));
        if (pairs.isEmpty()) {
            return answering(write, Batch.EMPTY, added, added);
        }
        Column numbers = Column.concat(List.of(
                LongColumn.of(IntStream.of(fresh).asLongStream().toArray()),
                pairs.column(pairs.columns().size() - 1)));
        Batch inOrder =
                added.gather(RowOrder.ASCENDING.sort(Batch.inserts(List.of(numbers), added.size())), added.size());
        return answering(write, columns(pairs, 0, table.fields().size()), added, inOrder);
    }
}
