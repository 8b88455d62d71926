package io.riffle.sql.physical;

import io.riffle.core.batch.Direction;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.expr.Forms;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.Node;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.logical.Sequence;
import io.riffle.sql.schema.Stored;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * How much of one arrangement a one-off query must read.
 *
 * @param keys the values that its first {@code width} columns can have
 */
record Narrowing(
        Stored arrangement,
        int width,
        List<List<Expr.Literal>> keys,
        Node.Lookup.@Nullable Edge least,
        Node.Lookup.@Nullable Edge greatest,
        Node.Lookup.@Nullable Limit limit) {
    /** The {@link #worth} from which a look-up finds no more than a row for each key. */
    static final int UNIQUE = 1000;

    /** That from which the conditions narrow anything. */
    static final int SOME = 2;

    private static final int MAX_KEYS = 100_000;

    /** A condition that compares a column with constants, as if the column came first. */
    private record Comparison(Ref column, String function, List<Expr.Literal> values) {
        static Optional<Comparison> of(Expr condition) {
            if (!(condition instanceof Expr.Call call) || call.arguments().isEmpty()) {
                return Optional.empty();
            }
            boolean isTurned = Forms.COMPARISONS.contains(call.function())
                    && call.arguments().get(0) instanceof Expr.Literal;
            List<Expr> others = new ArrayList<>(call.arguments());
            Expr compared = others.remove(isTurned ? 1 : 0);
            String function = !isTurned || call.function().equals("<>")
                    ? call.function()
                    : call.function().contains("<")
                            ? call.function().replace('<', '>')
                            : call.function().replace('>', '<');
            return Origin.columnIn(compared)
                    .filter(column -> others.stream().allMatch(Expr.Literal.class::isInstance))
                    .map(column -> new Comparison(
                            column,
                            function,
                            others.stream().map(Expr.Literal.class::cast).toList()));
        }

        /** The only values that it lets through, as a key stores them. */
        Optional<List<Expr.Literal>> allowed() {
            return switch (function) {
                case Forms.EQUALS, Forms.IN -> Optional.of(asKeys(values));
                case Forms.IS_NULL -> Optional.of(List.of(new Expr.Literal(null, column.type())));
                case Forms.ANY ->
                    Forms.EQUALS.equals(values.get(1).text()) && values.get(0).value() instanceof ArrayValue array
                            ? Optional.of(asKeys(array.elements().stream()
                                    .map(element -> Expr.Literal.of(
                                            element,
                                            Type.of(values.get(0).type().kind().element())))
                                    .toList()))
                            : Optional.empty();
                default -> Optional.empty();
            };
        }

        private List<Expr.Literal> asKeys(List<Expr.Literal> all) {
            return all.stream()
                    .filter(value -> value.text() != null)
                    .map(value -> value.asKeyOf(column.type()))
                    .distinct()
                    .toList();
        }

        /** Takes {@code <} or {@code >}. A value that the column cannot store becomes its neighbour, which may be within the bound. */
        Optional<Node.Lookup.Edge> edge(String sign) {
            if (!Set.of(sign, sign + "=").contains(function) || values.get(0).text() == null) {
                return Optional.empty();
            }
            Expr.Literal value = values.get(0).asKeyOf(column.type());
            boolean isRounded = value.value() instanceof BigDecimal stored
                    && values.get(0).value() instanceof BigDecimal written
                    && stored.compareTo(written) != 0;
            return Optional.of(new Node.Lookup.Edge(value, isRounded || function.endsWith("=")));
        }
    }

    /** Takes the top-k that the origin's rows go to, if they do. */
    static Narrowing of(Stored arrangement, Origin origin, Optional<Rel.Top> top) {
        List<Comparison> all = origin.conditions().stream()
                .flatMap(condition -> Comparison.of(condition).stream())
                .toList();
        List<List<Expr.Literal>> keys = List.of(List.of());
        List<Comparison> next = List.of();
        int width = 0;
        for (; width < arrangement.view().keyWidth(); width++) {
            int place = width;
            next = all.stream()
                    .filter(each -> holds(arrangement, place, origin.labelOf(each.column())))
                    .toList();
            Optional<List<Expr.Literal>> values =
                    next.stream().flatMap(each -> each.allowed().stream()).min(Comparator.comparingInt(List::size));
            if (values.isEmpty() || (long) keys.size() * values.get().size() > MAX_KEYS) {
                break;
            }
            keys = keys.stream()
                    .flatMap(key -> values.get().stream().map(value -> Columns.concat(key, List.of(value))))
                    .toList();
            next = List.of();
        }
        int fixed = width;
        return new Narrowing(
                arrangement,
                width,
                keys,
                next.stream()
                        .flatMap(each -> each.edge(">").stream())
                        .findFirst()
                        .orElse(null),
                next.stream()
                        .flatMap(each -> each.edge("<").stream())
                        .findFirst()
                        .orElse(null),
                top.flatMap(found -> limit(arrangement, fixed, origin, found)).orElse(null));
    }

    /** Whether a place in the key has the values of a column. */
    private static boolean holds(Stored arrangement, int place, String label) {
        return arrangement.keyLabel(place).equals(label)
                || (!arrangement.relation().isIndex()
                        && arrangement.view().label(place).equals(label));
    }

    private static Optional<Node.Lookup.Limit> limit(Stored arrangement, int fixed, Origin origin, Rel.Top top) {
        List<Rel.Sort> order = new ArrayList<>(top.order());
        if (top.bounds().rank() == Node.TopK.Rank.ROW_NUMBER) {
            order.addAll(Sequence.ascending(top.input().columns().stream()
                    .takeWhile(column -> !column.type().hasEqualForms())
                    .toList()));
        }
        List<Direction> directions = arrangement.directions(arrangement.view().keyWidth());
        Boolean backwards = null;
        int width = fixed;
        for (Rel.Sort sort : order) {
            Optional<String> label =
                    Origin.columnIn(origin.output().inline(sort.column())).map(origin::labelOf);
            if (label.isPresent()
                    && IntStream.range(0, width).anyMatch(place -> holds(arrangement, place, label.get()))) {
                continue;
            }
            if (label.isEmpty() || width == directions.size() || !holds(arrangement, width, label.get())) {
                break;
            }
            boolean isReversed = sort.direction() != directions.get(width);
            if ((isReversed && sort.direction() != directions.get(width).reversed())
                    || (backwards != null && backwards != isReversed)) {
                break;
            }
            backwards = isReversed;
            width++;
        }
        Expr condition = Expr.and(origin.conditions())
                .substitute(ref -> new Ref(Columns.place(origin.scan().columns(), ref.column()), ref.type()));
        return backwards == null
                        || HostFunctions.areCalledIn(condition)
                        || top.bounds().rank() == Node.TopK.Rank.DENSE_RANK
                ? Optional.empty()
                : Optional.of(new Node.Lookup.Limit(Math.max(1, top.bounds().last()), condition, width, backwards));
    }

    /** The more, the fewer rows it is likely to read. */
    int worth() {
        boolean isUnique = width > 0
                && width == arrangement.view().keyWidth()
                && arrangement.view().keyIsUnique();
        return isUnique
                ? UNIQUE
                : 2 * SOME * width + (least != null || greatest != null ? SOME : 0) + (limit != null ? 1 : 0);
    }
}
