package io.riffle.sql.logical;

import io.riffle.core.batch.Direction;
import io.riffle.core.expr.Expr.Ref;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The order in which a query gives a relation's rows: that of an ORDER BY below, of an array's elements or of VALUES.
 * Rows have no order in a plan, so it is kept in columns. Whatever depends on it, as {@code string_agg} and LIMIT do, sorts by
 * them, and elsewhere they are pruned.
 *
 * @param sorts none if the rows come in any order
 * @param key columns that tell the rows apart, if any are known. They keep together what a function gives for one row
 */
public record Sequence(List<Rel.Sort> sorts, Optional<List<Ref>> key) {
    public static final Sequence NONE = new Sequence(List.of(), Optional.empty());

    public Sequence {
        Set<Ref> seen = new HashSet<>();
        sorts = sorts.stream().filter(sort -> seen.add(sort.column())).toList();
    }

    /** Rows in any order, which differ in some columns. */
    public static Sequence keyedBy(List<Ref> key) {
        return new Sequence(List.of(), Optional.of(key));
    }

    /** Rows in the order of a column that numbers them. */
    public static Sequence numberedBy(Ref number) {
        return keyedBy(List.of(number)).thenBy(List.of(number));
    }

    public static List<Rel.Sort> ascending(List<Ref> columns) {
        return columns.stream()
                .map(column -> new Rel.Sort(column, Direction.ASC_NULLS_LAST))
                .toList();
    }

    public List<Ref> sorted() {
        return sorts.stream().map(Rel.Sort::column).toList();
    }

    /** The columns that a projection must pass on to keep all this. */
    public List<Ref> columns() {
        return Columns.concat(sorted(), key.orElse(List.of()));
    }

    /** The rows sorted anew. Those that tie stay in their order. */
    public Sequence sortedBy(List<Rel.Sort> order) {
        return new Sequence(Columns.concat(order, sorts), key);
    }

    /** With the rows that tie in the order of more columns. */
    public Sequence thenBy(List<Ref> columns) {
        return new Sequence(Columns.concat(sorts, ascending(columns)), key);
    }

    /** That of pairs: each of these rows in turn, with those of another relation. */
    public Sequence pairedWith(Sequence inner) {
        return new Sequence(
                Columns.concat(sorts, inner.sorts),
                key.flatMap(own -> inner.key.map(other -> Columns.concat(own, other))));
    }
}
