package io.riffle.sql.bind;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Direction;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.plan.Node.TopK.Rank;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Syntax;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlWindow;

/** The ranks of one select. Those of one window are computed together. */
final class Windows {
    private record Window(List<Expr> partition, List<Expr> sortValues, List<Direction> directions) {}

    private final Columns columns;
    private final List<SqlNode> declared;
    private final Map<Window, Map<Rank, Ref>> ranks = new LinkedHashMap<>();

    Windows(Columns columns, List<SqlNode> declared) {
        this.columns = columns;
        this.declared = declared;
    }

    static Optional<Rank> rank(String function) {
        return Arrays.stream(Rank.values())
                .filter(rank -> rank.name().equalsIgnoreCase(function))
                .findFirst();
    }

    /** The column that stands for a call with OVER. */
    Expr bind(SqlNode over, ExprBinder binder) {
        SqlNode call = Syntax.operands(over).get(0);
        String name = Syntax.functionName(call);
        Rank rank = rank(name)
                .filter(found -> Syntax.operands(call).isEmpty())
                .orElseThrow(() -> PlacedException.unsupported(
                        call, name.isEmpty() ? "this window function" : "window function " + name));
        int known = results().size();
        Window window = window(Syntax.operands(over).get(1), declared, binder);
        if (results().size() > known) {
            throw SqlState.WINDOWING_ERROR.error("window functions are not allowed in window definitions");
        }
        return ranks.computeIfAbsent(window, added -> new LinkedHashMap<>())
                .computeIfAbsent(rank, added -> columns.fresh(Type.BIGINT));
    }

    /** A frame does not affect a rank. A window may build on those declared before it. */
    private static Window window(SqlNode node, List<SqlNode> visible, ExprBinder binder) {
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
        SqlIdentifier baseName = written.getRefName();
        Window base =
                baseName == null ? new Window(List.of(), List.of(), List.of()) : window(baseName, visible, binder);
        List<Ordering.Item> order =
                written.getOrderList().stream().map(Ordering.Item::of).toList();
        Function<SqlNode, Expr> bind = each -> Coercions.typed(binder.bind(each));
        return new Window(
                Columns.concat(
                        base.partition(),
                        written.getPartitionList().stream().map(bind).toList()),
                Columns.concat(
                        base.sortValues(),
                        order.stream().map(Ordering.Item::node).map(bind).toList()),
                Columns.concat(
                        base.directions(),
                        order.stream().map(Ordering.Item::direction).toList()));
    }

    private List<Ref> results() {
        return ranks.values().stream()
                .flatMap(byRank -> byRank.values().stream())
                .toList();
    }

    List<Expr> reads() {
        return ranks.keySet().stream()
                .flatMap(window -> Columns.concat(window.partition(), window.sortValues()).stream())
                .toList();
    }

    /** Adds the ranks to a relation. The columns that later clauses read are kept, and break ties in that order. */
    Rel add(Rel input, List<Expr> laterReads, UnaryOperator<Expr> rewrite, long groupSize) {
        Rel rel = input;
        List<Ref> wanted = Columns.used(
                Columns.concat(laterReads, reads().stream().map(rewrite).toList()));
        for (Map.Entry<Window, Map<Rank, Ref>> entry : ranks.entrySet()) {
            Window window = entry.getKey();
            Computed computed = new Computed(columns, rel);
            wanted.stream().filter(rel.columns()::contains).forEach(computed::column);
            Function<Expr, Ref> key =
                    expr -> computed.column(rewrite.apply(expr).canonical());
            List<Ref> partition = window.partition().stream().map(key).toList();
            List<Rel.Sort> order = IntStream.range(0, window.sortValues().size())
                    .mapToObj(place -> new Rel.Sort(
                            key.apply(window.sortValues().get(place)),
                            window.directions().get(place)))
                    .toList();
            List<Rel.Ranked> ranked = entry.getValue().entrySet().stream()
                    .map(rank -> new Rel.Ranked(rank.getValue(), rank.getKey()))
                    .toList();
            rel = new Rel.Top(computed.rel(), partition, order, Rel.Top.UNBOUNDED, ranked, groupSize);
        }
        return rel;
    }
}
