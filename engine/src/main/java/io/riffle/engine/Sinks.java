package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.TextForm;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.peer.PeerClient;
import io.riffle.engine.sink.SinkRunner;
import io.riffle.engine.sink.SinkSpec;
import io.riffle.engine.sink.SinkStatus;
import io.riffle.engine.sink.SinkTargets;
import io.riffle.topology.read.ViewState;
import io.riffle.topology.streams.ViewRunner;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The catalog's sinks. Each has a runner on every instance, and the one beside its view's bucket 0 does the work. */
public final class Sinks {
    private static final Duration STATUS_TIMEOUT = Duration.ofSeconds(5);
    private static final Duration COMPACT_TIMEOUT = Duration.ofDays(1);

    private final Catalog catalog;
    private final Plans plans;
    private final PeerClient peers;
    private final SinkTargets targets;
    private final Duration readTimeout;
    private final Map<String, SinkRunner> runners = new ConcurrentHashMap<>();
    private boolean closed;

    Sinks(Catalog catalog, Plans plans, PeerClient peers, SinkTargets targets, Duration readTimeout) {
        this.catalog = catalog;
        this.plans = plans;
        this.peers = peers;
        this.targets = targets;
        this.readTimeout = readTimeout;
    }

    /** Starts, updates and stops runners as the catalog says. */
    synchronized void reconcile() {
        Set<String> standing = new HashSet<>();
        for (Entry entry : catalog.standing()) {
            Optional<Running> source = entry.isSink() && !closed ? sourceOf(entry) : Optional.empty();
            if (source.isPresent()) {
                reconcile(entry, source.get());
                standing.add(entry.id());
            }
        }
        runners.values().stream()
                .filter(runner -> !standing.contains(runner.spec().id()))
                .forEach(SinkRunner::close);
        runners.keySet().retainAll(standing);
    }

    private void reconcile(Entry sink, Running source) {
        SinkSpec spec =
                SinkSpec.of(sink, requireNonNull(source.relation().plan())).reading(source.entry());
        ViewState view = source.runner().state();
        SinkRunner runner = runners.get(sink.id());
        if (runner != null && runner.view().equals(view)) {
            runner.update(spec);
            return;
        }
        if (runner != null) {
            // The old view must keep all its epochs before the runner lets go of its own.
            runner.view().retire();
            runner.close();
        }
        runners.put(
                sink.id(),
                new SinkRunner(
                        spec,
                        view,
                        source.runner()::endOffsets,
                        epoch -> formerView(SinkSpec.viewOf(sink), epoch),
                        targets));
    }

    private Optional<Running> sourceOf(Entry sink) {
        return plans.find(sink.id())
                .or(() -> catalog.find(SinkSpec.viewOf(sink)).flatMap(view -> plans.find(view.id())));
    }

    private Optional<ViewState> formerView(String name, long epoch) {
        return catalog.entries(Entry.Role.RETIRED).stream()
                .filter(entry -> entry.name().equals(name) && Replacements.hasEpoch(entry, epoch))
                .findFirst()
                .flatMap(entry -> plans.find(entry.id()))
                .map(view -> view.runner().state());
    }

    /** This instance's runners. */
    public List<SinkRunner> runners() {
        return List.copyOf(runners.values());
    }

    public SinkRunner here(String id) {
        reconcile();
        return Optional.ofNullable(runners.get(id))
                .orElseThrow(() -> SqlState.CANNOT_CONNECT_NOW.error("the sink is being made or dropped"));
    }

    /** All sinks, by name. */
    public List<SinkStatus> all() {
        reconcile();
        return runners().stream()
                .map(this::status)
                .sorted(Comparator.comparing(SinkStatus::name))
                .toList();
    }

    public SinkStatus status(String name) {
        return status(named(name));
    }

    private SinkStatus status(SinkRunner runner) {
        try {
            return atLeader(runner, "status", STATUS_TIMEOUT).orElseGet(runner::status);
        } catch (SqlException e) {
            return runner.status();
        }
    }

    /** Commits what the view's inputs hold now, and rewrites the sink's table. */
    public SinkStatus compact(String name) {
        SinkRunner runner = named(name);
        runner.view().lease(Instant.now().plus(readTimeout)).close();
        return atLeader(runner, "compact", COMPACT_TIMEOUT)
                .orElseGet(() -> compactHere(runner.spec().id()));
    }

    public SinkStatus compactHere(String id) {
        SinkRunner runner = here(id);
        ViewRunner view = catalog.findById(id)
                .flatMap(this::sourceOf)
                .orElseThrow(() -> SqlState.UNDEFINED_TABLE.error("the sink was dropped"))
                .runner();
        view.state().awaitOffsets(view.endOffsets(), Instant.now().plus(readTimeout));
        runner.compact();
        return runner.status();
    }

    private Optional<SinkStatus> atLeader(SinkRunner runner, String action, Duration timeout) {
        return runner.view().leader().map(peer -> {
            try {
                return peers.post(
                        peer, "/sinks/" + runner.spec().id() + "/" + action, Map.of(), SinkStatus.class, timeout);
            } catch (IOException e) {
                throw SqlState.CANNOT_CONNECT_NOW.error(
                        "the instance that runs the sink does not answer: %s", String.valueOf(e.getMessage()));
            }
        });
    }

    private SinkRunner named(String name) {
        if (catalog.find(name).isEmpty()) {
            catalog.refresh();
        }
        return here(catalog.find(name)
                .filter(Entry::isSink)
                .orElseThrow(() -> SqlState.UNDEFINED_TABLE.error("sink %s does not exist", TextForm.quote(name)))
                .id());
    }

    synchronized void close() {
        closed = true;
        // Without its sinks' leases, a view that is still running would merge their epochs away.
        runners.values().forEach(runner -> runner.view().anchor());
        reconcile();
    }
}
