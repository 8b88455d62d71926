package io.riffle.engine;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.sink.SinkTargets;
import io.riffle.sql.Command;
import io.riffle.sql.SqlStatement;
import io.riffle.topology.input.Claim;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * Builds new definitions beside those that stand, and switches to them: for CREATE OR REPLACE, ALTER TABLE, a file that is applied, and
 * upgrades. The entries that switch together are a <i>group</i>. The caller holds the catalog exclusively.
 */
record Replacements(
        Catalog catalog,
        CatalogSchema schema,
        Plans plans,
        Pools pools,
        SinkTargets targets,
        Engine.Settings settings) {

    /**
     * Carries out a CREATE or an ALTER TABLE. What is new stands at once, unless it joins a group.
     *
     * @param joined the roots of the groups that it takes the place of. Their statements are planned again, together with this one
     */
    void begin(SqlStatement statement, Set<String> joined) {
        String name = statement.created().or(statement::alteredTable).orElseGet(statement::meaning);
        Optional<Entry> building = catalog.find(name, Entry.Role.BUILDING);
        if (building.filter(entry -> Deployment.isStated(entry)
                        && Engine.standsAsWritten(entry, statement)
                        && works(entry)
                        && !isStuck(entry.life().root()))
                .isPresent()) {
            return;
        }
        Map<String, SqlStatement> stated = new LinkedHashMap<>();
        joined.stream()
                .filter(root -> !isStuck(root))
                .flatMap(root -> group(root).stream())
                .filter(Deployment::isStated)
                .forEach(entry -> stated.put(
                        entry.name(),
                        SqlStatement.parse(entry.relation().sql()).get(0).replacing()));
        if (stated.put(name, statement) != null && !statement.replaces()) {
            throw stillCatchingUp(building.orElseThrow());
        }
        Deployment deployment = Deployment.ofStatements(this, stated);
        Set<String> replaced = new HashSet<>(joined);
        if (catalog.find(name).map(entry -> entry.relation().table()).isPresent()) {
            if (isBeingAltered(name, deployment)) {
                return;
            }
            replaced.add(name);
        }
        boolean isNew = joined.isEmpty() && catalog.find(name).isEmpty();
        start(deployment, deployment.firstChanged().orElse(name), replaced, isNew);
    }

    /** Whether a table is already becoming what a deployment would make it. Throws if it is becoming something else. */
    private boolean isBeingAltered(String name, Deployment deployment) {
        Optional<Entry> building = catalog.find(name, Entry.Role.BUILDING)
                .filter(entry -> failureOf(entry.life().root()).isEmpty());
        String wanted = deployment.rebuild().schema().find(name).orElseThrow().sql();
        if (building.isPresent() && !building.get().relation().sql().equals(wanted)) {
            throw stillCatchingUp(building.get());
        }
        return building.isPresent();
    }

    /** The roots of the groups that a CREATE statement reads or changes anything of, and that it could join. */
    Set<String> groupsAround(SqlStatement statement) {
        List<Entry> building = catalog.entries(Entry.Role.BUILDING);
        if (building.isEmpty()) {
            return Set.of();
        }
        Lineage lineage = schema.lineage();
        Set<String> changed = new HashSet<>();
        statement.created().ifPresent(changed::add);
        lineage.above(changed).forEach(entry -> changed.add(entry.name()));
        Set<String> near = new HashSet<>(changed);
        near.addAll(Deployment.namesIn(
                statement, catalog.entries().stream().map(Entry::name).toList()));
        Set<String> under = lineage.withNamesUnder(near);
        Set<String> roots = new TreeSet<>();
        for (Entry entry : building) {
            String root = entry.life().root();
            boolean isOwn = statement
                    .created()
                    .filter(name -> name.equals(root) || (name.equals(entry.name()) && Deployment.isStated(entry)))
                    .isPresent();
            boolean isNear = under.contains(entry.name()) || !Collections.disjoint(lineage.namesUnder(entry), changed);
            if (isOwn
                    || (isNear
                            && group(root).stream().anyMatch(Deployment::isStated)
                            && failureOf(root).isEmpty())) {
                roots.add(root);
            }
        }
        return roots;
    }

    /**
     * Stores what a deployment has drafted. A group that has nothing to catch up on takes over at once.
     *
     * @param replaced the roots of the groups that are cancelled for it
     * @param isNew whether it is just one new thing, which need not wait for a switch
     */
    void start(Deployment deployment, String root, Set<String> replaced, boolean isNew) {
        deployment.entries(root).forEach(entry -> refuseIfBeingReplaced(entry, replaced));
        deployment.prepare();
        List<Entry> built = deployment.entries(root);
        List<Entry> changed = new ArrayList<>();
        replaced.forEach(each -> changed.addAll(cancelled(each)));
        if (isNew) {
            built.forEach(entry ->
                    changed.add(entry.without(Deployment.STATED).withLife(new Entry.Life(Entry.Role.STANDING, 0, ""))));
        } else if (!built.isEmpty()
                && built.stream().allMatch(entry -> entry.relation().plan() == null)) {
            promoted(built).stream()
                    .filter(entry -> !Amendments.isOne(entry)
                            && !replaced.contains(
                                    entry.is(Entry.Role.BUILDING) ? entry.life().root() : ""))
                    .forEach(changed::add);
        } else {
            changed.addAll(built);
        }
        catalog.put(changed);
    }

    StoredTables tables() {
        return new StoredTables(schema, plans);
    }

    /** A view that does not work is built anew, even in the same words. */
    boolean works(Entry view) {
        return new Starts(schema.cluster()).stillFit(view)
                && plans.find(view.id())
                        .flatMap(running -> running.state().failureOfItsOwn())
                        .isEmpty();
    }

    Optional<String> failure(Entry entry) {
        return plans.find(entry.id()).flatMap(running -> running.state().failure());
    }

    /** Why one of a group is failing, if any is. */
    Optional<String> failureOf(String root) {
        return group(root).stream().flatMap(entry -> failure(entry).stream()).findFirst();
    }

    /** The entries that build an outdated view again. The views that have taken in its definition have plans of their own, and stay. */
    List<Entry> upgrade(Entry view) {
        Rebuild rebuild = new Rebuild(schema, settings.topKForm(), Set.of(), ExpiredInput::refuseAnyLoss);
        Command.CreateView again = rebuild.replan(view.relation());
        if (!view.plan().view().fields().equals(again.plan().view().fields())) {
            throw SqlState.DATATYPE_MISMATCH.error("%s", Rebuild.describeChange(view.plan(), again.plan()));
        }
        rebuild.replace(view, again, "an earlier release planned it");
        schema.lineage().above(Set.of(view.name())).forEach(rebuild::reach);
        return rebuild.entries(view.id());
    }

    /** The outdated view for whose sake an entry is being built, unless a statement began that. */
    Optional<Entry> upgraded(Entry building) {
        return catalog.findById(building.life().root());
    }

    /** What is made now would read a definition that is about to go. An upgrade gives way, and begins again later. So does, for good, a group that is stuck. */
    void refuseIfBeingReplaced(Entry entry, Set<String> ownRoots) {
        Lineage lineage = schema.lineage();
        for (Entry building : catalog.entries(Entry.Role.BUILDING)) {
            if (!ownRoots.contains(building.life().root())
                    && !catalog.contents().wasDropped(building.id())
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
        long last = group.stream()
                .flatMap(entry -> catalog.find(entry.name()).stream())
                .flatMap(old -> plans.find(old.id()).stream())
                .mapToLong(old -> old.state().epoch())
                .max()
                .orElse(0);
        return Promotion.of(group, schema, pools.nextBase(last));
    }
}
