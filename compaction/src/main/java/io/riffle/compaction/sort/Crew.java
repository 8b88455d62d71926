package io.riffle.compaction.sort;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Threads that share numbered tasks. The caller is one of them, so a crew of one starts no thread. */
public final class Crew implements AutoCloseable {
    private final int size;
    private final ExecutorService helpers = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "riffle-compaction");
        thread.setDaemon(true);
        return thread;
    });

    public Crew(int size) {
        this.size = size;
    }

    /** Long loops call this, so that an interrupt stops them. */
    public static void checkInterrupt() {
        if (Thread.currentThread().isInterrupted()) {
            throw new CancellationException("interrupted");
        }
    }

    public int size() {
        return size;
    }

    /** Sets the other threads to work, and returns at once. */
    public Job start(int taskCount, IntConsumer task) {
        Job job = new Job(taskCount, task);
        for (int helper = 1; helper < size; helper++) {
            job.shares.add(CompletableFuture.runAsync(job::work, helpers));
        }
        return job;
    }

    @Override
    public void close() {
        helpers.shutdown();
    }

    /** Tasks under way. After a failure no more are begun. */
    public static final class Job {
        private final int taskCount;
        private final IntConsumer task;
        private final AtomicInteger next = new AtomicInteger();
        private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
        private final List<CompletableFuture<Void>> shares = new ArrayList<>();

        private Job(int taskCount, IntConsumer task) {
            this.taskCount = taskCount;
            this.task = task;
        }

        /** Joins in, waits for the others, and throws the first failure. */
        public void finish() {
            work();
            abandon();
            Throwable first = failure.get();
            if (first instanceof Error error) {
                throw error;
            } else if (first != null) {
                throw (RuntimeException) first;
            }
        }

        /** Waits only for the tasks that have begun. */
        public void abandon() {
            next.set(taskCount);
            shares.forEach(CompletableFuture::join);
        }

        private void work() {
            try {
                for (int index = next.getAndIncrement(); index < taskCount; index = next.getAndIncrement()) {
                    task.accept(index);
                }
            } catch (RuntimeException | Error thrown) {
                failure.compareAndSet(null, thrown);
                next.set(taskCount);
            }
        }
    }
}
