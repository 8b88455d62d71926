package io.riffle.sql.bind;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Makes arrays and jsonb values of any number of expressions, and takes them apart. */
final class Constructors {
    private Constructors() {}

    /** The call of a function that takes any number of arguments of any type, if the name is of one. */
    static Optional<Expr> call(String name, List<Expr> arguments) {
        return Optional.ofNullable(
                switch (arguments.isEmpty() && !name.startsWith("jsonb_build") ? "" : name) {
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
                    case "jsonb_build_array" ->
                        json(array(arguments.stream().map(Constructors::json).toList(), Type.JSONB));
                    case "jsonb_build_object" -> object(arguments);
                    case "jsonb_extract_path" -> part("#>", arguments);
                    case "jsonb_extract_path_text" -> part("#>>", arguments);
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
                element.array());
    }

    /** Takes keys and values in turn. */
    static Expr object(List<Expr> arguments) {
        if (arguments.size() % 2 != 0) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("argument list must have even number of elements");
        }
        List<Expr> keys = new ArrayList<>();
        List<Expr> values = new ArrayList<>();
        for (int place = 0; place < arguments.size(); place += 2) {
            keys.add(key(arguments.get(place)));
            values.add(json(arguments.get(place + 1)));
        }
        return Coercions.call("object of pairs", array(keys, Type.TEXT), array(values, Type.JSONB));
    }

    /** A key is the text of its value in JSON, but a float keeps its exponent. */
    private static Expr key(Expr key) {
        Kind kind = key.type().kind();
        if (kind.isArray() || kind == Kind.JSONB) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("the key of an object must be a scalar, not %s", key.type());
        }
        return kind == Kind.REAL || kind == Kind.DOUBLE
                ? Coercions.cast(key, Type.TEXT)
                : Coercions.call("#>>", json(key), array(List.of(), Type.TEXT));
    }

    static Expr json(Expr value) {
        return Coercions.call("to_jsonb", Coercions.typed(value));
    }

    /** Takes the whole, and then an index or the two bounds of a slice. */
    static Expr subscript(List<Expr> operands) {
        Expr whole = operands.get(0);
        if (whole.type().kind() == Kind.JSONB && operands.size() == 2) {
            return part("#>", operands);
        }
        if (!whole.type().kind().isArray()) {
            throw SqlState.DATATYPE_MISMATCH.error("cannot subscript type %s", whole.type());
        }
        Field index = new Field("subscript", Type.INTEGER);
        return Coercions.call(
                operands.size() == 2 ? "[]" : "[:]",
                Stream.concat(Stream.of(whole), operands.stream().skip(1).map(bound -> Coercions.assign(bound, index)))
                        .toList());
    }

    private static Expr part(String operator, List<Expr> wholeAndPath) {
        return Coercions.call(
                operator,
                Coercions.typed(wholeAndPath.get(0), Kind.JSONB),
                array(wholeAndPath.subList(1, wholeAndPath.size()), Type.TEXT));
    }
}
