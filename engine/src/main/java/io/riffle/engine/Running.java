package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.plan.Node;
import io.riffle.core.time.Deadline;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.sink.SinkSpec;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Partition;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.topology.epoch.ViewSpec;
import io.riffle.topology.pool.Roster;
import io.riffle.topology.read.ViewState;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The plan of a view, a table or a sink, as this process knows it. */
public final class Running {
    /** A view that has caught up once counts as running until it falls this far behind. */
    private static final long RUNNING_LAG = 100_000;

    private final Cluster cluster;
    private final Consumer<String> onGrowth;
    private final ViewState state;
    private final @Nullable TableWriter writer;
    private final Map<String, Integer> partitions = new ConcurrentHashMap<>();
    private volatile Entry entry;
    private volatile Roster.Member member;

    /** Where its input ended when this process first asked. */
    private volatile @Nullable Map<Partition, Long> firstEnds;

    /** Takes what hears of a topic that has gained partitions. */
    Running(Entry entry, Cluster cluster, Duration readTimeout, Consumer<String> onGrowth) {
        this.entry = entry;
        this.cluster = cluster;
        this.onGrowth = onGrowth;
        this.state = new ViewState(specOf(entry), cluster.time());
        this.member = new Roster.Member(state.spec(), state);
        entry.starts().forEach((topic, starts) -> partitions.put(topic, starts.size()));
        this.writer = entry.relation().table() == null ? null : new TableWriter(this, cluster, readTimeout);
        noteFailure();
    }

    static ViewSpec specOf(Entry entry) {
        ViewSpec.Mode mode = entry.is(Entry.Role.RETIRED)
                ? ViewSpec.Mode.RETIRED
                : entry.isPaused() ? ViewSpec.Mode.PAUSED : ViewSpec.Mode.RUNNING;
        return new ViewSpec(
                entry.id(),
                entry.name(),
                requireNonNull(entry.relation().plan()),
                entry.starts(),
                entry.topicIds(),
                entry.life().epochBase(),
                mode,
                SinkSpec.isForgetful(entry));
    }

    void update(Entry changed) {
        if (changed != entry) {
            entry = changed;
            ViewSpec spec = specOf(changed);
            if (!spec.equals(member.spec())) {
                member = new Roster.Member(spec, state);
                state.update(spec);
            }
            noteFailure();
        }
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
        for (String topic : entry.starts().keySet()) {
            int count = entry.topicIds().containsKey(topic)
                    ? cluster.required(topic).partitions()
                    : 0;
            if (count > partitions.getOrDefault(topic, 0)) {
                partitions.put(topic, count);
                onGrowth.accept(topic);
            }
        }
        List<Partition> all = partitions();
        return zip(all, cluster.offsets(all, Cluster.Bound.END));
    }

    private List<Partition> partitions() {
        return new TreeMap<>(partitions)
                .entrySet().stream()
                        .flatMap(topic -> Partition.of(topic.getKey(), topic.getValue()).stream())
                        .toList();
    }

    private static Map<Partition, Long> zip(List<Partition> partitions, List<Long> offsets) {
        return IntStream.range(0, offsets.size()).boxed().collect(Collectors.toMap(partitions::get, offsets::get));
    }

    /** Waits for an epoch that holds all that its topics do now. */
    public void awaitFresh(Deadline deadline) {
        state.awaitOffsets(endOffsets(), deadline);
    }

    /** How many messages it is behind, if that can be said now. */
    public Optional<Long> lag() {
        if (state.buckets().isEmpty()) {
            return Optional.empty();
        }
        state.buckets()
                .orElse(List.of())
                .forEach(bucket -> bucket.covered()
                        .keySet()
                        .forEach(read -> partitions.merge(read.topic(), read.index() + 1, Math::max)));
        List<Partition> all = partitions();
        Optional<Map<Partition, Long>> ends =
                cluster.peek(all, Cluster.Bound.END).map(offsets -> zip(all, offsets));
        if (firstEnds == null) {
            firstEnds = ends.orElse(null);
        }
        return ends.map(state::lag);
    }

    /** {@code starting}, {@code catching_up}, {@code running}, {@code paused} or {@code failing}, for a {@link #lag}. */
    public String phase(Optional<Long> lag) {
        if (state.failure().isPresent()) {
            return "failing";
        }
        if (entry.isPaused()) {
            return "paused";
        }
        Map<Partition, Long> goal = firstEnds;
        boolean behind = (goal != null && state.lag(goal) > 0) || lag.orElse(0L) > RUNNING_LAG;
        return state.buckets().isEmpty() ? "starting" : behind ? "catching_up" : "running";
    }
}
