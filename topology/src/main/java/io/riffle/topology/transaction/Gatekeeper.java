package io.riffle.topology.transaction;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.time.Deadline;
import io.riffle.core.time.Job;
import io.riffle.core.time.Time;
import io.riffle.kafka.Block;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Partition;
import io.riffle.kafka.TopicReader;
import io.riffle.serdes.registry.Registry;
import io.riffle.serdes.transaction.Mark;
import io.riffle.serdes.transaction.MarkReader;
import io.riffle.topology.input.Extent;
import io.riffle.topology.input.Input;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the topics of a {@link Source} ahead of the views, and says up to which offsets they hold whole transactions. The rows wait in
 * Kafka, so a transaction may be of any size. It stores nothing: each start looks back a little from what was admitted, or else from the ends.
 */
public final class Gatekeeper implements TopicReader.Receiver, AutoCloseable {
    /** How many messages of each topic it usually looks back, and how many transactions it remembers. */
    public static final int LOOKBACK = 100_000;

    private static final long CHECK_MILLIS = 10_000;
    private static final long RETRY_MILLIS = 1000;

    /** A wait is named once it has lasted this long. */
    private static final long TELL_MILLIS = 1000;

    private static final int MOST_BLOCKS = 4;

    /** @param waitsFor what holds the source, or nothing */
    public record Verdict(SortedMap<Input, Long> judged, SortedMap<Input, Long> admitted, String waitsFor) {}

    private final Source source;
    private final Cluster cluster;
    private final Registry registry;
    private final Time time;
    private final int remembered;
    private final Runnable onNews;
    private final Job job;
    private final TopicReader reader;
    private final Deque<Block> blocks = new ArrayDeque<>();
    private final Map<Partition, Lane> lanes = new LinkedHashMap<>();
    private final Set<Partition> reading = new HashSet<>();
    private final Map<Partition, Long> fetched = new HashMap<>();
    private volatile Verdict verdict;
    private volatile Set<String> released = Set.of();
    private volatile long checkAtMillis;
    private @Nullable SqlException failure;
    private @Nullable Rule rule;
    private long lookback;
    private String awaitedId = "";
    private long awaitedSinceMillis;

    /** Takes how far its partitions have been judged and admitted, if they have, its {@link #LOOKBACK}, and what runs when there is a new verdict. */
    public Gatekeeper(Source source, Extent before, int lookback, Cluster cluster, Registry registry, Runnable onNews) {
        this.source = source;
        this.cluster = cluster;
        this.registry = registry;
        this.time = cluster.time();
        this.remembered = lookback;
        this.lookback = lookback;
        this.onNews = onNews;
        this.verdict = new Verdict(ofSource(before.judged()), ofSource(before.admitted()), "");
        this.job = time.job("Finding whole transactions in " + source.markers().topic(), Job.Kind.CALL, this::step);
        this.reader = cluster.reader("transactions", true, this);
        job.wake();
    }

    private SortedMap<Input, Long> ofSource(SortedMap<Input, Long> offsets) {
        SortedMap<Input, Long> own = new TreeMap<>(offsets);
        own.keySet().removeIf(input -> !source.topics().contains(input.at(0)));
        return own;
    }

    /** Waits until all that a source's topics hold now has been judged, and returns what is admitted then. */
    public static Map<Input, Long> once(
            Source source, Set<String> released, Cluster cluster, Registry registry, Deadline deadline) {
        Map<Input, Long> ends = new HashMap<>();
        for (Input topic : source.topics()) {
            List<Long> offsets = cluster.endOffsets(
                    topic.topic(), cluster.required(topic.topic()).partitions());
            IntStream.range(0, offsets.size()).forEach(index -> ends.put(topic.at(index), offsets.get(index)));
        }
        Object news = new Object();
        try (Gatekeeper keeper = new Gatekeeper(source, new Extent(), LOOKBACK, cluster, registry, () -> {
            synchronized (news) {
                news.notifyAll();
            }
        })) {
            keeper.release(released);
            synchronized (news) {
                while (ends.entrySet().stream()
                        .anyMatch(end -> keeper.verdict.judged().getOrDefault(end.getKey(), -1L) < end.getValue())) {
                    if (!deadline.pause(news)) {
                        throw SqlState.CANNOT_CONNECT_NOW.error(
                                "cannot find a whole transaction in topic \"%s\": %s",
                                source.markers().topic(),
                                keeper.verdict.waitsFor().isEmpty()
                                        ? "a producer may have one open"
                                        : keeper.verdict.waitsFor());
                    }
                }
            }
            return keeper.verdict.admitted();
        }
    }

    public Source source() {
        return source;
    }

    public Verdict verdict() {
        return verdict;
    }

    /** Sets the transactions that an operator has let through. */
    public void release(Set<String> ids) {
        released = ids.stream().map(Mark::transactionOf).collect(Collectors.toSet());
        job.wake();
    }

    /** Looks for new partitions soon. */
    public void recheck() {
        checkAtMillis = Math.min(checkAtMillis, time.millis() + RETRY_MILLIS / 5);
        job.wake();
    }

    @Override
    public synchronized void take(Block block) {
        if (fetched.replace(block.partition(), block.from(), block.to())) {
            blocks.add(block);
            if (blocks.size() > MOST_BLOCKS * lanes.size() && reading.remove(block.partition())) {
                reader.stop(block.partition());
            }
            job.wake();
        }
    }

    @Override
    public synchronized void fail(Partition partition, long offset, SqlException cause) {
        failure = cause;
        job.wake();
    }

    private long step() {
        try {
            return judge(rule == null || time.millis() >= checkAtMillis ? check() : rule);
        } catch (SqlException e) {
            forget();
            if (!Cluster.isPassing(e) && e.state() != SqlState.SNAPSHOT_TOO_OLD) {
                publish(new Verdict(
                        verdict.judged(), verdict.admitted(), "its transactions cannot be read: " + e.detail()));
            }
            return RETRY_MILLIS;
        }
    }

    private synchronized void forget() {
        reading.forEach(reader::stop);
        reading.clear();
        fetched.clear();
        blocks.clear();
        lanes.clear();
        failure = null;
        rule = null;
    }

    private Rule check() {
        checkAtMillis = time.millis() + CHECK_MILLIS;
        Rule current = rule != null
                ? rule
                : source.marksItself() ? new DiffRule() : new DebeziumRule(source.markerTopic(), remembered);
        for (Input topic : source.topics()) {
            Optional<Cluster.Topic> found =
                    cluster.describe(topic.topic()).filter(each -> each.id().equals(topic.topicId()));
            if (found.isPresent()) {
                addLanes(current, topic, found.get().partitions());
            } else if (topic.equals(source.markerTopic())) {
                throw SqlState.UNDEFINED_OBJECT.error(
                        "topic \"%s\" was deleted; ALTER TABLE ... SET (transaction_topic = ...) names another, or 'none'",
                        topic.topic());
            } else if (lanes.containsKey(topic.partition())) {
                // Its table fails by itself, and the others go on.
                throw TopicReader.gone(topic.partition(), 0);
            }
        }
        rule = current;
        return current;
    }

    private void addLanes(Rule to, Input topic, int partitions) {
        if (lanes.containsKey(topic.at(partitions - 1).partition())) {
            return;
        }
        Lane sibling = lanes.get(topic.partition());
        MarkReader marks = sibling != null
                ? sibling.reader
                : new MarkReader(
                        topic.topic(),
                        source.tables()
                                .getOrDefault(
                                        topic,
                                        source.tables().values().iterator().next()),
                        registry);
        boolean isCompacted = cluster.retention(topic.topic()).isCompacted();
        List<Long> starts = cluster.startOffsets(topic.topic(), partitions);
        List<Long> ends = cluster.offsets(Partition.of(topic.topic(), partitions), Cluster.Bound.STABLE);
        for (int index = 0; index < partitions; index++) {
            Input input = topic.at(index);
            if (!lanes.containsKey(input.partition())) {
                Long admitted = verdict.admitted().get(input);
                boolean isNew = admitted == null && verdict.admitted().containsKey(topic);
                long anchor = isNew ? 0 : admitted == null || admitted < starts.get(index) ? ends.get(index) : admitted;
                Lane lane = new Lane(
                        input,
                        marks,
                        Math.max(starts.get(index), Math.min(anchor, ends.get(index)) - lookback / partitions),
                        ends.get(index),
                        admitted == null ? OptionalLong.empty() : OptionalLong.of(admitted),
                        isCompacted,
                        time.millis());
                to.add(lane);
                synchronized (this) {
                    lanes.put(input.partition(), lane);
                    fetched.put(input.partition(), lane.start);
                }
            }
        }
    }

    private long judge(Rule by) {
        for (Block block : takeBlocks()) {
            Lane lane = requireNonNull(lanes.get(block.partition()));
            block.read(messages -> {
                by.take(lane, messages, lane.reader.read(messages), time.millis());
                lane.pass(messages, time.millis());
            });
            lane.isAtEnd = block.isLast();
        }
        long now = time.millis();
        Rule.Finding finding = by.judge(released, now);
        throttle(by);
        boolean hasHistory = lanes.values().stream().allMatch(lane -> lane.hasReadHistory() || by.isFull(lane));
        if (hasHistory
                && by.needsMoreHistory()
                && lanes.values().stream().anyMatch(lane -> lookback < lane.historyEnd * lanes.size())) {
            lookback *= 16;
            forget();
            return 0;
        }
        String id = finding.awaited().map(Rule.Awaited::id).orElse("");
        awaitedSinceMillis = id.equals(awaitedId) ? awaitedSinceMillis : now;
        awaitedId = id;
        boolean isHeld = !id.isEmpty() && now >= awaitedSinceMillis + TELL_MILLIS;
        conclude(by, finding, hasHistory, isHeld);
        long due = id.isEmpty() ? checkAtMillis : isHeld ? now + RETRY_MILLIS : awaitedSinceMillis + TELL_MILLIS;
        return Math.min(due, finding.patientUntilMillis()) - time.millis();
    }

    private synchronized List<Block> takeBlocks() {
        if (failure != null) {
            throw failure;
        }
        List<Block> taken = List.copyOf(blocks);
        blocks.clear();
        return taken;
    }

    private synchronized void throttle(Rule by) {
        lanes.forEach((partition, lane) -> {
            if (by.isFull(lane)) {
                if (reading.remove(partition)) {
                    reader.stop(partition);
                }
            } else if (reading.add(partition)) {
                reader.read(partition, requireNonNull(fetched.get(partition)));
            }
        });
    }

    private void conclude(Rule by, Rule.Finding finding, boolean hasHistory, boolean isHeld) {
        SortedMap<Input, Long> admitted = new TreeMap<>(verdict.admitted());
        boolean knowsAll = lanes.values().stream().allMatch(lane -> admitted.containsKey(lane.input.at(0)));
        finding.admitted()
                .filter(offsets -> (knowsAll || hasHistory) && !goesBack(offsets))
                .ifPresent(offsets -> offsets.forEach((input, offset) -> admitted.merge(input, offset, Math::max)));
        SortedMap<Input, Long> judged = new TreeMap<>(verdict.judged());
        if (knowsAll || hasHistory) {
            judged(by, admitted, isHeld).forEach((input, offset) -> judged.merge(input, offset, Math::max));
        }
        publish(new Verdict(
                judged,
                admitted,
                finding.awaited()
                        .filter(any -> isHeld)
                        .map(awaited -> "transaction '%s' is not whole: %s".formatted(awaited.id(), awaited.lack()))
                        .orElse("")));
    }

    /**
     * The offsets within which no whole transaction waits. A source that is stuck has none anywhere, so a lane that has stopped reading
     * then counts to its end. That says nothing once the source goes on, and no lane moves until all have been read that far.
     */
    private Map<Input, Long> judged(Rule by, SortedMap<Input, Long> admitted, boolean isHeld) {
        boolean isStuck = isHeld && lanes.values().stream().allMatch(lane -> lane.isAtEnd || by.isFull(lane));
        Map<Input, Long> judged = new HashMap<>();
        for (Lane lane : lanes.values()) {
            boolean skips = isStuck && by.isFull(lane);
            if (!skips && lane.position < verdict.judged().getOrDefault(lane.input, 0L)) {
                return Map.of();
            }
            if (admitted.containsKey(lane.input.at(0))) {
                long offset = skips ? cluster.offset(lane.input.partition(), Cluster.Bound.END) : by.judged(lane);
                judged.put(lane.input, Math.max(offset, admitted.getOrDefault(lane.input, 0L)));
            }
        }
        return judged;
    }

    private boolean goesBack(SortedMap<Input, Long> offsets) {
        Input markers = source.markerTopic();
        return verdict.admitted().subMap(markers, markers.at(Integer.MAX_VALUE)).entrySet().stream()
                .anyMatch(before -> offsets.getOrDefault(before.getKey(), 0L) < before.getValue());
    }

    private void publish(Verdict reached) {
        if (!reached.equals(verdict)) {
            verdict = reached;
            onNews.run();
        }
    }

    @Override
    public void close() {
        job.close();
        reader.close();
    }
}
