package io.riffle.core.time;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.SessionZone;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * Time that passes only when nothing else can happen, for any number of processes on one thread. A seed decides which of
 * the jobs that are due runs next.
 * <p>A wait runs other jobs inside itself. So that none of those finds a lock held by its own thread, a process that holds one runs only those of its jobs that hold none while they wait.
 */
public final class Timeline {
    private static final long RETRY_MILLIS = 1000;

    private final Random random;
    private final List<SimulatedJob> jobs = new ArrayList<>();
    private long nowMillis;
    private int jobsRunning;
    private Runnable afterStep = () -> {};

    public Timeline(long seed) {
        random = new Random(seed);
    }

    public long millis() {
        return nowMillis;
    }

    public Random random() {
        return random;
    }

    /** How many jobs are running, each inside a wait of the one before. */
    public int depth() {
        return jobsRunning;
    }

    /** Sets what runs after each step of a job. */
    public void afterStep(Runnable listener) {
        afterStep = listener;
    }

    /** Runs one job that is due by a time, or else lets that time come and returns false. */
    public boolean step(long untilMillis) {
        long first = Time.NEVER;
        List<SimulatedJob> due = new ArrayList<>();
        for (SimulatedJob job : jobs) {
            long at = job.mayRun() ? Math.max(job.dueAtMillis, Math.max(nowMillis, job.owner.pausedUntil)) : Time.NEVER;
            if (at < first) {
                first = at;
                due.clear();
            }
            if (at == first && at != Time.NEVER) {
                due.add(job);
            }
        }
        if (due.isEmpty() || first > untilMillis) {
            nowMillis = untilMillis == Time.NEVER ? nowMillis : Math.max(nowMillis, untilMillis);
            return false;
        }
        nowMillis = first;
        // A job may run within the wait of a statement, whose time zone is not its own.
        SessionZone.during(ZoneOffset.UTC, () -> {
            due.get(random.nextInt(due.size())).run();
            return this;
        });
        afterStep.run();
        return true;
    }

    /** Runs all that is due within some time. */
    public void runFor(long millis) {
        long end = nowMillis + millis;
        while (step(end)) {
            // Each step may make others due.
        }
    }

    /** The time of one process. */
    public final class Process implements Time {
        private LongSupplier wallClock;
        private long pausedUntil;
        private int locks;
        private boolean dead;

        public Process(LongSupplier wallClock) {
            this.wallClock = wallClock;
        }

        public void setWallClock(LongSupplier changed) {
            wallClock = changed;
        }

        /** It stands still in the middle of what it is doing, while others do something. */
        public void stall(Runnable others) {
            long before = pausedUntil;
            pausedUntil = NEVER;
            try {
                others.run();
            } finally {
                pausedUntil = before;
            }
        }

        /** None of its jobs runs for a while. */
        public void pause(long millis) {
            pausedUntil = nowMillis + millis;
        }

        public boolean isPaused() {
            return pausedUntil > nowMillis;
        }

        /** None of its jobs runs again. */
        public void kill() {
            dead = true;
            jobs.removeIf(job -> job.owner == this);
        }

        public boolean isDead() {
            return dead;
        }

        @Override
        public long millis() {
            return nowMillis;
        }

        @Override
        public long wallMillis() {
            return wallClock.getAsLong();
        }

        @Override
        public long randomLong() {
            return random.nextLong();
        }

        @Override
        public void waitOn(Object monitor, long untilMillis) {
            checkAlive();
            step(untilMillis);
        }

        @Override
        public <T> T holdingLock(Supplier<T> work) {
            locks++;
            try {
                return work.get();
            } finally {
                locks--;
            }
        }

        @Override
        public void sleep(long millis) {
            checkAlive();
            runFor(millis);
        }

        /** Ends what a process was doing when it died. */
        public void checkAlive() {
            if (dead) {
                throw SqlState.CONNECTION_FAILURE.error("the process has died");
            }
        }

        @Override
        public Job job(String name, Job.Kind kind, LongSupplier step) {
            SimulatedJob job = new SimulatedJob(this, kind == Job.Kind.UPKEEP || kind == Job.Kind.SINK, step);
            if (!dead) {
                jobs.add(job);
            }
            return job;
        }
    }

    private final class SimulatedJob implements Job {
        private final Process owner;
        private final boolean locking;
        private final LongSupplier step;
        private long dueAtMillis = Time.NEVER;
        private boolean running;

        SimulatedJob(Process owner, boolean locking, LongSupplier step) {
            this.owner = owner;
            this.locking = locking;
            this.step = step;
        }

        boolean mayRun() {
            return dueAtMillis != Time.NEVER && !running && (!locking || owner.locks == 0);
        }

        /** Anything but a failure that has a name is a fault, and ends the simulation. */
        void run() {
            dueAtMillis = Time.NEVER;
            running = true;
            owner.locks += locking ? 1 : 0;
            jobsRunning++;
            long delay = RETRY_MILLIS;
            try {
                delay = step.getAsLong();
            } catch (SqlException e) {
                // It runs again soon.
            } finally {
                running = false;
                owner.locks -= locking ? 1 : 0;
                jobsRunning--;
            }
            dueAtMillis = Math.min(dueAtMillis, delay == Time.NEVER ? delay : nowMillis + Math.max(0, delay));
        }

        @Override
        public void wake() {
            dueAtMillis = Math.min(dueAtMillis, nowMillis);
        }

        @Override
        public void close() {
            jobs.remove(this);
        }
    }
}
