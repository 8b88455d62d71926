package io.riffle.engine.catalog;

import static java.util.Objects.requireNonNull;

import io.riffle.core.plan.Plan;
import io.riffle.core.plan.PlanJson;
import io.riffle.core.plan.Table;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.syntax.Statement;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A message of the catalog, under its relation's id.
 *
 * @param starts for each topic that the plan reads, the offset at which it starts in each partition
 * @param topicIds Kafka's id of each user's topic that it reads or writes
 * @param uses the names of the relations that it imports, or whose definitions it has taken in
 * @param options those of a sink, with the name of its view under {@code from}; for others, what the engine has noted
 * @param pool where its plan runs, if it has one and that is no longer where the first release left it
 */
public record Entry(
        int version,
        long createdAtMillis,
        Relation relation,
        Map<String, List<Long>> starts,
        Map<String, String> topicIds,
        List<String> uses,
        Map<String, String> options,
        Life life,
        @Nullable String pool) {
    public static final int VERSION = 2;

    private static final String PAUSED = "paused";
    private static final String FORMERLY = "formerly";
    private static final String SHARES_TOPIC = "shares topic";

    /** What an entry is to its name. */
    public enum Role {
        /** Catching up beside the entry that it will replace. */
        BUILDING,
        STANDING,
        /** Replaced, and kept until its readers, sinks and importers have moved on. */
        RETIRED,
        /** From DROP until the topics are gone, so that a crash in between leaves nothing behind. */
        DROPPED
    }

    /**
     * An entry's place among the definitions that a name has had.
     *
     * @param epochBase above all epochs of the definitions before, and below all at which it is read by its name
     * @param root for a replacement, the name in the statement that began it, a digest of the file that did, or the id of the
     *     outdated view that it builds again. All with one root switch together.
     */
    public record Life(Role role, long epochBase, String root) {}

    public static Entry of(Relation relation, Set<String> uses, String pool, long nowMillis) {
        return new Entry(
                VERSION,
                nowMillis,
                relation,
                Map.of(),
                Map.of(),
                List.copyOf(new TreeSet<>(uses)),
                Map.of(),
                new Life(Role.STANDING, 0, ""),
                relation.plan() == null ? null : pool);
    }

    /**
     * Reads an entry of any version. In version 1 a table's key layout was checked only by some views, so its claim to a
     * partitioner may never have been true, and new plans exchange its rows.
     */
    public static Entry read(byte[] json) {
        Entry entry = PlanJson.read(json, Entry.class, VERSION);
        Relation relation = entry.relation();
        Table table = relation.table();
        if (entry.version() > 1 || table == null) {
            return entry;
        }
        Table.Placement unclaimed =
                new Table.Placement(table.placement().key(), Table.Partitioner.UNKNOWN, Table.KeyLayout.ANY);
        return entry.withRelation(
                Relation.ofTable(relation.id(), relation.sql(), table.withPlacement(unclaimed), relation.plan()));
    }

    /** This entry with where its plan starts to read. */
    public Entry reading(Map<String, List<Long>> offsets, Map<String, String> ids) {
        return new Entry(
                version,
                createdAtMillis,
                relation,
                new TreeMap<>(offsets),
                new TreeMap<>(ids),
                uses,
                options,
                life,
                pool);
    }

    public Entry withRelation(Relation altered) {
        return new Entry(version, createdAtMillis, altered, starts, topicIds, uses, options, life, pool);
    }

    /** This sink as one that reads a view, and all that the view does. */
    public Entry from(Entry view) {
        List<String> all = Stream.concat(view.uses.stream(), Stream.of(view.name()))
                .sorted()
                .toList();
        return new Entry(version, createdAtMillis, relation, starts, topicIds, all, options, life, pool);
    }

    public Entry withLife(Life changed) {
        return new Entry(version, createdAtMillis, relation, starts, topicIds, uses, options, changed, pool);
    }

    public Entry as(Role role) {
        return withLife(new Life(role, life.epochBase(), life.root()));
    }

    /** This entry with some options set. */
    public Entry with(Map<String, String> changed) {
        Map<String, String> all = new TreeMap<>(options);
        all.putAll(changed);
        return new Entry(version, createdAtMillis, relation, starts, topicIds, uses, all, life, pool);
    }

    /** Whether it has state or progress that is still in the topics of the first release. */
    public boolean awaitsMove() {
        return version == 1 && !is(Role.DROPPED) && (relation.plan() != null || isSink());
    }

    /** This entry once that has been copied. */
    public Entry moved() {
        return new Entry(
                VERSION,
                createdAtMillis,
                relation,
                starts,
                topicIds,
                uses,
                options,
                life,
                relation.plan() == null ? null : Schema.MAIN_POOL);
    }

    public boolean isPaused() {
        return options.containsKey(PAUSED);
    }

    public Entry paused(boolean pauses) {
        return pauses ? with(Map.of(PAUSED, "true")) : without(PAUSED);
    }

    public Entry without(String option) {
        Map<String, String> all = new TreeMap<>(options);
        all.remove(option);
        return new Entry(version, createdAtMillis, relation, starts, topicIds, uses, all, life, pool);
    }

    public Entry using(Collection<String> names) {
        return new Entry(
                version,
                createdAtMillis,
                relation,
                starts,
                topicIds,
                List.copyOf(new TreeSet<>(names)),
                options,
                life,
                pool);
    }

    public Entry inPool(String name) {
        return new Entry(version, createdAtMillis, relation, starts, topicIds, uses, options, life, name);
    }

    /** The texts that it had before it was altered or renamed, and the statements that did that. */
    public String formerly() {
        return options.getOrDefault(FORMERLY, "");
    }

    public Entry formerly(String... statements) {
        String all = Stream.of(statements).filter(text -> !text.isEmpty()).collect(Collectors.joining(";\n"));
        return all.isEmpty() ? without(FORMERLY) : with(Map.of(FORMERLY, all));
    }

    /** Whether it is one of Riffle's own tables whose topic belongs to another definition of that, and must outlive this one. */
    public boolean sharesTopic() {
        return options.containsKey(SHARES_TOPIC);
    }

    public Entry sharingTopic(boolean shares) {
        return shares && relation.isOwnTable() ? with(Map.of(SHARES_TOPIC, "true")) : without(SHARES_TOPIC);
    }

    public boolean is(Role role) {
        return life.role() == role;
    }

    /** Whether it stands or is being built. */
    public boolean isLive() {
        return is(Role.STANDING) || is(Role.BUILDING);
    }

    /** For an entry that has one. */
    public Plan plan() {
        return requireNonNull(relation.plan());
    }

    public Entry withPlan(Plan plan) {
        return withRelation(relation.withPlan(plan));
    }

    public boolean isSink() {
        return relation.kind() == Statement.ObjectKind.SINK;
    }

    public String id() {
        return relation.id();
    }

    public String name() {
        return relation.name();
    }
}
