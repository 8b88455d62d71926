package io.riffle.engine;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Field;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import io.riffle.sql.Command;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What a statement gives. A row stands as many times as its diff says.
 *
 * @param rowCount the rows that it returned or changed
 * @param errors those that stand in the views and topics that it read
 */
public record Result(String command, List<Field> columns, List<Batch> rows, long rowCount, InputErrors errors) {
    private static final long MAX_HELD_BYTES = Runtime.getRuntime().maxMemory() / 8;

    static Result done(String command, long rowCount) {
        return new Result(command, List.of(), List.of(), rowCount, InputErrors.NONE);
    }

    static Result explanation(Command.Explain explain) {
        return text(
                "EXPLAIN",
                List.of("plan"),
                explain.lines().stream().map(List::of).toList());
    }

    /** What the rows take in memory, once they are all there. */
    public long bytes() {
        if (rows instanceof SpilledRows spilled) {
            return spilled.bytes();
        }
        long bytes = 0;
        for (Batch batch : rows) {
            bytes += batch.bytes();
        }
        return bytes;
    }

    /** All rows in memory, for one who cannot take them piece by piece. */
    List<Batch> held() {
        try {
            if (bytes() > MAX_HELD_BYTES) {
                throw SqlState.PROGRAM_LIMIT_EXCEEDED.error(
                        "the rows take more than %s MB, which is an eighth of the heap; take fewer at a time",
                        MAX_HELD_BYTES >> 20);
            }
            return List.copyOf(rows);
        } finally {
            release();
        }
    }

    /** Frees the file of a large answer, whose rows then cannot be read any more. */
    public void release() {
        if (rows instanceof SpilledRows spilled) {
            spilled.close();
        }
    }

    public long errorCount() {
        return errors.count();
    }

    Result withMoreErrors(InputErrors more) {
        return new Result(command, columns, rows, rowCount, errors.plus(more));
    }

    /** A result of text columns. */
    static Result text(String command, List<String> names, List<List<String>> rows) {
        return typed(
                command, names.stream().map(name -> new Field(name, Type.TEXT)).toList(), rows);
    }

    /** Takes each value as text. */
    static Result typed(String command, List<Field> fields, List<? extends List<? extends @Nullable String>> rows) {
        List<Column> columns = IntStream.range(0, fields.size())
                .mapToObj(column -> Values.column(
                        fields.get(column).type().kind(),
                        rows.stream()
                                .map(row -> Optional.<String>ofNullable(row.get(column))
                                        .map(text -> TextForm.parse(
                                                text, fields.get(column).type()))
                                        .orElse(null))
                                .toList()))
                .toList();
        return new Result(command, fields, List.of(Batch.inserts(columns, rows.size())), rows.size(), InputErrors.NONE);
    }
}
