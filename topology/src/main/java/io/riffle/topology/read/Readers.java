package io.riffle.topology.read;

import io.riffle.state.Horizon;
import java.util.HashSet;
import java.util.OptionalLong;
import java.util.Set;

/**
 * Who reads a view, here and elsewhere, and so what its buckets may merge.
 *
 * <p>An instance's floor is at most its own idea of the view's epoch, which never goes back and is the only epoch that
 * it leases anew. So what it last reported still covers every lease that it has taken since.
 *
 * <p>Sinks need their epochs across crashes. They run beside bucket 0, so the hold of that bucket's last known instance
 * stands until the next one reports. That piles up no runs, as there are no new epochs without bucket 0.
 */
final class Readers {
    /** A follower this many epochs behind is cut off, since each epoch that it has not read costs a run. */
    private static final int MAX_EPOCHS_BEHIND = 1200;

    private final Placement placement;
    private final Set<Lease> leases = new HashSet<>();
    private final Set<Anchor> anchors = new HashSet<>();
    private Hold ofBucketZero = Hold.ALL;
    private long terms;

    Readers(Placement placement) {
        this.placement = placement;
    }

    Set<Lease> leases() {
        return leases;
    }

    Set<Anchor> anchors() {
        return anchors;
    }

    long term() {
        return placement.local().containsKey(0) ? terms : 0;
    }

    void beginTerm() {
        terms++;
    }

    void endTerm() {
        ofBucketZero = own();
    }

    void hear(Report report) {
        if (report.buckets().containsKey(0)) {
            ofBucketZero = report.hold();
        }
    }

    void cutOffSlowFollowers() {
        long epoch = placement.epoch();
        leases.removeIf(lease -> lease.follows() && epoch - lease.ownEpoch() > MAX_EPOCHS_BEHIND);
    }

    Hold own() {
        long term = term();
        long floor = term == 0 || anchors.stream().allMatch(anchor -> anchor.isSettled(term)) ? placement.epoch() : 0;
        return new Hold(
                leases.stream()
                        .filter(Lease::follows)
                        .mapToLong(Lease::ownEpoch)
                        .reduce(floor, Math::min),
                leases.stream().map(Lease::ownEpoch).distinct().sorted().toList());
    }

    boolean any() {
        return !leases.isEmpty()
                || placement.peers().values().stream()
                        .anyMatch(peer -> !peer.hold().pins().isEmpty());
    }

    Horizon horizon(int bucket, boolean passesOn) {
        Hold hold = placement.peers().values().stream()
                .map(Report::hold)
                .reduce(term() == 0 ? own().and(ofBucketZero) : own(), Hold::and);
        // A peer that is silent, or a bucket that is far behind, must not make runs pile up for ever.
        long floor = Math.max(hold.floor(), placement.epoch(bucket) - 2L * MAX_EPOCHS_BEHIND);
        long reached = placement.peers().values().stream()
                .mapToLong(peer -> peer.hold().floor())
                .reduce(placement.epoch(), Math::min);
        return new Horizon() {
            @Override
            public boolean hasReached(long epoch) {
                return reached >= epoch;
            }

            @Override
            public boolean allowsMerge(long first, long last) {
                return first == last || (last <= floor && hold.isFree(first, last));
            }

            @Override
            public OptionalLong passedOn() {
                return passesOn ? OptionalLong.of(hold.oldest()) : OptionalLong.empty();
            }
        };
    }
}
