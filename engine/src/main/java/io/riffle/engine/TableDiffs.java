package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.Partitioner;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Evaluator;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Values;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.LargeValues;
import io.riffle.kafka.Outgoing;
import io.riffle.kafka.Partition;
import io.riffle.serdes.TableMessage;
import io.riffle.sql.schema.Relation;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * What one statement changes in one of Riffle's own tables, checked against the table's constraints.
 *
 * @param stored consolidated diffs, in the column order of the table's arrangement, which has the key first
 */
record TableDiffs(Table table, Node.View view, Batch stored) {
    private static final int MESSAGE_ROWS = 16_384;
    private static final int MESSAGE_BYTES = 500_000;
    private static final int HEADROOM_BYTES = 4096;

    /**
     * Takes rows in the table's columns.
     *
     * @param rowsOfKeys gives at least the table's present rows for some sorted keys
     */
    static TableDiffs of(Relation relation, Batch removed, Batch added, UnaryOperator<Batch> rowsOfKeys) {
        Table table = requireNonNull(relation.table());
        Node.View view = requireNonNull(relation.plan()).view();
        if (removed.isEmpty() && added.isEmpty()) {
            return new TableDiffs(table, view, Batch.EMPTY);
        }
        checkRequired(table, added);
        TableDiffs diffs = new TableDiffs(
                table,
                view,
                RowOrder.ASCENDING.consolidate(asStored(view, Batch.concat(List.of(removed.negate(), added)))));
        diffs.checkUnique(rowsOfKeys);
        return diffs;
    }

    /**
     * Rows of a table in the columns of its arrangement. The key is canonical there, so that equal keys are one key.
     * Where that changes values, the arrangement has the key again as it was written, unless its plan is of version 1.
     */
    static Batch asStored(Node.View view, Batch rows) {
        List<Field> fields = view.fields();
        List<Column> columns = new ArrayList<>();
        for (Field field : view.stored()) {
            Expr value = new Expr.Ref(fields.indexOf(field), field.type());
            columns.add(Evaluator.of(columns.size() < view.keyWidth() ? value.canonical() : value)
                    .evaluate(rows, new RowErrors(rows.size())));
        }
        return rows.withColumns(columns);
    }

    /** The messages for the table's topic. */
    List<Outgoing> messages() {
        List<Outgoing> messages = new ArrayList<>();
        List<Integer> key = table.partitionKey();
        List<Batch> parts =
                stored.isEmpty() ? List.of() : Partitioner.split(stored.project(view.shown()), key, table.partitions());
        for (int partition = 0; partition < parts.size(); partition++) {
            Batch rows = parts.get(partition);
            for (Batch piece : rows.isEmpty() ? List.<Batch>of() : rows.split(MESSAGE_ROWS, MESSAGE_BYTES)) {

                if (piece.bytes() > Cluster.MAX_MESSAGE_BYTES - HEADROOM_BYTES) {
                    throw SqlState.PROGRAM_LIMIT_EXCEEDED.error(
                            "a row is larger than %s MB", Cluster.MAX_MESSAGE_BYTES >> 20);
                }
                messages.addAll(
                        LargeValues.split(new Partition(table.topic(), partition), TableMessage.encode(table, piece)));
            }
        }
        return messages;
    }

    /** Throws unless the table still has all rows that go. Takes what gives at least the rows that start with some sorted keys. */
    void checkStillThere(UnaryOperator<Batch> rowsOfKeys) {
        Batch gone = stored.filter(row -> stored.diffs().get(row) < 0);
        if (!gone.isEmpty()) {
            Batch keys = RowOrder.distinctKeys(
                    gone,
                    table.key().isEmpty() ? gone.columns().size() : table.key().size());
            Batch left = RowOrder.ASCENDING.consolidate(Batch.concat(List.of(gone, rowsOfKeys.apply(keys))));
            if (!left.filter(row -> left.diffs().get(row) < 0).isEmpty()) {
                throw SqlState.SERIALIZATION_FAILURE.error(
                        "could not serialize access due to concurrent update of table \"%s\"; nothing was changed",
                        table.name());
            }
        }
    }

    static void checkRequired(Table table, Batch rows) {
        for (int column : rows.isEmpty() ? List.<Integer>of() : table.required()) {
            if (IntStream.range(0, rows.size()).anyMatch(rows.column(column)::isNull)) {
                throw SqlState.NOT_NULL_VIOLATION.error(
                        "null value in column \"%s\" of relation \"%s\" violates not-null constraint",
                        table.fields().get(column).name(), table.name());
            }
        }
    }

    /** No key may end up with more than one row, so only those that gain one are looked up. */
    void checkUnique(UnaryOperator<Batch> rowsOfKeys) {
        int keyWidth = table.key().size();
        if (keyWidth == 0) {
            return;
        }
        Batch net = RowOrder.ASCENDING.consolidate(
                stored.withColumns(stored.columns().subList(0, keyWidth)));
        Batch gaining = net.filter(row -> net.diffs().get(row) > 0);
        Batch present = gaining.isEmpty() ? Batch.EMPTY : rowsOfKeys.apply(gaining);
        Batch totals =
                present.isEmpty() ? gaining : RowOrder.ASCENDING.merge(List.of(gaining, present.prefix(keyWidth)));
        Batch duplicates = totals.filter(row -> totals.diffs().get(row) > 1);
        if (!duplicates.isEmpty()) {
            throw duplicate(duplicates, 0);
        }
    }

    /** The failure for a row whose key is taken. */
    SqlException duplicate(Batch rows, int row) {
        StringJoiner names = new StringJoiner(", ");
        StringJoiner values = new StringJoiner(", ");
        for (int place = 0; place < table.key().size(); place++) {
            Field field = view.stored().get(place);
            Kind kind = field.type().kind();
            names.add(field.name());
            values.add(Values.truncate(TextForm.format(Values.getNonNull(rows.column(place), kind, row), kind), 100));
        }
        return SqlState.UNIQUE_VIOLATION.error(
                "duplicate key value violates the primary key of \"%s\": (%s)=(%s) already exists",
                table.name(), names, values);
    }
}
