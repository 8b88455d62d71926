package io.riffle.sql.bind;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Query;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.logical.Sequence;
import io.riffle.sql.parse.Script;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Stored;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import io.riffle.sql.system.SystemRelations;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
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
    /** A relation, the names of its columns, and the order of its rows. */
    record Bound(Rel rel, List<Scope.Name> names, Sequence sequence) {}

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
            return new Bound(Rel.Rows.UNIT, List.of(), Sequence.keyedBy(List.of()));
        }
        FromBinder binder = new FromBinder(binding, outer);
        Bound all = null;
        for (SqlNode item : commaItems(from)) {
            Bound next = binder.item(item, all == null ? List.of() : all.names());
            all = all == null ? next : new JoinBinder(binding, outer).product(all, next, item);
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
            Bound left = item(join.getLeft(), before);
            Bound right = item(JoinBinder.withoutSystemTime(join.getRight()), Columns.concat(before, left.names()));
            return new JoinBinder(binding, outer)
                    .bind(
                            join,
                            join.getJoinType().generatesNullsOnLeft() ? WholeRows.marked(left, binding) : left,
                            JoinBinder.padsRight(join) ? WholeRows.marked(right, binding) : right);
        }
        if (node instanceof SqlIdentifier name) {
            return named(name);
        }
        if (Syntax.formName(node).equals(Syntax.CURRENT)) {
            throw PlacedException.at(
                    node, SqlState.SYNTAX_ERROR, "FOR SYSTEM_TIME is for the right side of a JOIN or LEFT JOIN");
        }
        if (node.getKind() == SqlKind.AS) {
            List<SqlNode> operands = Syntax.operands(node);
            String alias = ((SqlIdentifier) operands.get(1)).getSimple();
            SqlNode named = operands.get(0);
            return aliased(
                    TableFunctions.isCall(named) ? call(named, before, Optional.of(alias)) : item(named, before),
                    alias,
                    operands.subList(2, operands.size()));
        }
        if (TableFunctions.isCall(node)) {
            return call(node, before, Optional.empty());
        }
        boolean lateral = node.getKind() == SqlKind.LATERAL;
        SqlNode query = lateral ? Syntax.operands(node).get(0) : node;
        if (TableFunctions.isCall(query)) {
            return item(query, before);
        }
        if (!query.isA(SqlKind.QUERY)) {
            throw PlacedException.unsupported(node, query.getKind() + " in FROM");
        }
        return of(QueryBinder.bind(binding, query, lateral ? outer.inner(before) : outer), "", List.of());
    }

    private Bound call(SqlNode node, List<Scope.Name> before, Optional<String> alias) {
        SqlNode call = Syntax.operands(node).get(0);
        String name = Syntax.functionName(call);
        if (SystemRelations.find("pg_catalog." + name + "()").isPresent()
                && Syntax.operands(call).isEmpty()) {
            return of(SystemBinder.rows(binding, "pg_catalog." + name + "()"), name, List.of());
        }
        return new TableFunctions(binding, outer.inner(before)).bind(node, alias, table -> item(table, List.of()));
    }

    private Bound named(SqlIdentifier identifier) {
        String name = Syntax.objectName(identifier);
        Optional<Scope.Definition> definition = identifier.isSimple() ? outer.definition(name) : Optional.empty();
        if (definition.isPresent()) {
            SqlWithItem item = definition.get().item();
            Supplier<Query> rows = definition.get().rows();
            Bound query = of(
                    rows == null
                            ? QueryBinder.bind(
                                    binding, item.query, definition.get().scope())
                            : rows.get(),
                    name,
                    List.of());
            return aliased(query, name, Objects.requireNonNullElse(item.columnList, SqlNodeList.EMPTY));
        }
        String alias = identifier.names.get(identifier.names.size() - 1);
        String system = identifier.isSimple() ? "pg_catalog." + name : name;
        if (binding.schema().find(name).isEmpty()
                && SystemRelations.find(system).isPresent()) {
            return of(PlacedException.placing(identifier, () -> SystemBinder.rows(binding, system)), alias, List.of());
        }
        Bound all = relation(binding.relation(identifier), identifier, alias);
        Expr allowed = binding.schema()
                .caller()
                .access()
                .condition(
                        name,
                        column -> all.names().stream()
                                .filter(each -> each.name().equals(column))
                                .map(Scope.Name::column)
                                .findFirst());
        return new Bound(all.rel().where(allowed.conjuncts()), binding.visible(name, all.names()), all.sequence());
    }

    private Bound relation(Relation relation, SqlIdentifier identifier, String name) {
        Table table = relation.table();
        List<Integer> key = table == null ? List.of() : table.key();
        Plan plan = relation.plan();
        Optional<Stored> stored = binding.stores().open(relation);
        if (stored.isPresent()) {
            return of(imported(stored.get()), name, key);
        }
        if (table == null) {
            Query query = binding.asDefined(
                    relation,
                    () -> QueryBinder.bindView(binding, (Statement.CreateView)
                            new Script(relation.sql()).parse().get(0).statement()));
            return of(plan == null ? query : query.materialized(), name, key);
        }
        Rel.Scan scan = scan(PlacedException.placing(identifier, () -> binding.current(table)), binding.columns());
        return of(
                new Query(scan, table.fields().stream().map(Field::name).toList(), scan.columns(), List.of()),
                name,
                key);
    }

    private Query imported(Stored stored) {
        Rel.Scan scan = scan(stored.table(), binding.columns());
        Node.View view = stored.view();
        Function<Integer, Ref> columnAt =
                place -> scan.columns().get(stored.places().indexOf(place));
        List<Rel.Sort> order = IntStream.range(0, view.order().size())
                .mapToObj(place ->
                        new Rel.Sort(columnAt.apply(place), view.order().get(place)))
                .toList();
        List<Integer> key = stored.keyLabels().stream().map(view::placeOf).toList();
        Sequence sequence = view.keyIsUnique() && stored.places().containsAll(key)
                ? Sequence.keyedBy(key.stream().map(columnAt).toList())
                : Sequence.NONE;
        return new Query(
                scan,
                view.fields().stream().map(Field::name).toList(),
                view.shown().stream().map(columnAt).toList(),
                order,
                sequence.sortedBy(order));
    }

    private Bound of(Query query, String table, List<Integer> key) {
        query.shown().forEach(binding.untyped()::remove);
        // A column that is shown twice is two columns from here on, of which a grouping set may hold just one.
        Rel rel = query.needed();
        List<Ref> shown = new ArrayList<>();
        for (Ref column : query.shown()) {
            Ref own = shown.contains(column) ? binding.columns().fresh(column.type()) : column;
            rel = own.equals(column) ? rel : rel.extend(List.of(own), List.of(column));
            shown.add(own);
        }
        List<Ref> tableKey = key.stream().map(query.shown()::get).toList();
        List<Scope.Name> names = IntStream.range(0, query.names().size())
                .mapToObj(place -> new Scope.Name(table, query.names().get(place), shown.get(place), false, tableKey))
                .toList();
        return new Bound(rel, names, key.isEmpty() ? query.sequence() : Sequence.keyedBy(tableKey));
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
                bound.sequence());
    }
}
