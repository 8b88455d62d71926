package io.riffle.engine;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.Field;
import io.riffle.core.type.Type;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Entry;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Stored;
import io.riffle.sql.schema.Stores;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Makes and drops indexes. One that a plan imports stays, as an automatic one, until none does. */
record Indexes(Catalog catalog, CatalogSchema schema, Plans plans, Replacements replacements) {
    /** An automatic index that is just the same gets the name. The caller holds the catalog exclusively. */
    void create(Relation index) {
        Entry draft = schema.draftIndex(index);
        replacements.refuseIfBeingReplaced(draft, Set.of());
        Optional<Entry> same = schema
                .lineage()
                .indexesOf(draft.plan().imports().get(0).id())
                .stream()
                .filter(entry -> entry.relation().isAutomatic() && entry.plan().equals(draft.plan()))
                .findFirst();
        catalog.put(same.map(entry ->
                        Followers.with(catalog.contents(), List.of(named(entry, index.name(), index.sql())), Map.of()))
                .orElse(List.of(draft)));
    }

    /** The caller holds the catalog exclusively. */
    void drop(List<Relation> indexes) {
        Map<String, Entry> changed = new LinkedHashMap<>();
        for (Relation index : indexes) {
            Entry entry = catalog.findById(index.id()).orElseThrow();
            replacements.refuseIfBeingReplaced(entry, Set.of());
            List<Entry> importers = schema.lineage().importersOf(entry.id());
            if (index.isAutomatic() && !importers.isEmpty()) {
                throw SqlState.DEPENDENT_OBJECTS_STILL_EXIST.error(
                        "cannot drop index \"%s\" because it was made for a join of %s; it goes when nothing needs it",
                        index.name(), importers.stream().map(Entry::name).collect(Collectors.joining(", ")));
            }
            Entry gone = importers.isEmpty()
                    ? entry.as(Entry.Role.DROPPED)
                    : automatic(entry, schema.with(changed)::isTaken);
            changed.put(gone.name(), gone);
        }
        catalog.put(Followers.with(catalog.contents(), List.copyOf(changed.values()), Map.of()));
    }

    static Entry automatic(Entry index, Predicate<String> isTaken) {
        return named(index, Stores.indexName(index.plan(), "auto", isTaken), "");
    }

    private static Entry named(Entry index, String name, String sql) {
        return index.withRelation(
                new Relation(index.id(), index.relation().kind(), name, sql, null, index.plan(), Map.of()));
    }

    /** Drops the automatic indexes that nothing imports and whose bucket 0 is here. Returns whether others are left. */
    boolean dropUnused() {
        if (unused().stream()
                .anyMatch(index -> plans.find(index.id())
                        .filter(running -> running.state().leads())
                        .isPresent())) {
            catalog.change(() -> catalog.put(
                    unused().stream().map(index -> index.as(Entry.Role.DROPPED)).toList()));
        }
        return !unused().isEmpty();
    }

    /** An entry that cannot be read may import any. */
    private List<Entry> unused() {
        Lineage lineage = schema.lineage();
        return lineage.contents().entries(Entry.Role.STANDING).stream()
                .filter(entry -> entry.relation().isAutomatic()
                        && !lineage.contents().hasUnreadable()
                        && lineage.importersOf(entry.id()).isEmpty())
                .toList();
    }

    /** What SHOW INDEXES says. */
    Result show() {
        Lineage lineage = schema.lineage();
        List<List<String>> rows = new ArrayList<>();
        for (Entry entry : catalog.standing().stream()
                .filter(each -> each.relation().isIndex())
                .sorted(Comparator.comparing(Entry::name))
                .toList()) {
            Stored index = new Stored(entry.relation());
            plans.find(entry.id())
                    .ifPresent(running -> rows.add(List.of(
                            entry.name(),
                            index.owner(),
                            String.join(", ", index.keyLabels()),
                            running.phase(Optional.empty()),
                            Long.toString(running.state().censusSoFar().bytes()),
                            lineage.importersOf(entry.id()).stream()
                                    .map(Entry::name)
                                    .distinct()
                                    .sorted()
                                    .collect(Collectors.joining(", ")),
                            entry.relation().sql())));
        }
        return Result.typed(
                "SHOW",
                Stream.of("name", "relation", "key", "state", "state_bytes", "used_by", "sql")
                        .map(name -> new Field(name, name.equals("state_bytes") ? Type.BIGINT : Type.TEXT))
                        .toList(),
                rows);
    }
}
