package io.riffle.engine.live;

import io.riffle.core.batch.Batch;
import io.riffle.core.expr.Expr;
import io.riffle.core.plan.Comparison;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Values;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds the subscribers that may want a row by the values that their conditions ask of some columns, with no pass over the others. */
final class Routes {

    private static final int MAX_KEYS = 1000;

    /** The columns that a subscriber is listed under, and each list of values that those may have. */
    private record Address(List<Expr.Ref> columns, List<List<@Nullable Object>> keys) {}

    private final Map<Subscription, Address> members = new LinkedHashMap<>();
    private final Map<List<Expr.Ref>, Map<List<@Nullable Object>, Set<Subscription>>> tables = new LinkedHashMap<>();

    Set<Subscription> members() {
        return members.keySet();
    }

    void add(Subscription member) {
        Address address = addressOf(member.interest().excerpt().condition());
        members.put(member, address);
        Map<List<@Nullable Object>, Set<Subscription>> table =
                tables.computeIfAbsent(address.columns(), unused -> new HashMap<>());
        address.keys()
                .forEach(key -> table.computeIfAbsent(key, unused -> new LinkedHashSet<>(2))
                        .add(member));
    }

    void remove(Subscription member) {
        Address address = members.remove(member);
        if (address != null) {
            tables.computeIfPresent(address.columns(), (columns, table) -> {
                address.keys()
                        .forEach(key -> table.computeIfPresent(
                                key, (same, all) -> all.remove(member) && all.isEmpty() ? null : all));
                return table.isEmpty() ? null : table;
            });
        }
    }

    private static Address addressOf(Expr condition) {
        SortedMap<Expr.Ref, List<Expr.Literal>> listed = new TreeMap<>(Comparator.comparingInt(Expr.Ref::column));
        for (Comparison comparison : Comparison.among(condition.conjuncts())) {
            Kind kind = comparison.column().type().kind();
            if (!kind.isArray() && !kind.isDocument()) {
                comparison.allowed().ifPresent(allowed -> listed.putIfAbsent(comparison.column(), allowed.values()));
            }
        }
        List<Expr.Ref> columns = new ArrayList<>();
        List<List<@Nullable Object>> keys = List.of(List.of());
        for (Map.Entry<Expr.Ref, List<Expr.Literal>> column : listed.entrySet()) {
            if ((long) keys.size() * column.getValue().size() <= MAX_KEYS) {
                columns.add(column.getKey());
                keys = keys.stream()
                        .flatMap(key ->
                                column.getValue().stream().map(value -> longer(key, value.value(), column.getKey())))
                        .toList();
            }
        }
        return new Address(columns, keys);
    }

    private static List<@Nullable Object> longer(List<@Nullable Object> key, @Nullable Object value, Expr.Ref column) {
        List<@Nullable Object> longer = new ArrayList<>(key);
        longer.add(comparable(value, column));
        return longer;
    }

    private static @Nullable Object comparable(@Nullable Object value, Expr.Ref column) {
        return value == null
                ? null
                : value instanceof byte[] bytes
                        ? ByteBuffer.wrap(bytes)
                        : Values.canonical(value, column.type().kind());
    }

    /** Hands each member at least those rows that it wants, if there may be any. */
    void route(Batch rows, BiConsumer<Subscription, Batch> deliver) {
        tables.forEach((columns, table) -> {
            if (columns.isEmpty()) {
                table.values().forEach(all -> all.forEach(member -> deliver.accept(member, rows)));
                return;
            }
            Map<Subscription, IntStream.Builder> found = new LinkedHashMap<>();
            List<@Nullable Object> key = new ArrayList<>(columns.size());
            for (int row = 0; row < rows.size(); row++) {
                key.clear();
                for (Expr.Ref column : columns) {
                    key.add(comparable(
                            Values.get(
                                    rows.column(column.column()), column.type().kind(), row),
                            column));
                }
                for (Subscription member : table.getOrDefault(key, Set.of())) {
                    found.computeIfAbsent(member, unused -> IntStream.builder()).add(row);
                }
            }
            found.forEach((member, places) -> {
                int[] picked = places.build().toArray();
                deliver.accept(member, rows.gather(picked, picked.length));
            });
        });
    }
}
