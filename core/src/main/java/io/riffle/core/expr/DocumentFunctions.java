package io.riffle.core.expr;

import static io.riffle.core.type.Kind.BOOLEAN;
import static io.riffle.core.type.Kind.INTEGER;
import static io.riffle.core.type.Kind.JSON;
import static io.riffle.core.type.Kind.JSONB;
import static io.riffle.core.type.Kind.TEXT;
import static io.riffle.core.type.Kind.TEXT_ARRAY;
import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Document;
import io.riffle.core.type.Field;
import io.riffle.core.type.Json;
import io.riffle.core.type.Jsonb;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The functions that take {@code json} and {@code jsonb} apart, which they do alike. */
final class DocumentFunctions {

    private DocumentFunctions() {}

    static void defineIn(Functions all) {
        for (Kind kind : List.of(JSONB, JSON)) {
            String prefix = kind.sqlName();
            definePart(all, "->", kind, TEXT, values -> values.document(0).field(values.text(1)));
            definePart(all, "->", kind, INTEGER, values -> element(values.document(0), values.integer(1)));
            definePart(all, "#>", kind, TEXT_ARRAY, values -> follow(values.document(0), values.array(1)));
            all.define(prefix + "_typeof", TEXT, kind)
                    .onValues(values -> values.document(0).shape().name().toLowerCase(Locale.ROOT));
            all.define(prefix + "_array_length", INTEGER, kind).partial().onValues(values -> {
                Document array = expect(Jsonb.Shape.ARRAY, values.document(0));
                return (long)
                        (array instanceof Jsonb stored
                                ? stored.size()
                                : array.elements().size());
            });
            all.define(prefix + "_object_keys", TEXT, kind)
                    .partial()
                    .expands(values -> Expansion.of(expect(Jsonb.Shape.OBJECT, values.document(0)).pairs().stream()
                            .map(Map.Entry::getKey)
                            .toList()));
            defineRows(all, kind, "", kind, document -> document);
            defineRows(all, kind, "_text", TEXT, Document::unquoted);
            Stream.of(Kind.values())
                    .filter(column -> column != Kind.UNKNOWN)
                    .forEach(column -> defineColumn(all, kind, column));
        }
    }

    /** An operator that finds a part, and its twin with a further {@code >} that gives the part as text. */
    private static void definePart(Functions all, String name, Kind kind, Kind selector, Kernels.Boxed part) {
        all.define(name, kind, kind, selector).onValues(part);
        all.define(name + ">", TEXT, kind, selector)
                .onValues(values -> part.apply(values) instanceof Document found ? found.unquoted() : null);
    }

    private static void defineRows(
            Functions all, Kind kind, String suffix, Kind result, Function<Document, @Nullable Object> convert) {
        Field value = new Field("value", Type.of(result));
        all.define(kind.sqlName() + "_array_elements" + suffix, result, kind)
                .partial()
                .named(value)
                .expands(values -> Expansion.of(expect(Jsonb.Shape.ARRAY, values.document(0)).elements().stream()
                        .map(convert)
                        .toList()));
        all.define(kind.sqlName() + "_each" + suffix, result, kind)
                .partial()
                .named(new Field("key", Type.TEXT), value)
                .expands(values -> {
                    List<? extends Map.Entry<String, ? extends Document>> pairs =
                            expect(Jsonb.Shape.OBJECT, values.document(0)).pairs();
                    List<?> converted = pairs.stream()
                            .map(pair -> convert.apply(pair.getValue()))
                            .toList();
                    return new Expansion(
                            pairs.size(),
                            (row, column) -> column == 0 ? pairs.get((int) row).getKey() : converted.get((int) row));
                });
    }

    /**
     * The binder makes each column of {@code jsonb_to_record} and its like of this. It takes a document, whether that is an
     * array of records or one, a key, and a NULL of the column's type.
     */
    private static void defineColumn(Functions all, Kind kind, Kind column) {
        all.define("column of record", column, kind, BOOLEAN, TEXT, column)
                .typed(arguments -> arguments.get(3).type())
                .partial()
                .expandsNullable(0, call -> values -> {
                    if (values.orNull(0) == null) {
                        return values.flag(1) ? Expansion.NONE : Expansion.of(Collections.singletonList(null));
                    }
                    List<? extends Document> records = values.flag(1)
                            ? expect(Jsonb.Shape.ARRAY, values.document(0)).elements()
                            : List.of(values.document(0));
                    return Expansion.of(records.stream()
                            .map(record ->
                                    valueOf(expect(Jsonb.Shape.OBJECT, record).field(values.text(2)), call.type()))
                            .toList());
                });
    }

    private static @Nullable Object valueOf(@Nullable Document document, Type type) {
        if (document == null || document.shape() == Jsonb.Shape.NULL) {
            return null;
        }
        if (type.kind().isArray() && document.shape() != Jsonb.Shape.STRING) {
            return new ArrayValue(
                    type.kind().element(),
                    expect(Jsonb.Shape.ARRAY, document).elements().stream()
                            .map(element -> valueOf(element, type.element()))
                            .toList());
        }
        return TextForm.parse(
                type.kind().isDocument() ? document.toString() : requireNonNull(document.unquoted()), type);
    }

    private static Document expect(Jsonb.Shape shape, Document document) {
        if (document.shape() != shape) {
            throw SqlState.INVALID_PARAMETER_VALUE.error(
                    "expected a %s %s but found %s",
                    document instanceof Jsonb ? "jsonb" : "json",
                    shape.name().toLowerCase(Locale.ROOT),
                    TextForm.quote(document.toString()));
        }
        return document;
    }

    /** To this operator a scalar of jsonb is an array of one element. */
    private static @Nullable Document element(Document document, long index) {
        return document instanceof Jsonb && document.isScalar() && (index == 0 || index == -1)
                ? document
                : document.element(index);
    }

    private static @Nullable Document follow(Document document, ArrayValue path) {
        // PostgreSQL keeps the spaces before a scalar.
        Document found = document instanceof Json json
                ? new Json(
                        json.isScalar()
                                ? json.text().stripTrailing()
                                : json.text().strip())
                : document;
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
}
