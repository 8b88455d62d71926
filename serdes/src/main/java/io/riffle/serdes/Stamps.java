package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.plan.Reading;
import io.riffle.serdes.row.LogPosition;
import java.util.List;

/**
 * When and where the messages of some {@link KeyedRows} were written, and what they do. The columns follow the key in an
 * order that sorts a key's messages into <em>lanes</em>, within each of which the last message is the latest.
 *
 * <pre>
 * OFFSET_THEN_TIMESTAMP   partition offset timestamp position effect      a lane for each partition
 * TIMESTAMP               timestamp partition offset effect               one lane
 * </pre>
 *
 * @param positions each a {@link LogPosition}
 */
public record Stamps(
        Reading.LatestBy latestBy,
        LongColumn partitions,
        LongColumn offsets,
        LongColumn timestamps,
        LongColumn positions,
        LongColumn effects) {
    /** Messages that lie further apart may come from different logs, as after a database was restored. */
    private static final long SAME_LOG_MILLIS = 60_000;

    static Stamps of(Reading.LatestBy latestBy, Batch rows, int keyWidth) {
        LongColumn[] at = rows.columns()
                .subList(keyWidth, keyWidth + latestBy.stampWidth())
                .toArray(LongColumn[]::new);
        return latestBy == Reading.LatestBy.TIMESTAMP
                ? new Stamps(
                        latestBy, at[1], at[2], at[0], LongColumn.constant(LogPosition.UNKNOWN, rows.size()), at[3])
                : new Stamps(latestBy, at[0], at[1], at[2], at[3], at[4]);
    }

    public List<Column> columns() {
        return latestBy == Reading.LatestBy.TIMESTAMP
                ? List.of(timestamps, partitions, offsets, effects)
                : List.of(partitions, offsets, timestamps, positions, effects);
    }

    public Effect effect(int row) {
        return Effect.of(effects.get(row));
    }

    /** Whether a message lies before the offset that a list has for its partition. */
    public boolean isBefore(int row, List<Long> starts) {
        return partitions.get(row) < starts.size() && offsets.get(row) < starts.get((int) partitions.get(row));
    }

    public boolean shareLane(int row, int other) {
        return latestBy == Reading.LatestBy.TIMESTAMP || partitions.get(row) == partitions.get(other);
    }

    /**
     * Whether a message was written after another. Offsets decide within a partition. Between partitions timestamps do,
     * unless two change events lie close together and say where they stand in their database's log.
     */
    public boolean follows(int row, Stamps others, int other) {
        long partitionOrder = partitions.get(row) - others.partitions.get(other);
        if (partitionOrder == 0) {
            return offsets.get(row) > others.offsets.get(other);
        }
        long millis = timestamps.get(row) - others.timestamps.get(other);
        long position = positions.get(row);
        long otherPosition = others.positions.get(other);
        if (position != otherPosition
                && position != LogPosition.UNKNOWN
                && otherPosition != LogPosition.UNKNOWN
                && Math.abs(millis) < SAME_LOG_MILLIS) {
            return position > otherPosition;
        }
        return millis == 0 ? partitionOrder > 0 : millis > 0;
    }
}
