package io.riffle.sql.bind;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Makes arrays and documents of any number of expressions, and takes them apart. */
final class Constructors {
    static final Set<String> NAMES = Set.of(
            "concat",
            "concat_ws",
            "format",
            "row_to_json",
            "jsonb_build_array",
            "jsonb_build_object",
            "jsonb_extract_path",
            "jsonb_extract_path_text",
            "json_build_array",
            "json_build_object",
            "json_extract_path",
            "json_extract_path_text");

    private Constructors() {}

    /** The call of a function that takes any number of arguments of any type, if the name is of one. */
    static Optional<Expr> call(String name, List<Expr> arguments) {
        Kind document = name.startsWith("jsonb") ? Kind.JSONB : Kind.JSON;
        return Optional.ofNullable(
                switch (arguments.isEmpty() && !name.contains("_build_") ? "" : name) {
                    case "concat" -> Concatenation.of(arguments);
                    case "concat_ws" ->
                        arguments.size() < 2
                                ? null
                                : Concatenation.separated(arguments.get(0), arguments.subList(1, arguments.size()));
                    case "format" ->
                        Coercions.call(
                                "format of texts",
                                arguments.get(0),
                                array(
                                        arguments.stream()
                                                .skip(1)
                                                .map(Concatenation::text)
                                                .toList(),
                                        Type.TEXT));
                    case "row_to_json" -> arguments.size() == 1 ? arguments.get(0) : null;
                    case "jsonb_build_array", "json_build_array" ->
                        list(document, documents(document, arguments), ", ");
                    case "jsonb_build_object", "json_build_object" -> object(document, arguments);
                    case "jsonb_extract_path", "json_extract_path" -> part("#>", document, arguments);
                    case "jsonb_extract_path_text", "json_extract_path_text" -> part("#>>", document, arguments);
                    default -> null;
                });
    }

    static Expr array(List<Expr> elements) {
        if (elements.isEmpty()) {
            throw SqlState.INDETERMINATE_DATATYPE.error("cannot determine type of empty array; add a cast");
        }
        List<Expr> unified = Coercions.unify(elements, "ARRAY");
        return Coercions.fold(Forms.ARRAY, unified, unified.get(0).type().array());
    }

    static Expr array(List<Expr> elements, Type element) {
        return Coercions.fold(
                Forms.ARRAY,
                elements.stream().map(each -> Coercions.cast(each, element)).toList(),
                element.array().collated(Coercions.collationOf(elements)));
    }

    private static Expr documents(Kind kind, List<Expr> values) {
        return array(values.stream().map(value -> document(kind, value)).toList(), Type.of(kind));
    }

    /** An array as a document. In json, some text stands between its elements. */
    static Expr list(Kind kind, Expr array, String separator) {
        return kind == Kind.JSONB
                ? document(kind, array)
                : Coercions.call("json of elements", array, new Expr.Literal(separator, Type.TEXT));
    }

    /** In json, some text stands after each key, and some between the pairs. */
    static Expr object(Kind kind, List<Expr> keys, List<Expr> values, String colon, String comma) {
        return kind == Kind.JSONB
                ? Coercions.call("object of pairs", array(keys, Type.TEXT), documents(kind, values))
                : Coercions.call(
                        "json of pairs",
                        array(keys, Type.TEXT),
                        documents(kind, values),
                        new Expr.Literal(colon, Type.TEXT),
                        new Expr.Literal(comma, Type.TEXT));
    }

    /** Takes keys and values in turn. */
    static Expr object(Kind kind, List<Expr> arguments) {
        if (arguments.size() % 2 != 0) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("argument list must have even number of elements");
        }
        List<Expr> keys = new ArrayList<>();
        List<Expr> values = new ArrayList<>();
        for (int place = 0; place < arguments.size(); place += 2) {
            keys.add(key(arguments.get(place)));
            values.add(arguments.get(place + 1));
        }
        return object(kind, keys, values, " : ", ", ");
    }

    /** A key is the text of its value in JSON, but a float keeps its exponent. */
    private static Expr key(Expr key) {
        Kind kind = key.type().kind();
        if (kind.isArray() || kind.isDocument()) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("the key of an object must be a scalar, not %s", key.type());
        }
        return kind == Kind.REAL || kind == Kind.DOUBLE
                ? Coercions.cast(key, Type.TEXT)
                : Coercions.call("#>>", document(Kind.JSONB, key), array(List.of(), Type.TEXT));
    }

    static Expr document(Kind kind, Expr value) {
        return value.type().kind() == kind ? value : Coercions.call("to_" + kind.sqlName(), Coercions.typed(value));
    }

    /** Takes the whole, and then an index or the two bounds of a slice. */
    static Expr subscript(List<Expr> operands) {
        Expr whole = operands.get(0);
        if (whole.type().kind() == Kind.JSONB && operands.size() == 2) {
            return part("#>", Kind.JSONB, operands);
        }
        if (!whole.type().kind().isArray()) {
            throw SqlState.DATATYPE_MISMATCH.error("cannot subscript type %s", whole.type());
        }
        Field index = new Field("subscript", Type.INTEGER);
        List<Expr> bounds = operands.stream()
                .skip(1)
                .map(bound -> Coercions.assign(bound, index))
                .toList();
        Expr part = Coercions.call(bounds.size() == 1 ? "[]" : "[:]", Columns.concat(List.of(whole), bounds));
        // The subscripts of a null are not evaluated, and so cannot fail.
        return bounds.stream().noneMatch(Expr.Call.class::isInstance)
                ? part
                : Coercions.fold(
                        Forms.CASE,
                        List.of(Conditions.isNull(whole), new Expr.Literal(null, part.type()), part),
                        part.type());
    }

    private static Expr part(String operator, Kind kind, List<Expr> wholeAndPath) {
        if (!wholeAndPath.get(0).type().kind().widensTo(kind)) {
            throw Coercions.undefined(
                    kind.sqlName() + "_extract_path",
                    List.of(wholeAndPath.get(0).type().kind()),
                    false);
        }
        return Coercions.call(
                operator,
                Coercions.typed(wholeAndPath.get(0), kind),
                array(wholeAndPath.subList(1, wholeAndPath.size()), Type.TEXT));
    }
}
