package io.riffle.topology.memory;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.time.Job;
import io.riffle.core.time.Time;
import io.riffle.kafka.Outgoing;
import io.riffle.kafka.Partition;
import io.riffle.kafka.memory.MemoryBroker;
import io.riffle.kafka.memory.MemoryCluster;
import io.riffle.serdes.Messages;
import io.riffle.topology.epoch.Letter;
import io.riffle.topology.pool.Pool;
import io.riffle.topology.pool.Task;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Runs a {@link Task} in transactions, until another instance has fenced it. */
final class MemoryTask implements Task.Host, AutoCloseable {
    private static final long COMMIT_MILLIS = 1000;

    private final Pool pool;
    private final int index;
    private final MemoryCluster cluster;
    private final MemoryBroker broker;
    private final Partition exchange;
    private final String writer;
    private final String member;
    private final Job job;
    private final Runnable stopListening;
    private final List<Outgoing> sent = new ArrayList<>();
    private @Nullable Open open;
    private long commitAtMillis = Time.NEVER;

    private record Open(Task task, MemoryStore store, long epoch, long session) {}

    MemoryTask(Pool pool, int index, MemoryCluster cluster, String member) {
        this.pool = pool;
        this.index = index;
        this.cluster = cluster;
        this.broker = cluster.broker();
        this.exchange = pool.spec().exchange(index);
        this.writer = exchange.toString();
        this.member = member;
        this.job = cluster.time().job("task " + index, Job.Kind.QUICK, this::step);
        this.stopListening = broker.listen(partition -> {
            if (open != null && partition.equals(exchange)) {
                job.wake();
            }
        });
    }

    void wake() {
        job.wake();
    }

    /** An instance that has lost the task finds out only when a commit fails, or by chance. */
    private long step() {
        long delay = cluster.hazards().delayMillis();
        if (delay > 0) {
            return delay;
        }
        if (open != null
                && (cluster.hazards().restartsTask()
                        || (isLost(open) && !cluster.hazards().putsOffCommit()))) {
            shut();
        }
        try {
            if (open == null && isAssigned()) {
                restore();
            }
            return open == null ? Time.NEVER : Math.min(isLost(open) ? COMMIT_MILLIS : Time.NEVER, call(open));
        } catch (SqlException e) {
            shut();
            throw e;
        }
    }

    private boolean isLost(Open running) {
        return !isAssigned() || running.session() != session() || running.epoch() != broker.writerEpoch(writer);
    }

    private boolean isAssigned() {
        List<String> members = broker.members(pool.spec().applicationId());
        return !members.isEmpty() && members.get(index % members.size()).equals(member);
    }

    private long session() {
        return broker.session(pool.spec().applicationId(), member);
    }

    private void restore() {
        long session = session();
        long epoch = broker.fence(writer);
        broker.compact(pool.spec().changelog(index));
        MemoryStore store = new MemoryStore(broker.read(pool.spec().changelog(index), 0, Integer.MAX_VALUE));
        open = new Open(new Task(pool, index, store, this), store, epoch, session);
    }

    private long call(Open running) {
        Task task = running.task();
        Time time = cluster.time();
        if (task.exchangeOffset() < broker.end(exchange) || task.dueAtMillis() <= time.millis()) {
            int most = cluster.hazards().fetchSize();
            List<Messages.Plain> messages = broker.read(exchange, task.exchangeOffset(), most);
            SortedMap<Long, List<Letter>> envelopes = new TreeMap<>();
            messages.forEach(
                    message -> envelopes.put(message.offset(), Letter.unpack(requireNonNull(message.value()), 0)));
            commitAtMillis =
                    Math.min(commitAtMillis, time.millis() + (cluster.hazards().putsOffCommit() ? COMMIT_MILLIS : 0));
            task.call(envelopes, messages.size() < most ? broker.end(exchange) : envelopes.lastKey() + 1);
        }
        if (commitAtMillis <= time.millis()) {
            sent.addAll(running.store().changes(pool.spec().changelog(index)));
            broker.commit(writer, running.session() == session() ? running.epoch() : -1, sent, time.wallMillis());
            sent.clear();
            commitAtMillis = Time.NEVER;
            cluster.hazards().afterChange();
            running.store().commit();
            task.committed();
        }
        long due = Math.min(commitAtMillis, task.dueAtMillis());
        return task.exchangeOffset() < broker.end(exchange) ? 0 : due == Time.NEVER ? due : due - time.millis();
    }

    @Override
    public void send(int task, byte[] envelope) {
        sent.add(new Outgoing(pool.spec().exchange(task), null, envelope));
    }

    @Override
    public void commitSoon() {
        commitAtMillis = 0;
    }

    private void shut() {
        if (open != null) {
            open.task().close();
            open.store().close();
        }
        open = null;
        sent.clear();
        commitAtMillis = Time.NEVER;
    }

    @Override
    public void close() {
        job.close();
        stopListening.run();
        shut();
    }
}
