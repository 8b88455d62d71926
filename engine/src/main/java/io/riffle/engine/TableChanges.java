package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.core.time.Deadline;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Entry;
import io.riffle.sql.schema.Relation;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Carries out ALTER TABLE. A stored table that is to be read differently is built anew beside the one that stands. */
record TableChanges(Catalog catalog, Replacements replacements) {
    /** The caller holds the catalog exclusively. */
    void alter(Relation altered) {
        Entry old = catalog.findById(altered.id()).orElseThrow();
        Optional<Entry> building = catalog.find(old.name(), Entry.Role.BUILDING)
                .filter(entry -> replacements.failure(entry).isEmpty());
        if (building.isPresent()) {
            if (!building.get().relation().sql().equals(altered.sql())) {
                throw Replacements.stillCatchingUp(building.get());
            }
            return;
        }
        StoredTables tables = replacements.tables();
        Table before = requireNonNull(old.relation().table());
        Table after = requireNonNull(altered.table());
        if (tables.isBroken(old)) {
            Entry anew = tables.anew(old, altered);
            replacements.schema().with(Map.of(anew.name(), anew)).expiredInput().refuseLoss(anew, anew.plan());
            replacements.begin(old, anew);
        } else if (old.relation().plan() != null
                && !after.equals(before.withTiming(after.timing())
                        .withReading(before.reading()
                                .withAllowsTruncated(after.reading().allowsTruncated())))) {
            replacements.begin(old, tables.heir(old, altered));
        } else if (!after.equals(before)) {
            List<Entry> changed = new ArrayList<>(replacements.cancelled(old.name()));
            Entry table = old.withRelation(Relation.ofTable(
                    old.id(), altered.sql(), after, old.relation().plan()));
            for (Entry entry : catalog.entries()) {
                Entry next = entry == old ? table : entry;
                if (entry.isLive()
                        && entry.relation().plan() != null
                        && changed.stream().noneMatch(each -> each.id().equals(entry.id()))) {
                    Plan plan = next.plan().withTiming(old.name(), after.timing());
                    next = plan.equals(next.plan()) ? next : next.withPlan(plan);
                }
                if (next != entry) {
                    changed.add(next);
                }
            }
            catalog.put(changed);
        }
    }

    /** Returns once a table's new definition has taken over, if it has one. If that fails, it is dropped and the table stays as it was. */
    void await(String name, Deadline deadline) {
        Optional<Entry> next = catalog.find(name, Entry.Role.BUILDING);
        while (next.isPresent()
                && catalog.findById(next.get().id())
                        .filter(entry -> entry.is(Entry.Role.BUILDING))
                        .isPresent()) {
            Entry building = next.get();
            Optional<String> failure = replacements.failure(building);
            if (failure.isPresent()) {
                catalog.change(() -> catalog.put(
                        catalog.findById(building.id()).equals(next)
                                ? replacements.cancelled(building.life().root())
                                : List.of()));
                refuseIfDropped(building, failure.get());
            } else if (deadline.hasPassed()) {
                throw SqlState.STATEMENT_COMPLETION_UNKNOWN.error(
                        "table \"%s\" is still being read again from its topic; the change takes effect once that is done",
                        name);
            }
            deadline.time().sleep(10);
        }
        next.ifPresent(building -> refuseIfDropped(building, "it lost its place in its topic, or was dropped"));
    }

    private void refuseIfDropped(Entry building, String why) {
        if (catalog.contents().wasDropped(building.id())) {
            throw SqlState.CANNOT_CONNECT_NOW.error(
                    "table \"%s\" stays as it was, since it could not be read again: %s", building.name(), why);
        }
    }
}
