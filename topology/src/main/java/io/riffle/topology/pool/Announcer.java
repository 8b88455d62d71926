package io.riffle.topology.pool;

import io.riffle.core.time.Job;
import io.riffle.core.time.Time;
import io.riffle.topology.epoch.Message;
import io.riffle.topology.input.Extent;
import java.util.concurrent.atomic.AtomicBoolean;

/** Tells the clock when the partitions that this instance reads have grown, until the clock shows that it has heard. */
final class Announcer implements AutoCloseable {
    private static final long REPEAT_MILLIS = 2000;

    /** How late a clock may be when it looks by itself. */
    private static final long LATE_MILLIS = 5;

    private final Pool pool;
    private final Time time;
    private final Job job;
    private final AtomicBoolean resting = new AtomicBoolean();
    private Extent sent = new Extent();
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
        long heardAtMillis = pool.clockLooksAtMillis() + LATE_MILLIS;
        long now = time.millis();
        resting.set(now < heardAtMillis);
        if (now < heardAtMillis) {
            return heardAtMillis - now;
        }
        Extent seen = pool.cuts().latest().seen();
        Extent known = pool.extent();
        known.ends().entrySet().removeIf(end -> end.getValue() <= seen.ends().getOrDefault(end.getKey(), 0L));
        if (known.ends().isEmpty() && known.admitted().isEmpty()) {
            return Time.NEVER;
        }
        long untilRepeat = sentAtMillis + REPEAT_MILLIS - now;
        if (untilRepeat > 0 && !sent.advanceTo(known)) {
            return untilRepeat;
        }
        pool.hintClock(new Message.Seen(known));
        sent = known.copy();
        sentAtMillis = now;
        resting.set(true);
        return pool.resources().pace().pauseAfter(0, 0) / 2;
    }

    @Override
    public void close() {
        job.close();
    }
}
