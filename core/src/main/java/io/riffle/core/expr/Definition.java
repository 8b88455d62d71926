package io.riffle.core.expr;

import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import java.util.List;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Function;
import java.util.function.LongBinaryOperator;
import java.util.function.LongUnaryOperator;

/** One overload of a function or operator: what it takes, what it gives, and how it runs. */
public final class Definition {
    private final List<Kind> parameters;
    private Function<List<Expr>, Type> resultType;
    private Function<Expr.Call, Kernel> kernel = call -> {
        throw new IllegalStateException(call.function() + " is declared but has no body");
    };

    Definition(Kind result, List<Kind> parameters) {
        this.parameters = parameters;
        this.resultType = arguments -> Type.of(result);
    }

    public List<Kind> parameters() {
        return parameters;
    }

    public Type resultType(List<Expr> arguments) {
        return resultType.apply(arguments);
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

    static Kernel boxed(Expr.Call call, Kernels.Boxed function) {
        return Kernels.boxed(call.arguments().stream().map(Expr::type).toList(), call.type(), function);
    }
}
