package io.riffle.core.expr;

import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Collation;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** All functions and operators by name. To add one, define it in the class for its family of types. */
public final class Functions {
    private static final Functions ALL = new Functions();

    private final Map<String, List<Definition>> byName = new HashMap<>();

    private Functions() {
        NumberFunctions.defineIn(this);
        TextFunctions.defineIn(this);
        TimeFunctions.defineIn(this);
        MathFunctions.defineIn(this);
        CalendarFunctions.defineIn(this);
        MatchFunctions.defineIn(this);
        PatternFunctions.defineIn(this);
        EncodingFunctions.defineIn(this);
        DocumentFunctions.defineIn(this);
        JsonFunctions.defineIn(this);
        JsonEditFunctions.defineIn(this);
        JsonTextFunctions.defineIn(this);
        JsonPathFunctions.defineIn(this);
        QuotingFunctions.defineIn(this);
        SketchFunctions.defineIn(this);
        ArrayFunctions.defineIn(this);
        SeriesFunctions.defineIn(this);
    }

    public static List<Definition> overloads(String name) {
        return ALL.byName.getOrDefault(name, List.of());
    }

    /** A function as messages and the catalog name it. */
    public static String signature(String name, List<Kind> parameters) {
        return parameters.stream().map(Kind::sqlName).collect(Collectors.joining(", ", name + "(", ")"));
    }

    public static Set<String> names() {
        return Set.copyOf(ALL.byName.keySet());
    }

    Definition define(String name, Kind result, Kind... parameters) {
        Definition definition = new Definition(result, List.of(parameters));
        byName.computeIfAbsent(name, unused -> new ArrayList<>()).add(definition);
        return definition;
    }

    static Kernel kernel(Expr.Call call) {
        List<Expr> arguments = call.arguments();
        Type first = arguments.isEmpty() ? Type.UNKNOWN : arguments.get(0).type();
        if (Forms.COMPARISONS.contains(call.function())) {
            return Comparisons.compare(call.function(), first.kind());
        }
        return switch (call.function()) {
            case Forms.NOT -> Kernels.longs(Kind.BOOLEAN, (value, same) -> 1 - value);
            case Forms.IS_NULL -> (columns, size, errors) -> Kernels.test(List.of(), size, columns.get(0)::isNull);
            case Forms.IS_TRUE -> (columns, size, errors) -> ((LongColumn) columns.get(0)).withoutNulls();
            case Forms.SAME -> Comparisons.same(first.kind());
            case Forms.IDENTICAL -> Comparisons.same(Kind.UNKNOWN);
            case Forms.IN -> Comparisons.in(first, arguments.subList(1, arguments.size()));
            case Forms.ANY -> AnyElement.kernel(call);
            case Forms.TRY_CAST -> Casts.attempt(first, call.type());
            case Forms.SUM_OF_PARTS -> SplitSums.kernel(call);
            case Forms.ARRAY -> ArrayFunctions.construct(call);
            case Forms.GREATEST -> Comparisons.extreme(1, first.kind());
            case Forms.LEAST -> Comparisons.extreme(-1, first.kind());
            case Forms.CANONICAL -> Comparisons.canonical(first);
            case Forms.CAST, Forms.ASSIGN ->
                Casts.kernel(first, call.type(), call.function().equals(Forms.CAST));
            case Forms.FAIL ->
                Definition.boxed(call, values -> {
                    throw SqlState.valueOf(values.text(0)).error("%s", values.text(1));
                });
            default -> definition(call).kernel(call);
        };
    }

    /** A call of a function that goes by a collation, as one under that. Any other call stays as it is. */
    public static Expr.Call under(Collation collation, Expr.Call call) {
        Expr.Call spelled = new Expr.Call(collation.spell(call.function()), call.arguments(), call.type());
        return find(spelled).isPresent() ? spelled : call;
    }

    /** Whether a NULL literal among its arguments decides a call. */
    public static boolean isSureToBeNull(Expr.Call call) {
        List<Expr> arguments = call.arguments();
        int first = (int)
                arguments.stream().takeWhile(argument -> !isNull(argument)).count();
        return first < arguments.size()
                && (Forms.COMPARISONS.contains(call.function())
                        || call.function().equals(Forms.CAST)
                        || find(call)
                                .filter(definition -> first < definition.strictArguments())
                                .isPresent());
    }

    /** It looks no deeper than one call, since any deeper one that is sure to be null has become a literal. */
    private static boolean isNull(Expr expr) {
        return expr instanceof Expr.Call call
                ? call.arguments().stream().noneMatch(Expr.Call.class::isInstance) && isSureToBeNull(call)
                : expr instanceof Expr.Literal literal && literal.text() == null;
    }

    /** The definition of a call, unless that is one of the {@link Forms}. */
    public static Optional<Definition> find(Expr.Call call) {
        List<Kind> kinds = call.argumentTypes().stream().map(Type::kind).toList();
        return overloads(call.function()).stream()
                .filter(definition -> definition.parameters().equals(kinds))
                .findFirst();
    }

    static Definition definition(Expr.Call call) {
        return find(call)
                .orElseThrow(() -> SqlState.UNDEFINED_FUNCTION.error(
                        "function %s%s does not exist", call.function(), call.argumentTypes()));
    }
}
