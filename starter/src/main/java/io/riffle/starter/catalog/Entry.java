package io.riffle.starter.catalog;

import io.riffle.sql.schema.Relation;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * A message of the catalog, under its relation's id.
 *
 * @param starts for each topic that the plan reads, the offset at which it starts in each partition
 * @param topicIds Kafka's id of each of those that is a user's
 * @param uses the names of the relations that a view reads
 * @param options those of a sink, with the name of its view under {@code from}
 * @param dropped set from DROP until the topics are gone, so that a crash in between leaves nothing behind
 */
public record Entry(
        int version,
        long createdAtMillis,
        Relation relation,
        Map<String, List<Long>> starts,
        Map<String, String> topicIds,
        List<String> uses,
        Map<String, String> options,
        boolean dropped) {
    public static final int VERSION = 1;

    public static Entry of(Relation relation, Set<String> uses) {
        return new Entry(
                VERSION, System.currentTimeMillis(), relation, Map.of(), Map.of(), List.copyOf(uses), Map.of(), false);
    }

    /** This entry with where its plan starts to read. */
    public Entry reading(Map<String, List<Long>> offsets, Map<String, String> ids) {
        return new Entry(
                version, createdAtMillis, relation, new TreeMap<>(offsets), new TreeMap<>(ids), uses, options, dropped);
    }

    public Entry withRelation(Relation altered) {
        return new Entry(version, createdAtMillis, altered, starts, topicIds, uses, options, dropped);
    }

    public Entry asDropped() {
        return new Entry(version, createdAtMillis, relation, starts, topicIds, uses, options, true);
    }

    /** This entry with some options set. */
    public Entry with(Map<String, String> changed) {
        Map<String, String> all = new TreeMap<>(options);
        all.putAll(changed);
        return new Entry(version, createdAtMillis, relation, starts, topicIds, uses, all, dropped);
    }

    public String id() {
        return relation.id();
    }

    public String name() {
        return relation.name();
    }
}
