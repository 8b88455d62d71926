package io.riffle.sql.logical;

import io.riffle.core.expr.Definition;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.expr.Functions;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.type.Type;

/**
 * Tells where ordinary values can make an expression fail, so that it is not evaluated for rows that the query keeps
 * away from it. Overflow does not count: all arithmetic would, and nobody writes a guard against it.
 */
public final class Failures {
    private Failures() {}

    public static boolean isPossibleIn(Rel rel) {
        return rel.expressions().stream().anyMatch(Failures::isPossibleIn)
                || rel.inputs().stream().anyMatch(Failures::isPossibleIn);
    }

    public static boolean isPossibleIn(Expr expr) {
        return expr instanceof Expr.Call call
                && (failsItself(call) || call.arguments().stream().anyMatch(Failures::isPossibleIn));
    }

    private static boolean failsItself(Expr.Call call) {
        return switch (call.function()) {
            case "/", "%", "mod" ->
                !(call.arguments().get(1) instanceof Expr.Literal divisor)
                        || (divisor.value() instanceof Number number && number.doubleValue() == 0);
            case "substr", "substring", "split_part" ->
                call.arguments().size() == 3 && !(call.arguments().get(2) instanceof Expr.Literal);
            case Forms.CAST -> narrows(call.arguments().get(0).type(), call.type());
            case "sqrt", Forms.FAIL -> true;
            default ->
                HostFunctions.isCall(call)
                        || Functions.find(call).filter(Definition::isPartial).isPresent();
        };
    }

    private static boolean narrows(Type from, Type to) {
        return !to.kind().isText() && (!from.kind().widensTo(to.kind()) || to.precision() != Type.ANY);
    }
}
