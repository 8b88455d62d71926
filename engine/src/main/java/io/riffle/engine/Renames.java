package io.riffle.engine;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Imported;
import io.riffle.core.plan.Renaming;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.sink.SinkSpec;
import io.riffle.sql.Rewording;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.bind.Change;
import io.riffle.sql.schema.Relation;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Carries out RENAME. No state moves: the names change in all plans and texts, in one change of the catalog. The caller holds that exclusively. */
record Renames(Replacements replacements) {

    private Catalog catalog() {
        return replacements.catalog();
    }

    void rename(Renaming renaming, SqlStatement statement) {
        Set<String> subjects = renaming.owner().isEmpty() ? renaming.relations().keySet() : Set.of(renaming.owner());
        for (Entry entry : around(subjects)) {
            replacements.refuseIfBeingReplaced(entry, Set.of());
        }
        refuseIfInUse(renaming);
        CatalogSchema before = replacements.schema();
        Map<String, Entry> drafts = new LinkedHashMap<>();
        List<Entry> standing = around(subjects);
        standing.forEach(entry -> drafts.put(renaming.relation(entry.name()), renamed(entry, renaming)));
        Rewording rewording = new Rewording(renaming, before, before.with(drafts));
        for (Entry entry : standing) {
            String text = rewording
                    .textOf(entry.relation())
                    .orElseThrow(() -> SqlState.DEPENDENT_OBJECTS_STILL_EXIST.error(
                            "%s \"%s\" cannot be written with the new name and mean the same; replace it first with one that gives its tables aliases, and names its columns with those",
                            DefinitionFiles.kindOf(entry.relation()), entry.name()));
            String old = entry.relation().sql();
            drafts.computeIfPresent(
                    renaming.relation(entry.name()),
                    (name, draft) -> draft.withRelation(draft.relation().withSql(text))
                            .formerly(
                                    entry.formerly(),
                                    text.equals(old) ? "" : old,
                                    subjects.contains(entry.name()) ? statement.text() : ""));
        }
        // Importers and sinks may still be moving on from these.
        Stream<Entry> retired = catalog().entries(Entry.Role.RETIRED).stream().map(entry -> renamed(entry, renaming));
        catalog()
                .put(Stream.concat(drafts.values().stream(), retired)
                        .filter(entry ->
                                !catalog().findById(entry.id()).orElseThrow().equals(entry))
                        .toList());
    }

    /** What has some names or reads them, each after all that it reads. */
    private List<Entry> around(Set<String> names) {
        Lineage lineage = replacements.schema().lineage();
        List<Entry> above = lineage.above(names);
        Stream<Entry> probing = catalog().standing().stream()
                .filter(entry -> entry.relation().plan() != null
                        && entry.plan().imports().stream().map(Imported::index).anyMatch(names::contains));
        return Stream.of(
                        names.stream()
                                .flatMap(name -> lineage.find(name).stream())
                                .filter(entry -> !above.contains(entry)),
                        above.stream(),
                        probing)
                .flatMap(Function.identity())
                .distinct()
                .toList();
    }

    private void refuseIfInUse(Renaming renaming) {
        for (Entry entry : catalog().entries()) {
            if (!entry.is(Entry.Role.DROPPED) && renaming.relations().containsValue(entry.name())) {
                throw SqlState.OBJECT_IN_USE.error(
                        "the name \"%s\" is that of a definition that is still coming or going; try again",
                        entry.name());
            }
            if (entry.isLive()
                    && !entry.relation().defaults().isEmpty()
                    && Deployment.namesIn(
                                    SqlStatement.parse(entry.relation().sql()).get(0),
                                    List.copyOf(renaming.relations().keySet()))
                            .stream()
                            .anyMatch(name -> name.endsWith(")"))) {
                throw SqlState.DEPENDENT_OBJECTS_STILL_EXIST.error(
                        "cannot rename the function because a default of table \"%s\" calls it", entry.name());
            }
        }
        replacements.schema().lineage().sinksOf(renaming.owner()).stream()
                .filter(sink -> !SinkSpec.writesErrors(sink.options()))
                .findFirst()
                .ifPresent(sink -> {
                    throw SqlState.DEPENDENT_OBJECTS_STILL_EXIST.error(
                            "cannot rename column \"%s\" because sink \"%s\" writes it under that name",
                            renaming.column(), sink.name());
                });
    }

    private static Entry renamed(Entry entry, Renaming renaming) {
        Entry changed = entry.withRelation(Rewording.renamed(entry.relation(), renaming))
                .using(entry.uses().stream().map(renaming::relation).toList());
        if (entry.isSink()) {
            return changed.with(Map.of(SinkSpec.VIEW, renaming.relation(SinkSpec.viewOf(entry))));
        }
        return entry.name().equals(renaming.owner())
                ? Comments.renameColumn(changed, renaming.column(), renaming.newColumn())
                : changed;
    }

    void renamePool(String name, String newName) {
        List<Entry> members = catalog().entries().stream()
                .filter(entry -> name.equals(entry.pool()))
                .toList();
        members.stream()
                .filter(entry -> entry.is(Entry.Role.BUILDING))
                .findFirst()
                .ifPresent(building -> {
                    throw Replacements.stillCatchingUp(building);
                });
        if (catalog().contents().hasUnreadable()) {
            throw SqlState.DATA_CORRUPTED.error(
                    "cannot rename pool \"%s\" while the catalog has a definition that cannot be read", name);
        }
        catalog().new Change()
                .rename(catalog().contents().pool(name).orElseThrow(), newName)
                .put(members.stream().map(entry -> inPool(entry, newName)).toList())
                .commit();
    }

    private static Entry inPool(Entry entry, String pool) {
        Relation relation = entry.relation();
        return relation.isMaterializedView()
                ? entry.inPool(pool)
                        .withRelation(relation.withSql(Rewording.withPool(relation.sql(), pool)))
                        .formerly(entry.formerly(), relation.sql())
                : entry.inPool(pool);
    }
}
