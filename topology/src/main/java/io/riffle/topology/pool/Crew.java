package io.riffle.topology.pool;

import static java.util.Objects.requireNonNull;

import io.riffle.core.time.Time;
import io.riffle.state.Store;
import io.riffle.topology.epoch.Letter;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.Executor;

/**
 * The tasks of a pool that share their transactions. They work in common calls, and hand each other their letters in memory. So an
 * epoch that stays within a crew takes one transaction, however many stages it has.
 *
 * <p>Such a letter must not pass an earlier one that is still in the exchange topic. So the crew sends a <i>probe</i> after whatever it sends
 * there to a task of its own, and to all when it gains a task. A task gets letters in memory only once it has the last probe.
 *
 * <p>A call leaves what it has changed with the tasks. A transaction may end once all have {@linkplain #write written} that.
 */
public final class Crew {
    /** What a task has been sent through the exchange topic: envelopes by their offsets, and the offset that follows them. */
    public record Delivery(SortedMap<Long, List<Letter>> envelopes, long nextOffset) {}

    /** An envelope for a task, to be sent in the transaction of its call. */
    public record Envelope(int task, byte[] bytes) {}

    /** @param isUrgent whether somebody waits for the transaction to end */
    public record Outcome(List<Envelope> envelopes, boolean isUrgent) {}

    private final Pool pool;
    private final Executor helpers;
    private final int workers;
    private final SortedMap<Integer, Task> tasks = new TreeMap<>();

    /** The probe that was last sent to each task, if that covers all that the task was sent. */
    private final Map<Integer, Long> probes = new TreeMap<>();

    private final Set<Task> unwritten = new HashSet<>();

    /** Those that were in a call with a task that left before it had written. */
    private final Set<Task> spoiled = new HashSet<>();

    /** The caller of {@link #call} is one of the workers, and the others are helpers. */
    public Crew(Pool pool, Executor helpers, int workers) {
        this.pool = pool;
        this.helpers = helpers;
        this.workers = workers;
    }

    /** Opens a task. Nothing is written before the next call. */
    public Task join(int index, Store store) {
        Task task = new Task(pool, index, store);
        tasks.put(index, task);
        probes.clear();
        return task;
    }

    public void leave(Task task) {
        tasks.remove(task.index(), task);
        if (unwritten.remove(task)) {
            spoiled.addAll(tasks.values());
        }
        spoiled.remove(task);
        task.close();
    }

    public SortedMap<Integer, Task> tasks() {
        return new TreeMap<>(tasks);
    }

    /** When some of its tasks should be called even if no letter comes. */
    public long dueAtMillis(Set<Integer> some) {
        long due = Time.NEVER;
        for (int index : some) {
            Task task = requireNonNull(tasks.get(index));
            due = Math.min(due, probes.containsKey(index) && !unwritten.contains(task) ? task.dueAtMillis() : 0);
        }
        return due;
    }

    /** Gives some tasks what they have been sent, and does what is due in them for a short while. The others do nothing. */
    public Outcome call(SortedMap<Integer, Delivery> deliveries) {
        Call call = new Call(pool, helpers, workers);
        deliveries.keySet().forEach(index -> unwritten.add(requireNonNull(tasks.get(index))));
        deliveries.forEach((index, delivery) -> {
            Task task = requireNonNull(tasks.get(index));
            task.begin(delivery);
            call.add(task, isLevel(task));
        });
        call.run();
        unwritten.forEach(Task::end);

        SortedMap<Integer, List<Letter>> outbox = call.outbox();
        // An open transaction hides all that follows it in a partition, other views' letters too.
        boolean isUrgent = call.isUrgent() || (!outbox.isEmpty() && pool.isShared());
        for (int index : tasks.keySet()) {
            if (outbox.containsKey(index) || !probes.containsKey(index)) {
                long probe = pool.resources().time().randomLong();
                outbox.computeIfAbsent(index, unused -> new ArrayList<>()).add(Task.probe(probe));
                isUrgent |= probes.put(index, probe) == null;
            }
        }
        List<Envelope> envelopes = new ArrayList<>();
        outbox.forEach(
                (index, letters) -> Letter.pack(letters).forEach(bytes -> envelopes.add(new Envelope(index, bytes))));
        return new Outcome(envelopes, isUrgent);
    }

    private boolean isLevel(Task task) {
        Long probe = probes.get(task.index());
        return probe != null && probe == task.lastProbe();
    }

    /** Puts what the last call has changed in a task into its store, unless that has been done. */
    public void write(Task task) {
        if (unwritten.contains(task)) {
            task.write();
            unwritten.remove(task);
        }
    }

    /** Whether all tasks have written what the last call changed. Only then may there be another. */
    public boolean isWritten() {
        return unwritten.isEmpty();
    }

    /** Whether the transaction holds whole calls, and so may be committed. */
    public boolean isWhole() {
        return unwritten.isEmpty() && spoiled.isEmpty();
    }
}
