package io.riffle.core.expr;

import static io.riffle.core.type.Kind.JSON;
import static io.riffle.core.type.Kind.JSONB;
import static io.riffle.core.type.Kind.JSON_ARRAY;
import static io.riffle.core.type.Kind.TEXT;
import static io.riffle.core.type.Kind.TEXT_ARRAY;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Document;
import io.riffle.core.type.Json;
import io.riffle.core.type.Jsonb;
import io.riffle.core.type.Kind;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Functions that write JSON. Each spaces it as PostgreSQL's does, since {@code json} keeps that. */
final class JsonTextFunctions {
    private static final String INDENT = "    ";

    private JsonTextFunctions() {}

    static void defineIn(Functions all) {
        for (Kind element : Kind.elements()) {
            for (Kind kind : List.of(element, element.array())) {
                all.define("to_json", JSON, kind).onValues(values -> Json.from(values.get(0), kind));
            }
            all.define("array_to_json", JSON, element.array())
                    .onValues(values -> Json.from(values.get(0), element.array()));
            // The binder makes json_agg and json_build_array of this.
            all.define("json of elements", JSON, element.array(), TEXT)
                    .onValues(values -> array(values.array(0), values.text(1)));
        }
        all.define("json_strip_nulls", JSON, JSON).onValues(values -> ((Json) values.get(0)).withoutNulls());
        all.define("jsonb_pretty", TEXT, JSONB).onValues(values -> pretty(values.json(0), "\n"));
        for (Kind kind : List.of(JSONB, JSON)) {
            all.define(kind.sqlName() + "_object", kind, TEXT_ARRAY, TEXT_ARRAY)
                    .partial()
                    .onValues(values -> objectOfTexts(
                            values.array(0).elements(), values.array(1).elements(), kind));
            all.define(kind.sqlName() + "_object", kind, TEXT_ARRAY)
                    .partial()
                    .onValues(values ->
                            objectOfTexts(everyOther(values.array(0), 0), everyOther(values.array(0), 1), kind));
        }
        // It makes rows, json_build_object and json_object_agg of these two.
        all.define("json of pairs", JSON, TEXT_ARRAY, JSON_ARRAY, TEXT, TEXT)
                .partial()
                .onValues(values ->
                        object(values.array(0).elements(), values.array(1).elements(), values.text(2), values.text(3)));
        all.define("union of json objects", JSON, JSON_ARRAY)
                .onValues(values -> new Json(values.array(0).elements().stream()
                        .map(String::valueOf)
                        .map(object -> object.substring(1, object.length() - 1))
                        .collect(Collectors.joining(", ", "{ ", " }"))));
    }

    /** Takes what stands before each element but the first, unless that is NULL. */
    private static Json array(ArrayValue array, String separator) {
        StringBuilder text = new StringBuilder("[");
        for (Object element : array.elements()) {
            text.append(text.length() == 1 ? "" : element == null ? ", " : separator)
                    .append(Json.from(element, array.element()));
        }
        return new Json(text.append(']').toString());
    }

    private static Json object(List<?> keys, List<?> values, String colon, String comma) {
        if (keys.stream().anyMatch(Objects::isNull)) {
            throw SqlState.NULL_VALUE_NOT_ALLOWED.error("the key of a json object must not be null");
        }
        return new Json(IntStream.range(0, keys.size())
                .mapToObj(place -> Json.from(keys.get(place), TEXT) + colon + values.get(place))
                .collect(Collectors.joining(comma, "{", "}")));
    }

    private static List<?> everyOther(ArrayValue array, int first) {
        return IntStream.iterate(first, place -> place < array.elements().size(), place -> place + 2)
                .mapToObj(array.elements()::get)
                .toList();
    }

    private static Document objectOfTexts(List<?> keys, List<?> texts, Kind kind) {
        if (keys.size() != texts.size()) {
            throw SqlState.ARRAY_SUBSCRIPT_ERROR.error("an object needs as many values as keys");
        }
        Json object =
                object(keys, texts.stream().map(text -> Json.from(text, TEXT)).toList(), " : ", ", ");
        return kind == JSON ? object : Jsonb.from(object, JSON);
    }

    /** Takes what starts each line at the value's own depth. */
    private static String pretty(Document value, String margin) {
        if (value.isScalar()) {
            return value.toString();
        }
        String inner = margin + INDENT;
        boolean isArray = value.shape() == Jsonb.Shape.ARRAY;
        Stream<String> lines = isArray
                ? value.elements().stream().map(element -> pretty(element, inner))
                : value.pairs().stream()
                        .map(pair -> Json.from(pair.getKey(), TEXT) + ": " + pretty(pair.getValue(), inner));
        return lines.map(inner::concat)
                .collect(Collectors.joining(",", isArray ? "[" : "{", margin + (isArray ? "]" : "}")));
    }
}
