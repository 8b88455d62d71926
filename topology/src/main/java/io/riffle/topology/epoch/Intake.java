package io.riffle.topology.epoch;

import static java.util.Objects.requireNonNull;

import io.riffle.core.plan.Node;
import io.riffle.core.time.Time;
import io.riffle.serdes.Messages;
import io.riffle.topology.input.Claim;
import io.riffle.topology.input.Input;
import io.riffle.topology.input.Subscription;
import io.riffle.topology.operator.Dataflow;
import io.riffle.topology.operator.Meter;
import io.riffle.topology.time.Fronts;
import io.riffle.topology.time.Timekeeper;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** Reads a bucket's partitions up to the offsets of a tick, and then closes that tick's epoch. */
final class Intake implements AutoCloseable {
    private static final long MAX_WAIT_MILLIS = 100;

    /** A view that can be read goes on for so many times as long before it ends an epoch within a transaction. */
    private static final int PATIENCE_WHEN_GATED = 6;

    private final Bucket.Setting setting;
    private final ViewSpec spec;
    private final Progress progress;
    private final Dataflow dataflow;
    private final Supply supply;
    private final Tombstones tombstones;
    private final Timekeeper timekeeper;
    private final Seals seals;

    /** Whether watermarks bound its state, so that a backfill should read its partitions in step. */
    private final boolean forgets;

    private final SortedMap<Input, Long> starts;
    private final Set<Input> gated;
    private final Map<String, Subscription> subscriptions = new TreeMap<>();

    /** By the wall clock: when this process found that the bucket had read nothing of a partition. */
    private final Map<Input, Long> emptyAtMillis = new HashMap<>();

    private boolean ready;
    private int turn;
    private long beganAtMillis = Time.NEVER;
    private long starvedAtMillis = Time.NEVER;
    private long retryAtMillis;

    Intake(
            ViewSpec spec,
            int bucket,
            Bucket.Setting setting,
            Progress progress,
            Dataflow dataflow,
            Supply supply,
            Seals seals) {
        this.seals = seals;
        this.supply = supply;
        this.setting = setting;
        this.spec = spec;
        this.progress = progress;
        this.dataflow = dataflow;
        this.tombstones = new Tombstones(progress.unreadSince, progress.deadlines);
        this.starts = spec.startsOf(bucket);
        this.gated = spec.gated();
        this.timekeeper =
                new Timekeeper(spec.plan(), progress.watermarks, subscriptions, this::position, setting.time());
        this.forgets = progress.hasWatermarks && dataflow.forgets();
        for (Claim claim : spec.mode() == ViewSpec.Mode.RUNNING ? spec.claimsOf(bucket) : List.<Claim>of()) {
            subscriptions.put(claim.topic().topic(), setting.inputs().subscribe(claim, progress.positions));
        }
    }

    /** Whether all topics have been looked at. Throws if the view cannot go on with one. */
    boolean isReady() {
        if (!subscriptions.values().stream().allMatch(Subscription::isReady)) {
            return starve();
        }
        starvedAtMillis = ready ? starvedAtMillis : Time.NEVER;
        ready = true;
        return true;
    }

    boolean isStarved() {
        return starvedAtMillis != Time.NEVER;
    }

    /** When to look again for what was not there. */
    long retryAtMillis() {
        return isStarved() ? retryAtMillis : 0;
    }

    /** Nothing tells a task that a fetch has come, so it looks again, and the less often the longer it has waited. */
    private boolean starve() {
        long now = setting.time().millis();
        starvedAtMillis = Math.min(starvedAtMillis, now);
        retryAtMillis = now + Math.min(MAX_WAIT_MILLIS, 2 + (now - starvedAtMillis) / 4);
        return false;
    }

    /** Reads some messages of one partition, or closes the epoch. Returns false if it could do neither. */
    boolean read() {
        Message.Tick tick = progress.reading;
        if (tick == null) {
            return false;
        }
        long now = setting.time().millis();
        beganAtMillis = Math.min(beganAtMillis, now);
        List<Input> open = tick.targets().keySet().stream()
                .filter(input -> position(input) < requireNonNull(tick.targets().get(input)))
                .filter(input -> !(forgets && tick.mayStopShort() && timekeeper.isAhead(input)))
                .toList();
        // Rows that are only passed on never cancel, so there a long epoch would mostly keep the sink idle.
        long longest =
                spec.passesOn() ? setting.pace().restMillis() : setting.pace().catchUpMillis();
        boolean wouldTear = open.stream().anyMatch(input -> gated.contains(input.at(0)));
        if (wouldTear) {
            longest = setting.pace().catchUpMillis() * (progress.shown() > 0 ? PATIENCE_WHEN_GATED : 1);
        }
        if (open.isEmpty() || (tick.mayStopShort() && now - beganAtMillis >= longest)) {
            return close(tick, wouldTear);
        }
        for (int tried = 0; tried < open.size(); tried++) {
            if (read(open.get(Math.floorMod(turn++, open.size())), tick)) {
                starvedAtMillis = Time.NEVER;
                return true;
            }
        }
        return starve();
    }

    /** An epoch that ends within a transaction is stepped, and can never be read. */
    private boolean close(Message.Tick tick, boolean isTorn) {
        if (progress.hasWatermarks && !timekeeper.hasEvidence(tick.timeMillis())) {
            return starve();
        }
        starvedAtMillis = Time.NEVER;
        if (!supply.take(tick.imports())) {
            return false;
        }
        if (progress.hasWatermarks) {
            Fronts fronts = new Fronts(
                    timekeeper.close(
                            tick.timeMillis(), tick.targets(), setting.pace().farOffsets()),
                    supply.watermarks(spec.plan().imports()));
            seals.close(tick.epoch(), fronts);
        }
        progress.isSpoiled |= isTorn;
        SortedMap<Input, Long> covered = new TreeMap<>(progress.positions);
        tick.covers().forEach((input, offset) -> covered.merge(input, offset, Math::max));
        progress.closed.put(tick.epoch(), new Progress.Closed(tick.timeMillis(), covered));
        progress.reading = null;
        beganAtMillis = Time.NEVER;
        return true;
    }

    private long position(Input input) {
        return progress.positions.getOrDefault(input, 0L);
    }

    private boolean read(Input input, Message.Tick tick) {
        Subscription subscription = requireNonNull(subscriptions.get(input.topic()));
        List<Node.Source> sources = subscription.claim().sources();
        boolean keyed = subscription.claim().isKeyed();
        long target = requireNonNull(tick.targets().get(input));
        // A whole fetch sums better, but may keep other views waiting or be too large.
        long until = setting.readsLittle().getAsBoolean()
                ? Math.min(target, position(input) + setting.memory().sizes().sliceRows())
                : target;
        // Where several sources read one topic, the first gets the time of all their decoding.
        dataflow.meter().turnTo(spec.plan().nodes().indexOf(sources.get(0)));
        boolean any = subscription.read(input, position(input), until, (messages, decoded) -> {
            if (keyed) {
                checkTombstones(subscription, input, messages);
            }
            for (int source = 0; source < sources.size(); source++) {
                dataflow.input(
                        spec.plan().nodes().indexOf(sources.get(source)),
                        tick.epoch(),
                        timekeeper.judge(sources.get(source), input, messages, decoded.get(source), tick.timeMillis()));
            }
            progress.positions.put(input, messages.nextOffset());
            setting.observer().took(messages);
        });
        dataflow.meter().turnTo(Meter.REST);
        if (any && keyed) {
            tombstones.advance(input, subscription.levelAtMillis(input), subscription.tombstoneLife());
        }
        return any;
    }

    private void checkTombstones(Subscription subscription, Input input, Messages messages) {
        long now = setting.time().wallMillis();
        if (position(input) == starts.getOrDefault(input, -1L)) {
            emptyAtMillis.put(input, now);
        }
        long levelAt = Math.max(subscription.levelAtMillis(input), emptyAtMillis.getOrDefault(input, 0L));
        tombstones.check(input, messages, position(input), levelAt, subscription.tombstoneLife(), now);
    }

    /** See {@link Timekeeper#alarmMillis}. */
    long alarmMillis() {
        return timekeeper.alarmMillis();
    }

    /** How far the partitions are known to reach. */
    SortedMap<Input, Long> ends() {
        SortedMap<Input, Long> ends = new TreeMap<>(progress.positions);
        subscriptions.values().forEach(each -> each.ends().forEach((input, end) -> ends.merge(input, end, Math::max)));
        return ends;
    }

    @Override
    public void close() {
        subscriptions.values().forEach(Subscription::close);
    }
}
