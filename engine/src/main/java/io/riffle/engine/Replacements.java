package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.type.Field;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.sink.SinkSpec;
import io.riffle.sql.Command;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.bind.SinkOptions;
import io.riffle.sql.schema.Relation;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * CREATE OR REPLACE. A view takes in the definitions that it names, so all views above the replaced one are planned and
 * built anew beside it, and switch with it. The caller holds the catalog exclusively.
 */
record Replacements(
        Catalog catalog, CatalogSchema schema, Plans plans, Pools pools, Optional<Node.TopK.Form> topKForm) {
    /** Begins to build a definition beside the one that stands, in place of any that is being built. */
    void begin(Entry standing, Command.CreateView create) {
        String root = standing.name();
        Optional<Entry> building = catalog.find(root, Entry.Role.BUILDING);
        if (building.filter(entry -> entry.life().root().equals(root) && isSame(entry, create) && works(entry))
                .isPresent()) {
            return;
        }
        List<Entry> changed = new ArrayList<>(
                group(root).stream().map(entry -> entry.as(Entry.Role.DROPPED)).toList());
        if (!isSame(standing, create) || !works(standing)) {
            List<Entry> built = plan(standing, create);
            built.forEach(entry -> refuseIfBeingReplaced(entry, root));
            boolean nothingToBuild =
                    built.stream().allMatch(entry -> entry.relation().plan() == null);
            changed.addAll(nothingToBuild ? promoted(built) : built);
        }
        if (!changed.isEmpty()) {
            catalog.put(changed);
        }
    }

    /** A view that does not work is built anew, even in the same words. */
    private boolean works(Entry view) {
        return new Starts(schema.cluster()).stillFit(view)
                && plans.find(view.id())
                        .flatMap(running -> running.state().failure())
                        .isEmpty();
    }

    /** The entry that builds an outdated view again. The views above it have plans of their own, and stay. */
    Entry upgrade(Entry view) {
        Command.CreateView again = SqlStatement.replan(view.relation(), schema, topKForm);
        Plan before = requireNonNull(view.relation().plan());
        if (!before.view().fields().equals(again.plan().view().fields())) {
            throw SqlState.DATATYPE_MISMATCH.error(
                    "its columns %s would become %s", describe(before), describe(again.plan()));
        }
        refuseIfSinksCannotFollow(view, again, view.name());
        new ExpiredInput(catalog, schema.cluster(), schema.registry()).refuseAnyLoss(view, again.plan());
        return new Starts(schema.cluster()).fix(building(again, view.id()), again.plan());
    }

    /** The outdated view that an entry builds again, unless a statement began it. */
    Optional<Entry> upgraded(Entry building) {
        return catalog.findById(building.life().root());
    }

    /** What is made now would read a definition that is about to go. An upgrade gives way, and begins again later. */
    void refuseIfBeingReplaced(Entry entry, String ownRoot) {
        for (Entry building : catalog.entries(Entry.Role.BUILDING)) {
            if (!building.life().root().equals(ownRoot)
                    && (building.name().equals(entry.name())
                            || entry.uses().contains(building.name())
                            || building.uses().contains(entry.name()))) {
                if (upgraded(building).isEmpty()) {
                    throw SqlState.OBJECT_IN_USE.error(
                            "the new definition of \"%s\" is still catching up; try again when it has taken over",
                            building.name());
                }
                catalog.put(List.of(building.as(Entry.Role.DROPPED)));
            }
        }
    }

    /** The entries that are being built because of one OR REPLACE. */
    List<Entry> group(String root) {
        return catalog.entries(Entry.Role.BUILDING).stream()
                .filter(entry -> entry.life().root().equals(root))
                .toList();
    }

    /** Gives the names to a group that has caught up, unless it has changed since. */
    void finish(String root, List<Entry> caughtUp) {
        if (group(root).equals(caughtUp)) {
            catalog.put(promoted(caughtUp));
        }
    }

    private List<Entry> promoted(List<Entry> group) {
        List<Entry> changed = new ArrayList<>();
        long base = pools.nextBase(group.stream()
                .flatMap(entry -> catalog.find(entry.name()).stream())
                .flatMap(old -> plans.find(old.id()).stream())
                .mapToLong(old -> old.state().epoch())
                .max()
                .orElse(0));
        for (Entry entry : group) {
            Entry old = catalog.find(entry.name()).orElseThrow();
            changed.add(old.as(old.relation().plan() == null ? Entry.Role.DROPPED : Entry.Role.RETIRED));
            changed.add(entry.withLife(
                    new Entry.Life(Entry.Role.STANDING, base, entry.life().root())));
            sinksOf(entry.name()).forEach(sink -> changed.add(sink.from(entry)));
        }
        return changed;
    }

    private List<Entry> plan(Entry standing, Command.CreateView create) {
        Map<String, Relation> replaced = new HashMap<>();
        List<Entry> built = new ArrayList<>(List.of(successor(standing, create, create, replaced)));
        // A view uses all that those below it use, and them too; so this order has each after those that it names.
        List<Entry> above = catalog.standing().stream()
                .filter(entry -> !entry.isSink() && entry.uses().contains(standing.name()))
                .sorted(Comparator.comparingInt(entry -> entry.uses().size()))
                .toList();
        for (Entry view : above) {
            Command.CreateView again;
            try {
                again = SqlStatement.replan(view.relation(), schema.with(replaced), topKForm);
            } catch (SqlException e) {
                throw cannotFollow(standing.name(), "view", view, e.detail());
            }
            Plan before = view.relation().plan();
            if (before != null && !names(before).equals(names(again.plan()))) {
                throw cannotFollow(
                        standing.name(),
                        "view",
                        view,
                        "its columns " + describe(before) + " would become " + describe(again.plan()));
            }
            built.add(successor(view, again, create, replaced));
        }
        return built;
    }

    private Entry successor(
            Entry old, Command.CreateView create, Command.CreateView asked, Map<String, Relation> replaced) {
        refuseIfSinksCannotFollow(old, create, asked.name());
        Entry entry = building(create, asked.name());
        if (!asked.allowsTruncated() && (create.materialized() || old.relation().isMaterializedView())) {
            new ExpiredInput(catalog, schema.cluster(), schema.registry()).refuseLoss(entry, create.plan());
        }
        replaced.put(entry.name(), entry.relation());
        return create.materialized() ? new Starts(schema.cluster()).fix(entry, create.plan()) : entry;
    }

    private Entry building(Command.CreateView create, String root) {
        return Entry.of(
                        create.relation(schema.names().newId()),
                        create.uses(),
                        create.pool(),
                        schema.cluster().time().wallMillis())
                .withLife(new Entry.Life(Entry.Role.BUILDING, 0, root));
    }

    private void refuseIfSinksCannotFollow(Entry old, Command.CreateView create, String root) {
        for (Entry sink : sinksOf(old.name())) {
            Plan before = old.relation().plan();
            if (before == null || !create.materialized()) {
                throw cannotFollow(root, "sink", sink, "it can go only from one materialized view to another");
            }
            if (!before.view().fields().equals(create.plan().view().fields())) {
                throw cannotFollow(
                        root,
                        "sink",
                        sink,
                        "its columns " + describe(before) + " would become " + describe(create.plan()));
            }
            if (SinkOptions.APPEND.equals(sink.options().get(SinkOptions.ENVELOPE))) {
                throw cannotFollow(root, "sink", sink, "the envelope append cannot say that a row has gone");
            }
        }
    }

    List<Entry> sinksOf(String view) {
        return catalog.standing().stream()
                .filter(entry -> entry.isSink() && SinkSpec.viewOf(entry).equals(view))
                .toList();
    }

    private static List<String> names(Plan plan) {
        return plan.view().fields().stream().map(Field::name).toList();
    }

    private static String describe(Plan plan) {
        return plan.view().fields().stream()
                .map(field -> field.name() + " " + field.type())
                .collect(Collectors.joining(", ", "(", ")"));
    }

    private static SqlException cannotFollow(String root, String kind, Entry dependent, String why) {
        return SqlState.DEPENDENT_OBJECTS_STILL_EXIST.error(
                "cannot replace \"%s\" because %s \"%s\" cannot follow: %s", root, kind, dependent.name(), why);
    }

    private static boolean isSame(Entry entry, Command.CreateView create) {
        return SqlStatement.parse(entry.relation().sql())
                        .get(0)
                        .definesSameAs(SqlStatement.parse(create.sql()).get(0))
                && (!create.materialized()
                        || create.plan().equals(entry.relation().plan()));
    }
}
