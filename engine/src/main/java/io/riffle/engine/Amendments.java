package io.riffle.engine;

import io.riffle.engine.catalog.Entry;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * Changes that need no new state, but must wait for a switch: a new text or new options for an entry that stands, or its end. Each is
 * stored among the entries that are being built, as one with no plan.
 */
final class Amendments {
    /** The id of the entry that it changes. */
    private static final String AMENDS = "amends";

    private static final String DROPS = "drops";

    private Amendments() {}

    /** It has only the options that change, so that it undoes no PAUSE or COMMENT that comes meanwhile. One that goes is empty. */
    static Entry of(Entry standing, Entry changed, CatalogSchema schema) {
        Map<String, String> options = new HashMap<>(changed.options());
        standing.options().keySet().forEach(name -> options.putIfAbsent(name, ""));
        options.entrySet().removeAll(standing.options().entrySet());
        options.put(AMENDS, standing.id());
        Relation relation = changed.relation();
        return schema.draft(
                        new Relation(
                                schema.newId(),
                                relation.kind(),
                                relation.name(),
                                relation.sql(),
                                relation.table(),
                                null,
                                relation.seen()),
                        Set.of(),
                        Schema.MAIN_POOL)
                .with(options)
                .sharingTopic(true);
    }

    static Entry dropping(Entry standing, CatalogSchema schema) {
        return of(standing, standing.with(Map.of(DROPS, "true")), schema);
    }

    static boolean isOne(Entry entry) {
        return entry.options().containsKey(AMENDS);
    }

    static boolean drops(Entry entry) {
        return entry.options().containsKey(DROPS);
    }

    static Entry applied(Entry amendment, Entry standing) {
        Relation old = standing.relation();
        Entry changed = standing.withRelation(new Relation(
                old.id(),
                old.kind(),
                old.name(),
                amendment.relation().sql(),
                amendment.relation().table(),
                old.plan(),
                old.seen()));
        for (Map.Entry<String, String> option :
                amendment.sharingTopic(false).without(AMENDS).options().entrySet()) {
            changed = option.getValue().isEmpty()
                    ? changed.without(option.getKey())
                    : changed.with(Map.ofEntries(option));
        }
        return changed;
    }
}
