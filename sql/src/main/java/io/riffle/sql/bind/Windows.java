package io.riffle.sql.bind;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.plan.Node;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.logical.Sequence;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlWindow;

/** The window functions of one select. Those with the same partition and order are computed together. */
final class Windows {
    private record Window(List<Expr> partition, List<AggregateCall.Sorted> order) {}

    private record Framed(Window window, Optional<SqlNode> frame) {}

    private final Columns columns;
    private final List<SqlNode> declared;
    private final Map<Window, Map<WindowCalls.Call, Ref>> calls = new LinkedHashMap<>();

    Windows(Columns columns, List<SqlNode> declared) {
        this.columns = columns;
        this.declared = declared;
    }

    boolean isEmpty() {
        return calls.isEmpty();
    }

    /** What stands for a call with OVER. */
    Expr bind(SqlNode over, ExprBinder binder) {
        Framed framed = window(Syntax.operands(over).get(1), declared, binder);
        Window window = framed.window();
        List<WindowFrame> parts = framed.frame()
                .map(node -> WindowFrame.bind(node, window.order(), binder))
                .orElse(List.of(WindowFrame.DEFAULT));
        Expr value = new WindowCalls(
                        parts,
                        call -> calls.computeIfAbsent(window, added -> new LinkedHashMap<>())
                                .computeIfAbsent(call, added -> columns.fresh(call.resultType())))
                .bind(Syntax.operands(over).get(0), binder);
        if (Columns.used(reads()).stream()
                .anyMatch(column -> calls.values().stream().anyMatch(each -> each.containsValue(column)))) {
            throw SqlState.WINDOWING_ERROR.error(
                    "window functions are not allowed in the arguments or the window of another");
        }
        return value;
    }

    /** A window may build on those declared before it. */
    private static Framed window(SqlNode node, List<SqlNode> visible, ExprBinder binder) {
        if (node instanceof SqlIdentifier name) {
            for (int place = 0; place < visible.size(); place++) {
                if (requireNonNull(((SqlWindow) visible.get(place)).getDeclName())
                        .names
                        .equals(name.names)) {
                    return window(visible.get(place), visible.subList(0, place), binder);
                }
            }
            throw PlacedException.at(name, SqlState.UNDEFINED_OBJECT, "window \"%s\" does not exist", name);
        }
        SqlWindow written = (SqlWindow) node;
        List<Expr> partition = written.getPartitionList().stream()
                .map(each -> Coercions.sortable(binder.bind(each)))
                .toList();
        List<AggregateCall.Sorted> order = AggregateCall.Sorted.bind(written.getOrderList(), binder);
        SqlIdentifier baseName = written.getRefName();
        if (baseName != null) {
            Framed base = window(baseName, visible, binder);
            if (!partition.isEmpty()
                    || base.frame().isPresent()
                    || (!order.isEmpty() && !base.window().order().isEmpty())) {
                throw PlacedException.at(
                        baseName,
                        SqlState.WINDOWING_ERROR,
                        "cannot override the partition, the order or the frame of window \"%s\"",
                        baseName);
            }
            partition = base.window().partition();
            order = Columns.concat(base.window().order(), order);
        }
        return new Framed(new Window(partition, order), Optional.ofNullable(written.getLowerBound()));
    }

    List<Expr> reads() {
        List<Expr> reads = new ArrayList<>();
        calls.forEach((window, ofWindow) -> {
            reads.addAll(window.partition());
            window.order().forEach(sorted -> reads.add(sorted.value()));
            ofWindow.keySet()
                    .forEach(call -> reads.addAll(
                            Columns.concat(call.function().reads(), call.frame().reads())));
        });
        return reads;
    }

    /**
     * Adds the functions' columns to a relation. The columns that later clauses read are kept, and break ties in that
     * order. A window with no ORDER BY first follows the order of the rows. Windows of ranks alone come last, where a
     * condition on a rank can make a top-k of them.
     */
    Rel add(Rel input, Sequence sequence, List<Expr> laterReads, UnaryOperator<Expr> rewrite, long groupSize) {
        UnaryOperator<Expr> rewritten = expr -> expr instanceof Expr.Literal ? expr : rewrite.apply(expr);
        List<Ref> wanted = Columns.used(
                Columns.concat(laterReads, reads().stream().map(rewritten).toList()));
        List<Map.Entry<Window, Map<WindowCalls.Call, Ref>>> entries = new ArrayList<>(calls.entrySet());
        entries.sort(Comparator.comparing(
                entry -> ranks(entry.getValue()).size() == entry.getValue().size()));
        Rel rel = input;
        for (Map.Entry<Window, Map<WindowCalls.Call, Ref>> entry : entries) {
            Computed computed = new Computed(columns, rel);
            wanted.stream().filter(rel.columns()::contains).forEach(computed::column);
            Function<Expr, Ref> column = expr -> computed.column(rewritten.apply(expr));
            Map<WindowCalls.Call, Ref> ofWindow = entry.getValue();
            boolean hasValueEdge = ofWindow.keySet().stream()
                    .anyMatch(call -> !call.frame().reads().isEmpty());
            List<Ref> partition = entry.getKey().partition().stream()
                    .map(expr -> column.apply(expr.canonical()))
                    .toList();
            List<Rel.Sort> order = entry.getKey().order().stream()
                    .map(sorted -> new Rel.Sort(
                            column.apply(
                                    hasValueEdge
                                            ? WindowFrame.comparable(sorted.value())
                                            : sorted.value().canonical()),
                            sorted.direction()))
                    .toList();
            List<Rel.Ranked> ranks = ranks(ofWindow);
            List<Rel.Windowed> windowed = new ArrayList<>();
            ofWindow.forEach((call, result) -> windowed.add(new Rel.Windowed(
                    call.function().on(column, result),
                    call.number(),
                    call.frame().start().on(column),
                    call.frame().end().on(column))));
            // These come last, so that they are pruned unless something sorts by them.
            sequence.columns().forEach(computed::column);
            List<Rel.Sort> ties = order.isEmpty() && windowed.stream().anyMatch(Rel.Windowed::tellsPeersApart)
                    ? sequence.sorts()
                    : List.of();
            // In a top-k, rows that its order tells apart are no peers, which only a row number does not mind.
            boolean isTop = ranks.size() == ofWindow.size()
                    && (ties.isEmpty()
                            || ranks.stream().allMatch(ranked -> ranked.rank() == Node.TopK.Rank.ROW_NUMBER));
            rel = isTop
                    ? new Rel.Top(
                            computed.rel(), partition, Columns.concat(order, ties), Rel.Top.UNBOUNDED, ranks, groupSize)
                    : new Rel.Window(computed.rel(), partition, order, ties, windowed);
        }
        return rel;
    }

    private static List<Rel.Ranked> ranks(Map<WindowCalls.Call, Ref> ofWindow) {
        return ofWindow.entrySet().stream()
                .flatMap(call -> Rel.Windowed.rank(call.getKey().function().name())
                        .map(rank -> new Rel.Ranked(call.getValue(), rank))
                        .stream())
                .toList();
    }
}
