package io.riffle.sql.bind;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.expr.Forms;
import io.riffle.core.plan.Frame;
import io.riffle.core.type.Field;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlNode;
import org.jspecify.annotations.Nullable;

/** The frame of a window as it is written, with either end possibly unbounded. */
record WindowFrame(WindowFrame.Edge start, WindowFrame.Edge end) {
    /** No partition has this many rows, and sums of such offsets do not overflow. */
    private static final long MAX_OFFSET = 1L << 60;

    static final Edge UNBOUNDED = new Edge(Frame.Unit.UNBOUNDED, 0, null);
    static final Edge PEERS = new Edge(Frame.Unit.PEERS, 0, null);
    static final WindowFrame DEFAULT = new WindowFrame(UNBOUNDED, PEERS);
    static final WindowFrame WHOLE = new WindowFrame(UNBOUNDED, UNBOUNDED);

    /** As {@link Frame.Edge}, with the sort value at the edge as an expression. */
    record Edge(
            Frame.Unit unit,
            long rows,
            @Nullable Expr value,
            @Nullable Edge limit) {
        Edge(Frame.Unit unit, long rows, @Nullable Expr value) {
            this(unit, rows, value, null);
        }

        static Edge rows(long offset) {
            return counting(Frame.Unit.ROWS, offset);
        }

        static Edge counting(Frame.Unit unit, long offset) {
            return new Edge(unit, Math.max(-MAX_OFFSET, Math.min(MAX_OFFSET, offset)), null);
        }

        Edge within(Edge other) {
            return equals(UNBOUNDED) ? other : new Edge(unit, rows, value, other);
        }

        /** Whether it is sure to lie at or beyond the current row, or with a unit of groups at or beyond its peers. */
        private boolean reaches(Frame.Unit current, int sign) {
            boolean isCounted = unit == Frame.Unit.ROWS
                    || (current == Frame.Unit.GROUPS && (unit == Frame.Unit.GROUPS || unit == Frame.Unit.PEERS));
            return isCounted && sign * rows >= 0;
        }

        Rel.Edge on(Function<Expr, Ref> column) {
            return new Rel.Edge(
                    unit, rows, value == null ? null : column.apply(value), limit == null ? null : limit.on(column));
        }
    }

    /** The frame, or the parts that EXCLUDE leaves of it, in their order. */
    static List<WindowFrame> bind(SqlNode frame, List<AggregateCall.Sorted> order, ExprBinder binder) {
        List<SqlNode> bounds = Syntax.operands(frame).subList(0, 2);
        String unit = Syntax.formName(frame);
        if (unit.equals("groups") && order.isEmpty()) {
            throw PlacedException.at(frame, SqlState.WINDOWING_ERROR, "GROUPS mode requires an ORDER BY clause");
        }
        int first = position(bounds.get(0));
        int last = position(bounds.get(1));
        if (first > last || first == 2 || last == -2) {
            throw PlacedException.at(frame, SqlState.WINDOWING_ERROR, "a frame cannot end before it starts");
        }
        List<Edge> edges = bounds.stream()
                .map(bound -> PlacedException.placing(bound, () -> edge(bound, unit, order, binder)))
                .toList();
        WindowFrame whole = new WindowFrame(edges.get(0), edges.get(1));
        return switch (Syntax.formName(Syntax.operands(frame).get(2))) {
            case "current row" -> whole.around(Frame.Unit.ROWS, List.of());
            case "group" -> whole.around(Frame.Unit.GROUPS, List.of());
            case "ties" ->
                whole.around(
                        Frame.Unit.GROUPS,
                        List.of(new WindowFrame(whole.start.within(Edge.rows(0)), whole.end.within(Edge.rows(0)))));
            default -> List.of(whole);
        };
    }

    /** What lies before the current row or group, something in its place, and what lies after it. There is always a part, if an empty one. */
    private List<WindowFrame> around(Frame.Unit current, List<WindowFrame> kept) {
        List<WindowFrame> parts = new ArrayList<>(kept);
        if (!end.reaches(current, -1)) {
            parts.add(new WindowFrame(start.within(Edge.counting(current, 1)), end));
        }
        if (!start.reaches(current, 1) || parts.isEmpty()) {
            parts.add(0, new WindowFrame(start, end.within(Edge.counting(current, -1))));
        }
        return parts;
    }

    /** From -2 for UNBOUNDED PRECEDING to 2 for UNBOUNDED FOLLOWING. */
    private static int position(SqlNode bound) {
        int sign = List.of("preceding", "current row", "following").indexOf(Syntax.formName(bound)) - 1;
        return Syntax.operands(bound).isEmpty() ? 2 * sign : sign;
    }

    private static Edge edge(SqlNode bound, String unit, List<AggregateCall.Sorted> order, ExprBinder binder) {
        boolean inRows = unit.equals("rows");
        int position = position(bound);
        if (Math.abs(position) != 1) {
            return position != 0 ? UNBOUNDED : inRows ? Edge.rows(0) : PEERS;
        }
        Expr offset = binder.bind(Syntax.operands(bound).get(0));
        if (!unit.equals("range")) {
            return Edge.counting(
                    inRows ? Frame.Unit.ROWS : Frame.Unit.GROUPS,
                    position * (Long) size(Coercions.assign(offset, new Field("offset", Type.BIGINT)), 0L));
        }
        if (order.size() != 1) {
            throw SqlState.WINDOWING_ERROR.error("RANGE with an offset requires exactly one ORDER BY column");
        }
        Expr key = measured(order.get(0).value());
        Kind kind = key.type().kind().isNumber() ? key.type().kind() : Kind.INTERVAL;
        boolean isWhole = order.get(0).value().type().kind().isInteger();
        if (!(key.type().kind().isNumber() || key.type().kind().isTemporal())
                || !offset.type().kind().widensTo(isWhole ? Kind.BIGINT : kind)) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error(
                    "RANGE with an offset of type %s is not supported for type %s",
                    offset.type(), order.get(0).value().type());
        }
        Expr amount = Coercions.widen(offset, kind);
        Object size = size(amount, TextForm.parse("0", Type.of(kind)));
        if (size instanceof Interval span
                && span.months() != 0
                && order.get(0).value().type().kind().isTimestamp()) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error(
                    "RANGE with an offset in months is not supported for timestamps; use days, or order by a date");
        }
        boolean adds = (position > 0) != order.get(0).direction().descending();
        return new Edge(Frame.Unit.VALUE, 0, canonical(Coercions.call(adds ? "+" : "-", key, amount)));
    }

    private static Object size(Expr offset, Object zero) {
        Object value = offset instanceof Expr.Literal literal ? literal.value() : null;
        if (value == null || (value instanceof Double real && !Double.isFinite(real))) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error("a frame offset that is not a finite constant is not supported");
        }
        if (Values.compare(value, zero, offset.type().kind()) < 0) {
            throw SqlState.INVALID_PRECEDING_OR_FOLLOWING_SIZE.error("a frame offset must not be negative");
        }
        return value;
    }

    /** A sort value in a type that sorts alike, and in which adding an offset neither overflows nor wraps round. */
    private static Expr measured(Expr value) {
        return Coercions.widen(
                value,
                switch (value.type().kind()) {
                    case SMALLINT, INTEGER, BIGINT -> Kind.NUMERIC;
                    case REAL -> Kind.DOUBLE;
                    case DATE -> Kind.TIMESTAMP;
                    case TIME -> Kind.INTERVAL;
                    default -> value.type().kind();
                });
    }

    /** What an edge's value is compared with. */
    static Expr comparable(Expr sortValue) {
        return canonical(measured(sortValue));
    }

    /** Numerics of two scales are equal only in this form, even if each has a scale of its own. */
    private static Expr canonical(Expr value) {
        Type type = Type.of(value.type().kind());
        return type.hasEqualForms() ? Expr.call(Forms.CANONICAL, type, value) : value;
    }

    List<Expr> reads() {
        return Stream.of(start.value(), end.value()).filter(Objects::nonNull).toList();
    }
}
