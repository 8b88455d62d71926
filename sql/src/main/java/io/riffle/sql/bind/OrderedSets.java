package io.riffle.sql.bind;

import io.riffle.core.aggregate.Percentile;
import io.riffle.core.batch.Direction;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.expr.SketchFunctions;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Rel;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The aggregates that sort a group's values, and pick some by their place or by how often they occur. */
record OrderedSets(AggregateCall.Written written, Expr filter, Function<AggregateCall, Expr> compute) {
    static final Set<String> NAMES = Set.of("percentile_cont", "percentile_disc", "approx_percentile", "mode");

    private static final double DEFAULT_ERROR = 0.01;
    private static final int MAX_FRACTIONS = 1000;

    /** Takes the arguments in the call's parentheses, and the order of its WITHIN GROUP. */
    Expr bind(List<Expr> arguments, List<AggregateCall.Sorted> order) {
        String name = written.name();
        boolean isApproximate = name.equals("approx_percentile");
        if (written.distinct() || !written.order().isEmpty()) {
            throw SqlState.SYNTAX_ERROR.error("%s takes no DISTINCT or ORDER BY among its arguments", name);
        }
        if (order.isEmpty() && isApproximate && arguments.size() > 1) {
            return bind(
                    arguments.subList(1, arguments.size()),
                    List.of(new AggregateCall.Sorted(arguments.get(0), Direction.ASC_NULLS_LAST)));
        }
        if (order.isEmpty()) {
            throw SqlState.WRONG_OBJECT_TYPE.error("WITHIN GROUP is required for ordered-set aggregate %s", name);
        }
        AggregateCall.Sorted sorted = order.get(0);
        Kind given = sorted.value().type().kind();
        Kind kind = name.matches("mode|percentile_disc")
                ? given
                : given.widensTo(Kind.DOUBLE) || isApproximate ? Kind.DOUBLE : Kind.INTERVAL;
        boolean hasError = isApproximate && arguments.size() == 2;
        if (order.size() > 1
                || !given.widensTo(kind)
                || (arguments.size() != (name.equals("mode") ? 0 : 1) && !hasError)) {
            throw Coercions.undefined(
                    name,
                    AggregateCall.kinds(Columns.concat(
                            arguments,
                            order.stream().map(AggregateCall.Sorted::value).toList())),
                    false);
        }
        Expr value = Coercions.widen(sorted.value(), kind);
        if (isApproximate) {
            double bits = SketchFunctions.bitsFor(hasError ? relativeError(arguments.get(1)) : DEFAULT_ERROR);
            value = Coercions.call(SketchFunctions.ROUNDED, value, Expr.Literal.of(bits, Type.DOUBLE));
        }
        value = AggregateCall.where(filter, value);
        return name.equals("mode")
                ? compute.apply(new AggregateCall(
                        Rel.Call.MODE,
                        value,
                        false,
                        List.of(new AggregateCall.Sorted(value, sorted.direction())),
                        Expr.TRUE,
                        null))
                : percentiles(value, arguments.get(0), sorted.direction());
    }

    /** An array of fractions gives an array of values. */
    private Expr percentiles(Expr value, Expr fractions, Direction direction) {
        boolean isArray = fractions.type().kind().isArray();
        Object constant = constant(fractions, isArray ? Kind.DOUBLE_ARRAY : Kind.DOUBLE, "fraction");
        if (constant instanceof Double) {
            return percentile(value, constant, direction);
        }
        List<?> each = constant instanceof ArrayValue array ? array.elements() : List.of();
        if (each.size() > MAX_FRACTIONS) {
            throw SqlState.PROGRAM_LIMIT_EXCEEDED.error("%s takes at most %s fractions", written.name(), MAX_FRACTIONS);
        }
        Type type = isArray ? value.type().array() : value.type();
        Expr none = new Expr.Literal(null, type);
        Expr all = constant == null
                ? none
                : new Expr.Call(
                        Forms.ARRAY,
                        each.stream()
                                .map(fraction -> percentile(value, fraction, direction))
                                .toList(),
                        type);
        Expr hasValues = Expr.test(
                ">", compute.apply(AggregateCall.of("count", value, false)), Expr.Literal.of(0L, Type.BIGINT));
        return Expr.call(Forms.CASE, type, hasValues, all, none);
    }

    private Expr percentile(Expr value, @Nullable Object written, Direction direction) {
        if (!(written instanceof Double fraction)) {
            return new Expr.Literal(null, value.type());
        }
        if (!(fraction >= 0 && fraction <= 1)) {
            throw SqlState.NUMERIC_VALUE_OUT_OF_RANGE.error(
                    "percentile value %s is not between 0 and 1", TextForm.format(fraction, Kind.DOUBLE));
        }
        Percentile percentile =
                new Percentile(fraction, this.written.name().equals("percentile_cont"), direction.descending());
        return compute.apply(new AggregateCall(Rel.Call.PERCENTILE, value, false, List.of(), Expr.TRUE, percentile));
    }

    private double relativeError(Expr given) {
        if (constant(given, Kind.DOUBLE, "relative error") instanceof Double error && error > 0 && error < 1) {
            return error;
        }
        throw SqlState.INVALID_PARAMETER_VALUE.error(
                "the relative error of approx_percentile must be above 0 and below 1");
    }

    private @Nullable Object constant(Expr given, Kind kind, String what) {
        if (!given.type().kind().widensTo(kind)) {
            throw SqlState.UNDEFINED_FUNCTION.error(
                    "the %s of %s must be a number, not type %s", what, written.name(), given.type());
        }
        if (!(Coercions.widen(given, kind) instanceof Expr.Literal literal)) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error(
                    "a %s of %s that is not a constant is not supported", what, written.name());
        }
        return literal.value();
    }
}
