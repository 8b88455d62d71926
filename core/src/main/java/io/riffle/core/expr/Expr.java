package io.riffle.core.expr;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import io.riffle.core.batch.Column;
import io.riffle.core.type.Numerics;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.math.RoundingMode;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A typed scalar expression. It is data: plans store it, and {@link Evaluator} runs it. */
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME, property = "is")
public sealed interface Expr {
    Literal TRUE = Literal.of(true, Type.BOOLEAN);
    Literal FALSE = Literal.of(false, Type.BOOLEAN);

    Type type();

    /** A column of the input. */
    record Ref(int column, Type type) implements Expr {}

    /** A value in its text form, or null. */
    record Literal(@Nullable String text, Type type) implements Expr {
        public static Literal of(@Nullable Object value, Type type) {
            return new Literal(value == null ? null : TextForm.format(value, type.kind()), type);
        }

        /** How a key column would store this value. If it cannot, this is some other value: check the rows found. */
        public Literal asKeyOf(Type column) {
            if (column.scale() != Type.ANY && value() instanceof Number number) {
                return of(Numerics.round(number, column.scale(), RoundingMode.DOWN), column);
            }
            return Evaluator.constant(new Literal(text, Type.of(type.kind())).canonical());
        }

        public Column column() {
            return Values.column(type.kind(), Collections.singletonList(value()));
        }

        public @Nullable Object value() {
            return text == null ? null : TextForm.parse(text, Type.of(type.kind()));
        }
    }

    /** A function or operator, with arguments of exactly the kinds that its definition takes. */
    record Call(String function, List<Expr> arguments, Type type) implements Expr {
        public List<Type> argumentTypes() {
            return arguments.stream().map(Expr::type).toList();
        }
    }

    static Expr call(String function, Type type, Expr... arguments) {
        return new Call(function, List.of(arguments), type);
    }

    static Expr test(String function, Expr... arguments) {
        return call(function, Type.BOOLEAN, arguments);
    }

    static Expr and(List<Expr> conditions) {
        if (conditions.size() <= 1) {
            return conditions.isEmpty() ? TRUE : conditions.get(0);
        }
        return new Call(Forms.AND, List.copyOf(conditions), Type.BOOLEAN);
    }

    /** The conditions that must all hold for this one to. */
    default List<Expr> conjuncts() {
        if (this instanceof Call call && call.function().equals(Forms.AND)) {
            return call.arguments().stream()
                    .flatMap(argument -> argument.conjuncts().stream())
                    .toList();
        }
        return equals(TRUE) ? List.of() : List.of(this);
    }

    /** The columns that the expression reads. */
    default Set<Integer> columns() {
        Set<Integer> columns = new TreeSet<>();
        substitute(ref -> {
            columns.add(ref.column());
            return ref;
        });
        return columns;
    }

    /** The expression with each column replaced. */
    default Expr substitute(Function<Ref, Expr> replacement) {
        if (this instanceof Call call) {
            List<Expr> arguments = call.arguments().stream()
                    .map(argument -> argument.substitute(replacement))
                    .toList();
            return new Call(call.function(), arguments, call.type());
        }
        return this instanceof Ref ref ? replacement.apply(ref) : this;
    }

    /** An expression whose values are stored alike exactly when SQL calls this one's equal. */
    default Expr canonical() {
        boolean already = this instanceof Call call && call.function().equals(Forms.CANONICAL);
        return type().hasEqualForms() && !already ? call(Forms.CANONICAL, type(), this) : this;
    }
}
