package io.riffle.topology.read;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.time.Deadline;
import io.riffle.core.time.Time;
import io.riffle.kafka.Partition;
import io.riffle.serdes.Messages;
import io.riffle.state.Entries;
import io.riffle.state.Hold;
import io.riffle.state.RunSet;
import io.riffle.topology.epoch.Bucket;
import io.riffle.topology.epoch.BucketState;
import io.riffle.topology.epoch.ViewSpec;
import io.riffle.topology.operator.Meter;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The committed state of a view's buckets, here and on other instances, and who is reading it. The view's epoch is that
 * of its slowest bucket.
 *
 * <p>An instance's {@link Hold} has a floor of at most its own idea of that epoch, which never goes back and is the only
 * one that it leases anew. So what it last reported still covers every lease that it has taken since.
 */
public final class ViewState implements Bucket.Observer {
    /** Stands for the pool where a failure is not that of one bucket. */
    public static final int ALL_BUCKETS = -1;

    /** How long a read waits for buckets that were there before. */
    static final Duration PATIENCE = Duration.ofSeconds(10);

    /**
     * What has gone through the buckets that run here.
     *
     * @param rowsOut the diffs that they have committed
     * @param freshnessMillis from the timestamp of a recent message to the commit of its epoch, or 0 if none has come lately
     */
    public record Throughput(long messagesIn, long rowsOut, long freshnessMillis) {}

    private final Time time;
    private final Placement placement;
    private final Set<Lease> leases = new HashSet<>();
    private final SortedMap<Integer, SqlException> failures = new TreeMap<>();
    private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
    private final Traffic traffic = new Traffic();
    private volatile ViewSpec spec;
    private volatile Runnable onVacancy = () -> {};
    private volatile List<ViewState> above = List.of();
    private volatile List<Bucket.ErrorSink> errorSinks = List.of();
    private final Map<Integer, Meter> meters = new ConcurrentHashMap<>();
    private @Nullable String failureBelow;
    private long changes;

    /** What {@link #buckets} gives until the next change, once it has been worked out and unless that is nothing. */
    private @Nullable List<BucketState> readable;

    private final Map<Lease.Part, EpochRuns> lastRead = new ConcurrentHashMap<>();
    private boolean hasSubscribers;
    private @Nullable SqlException closed;

    public ViewState(ViewSpec spec, Time time) {
        this.spec = spec;
        this.time = time;
        this.placement = new Placement(spec.plan().buckets());
    }

    public ViewSpec spec() {
        return spec;
    }

    public Node.View view() {
        return spec.plan().view();
    }

    Time time() {
        return time;
    }

    public boolean isRetired() {
        return spec.mode() == ViewSpec.Mode.RETIRED;
    }

    public synchronized void update(ViewSpec changed) {
        spec = changed;
        changed();
    }

    /** Has a listener run, under this object's lock, after each change, until the result is run. */
    public Runnable listen(Runnable listener) {
        listeners.add(listener);
        return () -> listeners.remove(listener);
    }

    /** Takes the epoch that the bucket had when it was last published here, or else when it was opened. */
    public synchronized void publish(int bucket, long epochBefore, BucketState state) {
        traffic.committed(epochBefore, state, time.wallMillis());
        placement.put(bucket, state);
        changed();
    }

    /** The bucket's store is closing. */
    public synchronized void withdraw(int bucket) {
        placement.remove(bucket);
        failures.remove(bucket);
        traffic.forgetFollowed();
        changed();
        onVacancy.run();
    }

    /** Sets what runs, under this object's lock, when a bucket may have lost its instance. */
    public void onVacancy(Runnable listener) {
        onVacancy = listener;
    }

    /** The buckets that nobody runs now, each as it was last heard of. */
    public synchronized Map<Integer, BucketState> vacancies() {
        return placement.vacancies();
    }

    /** Sets the vacant buckets that can be read from a store here. */
    public synchronized void standIn(Map<Integer, BucketState> states) {
        if (placement.standIn(states)) {
            changed();
        }
    }

    /** Sets or clears the reason why a bucket does not advance. */
    public synchronized void fail(int bucket, @Nullable SqlException cause) {
        if ((cause == null ? failures.remove(bucket) : failures.put(bucket, cause)) != cause) {
            changed();
        }
    }

    /** Ends all reads for good. */
    public synchronized void close(SqlException reason) {
        closed = reason;
        changed();
    }

    public synchronized boolean isClosed() {
        return closed != null;
    }

    private void changed() {
        changes++;
        wakeAll();
    }

    private void wakeAll() {
        readable = null;
        lastRead.clear();
        listeners.forEach(Runnable::run);
        notifyAll();
    }

    /** Why the view fails, here or elsewhere. */
    public synchronized Optional<String> failure() {
        return failureOfItsOwn().or(() -> Optional.ofNullable(failureBelow));
    }

    /** The same, unless it is only that something which it imports is failing. */
    public synchronized Optional<String> failureOfItsOwn() {
        return ownFailure().or(placement::peerFailure);
    }

    /** Sets or clears the reason why something that it imports does not advance. */
    public synchronized void failBelow(@Nullable String cause) {
        if (!Objects.equals(cause, failureBelow)) {
            failureBelow = cause;
            wakeAll();
        }
    }

    /** Sets the views that import it, directly or not, and whose input its messages therefore are. */
    public void feed(List<ViewState> importers) {
        above = importers;
    }

    public void setErrorSinks(List<Bucket.ErrorSink> sinks) {
        errorSinks = sinks;
    }

    @Override
    public List<Bucket.ErrorSink> errorSinks() {
        return errorSinks;
    }

    @Override
    public Meter meter(int bucket, Plan plan) {
        return meters.compute(bucket, (unused, known) -> known != null && known.isOf(plan) ? known : new Meter(plan));
    }

    /** The buckets that are anywhere, by their numbers, also while the view cannot be read. */
    public synchronized SortedMap<Integer, BucketState> present() {
        return placement.present();
    }

    private Optional<String> ownFailure() {
        return failures.isEmpty()
                ? Optional.empty()
                : failures.values().stream().findFirst().map(SqlException::detail);
    }

    /** Takes the addresses of all other instances. */
    public synchronized void meet(Set<String> peers) {
        placement.meet(peers);
        readable = null;
    }

    public synchronized void hear(String peer, Report report) {
        if (placement.peers().containsKey(peer)) {
            Set<Integer> before =
                    requireNonNull(placement.peers().get(peer)).buckets().keySet();
            placement.hear(peer, report);
            wakeAll();
            if (!report.buckets().keySet().containsAll(before)) {
                onVacancy.run();
            }
        }
    }

    /** A peer does not answer. Its buckets cannot be read, but its readers may still be there. */
    public synchronized void lose(String peer) {
        Report last = placement.peers().get(peer);
        if (last != null && (!last.buckets().isEmpty() || !last.standIns().isEmpty() || last.failure() != null)) {
            hear(peer, new Report(last.hold(), Map.of(), Map.of(), null, last.hasSubscribers()));
        }
    }

    public synchronized Report report() {
        return new Report(
                ownHold(),
                Map.copyOf(placement.local()),
                Map.copyOf(placement.standIns()),
                ownFailure().orElse(null),
                hasSubscribers);
    }

    public synchronized void setSubscribed(boolean has) {
        if (hasSubscribers != has) {
            hasSubscribers = has;
            changed();
        }
    }

    /** Whether another instance has subscribers of it, who may come here. */
    public synchronized boolean isSubscribedElsewhere() {
        return placement.peers().values().stream().anyMatch(Report::hasSubscribers);
    }

    /** Differs whenever the {@link #report} does. */
    public synchronized long reportStamp() {
        return (changes << 32) + ownHold().hashCode();
    }

    private Hold ownHold() {
        return new Hold(
                leases.stream().filter(Lease::follows).mapToLong(Lease::epoch).reduce(placement.epoch(), Math::min),
                leases.stream().map(Lease::epoch).distinct().sorted().toList());
    }

    @Override
    public synchronized Hold hold() {
        return ownHold().and(placement.peersHold());
    }

    @Override
    public synchronized long reached() {
        return Math.min(placement.epoch(), placement.peersHold().floor());
    }

    @Override
    public void took(Messages messages) {
        count(messages);
        above.forEach(importer -> importer.count(messages));
    }

    private synchronized void count(Messages messages) {
        traffic.took(messages);
    }

    public synchronized Throughput throughput() {
        return traffic.throughput(time.wallMillis());
    }

    /** Whether any instance has a lease. */
    public synchronized boolean isRead() {
        return !hold().pins().isEmpty();
    }

    /** The buckets that run here. */
    public synchronized Map<Integer, BucketState> localBuckets() {
        return Map.copyOf(placement.local());
    }

    /** The committed entries of a bucket that runs here, or has a stand-in here. */
    public synchronized Optional<Entries> entriesOf(int bucket) {
        return Optional.ofNullable(placement
                        .standIns()
                        .getOrDefault(bucket, placement.local().get(bucket)))
                .map(BucketState::entries);
    }

    /** Whether bucket 0 is here, and with it the view's sinks and writer. */
    public synchronized boolean leads() {
        return placement.local().containsKey(0);
    }

    /** The other instance that has bucket 0. */
    public synchronized Optional<String> leader() {
        return placement.peerWith(0);
    }

    /** The last epoch that all buckets have committed, or 0 while there is none to read. */
    public synchronized long epoch() {
        return placement.epoch() > spec.epochBase() ? placement.epoch() : 0;
    }

    /** All buckets, if all can be read at the view's epoch. */
    public synchronized Optional<List<BucketState>> buckets() {
        long epoch = epoch();
        if (readable == null && closed == null && epoch > 0) {
            readable = placement
                    .all()
                    .filter(all -> all.stream()
                            .allMatch(each -> each.rows().separates(epoch)
                                    && each.errors().separates(epoch)))
                    .orElse(null);
        }
        return Optional.ofNullable(readable);
    }

    RunSet runsOf(Lease.Part part, List<BucketState> states, long epoch) {
        EpochRuns known = lastRead.get(part);
        if (known == null || known.states() != states || known.epoch() != epoch) {
            known = EpochRuns.of(spec.plan(), part, states, epoch);
            lastRead.put(part, known);
        }
        return known.runs();
    }

    public synchronized Optional<Census> census() {
        return buckets().map(all -> Census.of(all, placement.epoch()));
    }

    /** The same if it can be read, and else the sizes of what there is. */
    public synchronized Census censusSoFar() {
        return census().orElseGet(
                        () -> Census.ofSizes(List.copyOf(placement.present().values())));
    }

    /** How many of the offsets before the given ones their buckets have not committed in a complete epoch. */
    public synchronized long lag(Map<Partition, Long> offsets) {
        long lag = 0;
        for (Map.Entry<Partition, Long> end : offsets.entrySet()) {
            BucketState state = placement.find(spec.bucketOf(end.getKey()));
            lag += Math.max(
                    0, end.getValue() - (state == null ? 0 : state.covered().getOrDefault(end.getKey(), 0L)));
        }
        return lag;
    }

    /** Waits for an epoch that holds all messages before some offsets. */
    public synchronized void awaitOffsets(Map<Partition, Long> offsets, Deadline deadline) {
        List<BucketState> states = awaitMove(deadline, "has not caught up with its input yet", () -> lag(offsets) == 0);
        awaitEpoch(states.stream().mapToLong(BucketState::epoch).reduce(spec.freshAfter() + 1, Math::max), deadline);
    }

    public synchronized void awaitEpoch(long epoch, Deadline deadline) {
        awaitMove(deadline, "has not reached epoch " + epoch + " yet", () -> epoch() >= epoch);
    }

    /** Waits for an epoch, and returns whether that can be read. One that was {@linkplain Supply spoiled} cannot. */
    synchronized boolean comesToShow(long epoch, Deadline deadline) {
        return awaitMove(deadline, "has not reached epoch " + epoch + " yet", () -> epoch() >= epoch).stream()
                .allMatch(bucket -> bucket.rows().separates(epoch));
    }

    /** Throws unless the view is going on. */
    synchronized void checkMoves() {
        checkSound();
        if (isRetired()) {
            throw new RetiredException(spec.name());
        }
        if (spec.mode() == ViewSpec.Mode.PAUSED) {
            throw SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE.error(
                    "\"%s\" is paused, and behind its input; RESUME lets it go on", spec.name());
        }
    }

    /** Throws if the view is failing, or has gone. */
    public synchronized void checkSound() {
        if (closed != null) {
            throw closed;
        }
        failure().ifPresent(cause -> {
            throw SqlState.CANNOT_CONNECT_NOW.error("\"%s\" is failing: %s", spec.name(), cause);
        });
    }

    private List<BucketState> awaitMove(Deadline deadline, String otherwise, BooleanSupplier ready) {
        return await(deadline, PATIENCE, otherwise, all -> {
            checkSound();
            boolean isReady = ready.getAsBoolean();
            if (!isReady || isRetired()) {
                checkMoves();
            }
            return isReady;
        });
    }

    /** Whether an epoch after the given one comes before the deadline. */
    public synchronized boolean passes(long epoch, Deadline deadline) {
        while (epoch() <= epoch && closed == null && !isRetired() && deadline.pause(this)) {
            // Any bucket's commit ends the pause.
        }
        if (closed != null) {
            throw closed;
        }
        return epoch() > epoch;
    }

    /** The epochs that all buckets keep for a sink, in order. */
    public synchronized List<Long> pins(String sink) {
        return placement.all().stream()
                .flatMap(all -> all.get(0).pins().getOrDefault(sink, List.of()).stream()
                        .filter(pin -> all.stream()
                                .allMatch(each -> each.pins()
                                        .getOrDefault(sink, List.of())
                                        .contains(pin))))
                .toList();
    }

    /** Whether all buckets come to keep an epoch for a sink before the deadline. */
    public synchronized boolean awaitPin(String sink, long epoch, Deadline deadline) {
        while (!pins(sink).contains(epoch) && closed == null && deadline.pause(this)) {
            // Any bucket's commit ends the pause.
        }
        return pins(sink).contains(epoch);
    }

    /** Leases the view's epoch. */
    public Lease lease(Deadline deadline) {
        return lease(deadline, false);
    }

    /** Leases the view's epoch and all after it. */
    public Lease follow(Deadline deadline) {
        return lease(deadline, true);
    }

    private synchronized Lease lease(Deadline deadline, boolean follows) {
        await(deadline, PATIENCE, "", all -> true);
        checkSound();
        return add(new Lease(this, placement.epoch(), follows));
    }

    /** Leases the view's epoch for a reader that must not wait, for a bucket or for another instance. Throws if it would have to. */
    public synchronized Lease leaseAtOnce() {
        checkSound();
        if (buckets().isEmpty() || !placement.isAlone()) {
            throw SqlState.CANNOT_CONNECT_NOW.error("\"%s\" cannot be read at once", spec.name());
        }
        return add(new Lease(this, placement.epoch(), false, Duration.ZERO));
    }

    /** Leases an epoch that something else holds. Reading it fails if it has been merged away. */
    public Lease leaseAgain(long epoch) {
        return add(new Lease(this, epoch, false));
    }

    synchronized Lease add(Lease lease) {
        leases.add(lease);
        return lease;
    }

    synchronized void release(Lease lease) {
        leases.remove(lease);
    }

    /** The buckets as they are now, other than {@code stale}, whose runs were found to be gone. */
    synchronized List<BucketState> bucketsFor(Lease lease, @Nullable List<BucketState> stale, Deadline deadline) {
        return await(
                deadline,
                Duration.ofDays(1),
                "is moving its state",
                all -> placement.epoch() >= lease.epoch() && !all.equals(stale));
    }

    private List<BucketState> await(
            Deadline deadline, Duration patience, String otherwise, Predicate<List<BucketState>> ready) {
        Deadline limit = deadline;
        while (true) {
            Optional<List<BucketState>> states = buckets();
            if (states.isPresent() && ready.test(states.get())) {
                return states.get();
            }
            if (epoch() == 0) {
                checkMoves();
            }
            checkSound();
            limit = states.isEmpty() && epoch() > 0 ? limit.within(patience) : deadline;
            if (!limit.pause(this)) {
                throw SqlState.CANNOT_CONNECT_NOW.error(
                        "\"%s\" %s", spec.name(), states.isPresent() ? otherwise : absence());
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
}
