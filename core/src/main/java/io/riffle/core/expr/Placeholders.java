package io.riffle.core.expr;

import io.riffle.core.error.SqlException;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Json;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What stands for a parameter in the plan of a statement that is run many times. Each is filled in before the plan runs. */
public final class Placeholders {

    /** The number that stands for the time of the statement. */
    public static final int NOW = 0;

    private Placeholders() {}

    public static Expr of(int number, Type type) {
        return new Expr.Call("$" + number, List.of(), type);
    }

    public static boolean isOne(Expr expr) {
        return expr instanceof Expr.Call call && call.function().charAt(0) == '$';
    }

    public static int number(Expr placeholder) {
        return Integer.parseInt(((Expr.Call) placeholder).function().substring(1));
    }

    public static Stream<Expr> in(Expr expr) {
        return isOne(expr)
                ? Stream.of(expr)
                : expr instanceof Expr.Call call ? call.arguments().stream().flatMap(Placeholders::in) : Stream.of();
    }

    /** Whether an expression is a literal, or will be once it is filled in. */
    public static boolean isFixed(Expr expr) {
        return expr instanceof Expr.Literal
                || (in(expr).findAny().isPresent() && expr.columns().isEmpty() && !HostFunctions.areCalledIn(expr));
    }

    /** Takes the text of each number's value. What has become constant is computed, unless that fails. */
    public static Expr fill(Expr expr, IntFunction<@Nullable String> texts) {
        if (isOne(expr)) {
            return literal(texts.apply(number(expr)), expr.type());
        }
        if (!(expr instanceof Expr.Call call)) {
            return expr;
        }
        List<Expr> arguments = new ArrayList<>(call.arguments().size());
        boolean isChanged = false;
        boolean isConstant = !HostFunctions.isCall(call);
        for (Expr argument : call.arguments()) {
            Expr filled = fill(argument, texts);
            arguments.add(filled);
            isChanged |= filled != argument;
            isConstant &= filled instanceof Expr.Literal;
        }
        Expr.Call filled = isChanged ? new Expr.Call(call.function(), arguments, call.type()) : call;
        try {
            return isChanged
                            && isConstant
                            && Functions.find(filled)
                                    .filter(Definition::givesRows)
                                    .isEmpty()
                    ? Evaluator.constant(filled)
                    : filled;
        } catch (SqlException e) {
            return filled;
        }
    }

    /** An array may also be written as in JSON. */
    public static Expr.Literal literal(@Nullable String text, Type type) {
        Kind kind = type.kind();
        if (text != null && kind.isArray() && text.startsWith("[")) {
            List<@Nullable String> elements = new ArrayList<>();
            Json.parse(text)
                    .elements()
                    .forEach(
                            element -> elements.add(kind.element().isDocument() ? element.text() : element.unquoted()));
            return literal(TextForm.format(new ArrayValue(Kind.TEXT, elements), Kind.TEXT_ARRAY), type);
        }
        return Expr.Literal.of(text == null ? null : TextForm.parse(text, Type.of(kind)), type);
    }
}
