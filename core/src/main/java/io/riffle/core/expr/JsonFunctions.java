package io.riffle.core.expr;

import static io.riffle.core.type.Kind.BOOLEAN;
import static io.riffle.core.type.Kind.INTEGER;
import static io.riffle.core.type.Kind.JSONB;
import static io.riffle.core.type.Kind.JSONB_ARRAY;
import static io.riffle.core.type.Kind.TEXT;
import static io.riffle.core.type.Kind.TEXT_ARRAY;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Field;
import io.riffle.core.type.Jsonb;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Functions on {@code jsonb}. */
final class JsonFunctions {
    private JsonFunctions() {}

    static void defineIn(Functions all) {
        definePart(all, "->", TEXT, values -> values.json(0).field(values.text(1)));
        definePart(all, "->", INTEGER, values -> element(values.json(0), values.integer(1)));
        definePart(all, "#>", TEXT_ARRAY, values -> follow(values.json(0), values.array(1)));
        all.define("jsonb_typeof", TEXT, JSONB)
                .onValues(values -> values.json(0).shape().name().toLowerCase(Locale.ROOT));
        all.define("jsonb_array_length", INTEGER, JSONB).partial().onValues(values ->
                (long) expect(Jsonb.Shape.ARRAY, values).size());
        defineRows(all, "", JSONB, json -> json);
        defineRows(all, "_text", TEXT, Jsonb::unquoted);
        all.define("jsonb_object_keys", TEXT, JSONB)
                .partial()
                .expands(values -> Expansion.of(
                        List.copyOf(expect(Jsonb.Shape.OBJECT, values).fields().keySet())));
        all.define("@>", BOOLEAN, JSONB, JSONB).onValues(values -> containsAtTop(values.json(0), values.json(1)));
        all.define("<@", BOOLEAN, JSONB, JSONB).onValues(values -> containsAtTop(values.json(1), values.json(0)));
        all.define("?", BOOLEAN, JSONB, TEXT).onValues(values -> has(values.json(0), values.text(1)));
        all.define("?|", BOOLEAN, JSONB, TEXT_ARRAY)
                .onValues(values -> keys(values).anyMatch(key -> has(values.json(0), key)));
        all.define("?&", BOOLEAN, JSONB, TEXT_ARRAY)
                .onValues(values -> keys(values).allMatch(key -> has(values.json(0), key)));
        defineMakers(all);
    }

    /** An operator that finds a part, and its twin with a further {@code >} that gives the part as text. */
    private static void definePart(Functions all, String name, Kind selector, Kernels.Boxed part) {
        all.define(name, JSONB, JSONB, selector).onValues(part);
        all.define(name + ">", TEXT, JSONB, selector)
                .onValues(values -> part.apply(values) instanceof Jsonb found ? found.unquoted() : null);
    }

    private static void defineRows(Functions all, String suffix, Kind kind, Function<Jsonb, @Nullable Object> convert) {
        Field value = new Field("value", Type.of(kind));
        all.define("jsonb_array_elements" + suffix, kind, JSONB)
                .partial()
                .named(value)
                .expands(values -> Expansion.of(expect(Jsonb.Shape.ARRAY, values).elements().stream()
                        .map(convert)
                        .toList()));
        all.define("jsonb_each" + suffix, kind, JSONB)
                .partial()
                .named(new Field("key", Type.TEXT), value)
                .expands(values -> {
                    List<Map.Entry<String, Jsonb>> fields = List.copyOf(
                            expect(Jsonb.Shape.OBJECT, values).fields().entrySet());
                    return new Expansion(
                            fields.size(),
                            (row, column) -> column == 0
                                    ? fields.get((int) row).getKey()
                                    : convert.apply(fields.get((int) row).getValue()));
                });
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

    private static Jsonb expect(Jsonb.Shape shape, Kernels.Arguments values) {
        Jsonb json = values.json(0);
        if (json.shape() != shape) {
            throw SqlState.INVALID_PARAMETER_VALUE.error(
                    "expected a jsonb %s but found %s",
                    shape.name().toLowerCase(Locale.ROOT), TextForm.quote(json.toString()));
        }
        return json;
    }

    /** To this operator a scalar is an array of one element. */
    private static @Nullable Jsonb element(Jsonb json, long index) {
        return isScalar(json) && (index == 0 || index == -1) ? json : json.element(index);
    }

    private static @Nullable Jsonb follow(Jsonb json, ArrayValue path) {
        Jsonb found = json;
        for (Object next : path.elements()) {
            if (found == null || !(next instanceof String step)) {
                return null;
            }
            found = found.shape() == Jsonb.Shape.ARRAY && step.matches("\\s*[+-]?[0-9]{1,10}")
                    ? found.element(Long.parseLong(step.strip()))
                    : found.field(step);
        }
        return found;
    }

    private static boolean containsAtTop(Jsonb whole, Jsonb part) {
        boolean asElement = whole.shape() == Jsonb.Shape.ARRAY && isScalar(part);
        return contains(whole.canonical(), (asElement ? Jsonb.of(List.of(part)) : part).canonical());
    }

    private static boolean contains(Jsonb whole, Jsonb part) {
        if (whole.shape() != part.shape() || isScalar(part)) {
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
                        || (!isScalar(wanted) && elements.stream().anyMatch(each -> contains(each, wanted))));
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
        if (isScalar(json)) {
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

    private static boolean isScalar(Jsonb json) {
        return json.shape() != Jsonb.Shape.ARRAY && json.shape() != Jsonb.Shape.OBJECT;
    }
}
