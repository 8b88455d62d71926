package io.riffle.topology.read;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.state.Horizon;
import io.riffle.topology.epoch.BucketState;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The committed state of a view's buckets in this process, and who is reading it.
 *
 * <p>The view's epoch is that of its slowest bucket. Buckets keep every epoch from there on apart, and also each epoch
 * that is leased. Leases are taken under the same lock under which buckets learn what they may merge, and the epoch
 * never goes back, so no merge can have swallowed an epoch that is about to be leased.
 */
public final class ViewState {
    /** A follower this many epochs behind is cut off, since each epoch that it has not read costs a run. */
    private static final int MAX_EPOCHS_BEHIND = 1200;

    private final String name;
    private final @Nullable BucketState[] buckets;
    private final long[] epochs;
    private final Set<Lease> leases = new HashSet<>();
    private @Nullable SqlException failure;
    private boolean closed;

    public ViewState(String name, int buckets) {
        this.name = name;
        this.buckets = new BucketState[buckets];
        this.epochs = new long[buckets];
    }

    public synchronized void publish(int bucket, BucketState state) {
        buckets[bucket] = state;
        epochs[bucket] = state.epoch();
        long epoch = epoch();
        leases.removeIf(lease -> lease.follows() && lease.epoch() > 0 && epoch - lease.epoch() > MAX_EPOCHS_BEHIND);
        notifyAll();
    }

    /** The bucket's store is closing. */
    public synchronized void withdraw(int bucket) {
        buckets[bucket] = null;
    }

    /** Sets or clears the reason why the view does not advance. */
    public synchronized void fail(@Nullable SqlException cause) {
        failure = cause;
        notifyAll();
    }

    public synchronized @Nullable SqlException failure() {
        return failure;
    }

    /** Ends all reads for good. */
    public synchronized void close(SqlException reason) {
        closed = true;
        fail(reason);
    }

    /** The last epoch that all buckets have committed, or 0. */
    public synchronized long epoch() {
        return Arrays.stream(epochs).min().orElseThrow();
    }

    /** All buckets, if all are here and have an epoch to read. */
    public synchronized Optional<List<BucketState>> buckets() {
        List<BucketState> present =
                Arrays.stream(buckets).filter(Objects::nonNull).toList();
        return present.size() == buckets.length && epoch() > 0 && !closed ? Optional.of(present) : Optional.empty();
    }

    public synchronized Horizon horizon() {
        long floor =
                leases.stream().filter(Lease::follows).mapToLong(Lease::epoch).reduce(epoch(), Math::min);
        long[] pinned = leases.stream().mapToLong(Lease::epoch).toArray();
        return (first, last) -> first == last
                || (last <= floor && Arrays.stream(pinned).noneMatch(epoch -> first <= epoch && epoch < last));
    }

    /** Waits for an epoch that holds all messages before the given offsets: for each topic, one for each partition. */
    public synchronized void awaitOffsets(Map<String, List<Long>> offsets, Instant deadline) {
        List<BucketState> states = await(deadline, "has not caught up with its input yet", all -> lag(offsets) == 0);
        awaitEpoch(states.stream().mapToLong(BucketState::epoch).max().orElseThrow(), deadline);
    }

    /** How many of the offsets before the given ones their buckets have not committed in a complete epoch. */
    public synchronized long lag(Map<String, List<Long>> offsets) {
        long lag = 0;
        for (Map.Entry<String, List<Long>> topic : offsets.entrySet()) {
            for (int bucket = 0; bucket < topic.getValue().size(); bucket++) {
                BucketState state = buckets[bucket];
                lag += Math.max(
                        0,
                        topic.getValue().get(bucket)
                                - (state == null ? 0 : state.covered().getOrDefault(topic.getKey(), 0L)));
            }
        }
        return lag;
    }

    public synchronized void awaitEpoch(long epoch, Instant deadline) {
        await(deadline, "has not reached epoch " + epoch + " yet", all -> epoch() >= epoch);
    }

    /** Whether the epoch comes before the deadline. */
    public synchronized boolean reaches(long epoch, Instant deadline) {
        while (epoch() < epoch && !closed && pause(deadline)) {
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

    /** Leases an epoch that an earlier process held. Reading it fails if it has been merged away since. */
    public Lease leaseAgain(long epoch) {
        return add(new Lease(this, epoch, false));
    }

    /** Keeps all epochs apart for a short time, while a reader finds out which one it needs. */
    public Lease holdAll() {
        return add(new Lease(this, 0, true));
    }

    /** Leases the view's epoch and all after it. */
    public Lease follow(Instant deadline) {
        return lease(deadline, true);
    }

    private synchronized Lease lease(Instant deadline, boolean follows) {
        await(deadline, "", all -> true);
        return add(new Lease(this, epoch(), follows));
    }

    synchronized Lease add(Lease lease) {
        leases.add(lease);
        return lease;
    }

    synchronized void release(Lease lease) {
        leases.remove(lease);
    }

    /** The buckets as they are now, other than {@code stale}, whose runs were found to be gone. */
    synchronized List<BucketState> bucketsFor(Lease lease, @Nullable List<BucketState> stale, Instant deadline) {
        List<BucketState> states = await(deadline, "is moving its state", all -> !all.equals(stale));
        if (!leases.contains(lease)) {
            throw SqlState.SNAPSHOT_TOO_OLD.error(
                    "epoch %s of \"%s\" is no longer held: its reader was too slow", lease.epoch(), name);
        }
        return states;
    }

    private List<BucketState> await(Instant deadline, String otherwise, Predicate<List<BucketState>> ready) {
        while (true) {
            Optional<List<BucketState>> states = buckets();
            if (states.isPresent() && ready.test(states.get())) {
                return states.get();
            }
            if (failure != null) {
                throw closed
                        ? failure
                        : SqlState.CANNOT_CONNECT_NOW.error("\"%s\" is failing: %s", name, failure.detail());
            }
            if (!pause(deadline)) {
                String why =
                        states.isPresent() ? otherwise : "is starting, or not all its buckets are on this instance";
                throw SqlState.CANNOT_CONNECT_NOW.error("\"%s\" %s", name, why);
            }
        }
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
