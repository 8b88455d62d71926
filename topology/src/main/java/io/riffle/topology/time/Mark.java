package io.riffle.topology.time;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Timing;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Times;
import io.riffle.serdes.Decoder;
import io.riffle.serdes.Messages;
import java.util.BitSet;
import java.util.List;

/**
 * How far one partition of a table with a watermark has got. It judges that partition's rows, each by those before it alone, so that
 * the outcome is the same however they are batched and whenever they are read.
 */
final class Mark {
    /** A row that is dated further ahead of its own message is kept, but moves no watermark. Local times lie less far ahead. */
    private static final long MOST_AHEAD_MICROS = Times.MICROS_PER_DAY;

    /** A message's timestamp in 1970 is a counter, or in seconds, and does not say when that was written. */
    private static final long FIRST_REAL_MICROS = 365 * Times.MICROS_PER_DAY;

    /** The latest time of a row so far. */
    long latest = Watermark.UNKNOWN;

    /** The timestamp of the last message, or 0. */
    long writtenMillis;

    /** The time of the last epoch in which it was not known to be quiet. */
    long heardAtMillis;

    /** How far an epoch of a backfill would move it, to judge by the last that did. */
    long paceMicros;

    boolean isIdle;

    /** Where {@link #latest} stood when the open epoch first moved it. */
    long movedFrom = Watermark.UNKNOWN;

    /** How many messages the open epoch has taken. */
    private long taken;

    Mark(long heardAtMillis) {
        this.heardAtMillis = heardAtMillis;
    }

    Mark(ByteReader in) {
        latest = in.readLong();
        writtenMillis = in.readLong();
        heardAtMillis = in.readLong();
        paceMicros = in.readLong();
        isIdle = in.readBoolean();
        movedFrom = in.readLong();
        taken = in.readLong();
    }

    ByteWriter write(ByteWriter out) {
        return out.writeLong(latest)
                .writeLong(writtenMillis)
                .writeLong(heardAtMillis)
                .writeLong(paceMicros)
                .writeBoolean(isIdle)
                .writeLong(movedFrom)
                .writeLong(taken);
    }

    /** Ends an epoch. Takes how many messages one of a backfill is to have. */
    void close(long epochOffsets) {
        if (movedFrom != Watermark.UNKNOWN) {
            paceMicros = (long) Math.min(Long.MAX_VALUE / 8.0, (double) (latest - movedFrom) * epochOffsets / taken);
        }
        movedFrom = Watermark.UNKNOWN;
        taken = 0;
    }

    long watermark(Timing.EventTime time) {
        return latest == Watermark.UNKNOWN ? latest : latest - time.delayMicros();
    }

    /**
     * Turns the late rows of the next messages into errors.
     *
     * @param source of a {@linkplain Table#stamped stamped} table
     * @param floor the table's watermark. It is above the partition's only if it has passed while that was idle
     */
    Decoder.Decoded judge(Node.Source source, Messages messages, Decoder.Decoded decoded, long floor, long nowMillis) {
        if (messages.size() > 0) {
            long stamp = messages.timestampMillis(messages.size() - 1);
            writtenMillis = stamp < FIRST_REAL_MICROS / 1000 ? nowMillis : Math.min(stamp, nowMillis);
            heardAtMillis = nowMillis;
            isIdle = false;
            taken += messages.size();
        }
        Batch rows = decoded.rows();
        if (rows.isEmpty()) {
            return decoded;
        }
        Timing.EventTime time = requireNonNull(source.table().timing().eventTime());
        int width = source.columns().size();
        LongColumn times = (LongColumn) rows.column(source.columns().indexOf(time.column()));
        LongColumn written = (LongColumn) rows.column(width - 2);
        LongColumn offsets = (LongColumn) rows.column(width - 1);
        ErrorRows errors = new ErrorRows();
        BitSet blamed = new BitSet();
        Batch kept = rows.filter(row -> {
            long at = times.get(row);
            long watermark = Math.max(floor, watermark(time));
            if (times.isNull(row) || Times.isInfinite(at) || at < watermark) {
                Field column = source.table().fields().get(time.column());
                int message = messages.indexOf(offsets.get(row));
                // A message may hold thousands of rows, so only its first error keeps its bytes.
                errors.addMessage(
                        refusal(column, times, row, watermark),
                        blamed.get(message) ? messages.placeOf(message) : messages.atFault(message));
                blamed.set(message);
                return false;
            }
            long stamp = written.get(row) < FIRST_REAL_MICROS ? Long.MAX_VALUE : written.get(row);
            if (at > latest && at <= Math.min(stamp, nowMillis * 1000) + MOST_AHEAD_MICROS) {
                movedFrom = movedFrom == Watermark.UNKNOWN ? at : movedFrom;
                latest = at;
            }
            return true;
        });
        return kept.size() == rows.size()
                ? decoded
                : new Decoder.Decoded(kept, Batch.concat(List.of(decoded.errors(), errors.build())));
    }

    private static SqlException refusal(Field column, LongColumn times, int row, long watermark) {
        Kind kind = column.type().kind();
        if (times.isNull(row) || Times.isInfinite(times.get(row))) {
            return SqlState.DATA_EXCEPTION.error(
                    "the row has no time: column \"%s\" is %s", column.name(), times.isNull(row) ? "null" : "infinite");
        }
        return SqlState.DATA_EXCEPTION.error(
                "the row is late: column \"%s\" is %s, and the watermark was %s",
                column.name(), TextForm.format(times.get(row), kind), TextForm.format(watermark, kind));
    }
}
