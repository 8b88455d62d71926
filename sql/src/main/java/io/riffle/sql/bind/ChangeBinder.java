package io.riffle.sql.bind;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.plan.Excerpt;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Decorrelator;
import io.riffle.sql.logical.Failures;
import io.riffle.sql.logical.Query;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNodeList;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.jspecify.annotations.Nullable;

/** Binds INSERT, UPDATE, DELETE and COPY FROM. */
public final class ChangeBinder {

    private static final Ordering FIRST_ROW =
            new Ordering(List.of(), new Node.TopK.Bounds(Node.TopK.Rank.ROW_NUMBER, 0, 1));

    /** A change, and the query that it describes. */
    public record Bound(Change change, Query query) {}

    private final Binding binding;
    private final Statement.Target target;
    private final Relation relation;
    private final Table table;
    private final Defaults defaults;

    private ChangeBinder(Binding binding, Statement.Target target) {
        this.binding = binding;
        this.target = target;
        this.relation = binding.relation(target.name());
        Table found = relation.table();
        if (found == null || found.envelope() != Table.Envelope.BATCHES) {
            String why = found == null ? "it is a view" : "Riffle never writes to its topic \"" + found.topic() + "\"";
            throw PlacedException.at(
                    target.name(), SqlState.WRONG_OBJECT_TYPE, "cannot change \"%s\": %s", relation.name(), why);
        }
        this.table = found;
        this.defaults = new Defaults(binding, table.fields(), relation.defaults());
        binding.stores().writes(relation);
    }

    public static Bound bind(Binding binding, Statement.Change change) {
        ChangeBinder binder = new ChangeBinder(binding, change.target());
        change.returning().forEach(binding::begin);
        if (change instanceof Statement.Insert insert) {
            return binder.insert(insert);
        }
        return change instanceof Statement.Update update
                ? binder.existing(update, update.set(), update.from(), update.where())
                : binder.existing(
                        change, null, ((Statement.Delete) change).using(), ((Statement.Delete) change).where());
    }

    /** A COPY as an INSERT whose query only shows the names and types of the given values. */
    public static Bound bind(Binding binding, Statement.CopyIn copy) {
        ChangeBinder binder = new ChangeBinder(binding, new Statement.Target(copy.table(), null));
        List<Integer> targets = binder.targets(copy.columns());
        List<Field> fields = targets.stream().map(binder.table.fields()::get).toList();
        List<Ref> columns = fields.stream()
                .map(field -> binding.columns().fresh(field.type()))
                .toList();
        return new Bound(
                new Change(Change.Verb.INSERT, binder.relation, binder.completed(targets), null, Excerpt.of(List.of())),
                new Query(
                        new Rel.Rows(columns, List.of()),
                        fields.stream().map(Field::name).toList(),
                        columns,
                        List.of()));
    }

    private List<Integer> targets(@Nullable SqlNodeList listed) {
        return listed == null
                ? IntStream.range(0, table.fields().size()).boxed().toList()
                : TableBinder.places(listed, table.fields());
    }

    /** The table's columns, from the values of some. */
    private List<Expr> completed(List<Integer> given) {
        return IntStream.range(0, table.fields().size())
                .mapToObj(column -> given.contains(column)
                        ? new Ref(
                                given.indexOf(column),
                                table.fields().get(column).type())
                        : defaults.of(column))
                .toList();
    }

    private Bound insert(Statement.Insert insert) {
        List<Integer> targets = targets(insert.columns());
        SqlNode source = insert.source();
        Rel rel;
        if (source == null) {
            rel = project(Rel.Rows.UNIT, numbered(0, List.of()));
        } else if (source.getKind() == SqlKind.VALUES) {
            rel = values(insert, source, targets);
        } else {
            Query query = QueryBinder.bind(binding, source);
            List<SqlNode> nodes = Collections.nCopies(query.shown().size(), source);
            checkWidth(insert, nodes, targets);
            rel = project(query.rel(), numbered(0, assigned(targets, QueryBinder.outputs(binding, query), nodes)));
        }
        Statement.OnConflict conflict = insert.onConflict();
        return bound(
                new Change(
                        Change.Verb.INSERT,
                        relation,
                        completed(targets.subList(0, rel.columns().size() - 1)),
                        conflict == null ? null : conflict(conflict),
                        ExcerptBinder.bind(binding, rowNames(alias(), 0), insert.returning(), null, "RETURNING")),
                rel);
    }

    private Rel values(Statement.Insert insert, SqlNode source, List<Integer> targets) {
        binding.begin(source);
        List<ExprBinder> binders = new ArrayList<>();
        List<List<Expr>> rows = new ArrayList<>();
        int width = Syntax.operands(Syntax.operands(source).get(0)).size();
        for (SqlNode row : Syntax.operands(source)) {
            ExprBinder binder = new ExprBinder(binding, Scope.EMPTY, "VALUES").allowingChance();
            List<SqlNode> nodes = Syntax.operands(row);
            if (nodes.size() != width) {
                throw PlacedException.at(
                        nodes.get(0), SqlState.SYNTAX_ERROR, "VALUES lists must all be the same length");
            }
            checkWidth(insert, nodes, targets);
            binders.add(binder);
            rows.add(numbered(rows.size(), assigned(targets, valuesOf(nodes, targets, binder::bind), nodes)));
        }
        return QueryBinder.rows(binding, rows, binders);
    }

    private static void checkWidth(Statement.Insert insert, List<SqlNode> values, List<Integer> targets) {
        if (values.size() > targets.size() || (insert.columns() != null && values.size() < targets.size())) {
            throw PlacedException.at(
                    values.get(0),
                    SqlState.SYNTAX_ERROR,
                    "INSERT has %s expressions for %s target columns",
                    values.size(),
                    targets.size());
        }
    }

    private static List<Expr> numbered(long number, List<Expr> values) {
        return Columns.concat(List.of(Expr.Literal.of(number, Type.INTEGER)), values);
    }

    private Change.Conflict conflict(Statement.OnConflict clause) {
        SqlNodeList key = clause.key();
        SqlIdentifier constraint = clause.constraint();
        Statement.Assignments update = clause.update();
        if (update != null && key == null && constraint == null) {
            throw new PlacedException(
                    SqlState.SYNTAX_ERROR.error("ON CONFLICT DO UPDATE needs the columns of the primary key"),
                    clause.pos());
        }
        String own = target.name().names.get(target.name().names.size() - 1);
        if ((key != null && !Set.copyOf(TableBinder.places(key, table.fields())).equals(Set.copyOf(table.key())))
                || (constraint != null
                        && (table.key().isEmpty() || !constraint.getSimple().equals(own + "_pkey")))) {
            throw new PlacedException(
                    SqlState.INVALID_COLUMN_REFERENCE.error(
                            "ON CONFLICT must name the primary key of \"%s\"", table.name()),
                    clause.pos());
        }
        if (update == null) {
            return new Change.Conflict(List.of(), Expr.FALSE);
        }
        List<Scope.Name> standing = rowNames(alias(), 0);
        Scope both = Scope.EMPTY.inner(Columns.concat(standing, rowNames("excluded", standing.size())));
        ExprBinder binder = new ExprBinder(binding, both, "ON CONFLICT");
        SqlNode where = clause.where();
        return new Change.Conflict(
                updated(columns(standing), update, binder::withoutSubqueries),
                where == null
                        ? Expr.TRUE
                        : PlacedException.placing(
                                where, () -> Coercions.condition(binder.withoutSubqueries(where), "WHERE")));
    }

    private String alias() {
        SqlIdentifier name = Objects.requireNonNullElse(target.alias(), target.name());
        return name.names.get(name.names.size() - 1);
    }

    private List<Scope.Name> rowNames(String alias, int first) {
        return ExcerptBinder.names(alias, table.fields(), first);
    }

    /** An UPDATE, or with nothing to set a DELETE. A row that matches several of other relations changes once. */
    private Bound existing(
            Statement.Change change,
            Statement.@Nullable Assignments set,
            @Nullable SqlNode others,
            @Nullable SqlNode where) {
        Stream.of(others, where).filter(Objects::nonNull).forEach(binding::begin);
        SqlIdentifier name = target.name();
        FromBinder.Bound own = FromBinder.bind(
                binding,
                target.alias() == null
                        ? name
                        : SqlStdOperatorTable.AS.createCall(name.getParserPosition(), name, target.alias()),
                Scope.EMPTY);
        FromBinder.Bound joined = FromBinder.bind(binding, others, Scope.EMPTY);
        Scope scope = Scope.EMPTY.inner(Columns.concat(own.names(), joined.names()));
        Rel searched = others == null ? own.rel() : joined.rel();
        Rel rows = where == null ? searched : Subqueries.where(binding, scope, searched, where, "WHERE");
        if (others != null) {
            rows = withFirstMatch(own.rel(), rows);
        }
        List<Expr> before = columns(own.names());
        List<Expr> after = List.of();
        if (set != null) {
            set.values().forEach(binding::begin);
            ExprBinder binder = new ExprBinder(binding, scope, "UPDATE");
            after = updated(before, set, binder::bind);
            rows = binder.subqueries().join(rows, UnaryOperator.identity());
        }
        List<Scope.Name> returnable = new ArrayList<>(rowNames(alias(), 0));
        List<Scope.Name> more = change.returning().isEmpty() ? List.of() : joined.names();
        more.forEach(each -> returnable.add(new Scope.Name(
                each.table(),
                each.name(),
                new Ref(returnable.size(), each.column().type()),
                each.needsTable(),
                List.of())));
        return bound(
                new Change(
                        set == null ? Change.Verb.DELETE : Change.Verb.UPDATE,
                        relation,
                        List.of(),
                        null,
                        ExcerptBinder.bind(binding, returnable, change.returning(), null, "RETURNING")),
                project(rows, Columns.concat(Columns.concat(before, after), columns(more))));
    }

    /** What is asked of the table alone narrows it before the join. */
    private Rel withFirstMatch(Rel own, Rel matches) {
        List<Expr> conditions =
                matches instanceof Rel.Filter filter ? filter.condition().conjuncts() : List.of();
        Map<Boolean, List<Expr>> ofOwn = conditions.stream()
                .collect(Collectors.partitioningBy(each ->
                        own.columns().containsAll(Columns.used(List.of(each))) && !Failures.isPossibleIn(each)));
        Rel narrowed = own.where(requireNonNull(ofOwn.get(true)));
        Rel rest =
                matches instanceof Rel.Filter filter ? filter.input().where(requireNonNull(ofOwn.get(false))) : matches;
        Rel first = FIRST_ROW
                .limit(new Query(rest, List.of(), List.of(), List.of()), 0)
                .rel();
        return Decorrelator.join(binding.columns(), Rel.JoinKind.INNER, narrowed, narrowed, first, Expr.TRUE);
    }

    private List<Expr> updated(List<Expr> row, Statement.Assignments set, Function<SqlNode, Expr> bind) {
        List<Integer> targets = TableBinder.places(set.columns(), table.fields());
        List<Expr> values = assigned(targets, valuesOf(set.values(), targets, bind), set.values());
        List<Expr> result = new ArrayList<>(row);
        IntStream.range(0, targets.size()).forEach(place -> result.set(targets.get(place), values.get(place)));
        return result;
    }

    private List<Expr> valuesOf(List<SqlNode> nodes, List<Integer> targets, Function<SqlNode, Expr> bind) {
        return IntStream.range(0, nodes.size())
                .mapToObj(place -> nodes.get(place).getKind() == SqlKind.DEFAULT
                        ? defaults.of(targets.get(place))
                        : bind.apply(nodes.get(place)))
                .toList();
    }

    /** Values as their columns store them. */
    private List<Expr> assigned(List<Integer> targets, List<Expr> values, List<SqlNode> nodes) {
        return IntStream.range(0, values.size())
                .mapToObj(place -> PlacedException.placing(
                        nodes.get(place),
                        () -> Coercions.assign(values.get(place), table.fields().get(targets.get(place)))))
                .toList();
    }

    private static List<Expr> columns(List<Scope.Name> names) {
        return names.stream().<Expr>map(Scope.Name::column).toList();
    }

    private Rel project(Rel input, List<Expr> values) {
        return new Rel.Project(input, binding.columns().fresh(values), values);
    }

    private static Bound bound(Change change, Rel rel) {
        return new Bound(
                change, new Query(rel, Collections.nCopies(rel.columns().size(), ""), rel.columns(), List.of()));
    }
}
