package io.riffle.topology.read;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Hashing;
import io.riffle.core.plan.Plan;
import io.riffle.state.RunSet;
import io.riffle.topology.epoch.BucketState;
import java.util.List;

/** A part of a view at one epoch, as some states of its buckets have it. All reads share it until a bucket commits again. */
record EpochRuns(List<BucketState> states, long epoch, RunSet runs) {
    static EpochRuns of(Plan plan, Lease.Part part, List<BucketState> states, long epoch) {
        boolean isRows = part == Lease.Part.ROWS;
        List<RunSet> buckets = states.stream()
                .map(state -> (isRows ? state.rows() : state.errors()).upTo(epoch))
                .toList();
        return new EpochRuns(states, epoch, RunSet.ofBuckets(buckets, key -> isRows ? bucketOf(plan, key) : -1));
    }

    /** Where the rows that start with a key lie, if the key has all columns that they are placed by, and else -1. */
    private static int bucketOf(Plan plan, Batch key) {
        for (Plan.Placement placement : plan.placements()) {
            boolean isKnown =
                    placement.home().isRiffles() && !placement.columns().isEmpty();
            for (int column : placement.columns()) {
                isKnown &= column < key.columns().size();
            }
            if (isKnown) {
                List<Integer> slots = placement.home().slots();
                long hash = Hashing.ofRows(key.project(placement.columns()).columns(), 1)[0];
                return plan.slots().indexOf(slots.get(Hashing.bucket(hash, slots.size())));
            }
        }
        return -1;
    }
}
