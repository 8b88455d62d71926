package io.riffle.core.expr;

import static io.riffle.core.type.Kind.BOOLEAN;
import static io.riffle.core.type.Kind.BYTEA;
import static io.riffle.core.type.Kind.INTEGER;
import static io.riffle.core.type.Kind.TEXT;

import io.riffle.core.error.SqlState;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.UnaryOperator;

/** Functions on text. Places count code points, and only ASCII letters have a case, as under the "C" collation. */
final class TextFunctions {
    private TextFunctions() {}

    static void defineIn(Functions all) {
        all.define("||", TEXT, TEXT, TEXT).onValues(values -> values.text(0) + values.text(1));
        all.define("||", BYTEA, BYTEA, BYTEA)
                .onValues(values -> concat((byte[]) values.get(0), (byte[]) values.get(1)));
        all.define("like", BOOLEAN, TEXT, TEXT, TEXT).runs(call -> like(call, text -> text));
        all.define("ilike", BOOLEAN, TEXT, TEXT, TEXT).runs(call -> like(call, TextFunctions::lower));
        all.define("lower", TEXT, TEXT).onValues(values -> lower(values.text(0)));
        all.define("upper", TEXT, TEXT).onValues(values -> shift(values.text(0), 'a', 'A'));
        for (String name : List.of("length", "char_length", "character_length")) {
            all.define(name, INTEGER, TEXT).onValues(values -> length(values.text(0)));
        }
        all.define("length", INTEGER, BYTEA).onValues(values -> (long) ((byte[]) values.get(0)).length);
        for (String name : List.of("substring", "substr")) {
            all.define(name, TEXT, TEXT, INTEGER)
                    .onValues(values -> substring(values.text(0), values.integer(1), 1L << 32));
            all.define(name, TEXT, TEXT, INTEGER, INTEGER)
                    .onValues(values -> substring(values.text(0), values.integer(1), values.integer(2)));
        }
        all.define("strpos", INTEGER, TEXT, TEXT).onValues(values -> position(values.text(0), values.text(1)));
        all.define("replace", TEXT, TEXT, TEXT, TEXT)
                .onValues(values -> values.text(1).isEmpty()
                        ? values.text(0)
                        : values.text(0).replace(values.text(1), values.text(2)));
        for (String name : List.of("btrim", "ltrim", "rtrim")) {
            all.define(name, TEXT, TEXT).onValues(values -> trim(name, values.text(0), " "));
            all.define(name, TEXT, TEXT, TEXT).onValues(values -> trim(name, values.text(0), values.text(1)));
        }
    }

    private static Kernel like(Expr.Call call, UnaryOperator<String> fold) {
        LikePattern.Last last = new LikePattern.Last();
        return Definition.boxed(
                call,
                values -> last.compile(fold.apply(values.text(1)), fold.apply(values.text(2)))
                        .matches(fold.apply(values.text(0))));
    }

    private static byte[] concat(byte[] left, byte[] right) {
        return ByteBuffer.allocate(left.length + right.length)
                .put(left)
                .put(right)
                .array();
    }

    private static String lower(String text) {
        return shift(text, 'A', 'a');
    }

    private static String shift(String text, char from, char to) {
        char[] characters = text.toCharArray();
        for (int i = 0; i < characters.length; i++) {
            if (characters[i] >= from && characters[i] < from + 26) {
                characters[i] = (char) (characters[i] - from + to);
            }
        }
        return new String(characters);
    }

    private static long length(String text) {
        return text.codePointCount(0, text.length());
    }

    private static String substring(String text, long start, long count) {
        if (count < 0) {
            throw SqlState.SUBSTRING_ERROR.error("negative substring length not allowed");
        }
        int from = (int) Math.max(0, Math.min(start - 1, length(text)));
        int to = (int) Math.max(from, Math.min(start - 1 + count, length(text)));
        return text.substring(text.offsetByCodePoints(0, from), text.offsetByCodePoints(0, to));
    }

    private static long position(String text, String part) {
        int at = text.indexOf(part);
        return at < 0 ? 0 : text.codePointCount(0, at) + 1L;
    }

    private static String trim(String function, String text, String characters) {
        int from = 0;
        int to = text.length();
        while (!function.equals("rtrim") && from < to && characters.indexOf(text.codePointAt(from)) >= 0) {
            from = text.offsetByCodePoints(from, 1);
        }
        while (!function.equals("ltrim") && from < to && characters.indexOf(text.codePointBefore(to)) >= 0) {
            to = text.offsetByCodePoints(to, -1);
        }
        return text.substring(from, to);
    }
}
