package io.riffle.core.time;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.lang.System.Logger;
import java.security.SecureRandom;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The machine's clocks, and the threads on which all jobs run. Those come and go with the work. */
public final class SystemTime implements Time, AutoCloseable {
    private static final Logger LOG = System.getLogger(SystemTime.class.getName());
    private static final long RETRY_MILLIS = 1000;
    private static final long IDLE_THREAD_SECONDS = 5;

    private final long startNanos = System.nanoTime();
    private final SecureRandom random = new SecureRandom();
    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, threads("timer"));
    private final Map<Job.Kind, ExecutorService> workers = new EnumMap<>(Job.Kind.class);
    private final ExecutorService helpers = new ThreadPoolExecutor(
            0,
            Runtime.getRuntime().availableProcessors(),
            IDLE_THREAD_SECONDS,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            threads("helper"),
            (work, busy) -> work.run());

    public SystemTime() {
        timer.setRemoveOnCancelPolicy(true);
        workers.put(Job.Kind.QUICK, bounded("quick", 1));
        workers.put(Job.Kind.UPKEEP, Executors.newCachedThreadPool(threads("upkeep")));
        workers.put(
                Job.Kind.SINK,
                bounded("sink", Math.max(16, 2 * Runtime.getRuntime().availableProcessors())));
        workers.put(Job.Kind.CALL, Executors.newCachedThreadPool(threads("call")));
    }

    private static ExecutorService bounded(String name, int threads) {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                threads, threads, IDLE_THREAD_SECONDS, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), threads(name));
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    private static ThreadFactory threads(String name) {
        return work -> {
            Thread thread = new Thread(work, "riffle-" + name);
            thread.setDaemon(true);
            return thread;
        };
    }

    @Override
    public long millis() {
        return (System.nanoTime() - startNanos) / 1_000_000;
    }

    @Override
    public long wallMillis() {
        return System.currentTimeMillis();
    }

    @Override
    public long randomLong() {
        return random.nextLong();
    }

    @Override
    public void waitOn(Object monitor, long untilMillis) {
        try {
            monitor.wait(Math.max(1, untilMillis - millis()));
        } catch (InterruptedException e) {
            throw stopping();
        }
    }

    @Override
    public void sleep(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw stopping();
        }
    }

    private static SqlException stopping() {
        Thread.currentThread().interrupt();
        return SqlState.CANNOT_CONNECT_NOW.error("the server is stopping");
    }

    @Override
    public Job job(String name, Job.Kind kind, LongSupplier step) {
        return new ThreadJob(name, requireNonNull(workers.get(kind)), step);
    }

    @Override
    public void beside(Runnable work) {
        helpers.execute(work);
    }

    @Override
    public void close() {
        timer.shutdownNow();
        helpers.shutdown();
        workers.values().forEach(ExecutorService::shutdownNow);
    }

    private final class ThreadJob implements Job {
        private final String name;
        private final ExecutorService worker;
        private final LongSupplier step;
        private @Nullable Future<?> alarm;
        private @Nullable Future<?> run;
        private @Nullable String reported;
        private boolean wokenMeanwhile;
        private boolean closed;

        ThreadJob(String name, ExecutorService worker, LongSupplier step) {
            this.name = name;
            this.worker = worker;
            this.step = step;
        }

        @Override
        public synchronized void wake() {
            wokenMeanwhile = true;
            if (run == null && !closed && !timer.isShutdown()) {
                cancelAlarm();
                run = worker.submit(this::run);
            }
        }

        private void run() {
            synchronized (this) {
                wokenMeanwhile = false;
            }
            long delay = RETRY_MILLIS;
            try {
                delay = step.getAsLong();
                reported = null;
            } catch (RuntimeException | Error e) {
                report(e);
            } finally {
                finish(delay);
            }
        }

        /** A failure that only repeats itself is logged once. */
        private synchronized void report(Throwable failure) {
            boolean explained = failure instanceof SqlException;
            String cause = String.valueOf(explained ? failure.getMessage() : failure);
            if (!closed && !timer.isShutdown() && !cause.equals(reported)) {
                LOG.log(Logger.Level.WARNING, name + " will try again: " + cause, explained ? null : failure);
            }
            reported = cause;
        }

        private synchronized void finish(long delay) {
            run = null;
            if (wokenMeanwhile || delay <= 0) {
                wake();
            } else if (delay != NEVER && !closed && !timer.isShutdown()) {
                alarm = timer.schedule(this::wake, delay, TimeUnit.MILLISECONDS);
            }
        }

        private void cancelAlarm() {
            if (alarm != null) {
                alarm.cancel(false);
                alarm = null;
            }
        }

        @Override
        public synchronized void close() {
            closed = true;
            cancelAlarm();
            if (run != null) {
                run.cancel(true);
            }
        }
    }
}
