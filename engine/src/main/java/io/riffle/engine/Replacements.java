package io.riffle.engine;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Entry;
import io.riffle.sql.Command;
import io.riffle.sql.SqlStatement;
import io.riffle.topology.input.Claim;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Builds new definitions beside those that stand, and switches to them: for CREATE OR REPLACE, for ALTER TABLE on a stored table, and
 * for upgrades. The caller holds the catalog exclusively.
 */
record Replacements(
        Catalog catalog, CatalogSchema schema, Plans plans, Pools pools, Optional<Node.TopK.Form> topKForm) {
    /** Begins to build a view, in place of any definition of it that is being built. A table below it that cannot go on is read anew. */
    void begin(Entry standing, Command.CreateView create) {
        String root = standing.name();
        if (catalog.find(root, Entry.Role.BUILDING)
                .filter(entry ->
                        entry.life().root().equals(root) && isSame(entry, create) && works(entry) && !isStuck(root))
                .isPresent()) {
            return;
        }
        Rebuild.LossCheck check = create.allowsTruncated() ? (input, entry, plan) -> {} : ExpiredInput::refuseLoss;
        Rebuild rebuild = new Rebuild(schema, topKForm, root, root, check);
        Lineage lineage = schema.lineage();
        List<Entry> above = lineage.above(Set.of(root));
        List<Entry> broken = create.materialized()
                ? lineage.below(create.plan()).stream()
                        .filter(tables()::isBroken)
                        .toList()
                : List.of();
        for (Entry table : broken) {
            Entry anew = tables().anew(table, table.relation());
            check.check(schema.expiredInput(), anew, anew.plan());
            rebuild.replace(table, anew);
        }
        lineage.above(broken.stream().map(Entry::name).collect(Collectors.toSet())).stream()
                .filter(entry -> entry != standing && !above.contains(entry))
                .forEach(rebuild::reach);
        if (isSame(standing, create) && works(standing)) {
            rebuild.reach(standing);
        } else {
            rebuild.replace(standing, broken.isEmpty() ? create : rebuild.replan(create.relation(standing.id())), true);
        }
        above.forEach(rebuild::reach);
        start(root, rebuild);
    }

    /** Begins to build a stored table anew. */
    void begin(Entry table, Entry draft) {
        Rebuild rebuild = new Rebuild(schema, topKForm, table.name(), table.name(), ExpiredInput::refuseLoss);
        rebuild.replace(table, draft);
        schema.lineage().above(Set.of(table.name())).forEach(rebuild::reach);
        start(table.name(), rebuild);
    }

    /** Begins to build anew the views that have taken in a function's body. It is replaced when they are. */
    void beginFunction(Entry standing, Entry draft) {
        String root = standing.name();
        SqlStatement written = SqlStatement.parse(draft.relation().sql()).get(0);
        if (Engine.standsAsWritten(standing, written)) {
            catalog.put(cancelled(root));
        } else if (catalog.find(root, Entry.Role.BUILDING)
                .filter(entry -> Engine.standsAsWritten(entry, written))
                .isEmpty()) {
            Rebuild rebuild = new Rebuild(schema, topKForm, root, root, ExpiredInput::refuseLoss);
            rebuild.redefine(standing, draft);
            schema.lineage().above(Set.of(root)).forEach(rebuild::reach);
            start(root, rebuild);
        }
    }

    private void start(String root, Rebuild rebuild) {
        List<Entry> built = rebuild.entries();
        built.forEach(entry -> refuseIfBeingReplaced(entry, root));
        List<Entry> changed = new ArrayList<>(cancelled(root));
        changed.addAll(built.stream().allMatch(entry -> entry.relation().plan() == null) ? promoted(built) : built);
        catalog.put(changed);
    }

    StoredTables tables() {
        return new StoredTables(schema, plans);
    }

    /** A view that does not work is built anew, even in the same words. */
    private boolean works(Entry view) {
        return new Starts(schema.cluster()).stillFit(view)
                && plans.find(view.id())
                        .flatMap(running -> running.state().failureOfItsOwn())
                        .isEmpty();
    }

    Optional<String> failure(Entry entry) {
        return plans.find(entry.id()).flatMap(running -> running.state().failure());
    }

    /** The entries that build an outdated view again. The views that have taken in its definition have plans of their own, and stay. */
    List<Entry> upgrade(Entry view) {
        Rebuild rebuild = new Rebuild(schema, topKForm, view.id(), view.name(), ExpiredInput::refuseAnyLoss);
        Command.CreateView again = rebuild.replan(view.relation());
        if (!view.plan().view().fields().equals(again.plan().view().fields())) {
            throw SqlState.DATATYPE_MISMATCH.error("%s", Rebuild.describeChange(view.plan(), again.plan()));
        }
        rebuild.replace(view, again, false);
        schema.lineage().above(Set.of(view.name())).forEach(rebuild::reach);
        return rebuild.entries();
    }

    /** The outdated view for whose sake an entry is being built, unless a statement began that. */
    Optional<Entry> upgraded(Entry building) {
        return catalog.findById(building.life().root());
    }

    /** What is made now would read a definition that is about to go. An upgrade gives way, and begins again later. So does, for good, a group that is stuck. */
    void refuseIfBeingReplaced(Entry entry, String ownRoot) {
        Lineage lineage = schema.lineage();
        for (Entry building : catalog.entries(Entry.Role.BUILDING)) {
            if (!building.life().root().equals(ownRoot)
                    && (building.name().equals(entry.name())
                            || lineage.namesUnder(entry).contains(building.name())
                            || lineage.namesUnder(building).contains(entry.name()))) {
                if (upgraded(building).isEmpty() && !isStuck(building.life().root())) {
                    throw stillCatchingUp(building);
                }
                catalog.put(cancelled(building.life().root()));
            }
        }
    }

    /** Whether one of a group has lost its place in a topic, so that they can never take over. */
    boolean isStuck(String root) {
        return group(root).stream()
                .flatMap(entry -> failure(entry).stream())
                .anyMatch(cause -> cause.contains(Claim.REMEDY));
    }

    static SqlException stillCatchingUp(Entry building) {
        return SqlState.OBJECT_IN_USE.error(
                "the new definition of \"%s\" is still catching up; try again when it has taken over", building.name());
    }

    /** The entries that are being built because of one statement. */
    List<Entry> group(String root) {
        return catalog.entries(Entry.Role.BUILDING).stream()
                .filter(entry -> entry.life().root().equals(root))
                .toList();
    }

    List<Entry> cancelled(String root) {
        return group(root).stream().map(entry -> entry.as(Entry.Role.DROPPED)).toList();
    }

    /** Gives the names to a group that has caught up, unless it has changed since. */
    void finish(String root, List<Entry> caughtUp) {
        if (group(root).equals(caughtUp)) {
            catalog.put(promoted(caughtUp));
        }
    }

    private List<Entry> promoted(List<Entry> group) {
        Lineage lineage = schema.lineage();
        List<Entry> changed = new ArrayList<>();
        Map<String, String> successors = new HashMap<>();
        long base = pools.nextBase(group.stream()
                .flatMap(entry -> catalog.find(entry.name()).stream())
                .flatMap(old -> plans.find(old.id()).stream())
                .mapToLong(old -> old.state().epoch())
                .max()
                .orElse(0));
        for (Entry entry : group) {
            Optional<Entry> old = catalog.find(entry.name());
            old.ifPresent(found -> {
                changed.add(
                        found.relation().plan() == null
                                ? found.as(Entry.Role.DROPPED)
                                : Followers.retire(found, lineage, base));
                successors.put(found.id(), entry.id());
            });
            changed.add(old.map(found -> Comments.inherit(StoredTables.succeeding(found, entry), found))
                    .orElse(entry)
                    .withLife(new Entry.Life(
                            Entry.Role.STANDING, base, entry.life().root())));
            lineage.sinksOf(entry.name()).forEach(sink -> changed.add(sink.from(entry)));
        }
        return Followers.with(catalog.contents(), changed, successors);
    }

    /** Which of its imports' arrangements a plan reads depends on when it was made, and is no difference. */
    private static boolean isSame(Entry entry, Command.CreateView create) {
        Plan before = entry.relation().plan();
        Plan after = create.plan();
        return SqlStatement.parse(entry.relation().sql())
                        .get(0)
                        .definesSameAs(SqlStatement.parse(create.sql()).get(0))
                && (before == null
                        || (!before.isOutdated()
                                && before.view().fields().equals(after.view().fields())
                                && Set.copyOf(before.sources()).equals(Set.copyOf(after.sources()))
                                && before.importedNames().equals(after.importedNames())
                                && (before.imports().isEmpty()
                                        ? before.nodes().equals(after.nodes()) && before.buckets() == after.buckets()
                                        : entry.relation().seen().equals(create.seen()))));
    }
}
