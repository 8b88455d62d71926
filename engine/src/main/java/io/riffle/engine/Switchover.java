package io.riffle.engine;

import io.riffle.core.time.Time;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Entry;
import io.riffle.kafka.Partition;
import io.riffle.topology.epoch.ViewSpec;
import io.riffle.topology.read.ViewState;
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
    private static final long NEAR_MILLIS = 3000;

    /** Lets reads that have just found the old definition take their leases, and other instances report theirs. */
    private static final long GRACE_MILLIS = 3000;

    private static final long ROUND_MILLIS = 100;
    private static final long SLOW_ROUND_MILLIS = 500;

    private record Goal(Map<Partition, Long> ends, long setAtMillis) {}

    private final Catalog catalog;
    private final Replacements replacements;
    private final Upgrades upgrades;
    private final Indexes indexes;
    private final Plans plans;
    private final Sinks sinks;
    private final Time time;
    private final Map<String, Goal> goals = new HashMap<>();
    private final Map<String, Long> retiredAtMillis = new HashMap<>();

    Switchover(Catalog catalog, Replacements replacements, Indexes indexes, Plans plans, Sinks sinks) {
        this.indexes = indexes;
        this.catalog = catalog;
        this.replacements = replacements;
        this.upgrades = new Upgrades(catalog, replacements, plans);
        this.plans = plans;
        this.sinks = sinks;
        this.time = replacements.schema().cluster().time();
    }

    /** Returns when to look again. */
    long advance() {
        List<Entry> building = catalog.entries(Entry.Role.BUILDING);
        goals.keySet().retainAll(building.stream().map(Entry::id).toList());
        building.stream().map(entry -> entry.life().root()).distinct().forEach(this::switchIfCaughtUp);

        List<Entry> retired = catalog.entries(Entry.Role.RETIRED);
        retiredAtMillis.keySet().retainAll(retired.stream().map(Entry::id).toList());
        retired.stream()
                .filter(this::isUnused)
                .forEach(entry -> catalog.change(() -> catalog.findById(entry.id())
                        .ifPresent(found -> catalog.put(List.of(found.as(Entry.Role.DROPPED))))));
        boolean upgrading = upgrades.advance();
        boolean freeing = indexes.dropUnused();
        return !building.isEmpty()
                ? ROUND_MILLIS
                : upgrading || freeing || !retired.isEmpty() ? SLOW_ROUND_MILLIS : Time.NEVER;
    }

    private void switchIfCaughtUp(String root) {
        List<Entry> group = replacements.group(root);
        // A view shows its replacement's failure, but that of a table would stay unseen if its ALTER no longer waits.
        if (group.stream()
                        .anyMatch(entry ->
                                entry.name().equals(root) && entry.relation().table() != null)
                && replacements.isStuck(root)) {
            cancel(root, group);
            return;
        }
        List<Running> views =
                group.stream().flatMap(entry -> plans.find(entry.id()).stream()).toList();
        boolean leads = views.isEmpty() || views.get(0).state().leads();
        if (leads && !group.isEmpty() && views.stream().filter(this::isNear).count() == views.size()) {
            List<Optional<Long>> lost = views.stream().map(this::unconverted).toList();
            if (lost.stream().flatMap(Optional::stream).anyMatch(rows -> rows > 0)) {
                cancel(root, group);
            } else if (lost.stream().allMatch(Optional::isPresent)) {
                catalog.change(() -> replacements.finish(root, group));
            }
        }
    }

    private void cancel(String root, List<Entry> group) {
        catalog.change(
                () -> catalog.put(replacements.group(root).equals(group) ? replacements.cancelled(root) : List.of()));
    }

    /** How many rows of an own table its next definition cannot convert, if that is known. They were written just as it was begun. */
    private Optional<Long> unconverted(Running next) {
        if (TableChanges.riskOf(next.entry()).isEmpty()) {
            return Optional.of(0L);
        }
        return catalog.find(next.relation().name())
                .flatMap(old -> plans.find(old.id()))
                .flatMap(old -> old.state().census())
                .flatMap(before -> next.state().census().map(after -> after.errors() - before.errors()));
    }

    private boolean isNear(Running view) {
        if (view.state().buckets().isEmpty() || view.state().failure().isPresent()) {
            return false;
        }
        String id = view.relation().id();
        Goal goal = goals.computeIfAbsent(id, unused -> new Goal(view.endOffsets(), time.millis()));
        if (view.state().lag(goal.ends()) > 0) {
            return false;
        }
        boolean near = time.millis() - goal.setAtMillis() < NEAR_MILLIS || isLevelWithStanding(view, goal);
        if (!near) {
            goals.remove(id);
        }
        return near && upgrades.admits(view.entry(), goal.ends());
    }

    /** Where every epoch takes long, no definition is ever near its inputs' ends. One that is as far as the old is as good. */
    private boolean isLevelWithStanding(Running view, Goal goal) {
        return catalog.find(view.relation().name())
                .flatMap(standing -> plans.find(standing.id()))
                .filter(old -> old.state().spec().mode() == ViewSpec.Mode.RUNNING
                        && old.state().failure().isEmpty())
                .map(Running::positions)
                .filter(positions -> positions.keySet().equals(goal.ends().keySet())
                        && view.state().lag(positions) == 0)
                .isPresent();
    }

    private boolean isUnused(Entry retired) {
        long since = retiredAtMillis.computeIfAbsent(retired.id(), unused -> time.millis());
        Optional<ViewState> successor = catalog.find(retired.name())
                .flatMap(entry -> plans.find(entry.id()))
                .map(view -> view.state());
        boolean sinksHaveMoved = successor
                .map(view -> view.leads()
                        && new Lineage(catalog.contents())
                                .sinksOf(retired.name()).stream()
                                        .allMatch(sink -> sinks.here(sink.id()).epoch()
                                                > view.spec().epochBase()))
                .orElse(true);
        return time.millis() - since > GRACE_MILLIS
                && sinksHaveMoved
                && Followers.lagging(retired, catalog.contents(), plans).isEmpty()
                && !plans.of(retired.id()).state().isRead();
    }
}
