package io.riffle.app.faults;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** What must hold of any state of the {@link Bank}'s views. A row is a list of its values. */
final class Check {
    private Check() {}

    static void that(boolean holds, String what, Object found) {
        if (!holds) {
            throw new AssertionError(what + ", but found " + found);
        }
    }

    static void equal(String what, Object found, Object expected) {
        that(found.equals(expected), what + " must be " + expected, found);
    }

    static List<Long> row(JsonNode row) {
        return row.valueStream().map(JsonNode::asLong).toList();
    }

    static void state(String view, Collection<List<Long>> rows) {
        if (view.equals("leaders")) {
            leaders(rows);
            return;
        }
        that(
                rows.stream().map(row -> row.get(0)).distinct().count() == rows.size(),
                view + " must have each key once",
                rows);
        that(rows.stream().mapToLong(row -> row.get(1)).sum() == 0, view + " must sum to zero", rows);
    }

    /** An account that is seen to move shows twice, or leaves a gap among the places. */
    private static void leaders(Collection<List<Long>> rows) {
        that(rows.stream().map(row -> row.get(2)).distinct().count() == rows.size(), "an account must lead once", rows);
        rows.stream().collect(Collectors.groupingBy(row -> row.get(0))).values().forEach(region -> {
            region.sort(Comparator.comparing(row -> row.get(1)));
            for (int index = 0; index < region.size(); index++) {
                that(index < Bank.LEADERS && region.get(index).get(1) == index + 1, "places must count from 1", region);
                that(
                        index == 0
                                || region.get(index).get(3)
                                        <= region.get(index - 1).get(3),
                        "places must be in order",
                        region);
            }
        });
    }

    /** Adds a diff to a collection of rows that are each there once. */
    static void apply(Map<List<Long>, Long> copies, JsonNode change) {
        copies.merge(
                row(change.get("row")),
                change.get("diff").asLong(),
                (one, other) -> one + other == 0 ? null : one + other);
    }

    static void state(String view, Map<List<Long>, Long> copies) {
        that(copies.values().stream().allMatch(count -> count == 1), view + " must have each row once", copies);
        state(view, copies.keySet());
    }
}
