package io.riffle.sql.bind;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Definition;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.expr.Functions;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.TimeCondition;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlUnknownLiteral;

/** Binds the expressions of one clause. Subqueries, aggregates and windows are set aside, and columns stand for them. */
final class ExprBinder {
    private static final Pattern PARAMETER = Pattern.compile("\\$[0-9]+");

    /** Takes the calls that need more than the current row. */
    interface SetFunctions {
        Expr aggregate(SqlNode call);

        Expr window(SqlNode call);

        Expr expand(Expr.Call call);

        /** For a clause that can have none. */
        static SetFunctions forbiddenIn(String clause) {
            return rowsOnly(clause, call -> {
                throw Expansions.forbiddenIn(clause);
            });
        }

        /** For a clause that can have only functions that give rows. */
        static SetFunctions rowsOnly(String clause, Function<Expr.Call, Expr> expander) {
            return new SetFunctions() {
                @Override
                public Expr expand(Expr.Call call) {
                    return expander.apply(call);
                }

                @Override
                public Expr aggregate(SqlNode call) {
                    throw SqlState.GROUPING_ERROR.error("aggregate functions are not allowed in %s", clause);
                }

                @Override
                public Expr window(SqlNode call) {
                    throw SqlState.WINDOWING_ERROR.error("window functions are not allowed in %s", clause);
                }
            };
        }
    }

    private final Binding binding;
    private final Scope scope;
    private final SetFunctions setFunctions;
    private final Subqueries subqueries;
    private final Map<String, Expr> aliases = new HashMap<>();
    private boolean isInCondition;
    private boolean allowsChance;

    ExprBinder(Binding binding, Scope scope, SetFunctions setFunctions) {
        this(binding, scope, setFunctions, new Subqueries(binding, scope));
    }

    private ExprBinder(Binding binding, Scope scope, SetFunctions setFunctions, Subqueries subqueries) {
        this.binding = binding;
        this.scope = scope;
        this.setFunctions = setFunctions;
        this.subqueries = subqueries;
    }

    ExprBinder(Binding binding, Scope scope, String clause) {
        this(binding, scope, SetFunctions.forbiddenIn(clause));
    }

    /** For the body of a function that becomes a part of this clause. It may have no subquery of its own. */
    ExprBinder within(Scope body) {
        ExprBinder inner = new ExprBinder(binding, body, SetFunctions.forbiddenIn("a function"), subqueries);
        inner.isInCondition = isInCondition;
        return inner;
    }

    Binding binding() {
        return binding;
    }

    /** Lets it call functions that give another value each time. Its values must each be computed once, for one row. */
    ExprBinder allowingChance() {
        allowsChance = true;
        return this;
    }

    boolean allowsChance() {
        return allowsChance;
    }

    /** The column that stands for a call which gives rows. */
    Expr expand(Expr.Call call) {
        return setFunctions.expand(call);
    }

    WholeRows wholeRows() {
        return new WholeRows(this, scope);
    }

    Expr withoutSubqueries(SqlNode node) {
        Expr bound = bind(node);
        if (!subqueries.isEmpty()) {
            throw PlacedException.unsupported(node, "a subquery here");
        }
        return bound;
    }

    Subqueries subqueries() {
        return subqueries;
    }

    /** Lets a name that no column has stand for an expression. */
    void alias(String name, Expr expr) {
        aliases.put(name, expr);
    }

    /** In a view, only a condition may read the time. */
    Expr condition(SqlNode node, String construct) {
        boolean isOutermost = !isInCondition;
        isInCondition = true;
        Expr condition = PlacedException.placing(node, () -> Coercions.condition(bind(node), construct));
        isInCondition = !isOutermost;
        return !isOutermost
                ? condition
                : PlacedException.placing(node, () -> {
                    TimeCondition.check(condition);
                    if (subqueries.reads().stream().anyMatch(TimeCondition::readsTime)) {
                        throw TimeCondition.refuse("it cannot be the operand of IN, ANY or ALL");
                    }
                    return condition;
                });
    }

    Expr now() {
        if (binding.isView() && !isInCondition) {
            throw TimeCondition.refuse(
                    "it may only be compared with columns, in a condition such as WHERE, FILTER or WHEN");
        }
        return binding.now();
    }

    /** The values of a row, or the one value of anything else. */
    List<Expr> row(SqlNode node) {
        return wholeRows().values(node);
    }

    Expr bind(SqlNode node) {
        try {
            if (node instanceof SqlIdentifier identifier) {
                return name(identifier);
            }
            if (node instanceof SqlUnknownLiteral literal) {
                return literal.tag.equals("number")
                        ? Types.number(literal.getValue())
                        : new Expr.Literal(
                                literal.getValue(), literal.tag.equals("boolean") ? Type.BOOLEAN : Type.UNKNOWN);
            }
            if (node.isA(SqlKind.QUERY)) {
                return subqueries.scalar(node);
            }
            return Syntax.functionName(node).isEmpty() ? form(node) : function(node);
        } catch (SqlException e) {
            throw new PlacedException(e, node.getParserPosition());
        }
    }

    private List<Expr> all(List<SqlNode> nodes) {
        List<Expr> bound = new ArrayList<>();
        nodes.forEach(node -> bound.add(bind(node)));
        return bound;
    }

    private Expr name(SqlIdentifier identifier) {
        if (identifier.isStar()) {
            throw identifier.names.size() > 1
                    ? rowAsValue(identifier)
                    : Syntax.unexpected("*", identifier.getParserPosition());
        }
        String name = identifier.toString();
        if (PARAMETER.matcher(name).matches() && !identifier.isComponentQuoted(0)) {
            return scope.arguments().containsKey(name) ? scope.arguments().get(name) : binding.parameter(name);
        }
        Optional<Expr.Ref> column = scope.find(identifier);
        column.ifPresent(binding.namedColumns()::add);
        Optional<Expr> found = column.map(Expr.class::cast)
                .or(() -> Optional.ofNullable(
                        aliases.getOrDefault(name, scope.arguments().get(name))));
        return found.orElseGet(() -> switch (name) {
            case "current_timestamp" -> now();
            case "localtimestamp" -> Coercions.cast(now(), Type.of(Kind.TIMESTAMP));
            case "current_date" -> Coercions.cast(now(), Type.of(Kind.DATE));
            case "current_time", "localtime" -> throw PlacedException.unsupported(identifier, name);
            case "current_user", "current_role", "session_user", "user", "current_schema", "current_catalog" ->
                new SystemBinder(this).call(name, List.of()).orElseThrow();
            default ->
                throw scope.table(name).isEmpty()
                        ? SqlState.UNDEFINED_COLUMN.error(
                                "column \"%s\" does not exist%s", name, scope.hint(identifier))
                        : rowAsValue(identifier);
        });
    }

    /** Whether a name is that of a column, or of something else that stands for one value. */
    boolean isValue(SqlIdentifier name) {
        return scope.find(name).isPresent()
                || aliases.containsKey(name.toString())
                || scope.arguments().containsKey(name.toString());
    }

    private static PlacedException rowAsValue(SqlNode row) {
        return PlacedException.at(
                row,
                SqlState.FEATURE_NOT_SUPPORTED,
                "a row as a value is not supported here; to_jsonb makes a document of it");
    }

    private Expr form(SqlNode node) {
        String name = Syntax.formName(node);
        List<SqlNode> operands = name.isEmpty() ? List.of() : Syntax.operands(node);
        if (Forms.COMPARISONS.contains(name) || name.equals(Forms.SAME)) {
            List<Expr> left = row(operands.get(0));
            SqlNode right = operands.get(1);
            if (left.size() > 1 && right.isA(SqlKind.QUERY)) {
                throw PlacedException.unsupported(right, "comparing a row with a subquery without IN, ANY or ALL");
            }
            return Conditions.compareRows(name, left, row(right));
        }
        return switch (name) {
            case "null" -> new Expr.Literal(null, Type.UNKNOWN);
            case Forms.AND, Forms.OR, Forms.NOT ->
                Coercions.fold(
                        name,
                        operands.stream()
                                .map(operand -> condition(operand, name.toUpperCase(Locale.ROOT)))
                                .toList(),
                        Type.BOOLEAN);
            case Forms.IS_NULL ->
                Expr.and(row(operands.get(0)).stream().map(Conditions::isNull).toList());
            case "is not null" ->
                Expr.and(row(operands.get(0)).stream()
                        .map(Conditions::isNull)
                        .map(Conditions::not)
                        .toList());
            case "is unknown" -> Conditions.test(Forms.IS_NULL, condition(operands.get(0), "IS UNKNOWN"));
            case Forms.IS_TRUE -> Conditions.test(Forms.IS_TRUE, condition(operands.get(0), "IS TRUE"));
            case "is false" -> Conditions.test(Forms.IS_TRUE, Conditions.not(condition(operands.get(0), "IS FALSE")));
            case "between", "between symmetric" -> between(all(operands), name.endsWith("symmetric"));
            case "in" ->
                operands.size() == 2 && operands.get(1).isA(SqlKind.QUERY)
                        ? subqueries.any(row(operands.get(0)), Forms.EQUALS, operands.get(1))
                        : Conditions.in(
                                row(operands.get(0)),
                                operands.stream().skip(1).map(this::row).toList());
            case "any" -> any(operands.get(0), Syntax.text(operands.get(2)), operands.get(1));
            case "all" ->
                Conditions.not(
                        any(operands.get(0), Conditions.opposite(Syntax.text(operands.get(2))), operands.get(1)));
            case "exists" -> subqueries.exists(operands.get(0));
            case Forms.ARRAY -> Constructors.array(all(operands));
            case "array query" -> subqueries.array(operands.get(0));
            case "subscript" -> Constructors.subscript(SystemBinder.countedFromOne(all(operands)));
            case "field" -> SystemBinder.field(() -> bind(operands.get(0)), Syntax.text(operands.get(1)));
            case Forms.CAST ->
                new SystemBinder(this)
                        .cast(operands.get(0), operands.get(1))
                        .orElseGet(() -> cast(operands.get(0), Types.of(operands.get(1))));
            case Forms.TRY_CAST -> Coercions.tryCast(bind(operands.get(0)), Types.of(operands.get(1)));
            case "collate" -> Coercions.collate(bind(operands.get(0)), Types.collation(operands.get(1)));
            case "overlaps" -> Conditions.overlaps(row(operands.get(0)), row(operands.get(1)));
            case Forms.CASE -> conditional(operands);
            case "distinct", "order", "within", "filter", "ignore nulls", "respect nulls" ->
                setFunctions.aggregate(node);
            case "over" -> setFunctions.window(node);
            case "row" -> throw rowAsValue(node);
            case "named" -> throw PlacedException.unsupported(node, "a named argument here");
            default ->
                throw PlacedException.unsupported(node, node.getKind().name().replace('_', ' ') + " here");
        };
    }

    private Expr any(SqlNode subject, String operator, SqlNode among) {
        return among.isA(SqlKind.QUERY)
                ? subqueries.any(row(subject), operator, among)
                : Conditions.any(bind(subject), operator, bind(among));
    }

    /** The elements of an ARRAY take their type from a cast around it. */
    private Expr cast(SqlNode value, Type type) {
        return Syntax.formName(value).equals(Forms.ARRAY) && type.kind().isArray()
                ? Constructors.array(all(Syntax.operands(value)), type.element())
                : Coercions.cast(
                        type.kind().isText()
                                ? SystemBinder.named(binding, wholeRows().as(WholeRows.Use.TEXT, value))
                                : bind(value),
                        type);
    }

    private static Expr between(List<Expr> operands, boolean symmetric) {
        Expr within = Conditions.test(
                Forms.AND,
                Coercions.compare(">=", operands.get(0), operands.get(1)),
                Coercions.compare("<=", operands.get(0), operands.get(2)));
        return symmetric
                ? Conditions.test(
                        Forms.OR, within, between(List.of(operands.get(0), operands.get(2), operands.get(1)), false))
                : within;
    }

    private Expr conditional(List<SqlNode> operands) {
        List<Expr> conditions = new ArrayList<>();
        List<Expr> results = new ArrayList<>();
        List<Expr> reached = new ArrayList<>();
        for (int place = 0; place + 1 < operands.size(); place += 2) {
            SqlNode when = operands.get(place);
            Expr condition = subqueries.onlyIf(Expr.and(reached), () -> condition(when, "CASE/WHEN"));
            conditions.add(condition);
            results.add(bindIf(Columns.concat(reached, List.of(condition)), operands.get(place + 1)));
            reached.add(Conditions.not(Conditions.test(Forms.IS_TRUE, condition)));
        }
        results.add(bindIf(reached, operands.get(operands.size() - 1)));
        // Where the types leave a choice, that of ELSE decides.
        Collections.rotate(results, 1);
        List<Expr> arguments = new ArrayList<>(Coercions.unify(results, "CASE"));
        Collections.rotate(arguments, -1);
        Type type = arguments.get(0).type();
        for (int branch = 0; branch < conditions.size(); branch++) {
            arguments.add(2 * branch, conditions.get(branch));
        }
        return Coercions.fold(Forms.CASE, arguments, type);
    }

    /** PostgreSQL takes such an aggregate for the outer query's, and so allows it even in WHERE. */
    private void refuseIfOuter(SqlNode call) {
        if (Syntax.operands(call).size() == 1
                && Syntax.operands(call).get(0) instanceof SqlIdentifier column
                && !column.isStar()
                && scope.find(column)
                        .filter(found -> scope.isOuter(found.column()))
                        .isPresent()) {
            throw PlacedException.unsupported(call, Grouping.OUTER_AGGREGATE);
        }
    }

    private Expr bindIf(List<Expr> conditions, SqlNode node) {
        return subqueries.onlyIf(Expr.and(conditions), () -> bind(node));
    }

    /** Each counts only if those before it are null. */
    private List<Expr> alternatives(List<SqlNode> nodes) {
        List<Expr> bound = new ArrayList<>();
        nodes.forEach(
                node -> bound.add(bindIf(bound.stream().map(Conditions::isNull).toList(), node)));
        return bound;
    }

    private Expr function(SqlNode node) {
        String name = Syntax.functionName(node);
        if (AggregateCall.exists(name) || name.equals("grouping")) {
            refuseIfOuter(node);
            return setFunctions.aggregate(node);
        }
        if (WindowCalls.NAMES.contains(name)) {
            throw SqlState.WRONG_OBJECT_TYPE.error("window function %s requires an OVER clause", name);
        }
        FunctionCalls functions = new FunctionCalls(this);
        Expr call = functions.bind(
                name,
                name.equals(Forms.COALESCE)
                        ? new Arguments(alternatives(Syntax.operands(node)), Map.of())
                        : functions.arguments(node));
        if (givesRows(call) && subqueries.isGuarded()) {
            throw Expansions.forbiddenIn("CASE or COALESCE");
        }
        return givesRows(call) ? setFunctions.expand((Expr.Call) call) : call;
    }

    static boolean givesRows(Expr expr) {
        return expr instanceof Expr.Call call
                && Functions.find(call).filter(Definition::givesRows).isPresent();
    }
}
