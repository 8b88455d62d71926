package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Contents;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.peer.Peers;
import io.riffle.engine.sink.SinkSpec;
import io.riffle.topology.epoch.Bucket;
import io.riffle.topology.pool.Roster;
import io.riffle.topology.read.ViewState;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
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

    private volatile @Nullable Snapshot snapshot;
    private volatile Runnable onFailure = () -> {};
    private volatile Runnable onLead = () -> {};
    private volatile Runnable onChange = () -> {};
    private volatile Consumer<String> onSubscribed = view -> {};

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
        Lineage lineage = new Lineage(contents);
        Map<String, List<ViewState>> above = new HashMap<>();
        for (Entry entry : contents.entries()) {
            if (entry.relation().plan() != null && !entry.is(Entry.Role.DROPPED)) {
                Running plan = follow(entry, lineage, above);
                if (entry.pool() != null) {
                    members.computeIfAbsent(entry.pool(), pool -> new LinkedHashMap<>())
                            .put(entry.id(), plan.member());
                }
            }
        }
        Map<String, List<Bucket.ErrorSink>> errorSinks = errorSinks(contents);
        above.forEach((id, importers) -> {
            ViewState state = requireNonNull(running.get(id)).state();
            state.feed(importers);
            state.setErrorSinks(errorSinks.getOrDefault(id, List.of()));
        });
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
            }
        }
        Map<String, Set<String>> released = Releases.in(contents);
        Map<String, Roster> rosters = new HashMap<>();
        contents.pools()
                .forEach(pool -> rosters.put(
                        pool.name(),
                        new Roster(members.getOrDefault(pool.name(), Map.of()), contents::wasDropped, released)));
        List<Running> views = contents.entries(Entry.Role.STANDING).stream()
                .filter(entry -> entry.relation().isMaterializedView())
                .sorted(Comparator.comparing(Entry::name))
                .map(entry -> requireNonNull(running.get(entry.id())))
                .toList();
        Snapshot made = new Snapshot(contents, rosters, views);
        snapshot = made;
        return made;
    }

    /** By the id of a plan, the sinks that write its errors, or will once a definition that is being built has taken over. */
    private static Map<String, List<Bucket.ErrorSink>> errorSinks(Contents contents) {
        Map<String, List<Bucket.ErrorSink>> found = new HashMap<>();
        for (Entry sink : contents.entries(Entry.Role.STANDING)) {
            if (sink.isSink() && SinkSpec.writesErrors(sink.options())) {
                contents.entries().stream()
                        .filter(view -> view.isLive()
                                && view.relation().isMaterializedView()
                                && view.name().equals(SinkSpec.viewOf(sink)))
                        .forEach(view -> new Lineage(contents)
                                .family(view)
                                .forEach(each -> found.computeIfAbsent(each.id(), id -> new ArrayList<>())
                                        .add(new Bucket.ErrorSink(sink.id(), view.id()))));
            }
        }
        return found;
    }

    /** Brings an entry's plan up to date, after those that it imports. Takes the importers of each that has been. */
    private Running follow(Entry entry, Lineage lineage, Map<String, List<ViewState>> above) {
        Running plan = running.computeIfAbsent(entry.id(), id -> open(entry));
        if (above.putIfAbsent(entry.id(), new ArrayList<>()) == null) {
            List<Running> below = lineage.below(entry.plan()).stream()
                    .filter(each -> !each.is(Entry.Role.DROPPED))
                    .map(each -> follow(each, lineage, above))
                    .toList();
            below.forEach(
                    each -> requireNonNull(above.get(each.relation().id())).add(plan.state()));
            plan.update(entry, below);
        }
        return plan;
    }

    private Running open(Entry entry) {
        Running plan = factory.apply(entry);
        AtomicReference<Optional<String>> failure = new AtomicReference<>(Optional.empty());
        plan.state().listen(() -> {
            Optional<String> now = plan.state().failureOfItsOwn();
            if (!failure.getAndSet(now).equals(now)) {
                onFailure.run();
            }
        });
        if (entry.relation().isOwnTable()) {
            AtomicBoolean leads = new AtomicBoolean();
            plan.state().listen(() -> {
                boolean now = plan.state().leads();
                if (!leads.getAndSet(now) && now) {
                    onLead.run();
                }
            });
        }
        if (entry.relation().isMaterializedView()) {
            plan.state().listen(() -> {
                if (plan.state().isSubscribedElsewhere() && plan.entry().is(Entry.Role.STANDING)) {
                    onSubscribed.accept(entry.name());
                }
            });
        }
        plan.state().listen(() -> onChange.run());
        peers.add(plan.state());
        return plan;
    }

    /** Sets what runs with each commit of any plan. */
    void onChange(Runnable listener) {
        onChange = listener;
    }

    /** Sets what runs when a plan begins or ceases to fail. */
    void onFailure(Runnable listener) {
        onFailure = listener;
    }

    /** Sets what runs when bucket 0 of an own table has come to this instance. */
    void onLead(Runnable listener) {
        onLead = listener;
    }

    /** Sets what hears, with each change of a view, that another instance has subscribers of it. */
    void onSubscribed(Consumer<String> listener) {
        onSubscribed = listener;
    }

    /** Has each plan show the failures of those that it imports. */
    void passOnFailures() {
        snapshot()
                .contents()
                .entries()
                .forEach(entry -> Optional.ofNullable(running.get(entry.id())).ifPresent(Running::lookBelow));
    }

    /** What runs for an entry that has a plan and is not dropped. */
    Optional<Running> find(String id) {
        snapshot();
        return Optional.ofNullable(running.get(id));
    }

    List<Running> all() {
        snapshot();
        return running.values().stream()
                .sorted(Comparator.comparing(plan -> plan.relation().id()))
                .toList();
    }

    Running of(String id) {
        return find(id).orElseThrow(
                        () -> SqlState.UNDEFINED_TABLE.error("a table or view was dropped while the statement ran"));
    }

    void close() {
        running.values()
                .forEach(plan -> plan.state().close(SqlState.CANNOT_CONNECT_NOW.error("the server is stopping")));
    }
}
