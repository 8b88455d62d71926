package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.engine.catalog.Entry;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The one change of the catalog in which a group of new definitions takes over. */
final class Promotion {
    private final CatalogSchema schema;
    private final Lineage lineage;
    private final long base;

    /** By id. */
    private final Map<String, Entry> changed = new LinkedHashMap<>();

    private final Map<String, String> successors = new HashMap<>();

    private Promotion(CatalogSchema schema, long base) {
        this.schema = schema;
        this.lineage = schema.lineage();
        this.base = base;
    }

    /** The entries that change. Takes the base of the new definitions' epochs. */
    static List<Entry> of(List<Entry> group, CatalogSchema schema, long base) {
        Promotion promotion = new Promotion(schema, base);
        group.stream().filter(entry -> !Amendments.isOne(entry)).forEach(promotion::promote);
        group.stream().filter(Amendments::isOne).forEach(promotion::amend);
        group.stream()
                .filter(entry -> Amendments.drops(entry) && entry.relation().isIndex())
                .forEach(promotion::keepIfImported);
        group.stream().filter(entry -> !Amendments.drops(entry)).forEach(promotion::passOn);
        return Followers.with(
                promotion.lineage.contents(), List.copyOf(promotion.changed.values()), promotion.successors);
    }

    private void put(Entry entry) {
        changed.put(entry.id(), entry);
    }

    private Entry current(Entry entry) {
        return changed.getOrDefault(entry.id(), entry);
    }

    private Stream<Entry> live() {
        return Stream.concat(
                        lineage.contents().entries().stream().filter(entry -> !changed.containsKey(entry.id())),
                        changed.values().stream())
                .filter(Entry::isLive);
    }

    private void promote(Entry entry) {
        Entry next = entry.without(Deployment.STATED).sharingTopic(false);
        Entry old = lineage.find(entry.name()).orElse(null);
        if (old != null) {
            end(old.sharingTopic(true));
            successors.put(old.id(), entry.id());
            next = Comments.inherit(StoredTables.succeeding(old, next), old);
            next = next.formerly().isEmpty()
                            && next.relation().sql().equals(old.relation().sql())
                    ? next.formerly(old.formerly())
                    : next;
        }
        put(next.withLife(new Entry.Life(Entry.Role.STANDING, base, entry.life().root())));
    }

    /** What has rows is retired, so that those who are reading it start again by its name. */
    private void end(Entry old) {
        put(
                old.relation().plan() == null || old.isSink()
                        ? old.as(Entry.Role.DROPPED)
                        : Followers.retire(old, lineage, base));
    }

    private void amend(Entry amendment) {
        put(amendment.as(Entry.Role.DROPPED));
        lineage.find(amendment.name()).ifPresent(standing -> {
            if (Amendments.drops(amendment)) {
                end(standing);
            } else {
                put(Amendments.applied(amendment, standing));
            }
        });
    }

    /** As DROP INDEX does. */
    private void keepIfImported(Entry amendment) {
        lineage.find(amendment.name())
                .filter(index -> live().anyMatch(entry ->
                        entry.relation().plan() != null && entry.plan().isImporterOf(index.id())))
                .ifPresent(index -> put(Indexes.automatic(
                        index,
                        name -> schema.isTaken(name)
                                || live().anyMatch(entry -> entry.name().equals(name)))));
    }

    /** Tells a view's sinks what it now reads, and the plans that read a table's topic when its rows take effect. */
    private void passOn(Entry entry) {
        if (!Amendments.isOne(entry)) {
            lineage.sinksOf(entry.name()).stream()
                    .map(this::current)
                    .filter(Entry::isLive)
                    .forEach(sink -> put(sink.from(entry)));
        }
        Table table = entry.relation().table();
        for (Entry reader : table == null
                ? List.<Entry>of()
                : live().filter(each -> each.relation().plan() != null).toList()) {
            Plan plan =
                    reader.plan().withTiming(entry.name(), requireNonNull(table).timing());
            if (!plan.equals(reader.plan())) {
                put(reader.withPlan(plan));
            }
        }
    }
}
