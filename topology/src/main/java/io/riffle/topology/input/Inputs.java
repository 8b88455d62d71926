package io.riffle.topology.input;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Table;
import io.riffle.core.time.Job;
import io.riffle.core.time.Time;
import io.riffle.kafka.Cluster;
import io.riffle.serdes.WideSource;
import io.riffle.serdes.registry.Registry;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The topics that the buckets of one pool read on this instance. They are read beside Streams, so topics come and go with
 * no rebalance. What is fetched is only a cache: each bucket stores its own positions.
 */
public final class Inputs implements AutoCloseable {
    /** Kafka tells no reader that its topic has gained partitions, or is another one now. */
    private static final long CHECK_MILLIS = 10_000;

    static final long RECHECK_MILLIS = 200;

    private final Cluster cluster;
    private final Time time;
    private final Runnable onMisfit;
    private final Tails tails;
    private final List<Backlog> backlogs;
    private final Schemas schemas;
    private final Job watch;
    private final Map<String, Set<Subscription>> subscriptions = new TreeMap<>();
    private final Map<String, Long> dueAtMillis = new HashMap<>();
    private final Set<String> ownTopics = ConcurrentHashMap.newKeySet();
    private final Map<Table, Optional<WideSource>> widest = new HashMap<>();

    /**
     * @param readers how many fetch side by side for views that are behind
     * @param onGrowth runs when {@link #ends} have changed
     * @param onMisfit runs when a subscription that was ready no longer is
     */
    public Inputs(
            Cluster cluster, Registry registry, int readers, long maxBytes, Runnable onGrowth, Runnable onMisfit) {
        this.cluster = cluster;
        this.time = cluster.time();
        this.onMisfit = onMisfit;
        this.watch = time.job("Looking at the input topics", Job.Kind.CALL, () -> checkDue(onGrowth));
        this.tails = new Tails(
                cluster,
                ownTopics::contains,
                maxBytes / 3,
                onGrowth,
                () -> List.copyOf(topics()).forEach(this::recheck));
        this.backlogs = Stream.generate(() -> new Backlog(cluster, ownTopics::contains, 2 * maxBytes / 3 / readers))
                .limit(readers)
                .toList();
        this.schemas = new Schemas(registry, time);
    }

    /** Takes how far the bucket has read. */
    public synchronized Subscription subscribe(Claim claim, Map<Input, Long> positions) {
        Subscription subscription = new Subscription(this, claim, positions);
        String topic = claim.topic().topic();
        if (claim.topic().isOwn()) {
            ownTopics.add(topic);
        }
        subscriptions.computeIfAbsent(topic, unused -> new LinkedHashSet<>()).add(subscription);
        claim.sources().forEach(source -> widest.remove(source.table()));
        dueAtMillis.put(topic, 0L);
        watch.wake();
        return subscription;
    }

    synchronized void remove(Subscription subscription) {
        subscriptions.computeIfPresent(
                subscription.claim().topic().topic(),
                (topic, all) -> all.remove(subscription) && all.isEmpty() ? null : all);
        subscription.claim().sources().forEach(source -> widest.remove(source.table()));
    }

    /** Looks at a topic again soon. */
    public void recheck(String topic) {
        recheck(topic, RECHECK_MILLIS);
    }

    synchronized void recheck(String topic, long withinMillis) {
        long soon = time.millis() + withinMillis;
        if (dueAtMillis.getOrDefault(topic, 0L) > soon) {
            dueAtMillis.put(topic, soon);
            watch.wake();
        }
    }

    /** How far each partition that is read here is known to reach. */
    public SortedMap<Input, Long> ends() {
        return tails.ends();
    }

    Tails tails() {
        return tails;
    }

    Registry schemas() {
        return schemas;
    }

    Backlog.Cursor cursor(Input input) {
        int reader = Math.floorMod(input.topic().hashCode() + input.index(), backlogs.size());
        return backlogs.get(reader).new Cursor(input.partition());
    }

    /** The source that has the columns of all who read a source's table, unless they all read the same. */
    synchronized Optional<WideSource> widest(Node.Source source) {
        return widest.computeIfAbsent(
                source.table(),
                table -> Optional.of(subscriptions.getOrDefault(table.topic(), Set.of()).stream()
                                .flatMap(subscription -> subscription.claim().sources().stream())
                                .filter(each -> each.table().equals(table))
                                .distinct()
                                .toList())
                        .filter(sources -> sources.size() > 1)
                        .map(WideSource::of));
    }

    private synchronized List<String> topics() {
        return List.copyOf(subscriptions.keySet());
    }

    private long checkDue(Runnable onGrowth) {
        for (String topic : topics()) {
            List<Subscription> due = takeIfDue(topic);
            try {
                if (!due.isEmpty()) {
                    check(topic, due);
                    onGrowth.run();
                }
            } catch (SqlException e) {
                // Kafka's silence says nothing about the topic.
                recheck(topic);
                if (!Cluster.isPassing(e)) {
                    tell(due, subscription -> new Subscription.Facts(List.of(), Optional.empty(), Optional.of(e)));
                }
            }
        }
        synchronized (this) {
            tails.keepOnly(subscriptions.values().stream()
                    .flatMap(Set::stream)
                    .flatMap(subscription -> subscription.followed().stream())
                    .collect(Collectors.toSet()));
            dueAtMillis.keySet().retainAll(subscriptions.keySet());
            return dueAtMillis.values().stream()
                    .mapToLong(due -> due - time.millis())
                    .min()
                    .orElse(Time.NEVER);
        }
    }

    private synchronized List<Subscription> takeIfDue(String topic) {
        if (dueAtMillis.getOrDefault(topic, 0L) > time.millis()) {
            return List.of();
        }
        dueAtMillis.put(topic, time.millis() + CHECK_MILLIS);
        return List.copyOf(subscriptions.getOrDefault(topic, Set.of()));
    }

    private void check(String topic, List<Subscription> all) {
        Map<Subscription, Map<Input, Long>> positions = new HashMap<>();
        all.forEach(subscription -> positions.put(subscription, subscription.positions()));
        long askedAtMillis = time.wallMillis();
        Optional<Cluster.Topic> found = cluster.describe(topic);
        int partitions = found.map(Cluster.Topic::partitions).orElse(0);
        List<Long> ends = partitions == 0 ? List.of() : cluster.endOffsets(topic, partitions);
        Optional<Duration> life =
                all.stream().anyMatch(subscription -> subscription.claim().isKeyed())
                        ? cluster.retention(topic).tombstoneLife()
                        : Optional.empty();
        follow(all.stream()
                .map(Subscription::claim)
                .filter(claim -> claim.misfit(found).isEmpty())
                .flatMap(claim -> claim.inputs(partitions).stream())
                .distinct()
                .filter(input -> !tails.has(input))
                .toList());
        tell(all, subscription -> {
            Optional<SqlException> misfit = subscription.claim().misfit(found);
            List<Input> inputs = misfit.isEmpty() ? subscription.claim().inputs(partitions) : List.of();
            for (Input input : inputs) {
                long beyond =
                        requireNonNull(positions.get(subscription)).getOrDefault(input, 0L) - ends.get(input.index());
                if (beyond == 0) {
                    subscription.markLevel(input, askedAtMillis);
                } else if (beyond > 0) {
                    misfit = Optional.of(SqlState.DATA_CORRUPTED.error(
                            "%s has lost messages that the view has read; restore them%s",
                            input.partition(), input.isOwn() ? "" : Claim.REMEDY));
                }
            }
            subscription.markChecked(askedAtMillis);
            return new Subscription.Facts(inputs, life, misfit);
        });
    }

    private void follow(List<Input> inputs) {
        if (!inputs.isEmpty()) {
            List<Long> stable =
                    cluster.offsets(inputs.stream().map(Input::partition).toList(), Cluster.Bound.STABLE);
            IntStream.range(0, inputs.size()).forEach(place -> tails.follow(inputs.get(place), stable.get(place)));
        }
    }

    private void tell(List<Subscription> all, Function<Subscription, Subscription.Facts> facts) {
        boolean news = false;
        for (Subscription subscription : all) {
            news |= subscription.learn(facts.apply(subscription));
        }
        if (news) {
            onMisfit.run();
        }
    }

    @Override
    public void close() {
        watch.close();
        tails.close();
        backlogs.forEach(Backlog::close);
        schemas.close();
    }
}
