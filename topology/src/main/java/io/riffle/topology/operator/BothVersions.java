package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import io.riffle.state.RunSet;
import java.util.List;

/** Gives rows two counts: their copies before an epoch, and their copies after it. */
final class BothVersions {
    private BothVersions() {}

    static RunSet of(RunSet runs, long epoch) {
        return runs.upTo(epoch - 1)
                .recounted(BothVersions::asUnchanged)
                .plus(runs.at(epoch).recounted(BothVersions::asChanges));
    }

    static Batch asUnchanged(Batch rows) {
        return new Batch(rows.columns(), List.of(rows.diffs(), rows.diffs()));
    }

    static Batch asChanges(Batch rows) {
        return new Batch(rows.columns(), List.of(LongColumn.constant(0, rows.size()), rows.diffs()));
    }
}
