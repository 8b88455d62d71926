package io.riffle.core.expr;

import static java.util.Objects.requireNonNull;

import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Values;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** {@link Forms#ANY}: true if the operator holds for any element; else null if it is null for any; else false. */
final class AnyElement {
    private AnyElement() {}

    static Kernel kernel(Expr.Call call) {
        String operator = requireNonNull(((Expr.Literal) call.arguments().get(2)).text());
        return Forms.COMPARISONS.contains(operator) ? comparing(call, operator) : matching(call, operator);
    }

    private static Kernel comparing(Expr.Call call, String operator) {
        return Kernels.boxed(call.argumentTypes(), call.type(), 0, values -> {
            if (!(values.orNull(1) instanceof ArrayValue array)) {
                return null;
            }
            Object subject = values.orNull(0);
            return any(
                    array,
                    element -> subject == null
                            ? null
                            : (Boolean) (operator.indexOf("<=>"
                                            .charAt(1
                                                    + Integer.signum(
                                                            Values.compare(subject, element, array.element()))))
                                    >= 0));
        });
    }

    /** The patterns are compiled once for as long as rows have the same. */
    private static Kernel matching(Expr.Call call, String operator) {

        Latest<ArrayValue, Map<Object, Predicate<String>>> compiled = new Latest<>(array -> new HashMap<>());
        return Kernels.boxed(call.argumentTypes(), call.type(), 0, values -> {
            if (!(values.orNull(1) instanceof ArrayValue array)) {
                return null;
            }
            Map<Object, Predicate<String>> patterns = compiled.get(array);
            return any(
                    array,
                    pattern -> values.orNull(0) instanceof String text
                            ? (Boolean) patterns.computeIfAbsent(
                                            pattern, added -> MatchFunctions.compile(operator, (String) added))
                                    .test(text)
                            : null);
        });
    }

    private static @Nullable Boolean any(ArrayValue array, Function<Object, @Nullable Boolean> test) {
        Boolean result = false;
        for (Object element : array.elements()) {
            Boolean holds = element == null ? null : test.apply(element);
            if (holds == null) {
                result = null;
            } else if (holds) {
                return true;
            }
        }
        return result;
    }
}
