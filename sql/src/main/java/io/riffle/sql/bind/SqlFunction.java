package io.riffle.sql.bind;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Casts;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.expr.Forms;
import io.riffle.core.plan.Node;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Query;
import io.riffle.sql.parse.Script;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlSelect;

/**
 * A function that CREATE FUNCTION has defined. No plan calls one: its body takes the place of each call. A body that is
 * just an expression becomes that, and any other a subquery.
 */
record SqlFunction(Statement.CreateFunction written) {
    /** A body that reads a parameter twice doubles its argument, so calls within calls can grow without measure. */
    private static final int MAX_TERMS = 10_000;

    private static final Ordering FIRST_ROW =
            new Ordering(List.of(), new Node.TopK.Bounds(Node.TopK.Rank.ROW_NUMBER, 0, 1));

    static SqlFunction of(Relation function) {
        return new SqlFunction((Statement.CreateFunction)
                new Script(function.sql()).parse().get(0).statement());
    }

    String name() {
        return Syntax.objectName(written.name());
    }

    List<Kind> kinds() {
        return FunctionBinder.kinds(written.parameters());
    }

    List<Arguments.Parameter> parameters(Binding binding) {
        return written.parameters().stream()
                .map(parameter -> new Arguments.Parameter(
                        parameter.name() == null ? "" : parameter.name().getSimple(),
                        Optional.ofNullable(parameter.fallback())
                                .map(node -> as(
                                        new ExprBinder(binding, Scope.EMPTY, "DEFAULT").withoutSubqueries(node),
                                        parameter.type()))))
                .toList();
    }

    /** Throws if it could not be called. */
    void check(Binding binding) {
        parameters(binding);
        List<Expr> arguments = kinds().stream()
                .<Expr>map(kind -> binding.columns().fresh(Type.of(kind)))
                .toList();
        PlacedException.placing(
                written.body(),
                () -> inBody(() -> written.givesRows()
                        ? rows(binding, arguments)
                        : value(new ExprBinder(binding, Scope.EMPTY, "a function"), arguments)));
    }

    /** A failure within the body has no place in the statement that is being compiled. */
    <T> T inBody(Supplier<T> work) {
        try {
            return work.get();
        } catch (PlacedException e) {
            throw e.error().within("in function " + name());
        } catch (SqlException e) {
            throw e.state().error("in function %s: %s", name(), e.detail());
        }
    }

    Expr value(ExprBinder caller, List<Expr> arguments) {
        Binding binding = caller.binding();
        Expr applies = applies(arguments);
        Expr value = caller.subqueries()
                .onlyIf(
                        applies,
                        () -> expression()
                                .map(node -> as(
                                        caller.within(scope(arguments)).bind(node),
                                        written.results().get(0).type()))
                                .orElseGet(() -> caller.subqueries().valueOf(name(), arguments, given -> {
                                    Query query = query(binding, given);
                                    return Columns.isSingleRow(query.rel()) ? query : FIRST_ROW.limit(query, 0);
                                })));
        if (terms(value, MAX_TERMS) > MAX_TERMS) {
            throw SqlState.STATEMENT_TOO_COMPLEX.error("its call comes to more than %s terms", MAX_TERMS);
        }
        return applies.equals(Expr.TRUE)
                ? value
                : Coercions.fold(
                        Forms.CASE, List.of(applies, value, new Expr.Literal(null, value.type())), value.type());
    }

    /** The arguments may read the items of FROM before the call. */
    Query rows(Binding binding, List<Expr> arguments) {

        if (!written.givesRows()) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error("a function in FROM that gives one value is not supported");
        }
        Query query = query(binding, arguments);
        return query.on(query.rel().where(applies(arguments).conjuncts()));
    }

    /** A STRICT function is not called on nulls. */
    private Expr applies(List<Expr> arguments) {
        return !written.strict()
                ? Expr.TRUE
                : Expr.and(arguments.stream()
                        .map(Conditions::isNull)
                        .map(Conditions::not)
                        .filter(test -> !test.equals(Expr.TRUE))
                        .toList());
    }

    /** It stops counting soon after a most. */
    private static int terms(Expr expr, int most) {
        int count = 1;
        for (Expr argument : expr instanceof Expr.Call call ? call.arguments() : List.<Expr>of()) {
            count += count > most ? 0 : terms(argument, most - count);
        }
        return count;
    }

    private Scope scope(List<Expr> arguments) {
        Map<String, Expr> named = new HashMap<>();
        for (int place = 0; place < arguments.size(); place++) {
            SqlIdentifier parameter = written.parameters().get(place).name();
            named.put("$" + (place + 1), arguments.get(place));
            if (parameter != null) {
                named.put(parameter.getSimple(), arguments.get(place));
                named.put(name() + "." + parameter.getSimple(), arguments.get(place));
            }
        }
        return Scope.ofFunction(named);
    }

    private SqlNode body() {
        if (!Syntax.isLiteral(written.body(), "string")) {
            return written.body();
        }
        List<Script.Part> parts = new Script(Syntax.text(written.body())).parse();
        if (parts.size() != 1 || !(parts.get(0).statement() instanceof Statement.Query query)) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error("a body that is anything but one query is not supported");
        }
        return query.query();
    }

    /** The body, if it is one expression that needs nothing but the arguments. */
    private Optional<SqlNode> expression() {
        if (!(body() instanceof SqlSelect select) || select.getSelectList().size() != 1) {
            return Optional.empty();
        }
        SqlNode item = select.getSelectList().get(0);
        boolean hasClauses = Stream.of(
                        select.getFrom(), select.getWhere(), select.getGroup(), select.getHaving(), select.getQualify())
                .anyMatch(Objects::nonNull);
        boolean needsRows = Syntax.walk(item)
                .anyMatch(node -> node.isA(SqlKind.QUERY) || FunctionCalls.needsOrGivesRows(Syntax.functionName(node)));
        return hasClauses || needsRows
                ? Optional.empty()
                : Optional.of(
                        item.getKind() == SqlKind.AS ? Syntax.operands(item).get(0) : item);
    }

    /** The body with the names and types of the result. */
    private Query query(Binding binding, List<Expr> arguments) {
        SqlNode body = body();
        binding.begin(body);
        Query query = QueryBinder.bind(binding, body, scope(arguments));
        List<Statement.Parameter> results = written.results();
        if (query.shown().size() != results.size()) {
            throw SqlState.INVALID_FUNCTION_DEFINITION.error(
                    "its query has %s columns, and it returns %s", query.shown().size(), results.size());
        }
        List<Expr> outputs = QueryBinder.outputs(binding, query);
        List<Expr> values = IntStream.range(0, results.size())
                .mapToObj(place -> as(outputs.get(place), results.get(place).type()))
                .toList();
        List<Ref> shown = binding.columns().fresh(values);
        return new Query(
                query.rel().extend(shown, values),
                results.stream()
                        .map(result ->
                                result.name() == null ? name() : result.name().getSimple())
                        .toList(),
                shown,
                query.order(),
                query.sequence());
    }

    /** As in PostgreSQL, the modifiers of a parameter's or a result's type count for nothing. */
    private static Expr as(Expr value, SqlNode type) {
        Kind kind = Types.of(type).kind();
        if (!Casts.isAssignable(value.type().kind(), kind)) {
            throw SqlState.INVALID_FUNCTION_DEFINITION.error(
                    "a value of type %s stands where %s is declared", value.type(), kind.sqlName());
        }
        return Coercions.widen(value, kind);
    }
}
