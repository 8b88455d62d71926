package io.riffle.engine;

import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Entry;
import io.riffle.topology.read.ViewState;
import io.riffle.topology.streams.ViewRunner;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Gives a name to its new definition once that has caught up, and drops the old one once nobody needs it. Each step is
 * taken by the instance that has the new definition's bucket 0.
 */
final class Switchover {
    /** A view has caught up if it takes no longer than this to reach where its inputs end. */
    private static final long NEAR_NANOS = Duration.ofSeconds(3).toNanos();

    /** Lets reads that have just found the old definition take their leases, and other instances report theirs. */
    private static final long GRACE_NANOS = Duration.ofSeconds(3).toNanos();

    private record Goal(Map<String, List<Long>> ends, long setAtNanos) {}

    private final Catalog catalog;
    private final Replacements replacements;
    private final Upgrades upgrades;
    private final Plans plans;
    private final Sinks sinks;
    private final Map<String, Goal> goals = new HashMap<>();
    private final Map<String, Long> retiredAtNanos = new HashMap<>();

    Switchover(Catalog catalog, Replacements replacements, Plans plans, Sinks sinks) {
        this.catalog = catalog;
        this.replacements = replacements;
        this.upgrades = new Upgrades(catalog, replacements, plans);
        this.plans = plans;
        this.sinks = sinks;
    }

    void advance() {
        Supervisor.attempt(upgrades::advance);
        List<Entry> building = catalog.entries(Entry.Role.BUILDING);
        goals.keySet().retainAll(building.stream().map(Entry::id).toList());
        building.stream().map(entry -> entry.life().root()).distinct().forEach(this::switchIfCaughtUp);

        List<Entry> retired = catalog.entries(Entry.Role.RETIRED);
        retiredAtNanos.keySet().retainAll(retired.stream().map(Entry::id).toList());
        retired.stream()
                .filter(this::isUnused)
                .forEach(entry -> catalog.exclusively(() -> {
                    catalog.findById(entry.id()).ifPresent(found -> catalog.put(List.of(found.as(Entry.Role.DROPPED))));
                    return entry;
                }));
    }

    private void switchIfCaughtUp(String root) {
        List<Entry> group = replacements.group(root);
        List<Running> views =
                group.stream().flatMap(entry -> plans.find(entry.id()).stream()).toList();
        boolean leads = views.isEmpty() || views.get(0).runner().state().term() != 0;
        if (leads && !group.isEmpty() && views.stream().filter(this::isNear).count() == views.size()) {
            catalog.exclusively(() -> {
                replacements.finish(root, group);
                return group;
            });
        }
    }

    private boolean isNear(Running view) {
        ViewRunner runner = view.runner();
        if (runner.state().buckets().isEmpty()) {
            return false;
        }
        String id = view.relation().id();
        Goal goal = goals.computeIfAbsent(id, unused -> new Goal(runner.endOffsets(), System.nanoTime()));
        if (runner.state().lag(goal.ends()) > 0) {
            return false;
        }
        boolean near = System.nanoTime() - goal.setAtNanos() < NEAR_NANOS;
        if (!near) {
            goals.remove(id);
        }
        return near && upgrades.admits(view.entry(), goal.ends());
    }

    private boolean isUnused(Entry retired) {
        long since = retiredAtNanos.computeIfAbsent(retired.id(), unused -> System.nanoTime());
        Optional<ViewState> successor = catalog.find(retired.name())
                .flatMap(entry -> plans.find(entry.id()))
                .map(view -> view.runner().state());
        boolean sinksHaveMoved = successor
                .map(view -> view.term() != 0
                        && replacements.sinksOf(retired.name()).stream()
                                .allMatch(sink -> sinks.here(sink.id()).epoch() > view.base()))
                .orElse(true);
        return System.nanoTime() - since > GRACE_NANOS
                && sinksHaveMoved
                && !plans.of(retired.id()).runner().state().isRead();
    }
}
