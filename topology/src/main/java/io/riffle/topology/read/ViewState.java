package io.riffle.topology.read;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.state.Horizon;
import io.riffle.topology.epoch.BucketState;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The committed state of a view's buckets, here and on other instances, and who is reading it.
 *
 * <p>The view's epoch is that of its slowest bucket. Buckets count their epochs from 1; readers see them from a base, so
 * that epochs go on growing when another definition takes over a name. Leases are taken under the same lock under which
 * buckets learn what they may merge.
 */
public final class ViewState {
    /** How long a read waits for buckets that were there before. */
    static final Duration PATIENCE = Duration.ofSeconds(10);

    private final String name;
    private final Node.View view;
    private final long base;
    private final Placement placement;
    private final Readers readers;
    private Runnable onChange = () -> {};
    private long changes;
    private @Nullable SqlException failure;
    private boolean passesOn;
    private volatile boolean retired;
    private boolean closed;

    public ViewState(String name, Plan plan, long base) {
        this.name = name;
        this.view = plan.view();
        this.base = base;
        this.placement = new Placement(plan.buckets());
        this.readers = new Readers(placement);
    }

    public Node.View view() {
        return view;
    }

    /** All epochs of this view lie above this. */
    public long base() {
        return base;
    }

    /** Sets what runs, under this object's lock, when peers should hear of a change at once. */
    public synchronized void onChange(Runnable listener) {
        onChange = listener;
    }

    /** Makes this a view that forgets its rows once no lease is before them. Its sink must always have one. */
    public synchronized void passRowsOn() {
        passesOn = true;
    }

    /** Another definition has taken over. This one takes no more input and keeps all its epochs. */
    public synchronized void retire() {
        retired = true;
        notifyAll();
    }

    public boolean isRetired() {
        return retired;
    }

    public synchronized void publish(int bucket, BucketState state) {
        if (bucket == 0 && readers.term() == 0) {
            readers.beginTerm();
        }
        placement.put(bucket, state);
        readers.cutOffSlowFollowers();
        changed();
    }

    /** The bucket's store is closing. */
    public synchronized void withdraw(int bucket) {
        if (bucket == 0 && readers.term() != 0) {
            readers.endTerm();
        }
        placement.remove(bucket);
        changed();
    }

    /** Sets or clears the reason why the view does not advance. */
    public synchronized void fail(@Nullable SqlException cause) {
        failure = cause;
        changed();
    }

    /** Ends all reads for good. */
    public synchronized void close(SqlException reason) {
        closed = true;
        fail(reason);
    }

    private void changed() {
        changes++;
        onChange.run();
        notifyAll();
    }

    /** Why the view fails here, or elsewhere if it lacks buckets for that. */
    public synchronized Optional<String> failure() {
        return failure != null
                ? Optional.of(failure.detail())
                : placement.peerFailure().filter(cause -> buckets().isEmpty());
    }

    /** Takes the addresses of all other instances. */
    public synchronized void meet(Set<String> peers) {
        placement.meet(peers);
    }

    public synchronized void hear(String peer, Report report) {
        if (placement.peers().containsKey(peer)) {
            placement.hear(peer, report);
            readers.hear(report);
            readers.cutOffSlowFollowers();
            notifyAll();
        }
    }

    /** A peer does not answer. Its buckets cannot be read, but its readers may still be there. */
    public synchronized void lose(String peer) {
        Report last = placement.peers().get(peer);
        if (last != null) {
            hear(peer, new Report(last.hold(), Map.of(), null));
        }
    }

    public synchronized Report report() {
        return new Report(
                readers.own(), Map.copyOf(placement.local()), failure == null || closed ? null : failure.detail());
    }

    /** Differs whenever the {@link #report} does. */
    public synchronized long reportStamp() {
        return (changes << 32) + readers.own().hashCode();
    }

    /** The buckets that run here. */
    public synchronized Map<Integer, BucketState> localBuckets() {
        return Map.copyOf(placement.local());
    }

    /** The other instance that has bucket 0, and with it the view's sinks and writer. */
    public synchronized Optional<String> leader() {
        return placement.peerWith(0);
    }

    /** Counts the times that bucket 0 has come here, or is 0 while it is elsewhere. */
    public synchronized long term() {
        return readers.term();
    }

    /** The last epoch that all buckets have committed, or 0. */
    public synchronized long epoch() {
        return placement.epoch() == 0 ? 0 : base + placement.epoch();
    }

    /** All buckets, if all can be read at the view's epoch. */
    public synchronized Optional<List<BucketState>> buckets() {
        long epoch = placement.epoch();
        return placement
                .all()
                .filter(all -> !closed
                        && all.stream()
                                .allMatch(each -> each.rows().separates(epoch)
                                        && each.errors().separates(epoch)));
    }

    public synchronized Optional<Census> census() {
        return buckets().map(all -> Census.of(all, placement.epoch()));
    }

    public synchronized Horizon horizon(int bucket) {
        return retired ? (first, last) -> first == last : readers.horizon(bucket, passesOn);
    }

    /** Whether any instance has a lease. */
    public synchronized boolean isRead() {
        return readers.any();
    }

    /** Waits for an epoch that holds all messages before the given offsets: for each topic, one for each partition. */
    public synchronized void awaitOffsets(Map<String, List<Long>> offsets, Instant deadline) {
        List<BucketState> states = await(deadline, PATIENCE, "has not caught up with its input yet", all -> {
            if (retired) {
                throw new RetiredException(name);
            }
            return lag(offsets) == 0;
        });
        awaitEpoch(base + states.stream().mapToLong(BucketState::epoch).max().orElseThrow(), deadline);
    }

    /** How many of the offsets before the given ones their buckets have not committed in a complete epoch. */
    public synchronized long lag(Map<String, List<Long>> offsets) {
        long lag = 0;
        for (Map.Entry<String, List<Long>> topic : offsets.entrySet()) {
            for (int bucket = 0; bucket < topic.getValue().size(); bucket++) {
                BucketState state = placement.find(bucket);
                long covered = state == null ? 0 : state.covered().getOrDefault(topic.getKey(), 0L);
                lag += Math.max(0, topic.getValue().get(bucket) - covered);
            }
        }
        return lag;
    }

    public synchronized void awaitEpoch(long epoch, Instant deadline) {
        await(deadline, PATIENCE, "has not reached epoch " + epoch + " yet", all -> {
            if (retired && epoch() < epoch) {
                throw new RetiredException(name);
            }
            return epoch() >= epoch;
        });
    }

    /** Whether the epoch comes before the deadline. */
    public synchronized boolean reaches(long epoch, Instant deadline) {
        while (epoch() < epoch && !closed && !retired && pause(deadline)) {
            // Any bucket's commit ends the pause.
        }
        if (closed) {
            throw requireNonNull(failure);
        }
        return epoch() >= epoch;
    }

    /** Leases the view's epoch. */
    public Lease lease(Instant deadline) {
        return lease(deadline, false);
    }

    /** Leases the view's epoch and all after it. */
    public Lease follow(Instant deadline) {
        return lease(deadline, true);
    }

    private synchronized Lease lease(Instant deadline, boolean follows) {
        await(deadline, PATIENCE, "", all -> true);
        return add(new Lease(this, placement.epoch(), follows));
    }

    /** Leases an epoch that was held before. Reading it fails if it has been merged away since. */
    public Lease leaseAgain(long epoch) {
        return add(new Lease(this, epoch - base, false));
    }

    public synchronized Anchor anchor() {
        Anchor anchor = new Anchor(this);
        readers.anchors().add(anchor);
        return anchor;
    }

    synchronized Lease add(Lease lease) {
        readers.leases().add(lease);
        return lease;
    }

    synchronized void release(Lease lease) {
        readers.leases().remove(lease);
    }

    synchronized void release(Anchor anchor) {
        readers.anchors().remove(anchor);
    }

    /** The buckets as they are now, other than {@code stale}, whose runs were found to be gone. */
    synchronized List<BucketState> bucketsFor(Lease lease, @Nullable List<BucketState> stale, Instant deadline) {
        List<BucketState> states = await(
                deadline,
                Duration.between(Instant.now(), deadline),
                "is moving its state",
                all -> placement.epoch() >= lease.ownEpoch() && !all.equals(stale));
        if (!readers.leases().contains(lease)) {
            throw SqlState.SNAPSHOT_TOO_OLD.error(
                    "epoch %s of \"%s\" is no longer held: its reader was too slow", lease.epoch(), name);
        }
        return states;
    }

    private List<BucketState> await(
            Instant deadline, Duration patience, String otherwise, Predicate<List<BucketState>> ready) {
        Instant limit = null;
        while (true) {
            Optional<List<BucketState>> states = buckets();
            if (states.isPresent() && ready.test(states.get())) {
                return states.get();
            }
            if (closed) {
                throw requireNonNull(failure);
            }
            failure().ifPresent(cause -> {
                throw SqlState.CANNOT_CONNECT_NOW.error("\"%s\" is failing: %s", name, cause);
            });
            boolean moving = states.isEmpty() && placement.epoch() > 0;
            limit = !moving ? null : limit != null ? limit : Instant.now().plus(patience);
            if (!pause(limit != null && limit.isBefore(deadline) ? limit : deadline)) {
                throw SqlState.CANNOT_CONNECT_NOW.error("\"%s\" %s", name, states.isPresent() ? otherwise : absence());
            }
        }
    }

    private String absence() {
        List<Integer> missing = placement.missing();
        return missing.isEmpty()
                ? "is starting"
                : "lacks its buckets " + missing
                        + ", which are starting, being restored, or on an instance that does not answer";
    }

    private boolean pause(Instant deadline) {
        long millis = Duration.between(Instant.now(), deadline).toMillis();
        try {
            if (millis > 0) {
                wait(millis);
            }
            return millis > 0;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw SqlState.CANNOT_CONNECT_NOW.error("the server is stopping");
        }
    }
}
