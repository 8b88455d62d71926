package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.Plan;
import io.riffle.core.type.TextForm;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Entry;
import io.riffle.kafka.sets.ClusterWithSets;
import io.riffle.serdes.registry.Registry;
import io.riffle.sql.schema.Caller;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.syntax.Statement;
import io.riffle.topology.read.Census;
import io.riffle.topology.time.Watermark;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What statements can name: the catalog's relations, and users' topics.
 *
 * @param drafts see {@link Lineage}
 * @param newPools the names of pools that are about to be made
 * @param unindexed the ids of the tables whose indexes a query must not use
 */
record CatalogSchema(
        Catalog catalog,
        ClusterWithSets cluster,
        Registry registry,
        Names names,
        Plans plans,
        Statuses monitor,
        QueryRoom room,
        int minBuckets,
        HostFunctions hostFunctions,
        Map<String, Entry> drafts,
        Set<String> newPools,
        Set<String> unindexed,
        Caller caller)
        implements Schema {
    CatalogSchema with(Map<String, Entry> entries) {
        return new CatalogSchema(
                catalog,
                cluster,
                registry,
                names,
                plans,
                monitor,
                room,
                minBuckets,
                hostFunctions,
                entries,
                newPools,
                unindexed,
                caller);
    }

    CatalogSchema withPools(Set<String> pools) {
        return new CatalogSchema(
                catalog,
                cluster,
                registry,
                names,
                plans,
                monitor,
                room,
                minBuckets,
                hostFunctions,
                drafts,
                pools,
                unindexed,
                caller);
    }

    CatalogSchema withoutIndexesOf(Set<String> tables) {
        return new CatalogSchema(
                catalog,
                cluster,
                registry,
                names,
                plans,
                monitor,
                room,
                minBuckets,
                hostFunctions,
                drafts,
                newPools,
                tables,
                caller);
    }

    CatalogSchema seenBy(Caller other) {
        return new CatalogSchema(
                catalog,
                cluster,
                registry,
                names,
                plans,
                monitor,
                room,
                minBuckets,
                hostFunctions,
                drafts,
                newPools,
                unindexed,
                other);
    }

    /** A limited caller sees its materialized views, and the schemas in which those lie. */
    private boolean isVisible(Relation relation) {
        Map<String, Map<String, String>> views = caller.access().views();
        return views == null
                || (relation.kind() == Statement.ObjectKind.SCHEMA
                        ? views.keySet().stream().anyMatch(view -> view.startsWith(relation.name()))
                        : relation.isMaterializedView() && views.containsKey(relation.name()));
    }

    @Override
    public List<Batch> rowsOf(Plan plan, HostFunctions functions) {
        StoredInputs none = new StoredInputs(plan, Map.of(), null, Map.of(), caller.access());
        return OneRun.answer(plan, none, functions, room, Duration.ofSeconds(10), (source, sink) -> Watermark.UNKNOWN)
                .held();
    }

    @Override
    public Map<String, String> commentsOn(Relation relation) {
        return lineage().findById(relation.id()).map(Comments::of).orElse(Map.of());
    }

    Lineage lineage() {
        return new Lineage(catalog.contents(), drafts);
    }

    ExpiredInput expiredInput() {
        return new ExpiredInput(lineage(), cluster, registry);
    }

    /** The entry of something new, which starts where its topics do now. */
    Entry draft(Relation relation, Set<String> uses, String pool) {
        Entry entry = Entry.of(relation, uses, pool, cluster.time().wallMillis());
        if (relation.plan() == null) {
            return entry;
        }
        Entry fixed = new Starts(cluster).fix(entry, entry.plan());
        Map<String, List<Long>> starts = new HashMap<>(fixed.starts());
        // The entry of an own table says where its topic starts.
        catalog.standing().stream()
                .filter(table -> table.relation().isOwnTable())
                .forEach(table -> table.starts().forEach(starts::replace));
        return fixed.reading(starts, fixed.topicIds());
    }

    /** The same for an index, which runs beside its relation. */
    Entry draftIndex(Relation index) {
        Entry owner = lineage()
                .findById(requireNonNull(index.plan()).imports().get(0).id())
                .orElseThrow();
        return draft(index, Set.of(owner.name()), poolOf(owner.relation()));
    }

    @Override
    public Optional<Relation> find(String name) {
        boolean mayKnow = caller.access().allows(name) || name.endsWith(".");
        return mayKnow ? lineage().find(name).map(Entry::relation).filter(this::isVisible) : Optional.empty();
    }

    @Override
    public List<String> names(Statement.ObjectKind kind) {
        return lineage().standing().stream()
                .filter(entry -> entry.relation().kind() == kind && isVisible(entry.relation()))
                .map(Entry::name)
                .toList();
    }

    @Override
    public String poolOf(Relation relation) {
        return lineage().findById(relation.id()).map(Entry::pool).orElse(MAIN_POOL);
    }

    @Override
    public List<Relation> indexesOf(Relation relation) {
        return unindexed.contains(relation.id())
                ? List.of()
                : lineage().indexesOf(relation.id()).stream()
                        .map(Entry::relation)
                        .toList();
    }

    /** One that has replaced another was built before that. */
    @Override
    public boolean isReady(Relation index) {
        return plans.find(index.id())
                .map(Running::state)
                .filter(state -> (state.epoch() > 0 || state.spec().epochBase() > 0)
                        && state.failure().isEmpty())
                .isPresent();
    }

    @Override
    public long sizeOf(Relation relation) {
        return plans.find(relation.id())
                .flatMap(running -> running.state().census())
                .map(Census::rows)
                .orElse(0L);
    }

    @Override
    public List<Integer> slotsToKeep(String name) {
        return catalog.contents()
                .standing(name)
                .filter(entry -> lineage().importersOf(entry.id()).stream()
                                .anyMatch(importer -> !importer.relation().isIndex())
                        || lineage().indexesOf(entry.id()).stream()
                                .anyMatch(index ->
                                        !lineage().importersOf(index.id()).isEmpty()))
                .map(entry -> entry.plan().slots())
                .orElse(List.of());
    }

    @Override
    public boolean isTaken(String name) {
        return drafts.containsKey(name)
                || catalog.entries().stream()
                        .anyMatch(entry ->
                                !entry.is(Entry.Role.DROPPED) && entry.name().equals(name));
    }

    @Override
    public String newId() {
        return names.newId();
    }

    @Override
    public boolean hasPool(String name) {
        return newPools.contains(name) || catalog.contents().pool(name).isPresent();
    }

    @Override
    public Optional<Integer> partitionsOf(String topic) {
        if (names.isInternal(topic)) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("topic %s is internal", TextForm.quote(topic));
        }
        return cluster.partitionCount(topic);
    }

    @Override
    public UsersTopics topics() {
        return new UsersTopics(cluster, registry, names);
    }
}
