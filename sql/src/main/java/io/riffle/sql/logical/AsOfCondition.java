package io.riffle.sql.logical;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The condition of an ASOF JOIN.
 *
 * @param time the two sides of its one inequality
 * @param looksBack whether the left one is the greater
 * @param onRight conditions that only say which right rows there are
 */
public record AsOfCondition(
        List<JoinKey> keys, JoinKey time, boolean looksBack, boolean inclusive, List<Expr> onRight) {
    /** @throws SqlException if the condition is of another form */
    public static AsOfCondition of(Rel.Match match) {
        Set<Integer> left = Columns.ids(match.left().columns());
        Set<Integer> right = Columns.ids(match.right().columns());
        List<Expr> rest = new ArrayList<>(match.condition().conjuncts());
        List<Expr> onRight = FilterPushdown.take(rest, match.right().columns());
        List<JoinKey> keys = rest.stream()
                .flatMap(each -> JoinKey.of(each, left, right).stream())
                .toList();
        rest.removeIf(each -> JoinKey.of(each, left, right).isPresent());
        if (rest.size() == 1
                && rest.get(0) instanceof Expr.Call call
                && call.function().matches("[<>]=?")) {
            Optional<JoinKey> time =
                    JoinKey.of(new Expr.Call(Forms.EQUALS, call.arguments(), call.type()), left, right);
            if (time.isPresent()) {
                boolean leftIsFirst = left.containsAll(call.arguments().get(0).columns());
                return new AsOfCondition(
                        keys,
                        time.get(),
                        call.function().startsWith(">") == leftIsFirst,
                        call.function().endsWith("="),
                        onRight);
            }
        }
        throw SqlState.FEATURE_NOT_SUPPORTED.error(
                "ASOF JOIN needs exactly one inequality between its sides, such as t.at >= p.at, and beside that takes only equalities and conditions on the right side");
    }
}
