package io.riffle.sql.bind;

import io.riffle.core.aggregate.Aggregate;
import io.riffle.core.aggregate.Percentile;
import io.riffle.core.batch.Direction;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.expr.Forms;
import io.riffle.core.expr.SketchFunctions;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.syntax.Spelling;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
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
record AggregateCall(
        String name,
        @Nullable Expr argument,
        boolean distinct,
        List<Sorted> order,
        Expr filter,
        @Nullable Percentile percentile) {
    static final AggregateCall COUNT_ROWS = of("count_rows", null, false);

    private static final Set<String> COLLECTING =
            Set.of("array_agg", "string_agg", "jsonb_agg", "jsonb_object_agg", "json_agg", "json_object_agg");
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
            "stddev_samp",
            "bit_and",
            "bit_or",
            "bit_xor",
            "any_value",
            "approx_count_distinct");
    private static final Set<String> OF_PAIRS = Set.of(
            "corr",
            "covar_pop",
            "covar_samp",
            "regr_avgx",
            "regr_avgy",
            "regr_count",
            "regr_intercept",
            "regr_r2",
            "regr_slope",
            "regr_sxx",
            "regr_sxy",
            "regr_syy");

    static final Set<String> NAMES = Stream.of(COLLECTING, SYNONYMS.keySet(), OTHERS, OF_PAIRS, OrderedSets.NAMES)
            .flatMap(Set::stream)
            .collect(Collectors.toUnmodifiableSet());

    static AggregateCall of(String name, @Nullable Expr argument, boolean distinct) {
        return new AggregateCall(name, argument, distinct, List.of(), Expr.TRUE, null);
    }

    /** A value to sort by. */
    record Sorted(Expr value, Direction direction) {
        static List<Sorted> bind(List<SqlNode> items, ExprBinder binder) {
            return items.stream()
                    .map(Ordering.Item::of)
                    .map(item -> new Sorted(Coercions.sortable(binder.bind(item.node())), item.direction()))
                    .toList();
        }
    }

    /** A call, and the clauses that wrap it by the names of their forms. */
    record Written(SqlNode call, Map<String, SqlNode> clauses) {
        static Written of(SqlNode node) {
            Map<String, SqlNode> clauses = new HashMap<>();
            SqlNode call = node;
            for (;
                    !Syntax.formName(call).isEmpty();
                    call = Syntax.operands(call).get(0)) {
                clauses.put(
                        Syntax.formName(call),
                        Syntax.operands(call).get(Syntax.operands(call).size() - 1));
            }
            return new Written(call, clauses);
        }

        boolean distinct() {
            return clauses.containsKey("distinct");
        }

        List<SqlNode> order() {
            return (SqlNodeList) clauses.getOrDefault("order", SqlNodeList.EMPTY);
        }

        /** The ORDER BY of WITHIN GROUP. */
        List<SqlNode> within() {
            return (SqlNodeList) clauses.getOrDefault("within", SqlNodeList.EMPTY);
        }

        Optional<SqlNode> filter() {
            return Optional.ofNullable(clauses.get("filter"));
        }

        boolean ignoresNulls() {
            return clauses.containsKey("ignore nulls");
        }

        void refuseNullTreatment() {
            if (ignoresNulls() || clauses.containsKey("respect nulls")) {
                throw SqlState.WRONG_OBJECT_TYPE.error(
                        "IGNORE NULLS and RESPECT NULLS are for lag, lead, first_value, last_value and nth_value with OVER");
            }
        }

        String name() {
            String name = Syntax.functionName(call);
            return SYNONYMS.getOrDefault(name, name);
        }
    }

    static boolean exists(String name) {
        return NAMES.contains(name);
    }

    /** The value of a call, given a way to have an aggregate computed. */
    static Expr bind(Written written, ExprBinder binder, Function<AggregateCall, Expr> compute) {
        String name = written.name();
        List<SqlNode> operands = Syntax.operands(written.call());
        written.refuseNullTreatment();
        if (!written.within().isEmpty() && WindowCalls.NAMES.contains(name)) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error("%s WITHIN GROUP is not supported", name);
        }
        if (!exists(name)) {
            throw SqlState.UNDEFINED_FUNCTION.error(
                    "aggregate function %s does not exist or is not supported%s", name, Spelling.hint(name, NAMES));
        }
        if (!written.within().isEmpty() && !OrderedSets.NAMES.contains(name)) {
            throw SqlState.WRONG_OBJECT_TYPE.error(
                    "%s is not an ordered-set aggregate, so it cannot have WITHIN GROUP", name);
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
                        .map(operand -> binder.subqueries()
                                .onlyIf(filter, () -> binder.wholeRows().argumentOf(name, operand)))
                        .toList();
        List<Sorted> order = Sorted.bind(Columns.concat(written.within(), written.order()), binder);
        if (OrderedSets.NAMES.contains(name)) {
            return new OrderedSets(written, filter, compute).bind(arguments, order);
        }
        if (COLLECTING.contains(name)) {
            // PostgreSQL starts a line for each array or row in json.
            boolean breaksLines = !operands.isEmpty()
                    && (binder.wholeRows().isRow(operands.get(0))
                            || arguments.get(0).type().kind().isArray());
            Expr array = collect(name, arguments, written.distinct(), order, filter, compute);
            return switch (name) {
                case "string_agg" -> Coercions.call("array_to_string", array, delimiter(arguments.get(1)));
                case "jsonb_agg", "json_agg" -> Constructors.list(document(name), array, breaksLines ? ", \n " : ", ");
                case "jsonb_object_agg" -> Coercions.call("union of objects", array);
                case "json_object_agg" -> Coercions.call("union of json objects", array);
                default -> array;
            };
        }
        if (OF_PAIRS.contains(name)) {
            return compute.apply(ofPairs(name, arguments, written.distinct(), filter));
        }
        Expr argument = where(filter, argument(name, arguments));
        if (name.equals("approx_count_distinct")) {
            Expr coupon = Coercions.call(
                    SketchFunctions.COUPON, Coercions.sortable(argument).canonical());
            return Coercions.call(SketchFunctions.VALUES, compute.apply(of("count", coupon, true)));
        }
        boolean distinct = written.distinct() && !name.matches("min|max|any_value|bool_.*|bit_and|bit_or");
        return compute.apply(of(
                name.equals("any_value") ? "min" : name, distinct ? Coercions.sortable(argument) : argument, distinct));
    }

    private static Kind document(String function) {
        return function.startsWith("jsonb") ? Kind.JSONB : Kind.JSON;
    }

    /** Only the rows count in which neither y nor x is null. */
    private static AggregateCall ofPairs(String name, List<Expr> arguments, boolean distinct, Expr filter) {
        if (!Coercions.takes(List.of(Kind.DOUBLE, Kind.DOUBLE), kinds(arguments))) {
            throw Coercions.undefined(name, kinds(arguments), false);
        }
        List<Expr> pair = arguments.stream()
                .map(argument -> Coercions.widen(argument, Kind.DOUBLE))
                .toList();
        Expr counts = Expr.and(Columns.concat(
                filter.conjuncts(),
                pair.stream().map(Conditions::isNull).map(Conditions::not).toList()));
        if (!name.startsWith("regr_avg")) {
            return of(name.equals("regr_count") ? "count" : name, where(counts, Constructors.array(pair)), distinct);
        }
        if (distinct) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error("DISTINCT is not supported in %s", name);
        }
        return of("avg", where(counts, pair.get(name.endsWith("y") ? 0 : 1)), false);
    }

    private static Expr collect(
            String name,
            List<Expr> arguments,
            boolean distinct,
            List<Sorted> order,
            Expr filter,
            Function<AggregateCall, Expr> compute) {
        boolean isText = name.equals("string_agg");
        if (arguments.size() != (isText || name.endsWith("_object_agg") ? 2 : 1)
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
        Expr first = isText ? Coercions.widen(arguments.get(0), Kind.TEXT) : Coercions.typed(arguments.get(0));
        Expr value = name.endsWith("_object_agg")
                ? Constructors.object(document(name), arguments)
                : name.startsWith("json") && first.type().kind().isArray()
                        ? Constructors.document(document(name), first)
                        : first;
        List<Sorted> sorts = new ArrayList<>(order);
        if (distinct && (value.type().hasEqualForms() || value.type().kind() == Kind.JSON)) {
            // It is the arguments that are distinct, and their canonical forms are what is sorted by.
            arguments.stream()
                    .map(Coercions::typed)
                    .filter(argument ->
                            order.stream().noneMatch(sorted -> sorted.value().equals(argument)))
                    .forEach(argument -> sorts.add(new Sorted(argument, Direction.ASC_NULLS_LAST)));
        }
        return compute.apply(new AggregateCall(
                Rel.Call.COLLECT,
                where(filter, value),
                distinct,
                sorts.stream()
                        .map(sorted -> new Sorted(where(filter, sorted.value()), sorted.direction()))
                        .toList(),
                isText
                        ? Expr.and(Columns.concat(
                                filter.conjuncts(), List.of(Conditions.not(Conditions.isNull(where(filter, first))))))
                        : filter,
                null));
    }

    private static Expr delimiter(Expr written) {
        if (!(written instanceof Expr.Literal literal)) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error(
                    "a delimiter of string_agg that is not a constant is not supported");
        }
        return new Expr.Literal(Objects.requireNonNullElse(literal.text(), ""), Type.TEXT);
    }

    static Expr where(Expr filter, Expr value) {
        return filter.equals(Expr.TRUE)
                ? value
                : Expr.call(Forms.CASE, value.type(), filter, value, new Expr.Literal(null, value.type()));
    }

    private static Expr argument(String name, List<Expr> arguments) {
        Kind kind = arguments.size() == 1 ? arguments.get(0).type().kind() : Kind.UNKNOWN;
        boolean exists = arguments.size() == 1
                && switch (name) {
                    case "count", "any_value", "approx_count_distinct" -> true;
                    case "min", "max" -> kind != Kind.BOOLEAN && !kind.isDocument() && kind != Kind.JSON_ARRAY;
                    case "bit_and", "bit_or", "bit_xor" -> kind.isInteger();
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

    static List<Kind> kinds(List<Expr> arguments) {
        return arguments.stream().map(argument -> argument.type().kind()).toList();
    }

    Type resultType() {
        Type type = argument == null ? Type.BIGINT : argument.type();
        return switch (name) {
            case "min", "max", Rel.Call.MODE, Rel.Call.PERCENTILE -> type;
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
                name.equals(Rel.Call.COLLECT) ? column.apply(Conditions.test(Forms.IS_TRUE, filter)) : null,
                percentile);
    }
}
