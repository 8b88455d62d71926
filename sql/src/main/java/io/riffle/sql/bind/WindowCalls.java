package io.riffle.sql.bind;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.plan.Frame;
import io.riffle.core.plan.WindowCall;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.syntax.Syntax;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.apache.calcite.sql.SqlNode;

/** The window functions, each as an expression over the few that the engine computes. */
record WindowCalls(WindowFrame frame, Function<WindowCalls.Call, Expr> compute) {
    /** The functions that are no aggregates. */
    static final Set<String> NAMES = Set.of(
            "row_number",
            "rank",
            "dense_rank",
            "percent_rank",
            "cume_dist",
            "ntile",
            "lag",
            "lead",
            "first_value",
            "last_value",
            "nth_value");

    /** As {@link Rel.Windowed}, on expressions. */
    record Call(AggregateCall function, long number, WindowFrame frame) {
        Type resultType() {
            return function.name().equals(Rel.Windowed.PICK)
                    ? requireNonNull(function.argument()).type()
                    : Rel.Windowed.rank(function.name()).isPresent() ? Type.BIGINT : function.resultType();
        }
    }

    Expr bind(SqlNode node, ExprBinder binder) {
        AggregateCall.Written written = AggregateCall.Written.of(node);
        String name = written.name();
        if (written.distinct() || !written.order().isEmpty()) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error(
                    "DISTINCT and ORDER BY are not supported in the arguments of a window function");
        }
        if (AggregateCall.exists(name)) {
            return AggregateCall.bind(written, binder, call -> compute.apply(new Call(call, 0, frame)));
        }
        if (written.filter().isPresent() || !NAMES.contains(name)) {
            throw SqlState.WRONG_OBJECT_TYPE.error(
                    "%s is not %s",
                    name,
                    NAMES.contains(name) ? "an aggregate, and takes no FILTER" : "a window function or an aggregate");
        }
        List<Expr> arguments =
                Syntax.operands(written.call()).stream().map(binder::bind).toList();
        return switch (name + "/" + arguments.size()) {
            case "row_number/0", "rank/0", "dense_rank/0" -> rank(name);
            case "percent_rank/0" ->
                ratio(
                        Coercions.call("-", rank("rank"), number(1)),
                        Coercions.call("-", count(WindowFrame.WHOLE), number(1)));
            case "cume_dist/0" -> ratio(count(WindowFrame.DEFAULT), count(WindowFrame.WHOLE));
            case "ntile/1" -> tile(positive(arguments.get(0), name, SqlState.INVALID_ARGUMENT_FOR_NTILE));
            case "lag/1", "lag/2", "lag/3" -> shifted(arguments, -1);
            case "lead/1", "lead/2", "lead/3" -> shifted(arguments, 1);
            case "first_value/1" -> nth(arguments.get(0), 1);
            case "nth_value/2" ->
                nth(arguments.get(0), positive(arguments.get(1), name, SqlState.INVALID_ARGUMENT_FOR_NTH_VALUE));
            case "last_value/1" -> pick(arguments.get(0), WindowCall.Picked.LAST, frame);
            default ->
                throw Coercions.undefined(
                        name,
                        arguments.stream()
                                .map(argument -> argument.type().kind())
                                .toList(),
                        false);
        };
    }

    private Expr rank(String name) {
        return compute.apply(
                new Call(new AggregateCall(name, null, false, List.of(), Expr.TRUE), 0, WindowFrame.DEFAULT));
    }

    private Expr count(WindowFrame counted) {
        return compute.apply(new Call(AggregateCall.COUNT_ROWS, 0, counted));
    }

    private Expr pick(Expr value, long number, WindowFrame from) {
        return compute.apply(new Call(
                new AggregateCall(Rel.Windowed.PICK, Coercions.typed(value), false, List.of(), Expr.TRUE),
                number,
                from));
    }

    /** A frame with no end needs to go only as far as the row that is picked. */
    private Expr nth(Expr value, long number) {
        WindowFrame.Edge start = frame.start();
        if (!frame.end().equals(WindowFrame.UNBOUNDED)
                || (number == 1 && !start.equals(WindowFrame.UNBOUNDED) && start.unit() != Frame.Unit.ROWS)) {
            return pick(value, number, frame);
        }
        if (start.unit() != Frame.Unit.ROWS && !start.equals(WindowFrame.UNBOUNDED)) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error(
                    "nth_value is not supported in a RANGE frame that has a start and no end");
        }
        // Near the start of its partition, a frame starts later than it says.
        return pick(
                value, number, new WindowFrame(start, WindowFrame.Edge.rows(Math.max(0, start.rows()) + number - 1)));
    }

    private Expr shifted(List<Expr> arguments, int sign) {
        WindowFrame.Edge edge = WindowFrame.Edge.rows(
                sign * (arguments.size() > 1 ? constant(arguments.get(1), "the offset of lag or lead") : 1));
        WindowFrame oneRow = new WindowFrame(edge, edge);
        if (arguments.size() < 3) {
            return pick(arguments.get(0), 1, oneRow);
        }
        List<Expr> values = Coercions.unify(List.of(arguments.get(0), arguments.get(2)), "lag or lead");
        return Expr.call(
                Forms.CASE,
                values.get(0).type(),
                Expr.test(">", count(oneRow), number(0)),
                pick(values.get(0), 1, oneRow),
                values.get(1));
    }

    /** The first tiles have one row more than the others. */
    private Expr tile(long tiles) {
        Expr before = Coercions.call("-", rank("row_number"), number(1));
        Expr size = Coercions.call("/", count(WindowFrame.WHOLE), number(tiles));
        Expr larger = Coercions.call("%", count(WindowFrame.WHOLE), number(tiles));
        Expr ifLarger = Coercions.call("/", before, Coercions.call("+", size, number(1)));
        Expr ifSmaller = Coercions.call(
                "/", Coercions.call("-", before, larger), Expr.call(Forms.GREATEST, Type.BIGINT, size, number(1)));
        return Coercions.cast(
                Coercions.call("+", Expr.call(Forms.GREATEST, Type.BIGINT, ifLarger, ifSmaller), number(1)),
                Type.INTEGER);
    }

    private static Expr ratio(Expr part, Expr whole) {
        return Coercions.call(
                "/", Coercions.widen(part, Kind.DOUBLE), Expr.call(Forms.GREATEST, Type.BIGINT, whole, number(1)));
    }

    private static Expr number(long value) {
        return Expr.Literal.of(value, Type.BIGINT);
    }

    private static long positive(Expr argument, String function, SqlState state) {
        long value = constant(argument, "the number of " + function);
        if (value <= 0) {
            throw state.error("the number of %s must be greater than zero", function);
        }
        return value;
    }

    private static long constant(Expr argument, String what) {
        if (Coercions.typed(argument, Kind.INTEGER) instanceof Expr.Literal literal
                && literal.type().kind().widensTo(Kind.INTEGER)
                && literal.value() instanceof Long value) {
            return value;
        }
        throw SqlState.FEATURE_NOT_SUPPORTED.error("%s must be a constant integer", what);
    }
}
