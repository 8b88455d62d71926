package io.riffle.core.expr;

import static io.riffle.core.type.Kind.BOOLEAN;
import static io.riffle.core.type.Kind.JSONB;
import static io.riffle.core.type.Kind.JSONB_ARRAY;
import static io.riffle.core.type.Kind.TEXT;
import static io.riffle.core.type.Kind.TEXT_ARRAY;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Jsonb;
import io.riffle.core.type.Kind;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tests on {@code jsonb}, and the functions that make it. */
final class JsonFunctions {
    private JsonFunctions() {}

    static void defineIn(Functions all) {
        all.define("@>", BOOLEAN, JSONB, JSONB).onValues(values -> containsAtTop(values.json(0), values.json(1)));
        all.define("<@", BOOLEAN, JSONB, JSONB).onValues(values -> containsAtTop(values.json(1), values.json(0)));
        all.define("?", BOOLEAN, JSONB, TEXT).onValues(values -> has(values.json(0), values.text(1)));
        all.define("?|", BOOLEAN, JSONB, TEXT_ARRAY)
                .onValues(values -> keys(values).anyMatch(key -> has(values.json(0), key)));
        all.define("?&", BOOLEAN, JSONB, TEXT_ARRAY)
                .onValues(values -> keys(values).allMatch(key -> has(values.json(0), key)));
        defineMakers(all);
    }

    private static void defineMakers(Functions all) {
        for (Kind element : Kind.elements()) {
            for (Kind kind : List.of(element, element.array())) {
                all.define("to_jsonb", JSONB, kind).onValues(values -> Jsonb.from(values.get(0), kind));
            }
        }
        all.define("||", JSONB, JSONB, JSONB).onValues(values -> concat(values.json(0), values.json(1)));
        all.define("-", JSONB, JSONB, TEXT)
                .partial()
                .onValues(values -> without(values.json(0), Set.of(values.text(1))));
        all.define("-", JSONB, JSONB, TEXT_ARRAY)
                .partial()
                .onValues(values -> without(values.json(0), keys(values).collect(Collectors.toSet())));
        all.define("jsonb_strip_nulls", JSONB, JSONB)
                .onValues(values -> Jsonb.of(withoutNulls(values.json(0).tree())));
        // The binder makes jsonb_build_object and jsonb_object_agg of these two.
        all.define("object of pairs", JSONB, TEXT_ARRAY, JSONB_ARRAY)
                .partial()
                .onValues(values -> object(values.array(0), values.array(1)));
        all.define("union of objects", JSONB, JSONB_ARRAY)
                .onValues(values -> union(values.array(0).elements()));
    }

    private static boolean containsAtTop(Jsonb whole, Jsonb part) {
        boolean asElement = whole.shape() == Jsonb.Shape.ARRAY && part.isScalar();
        return contains(whole.canonical(), (asElement ? Jsonb.of(List.of(part)) : part).canonical());
    }

    private static boolean contains(Jsonb whole, Jsonb part) {
        if (whole.shape() != part.shape() || part.isScalar()) {
            return whole.equals(part);
        }
        if (part.shape() == Jsonb.Shape.OBJECT) {
            Map<String, Jsonb> fields = whole.fields();
            return part.fields().entrySet().stream().allMatch(wanted -> {
                Jsonb found = fields.get(wanted.getKey());
                return found != null && contains(found, wanted.getValue());
            });
        }
        Set<Jsonb> elements = new HashSet<>(whole.elements());
        return part.elements().stream()
                .allMatch(wanted -> elements.contains(wanted)
                        || (!wanted.isScalar() && elements.stream().anyMatch(each -> contains(each, wanted))));
    }

    private static boolean has(Jsonb json, String key) {
        return json.shape() == Jsonb.Shape.OBJECT
                ? json.field(key) != null
                : asElements(json).anyMatch(each -> isOneOf(each, Set.of(key)));
    }

    private static Stream<String> keys(Kernels.Arguments values) {
        return values.array(1).elements().stream().filter(Objects::nonNull).map(String.class::cast);
    }

    private static Jsonb concat(Jsonb left, Jsonb right) {
        return left.shape() == Jsonb.Shape.OBJECT && right.shape() == Jsonb.Shape.OBJECT
                ? union(List.of(left, right))
                : Jsonb.of(Stream.concat(asElements(left), asElements(right)).toList());
    }

    private static Jsonb union(List<?> objects) {
        Map<String, Jsonb> fields = new HashMap<>();
        objects.forEach(object -> fields.putAll(((Jsonb) object).fields()));
        return Jsonb.of(fields);
    }

    private static Jsonb object(ArrayValue keys, ArrayValue values) {
        Map<Object, @Nullable Object> fields = new HashMap<>();
        for (int place = 0; place < keys.elements().size(); place++) {
            Object key = keys.elements().get(place);
            if (key == null) {
                throw SqlState.INVALID_PARAMETER_VALUE.error("the key of a jsonb object must not be null");
            }
            fields.put(key, values.elements().get(place));
        }
        return Jsonb.of(fields);
    }

    private static Jsonb without(Jsonb json, Set<String> keys) {
        if (json.isScalar()) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("cannot delete from scalar");
        }
        if (json.shape() == Jsonb.Shape.ARRAY) {
            return Jsonb.of(
                    asElements(json).filter(each -> !isOneOf(each, keys)).toList());
        }
        Map<String, Jsonb> fields = json.fields();
        fields.keySet().removeAll(keys);
        return Jsonb.of(fields);
    }

    private static @Nullable Object withoutNulls(@Nullable Object tree) {
        if (tree instanceof Map<?, ?> fields) {
            fields.values().removeIf(Objects::isNull);
            fields.values().forEach(JsonFunctions::withoutNulls);
        } else if (tree instanceof List<?> elements) {
            elements.forEach(JsonFunctions::withoutNulls);
        }
        return tree;
    }

    private static Stream<Jsonb> asElements(Jsonb json) {
        return json.shape() == Jsonb.Shape.ARRAY ? json.elements().stream() : Stream.of(json);
    }

    private static boolean isOneOf(Jsonb json, Set<String> strings) {
        return json.shape() == Jsonb.Shape.STRING && strings.contains(json.unquoted());
    }
}
