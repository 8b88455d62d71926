package io.riffle.sql.physical;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.TimeExprs;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.TimeCondition;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;

/** Finds the conditions of a join that keep the times of its sides near each other. */
final class Ranges {
    private Ranges() {}

    static List<Node.Join.Range> among(List<Expr> conditions, Flow left, Flow right) {
        List<Node.Join.Range> ranges = new ArrayList<>();
        for (Expr condition : conditions) {
            if (condition instanceof Expr.Call call
                    && call.function().matches("[<>]=?")
                    && !TimeCondition.readsTime(call)
                    && !HostFunctions.areCalledIn(call)) {
                List<Expr> sides =
                        times(call.arguments().get(0), call.arguments().get(1));
                boolean firstIsLater = call.function().startsWith(">");
                Expr later = sides.get(firstIsLater ? 0 : 1);
                Expr earlier = sides.get(firstIsLater ? 1 : 0);
                if (!call.function().endsWith("=") && earlier.type().kind().isTimestamp()) {
                    earlier = TimeExprs.shift(earlier, 1);
                }
                if (isTimeOf(later, left) && isTimeOf(earlier, right)) {
                    ranges.add(new Node.Join.Range(true, left.locate(later), right.locate(earlier)));
                } else if (isTimeOf(later, right) && isTimeOf(earlier, left)) {
                    ranges.add(new Node.Join.Range(false, right.locate(later), left.locate(earlier)));
                }
            }
        }
        return ranges;
    }

    /** What is compared. A difference of two times and an interval compare as the one time and the other plus that interval do. */
    private static List<Expr> times(Expr first, Expr second) {
        for (boolean isFirst : List.of(true, false)) {
            OptionalLong length = TimeExprs.lengthOf(isFirst ? second : first);
            if (length.isPresent()
                    && (isFirst ? first : second) instanceof Expr.Call difference
                    && difference.function().equals("-")
                    && difference.argumentTypes().stream()
                            .allMatch(type -> type.kind().isTimestamp())) {
                Expr time = difference.arguments().get(0);
                Expr other = TimeExprs.shift(difference.arguments().get(1), length.getAsLong());
                return isFirst ? List.of(time, other) : List.of(other, time);
            }
        }
        return List.of(first, second);
    }

    private static boolean isTimeOf(Expr value, Flow side) {
        return TimeExprs.isPoint(value.type())
                && !value.columns().isEmpty()
                && Columns.ids(side.columns()).containsAll(value.columns());
    }
}
