package io.riffle.topology.memory;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.time.Job;
import io.riffle.core.time.Time;
import io.riffle.kafka.Outgoing;
import io.riffle.kafka.Partition;
import io.riffle.kafka.memory.Hazards;
import io.riffle.kafka.memory.MemoryBroker;
import io.riffle.kafka.memory.MemoryCluster;
import io.riffle.serdes.Messages;
import io.riffle.topology.epoch.Letter;
import io.riffle.topology.pool.Crew;
import io.riffle.topology.pool.Pool;
import io.riffle.topology.pool.Task;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** Runs those of some tasks that are assigned to its instance as a {@link Crew}, in transactions, until another instance has fenced it. */
final class MemoryCrew implements AutoCloseable {
    private static final long COMMIT_MILLIS = 1000;

    private record Open(Task task, Partition exchange, MemoryStore store, long epoch, long session) {}

    private final Pool pool;
    private final List<Integer> candidates;
    private final MemoryCluster cluster;
    private final MemoryBroker broker;
    private final String member;
    private final Crew crew;
    private final Job job;
    private final Runnable stopListening;
    private final SortedMap<Integer, Open> open = new TreeMap<>();
    private final List<Outgoing> sent = new ArrayList<>();
    private long commitAtMillis = Time.NEVER;
    private boolean hasWritten;
    private int restarts;

    MemoryCrew(Pool pool, IntPredicate mayRun, MemoryCluster cluster, String member) {
        this.pool = pool;
        this.candidates =
                IntStream.range(0, pool.spec().tasks()).filter(mayRun).boxed().toList();
        this.cluster = cluster;
        this.broker = cluster.broker();
        this.member = member;
        this.crew = new Crew(pool, Runnable::run, 1);
        this.job = cluster.time().job("tasks " + candidates, Job.Kind.QUICK, this::step);
        this.stopListening = broker.listen(partition -> {
            Open running = open.get(partition.index());
            if (running != null && partition.equals(running.exchange())) {
                job.wake();
            }
        });
    }

    void wake() {
        job.wake();
    }

    /** An instance that has lost a task finds out only when a commit fails, or by chance. */
    private long step() {
        Hazards hazards = cluster.hazards();
        long delay = hazards.delayMillis();
        if (delay > 0) {
            return delay;
        }
        // A restart writes probes, so a crew that rests would never be quiet if it could restart.
        int dying = hasWritten && hazards.restartsTask() ? candidates.get(restarts++ % candidates.size()) : -1;
        List<Open> ending = open.values().stream()
                .filter(running -> running.task().index() == dying || (isLost(running) && !hazards.putsOffCommit()))
                .toList();
        if (commitAtMillis == Time.NEVER) {
            ending.forEach(this::shut);
        } else if (!ending.isEmpty()) {
            shutAll();
        }
        try {
            candidates.stream()
                    .filter(index -> !open.containsKey(index) && isAssigned(index))
                    .forEach(this::restore);
            return open.isEmpty() ? Time.NEVER : Math.min(hasLostAny() ? COMMIT_MILLIS : Time.NEVER, call());
        } catch (SqlException e) {
            shutAll();
            throw e;
        }
    }

    private boolean hasLostAny() {
        return open.values().stream().anyMatch(this::isLost);
    }

    private boolean isLost(Open running) {
        return !isAssigned(running.task().index()) || isFenced(running);
    }

    private boolean isFenced(Open running) {
        return running.session() != session()
                || running.epoch() != broker.writerEpoch(running.exchange().toString());
    }

    private boolean isAssigned(int index) {
        List<String> members = broker.members(pool.spec().applicationId());
        return !members.isEmpty() && members.get(index % members.size()).equals(member);
    }

    private long session() {
        return broker.session(pool.spec().applicationId(), member);
    }

    private void restore(int index) {
        Partition exchange = pool.spec().exchange(index);
        long session = session();
        long epoch = broker.fence(exchange.toString());
        broker.compact(pool.spec().changelog(index));
        MemoryStore store = new MemoryStore(broker.read(pool.spec().changelog(index), 0, Integer.MAX_VALUE));
        open.put(index, new Open(crew.join(index, store), exchange, store, epoch, session));
    }

    private long call() {
        Time time = cluster.time();
        if (dueAtMillis() <= time.millis()) {
            SortedMap<Integer, Crew.Delivery> deliveries = new TreeMap<>();
            open.forEach((index, running) -> deliveries.put(index, fetch(running)));
            commitAtMillis =
                    Math.min(commitAtMillis, time.millis() + (cluster.hazards().putsOffCommit() ? COMMIT_MILLIS : 0));
            Crew.Outcome outcome = crew.call(deliveries);
            outcome.envelopes()
                    .forEach(envelope ->
                            sent.add(new Outgoing(pool.spec().exchange(envelope.task()), null, envelope.bytes())));
            open.values().forEach(running -> crew.write(running.task()));
            commitAtMillis = outcome.isUrgent() ? 0 : commitAtMillis;
        }
        if (commitAtMillis <= time.millis()) {
            commit();
        }
        long due = Math.min(commitAtMillis, dueAtMillis());
        return due == Time.NEVER ? due : Math.max(0, due - time.millis());
    }

    private long dueAtMillis() {
        return open.values().stream().anyMatch(each -> each.task().exchangeOffset() < broker.end(each.exchange()))
                ? 0
                : crew.dueAtMillis(open.keySet());
    }

    private Crew.Delivery fetch(Open running) {
        int most = cluster.hazards().fetchSize();
        List<Messages.Plain> messages =
                broker.read(running.exchange(), running.task().exchangeOffset(), most);
        SortedMap<Long, List<Letter>> envelopes = new TreeMap<>();
        messages.forEach(message -> envelopes.put(message.offset(), Letter.unpack(requireNonNull(message.value()), 0)));
        return new Crew.Delivery(
                envelopes, messages.size() < most ? broker.end(running.exchange()) : envelopes.lastKey() + 1);
    }

    private void commit() {
        open.forEach((index, running) ->
                sent.addAll(running.store().changes(pool.spec().changelog(index))));
        Open any = requireNonNull(open.get(open.firstKey()));
        broker.commit(
                any.exchange().toString(),
                open.values().stream().anyMatch(this::isFenced) ? -1 : any.epoch(),
                sent,
                cluster.time().wallMillis());
        hasWritten = !sent.isEmpty();
        sent.clear();
        commitAtMillis = Time.NEVER;
        cluster.hazards().afterChange();
        for (Open running : open.values()) {
            running.store().commit();
            running.task().committed();
        }
    }

    private void shut(Open running) {
        open.remove(running.task().index());
        crew.leave(running.task());
        running.store().close();
    }

    private void shutAll() {
        List.copyOf(open.values()).forEach(this::shut);
        sent.clear();
        commitAtMillis = Time.NEVER;
    }

    @Override
    public void close() {
        job.close();
        stopListening.run();
        shutAll();
    }
}
