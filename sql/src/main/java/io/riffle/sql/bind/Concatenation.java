package io.riffle.sql.bind;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import java.util.List;

/** {@code concat} and {@code concat_ws}, which take any number of values of any type and pass over nulls. */
final class Concatenation {
    private Concatenation() {}

    static Expr of(List<Expr> values) {
        return values.stream()
                .map(value -> Coercions.fold(
                        Forms.COALESCE, List.of(text(value), new Expr.Literal("", Type.TEXT)), Type.TEXT))
                .reduce((left, right) -> Coercions.call("||", List.of(left, right)))
                .orElseThrow();
    }

    /** Puts the separator before each value, and then cuts off the first. */
    static Expr separated(Expr separator, List<Expr> values) {
        Expr length = Coercions.call("length", List.of(Coercions.typed(separator)));
        Expr all = of(values.stream()
                .map(value -> Coercions.call("||", List.of(separator, text(value))))
                .toList());
        return Coercions.call(
                "substr", List.of(all, Coercions.call("+", List.of(length, Expr.Literal.of(1L, Type.INTEGER)))));
    }

    /** Unlike in a cast, a boolean is written as one letter here, and a char keeps its padding. */
    static Expr text(Expr value) {
        if (value.type().kind() == Kind.CHAR) {
            return Coercions.call("with padding", value);
        }
        return Coercions.cast(value, value.type().kind() == Kind.BOOLEAN ? Type.varchar(1) : Type.TEXT);
    }
}
