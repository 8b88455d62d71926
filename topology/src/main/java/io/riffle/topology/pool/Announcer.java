package io.riffle.topology.pool;

import io.riffle.core.time.Job;
import io.riffle.core.time.Time;
import io.riffle.topology.epoch.Message;
import io.riffle.topology.input.Input;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;

/** Tells the clock when the partitions that this instance reads have grown, until the clock shows that it has heard. */
final class Announcer implements AutoCloseable {
    private static final long REPEAT_MILLIS = 2000;

    private final Pool pool;
    private final Time time;
    private final Job job;
    private final AtomicBoolean resting = new AtomicBoolean();
    private SortedMap<Input, Long> sent = new TreeMap<>();
    private long sentAtMillis;

    Announcer(Pool pool) {
        this.pool = pool;
        this.time = pool.resources().time();
        this.job = time.job("Telling the clock of input", Job.Kind.CALL, this::announce);
    }

    void wake() {
        if (!resting.get()) {
            job.wake();
        }
    }

    private long announce() {
        resting.set(false);
        SortedMap<Input, Long> seen = pool.cuts().latest().seen();
        SortedMap<Input, Long> ends = pool.inputs().ends();
        ends.entrySet().removeIf(end -> end.getValue() <= seen.getOrDefault(end.getKey(), 0L));
        if (ends.isEmpty()) {
            return Time.NEVER;
        }
        long untilRepeat = sentAtMillis + REPEAT_MILLIS - time.millis();
        if (untilRepeat > 0 && sent.entrySet().containsAll(ends.entrySet())) {
            return untilRepeat;
        }
        pool.hintClock(new Message.Seen(ends));
        sent = ends;
        sentAtMillis = time.millis();
        resting.set(true);
        return pool.resources().pace().tickMillis() / 2;
    }

    @Override
    public void close() {
        job.close();
    }
}
