package io.riffle.compaction.table;

import java.util.Optional;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.UpdateProperties;
import org.apache.iceberg.util.SnapshotUtil;

/**
 * Says that a table equals this sink's view at this epoch. It stands in the summary of the sink's snapshots. Since those
 * expire once another engine has committed, the same commit also puts it in a property of the table.
 */
public record EpochMark(String sinkId, long epoch) {
    public static final String SINK = "riffle.sink";
    public static final String EPOCH = "riffle.epoch";

    /** The property, whose value is the epoch, a space and the sink's id. */
    public static final String LAST_COMMIT = "riffle.last-commit";

    /** The table's mark. One in a snapshot comes first, as a rollback takes that back but not the property. */
    public static Optional<EpochMark> of(Table table, Iterable<Snapshot> newestFirst) {
        return latest(newestFirst)
                .or(() -> Optional.ofNullable(table.properties().get(LAST_COMMIT))
                        .map(text -> text.split(" ", 2))
                        .map(parts -> new EpochMark(parts[1], Long.parseLong(parts[0]))));
    }

    public static Optional<EpochMark> of(Table table) {
        return of(table, SnapshotUtil.currentAncestors(table));
    }

    /** Copies a mark that only a snapshot has to the property, so that the snapshot may expire. */
    public static void preserve(Table table) {
        if (!table.properties().containsKey(LAST_COMMIT)) {
            of(table).ifPresent(mark -> mark.putOn(table.updateProperties()).commit());
        }
    }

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

    public UpdateProperties putOn(UpdateProperties update) {
        return update.set(LAST_COMMIT, epoch + " " + sinkId);
    }
}
