package io.riffle.sql.bind;

import static java.util.Objects.requireNonNull;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Placeholders;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The types of a statement's parameters, and their values unless it is planned for any. */
public final class Parameters {

    public static final Parameters NONE = new Parameters(List.of(), List.of(), 0);

    private final List<Kind> kinds;
    private final @Nullable List<? extends @Nullable String> texts;
    private final long nowMicros;
    private final List<Expr> pinned = new ArrayList<>();

    /** One whose kind is unknown takes that of its place, as a quoted literal does. */
    public Parameters(List<Kind> kinds, @Nullable List<? extends @Nullable String> texts, long nowMicros) {
        this.kinds = kinds;
        this.texts = texts;
        this.nowMicros = nowMicros;
    }

    /** For a plan that has {@link Placeholders}. */
    public static Parameters open(List<Kind> kinds) {
        return new Parameters(kinds, null, 0);
    }

    /** The kind of a string, a {@link BigDecimal}, a boolean or null, as a literal would have it. */
    public static Kind kindOf(@Nullable Object value) {
        return value instanceof Boolean
                ? Kind.BOOLEAN
                : value instanceof Number
                        ? Types.number(value.toString()).type().kind()
                        : Kind.UNKNOWN;
    }

    /** Those placeholders whose values the plan has had to make up, so that it is good only for its types. */
    public List<Expr> pinned() {
        return pinned;
    }

    /** The value with a number, as {@link Placeholders#fill} takes it. */
    public @Nullable String text(int number) {
        return number == Placeholders.NOW
                ? TextForm.format(nowMicros, Kind.TIMESTAMPTZ)
                : requireNonNull(texts).get(number - 1);
    }

    Expr bind(int number) {
        Kind kind = number == Placeholders.NOW ? Kind.TIMESTAMPTZ : kinds.get(number - 1);
        if (texts == null) {
            return Placeholders.of(number, Type.of(kind));
        }
        Expr.Literal literal = Placeholders.literal(text(number), Type.of(kind));
        return literal.value() instanceof BigDecimal exact
                ? Expr.Literal.of(exact, Type.numeric(Type.ANY, exact.scale()))
                : literal;
    }

    int count() {
        return kinds.size();
    }
}
