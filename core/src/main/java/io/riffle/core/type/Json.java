package io.riffle.core.type;

import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A {@code json} value: valid JSON with its spaces, the order of its keys and any repeated ones. Its parts keep theirs. */
public record Json(String text) implements Document {
    public static final Json NULL = new Json("null");

    public static Json parse(String text) {
        JsonText.check(text);
        return new Json(text);
    }

    /** A SQL value as {@code to_json} converts it. */
    public static Json from(@Nullable Object value, Kind kind) {
        if (value == null) {
            return NULL;
        }
        if (value instanceof ArrayValue array) {
            return new Json(array.elements().stream()
                    .map(element -> from(element, kind.element()).text)
                    .collect(Collectors.joining(",", "[", "]")));
        }
        String text = TextForm.formatForJson(value, kind);
        boolean isBare = kind.isDocument()
                || kind == Kind.BOOLEAN
                || value instanceof BigDecimal
                || (kind.isNumber() && Double.isFinite(((Number) value).doubleValue()));
        return new Json(isBare ? text : JsonText.format(text));
    }

    @Override
    public Jsonb.Shape shape() {
        return switch (text.charAt(skipSpaces(0))) {
            case '{' -> Jsonb.Shape.OBJECT;
            case '[' -> Jsonb.Shape.ARRAY;
            case '"' -> Jsonb.Shape.STRING;
            case 'n' -> Jsonb.Shape.NULL;
            case 't', 'f' -> Jsonb.Shape.BOOLEAN;
            default -> Jsonb.Shape.NUMBER;
        };
    }

    /** Of repeated keys, the last counts. */
    @Override
    public @Nullable Json field(String key) {
        Json found = null;
        for (Map.Entry<String, Json> pair :
                shape() == Jsonb.Shape.OBJECT ? pairs() : List.<Map.Entry<String, Json>>of()) {
            found = pair.getKey().equals(key) ? pair.getValue() : found;
        }
        return found;
    }

    @Override
    public @Nullable Json element(long index) {
        List<Json> elements = shape() == Jsonb.Shape.ARRAY ? elements() : List.of();
        return index >= elements.size() || index < -elements.size()
                ? null
                : elements.get(Math.floorMod(index, elements.size()));
    }

    /** Of an object, these are its keys and values in turn. */
    @Override
    public List<Json> elements() {
        List<Json> parts = new ArrayList<>();
        int at = skipSpaces(skipSpaces(0) + 1);
        while ("]}".indexOf(text.charAt(at)) < 0) {
            int end = endOfValue(at);
            parts.add(new Json(text.substring(at, end)));
            at = skipSpaces(end);
            at = ",:".indexOf(text.charAt(at)) < 0 ? at : skipSpaces(at + 1);
        }
        return parts;
    }

    @Override
    public List<Map.Entry<String, Json>> pairs() {
        List<Json> parts = elements();
        return IntStream.range(0, parts.size() / 2)
                .mapToObj(pair -> Map.entry(requireNonNull(parts.get(2 * pair).unquoted()), parts.get(2 * pair + 1)))
                .toList();
    }

    @Override
    public @Nullable String unquoted() {
        return shape() == Jsonb.Shape.STRING || shape() == Jsonb.Shape.NULL
                ? Jsonb.parse(text).unquoted()
                : text;
    }

    /** Without the pairs whose value is null, at any depth, and without spaces. */
    public Json withoutNulls() {
        return new Json(
                switch (shape()) {
                    case OBJECT ->
                        pairs().stream()
                                .filter(pair -> pair.getValue().shape() != Jsonb.Shape.NULL)
                                .map(pair -> JsonText.format(pair.getKey()) + ":"
                                        + pair.getValue().withoutNulls())
                                .collect(Collectors.joining(",", "{", "}"));
                    case ARRAY ->
                        elements().stream()
                                .map(element -> element.withoutNulls().text)
                                .collect(Collectors.joining(",", "[", "]"));
                    case STRING -> JsonText.format(unquoted());
                    case NULL, NUMBER, BOOLEAN -> text.strip();
                });
    }

    /** The same value with no line break, for formats that give each row a line. */
    public String onOneLine() {
        return text.replace('\n', ' ').replace('\r', ' ');
    }

    private int skipSpaces(int from) {
        int at = from;
        while (text.charAt(at) <= ' ') {
            at++;
        }
        return at;
    }

    /** Takes the start of a value that lies within another. */
    private int endOfValue(int start) {
        int at = start;
        for (int depth = 0; depth > 0 || (text.charAt(at) > ' ' && ",:]}".indexOf(text.charAt(at)) < 0); at++) {
            switch (text.charAt(at)) {
                case '[', '{' -> depth++;
                case ']', '}' -> depth--;
                case '"' -> at = closingQuote(at);
                default -> {}
            }
        }
        return at;
    }

    private int closingQuote(int opening) {
        int at = opening + 1;
        while (text.charAt(at) != '"') {
            at += text.charAt(at) == '\\' ? 2 : 1;
        }
        return at;
    }

    @Override
    public String toString() {
        return text;
    }
}
