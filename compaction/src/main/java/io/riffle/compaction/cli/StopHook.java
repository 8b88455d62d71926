package io.riffle.compaction.cli;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Turns Ctrl-C into an interrupt of the thread that made it, and gives that thread time to remove its unused files. */
final class StopHook implements AutoCloseable {
    private static final int GRACE_SECONDS = 20;

    private final Thread worker = Thread.currentThread();
    private final CountDownLatch closed = new CountDownLatch(1);

    StopHook() {
        Runtime.getRuntime().addShutdownHook(new Thread(this::stopWorker, "riffle-compact-stop"));
    }

    private void stopWorker() {
        if (closed.getCount() > 0) {
            worker.interrupt();
            try {
                closed.await(GRACE_SECONDS, TimeUnit.SECONDS);
            } catch (InterruptedException impatient) {
                Thread.currentThread().interrupt();
            }
        }
    }

    @Override
    public void close() {
        closed.countDown();
    }
}
