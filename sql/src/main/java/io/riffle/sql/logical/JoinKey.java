package io.riffle.sql.logical;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.type.Type;
import java.util.Optional;
import java.util.Set;

/**
 * An equality between the two sides of a join, as expressions that are stored alike exactly when it holds.
 *
 * @param matchesNulls whether two nulls are a match
 */
public record JoinKey(Expr left, Expr right, boolean matchesNulls) {
    static final Set<String> EQUALITIES = Set.of(Forms.EQUALS, Forms.SAME, Forms.IDENTICAL);

    /** The key that a condition is, given the ids of each side's columns. */
    public static Optional<JoinKey> of(Expr condition, Set<Integer> left, Set<Integer> right) {
        if (condition instanceof Expr.Call call && EQUALITIES.contains(call.function())) {
            for (int side = 0; side < 2; side++) {
                Expr first = call.arguments().get(side);
                Expr second = call.arguments().get(1 - side);
                if (reads(first, left) && reads(second, right)) {
                    boolean storedAlike = call.function().equals(Forms.IDENTICAL)
                            || (!first.type().hasEqualForms()
                                    && first.type().scale() == second.type().scale());
                    return Optional.of(new JoinKey(
                            storedAlike ? first : canonical(first),
                            storedAlike ? second : canonical(second),
                            !call.function().equals(Forms.EQUALS)));
                }
            }
        }
        return Optional.empty();
    }

    private static boolean reads(Expr expr, Set<Integer> side) {
        Set<Integer> read = expr.columns();
        return !read.isEmpty() && side.containsAll(read);
    }

    private static Expr canonical(Expr expr) {
        return Expr.call(Forms.CANONICAL, Type.of(expr.type().kind()), expr);
    }
}
