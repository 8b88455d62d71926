package io.riffle.sql.bind;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.expr.Forms;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Decorrelator;
import io.riffle.sql.logical.Query;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.logical.Rel.JoinKind;
import io.riffle.sql.parse.Script;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.calcite.sql.JoinType;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlJoin;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNodeList;
import org.apache.calcite.sql.SqlWithItem;
import org.jspecify.annotations.Nullable;

/** Binds a FROM clause. */
public final class FromBinder {
    /** A relation, the names of its columns, and the order that a one-off query takes over from it. */
    record Bound(Rel rel, List<Scope.Name> names, List<Rel.Sort> order) {}

    private final Binding binding;
    private final Scope outer;

    private FromBinder(Binding binding, Scope outer) {
        this.binding = binding;
        this.outer = outer;
    }

    /** All columns of a table. */
    public static Rel.Scan scan(Table table, Columns columns) {
        return new Rel.Scan(
                table,
                table.fields().stream()
                        .map(field -> columns.fresh(field.type()))
                        .toList(),
                IntStream.range(0, table.fields().size()).boxed().toList());
    }

    static Bound bind(Binding binding, @Nullable SqlNode from, Scope outer) {
        if (from == null) {
            return new Bound(Rel.Rows.UNIT, List.of(), List.of());
        }
        FromBinder binder = new FromBinder(binding, outer);
        Bound all = null;
        for (SqlNode item : commaItems(from)) {
            Bound next = binder.item(item, all == null ? List.of() : all.names());
            all = all == null
                    ? next
                    : new Bound(
                            binder.join(JoinKind.INNER, all.rel(), next.rel(), Expr.TRUE, item),
                            names(all, next, item),
                            List.of());
        }
        return requireNonNull(all);
    }

    /** Calcite lets a comma bind as tightly as JOIN. In PostgreSQL it binds less. */
    private static List<SqlNode> commaItems(SqlNode from) {
        if (!(from instanceof SqlJoin join)) {
            return new ArrayList<>(List.of(from));
        }
        List<SqlNode> items = commaItems(join.getLeft());
        items.add(
                join.getJoinType() == JoinType.COMMA
                        ? join.getRight()
                        : new SqlJoin(
                                join.getParserPosition(),
                                items.remove(items.size() - 1),
                                join.isNaturalNode(),
                                join.getJoinTypeNode(),
                                join.getRight(),
                                join.getConditionTypeNode(),
                                join.getCondition()));
        return items;
    }

    /** Takes the names to its left, which it can read if it is LATERAL. */
    private Bound item(SqlNode node, List<Scope.Name> before) {
        if (node instanceof SqlJoin join) {
            return join(join, before);
        }
        if (node instanceof SqlIdentifier name) {
            return named(name);
        }
        if (node.getKind() == SqlKind.AS) {
            List<SqlNode> operands = Syntax.operands(node);
            return aliased(
                    item(operands.get(0), before),
                    ((SqlIdentifier) operands.get(1)).getSimple(),
                    operands.subList(2, operands.size()));
        }
        boolean lateral = node.getKind() == SqlKind.LATERAL;
        SqlNode query = lateral ? Syntax.operands(node).get(0) : node;
        if (!query.isA(SqlKind.QUERY)) {
            throw PlacedException.unsupported(
                    node, (query.getKind() == SqlKind.COLLECTION_TABLE ? "a function" : query.getKind()) + " in FROM");
        }
        return of(QueryBinder.bind(binding, query, lateral ? outer.inner(before) : outer), "", List.of());
    }

    private Bound named(SqlIdentifier identifier) {
        String name = Syntax.objectName(identifier);
        Optional<Scope.Definition> definition = identifier.isSimple() ? outer.definition(name) : Optional.empty();
        if (definition.isPresent()) {
            SqlWithItem item = definition.get().item();
            Bound query =
                    of(QueryBinder.bind(binding, item.query, definition.get().scope()), name, List.of());
            return aliased(query, name, Objects.requireNonNullElse(item.columnList, SqlNodeList.EMPTY));
        }
        Relation relation = binding.relation(identifier);
        Table table = relation.table();
        List<Integer> key = table == null ? List.of() : table.key();
        Plan plan = relation.plan();
        if (plan != null && !binding.isView()) {
            Rel.Scan scan = scan(relation.stored(), binding.columns());
            Node.View view = plan.view();
            List<Rel.Sort> order = IntStream.range(0, view.order().size())
                    .mapToObj(place ->
                            new Rel.Sort(scan.columns().get(place), view.order().get(place)))
                    .toList();
            return of(
                    new Query(
                            scan,
                            view.fields().stream().map(Field::name).toList(),
                            view.shown().stream().map(scan.columns()::get).toList(),
                            order),
                    name,
                    key);
        }
        if (table == null) {
            return of(
                    QueryBinder.bindView(binding, (Statement.CreateView)
                            new Script(relation.sql()).parse().get(0).statement()),
                    name,
                    key);
        }
        Rel.Scan scan = scan(PlacedException.placing(identifier, () -> binding.current(table)), binding.columns());
        return of(
                new Query(scan, table.fields().stream().map(Field::name).toList(), scan.columns(), List.of()),
                name,
                key);
    }

    private Bound of(Query query, String table, List<Integer> key) {
        query.shown().forEach(binding.untyped()::remove);
        List<Ref> tableKey = key.stream().map(query.shown()::get).toList();
        List<Scope.Name> names = IntStream.range(0, query.names().size())
                .mapToObj(place -> new Scope.Name(
                        table, query.names().get(place), query.shown().get(place), false, tableKey))
                .toList();
        return new Bound(query.needed(), names, binding.isView() ? List.of() : query.order());
    }

    private static Bound aliased(Bound bound, String alias, List<SqlNode> columnNames) {
        List<Scope.Name> visible =
                bound.names().stream().filter(name -> !name.needsTable()).toList();
        List<String> names =
                QueryBinder.renamed(visible.stream().map(Scope.Name::name).toList(), columnNames);
        return new Bound(
                bound.rel(),
                IntStream.range(0, visible.size())
                        .mapToObj(place -> new Scope.Name(
                                alias,
                                names.get(place),
                                visible.get(place).column(),
                                false,
                                visible.get(place).tableKey()))
                        .toList(),
                bound.order());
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

    private Bound join(SqlJoin join, List<Scope.Name> before) {
        Bound left = item(join.getLeft(), before);
        Bound right = item(join.getRight(), Columns.concat(before, left.names()));
        List<Scope.Name> names = names(left, right, join.getRight());
        SqlNode condition = join.getCondition();
        if (join.isNatural() || condition instanceof SqlNodeList) {
            return using(join, left, right);
        }
        if ((condition == null) != (join.getJoinType() == JoinType.CROSS)) {
            throw PlacedException.at(join, SqlState.SYNTAX_ERROR, "every JOIN but CROSS JOIN needs ON or USING");
        }
        Scope scope = outer.inner(names);
        if (condition == null || join.getJoinType() == JoinType.INNER) {
            Rel pairs = join(JoinKind.INNER, left.rel(), right.rel(), Expr.TRUE, join);
            return new Bound(
                    condition == null ? pairs : Subqueries.where(binding, scope, pairs, condition, "JOIN/ON"),
                    names,
                    List.of());
        }
        ExprBinder binder = new ExprBinder(binding, scope, "JOIN/ON");
        Expr on = binder.condition(condition, "JOIN/ON");
        Set<Integer> read = Columns.ids(Columns.used(binder.subqueries().reads()));
        boolean readsRight = !Collections.disjoint(read, Columns.ids(right.rel().columns()));
        if (readsRight && !Collections.disjoint(read, Columns.ids(left.rel().columns()))) {
            return new Bound(onSubqueryOfPairs(join, left.rel(), right.rel(), scope, condition), names, List.of());
        }
        Rel first = readsRight ? left.rel() : binder.subqueries().join(left.rel(), UnaryOperator.identity());
        Rel second = readsRight ? binder.subqueries().join(right.rel(), UnaryOperator.identity()) : right.rel();
        return new Bound(join(join, first, second, on), names, List.of());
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
            equalities.add(Coercions.compare(Forms.EQUALS, pair.get(0), pair.get(1)));
            merged.add(
                    join.getJoinType() == JoinType.FULL
                            ? new Expr.Call(
                                    Forms.COALESCE, unified, unified.get(0).type())
                            : unified.get(join.getJoinType() == JoinType.RIGHT ? 1 : 0));
        }
        Rel joined = join(join, left.rel(), right.rel(), Expr.and(equalities));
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
        return new Bound(computed.rel(), names, List.of());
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
