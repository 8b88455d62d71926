package io.riffle.core.expr;

import static java.util.Objects.requireNonNull;

import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Function;
import java.util.function.LongBinaryOperator;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One overload of a function or operator: what it takes, what it gives, and how it runs. */
public final class Definition {
    /** A parameter that a call can name, with the text of its default if it has one. */
    public record Parameter(String name, Optional<String> fallback) {}

    private final List<Kind> parameters;
    private Function<List<Expr>, Type> resultType;
    private Function<Expr.Call, Kernel> kernel = call -> {
        throw new IllegalStateException(call.function() + " is declared but has no body");
    };

    private @Nullable Function<Expr.Call, Function<Kernels.Arguments, Expansion>> expansion;
    private List<Field> columns = List.of();
    private List<Parameter> named = List.of();
    private int strictArguments;
    private boolean partial;
    private Consumer<List<Expr>> check = arguments -> {};

    Definition(Kind result, List<Kind> parameters) {
        this.parameters = parameters;
        this.strictArguments = parameters.size();
        this.resultType = arguments -> Type.of(result);
    }

    public List<Kind> parameters() {
        return parameters;
    }

    /** None if its arguments can be given only by their places. */
    public List<Parameter> namedParameters() {
        return named;
    }

    /** Takes a list like {@code target, silent=false}. */
    Definition taking(String list) {
        named = Stream.of(list.split(", "))
                .map(each -> each.split("="))
                .map(parts -> new Parameter(parts[0], Stream.of(parts).skip(1).findFirst()))
                .toList();
        return this;
    }

    public Type resultType(List<Expr> arguments) {
        return resultType.apply(arguments);
    }

    /** Whether it gives any number of rows in place of a value. */
    public boolean givesRows() {
        return expansion != null;
    }

    /** The columns of those rows, or none if there is just one that is named after the function. */
    public List<Field> columns() {
        return columns;
    }

    /** Whether it fails on some ordinary values, which a query may take care to keep from it. */
    public boolean isPartial() {
        return partial;
    }

    Function<Kernels.Arguments, Expansion> expansion(Expr.Call call) {
        return requireNonNull(expansion).apply(call);
    }

    /** A null among so many of the first arguments gives null, or no rows. */
    int strictArguments() {
        return strictArguments;
    }

    /** Refuses a literal argument on which every row would fail. */
    public void checkLiterals(List<Expr> arguments) {
        check.accept(arguments);
    }

    /** For an argument that is a pattern, a format or a name, with a way to read it that throws if it is wrong. */
    Definition reading(int place, Consumer<String> reader) {
        check = arguments -> {
            if (arguments.get(place) instanceof Expr.Literal literal && literal.text() != null) {
                reader.accept(literal.text());
            }
        };
        return this;
    }

    Definition partial() {
        partial = true;
        return this;
    }

    Definition named(Field... fields) {
        columns = List.of(fields);
        return this;
    }

    void expands(Function<Kernels.Arguments, Expansion> function) {
        expandsWith(call -> function);
    }

    /** For a function that takes nulls itself, but for its first {@code strict} arguments. */
    void expandsNullable(int strict, Function<Expr.Call, Function<Kernels.Arguments, Expansion>> factory) {
        strictArguments = strict;
        expandsWith(factory);
    }

    void expandsWith(Function<Expr.Call, Function<Kernels.Arguments, Expansion>> factory) {
        expansion = factory;
    }

    Kernel kernel(Expr.Call call) {
        return kernel.apply(call);
    }

    /** For a result whose modifiers follow from the arguments. */
    Definition typed(Function<List<Expr>, Type> type) {
        resultType = type;
        return this;
    }

    void runs(Function<Expr.Call, Kernel> factory) {
        kernel = factory;
    }

    void onLongs(LongBinaryOperator function) {
        runs(call -> Kernels.longs(call.type().kind(), function));
    }

    void onLong(LongUnaryOperator function) {
        onLongs((value, same) -> function.applyAsLong(value));
    }

    void onFloats(DoubleBinaryOperator function) {
        runs(call -> Kernels.floats(function));
    }

    void onFloat(DoubleUnaryOperator function) {
        onFloats((value, same) -> function.applyAsDouble(value));
    }

    void onValues(Kernels.Boxed function) {
        runs(call -> boxed(call, function));
    }

    /** For a function that takes nulls itself, but for its first {@code strict} arguments. */
    void onNullable(int strict, Kernels.Boxed function) {
        strictArguments = strict;
        runs(call -> Kernels.boxed(call.argumentTypes(), call.type(), strict, function));
    }

    static Kernel boxed(Expr.Call call, Kernels.Boxed function) {
        return Kernels.boxed(call.argumentTypes(), call.type(), function);
    }
}
