package io.riffle.starter.engine;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.sql.syntax.Statement;
import io.riffle.starter.catalog.Catalog;
import io.riffle.starter.catalog.Entry;
import io.riffle.starter.sink.SinkRunner;
import io.riffle.starter.sink.SinkSpec;
import io.riffle.starter.sink.SinkTargets;
import io.riffle.topology.streams.Resources;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes what runs in this process match the catalog: it starts, restarts, purges and destroys. */
final class Supervisor implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Supervisor.class);
    private static final int PURGE_SECONDS = 10;

    private final Catalog catalog;
    private final Function<Entry, Running> factory;
    private final Map<String, Running> running = new ConcurrentHashMap<>();
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(Supervisor::thread);
    private final ExecutorService workers = Executors.newCachedThreadPool(Supervisor::thread);
    private final SinkTargets targets;
    private final Map<String, SinkRunner> sinks = new HashMap<>();
    private final Object reaping = new Object();

    Supervisor(Catalog catalog, Names names, Resources resources, Duration readTimeout, SinkTargets targets) {
        this.catalog = catalog;
        this.targets = targets;
        String instanceId = instanceId(resources.stateDir());
        this.factory = entry -> new Running(entry, names, resources, instanceId, readTimeout);
        timer.scheduleWithFixedDelay(() -> attempt(this::reconcile), 0, 1, TimeUnit.SECONDS);
        timer.scheduleWithFixedDelay(
                () -> running.values()
                        .forEach(each -> attempt(() -> {
                            each.runner().checkInputs();
                            each.runner().purge();
                        })),
                PURGE_SECONDS,
                PURGE_SECONDS,
                TimeUnit.SECONDS);
    }

    /** Lasts as long as the local state does, so that a restart is the same member of each group. */
    private static String instanceId(Path stateDir) {
        Path file = stateDir.resolve("instance-id");
        try {
            if (!Files.exists(file) || Files.size(file) == 0) {
                Files.createDirectories(stateDir);
                Files.writeString(file, Names.newId());
            }
            return Files.readString(file).strip();
        } catch (IOException e) {
            throw new UncheckedIOException("cannot use the data directory " + stateDir.getParent(), e);
        }
    }

    /** What runs for a table or view that stands and has a plan. */
    synchronized Optional<Running> find(String id) {
        return catalog.findById(id)
                .filter(entry -> !entry.dropped())
                .map(entry -> running.computeIfAbsent(id, unused -> factory.apply(entry)));
    }

    Running of(String id) {
        return find(id).orElseThrow(
                        () -> SqlState.UNDEFINED_TABLE.error("a table or view was dropped while the statement ran"));
    }

    /** Starts, updates and stops sinks as the catalog says, and returns those that run. */
    synchronized List<SinkRunner> sinks() {
        Set<String> standing = new HashSet<>();
        for (Entry entry : catalog.standing()) {
            if (entry.relation().kind() == Statement.ObjectKind.SINK) {
                catalog.find(SinkSpec.viewOf(entry))
                        .flatMap(view -> find(view.id()))
                        .ifPresent(view -> {
                            SinkSpec spec = SinkSpec.of(entry, view.relation());
                            sinks.computeIfAbsent(
                                            entry.id(),
                                            id -> new SinkRunner(
                                                    spec, view.runner().state(), targets))
                                    .update(spec);
                            standing.add(entry.id());
                        });
            }
        }
        sinks.values().stream()
                .filter(sink -> !standing.contains(sink.spec().id()))
                .forEach(SinkRunner::close);
        sinks.keySet().retainAll(standing);
        return List.copyOf(sinks.values());
    }

    private void reconcile() {
        // Sinks come first, so that no view merges away the epoch at which a sink left off.
        sinks();
        catalog.standing().stream()
                .filter(entry -> entry.relation().plan() != null)
                .forEach(entry -> attempt(() -> of(entry.id()).ensureRunning()));
        reap();
    }

    /** Destroys what was dropped, and then lets the catalog forget it. */
    void reap() {
        synchronized (reaping) {
            sinks();
            List<Entry> dropped =
                    catalog.entries().stream().filter(Entry::dropped).toList();
            Map<String, Running> doomed = new HashMap<>();
            synchronized (this) {
                dropped.stream()
                        .filter(entry -> entry.relation().plan() != null)
                        .forEach(entry -> running.computeIfAbsent(entry.id(), unused -> factory.apply(entry)));
                running.forEach((id, each) -> {
                    if (catalog.findById(id).map(Entry::dropped).orElse(true)) {
                        doomed.put(id, each);
                    }
                });
            }
            // Views first, so that none sees the topic of its table vanish.
            inParallel(
                    doomed.values().stream()
                            .filter(each -> each.relation().isView())
                            .toList(),
                    Running::destroy);
            inParallel(
                    doomed.values().stream()
                            .filter(each -> !each.relation().isView())
                            .toList(),
                    Running::destroy);
            running.keySet().removeAll(doomed.keySet());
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
        synchronized (this) {
            sinks.values().forEach(SinkRunner::close);
        }
        inParallel(running.values(), Running::stop);
        workers.shutdown();
    }
}
