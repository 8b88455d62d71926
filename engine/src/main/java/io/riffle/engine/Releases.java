package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Table;
import io.riffle.core.type.TextForm;
import io.riffle.engine.catalog.Contents;
import io.riffle.engine.catalog.Entry;
import io.riffle.serdes.transaction.Mark;
import io.riffle.topology.read.Cut;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The transactions of sources that an operator has let through. A table's entry keeps the last few. */
final class Releases {
    private static final String OPTION = "released";
    private static final int KEPT = 32;

    private Releases() {}

    /** By the topic of their markers. */
    static Map<String, Set<String>> in(Contents contents) {
        Map<String, Set<String>> released = new HashMap<>();
        for (Entry entry : contents.entries()) {
            Table table = entry.relation().table();
            if (table != null && entry.options().containsKey(OPTION)) {
                released.computeIfAbsent(table.timing().markers().topic(), topic -> new HashSet<>())
                        .addAll(of(entry));
            }
        }
        return released;
    }

    private static List<String> of(Entry table) {
        return table.options().getOrDefault(OPTION, "").lines().toList();
    }

    /** The entry of a table with one more, which must be what it waits for in one of some pools. */
    static Entry add(Entry entry, String id, List<Cut> cuts) {
        String markers =
                requireNonNull(entry.relation().table()).timing().markers().topic();
        List<String> waits = cuts.stream()
                .flatMap(cut -> Stream.ofNullable(cut.waits().get(markers)))
                .toList();
        String transaction = Mark.transactionOf(id);
        if (waits.stream().noneMatch(wait -> wait.startsWith("transaction '" + transaction + "'"))) {
            throw SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE.error(
                    "table \"%s\" does not wait for transaction %s%s",
                    entry.name(), TextForm.quote(id), waits.isEmpty() ? "" : ": " + waits.get(0));
        }
        List<String> all =
                Stream.concat(of(entry).stream(), Stream.of(transaction)).toList();
        return entry.with(Map.of(OPTION, String.join("\n", all.subList(Math.max(0, all.size() - KEPT), all.size()))));
    }
}
