package io.riffle.core.plan;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BatchCodec;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.ColumnBuilder;
import io.riffle.core.batch.Hashing;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Errors as diffs. The columns are the {@link #FIELDS}, and then the timestamp and the bytes of the message at fault. A plan of
 * version 1 stores only the fields.
 *
 * <p>A <i>summary</i> stands for older errors of one code in one partition that are no longer listed. Its diff is their number, and its
 * offset and timestamp are those of the last.
 */
public final class ErrorRows {
    public static final List<Field> FIELDS = List.of(
            new Field("code", Type.TEXT),
            new Field("detail", Type.TEXT),
            new Field("topic", Type.TEXT),
            new Field("partition", Type.INTEGER),
            new Field("offset", Type.BIGINT));

    public static final int CODE = 0;
    public static final int DETAIL = 1;
    public static final int TOPIC = 2;
    public static final int PARTITION = 3;
    public static final int OFFSET = 4;
    public static final int TIMESTAMP = 5;
    public static final int MESSAGE = 6;
    public static final int WIDTH = 7;

    /** The detail of a summary. These words are a stored format. */
    public static final String SUMMARY = "these errors are older than those that are listed, and are only counted";

    private static final byte[] SUMMARY_BYTES = SUMMARY.getBytes(UTF_8);

    /** The end of the year 9999. A producer can give a message any timestamp. */
    private static final long LAST_MILLIS = 253_402_300_799_999L;

    private final List<ColumnBuilder> columns = Stream.concat(
                    FIELDS.stream().map(field -> field.type().kind()), Stream.of(Kind.BIGINT, Kind.BYTEA))
            .map(kind -> kind.storage().builder(16))
            .toList();
    private final LongColumn.Builder diffs = new LongColumn.Builder(16);

    /**
     * A message at fault.
     *
     * @param timestampMillis negative if it is not known
     * @param content its key, value and headers, if those are kept
     */
    @SuppressWarnings("ArrayRecordComponent")
    public record Message(String topic, int partition, long offset, long timestampMillis, byte @Nullable [] content) {}

    /** The errors of the failed rows of a batch, each with its row's diff. */
    public static Batch of(RowErrors errors, LongColumn diffs) {
        ErrorRows rows = new ErrorRows();
        for (int row = 0; row < diffs.size(); row++) {
            SqlException error = errors.get(row);
            if (error != null) {
                rows.add(diffs.get(row), error.state().code(), error.detail(), null, null, null, null, null);
            }
        }
        return rows.build();
    }

    /** A message's error as one value, so that it can be stored in the place of the message's row. */
    public static byte[] pack(SqlException error, Message message) {
        ErrorRows rows = new ErrorRows();
        rows.addMessage(error, message);
        return BatchCodec.encode(rows.build());
    }

    /** The errors that {@link #pack} made, with the given diffs. Empty values are passed over. */
    public static Batch unpack(BytesColumn packed, LongColumn diffs) {
        List<Batch> errors = new ArrayList<>();
        for (int row = 0; row < packed.size(); row++) {
            if (packed.length(row) > 0) {
                errors.add(widened(Batch.of(BatchCodec.decode(packed.get(row)).columns(), diffs.slice(row, row + 1))));
            }
        }
        return Batch.concat(errors);
    }

    /** Errors with the {@link #FIELDS} alone. */
    public static Batch narrowed(Batch errors) {
        return errors.isEmpty() ? errors : errors.withColumns(errors.columns().subList(0, FIELDS.size()));
    }

    /** Errors with all columns, also if they have only the {@link #FIELDS}. */
    public static Batch widened(Batch errors) {
        if (errors.columns().size() != FIELDS.size()) {
            return errors;
        }
        List<Column> all = new ArrayList<>(errors.columns());
        for (Kind kind : List.of(Kind.BIGINT, Kind.BYTEA)) {
            all.add(Values.column(kind, Collections.nCopies(errors.size(), null)));
        }
        return errors.withColumns(all);
    }

    /** For each of some messages' errors, the summary of it alone. */
    public static Batch summaries(Batch errors) {
        List<Column> all = new ArrayList<>(errors.columns());
        all.set(DETAIL, Values.column(Kind.TEXT, List.of(SUMMARY)).repeat(0, errors.size()));
        all.set(MESSAGE, Values.column(Kind.BYTEA, Collections.nCopies(errors.size(), null)));
        return errors.withColumns(all);
    }

    public static boolean isSummary(Batch errors, int row) {
        BytesColumn details = (BytesColumn) errors.column(DETAIL);
        return isOfMessage(errors, row)
                && Arrays.equals(
                        details.data(), details.start(row), details.end(row), SUMMARY_BYTES, 0, SUMMARY_BYTES.length);
    }

    /** If not, an expression failed. */
    public static boolean isOfMessage(Batch errors, int row) {
        return !errors.column(TOPIC).isNull(row);
    }

    /** For each error, a hash of its code, topic and partition. Errors that are equal in this share a summary. */
    public static long[] groups(Batch errors) {
        return Hashing.ofRows(errors.project(List.of(CODE, TOPIC, PARTITION)).columns(), errors.size());
    }

    public static SqlState state(Batch errors, int row) {
        return SqlState.ofCode(text(errors, CODE, row));
    }

    /** The topic of the message at fault, or null if an expression failed. */
    public static @Nullable String topic(Batch errors, int row) {
        return isOfMessage(errors, row) ? text(errors, TOPIC, row) : null;
    }

    public static String text(Batch errors, int column, int row) {
        return ((BytesColumn) errors.column(column)).text(row);
    }

    public static long number(Batch errors, int column, int row) {
        return ((LongColumn) errors.column(column)).get(row);
    }

    /** The {@link Message#content} of an error's message. */
    public static byte @Nullable [] content(Batch errors, int row) {
        return errors.column(MESSAGE).isNull(row) ? null : ((BytesColumn) errors.column(MESSAGE)).get(row);
    }

    /** An error's detail, and where its message lies if it has one. */
    public static String describe(Batch errors, int row) {
        String detail = text(errors, DETAIL, row);
        return !isOfMessage(errors, row)
                ? detail
                : "%s (topic \"%s\", partition %s, offset %s)"
                        .formatted(
                                detail,
                                text(errors, TOPIC, row),
                                number(errors, PARTITION, row),
                                number(errors, OFFSET, row));
    }

    public void addMessage(SqlException error, Message message) {
        long millis = message.timestampMillis();
        add(
                1,
                error.state().code(),
                error.detail(),
                message.topic(),
                (long) message.partition(),
                message.offset(),
                millis < 0 || millis > LAST_MILLIS ? null : millis * 1000,
                message.content());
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
