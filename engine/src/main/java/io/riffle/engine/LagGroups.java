package io.riffle.engine;

import io.riffle.core.error.SqlException;
import io.riffle.core.time.Job;
import io.riffle.core.time.Time;
import io.riffle.engine.catalog.Contents;
import io.riffle.engine.catalog.Entry;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Partition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Shows how far each view, stored table and sink with a plan has read, as the offsets of a consumer group, which is where Kafka's tools look
 * for lag. Riffle never reads these offsets. The instance with a plan's bucket 0 writes them, and only when they have moved.
 */
final class LagGroups {
    private static final Logger LOG = LoggerFactory.getLogger(LagGroups.class);
    private static final long PAUSE_MILLIS = 5000;

    private final Plans plans;
    private final Cluster cluster;
    private final Names names;

    /** What this instance has written, by the name of the relation. */
    private final Map<String, Map<Partition, Long>> written = new HashMap<>();

    private final AtomicBoolean hasNews = new AtomicBoolean(true);
    private long dueAtMillis;
    private String complaint = "";

    LagGroups(Plans plans, Cluster cluster, Names names) {
        this.plans = plans;
        this.cluster = cluster;
        this.names = names;
    }

    Job start() {
        Job job = cluster.time().job("Showing lag to Kafka's tools", Job.Kind.CALL, this::advance);
        plans.onChange(() -> {
            if (!hasNews.get() && !hasNews.getAndSet(true)) {
                job.wake();
            }
        });
        return job;
    }

    private long advance() {
        long now = cluster.time().millis();
        if (now < dueAtMillis) {
            return dueAtMillis - now;
        }
        hasNews.set(false);
        dueAtMillis = now + PAUSE_MILLIS;
        Contents contents = plans.snapshot().contents();
        boolean isDone = true;
        for (String name : List.copyOf(written.keySet())) {
            if (contents.standing(name)
                    .filter(entry -> entry.relation().plan() != null)
                    .isEmpty()) {
                isDone &= attempt(() -> remove(name));
            }
        }
        Look look = new Look(cluster);
        for (Running plan : plans.all()) {
            plan.noteFirstEnds(look);
            if (plan.entry().is(Entry.Role.STANDING)
                    && !plan.relation().isIndex()
                    && !plan.relation().isOwnTable()
                    && plan.state().leads()) {
                isDone &= attempt(() -> write(plan.relation().name(), plan.positions()));
            }
        }
        return isDone ? Time.NEVER : PAUSE_MILLIS;
    }

    private void write(String name, Map<Partition, Long> positions) {
        Map<Partition, Long> before = written.getOrDefault(name, Map.of());
        if (positions.isEmpty() || positions.equals(before)) {
            return;
        }
        // A new definition may read other topics, and those of the old one would seem to fall behind.
        if (!topicsOf(positions).containsAll(topicsOf(before))) {
            remove(name);
        }
        cluster.commitOffsets(names.lagGroup(name), positions);
        written.put(name, positions);
    }

    private static Set<String> topicsOf(Map<Partition, Long> positions) {
        return positions.keySet().stream().map(Partition::topic).collect(Collectors.toSet());
    }

    private void remove(String name) {
        cluster.deleteGroup(names.lagGroup(name));
        written.remove(name);
    }

    /** Returns false if it is worth trying again. No view depends on it, so a refusal is only logged. */
    private boolean attempt(Runnable request) {
        try {
            request.run();
            return true;
        } catch (SqlException e) {
            if (!Cluster.isAway(e)
                    && !e.detail().equals(complaint)
                    && !Thread.currentThread().isInterrupted()) {
                complaint = e.detail();
                LOG.warn("Cannot show lag as the offsets of a consumer group: {}", complaint);
            }
            return !Cluster.isPassing(e);
        }
    }
}
