package io.riffle.sql.bind;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.expr.Forms;
import io.riffle.core.type.Type;
import io.riffle.sql.bind.FromBinder.Bound;
import io.riffle.sql.logical.AsOfCondition;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Decorrelator;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.logical.Rel.JoinKind;
import io.riffle.sql.logical.Sequence;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.calcite.sql.JoinType;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlJoin;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNodeList;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;

/** Joins two items of a FROM clause. */
record JoinBinder(Binding binding, Scope outer) {
    /** The items on either side of a comma. */
    Bound product(Bound written, Bound right, SqlNode node) {
        Bound left = before(written, right);
        return new Bound(
                join(JoinKind.INNER, left.rel(), right.rel(), Expr.TRUE, node),
                names(left, right, node),
                left.sequence().pairedWith(right.sequence()));
    }

    /** The left side, in an order that keeps together the rows that an ordered right side gives for each of its own. */
    private Bound before(Bound left, Bound right) {
        List<Ref> read = right.sequence().sorts().isEmpty() ? List.of() : Columns.free(right.rel());
        if (Collections.disjoint(read, left.rel().columns())) {
            return left;
        }
        Sequenced rows = new Sequenced(left.rel(), left.sequence()).keepingTogether(read, binding.columns());
        return new Bound(rows.rel(), left.names(), rows.sequence());
    }

    private static List<Scope.Name> names(Bound left, Bound right, SqlNode node) {
        Set<String> tables = left.names().stream().map(Scope.Name::table).collect(Collectors.toSet());
        for (Scope.Name name : right.names()) {
            if (!name.table().isEmpty() && tables.contains(name.table())) {
                throw PlacedException.at(
                        node, SqlState.DUPLICATE_ALIAS, "table name \"%s\" specified more than once", name.table());
            }
        }
        return Columns.concat(left.names(), right.names());
    }

    /** An item of FROM as it is without FOR SYSTEM_TIME. */
    static SqlNode withoutSystemTime(SqlNode item) {
        if (item.getKind() != SqlKind.AS) {
            return Syntax.formName(item).equals(Syntax.CURRENT)
                    ? Syntax.operands(item).get(0)
                    : item;
        }
        List<SqlNode> operands = new ArrayList<>(Syntax.operands(item));
        SqlNode named = operands.set(0, withoutSystemTime(operands.get(0)));
        return named == operands.get(0) ? item : SqlStdOperatorTable.AS.createCall(item.getParserPosition(), operands);
    }

    static boolean padsRight(SqlJoin join) {
        return join.getJoinType().generatesNullsOnRight() || join.getJoinType() == JoinType.LEFT_ASOF;
    }

    private static boolean isAsOf(SqlJoin join) {
        return join.getJoinType() == JoinType.ASOF || join.getJoinType() == JoinType.LEFT_ASOF;
    }

    /** How a join picks its matches, unless it takes all. */
    private static Optional<Rel.Match.Kind> matchOf(SqlJoin join) {
        if (withoutSystemTime(join.getRight()) == join.getRight()) {
            return isAsOf(join) ? Optional.of(Rel.Match.Kind.AS_OF) : Optional.empty();
        }
        if (join.getJoinType() != JoinType.INNER && join.getJoinType() != JoinType.LEFT) {
            throw PlacedException.at(
                    join, SqlState.SYNTAX_ERROR, "FOR SYSTEM_TIME is for the right side of a JOIN or LEFT JOIN");
        }
        return Optional.of(Rel.Match.Kind.CURRENT);
    }

    private static Rel match(Rel.Match.Kind kind, SqlJoin join, Rel left, Rel right, Expr condition) {
        Rel.Match match = new Rel.Match(kind, padsRight(join), left, right, condition);
        if (!Columns.free(match).isEmpty()) {
            throw PlacedException.unsupported(
                    join, "this join in a subquery that reads its outer query, or with LATERAL,");
        }
        if (kind == Rel.Match.Kind.AS_OF) {
            PlacedException.placing(join, () -> AsOfCondition.of(match));
        }
        return match;
    }

    Bound bind(SqlJoin join, Bound written, Bound right) {
        Bound left = before(written, right);
        Sequence sequence = left.sequence().pairedWith(right.sequence());
        List<Scope.Name> names = names(left, right, join.getRight());
        SqlNode condition = join.getCondition();
        if (join.isNatural() || condition instanceof SqlNodeList) {
            return using(join, left, right);
        }
        if ((condition == null) != (join.getJoinType() == JoinType.CROSS)) {
            throw PlacedException.at(join, SqlState.SYNTAX_ERROR, "every JOIN but CROSS JOIN needs ON or USING");
        }
        Scope scope = outer.inner(names);
        Optional<Rel.Match.Kind> match = matchOf(join);
        if (match.isPresent()) {
            ExprBinder binder = new ExprBinder(binding, scope, "JOIN/ON");
            Expr on = binder.condition(requireNonNull(condition), "JOIN/ON");
            if (!binder.subqueries()
                    .join(Rel.Rows.UNIT, UnaryOperator.identity())
                    .equals(Rel.Rows.UNIT)) {
                throw PlacedException.unsupported(condition, "a subquery in the condition of this join");
            }
            return new Bound(match(match.get(), join, left.rel(), right.rel(), on), names, sequence);
        }
        if (condition == null || join.getJoinType() == JoinType.INNER) {
            Rel pairs = join(JoinKind.INNER, left.rel(), right.rel(), Expr.TRUE, join);
            return new Bound(
                    condition == null ? pairs : Subqueries.where(binding, scope, pairs, condition, "JOIN/ON"),
                    names,
                    sequence);
        }
        ExprBinder binder = new ExprBinder(binding, scope, "JOIN/ON");
        Expr on = binder.condition(condition, "JOIN/ON");
        Set<Integer> read = Columns.ids(Columns.used(binder.subqueries().reads()));
        boolean readsRight = !Collections.disjoint(read, Columns.ids(right.rel().columns()));
        if (readsRight && !Collections.disjoint(read, Columns.ids(left.rel().columns()))) {
            return new Bound(onSubqueryOfPairs(join, left.rel(), right.rel(), scope, condition), names, sequence);
        }
        Rel first = readsRight ? left.rel() : binder.subqueries().join(left.rel(), UnaryOperator.identity());
        Rel second = readsRight ? binder.subqueries().join(right.rel(), UnaryOperator.identity()) : right.rel();
        return new Bound(join(join, first, second, on), names, sequence);
    }

    /** A subquery that reads both sides has a value only for a pair, so one side is filtered for each row of the other. */
    private Rel onSubqueryOfPairs(SqlJoin join, Rel left, Rel right, Scope scope, SqlNode condition) {
        if (join.getJoinType() != JoinType.LEFT) {
            refuseLateral(left, right, join);
        }
        UnaryOperator<Rel> matching = side -> Subqueries.where(binding, scope, side, condition, "JOIN/ON");
        if (join.getJoinType() == JoinType.RIGHT) {
            return join(JoinKind.LEFT, right, matching.apply(left), Expr.TRUE, join);
        }
        List<Ref> columns = Columns.concat(left.columns(), right.columns());
        Rel pairs = join(JoinKind.LEFT, left, matching.apply(right), Expr.TRUE, join)
                .keep(columns);
        if (join.getJoinType() == JoinType.LEFT) {
            return pairs;
        }
        Rel unmatched = join(JoinKind.ANTI, right, matching.apply(left), Expr.TRUE, join)
                .extend(
                        left.columns(),
                        left.columns().stream()
                                .map(column -> new Expr.Literal(null, column.type()))
                                .toList());
        return new Rel.Union(columns, List.of(pairs, unmatched.keep(columns)));
    }

    /** Each pair of USING columns becomes one, which comes first. */
    private Bound using(SqlJoin join, Bound left, Bound right) {
        List<SqlNode> shared = join.getCondition() instanceof SqlNodeList list
                ? list
                : left.names().stream()
                        .filter(name -> !name.needsTable()
                                && right.names().stream()
                                        .anyMatch(other -> !other.needsTable()
                                                && other.name().equals(name.name())))
                        .<SqlNode>map(name -> new SqlIdentifier(name.name(), join.getParserPosition()))
                        .toList();
        List<Expr> equalities = new ArrayList<>();
        List<Expr> merged = new ArrayList<>();
        List<String> mergedNames =
                shared.stream().map(node -> ((SqlIdentifier) node).getSimple()).toList();
        for (SqlNode node : shared) {
            List<Expr> pair = Stream.of(left, right)
                    .<Expr>map(side -> Scope.EMPTY
                            .inner(side.names())
                            .findHere((SqlIdentifier) node)
                            .orElseThrow(() -> PlacedException.at(
                                    node,
                                    SqlState.UNDEFINED_COLUMN,
                                    "column \"%s\" of USING is not on both sides",
                                    node)))
                    .toList();
            List<Expr> unified = PlacedException.placing(node, () -> Coercions.unify(pair, "JOIN/USING"));
            boolean isTime = isAsOf(join) && equalities.size() == shared.size() - 1;
            equalities.add(Coercions.compare(isTime ? ">=" : Forms.EQUALS, pair.get(0), pair.get(1)));
            merged.add(
                    join.getJoinType() == JoinType.FULL
                            ? new Expr.Call(
                                    Forms.COALESCE, unified, unified.get(0).type())
                            : unified.get(showsRight(join, pair, unified.get(0).type()) ? 1 : 0));
        }
        Rel joined = matchOf(join)
                .map(kind -> match(kind, join, left.rel(), right.rel(), Expr.and(equalities)))
                .orElseGet(() -> join(join, left.rel(), right.rel(), Expr.and(equalities)));
        Computed computed = new Computed(binding.columns(), joined);
        joined.columns().forEach(computed::column);
        List<Scope.Name> names = new ArrayList<>();
        merged.forEach(value ->
                names.add(new Scope.Name("", mergedNames.get(names.size()), computed.column(value), false, List.of())));
        for (Scope.Name name : Columns.concat(left.names(), right.names())) {
            names.add(new Scope.Name(
                    name.table(),
                    name.name(),
                    name.column(),
                    name.needsTable() || mergedNames.contains(name.name()),
                    name.tableKey()));
        }
        return new Bound(computed.rel(), names, left.sequence().pairedWith(right.sequence()));
    }

    /**
     * Which of two equal values a column of USING shows, which matters for 1.5 and 1.50. An inner join takes the left
     * one, unless only that needs a cast to their common type.
     */
    private static boolean showsRight(SqlJoin join, List<Expr> pair, Type common) {
        Predicate<Expr> needsCast =
                side -> side.type().kind() != common.kind() || side.type().precision() != common.precision();
        return join.getJoinType() == JoinType.RIGHT
                || (join.getJoinType() == JoinType.INNER
                        && common.hasEqualForms()
                        && needsCast.test(pair.get(0))
                        && !needsCast.test(pair.get(1)));
    }

    private Rel join(SqlJoin join, Rel left, Rel right, Expr condition) {
        return switch (join.getJoinType()) {
            case INNER -> join(JoinKind.INNER, left, right, condition, join);
            case LEFT -> join(JoinKind.LEFT, left, right, condition, join);
            case FULL -> join(JoinKind.FULL, left, right, condition, join);
            case RIGHT -> {
                refuseLateral(left, right, join);
                yield new Rel.Join(JoinKind.LEFT, right, left, condition);
            }
            default -> throw PlacedException.unsupported(join, join.getJoinType() + " JOIN");
        };
    }

    private Rel join(JoinKind kind, Rel left, Rel right, Expr condition, SqlNode node) {
        if (kind == JoinKind.FULL) {
            refuseLateral(left, right, node);
        }
        return Decorrelator.join(binding.columns(), kind, left, left, right, condition);
    }

    private static void refuseLateral(Rel left, Rel right, SqlNode node) {
        if (!Collections.disjoint(Columns.ids(Columns.free(right)), Columns.ids(left.columns()))) {
            throw PlacedException.at(
                    node, SqlState.INVALID_COLUMN_REFERENCE, "the join must be INNER or LEFT for a LATERAL reference");
        }
    }
}
