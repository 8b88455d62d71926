package io.riffle.topology.time;

import static java.util.Objects.requireNonNull;

import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.Timing;
import io.riffle.core.time.Time;
import io.riffle.serdes.Decoder;
import io.riffle.serdes.Messages;
import io.riffle.topology.input.Input;
import io.riffle.topology.input.Subscription;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.ToLongFunction;

/**
 * Follows the event time of the partitions that one bucket reads.
 *
 * <p>A partition is <i>idle</i> once it has been read to its end and has brought nothing for its table's timeout. That silence is no
 * evidence, since a reader that has lost its broker hears nothing either: Kafka must have said lately that the partition ends there.
 */
public final class Timekeeper {
    /** A topic's ends are looked at every ten seconds anyway, and for a partition that is idle already that will do. */
    private static final long IDLE_EVIDENCE_MILLIS = 15_000;

    /** How often a watermark that follows the clock moves. */
    private static final long ADVANCE_MILLIS = 1000;

    /** One of the bucket's partitions, as a table with a watermark reads it. */
    private record Lane(
            String table, Timing.EventTime time, Subscription subscription, Input input, Mark mark, boolean isAtEnd) {}

    private final Watermarks state;
    private final List<Table> tables;
    private final Map<String, Subscription> subscriptions;
    private final ToLongFunction<Input> positions;
    private final Time time;

    /** By the wall clock: since when the open epoch has waited for evidence. */
    private long askedAtMillis = Time.NEVER;

    /** Takes the bucket's subscriptions by their topics. */
    public Timekeeper(
            Plan plan,
            Watermarks state,
            Map<String, Subscription> subscriptions,
            ToLongFunction<Input> positions,
            Time time) {
        this.state = state;
        this.tables = plan.sources().stream()
                .map(Node.Source::table)
                .filter(Table::hasWatermark)
                .toList();
        this.subscriptions = subscriptions;
        this.positions = positions;
        this.time = time;
    }

    private Mark mark(String table, Input input, long nowMillis) {
        return state.marks
                .computeIfAbsent(table, any -> new TreeMap<>())
                .computeIfAbsent(input.index(), any -> new Mark(nowMillis));
    }

    /** Takes the next messages of a partition, in an epoch of some time, and gives their rows without those that are late. */
    public Decoder.Decoded judge(
            Node.Source source, Input input, Messages messages, Decoder.Decoded decoded, long nowMillis) {
        if (!source.table().hasWatermark()) {
            return decoded;
        }
        Watermark floor = state.floors.get(source.table().stateName());
        return mark(source.table().stateName(), input, nowMillis)
                .judge(source, messages, decoded, floor == null ? Watermark.UNKNOWN : floor.micros(), nowMillis);
    }

    /** Whether a backfill should leave a partition alone until the others have caught up with its time. Its first epoch takes one
     * fetch of each, to learn where they stand. */
    public boolean isAhead(Input input) {
        long horizon = state.last.read().values().stream()
                .mapToLong(Front::horizon)
                .min()
                .orElse(Front.NO_BACKLOG);
        List<Table> reading = tables.stream()
                .filter(table -> table.topic().equals(input.topic()))
                .toList();
        return !reading.isEmpty()
                && reading.stream()
                        .map(table -> state.marks
                                .getOrDefault(table.stateName(), Collections.emptySortedMap())
                                .get(input.index()))
                        .allMatch(mark -> mark != null
                                && (horizon == Front.NO_BACKLOG
                                        ? mark.movedFrom != Watermark.UNKNOWN
                                        : mark.latest > horizon));
    }

    private List<Lane> lanes(long nowMillis) {
        List<Lane> lanes = new ArrayList<>();
        for (Table table : tables) {
            Subscription subscription = subscriptions.get(table.topic());
            if (subscription != null) {
                Map<Input, Long> ends = subscription.ends();
                subscription
                        .followed()
                        .forEach(input -> lanes.add(new Lane(
                                table.stateName(),
                                requireNonNull(table.timing().eventTime()),
                                subscription,
                                input,
                                mark(table.stateName(), input, nowMillis),
                                positions.applyAsLong(input) >= ends.getOrDefault(input, Long.MAX_VALUE))));
            }
        }
        return lanes;
    }

    /** In a backfill, a partition has also been quiet for as long as the messages of all that are still behind are younger than its last. */
    private boolean seemsIdle(Lane lane, long nowMillis) {
        Front last = state.last.read().get(lane.table());
        long backlog = last == null || last.backlogMillis() == Front.NO_BACKLOG ? 0 : last.backlogMillis();
        long timeout = lane.time().idleMillis();
        return lane.isAtEnd()
                && (nowMillis - lane.mark().heardAtMillis >= timeout || backlog - lane.mark().writtenMillis > timeout);
    }

    private long evidenceSince(Lane lane) {
        return askedAtMillis
                - (!lane.mark().isIdle
                        ? 0
                        : lane.time().advancesWhenIdle() ? ADVANCE_MILLIS / 2 : IDLE_EVIDENCE_MILLIS);
    }

    /** Whether an epoch of some time can be closed. If not, Kafka has been asked where the partitions end that seem idle. */
    public boolean hasEvidence(long nowMillis) {
        boolean isFirstLook = askedAtMillis == Time.NEVER;
        askedAtMillis = Math.min(askedAtMillis, time.wallMillis());
        List<Subscription> lacking = lanes(nowMillis).stream()
                .filter(lane ->
                        seemsIdle(lane, nowMillis) && lane.subscription().checkedAtMillis() < evidenceSince(lane))
                .map(Lane::subscription)
                .distinct()
                .toList();
        lacking.forEach(subscription -> subscription.recheck(isFirstLook));
        return lacking.isEmpty();
    }

    /** Ends an epoch that {@linkplain #hasEvidence has its evidence}, and that was to be read up to some offsets. Takes how many
     * messages of the densest partition an epoch of a backfill is to have. */
    public SortedMap<String, Front> close(long nowMillis, Map<Input, Long> targets, long epochOffsets) {
        SortedMap<String, Front> fronts = new TreeMap<>();
        for (Lane lane : lanes(nowMillis)) {
            Mark mark = lane.mark();
            boolean seemsIdle = seemsIdle(lane, nowMillis);
            long levelAt = lane.subscription().levelAtMillis(lane.input());
            mark.isIdle = seemsIdle && levelAt >= evidenceSince(lane);
            mark.heardAtMillis = !lane.isAtEnd() || (seemsIdle && !mark.isIdle) ? nowMillis : mark.heardAtMillis;
            boolean hasBacklog = positions.applyAsLong(lane.input()) < targets.getOrDefault(lane.input(), 0L);
            mark.close(epochOffsets);
            fronts.merge(
                    lane.table(),
                    front(lane, hasBacklog, nowMillis - Math.max(0, askedAtMillis - levelAt)),
                    Front::and);
        }
        state.timeMillis = nowMillis;
        askedAtMillis = Time.NEVER;
        return fronts;
    }

    private static Front front(Lane lane, boolean hasBacklog, long quietUntilMillis) {
        Mark mark = lane.mark();
        long watermark = mark.watermark(lane.time());
        String name = "partition %s of table \"%s\"".formatted(lane.input().index(), lane.table());
        return new Front(
                mark.isIdle
                        ? Watermark.UNHELD
                        : new Watermark(
                                watermark,
                                watermark == Watermark.UNKNOWN ? name + ", which has brought no time yet" : name),
                watermark,
                lane.time().advancesWhenIdle()
                        ? quietUntilMillis * 1000 - lane.time().delayMicros()
                        : Watermark.UNKNOWN,
                hasBacklog ? mark.latest + mark.paceMicros : Front.NO_BACKLOG,
                hasBacklog ? mark.writtenMillis : Front.NO_BACKLOG);
    }

    /** When an epoch could move a watermark even with no input, or {@link Time#NEVER}. */
    public long alarmMillis() {
        long alarm = Time.NEVER;
        for (Table table : tables) {
            Timing.EventTime declared = requireNonNull(table.timing().eventTime());
            for (Mark mark : state.marks
                    .getOrDefault(table.stateName(), Collections.emptySortedMap())
                    .values()) {
                alarm = mark.isIdle ? alarm : Math.min(alarm, mark.heardAtMillis + declared.idleMillis());
            }
            Front front = state.last.read().get(table.stateName());
            if (declared.advancesWhenIdle() && front != null && front.isIdle()) {
                alarm = Math.min(alarm, state.timeMillis + ADVANCE_MILLIS);
            }
        }
        return alarm;
    }
}
