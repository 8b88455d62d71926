package io.riffle.compaction.table;

import java.util.Optional;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotUpdate;

/** What a snapshot's summary says: that the table equals this sink's view at this epoch. */
public record EpochMark(String sinkId, long epoch) {
    public static final String SINK = "riffle.sink";
    public static final String EPOCH = "riffle.epoch";

    /** Looks past snapshots without a mark, which other engines' maintenance makes. */
    public static Optional<EpochMark> latest(Iterable<Snapshot> newestFirst) {
        for (Snapshot snapshot : newestFirst) {
            String sinkId =
                    snapshot.summary() == null ? null : snapshot.summary().get(SINK);
            if (sinkId != null) {
                return Optional.of(
                        new EpochMark(sinkId, Long.parseLong(snapshot.summary().get(EPOCH))));
            }
        }
        return Optional.empty();
    }

    public void putOn(SnapshotUpdate<?> update) {
        update.set(SINK, sinkId);
        update.set(EPOCH, Long.toString(epoch));
    }
}
