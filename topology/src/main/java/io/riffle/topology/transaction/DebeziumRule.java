package io.riffle.topology.transaction;

import static java.util.Objects.requireNonNull;

import io.riffle.serdes.Messages;
import io.riffle.serdes.transaction.Mark;
import io.riffle.topology.input.Input;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Admits the transactions of a Debezium connector in their order. One <i>passes</i> when its END marker has been read and each topic
 * has as many different events of it as that counts. The offsets after the passed events are admitted if no other event lies before them.
 *
 * <p>Events may be missing for good, because they were compacted, have expired, or lie before where the looking began. Their
 * transactions pass without them, and nothing is admitted until the later events that take their place have passed too.
 */
final class DebeziumRule implements Rule {
    /** The events of a transaction can be this much behind its END. */
    private static final long SKEW_MILLIS = 1000;

    /** Events are taken to have outlived their markers if none has come for this long. */
    private static final long EXPIRED_MILLIS = 5000;

    /** A track that is being searched may hold so many times more. */
    private static final int SEARCHING_FACTOR = 50;

    private final Input markerTopic;
    private final int mostStretches;
    private final MarkerOrder order;
    private final Snapshots snapshots = new Snapshots();
    private final Map<Lane, Track> tracks = new LinkedHashMap<>();
    private final Map<String, List<Track>> byTopic = new TreeMap<>();

    /** Nothing is admitted before these tracks reach these offsets. */
    private final Map<Track, Long> floors = new HashMap<>();

    /** The transactions that have passed, and of which events wait behind those of another. */
    private final Set<Transaction> blocked = new HashSet<>();

    /** By the name of a table, the topic that has its events, if that is read. */
    private final Map<String, String> topicsOfTables = new HashMap<>();

    private final Map<Lane, Long> admittedMarkers = new HashMap<>();
    private @Nullable Transaction lastPassed;

    /** Whether all tracks have come to where the markers in sight begin. */
    private boolean isLevel;

    // What the current judgement has come to.
    private long nowMillis;
    private long patientUntilMillis;
    private boolean awaitsEvents;
    private boolean holdsEvents;
    private boolean knowsTables;
    private @Nullable Awaited awaited;

    /** The tracks in which the awaited events may yet lie, behind others that cannot be judged before those. They may hold more. */
    private final Set<Track> searching = new HashSet<>();

    /** Takes how many transactions it remembers. */
    DebeziumRule(Input markerTopic, int remembered) {
        this.order = new MarkerOrder(remembered);
        this.mostStretches = remembered / 5;
        this.markerTopic = markerTopic;
    }

    @Override
    public void add(Lane lane) {
        if (lane.input.at(0).equals(markerTopic)) {
            order.add(lane);
            return;
        }
        Track track = new Track(lane);
        tracks.put(lane, track);
        byTopic.computeIfAbsent(lane.input.topic(), unused -> new ArrayList<>()).add(track);
        if (lane.start > 0 && !lane.hasReadHistory()) {
            floors.put(track, lane.start + 1);
        }
    }

    @Override
    public void take(Lane lane, Messages messages, List<Mark> marks, long readAtMillis) {
        Track track = tracks.get(lane);
        for (int message = 0; message < marks.size(); message++) {
            long timestamp = messages.timestampMillis(message);
            Mark mark = marks.get(message);
            if (track == null) {
                order.take(lane, mark, messages.offset(message), timestamp, readAtMillis);
                snapshots.noteOver(timestamp);
                continue;
            }
            track.noteFirst(timestamp);
            track.extendTo(messages.offset(message));
            if (mark instanceof Mark.Change change) {
                Transaction transaction = order.named(change.transaction());
                track.add(
                        transaction,
                        transaction.see(lane.input.topic(), change.order()),
                        change.order(),
                        messages,
                        message);
            } else if (mark instanceof Mark.Snapshot event && !lane.wasAdmitted(messages.offset(message))) {
                track.add(snapshots.add(lane, event, timestamp, readAtMillis), true, 0, messages, message);
            }
        }
        if (track != null) {
            track.extendTo(messages.nextOffset());
            // The messages may have shown whose events the topic has.
            topicsOfTables.values().removeIf(String::isEmpty);
        }
    }

    @Override
    public Finding judge(Set<String> released, long now) {
        nowMillis = now;
        awaited = null;
        awaitsEvents = false;
        holdsEvents = false;
        searching.clear();
        tracks.values().forEach(Track::beginJudging);
        patientUntilMillis = order.sort(now);
        knowsTables = tracks.keySet().stream().allMatch(lane -> lane.reader.knowsItsTables());
        boolean found = false;
        do {
            tracks.values().forEach(track -> advance(track, released));
            if (isWhole()) {
                found = true;
                tracks.values().forEach(track -> track.admitted = track.reach());
                order.lanes().forEach(lane -> admittedMarkers.put(lane, order.reach(lane)));
            }
        } while (passNext(released));
        SortedMap<Input, Long> admitted = new TreeMap<>();
        tracks.forEach((lane, track) -> admitted.put(lane.input, track.admitted));
        admittedMarkers.forEach((lane, offset) -> admitted.put(lane.input, offset));
        return new Finding(
                found || !admittedMarkers.isEmpty() ? Optional.of(admitted) : Optional.empty(),
                Optional.ofNullable(awaited).or(this::unmarked),
                patientUntilMillis);
    }

    private void advance(Track track, Set<String> released) {
        for (Track.Stretch head = track.head(); head != null; head = track.head()) {
            Transaction transaction = head.transaction;
            if (head.isUnseen && !transaction.isPassed) {
                if (transaction.isRanked() || transaction == snapshots.open()) {
                    return;
                }
                transaction.isReleased = released.contains(transaction.id);
                if (transaction.isReleased || hasOutlivedMarkers(track, head)) {
                    transaction.hasOutlivedMarkers = true;
                    transaction.wasAdmitted = track.lane.wasAdmitted(head.firstOffset);
                    pass(transaction, false);
                } else if (track.hasNewRanked()) {
                    transaction.passAsRepeated();
                } else {
                    return;
                }
            }
            track.pop();
            if (transaction.waiting == 0) {
                blocked.remove(transaction);
            }
        }
    }

    /** Takes events of which no marker has been read. */
    private boolean hasOutlivedMarkers(Track track, Track.Stretch events) {
        if (track.lane.wasAdmitted(events.firstOffset)) {
            return order.hasReadHistory() || track.hasNewRanked();
        }
        if (goesOn(track) || events.firstOffset >= track.lane.historyEnd) {
            return false;
        }
        // Timestamps are the last resort: a marker that was sent again is later than the events that came before it.
        if (track.hasNewRanked() || !order.hasReadHistory()) {
            return track.hasNewRanked();
        }
        // A topic that has lost no marker has yet to get theirs.
        if (order.lanes().stream().allMatch(lane -> lane.start == 0)) {
            return false;
        }
        if (order.firstMillis() != Long.MAX_VALUE) {
            return events.firstTimestampMillis <= order.firstMillis();
        }
        Lane markers = order.lanes().iterator().next();
        boolean isLongEnough = isTime(markers.readAtMillis + EXPIRED_MILLIS);
        holdsEvents |= !isLongEnough;
        return isLongEnough;
    }

    /** Whether a time has come. If not, the rule wants to judge again then. */
    private boolean isTime(long millis) {
        patientUntilMillis = millis > nowMillis ? Math.min(patientUntilMillis, millis) : patientUntilMillis;
        return millis <= nowMillis;
    }

    private boolean isWhole() {
        if (!floors.isEmpty()) {
            floors.entrySet().removeIf(floor -> floor.getKey().reach() >= floor.getValue());
        }
        isLevel = isLevel || tracks.values().stream().noneMatch(this::mayHoldOlderEvents);
        return isLevel
                && blocked.isEmpty()
                && floors.isEmpty()
                && (lastPassed == null || order.isSureAfter(lastPassed));
    }

    /** Whether events may yet turn out to be older than all markers in sight. Those markers must not be admitted without them. */
    private boolean mayHoldOlderEvents(Track track) {
        if (goesOn(track) || order.lanes().stream().allMatch(lane -> lane.start == 0)) {
            return false;
        }
        Track.Stretch head = track.head();
        return head == null
                ? !track.lane.hasReadHistory() && !track.hasPassedRanked()
                : !head.transaction.isRanked() && (holdsEvents || !order.hasReadHistory());
    }

    private boolean goesOn(Track track) {
        return track.lane.goesOn() && order.lanes().stream().allMatch(Lane::goesOn);
    }

    private boolean passNext(Set<String> released) {
        Transaction next = order.next();
        Transaction snapshot = snapshots.open();
        if (snapshot != null && (next == null || snapshots.precedes(next))) {
            if (!isOver(snapshot) && !released.contains(snapshot.id)) {
                return false;
            }
            snapshots.close();
            pass(snapshot, false);
            return true;
        }
        if (next == null) {
            return false;
        }
        next.isReleased = released.contains(next.id);
        boolean isComplete = isComplete(next);
        if (!isComplete && !next.isReleased && !mayLack(next)) {
            return false;
        }
        next.lacksEvents = !isComplete;
        // A topic that has had no event yet may prove to have some of this transaction.
        pass(next, isComplete && knowsTables);
        order.moveOn();
        lastPassed = next;
        return true;
    }

    private void pass(Transaction transaction, boolean isComplete) {
        transaction.pass(isComplete);
        if (transaction.waiting > 0) {
            blocked.add(transaction);
        }
    }

    private boolean isOver(Transaction snapshot) {
        List<String> unfinished = snapshots.unfinished(byTopic.keySet());
        boolean isRead = tracks.values().stream().allMatch(track -> track.lane.isAtEnd || track.isPast(snapshot));
        boolean isSettled = tracks.values().stream().allMatch(track -> track.isPast(snapshot))
                || (isTime(snapshots.settledAtMillis()) && isRead);
        holdsEvents |= !isSettled;
        if (!unfinished.isEmpty()) {
            awaited = new Awaited(snapshot.id, "it has not come to its end in " + String.join(", ", unfinished));
        }
        return unfinished.isEmpty() && isSettled;
    }

    private boolean isComplete(Transaction transaction) {
        return transaction.counts != null && shortfalls(transaction).isEmpty();
    }

    /** By topic, how many events it should have, where fewer have been seen. */
    private Map<String, Long> shortfalls(Transaction transaction) {
        Map<String, Long> expected = new TreeMap<>();
        requireNonNull(transaction.counts).forEach((table, count) -> {
            String topic = topicsOfTables.computeIfAbsent(table, this::topicOf);
            if (!topic.isEmpty()) {
                expected.merge(topic, count, Long::sum);
            }
        });
        expected.entrySet().removeIf(each -> transaction.eventsIn(each.getKey()) >= each.getValue());
        return expected;
    }

    private String topicOf(String table) {
        return tracks.keySet().stream()
                .filter(lane -> lane.reader.carries(table))
                .map(lane -> lane.input.topic())
                .findFirst()
                .orElse("");
    }

    /** Whether the first transaction that has not passed, and is not complete, will never be. */
    private boolean mayLack(Transaction transaction) {
        boolean wasAdmitted = transaction.wasAdmitted;
        if (transaction.counts == null) {
            awaited = new Awaited(transaction.id, "its END is missing in " + markerTopic.topic());
            boolean isIdle = transaction.waiting == 0
                    && order.hasMoreThanOne()
                    && order.lanes().size() == 1;
            awaited = wasAdmitted || isIdle ? null : awaited;
            return wasAdmitted || isIdle;
        }
        Map<String, Long> shortfalls = shortfalls(transaction);
        List<Track> compacted = new ArrayList<>();
        for (String topic : shortfalls.keySet()) {
            List<Track> all = requireNonNull(byTopic.get(topic));
            boolean isLookedFor = all.stream()
                    .allMatch(track -> track.isPast(transaction)
                            || (wasAdmitted && track.lane.position >= track.lane.admitted.orElse(track.lane.historyEnd))
                            || (isTime(transaction.endedAtMillis + SKEW_MILLIS) && track.lane.isAtEnd));
            boolean isCut = wasAdmitted || all.stream().anyMatch(track -> track.mayHaveMissed(transaction));
            List<Track> withGaps = all.stream()
                    .filter(track -> transaction.isHistory && track.lane.isCompacted && track.lane.hasGaps)
                    .toList();
            if (!isLookedFor || (!isCut && withGaps.isEmpty())) {
                shortfalls.keySet().stream()
                        .flatMap(lacking -> requireNonNull(byTopic.get(lacking)).stream())
                        .filter(track -> !track.isPast(transaction))
                        .forEach(searching::add);
                awaitsEvents = !isLookedFor || !isTime(transaction.endedAtMillis + SKEW_MILLIS);
                awaited = new Awaited(
                        transaction.id,
                        shortfalls.entrySet().stream()
                                .map(each -> "%s has %s of its %s events"
                                        .formatted(each.getKey(), transaction.eventsIn(each.getKey()), each.getValue()))
                                .collect(Collectors.joining(", ")));
                return false;
            }
            // What lies before a start may have been compacted too.
            compacted.addAll(wasAdmitted ? List.of() : withGaps);
        }
        compacted.forEach(track -> floors.put(track, track.lane.historyEnd));
        return true;
    }

    /** A transaction of which there are only events. */
    private Optional<Awaited> unmarked() {
        return tracks.values().stream()
                .map(Track::head)
                .filter(Objects::nonNull)
                .filter(head -> !head.transaction.isPassed && head.transaction != snapshots.open())
                .findFirst()
                .map(head -> new Awaited(head.transaction.id, "its END is missing in " + markerTopic.topic()));
    }

    @Override
    public long judged(Lane lane) {
        Track track = tracks.get(lane);
        if (track != null) {
            return holdsEvents ? track.admitted : lane.position;
        }
        return holdsEvents || awaitsEvents || !order.isSorted()
                ? admittedMarkers.getOrDefault(lane, 0L)
                : lane.position;
    }

    @Override
    public boolean isFull(Lane lane) {
        Track track = tracks.get(lane);
        return track == null
                ? order.isFull()
                : track.size() > mostStretches * (searching.contains(track) ? SEARCHING_FACTOR : 1);
    }

    @Override
    public boolean needsMoreHistory() {
        return false;
    }
}
