package io.riffle.core.expr;

import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The scalar functions that the program around the engine lends it. A plan holds only their names and types, and so runs
 * only in a program that has them. Each gives null if an argument is null.
 */
public record HostFunctions(List<HostFunctions.Overload> overloads) {
    public static final HostFunctions NONE = new HostFunctions(List.of());

    private static final String PREFIX = "host ";

    /** Its body takes and gives values in the forms that {@link Values} lists. */
    public record Overload(
            String name, List<Kind> parameters, Kind result, Function<List<Object>, @Nullable Object> body) {
        public Expr call(List<Expr> arguments) {
            return new Expr.Call(PREFIX + name, arguments, Type.of(result));
        }
    }

    public HostFunctions {
        Set<List<Object>> seen = new HashSet<>();
        for (Overload overload : overloads) {
            if (!seen.add(List.of(overload.name(), overload.parameters()))) {
                throw SqlState.DUPLICATE_FUNCTION.error(
                        "function %s is defined twice", Functions.signature(overload.name(), overload.parameters()));
            }
        }
    }

    public List<Overload> named(String name) {
        return overloads.stream()
                .filter(overload -> overload.name().equals(name))
                .toList();
    }

    public static boolean isCall(Expr.Call call) {
        return call.function().startsWith(PREFIX);
    }

    /** The name of a function as it is written, whoever's it is. */
    public static String nameOf(Expr.Call call) {
        return isCall(call) ? call.function().substring(PREFIX.length()) : call.function();
    }

    public static boolean areCalledIn(Expr expr) {
        return expr instanceof Expr.Call call
                && (isCall(call) || call.arguments().stream().anyMatch(HostFunctions::areCalledIn));
    }

    Kernel kernel(Expr.Call call) {
        List<Kind> kinds = call.argumentTypes().stream().map(Type::kind).toList();
        Overload found = named(nameOf(call)).stream()
                .filter(overload -> overload.parameters().equals(kinds)
                        && overload.result() == call.type().kind())
                .findFirst()
                .orElseThrow(() -> SqlState.UNDEFINED_FUNCTION.error(
                        "this application has no function %s that returns %s; bring it back, or replace the view that calls it",
                        Functions.signature(nameOf(call), kinds), call.type()));
        if (kinds.isEmpty()) {
            // With no argument that varies, it would be called just once for all rows.
            Kernel perRow = Kernels.boxed(
                    List.of(Type.BIGINT), call.type(), values -> found.body().apply(List.of()));
            return (columns, size, errors) ->
                    perRow.apply(List.of(LongColumn.of(LongStream.range(0, size).toArray())), size, errors);
        }
        return Definition.boxed(
                call,
                values -> found.body()
                        .apply(IntStream.range(0, values.count())
                                .mapToObj(values::get)
                                .toList()));
    }
}
