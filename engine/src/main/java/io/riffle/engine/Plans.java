package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Contents;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.peer.Peers;
import io.riffle.topology.pool.Roster;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The plans of the catalog as this process knows them, by id. Whoever asks brings them up to date. */
final class Plans {
    /**
     * The plans as they were for some contents of the catalog.
     *
     * @param views the materialized views that stand, by name
     */
    record Snapshot(Contents contents, Map<String, Roster> rosters, List<Running> views) {}

    private final Catalog catalog;
    private final Peers peers;
    private final Function<Entry, Running> factory;
    private final Map<String, Running> running = new ConcurrentHashMap<>();
    private final Queue<Running> gone = new ConcurrentLinkedQueue<>();
    private volatile @Nullable Snapshot snapshot;

    Plans(Catalog catalog, Peers peers, Function<Entry, Running> factory) {
        this.catalog = catalog;
        this.peers = peers;
        this.factory = factory;
    }

    Snapshot snapshot() {
        Snapshot known = snapshot;
        return known != null && known.contents() == catalog.contents() ? known : update();
    }

    private synchronized Snapshot update() {
        Contents contents = catalog.contents();
        Map<String, Map<String, Roster.Member>> members = new HashMap<>();
        for (Entry entry : contents.entries()) {
            if (entry.relation().plan() != null && !entry.is(Entry.Role.DROPPED)) {
                Running plan = running.computeIfAbsent(entry.id(), id -> open(entry));
                plan.update(entry);
                if (entry.pool() != null) {
                    members.computeIfAbsent(entry.pool(), pool -> new LinkedHashMap<>())
                            .put(entry.id(), plan.member());
                }
            }
        }
        for (Running plan : List.copyOf(running.values())) {
            String id = plan.relation().id();
            if (contents.findById(id)
                    .filter(entry -> !entry.is(Entry.Role.DROPPED))
                    .isEmpty()) {
                plan.state()
                        .close(SqlState.UNDEFINED_TABLE.error(
                                "\"%s\" was dropped or replaced",
                                plan.relation().name()));
                running.remove(id);
                peers.remove(id);
                gone.add(plan);
            }
        }
        Map<String, Roster> rosters = new HashMap<>();
        contents.pools()
                .forEach(pool -> rosters.put(
                        pool.name(), new Roster(members.getOrDefault(pool.name(), Map.of()), contents::wasDropped)));
        List<Running> views = contents.entries(Entry.Role.STANDING).stream()
                .filter(entry -> entry.relation().isMaterializedView())
                .sorted(Comparator.comparing(Entry::name))
                .map(entry -> requireNonNull(running.get(entry.id())))
                .toList();
        Snapshot made = new Snapshot(contents, rosters, views);
        snapshot = made;
        return made;
    }

    private Running open(Entry entry) {
        Running plan = factory.apply(entry);
        peers.add(plan.state());
        return plan;
    }

    /** What runs for an entry that has a plan and is not dropped. */
    Optional<Running> find(String id) {
        snapshot();
        return Optional.ofNullable(running.get(id));
    }

    Running of(String id) {
        return find(id).orElseThrow(
                        () -> SqlState.UNDEFINED_TABLE.error("a table or view was dropped while the statement ran"));
    }

    /** Closes the writers of the tables that have gone. */
    void closeGone() {
        for (Running plan = gone.poll(); plan != null; plan = gone.poll()) {
            plan.writer().ifPresent(TableWriter::close);
        }
    }

    void close() {
        running.values()
                .forEach(plan -> plan.state().close(SqlState.CANNOT_CONNECT_NOW.error("the server is stopping")));
        gone.addAll(running.values());
        closeGone();
    }
}
