package io.riffle.engine;

import io.riffle.core.plan.Node;
import io.riffle.core.time.Deadline;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.sink.SinkSpec;
import io.riffle.engine.status.Acknowledged;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Partition;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.topology.epoch.ViewSpec;
import io.riffle.topology.input.Input;
import io.riffle.topology.pool.Roster;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.ViewState;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The plan of a view, a table, an index or a sink, as this process knows it. */
public final class Running {
    /** A view that has caught up once counts as running until it falls this far behind. */
    private static final long RUNNING_LAG = 100_000;

    private record Goal(Map<Partition, Long> ends, long sinceMillis) {}

    /** How many of so many errors were not acknowledged, by an entry and at an epoch. */
    private record Unseen(Entry entry, long epoch, long errors, long count) {}

    private final Cluster cluster;
    private final Consumer<String> onGrowth;
    private final ViewState state;
    private final @Nullable TableWriter writer;
    private final Map<String, Integer> partitions = new ConcurrentHashMap<>();
    private volatile Entry entry;
    private volatile Roster.Member member;

    /** Where its input ended when this process first asked. */
    private volatile @Nullable Map<Partition, Long> firstEnds;

    /** Ends that it was found not to have reached, until it has. */
    private volatile @Nullable Goal goal;

    private volatile @Nullable Unseen unseen;

    private volatile List<Running> below = List.of();

    /** Takes what hears of a topic that has gained partitions. */
    Running(Entry entry, Cluster cluster, TableLog log, Duration readTimeout, Consumer<String> onGrowth) {
        this.entry = entry;
        this.cluster = cluster;
        this.onGrowth = onGrowth;
        this.state = new ViewState(specOf(entry), cluster.time());
        this.member = new Roster.Member(state.spec(), state);
        this.writer = entry.relation().isOwnTable() ? new TableWriter(this, log, cluster.time(), readTimeout) : null;
        noteFailure();
    }

    /** Enough to say where its buckets lie. */
    static ViewSpec specOf(Entry entry) {
        return specOf(entry, ViewSpec.Below.NOTHING);
    }

    private static ViewSpec specOf(Entry entry, ViewSpec.Below below) {
        ViewSpec.Mode mode = entry.is(Entry.Role.RETIRED)
                ? ViewSpec.Mode.RETIRED
                : entry.isPaused() ? ViewSpec.Mode.PAUSED : ViewSpec.Mode.RUNNING;
        return new ViewSpec(
                entry.id(),
                entry.name(),
                entry.plan(),
                entry.starts(),
                entry.topicIds(),
                entry.life().epochBase(),
                mode,
                SinkSpec.isForgetful(entry),
                below);
    }

    /** Takes all that it imports, directly or not, which must be up to date. */
    void update(Entry changed, List<Running> imported) {
        // A table's new definition takes nothing from the old one that depends on how far that has read.
        List<Running> sources = changed.relation().table() == null ? imported : List.of();
        ViewSpec.Below under = new ViewSpec.Below(
                sources.stream()
                        .flatMap(each ->
                                Stream.concat(each.state.spec().topics().stream(), each.state.spec().gated().stream()))
                        .distinct()
                        .sorted()
                        .toList(),
                sources.stream()
                        .flatMap(each -> each.state.spec().gated().stream())
                        .collect(Collectors.toSet()),
                sources.stream()
                        .mapToLong(each -> each.entry.life().epochBase())
                        .max()
                        .orElse(0));
        below = imported;
        Stream.concat(sources.stream().map(Running::entry), Stream.of(changed))
                .forEach(each ->
                        each.starts().forEach((topic, starts) -> partitions.merge(topic, starts.size(), Math::max)));
        if (changed != entry || !under.equals(member.spec().below())) {
            entry = changed;
            ViewSpec spec = specOf(changed, under);
            if (!spec.equals(member.spec())) {
                member = new Roster.Member(spec, state);
                state.update(spec);
                firstEnds = null;
            }
            noteFailure();
        }
    }

    /** Has its state say what is failing below it, if anything is. */
    void lookBelow() {
        state.failBelow(below.stream()
                .flatMap(each -> each
                        .state
                        .failureOfItsOwn()
                        .map(cause -> "it reads \"%s\", which is failing: %s"
                                .formatted(each.relation().name(), cause))
                        .stream())
                .findFirst()
                .orElse(null));
    }

    private void noteFailure() {
        Mover.failureOf(entry).ifPresent(cause -> state.fail(ViewState.ALL_BUCKETS, cause));
    }

    Entry entry() {
        return entry;
    }

    Roster.Member member() {
        return member;
    }

    public Relation relation() {
        return entry.relation();
    }

    public String pool() {
        return Objects.requireNonNullElse(entry.pool(), Schema.MAIN_POOL);
    }

    public Node.View view() {
        return state.view();
    }

    public ViewState state() {
        return state;
    }

    Optional<TableWriter> writer() {
        return Optional.ofNullable(writer);
    }

    /** The high watermark of each partition that its topics have now. */
    public Map<Partition, Long> endOffsets() {
        state.checkSound();
        for (Input input : state.spec().allTopics()) {
            String topic = input.topic();
            int count = input.isOwn() ? 0 : cluster.required(topic).partitions();
            if (count > partitions.getOrDefault(topic, 0)) {
                partitions.put(topic, count);
                onGrowth.accept(topic);
            }
        }
        List<Partition> all = partitions();
        return zip(all, cluster.offsets(all, Cluster.Bound.END));
    }

    /** Those that it reads, itself or through its imports. */
    Set<String> topics() {
        return state.spec().allTopics().stream().map(Input::topic).collect(Collectors.toCollection(TreeSet::new));
    }

    private List<Partition> partitions() {
        return topics().stream()
                .flatMap(topic -> Partition.of(topic, partitions.getOrDefault(topic, 0)).stream())
                .toList();
    }

    static Map<Partition, Long> zip(List<Partition> partitions, List<Long> offsets) {
        return IntStream.range(0, offsets.size()).boxed().collect(Collectors.toMap(partitions::get, offsets::get));
    }

    /** Waits for an epoch that holds all that its topics do now. */
    public void awaitFresh(Deadline deadline) {
        Map<Partition, Long> ends = endOffsets();
        checkBelow(ends, deadline);
        state.awaitOffsets(ends, deadline);
    }

    /** Throws if something that it imports is paused short of some offsets. */
    void checkBelow(Map<Partition, Long> ends, Deadline deadline) {
        for (Running paused :
                below.stream().filter(each -> each.entry.isPaused()).toList()) {
            Map<Partition, Long> own = new HashMap<>(ends);
            Set<String> topics = paused.topics();
            own.keySet().removeIf(partition -> !topics.contains(partition.topic()));
            paused.state.awaitOffsets(own, deadline);
        }
    }

    /** A busy view is always a little behind, and would seem to be catching up to whoever first asks where its input ends. */
    void noteFirstEnds(Look look) {
        if (firstEnds == null) {
            ends(look);
        }
    }

    /** Names a producer's transaction that keeps it from where its input ends. */
    Optional<String> openTransaction() {
        return openTransaction(new Look(cluster));
    }

    Optional<String> openTransaction(Look look) {
        return ends(look).filter(ends -> state.lag(ends) > 0).flatMap(look::openTransaction);
    }

    /** Where its input ends, if it can be read and Kafka says so soon. */
    Optional<Map<Partition, Long>> ends(Look look) {
        if (state.buckets().isEmpty()) {
            return Optional.empty();
        }
        positions().keySet().forEach(read -> partitions.merge(read.topic(), read.index() + 1, Math::max));
        Optional<Map<Partition, Long>> ends = look.ends(partitions());
        if (firstEnds == null) {
            firstEnds = ends.orElse(null);
        }
        return ends;
    }

    /** For each partition that it rests on, the offset before which all messages are in a complete epoch. */
    Map<Partition, Long> positions() {
        Map<Partition, Long> all = new HashMap<>();
        state.present()
                .values()
                .forEach(bucket ->
                        bucket.covered().forEach((partition, offset) -> all.merge(partition, offset, Math::max)));
        Set<String> topics = topics();
        all.keySet().removeIf(partition -> !topics.contains(partition.topic()));
        return all;
    }

    /**
     * How much older it is than its input, which ends at some offsets: how long a recent message took, or how long it is known to have
     * been behind, whichever is more.
     */
    long freshnessMillis(Map<Partition, Long> ends) {
        if (state.lag(ends) == 0) {
            goal = null;
            return 0;
        }
        long now = cluster.time().millis();
        Goal known = goal;
        Goal unreached = known == null || state.lag(known.ends()) == 0 ? new Goal(ends, now) : known;
        goal = unreached;
        return Math.max(now - unreached.sinceMillis(), state.throughput().freshnessMillis());
    }

    /** How many of its errors nobody has acknowledged. That takes a pass over them, so it is worked out only when they have changed. */
    long unacknowledged(Lease lease) {
        Entry current = entry;
        Unseen known = unseen;
        long count = lease.errorCount();
        if (known == null
                || known.entry() != current
                || known.errors() != count
                || lease.errors(runs -> runs.nextChange(known.epoch()).isPresent())) {
            Unseen now = new Unseen(
                    current,
                    lease.epoch(),
                    count,
                    Acknowledged.in(current.options()).countOthers(lease));
            unseen = now;
            return now.count();
        }
        return known.count();
    }

    /** {@code starting}, {@code catching_up}, {@code running}, {@code paused} or {@code failing}, when it is so many messages behind. */
    public String phase(Optional<Long> lag) {
        if (state.failure().isPresent()) {
            return "failing";
        }
        if (entry.isPaused()) {
            return "paused";
        }
        Map<Partition, Long> first = firstEnds;
        boolean behind = (first != null && state.lag(first) > 0) || lag.orElse(0L) > RUNNING_LAG;
        return state.buckets().isEmpty() ? "starting" : behind ? "catching_up" : "running";
    }
}
