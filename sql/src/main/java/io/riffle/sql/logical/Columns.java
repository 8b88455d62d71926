package io.riffle.sql.logical;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.plan.Node;
import io.riffle.core.type.Type;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Gives out the ids of one statement's columns, and has the few list operations that rewrites share. */
public final class Columns {
    private int next;

    public Ref fresh(Type type) {
        return new Ref(next++, type);
    }

    /** A new column for each expression. */
    public List<Ref> fresh(List<? extends Expr> like) {
        return like.stream().map(expr -> fresh(expr.type())).toList();
    }

    public static <T> List<T> concat(List<? extends T> first, List<? extends T> second) {
        return Stream.<T>concat(first.stream(), second.stream()).toList();
    }

    public static Set<Integer> ids(List<Ref> columns) {
        return columns.stream().map(Ref::column).collect(Collectors.toCollection(LinkedHashSet::new));
    }

    /** Those whose equal values can be stored differently. */
    public static List<Ref> withEqualForms(List<Ref> columns) {
        return columns.stream().filter(column -> column.type().hasEqualForms()).toList();
    }

    /** Where the column with an id is, or -1. */
    public static int place(List<Ref> columns, int id) {
        for (int place = 0; place < columns.size(); place++) {
            if (columns.get(place).column() == id) {
                return place;
            }
        }
        return -1;
    }

    /** The columns that expressions read, in the order in which they first appear. */
    public static List<Ref> used(List<? extends Expr> expressions) {
        Map<Integer, Ref> used = new LinkedHashMap<>();
        expressions.forEach(expr -> expr.substitute(ref -> used.computeIfAbsent(ref.column(), id -> ref)));
        return List.copyOf(used.values());
    }

    /** The columns of outer queries that a relation reads. */
    public static List<Ref> free(Rel rel) {

        Set<Integer> bound = new HashSet<>();
        List<Ref> free = new ArrayList<>();
        for (Rel input : rel.inputs()) {
            bound.addAll(ids(input.columns()));
            free.addAll(free(input));
        }
        used(rel.expressions()).stream()
                .filter(ref -> !bound.contains(ref.column()))
                .forEach(free::add);
        return used(free);
    }

    /** Whether a relation is sure to have at most one row. */
    public static boolean isSingleRow(Rel rel) {
        if (rel instanceof Rel.Group group && group.keys().isEmpty()) {
            return true;
        }
        if (rel instanceof Rel.Top top && top.keys().isEmpty() && isOneRow(top.bounds())) {
            return true;
        }
        if (rel instanceof Rel.Rows rows) {
            return rows.rows().size() <= 1;
        }
        boolean keepsCount = rel instanceof Rel.Project
                || rel instanceof Rel.Filter
                || (rel instanceof Rel.Join join && join.kind() != Rel.JoinKind.FULL);
        return keepsCount && rel.inputs().stream().allMatch(Columns::isSingleRow);
    }

    public static boolean isOneRow(Node.TopK.Bounds bounds) {
        return bounds.rank() == Node.TopK.Rank.ROW_NUMBER && bounds.last() - bounds.offset() <= 1;
    }
}
