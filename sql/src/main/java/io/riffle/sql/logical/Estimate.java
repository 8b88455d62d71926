package io.riffle.sql.logical;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.expr.Forms;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.sql.schema.Stored;
import io.riffle.sql.schema.Stores;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;

/**
 * What is known or guessed of a relation's size, by which joins are ordered.
 *
 * @param whole about how many rows it has before its conditions, or {@link #UNKNOWN}
 * @param share the part of those that its conditions let through
 * @param key columns on which no two rows agree
 * @param arrangements if it only picks rows of a stored relation, the first columns of each arrangement of that
 * @param width how many columns a copy of a row has. An index has all of its relation's
 */
record Estimate(double whole, double share, Optional<List<Ref>> key, List<List<Ref>> arrangements, int width) {
    /** A table that is empty has as a rule just been made, and so this is also what its size says. */
    static final double UNKNOWN = 0;

    /** About how many of a relation's columns a query reads. Those that it does not are pruned only later. */
    static final int USED_COLUMNS = 3;

    private static final double EQUAL_SHARE = 0.1;
    private static final double RANGE_SHARE = 0.3;
    private static final double OTHER_SHARE = 0.5;

    private Estimate(double whole, double share, Optional<List<Ref>> key) {
        this(whole, share, key, List.of(), USED_COLUMNS);
    }

    static Estimate of(Rel rel, Stores stores) {
        if (rel instanceof Rel.Scan scan) {
            return ofScan(scan, stores);
        }
        if (rel instanceof Rel.Rows rows) {
            return new Estimate(Math.max(1, rows.rows().size()), 1, Optional.empty());
        }
        if (Columns.isSingleRow(rel)) {
            return new Estimate(1, 1, Optional.empty());
        }
        List<Estimate> inputs =
                rel.inputs().stream().map(input -> of(input, stores)).toList();
        Estimate first = inputs.get(0);
        if (rel instanceof Rel.Filter filter) {
            return first.where(filter.condition().conjuncts());
        }
        if (rel instanceof Rel.Project project) {
            return first.through(project);
        }
        if (rel instanceof Rel.Group group) {
            return new Estimate(Math.ceil(first.whole * EQUAL_SHARE), first.share, Optional.of(group.keys()));
        }
        if (rel instanceof Rel.Top top && top.bounds().last() < Long.MAX_VALUE) {
            return top.keys().isEmpty()
                    ? new Estimate(Math.max(1, top.bounds().last()), 1, first.key)
                    : new Estimate(
                            first.whole,
                            first.share,
                            Columns.isOneRow(top.bounds()) ? Optional.of(top.keys()) : first.key);
        }
        if (rel instanceof Rel.Join join && (join.kind() == Rel.JoinKind.SEMI || join.kind() == Rel.JoinKind.ANTI)) {
            return new Estimate(first.whole, first.share * OTHER_SHARE, first.key);
        }
        // Most joins follow a key, and give about as many rows as their largest input has.
        Estimate largest = Collections.max(inputs, Comparator.comparingDouble(Estimate::whole));
        boolean isKnown = inputs.stream().allMatch(input -> input.whole != UNKNOWN);
        return new Estimate(isKnown ? largest.whole : UNKNOWN, largest.share, Optional.empty());
    }

    private static Estimate ofScan(Rel.Scan scan, Stores stores) {
        Table table = scan.table();
        Optional<List<Ref>> key = Optional.of(columnsAt(scan, table.key()))
                .filter(columns ->
                        !columns.isEmpty() && columns.size() == table.key().size());
        if (table.envelope() != Table.Envelope.STORED) {
            return new Estimate(UNKNOWN, 1, key);
        }
        Stored stored = stores.of(table);
        List<String> labels = table.fields().stream().map(Field::name).toList();
        List<List<Ref>> arrangements = stores.arrangementsOf(stored).stream()
                .map(each -> columnsAt(
                        scan, each.keyLabels().stream().map(labels::indexOf).toList()))
                .toList();
        return new Estimate(stores.schema().sizeOf(stored.relation()), 1, key, arrangements, labels.size());
    }

    /** As far as the scan has them. */
    private static List<Ref> columnsAt(Rel.Scan scan, List<Integer> places) {
        return places.stream()
                .takeWhile(scan.places()::contains)
                .map(place -> scan.columns().get(scan.places().indexOf(place)))
                .toList();
    }

    private Estimate through(Rel.Project project) {
        UnaryOperator<List<Ref>> renamed = columns -> columns.stream()
                .takeWhile(project.values()::contains)
                .map(column -> project.columns().get(project.values().indexOf(column)))
                .toList();
        return new Estimate(
                whole,
                share,
                key.filter(project.values()::containsAll).map(renamed),
                arrangements.stream().map(renamed).toList(),
                width);
    }

    private Estimate where(List<Expr> conditions) {
        List<Expr> fixed = conditions.stream()
                .filter(condition ->
                        isCall(condition, Forms.EQUALS) && condition.columns().size() == 1)
                .flatMap(condition -> ((Expr.Call) condition).arguments().stream())
                .toList();
        // A share of nothing stands for one row, of however many there turn out to be.
        double passing = key.filter(fixed::containsAll).isPresent()
                ? 0
                : conditions.stream().mapToDouble(Estimate::shareOf).reduce(share, (some, more) -> some * more);
        return new Estimate(whole, passing, key, arrangements, width);
    }

    /** The part of all rows for which a condition is taken to hold. */
    static double shareOf(Expr condition) {
        if (!(condition instanceof Expr.Call call)) {
            return OTHER_SHARE;
        }
        return switch (call.function()) {
            case Forms.EQUALS, Forms.SAME, Forms.IS_NULL, "like" -> EQUAL_SHARE;
            case Forms.IN ->
                Math.min(OTHER_SHARE, EQUAL_SHARE * (call.arguments().size() - 1));
            case "<", "<=", ">", ">=" -> RANGE_SHARE;
            case "<>" -> 1 - EQUAL_SHARE;
            case Forms.NOT -> 1 - shareOf(call.arguments().get(0));
            default -> OTHER_SHARE;
        };
    }

    private static boolean isCall(Expr expr, String function) {
        return expr instanceof Expr.Call call && call.function().equals(function);
    }

    boolean isStored() {
        return !arrangements.isEmpty();
    }

    /** Whether a join on some of its columns finds an arrangement to probe. */
    boolean isArrangedBy(Set<Ref> columns) {
        return !columns.isEmpty()
                && arrangements.stream().anyMatch(first -> {
                    List<Ref> matched =
                            first.stream().takeWhile(columns::contains).toList();
                    return matched.containsAll(columns)
                            || key.filter(matched::containsAll).isPresent();
                });
    }
}
