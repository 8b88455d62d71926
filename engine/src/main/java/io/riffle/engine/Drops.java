package io.riffle.engine;

import io.riffle.core.error.SqlState;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Entry;
import io.riffle.sql.Command;
import io.riffle.sql.schema.Relation;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Carries out DROP of tables, views and sinks. The caller holds the catalog exclusively. */
record Drops(Catalog catalog, Plans plans, Replacements replacements) {
    /** A relation's indexes go with it unasked. */
    void drop(Command.Drop drop) {
        Lineage lineage = new Lineage(catalog.contents());
        Set<String> named =
                drop.relations().stream().map(Relation::name).collect(Collectors.toCollection(TreeSet::new));
        Set<String> gone = new TreeSet<>(named);
        Set<String> others = new TreeSet<>();
        for (Entry entry : lineage.above(named)) {
            if (gone.add(entry.name()) && !entry.relation().isIndex()) {
                others.add(entry.name());
            }
        }
        Set<Entry> dropped = new LinkedHashSet<>();
        for (Entry entry : catalog.entries()) {
            boolean isNamed = gone.contains(entry.name());
            if (entry.is(Entry.Role.DROPPED) || (!isNamed && Collections.disjoint(entry.uses(), gone))) {
                continue;
            }
            if (entry.is(Entry.Role.BUILDING)) {
                dropped.addAll(withOthersThatWait(entry, gone));
                if (!isNamed || gone.contains(entry.life().root())) {
                    dropped.addAll(replacements.group(entry.life().root()));
                }
                if (!isNamed && !entry.relation().isIndex()) {
                    others.add("the new definition of " + entry.name());
                }
            } else if (isNamed || !isStillImported(entry)) {
                if (!isNamed && !lineage.sinksOf(entry.name()).isEmpty()) {
                    throw SqlState.OBJECT_IN_USE.error(
                            "the sinks of \"%s\" are still moving to its new definition; try again when they have",
                            entry.name());
                }
                dropped.add(entry);
            }
        }
        if (!drop.cascade() && !others.isEmpty()) {
            throw SqlState.DEPENDENT_OBJECTS_STILL_EXIST.error(
                    "cannot drop %s because others depend on it: %s; drop them first, or use CASCADE",
                    String.join(", ", named), String.join(", ", others));
        }
        catalog.put(dropped.stream().map(entry -> entry.as(Entry.Role.DROPPED)).toList());
    }

    /** A file, or several statements that have joined, take effect whole or not at all. Those that never will give way. */
    private List<Entry> withOthersThatWait(Entry building, Set<String> gone) {
        String root = building.life().root();
        List<Entry> group = replacements.group(root);
        List<String> stated =
                group.stream().filter(Deployment::isStated).map(Entry::name).toList();
        if (!DefinitionFiles.isRootOfFile(root) && (stated.size() <= 1 || gone.containsAll(stated))) {
            return List.of(building);
        }
        if (!replacements.isStuck(root)) {
            throw Replacements.stillCatchingUp(building);
        }
        return group;
    }

    /** A replaced definition reads nothing, so it can outlive its inputs for the sake of its importers. */
    private boolean isStillImported(Entry retired) {
        return !Followers.lagging(retired, catalog.contents(), plans).isEmpty();
    }
}
