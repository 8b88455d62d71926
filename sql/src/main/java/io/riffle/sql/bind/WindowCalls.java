package io.riffle.sql.bind;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.plan.WindowCall;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.syntax.Spelling;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.apache.calcite.sql.SqlNode;

/** The window functions, each as an expression over the few that the engine computes.
 *
 * @param parts the frame, or what EXCLUDE has left of it
 */
record WindowCalls(List<WindowFrame> parts, Function<WindowCalls.Call, Expr> compute) {
    /** Where values are counted back from an end that moves on, each row stores as many as are counted. */
    private static final int MAX_COUNTED_BACK = 100;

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
            if (Rel.Windowed.isPick(function.name())) {
                return requireNonNull(function.argument()).type();
            }
            return number == Rel.Windowed.TALLIED
                    ? Type.of(Kind.BYTEA)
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
        if (OrderedSets.NAMES.contains(name)
                || name.equals("approx_count_distinct")
                || !written.within().isEmpty()) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error("OVER is not supported for %s", name);
        }
        if (AggregateCall.exists(name)) {
            return AggregateCall.bind(written, binder, this::aggregate);
        }
        if (!name.matches("lag|lead|.*_value")) {
            written.refuseNullTreatment();
        }
        String pick = written.ignoresNulls() ? Rel.Windowed.PICK_NOT_NULL : Rel.Windowed.PICK;
        if (written.filter().isPresent() || !NAMES.contains(name)) {
            throw SqlState.WRONG_OBJECT_TYPE.error(
                    "%s is not %s",
                    name,
                    NAMES.contains(name)
                            ? "an aggregate, and takes no FILTER"
                            : "a window function or an aggregate"
                                    + Spelling.hint(
                                            name,
                                            Columns.concat(List.copyOf(NAMES), List.copyOf(AggregateCall.NAMES))));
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
            case "lag/1", "lag/2", "lag/3" -> shifted(pick, arguments, -1);
            case "lead/1", "lead/2", "lead/3" -> shifted(pick, arguments, 1);
            case "first_value/1" -> nth(pick, arguments.get(0), 1);
            case "nth_value/2" ->
                nth(pick, arguments.get(0), positive(arguments.get(1), name, SqlState.INVALID_ARGUMENT_FOR_NTH_VALUE));
            case "last_value/1" -> nth(pick, arguments.get(0), WindowCall.Picked.LAST);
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
        return compute.apply(new Call(AggregateCall.of(name, null, false), 0, WindowFrame.DEFAULT));
    }

    private Expr count(WindowFrame counted) {
        return compute.apply(new Call(AggregateCall.COUNT_ROWS, 0, counted));
    }

    private Expr aggregate(AggregateCall call) {
        boolean isSummed = !Set.of("min", "max", Rel.Call.COLLECT).contains(call.name());
        long asked = isSummed && parts.size() > 1 ? Rel.Windowed.TALLIED : 0;
        List<Expr> each = parts.stream()
                .map(part -> compute.apply(new Call(call, asked, part)))
                .toList();
        if (each.size() == 1) {
            return each.get(0);
        }
        if (isSummed) {
            Type argument =
                    call.argument() == null ? Type.BIGINT : call.argument().type();
            List<Expr> described = List.of(new Expr.Literal(call.name(), Type.TEXT), new Expr.Literal(null, argument));
            return new Expr.Call(Forms.SUM_OF_PARTS, Columns.concat(described, each), call.resultType());
        }
        return call.name().equals(Rel.Call.COLLECT)
                ? each.stream()
                        .reduce((first, second) -> Expr.call("array_cat", call.resultType(), first, second))
                        .orElseThrow()
                : new Expr.Call(call.name().equals("min") ? Forms.LEAST : Forms.GREATEST, each, call.resultType());
    }

    private Expr pick(String pick, Expr value, long number, WindowFrame from) {
        boolean countsBack = (number < 0 ? from.start() : from.end()).equals(WindowFrame.UNBOUNDED);
        if (countsBack && Math.abs(number) > MAX_COUNTED_BACK) {
            throw SqlState.PROGRAM_LIMIT_EXCEEDED.error(
                    "a window function can count at most %s values here", MAX_COUNTED_BACK);
        }
        return compute.apply(new Call(AggregateCall.of(pick, Coercions.typed(value), false), number, from));
    }

    /** The value at a place in the frame, or its last. */
    private Expr nth(String pick, Expr written, long number) {
        Expr value = Coercions.typed(written);
        boolean countsAll = pick.equals(Rel.Windowed.PICK);
        if (parts.equals(List.of(WindowFrame.WHOLE)) && !countsAll) {
            // No pass sees both ends of a partition.
            List<WindowFrame> halves = List.of(
                    new WindowFrame(WindowFrame.UNBOUNDED, WindowFrame.Edge.rows(0)),
                    new WindowFrame(WindowFrame.Edge.rows(1), WindowFrame.UNBOUNDED));
            return new WindowCalls(halves, compute).nth(pick, value, number);
        }
        if (parts.size() > 1) {
            return number > 1 ? ofCollected(countsAll, value, number) : ofOuterPart(pick, value, number);
        }
        WindowFrame frame = parts.get(0);
        WindowFrame.Edge start = frame.start();
        boolean startsAtRow = start.equals(WindowFrame.UNBOUNDED) || start.equals(WindowFrame.Edge.rows(start.rows()));
        // A frame with no end needs to go only as far as the row that is picked. Near the start of its partition, it
        // starts later than it says.
        return countsAll && number > 0 && startsAtRow && frame.end().equals(WindowFrame.UNBOUNDED)
                ? pick(
                        pick,
                        value,
                        number,
                        new WindowFrame(start, WindowFrame.Edge.rows(Math.max(0, start.rows()) + number - 1)))
                : pick(pick, value, number, frame);
    }

    /** The first value of the first part that has any, or the last of the last. */
    private Expr ofOuterPart(String pick, Expr value, long number) {
        List<Expr> branches = new ArrayList<>();
        for (WindowFrame part : parts) {
            Expr picked = new WindowCalls(List.of(part), compute).nth(pick, value, number);
            Expr isThere = pick.equals(Rel.Windowed.PICK)
                    ? Expr.test(">", count(part), number(0))
                    : Conditions.not(Conditions.isNull(picked));
            branches.addAll(number > 0 ? branches.size() : 0, List.of(isThere, picked));
        }
        branches.add(new Expr.Literal(null, value.type()));
        return new Expr.Call(Forms.CASE, branches, value.type());
    }

    /** The values are collected as text, since they may be arrays themselves. */
    private Expr ofCollected(boolean countsAll, Expr value, long number) {
        Expr filter = countsAll ? Expr.TRUE : Conditions.not(Conditions.isNull(value));
        Expr all = aggregate(
                new AggregateCall(Rel.Call.COLLECT, Concatenation.text(value), false, List.of(), filter, null));
        return Coercions.cast(Constructors.subscript(List.of(all, number(number))), value.type());
    }

    private Expr shifted(String pick, List<Expr> arguments, int sign) {
        long offset = sign * (arguments.size() > 1 ? constant(arguments.get(1), "the offset of lag or lead") : 1);
        List<Expr> values = arguments.size() < 3
                ? arguments.subList(0, 1)
                : Coercions.unify(List.of(arguments.get(0), arguments.get(2)), "lag or lead");
        if (pick.equals(Rel.Windowed.PICK_NOT_NULL) && offset != 0) {
            WindowFrame.Edge next = WindowFrame.Edge.rows(Long.signum(offset));
            Expr picked = pick(
                    pick,
                    values.get(0),
                    offset,
                    offset < 0
                            ? new WindowFrame(WindowFrame.UNBOUNDED, next)
                            : new WindowFrame(next, WindowFrame.UNBOUNDED));
            return values.size() == 1 ? picked : Expr.call(Forms.COALESCE, picked.type(), picked, values.get(1));
        }
        WindowFrame oneRow = new WindowFrame(WindowFrame.Edge.rows(offset), WindowFrame.Edge.rows(offset));
        Expr picked = pick(Rel.Windowed.PICK, values.get(0), 1, oneRow);
        return values.size() == 1
                ? picked
                : Expr.call(Forms.CASE, picked.type(), Expr.test(">", count(oneRow), number(0)), picked, values.get(1));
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
