package io.riffle.sql.bind;

import io.riffle.core.aggregate.Aggregate;
import io.riffle.core.batch.Direction;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.expr.Forms;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNodeList;
import org.jspecify.annotations.Nullable;

/**
 * An aggregate as the engine keeps it, for a group or for a window. Those that gather values all collect an array.
 *
 * @param name as in {@link Rel.Call}
 * @param order how collected values are sorted
 * @param filter which rows are collected. Any other aggregate is given nulls for the rows that it is to pass over
 */
record AggregateCall(String name, @Nullable Expr argument, boolean distinct, List<Sorted> order, Expr filter) {
    static final AggregateCall COUNT_ROWS = new AggregateCall("count_rows", null, false, List.of(), Expr.TRUE);

    private static final Set<String> COLLECTING = Set.of("array_agg", "string_agg", "jsonb_agg", "jsonb_object_agg");
    private static final Map<String, String> SYNONYMS =
            Map.of("every", "bool_and", "variance", "var_samp", "stddev", "stddev_samp");
    private static final Set<String> OTHERS = Set.of(
            "count",
            "sum",
            "avg",
            "bool_and",
            "bool_or",
            "min",
            "max",
            "var_pop",
            "var_samp",
            "stddev_pop",
            "stddev_samp");

    /** A value to sort by. */
    record Sorted(Expr value, Direction direction) {
        static List<Sorted> bind(List<SqlNode> items, ExprBinder binder) {
            return items.stream()
                    .map(Ordering.Item::of)
                    .map(item -> new Sorted(Coercions.typed(binder.bind(item.node())), item.direction()))
                    .toList();
        }
    }

    /** A call with the clauses that wrap it. */
    record Written(SqlNode call, boolean distinct, List<SqlNode> order, Optional<SqlNode> filter) {
        static Written of(SqlNode node) {
            List<SqlNode> operands = Syntax.operands(node);
            String form = Syntax.formName(node);
            if (form.isEmpty()) {
                return new Written(node, false, List.of(), Optional.empty());
            }
            Written inner = of(operands.get(0));
            return new Written(
                    inner.call,
                    inner.distinct || form.equals("distinct"),
                    form.equals("order") ? (SqlNodeList) operands.get(1) : inner.order,
                    form.equals("filter") ? Optional.of(operands.get(1)) : inner.filter);
        }

        String name() {
            String name = Syntax.functionName(call);
            return SYNONYMS.getOrDefault(name, name);
        }
    }

    static boolean exists(String name) {
        return OTHERS.contains(name) || COLLECTING.contains(name) || SYNONYMS.containsKey(name);
    }

    /** The value of a call, given a way to have an aggregate computed. */
    static Expr bind(Written written, ExprBinder binder, Function<AggregateCall, Expr> compute) {
        String name = written.name();
        List<SqlNode> operands = Syntax.operands(written.call());
        if (!exists(name)) {
            throw SqlState.UNDEFINED_FUNCTION.error("aggregate function %s does not exist or is not supported", name);
        }
        boolean countsRows = name.equals("count")
                && operands.size() == 1
                && operands.get(0) instanceof SqlIdentifier star
                && star.isStar()
                && star.names.size() == 1;
        if (countsRows && written.filter().isEmpty()) {
            return compute.apply(COUNT_ROWS);
        }
        Expr filter =
                written.filter().map(node -> binder.condition(node, "FILTER")).orElse(Expr.TRUE);
        List<Expr> arguments = countsRows
                ? List.of(Expr.TRUE)
                : operands.stream()
                        .map(operand -> binder.subqueries().onlyIf(filter, () -> binder.bind(operand)))
                        .toList();
        List<Sorted> order = Sorted.bind(written.order(), binder);
        if (COLLECTING.contains(name)) {
            return collect(name, arguments, written.distinct(), order, filter, compute);
        }
        Expr argument = where(filter, argument(name, arguments));
        boolean distinct = written.distinct() && !name.matches("min|max|bool_.*");
        return compute.apply(new AggregateCall(name, argument, distinct, List.of(), Expr.TRUE));
    }

    private static Expr collect(
            String name,
            List<Expr> arguments,
            boolean distinct,
            List<Sorted> order,
            Expr filter,
            Function<AggregateCall, Expr> compute) {
        boolean isText = name.equals("string_agg");
        if (arguments.size() != (isText || name.equals("jsonb_object_agg") ? 2 : 1)
                || (isText
                        && !arguments.stream()
                                .allMatch(argument -> argument.type().kind().widensTo(Kind.TEXT)))) {
            throw Coercions.undefined(name, kinds(arguments), false);
        }
        if (distinct
                && !arguments.stream()
                        .map(Coercions::typed)
                        .toList()
                        .containsAll(order.stream().map(Sorted::value).toList())) {
            throw SqlState.INVALID_COLUMN_REFERENCE.error(
                    "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list");
        }
        Expr first = Coercions.typed(arguments.get(0));
        Expr value = name.equals("jsonb_object_agg")
                ? Constructors.object(arguments)
                : name.equals("jsonb_agg") && first.type().kind().isArray() ? Constructors.json(first) : first;
        List<Sorted> sorts = new ArrayList<>(order);
        if (distinct && value.type().hasEqualForms()) {
            // It is the arguments that are distinct, and their canonical forms are what is sorted by.
            arguments.stream()
                    .map(Coercions::typed)
                    .filter(argument ->
                            order.stream().noneMatch(sorted -> sorted.value().equals(argument)))
                    .forEach(argument -> sorts.add(new Sorted(argument, Direction.ASC_NULLS_LAST)));
        }
        Expr array = compute.apply(new AggregateCall(
                Rel.Call.COLLECT,
                where(filter, value),
                distinct,
                sorts.stream()
                        .map(sorted -> new Sorted(where(filter, sorted.value()), sorted.direction()))
                        .toList(),
                isText
                        ? Expr.and(Columns.concat(
                                filter.conjuncts(), List.of(Conditions.not(Conditions.isNull(where(filter, first))))))
                        : filter));
        return switch (name) {
            case "string_agg" -> Coercions.call("array_to_string", array, delimiter(arguments.get(1)));
            case "jsonb_agg" -> Constructors.json(array);
            case "jsonb_object_agg" -> Coercions.call("union of objects", array);
            default -> array;
        };
    }

    private static Expr delimiter(Expr written) {
        if (!(written instanceof Expr.Literal literal)) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error(
                    "a delimiter of string_agg that is not a constant is not supported");
        }
        return new Expr.Literal(Objects.requireNonNullElse(literal.text(), ""), Type.TEXT);
    }

    private static Expr where(Expr filter, Expr value) {
        return filter.equals(Expr.TRUE)
                ? value
                : Expr.call(Forms.CASE, value.type(), filter, value, new Expr.Literal(null, value.type()));
    }

    private static Expr argument(String name, List<Expr> arguments) {
        Kind kind = arguments.size() == 1 ? arguments.get(0).type().kind() : Kind.UNKNOWN;
        boolean exists = arguments.size() == 1
                && switch (name) {
                    case "count" -> true;
                    case "min", "max" -> kind != Kind.BOOLEAN && kind != Kind.JSONB;
                    case "sum", "avg" -> kind.isNumber() || kind == Kind.INTERVAL;
                    case "bool_and", "bool_or" -> kind.widensTo(Kind.BOOLEAN);
                    default -> kind.isNumber();
                };
        if (!exists) {
            throw Coercions.undefined(name, kinds(arguments), false);
        }
        return name.matches("(var|stddev)_.*")
                ? Coercions.widen(arguments.get(0), kind.isFloat() ? Kind.DOUBLE : Kind.NUMERIC)
                : Coercions.typed(arguments.get(0), name.startsWith("bool") ? Kind.BOOLEAN : Kind.TEXT);
    }

    private static List<Kind> kinds(List<Expr> arguments) {
        return arguments.stream().map(argument -> argument.type().kind()).toList();
    }

    Type resultType() {
        Type type = argument == null ? Type.BIGINT : argument.type();
        return switch (name) {
            case "min", "max" -> type;
            case Rel.Call.COLLECT -> type.array();
            default -> new Aggregate(Aggregate.Function.valueOf(name.toUpperCase(Locale.ROOT)), 0, type).resultType();
        };
    }

    List<Expr> reads() {
        return Stream.concat(
                        Stream.of(argument, filter).filter(Objects::nonNull),
                        order.stream().map(Sorted::value))
                .toList();
    }

    /** The call on columns, given a way to have a column computed. */
    Rel.Call on(Function<Expr, Ref> column, Ref result) {
        return new Rel.Call(
                result,
                name,
                argument == null ? null : column.apply(argument),
                distinct,
                order.stream()
                        .map(sorted -> new Rel.Sort(column.apply(sorted.value().canonical()), sorted.direction()))
                        .toList(),
                name.equals(Rel.Call.COLLECT) ? column.apply(Conditions.test(Forms.IS_TRUE, filter)) : null);
    }
}
