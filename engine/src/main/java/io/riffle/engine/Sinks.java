package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.time.Time;
import io.riffle.core.type.TextForm;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Contents;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.peer.PeerLink;
import io.riffle.engine.sink.SinkRunner;
import io.riffle.engine.sink.SinkSpec;
import io.riffle.engine.sink.SinkStatus;
import io.riffle.engine.sink.SinkTargets;
import io.riffle.topology.read.ViewState;
import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The catalog's sinks. Each has a runner on every instance, and the one beside its view's bucket 0 does the work. */
public final class Sinks {
    private static final Duration STATUS_TIMEOUT = Duration.ofSeconds(5);
    private static final Duration COMPACT_TIMEOUT = Duration.ofDays(1);

    private record Known(Entry sink, Entry source, SinkRunner runner) {}

    private final Catalog catalog;
    private final Plans plans;
    private final Pools pools;
    private final PeerLink peers;
    private final SinkTargets targets;
    private final Time time;
    private final Duration readTimeout;
    private final Map<String, Known> known = new ConcurrentHashMap<>();
    private @Nullable Contents reconciled;
    private boolean closed;

    Sinks(
            Catalog catalog,
            Plans plans,
            Pools pools,
            PeerLink peers,
            SinkTargets targets,
            Time time,
            Duration readTimeout) {
        this.catalog = catalog;
        this.plans = plans;
        this.pools = pools;
        this.peers = peers;
        this.targets = targets;
        this.time = time;
        this.readTimeout = readTimeout;
    }

    /** Starts and stops runners as the catalog says. One whose sink or view has changed is made anew. */
    synchronized void reconcile() {
        Contents contents = plans.snapshot().contents();
        if (contents == reconciled || closed) {
            return;
        }
        Set<String> standing = new HashSet<>();
        for (Entry sink : contents.entries(Entry.Role.STANDING)) {
            Optional<Running> source = sink.isSink() ? sourceOf(sink) : Optional.empty();
            if (source.isPresent()) {
                standing.add(sink.id());
                reconcile(sink, source.get());
            }
        }
        for (String id : new TreeSet<>(known.keySet())) {
            if (!standing.contains(id)) {
                requireNonNull(known.remove(id)).runner().close();
            }
        }
        reconciled = contents;
    }

    private void reconcile(Entry sink, Running source) {
        Known before = known.get(sink.id());
        SinkSpec spec = SinkSpec.of(sink, source.entry().plan())
                .reading(new Lineage(catalog.contents()).flattened(source.entry()));
        if (before != null
                && before.sink() == sink
                && before.source().id().equals(source.entry().id())
                && before.runner().spec().inputs().equals(spec.inputs())) {
            return;
        }
        if (before != null) {
            before.runner().close();
        }
        ViewState view = source.state();
        SinkRunner.Source from = new SinkRunner.Source(
                view,
                source::endOffsets,
                epoch -> formerView(SinkSpec.viewOf(sink), epoch),
                keep -> pools.find(source.pool()).ifPresent(pool -> pool.hint(view.spec(), keep)));
        SinkRunner.Mode mode = sink.isPaused()
                ? SinkRunner.Mode.PAUSED
                : sink.awaitsMove() ? SinkRunner.Mode.WAITING : SinkRunner.Mode.RUNNING;
        SinkRunner runner = new SinkRunner(
                spec,
                from,
                targets,
                time,
                mode,
                before == null ? 0 : before.runner().epoch());
        known.put(sink.id(), new Known(sink, source.entry(), runner));
    }

    /** What computes a sink's rows. */
    Optional<Running> sourceOf(Entry sink) {
        return plans.find(sink.id())
                .or(() -> catalog.find(SinkSpec.viewOf(sink), Entry.Role.STANDING)
                        .flatMap(view -> plans.find(view.id())));
    }

    private Optional<ViewState> formerView(String name, long epoch) {
        return catalog.entries(Entry.Role.RETIRED).stream()
                .filter(entry -> entry.name().equals(name) && entry.life().epochBase() < epoch)
                .max(Comparator.comparingLong(entry -> entry.life().epochBase()))
                .flatMap(entry -> plans.find(entry.id()))
                .map(Running::state);
    }

    /** This instance's runners. */
    public List<SinkRunner> runners() {
        return known.values().stream().map(Known::runner).toList();
    }

    public SinkRunner here(String id) {
        reconcile();
        return Optional.ofNullable(known.get(id))
                .map(Known::runner)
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

    SinkStatus status(SinkRunner runner) {
        try {
            return atLeader(runner, "status", STATUS_TIMEOUT).orElseGet(runner::status);
        } catch (SqlException e) {
            return runner.status();
        }
    }

    /** Commits what the view's inputs hold now, and rewrites the sink's table. */
    public SinkStatus compact(String name) {
        SinkRunner runner = named(name);
        runner.view().lease(time.after(readTimeout)).close();
        return atLeader(runner, "compact", COMPACT_TIMEOUT)
                .orElseGet(() -> compactHere(runner.spec().id()));
    }

    public SinkStatus compactHere(String id) {
        SinkRunner runner = here(id);
        catalog.findById(id)
                .flatMap(this::sourceOf)
                .orElseThrow(() -> SqlState.UNDEFINED_TABLE.error("the sink was dropped"))
                .awaitFresh(time.after(readTimeout));
        runner.compact();
        return runner.status();
    }

    private Optional<SinkStatus> atLeader(SinkRunner runner, String action, Duration timeout) {
        return runner.view().leader().map(peer -> {
            try {
                return peers.sink(peer, runner.spec().id(), action, timeout);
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
        runners().forEach(SinkRunner::close);
    }
}
