package io.riffle.core.plan;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BatchCodec;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.ColumnBuilder;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.type.Field;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Errors as diffs. The columns are the code, the detail, and for a message its topic, partition and offset. */
public final class ErrorRows {
    public static final List<Field> FIELDS = List.of(
            new Field("code", Type.TEXT),
            new Field("detail", Type.TEXT),
            new Field("topic", Type.TEXT),
            new Field("partition", Type.INTEGER),
            new Field("offset", Type.BIGINT));

    private final List<ColumnBuilder> columns =
            FIELDS.stream().map(field -> field.type().storage().builder(16)).toList();
    private final LongColumn.Builder diffs = new LongColumn.Builder(16);

    /** The errors of the failed rows of a batch, each with its row's diff. */
    public static Batch of(RowErrors errors, LongColumn diffs) {
        ErrorRows rows = new ErrorRows();
        for (int row = 0; row < diffs.size(); row++) {
            SqlException error = errors.get(row);
            if (error != null) {
                rows.add(diffs.get(row), error.state().code(), error.detail(), null, null, null);
            }
        }
        return rows.build();
    }

    /** A message's error as one value, so that it can be stored in the place of the message's row. */
    public static byte[] pack(SqlException error, String topic, int partition, long offset) {
        ErrorRows rows = new ErrorRows();
        rows.addMessage(error, topic, partition, offset);
        return BatchCodec.encode(rows.build());
    }

    /** The errors that {@link #pack} made, with the given diffs. Empty values are passed over. */
    public static Batch unpack(BytesColumn packed, LongColumn diffs) {
        List<Batch> errors = new ArrayList<>();
        for (int row = 0; row < packed.size(); row++) {
            if (packed.length(row) > 0) {
                errors.add(Batch.of(BatchCodec.decode(packed.get(row)).columns(), diffs.slice(row, row + 1)));
            }
        }
        return Batch.concat(errors);
    }

    public static SqlState state(Batch errors, int row) {
        return SqlState.ofCode(((BytesColumn) errors.column(0)).text(row));
    }

    /** The topic of the message at fault, or null if an expression failed. */
    public static @Nullable String topic(Batch errors, int row) {
        return errors.column(2).isNull(row) ? null : ((BytesColumn) errors.column(2)).text(row);
    }

    /** An error's detail, and where its message lies if it has one. */
    public static String describe(Batch errors, int row) {
        String detail = ((BytesColumn) errors.column(1)).text(row);
        String topic = topic(errors, row);
        return topic == null
                ? detail
                : "%s (topic \"%s\", partition %s, offset %s)"
                        .formatted(
                                detail,
                                topic,
                                ((LongColumn) errors.column(3)).get(row),
                                ((LongColumn) errors.column(4)).get(row));
    }

    public void addMessage(SqlException error, String topic, int partition, long offset) {
        add(1, error.state().code(), error.detail(), topic, (long) partition, offset);
    }

    private void add(long diff, @Nullable Object... values) {
        for (int column = 0; column < values.length; column++) {
            Values.append(columns.get(column), values[column]);
        }
        diffs.append(diff);
    }

    public Batch build() {
        return Batch.of(columns.stream().map(ColumnBuilder::build).toList(), diffs.build());
    }
}
