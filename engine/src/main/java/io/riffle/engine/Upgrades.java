package io.riffle.engine;

import io.riffle.core.error.SqlException;
import io.riffle.core.plan.Plan;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Entry;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Partition;
import io.riffle.topology.read.Census;
import io.riffle.topology.read.ViewState;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stores the keyed tables of an earlier release, and then builds again, one at a time and from the bottom up, the views whose
 * plans are {@link Plan#isOutdated outdated}. Nobody has asked for this, so
 * a view that could lose rows by it is kept, and its entry says why.
 */
record Upgrades(Catalog catalog, Replacements replacements, Plans plans) {
    private static final Logger LOG = LoggerFactory.getLogger(Upgrades.class);
    private static final String KEPT = "kept";

    /** What becomes of a view whose plan is outdated. */
    static Optional<String> outlook(Entry view) {
        Plan plan = view.relation().plan();
        if (plan == null || !plan.isOutdated()) {
            return Optional.empty();
        }
        String why = view.options().get(KEPT);
        return Optional.of("an earlier release planned it, and it "
                + (why == null ? "will be built again" : "was not built again because " + why));
    }

    /** Begins on the next view whose bucket 0 is here, or gives up on one whose new plan has failed. Returns whether any are left. */
    boolean advance() {
        if (catalog.standing().stream().anyMatch(Upgrades::isUnstored)) {
            catalog.change(() -> catalog.put(catalog.standing().stream()
                    .filter(Upgrades::isUnstored)
                    .map(this::storedOrKept)
                    .toList()));
        }
        List<Entry> building = catalog.entries(Entry.Role.BUILDING);
        for (Entry entry : building) {
            Optional<String> failure = state(entry).flatMap(ViewState::failure);
            if (replacements.upgraded(entry).isPresent() && failure.isPresent()) {
                abandon(entry, "the new plan failed: " + failure.get());
            }
        }
        if (building.isEmpty()) {
            catalog.standing().stream().filter(this::isNext).findFirst().ifPresent(this::begin);
        }
        return catalog.standing().stream().anyMatch(Upgrades::isDue);
    }

    private static boolean isUnstored(Entry table) {
        return StoredTables.isDue(table.relation()) && !table.options().containsKey(KEPT);
    }

    /** Plans go on reading a table from its topic if it cannot be stored. */
    private Entry storedOrKept(Entry table) {
        try {
            Entry stored = replacements
                    .tables()
                    .draft(table.relation(), replacements.schema().minBuckets());
            return table.withPlan(stored.plan())
                    .reading(stored.starts(), stored.topicIds())
                    .with(stored.options())
                    .moved();
        } catch (SqlException e) {
            if (Cluster.isPassing(e)) {
                throw e;
            }
            LOG.warn("Table {} is not stored, because {}", table.name(), e.detail());
            return table.with(Map.of(KEPT, e.detail()));
        }
    }

    private boolean isNext(Entry view) {
        return isDue(view)
                && view.uses().stream()
                        .noneMatch(name -> catalog.contents()
                                .standing(name)
                                .filter(used ->
                                        isDue(used) && Mover.failureOf(used).isEmpty())
                                .isPresent())
                && state(view)
                        .filter(state -> state.leads() && state.epoch() > 0)
                        .isPresent();
    }

    private static boolean isDue(Entry view) {
        return view.relation().isMaterializedView()
                && outlook(view).isPresent()
                && !view.options().containsKey(KEPT)
                && !view.isPaused();
    }

    private void begin(Entry view) {
        catalog.change(() -> {
            if (catalog.findById(view.id()).equals(Optional.of(view))
                    && catalog.entries(Entry.Role.BUILDING).isEmpty()) {
                catalog.put(successorOrKept(view));
            }
        });
    }

    private List<Entry> successorOrKept(Entry view) {
        try {
            List<Entry> successor = replacements.upgrade(view);
            LOG.info("Building view {} again, since an earlier release planned it", view.name());
            return successor;
        } catch (SqlException e) {
            if (Cluster.isPassing(e)) {
                throw e;
            }
            return List.of(kept(view, e.detail()));
        }
    }

    /**
     * Whether an entry that has reached some offsets may take over. A corrected decoder may refuse what the old one read,
     * up to every message of a topic, and the view's sinks would then delete all those rows.
     */
    boolean admits(Entry caughtUp, Map<Partition, Long> reached) {
        Optional<ViewState> old = replacements
                .upgraded(caughtUp)
                .filter(view -> view.name().equals(caughtUp.name()))
                .flatMap(this::state);
        if (old.isEmpty() || old.get().failure().isPresent()) {
            return true;
        }
        boolean isLevel = old.get().lag(reached) == 0;
        Optional<Long> before = old.flatMap(ViewState::census).map(Census::errors);
        Optional<Long> after = state(caughtUp).flatMap(ViewState::census).map(Census::errors);
        if (before.isEmpty() || after.isEmpty()) {
            return false;
        }
        if (after.get() > before.get() && isLevel) {
            abandon(
                    caughtUp,
                    "its errors would go from %s to %s; its query as a SELECT shows them"
                            .formatted(before.get(), after.get()));
        }
        return after.get() <= before.get();
    }

    private void abandon(Entry building, String why) {
        catalog.change(() -> {
            catalog.findById(building.id())
                    .filter(building::equals)
                    .flatMap(replacements::upgraded)
                    .ifPresent(view -> catalog.put(
                            Stream.concat(replacements.cancelled(view.id()).stream(), Stream.of(kept(view, why)))
                                    .toList()));
        });
    }

    private static Entry kept(Entry view, String why) {
        LOG.warn("View {} keeps the plan of an earlier release, because {}", view.name(), why);
        return view.with(Map.of(KEPT, why));
    }

    private Optional<ViewState> state(Entry view) {
        return plans.find(view.id()).map(running -> running.state());
    }
}
