package io.riffle.core.expr;

import static io.riffle.core.type.Kind.INTEGER;
import static io.riffle.core.type.Kind.JSONB;
import static io.riffle.core.type.Kind.TEXT;

import io.riffle.core.type.Jsonb;
import io.riffle.core.type.Kind;
import org.jspecify.annotations.Nullable;

/** Functions on {@code jsonb}. */
final class JsonFunctions {
    private JsonFunctions() {}

    static void defineIn(Functions all) {
        definePart(all, "->", TEXT, values -> values.json(0).field(values.text(1)));
        definePart(all, "->", INTEGER, values -> element(values.json(0), values.integer(1)));
    }

    /** An operator that finds a part, and its twin with a further {@code >} that gives the part as text. */
    private static void definePart(Functions all, String name, Kind selector, Kernels.Boxed part) {
        all.define(name, JSONB, JSONB, selector).onValues(part);
        all.define(name + ">", TEXT, JSONB, selector)
                .onValues(values -> part.apply(values) instanceof Jsonb found ? found.unquoted() : null);
    }

    /** To this operator a scalar is an array of one element. */
    private static @Nullable Jsonb element(Jsonb json, long index) {
        return isScalar(json) && (index == 0 || index == -1) ? json : json.element(index);
    }

    private static boolean isScalar(Jsonb json) {
        return json.shape() != Jsonb.Shape.ARRAY && json.shape() != Jsonb.Shape.OBJECT;
    }
}
