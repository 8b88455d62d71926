package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.peer.Peers;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes what runs in this process match the catalog: it starts, restarts, purges and destroys. */
final class Supervisor implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Supervisor.class);
    private static final Duration ROUND = Duration.ofMillis(250);
    private static final Duration PURGE_ROUND = Duration.ofSeconds(10);
    private static final Duration SWEEP_ROUND = Duration.ofMinutes(1);

    private final Catalog catalog;
    private final Plans plans;
    private final Sinks sinks;
    private final Leftovers leftovers;
    private final ScheduledExecutorService timer = Executors.newScheduledThreadPool(5, Supervisor::thread);
    private final ExecutorService workers = Executors.newCachedThreadPool(Supervisor::thread);
    private final Object reaping = new Object();

    Supervisor(Catalog catalog, Plans plans, Sinks sinks, Peers peers, Switchover switchover, Leftovers leftovers) {
        this.catalog = catalog;
        this.plans = plans;
        this.sinks = sinks;
        this.leftovers = leftovers;
        every(ROUND, this::reconcile);
        every(ROUND, this::reap);
        every(ROUND, switchover::advance);
        every(ROUND, peers::refresh);
        every(
                PURGE_ROUND,
                () -> plans.all()
                        .forEach(each -> attempt(() -> {
                            each.runner().checkInputs();
                            each.runner().purge();
                        })));
        every(SWEEP_ROUND, leftovers::sweep);
    }

    private void every(Duration pause, Runnable upkeep) {
        timer.scheduleWithFixedDelay(() -> attempt(upkeep), 0, pause.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** Starts the plan of an entry, if it has one. */
    void start(Entry entry) {
        attempt(() -> plans.find(entry.id()).ifPresent(running -> {
            running.ensureRunning(() -> (int) catalog.entries().stream()
                    .filter(each -> each.relation().plan() != null)
                    .count());
            if (running.hasBecomeWriter()) {
                workers.execute(() -> attempt(running.writer()::endAbandoned));
            }
        }));
    }

    private void reconcile() {
        // Sinks come first, so that no view merges away the epoch at which a sink left off.
        List<Entry> entries = catalog.entries();
        sinks.reconcile();
        entries.stream().takeWhile(entry -> !timer.isShutdown()).forEach(this::start);
    }

    /** Destroys what was dropped, and then lets the catalog forget it. */
    void reap() {
        synchronized (reaping) {
            List<Entry> dropped = catalog.entries(Entry.Role.DROPPED);
            sinks.reconcile();
            // Tables last, so that no view sees the topic of its table vanish.
            Map<Boolean, List<Running>> doomed = plans.dropped().stream()
                    .collect(Collectors.partitioningBy(each -> each.relation().table() != null));
            for (boolean tables : List.of(false, true)) {
                inParallel(requireNonNull(doomed.get(tables)), each -> {
                    each.destroy();
                    plans.forget(each);
                });
            }
            dropped.stream().filter(Entry::isSink).forEach(leftovers::removeProgress);
            dropped.forEach(catalog::remove);
        }
    }

    /** Closing a Streams application is mostly waiting. */
    private void inParallel(Collection<Running> all, Consumer<Running> action) {
        try {
            CompletableFuture.allOf(all.stream()
                            .map(each -> CompletableFuture.runAsync(() -> action.accept(each), workers))
                            .toArray(CompletableFuture<?>[]::new))
                    .join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    /** For upkeep, which the next round will try again. */
    static void attempt(Runnable upkeep) {
        try {
            upkeep.run();
        } catch (SqlException e) {
            LOG.warn("Will try again: {}", e.detail());
        } catch (RuntimeException e) {
            LOG.warn("Will try again", e);
        }
    }

    private static Thread thread(Runnable work) {
        Thread thread = new Thread(work, "riffle-supervisor");
        thread.setDaemon(true);
        return thread;
    }

    @Override
    public void close() {
        timer.shutdown();
        try {
            timer.awaitTermination(10, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        sinks.close();
        inParallel(plans.all(), Running::stop);
        workers.shutdown();
    }
}
