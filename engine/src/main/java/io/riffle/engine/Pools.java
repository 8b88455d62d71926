package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.time.Deadline;
import io.riffle.core.type.Field;
import io.riffle.core.type.Type;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Contents;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.catalog.PoolEntry;
import io.riffle.engine.peer.Peers;
import io.riffle.topology.input.Input;
import io.riffle.topology.pool.Pool;
import io.riffle.topology.pool.PoolHost;
import io.riffle.topology.pool.PoolRunner;
import io.riffle.topology.pool.PoolSpec;
import io.riffle.topology.pool.Resources;
import io.riffle.topology.read.Cut;
import io.riffle.topology.read.Cuts;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The pools of the catalog as they run in this process. */
final class Pools {
    /** More epochs than a replaced definition can take before its clock hears of that. */
    private static final long EPOCH_GAP = 1_000_000_000L;

    private final Catalog catalog;
    private final Names names;
    private final Resources resources;
    private final PoolHost host;
    private final Peers peers;

    /** By the pool's name. */
    private final Map<String, PoolRunner> runners = new ConcurrentHashMap<>();

    private boolean closed;
    private volatile @Nullable Contents followed;
    private volatile Runnable onCut = () -> {};

    Pools(Catalog catalog, Names names, Resources resources, PoolHost host, Peers peers) {
        this.catalog = catalog;
        this.names = names;
        this.resources = resources;
        this.host = host;
        this.peers = peers;
    }

    /** Starts and stops pools, and tells each its views. */
    synchronized void reconcile(Plans.Snapshot plans) {
        Contents contents = plans.contents();
        for (String name : new TreeSet<>(runners.keySet())) {
            PoolRunner runner = requireNonNull(runners.get(name));
            Optional<PoolSpec> wanted = contents.pool(name).flatMap(this::specOf);
            if (!wanted.equals(Optional.of(runner.pool().spec()))) {
                // It may go on under another name.
                runner.stop(contents.pools().stream()
                        .flatMap(pool -> specOf(pool).stream())
                        .noneMatch(spec ->
                                spec.applicationId().equals(runner.pool().spec().applicationId())));
                runners.remove(name);
            }
        }
        peers.keepCuts(contents.pools().stream().map(PoolEntry::id).collect(Collectors.toSet()));
        for (PoolEntry entry : closed ? List.<PoolEntry>of() : contents.pools()) {
            specOf(entry)
                    .ifPresent(spec -> runners.computeIfAbsent(entry.name(), name -> open(entry, spec))
                            .run(requireNonNull(plans.rosters().get(entry.name()))));
        }
        followed = contents;
        onCut.run();
    }

    /** Waits, for a while at most, until the pools of this instance have been told what the catalog says. */
    void awaitFollowed(Deadline deadline) {
        while (followed != catalog.contents() && !deadline.hasPassed()) {
            deadline.time().sleep(10);
        }
    }

    private Optional<PoolSpec> specOf(PoolEntry entry) {
        return entry.current()
                .map(generation -> names.spec(generation, entry.threads() == 0 ? host.threads() : entry.threads()));
    }

    private PoolRunner open(PoolEntry entry, PoolSpec spec) {
        Runnable checkCurrent = () -> {
            catalog.catchUp();
            if (!catalog.contents()
                    .pool(entry.name())
                    .flatMap(PoolEntry::current)
                    .equals(entry.current())) {
                throw SqlState.CANNOT_CONNECT_NOW.error("pool \"%s\" is being resized or dropped", entry.name());
            }
        };
        peers.cutsOf(entry.id()).listen(() -> onCut.run());
        return new PoolRunner(new Pool(spec, resources, peers.cutsOf(entry.id()), checkCurrent), host);
    }

    /** Nothing while the pool does not run here. */
    Optional<Pool> find(String name) {
        return Optional.ofNullable(runners.get(name)).map(PoolRunner::pool);
    }

    Cuts cutsOf(String name) {
        return peers.cutsOf(catalog.contents()
                .pool(name)
                .orElseThrow(() -> SqlState.UNDEFINED_OBJECT.error("pool \"%s\" was dropped", name))
                .id());
    }

    /**
     * An epoch far above a given one and all that have been issued. A pool's clock jumps past the base of each of its views,
     * so with this as a new definition's base, a name's epochs go on growing, also into another pool.
     */
    long nextBase(long epoch) {
        Contents contents = catalog.contents();
        return EPOCH_GAP
                + contents.pools().stream()
                        .mapToLong(pool -> peers.cutsOf(pool.id()).latest().epoch())
                        .reduce(Math.max(epoch, contents.lastBase()), Math::max);
    }

    /** Why a pool does not run here, if it has failed. */
    Optional<SqlException> failure(String name) {
        return Optional.ofNullable(runners.get(name)).flatMap(PoolRunner::failure);
    }

    /** Says why one of the pools does not run here, if any has failed. */
    Optional<String> anyFailure() {
        return new TreeSet<>(runners.keySet())
                .stream()
                        .flatMap(name ->
                                failure(name)
                                        .map(cause -> "pool \"%s\" is failing: %s".formatted(name, cause.detail()))
                                        .stream())
                        .findFirst();
    }

    /** The addresses of all instances that run a pool. */
    Set<String> members() {
        return runners.values().stream()
                .flatMap(runner -> runner.members().stream())
                .collect(Collectors.toCollection(TreeSet::new));
    }

    boolean runs(String applicationId) {
        return runners.values().stream()
                .anyMatch(runner -> runner.pool().spec().applicationId().equals(applicationId));
    }

    /** Tells all pools of offsets that no statement on an own table lies across. */
    void admit(SortedMap<Input, Long> offsets) {
        runners.values().forEach(runner -> runner.pool().admit(offsets));
    }

    List<Cut> latestCuts() {
        return catalog.contents().pools().stream()
                .map(pool -> peers.cutsOf(pool.id()).latest())
                .toList();
    }

    /** Sets what runs when a pool's clock has moved, or a pool has started here. */
    void onCut(Runnable listener) {
        onCut = listener;
    }

    /** What the sources of a view wait for, if any is held. */
    Optional<String> waitsOf(Running view) {
        Map<String, String> waits = catalog.contents()
                .pool(view.pool())
                .map(pool -> peers.cutsOf(pool.id()).latest().waits())
                .orElse(Map.of());
        return waits.isEmpty()
                ? Optional.empty()
                : view.topics().stream()
                        .map(waits::get)
                        .filter(Objects::nonNull)
                        .findFirst();
    }

    void recheck(String topic) {
        runners.values().forEach(runner -> runner.pool().inputs().recheck(topic));
    }

    /** What SHOW POOLS says. */
    Result show() {
        Contents contents = catalog.contents();
        List<List<String>> rows = new ArrayList<>();
        for (PoolEntry pool : contents.pools()) {

            long views = contents.entries(Entry.Role.STANDING).stream()
                    .filter(entry ->
                            pool.name().equals(entry.pool()) && entry.relation().isMaterializedView())
                    .count();
            rows.add(List.of(
                    pool.name(),
                    Integer.toString(pool.tasks()),
                    Integer.toString(Math.min(pool.tasks(), pool.threads() == 0 ? host.threads() : pool.threads())),
                    Long.toString(views),
                    pool.next() != null
                            ? pool.running() == null ? "starting" : "resizing"
                            : failure(pool.name()).isPresent() ? "failing" : "running"));
        }
        return Result.typed(
                "SHOW",
                List.of(
                        new Field("name", Type.TEXT),
                        new Field("tasks", Type.INTEGER),
                        new Field("threads", Type.INTEGER),
                        new Field("views", Type.INTEGER),
                        new Field("state", Type.TEXT)),
                rows);
    }

    synchronized void close() {
        closed = true;
        runners.values().forEach(runner -> runner.stop(false));
        runners.clear();
    }
}
