package io.riffle.topology.transaction;

import io.riffle.core.plan.Node;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.Timing;
import io.riffle.topology.epoch.ViewSpec;
import io.riffle.topology.input.Input;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Some topics whose messages come in the same transactions.
 *
 * @param tables by the first partition of its topic, a table that says how that is written
 */
public record Source(Timing.Markers markers, SortedMap<Input, Table> tables) {
    /** Those of the tables that some plans read. */
    public static List<Source> of(Stream<ViewSpec> views) {
        Map<Timing.Markers, Source> sources = new LinkedHashMap<>();
        views.forEach(view -> view.plan().sources().stream()
                .map(Node.Source::table)
                .filter(table -> !table.timing().markers().equals(Timing.Markers.NONE))
                .forEach(table -> sources.computeIfAbsent(
                                table.timing().markers(), markers -> new Source(markers, new TreeMap<>()))
                        .tables()
                        .putIfAbsent(view.topic(table.topic()), table)));
        return List.copyOf(sources.values());
    }

    public Input markerTopic() {
        return new Input(markers.topic(), markers.topicId(), 0);
    }

    /** The first partition of each topic, that of the markers too. */
    public SortedSet<Input> topics() {
        SortedSet<Input> all = new TreeSet<>(tables.keySet());
        all.add(markerTopic());
        return all;
    }

    /** Whether it is the topic of a {@code diff} sink, which has its markers among its rows. */
    boolean marksItself() {
        return tables.containsKey(markerTopic());
    }
}
