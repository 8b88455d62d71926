package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.ColumnBuilder;
import io.riffle.core.error.SqlException;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Values;
import io.riffle.sql.Command;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A COPY FROM that is under way. Its rows are added all or none. */
public final class Load implements AutoCloseable {

    private static final int BATCH_ROWS = 8192;
    private static final int BATCH_BYTES = 2 << 20;

    /** Where the rows go. */
    interface Target extends AutoCloseable {
        /** Takes rows in the table's columns, and the line of each. */
        void add(Batch rows, Column lines);

        void finish();

        @Override
        void close();
    }

    private final Command.Load command;
    private final Target target;
    private final List<List<@Nullable Object>> rows = new ArrayList<>();
    private final List<Long> lines = new ArrayList<>();
    private long bytes;
    private long count;

    Load(Command.Load command, Target target) {
        this.command = command;
        this.target = target;
    }

    public List<Field> columns() {
        return command.columns();
    }

    /** Takes a value of each column's type, as {@link Values} has them, and about how large they are. */
    public void add(List<@Nullable Object> row, long line, int size) {
        rows.add(row);
        lines.add(line);
        bytes += size;
        if (rows.size() == BATCH_ROWS || bytes > BATCH_BYTES) {
            flush();
        }
    }

    private void flush() {
        if (rows.isEmpty()) {
            return;
        }
        List<Column> given = new ArrayList<>();
        for (Field column : columns()) {
            ColumnBuilder builder = column.type().storage().builder(rows.size());
            rows.forEach(row -> Values.append(builder, row.get(given.size())));
            given.add(builder.build());
        }
        Batch completed =
                ChangedRows.completed(command.change(), Batch.inserts(given, rows.size()), command.functions());
        Table table = requireNonNull(command.change().table().table());
        for (int row = 0; row < rows.size(); row++) {
            int place = row;
            if (table.required().stream()
                    .anyMatch(column -> completed.column(column).isNull(place))) {
                try {
                    TableDiffs.checkRequired(table, completed.row(row));
                } catch (SqlException e) {
                    throw e.within("line " + lines.get(row));
                }
            }
        }
        target.add(completed, Values.column(Kind.BIGINT, lines));
        count += rows.size();
        rows.clear();
        lines.clear();
        bytes = 0;
    }

    public Result finish() {
        flush();
        target.finish();
        return Result.done("COPY", count);
    }

    @Override
    public void close() {
        target.close();
    }
}
