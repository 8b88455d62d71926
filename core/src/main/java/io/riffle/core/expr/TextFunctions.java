package io.riffle.core.expr;

import static io.riffle.core.type.Kind.BOOLEAN;
import static io.riffle.core.type.Kind.BYTEA;
import static io.riffle.core.type.Kind.CHAR;
import static io.riffle.core.type.Kind.INTEGER;
import static io.riffle.core.type.Kind.TEXT;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.Collation;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Values;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.regex.Pattern;

/** Functions on text. Places count code points. */
final class TextFunctions {
    /** A whole batch of results is in memory at once, so a small argument may not ask for a huge one. */
    static final int MAX_MADE_LENGTH = 10_000;

    private TextFunctions() {}

    static void defineIn(Functions all) {
        defineParts(all);
        for (Collation collation : Collation.values()) {
            all.define(collation.spell("lower"), TEXT, TEXT).onValues(values -> collation.lower(values.text(0)));
            all.define(collation.spell("upper"), TEXT, TEXT).onValues(values -> collation.upper(values.text(0)));
            all.define(collation.spell("initcap"), TEXT, TEXT)
                    .onValues(values -> capitalize(values.text(0), collation));
        }
        all.define("with padding", TEXT, CHAR).runs(call -> (columns, size, errors) -> columns.get(0));
        all.define("translate", TEXT, TEXT, TEXT, TEXT)
                .onValues(values -> translate(values.text(0), values.text(1), values.text(2)));
        all.define("chr", TEXT, INTEGER).partial().onValues(values -> character(values.integer(0)));
        all.define("overlay", TEXT, TEXT, TEXT, INTEGER).partial().onValues(TextFunctions::overlay);
        all.define("overlay", TEXT, TEXT, TEXT, INTEGER, INTEGER).partial().onValues(TextFunctions::overlay);
        all.define("||", TEXT, TEXT, TEXT).onValues(values -> values.text(0) + values.text(1));
        all.define("||", BYTEA, BYTEA, BYTEA)
                .onValues(values -> concat((byte[]) values.get(0), (byte[]) values.get(1)));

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
        for (String name : List.of("strpos", "position")) {
            all.define(name, INTEGER, TEXT, TEXT).onValues(values -> position(values.text(0), values.text(1)));
        }
        all.define("replace", TEXT, TEXT, TEXT, TEXT)
                .onValues(values -> values.text(1).isEmpty()
                        ? values.text(0)
                        : values.text(0).replace(values.text(1), values.text(2)));
        for (String name : List.of("btrim", "ltrim", "rtrim")) {
            all.define(name, TEXT, TEXT).onValues(values -> trim(name, values.text(0), " "));
            all.define(name, TEXT, TEXT, TEXT).onValues(values -> trim(name, values.text(0), values.text(1)));
        }
    }

    private static void defineParts(Functions all) {
        all.define("left", TEXT, TEXT, INTEGER)
                .onValues(values -> substring(values.text(0), 1, taken(values.text(0), values.integer(1))));
        all.define("right", TEXT, TEXT, INTEGER)
                .onValues(values -> substring(
                        values.text(0),
                        1 + length(values.text(0)) - taken(values.text(0), values.integer(1)),
                        1L << 32));
        all.define("split_part", TEXT, TEXT, TEXT, INTEGER)
                .onValues(values -> part(values.text(0), values.text(1), values.integer(2)));
        all.define("starts_with", BOOLEAN, TEXT, TEXT)
                .onValues(values -> values.text(0).startsWith(values.text(1)));
        all.define("ascii", INTEGER, TEXT).onValues(values ->
                (long) values.text(0).codePoints().findFirst().orElse(0));
        for (Kind kind : List.of(TEXT, CHAR, BYTEA)) {
            all.define("octet_length", INTEGER, kind).onValues(values -> (long) (values.get(0) instanceof byte[] bytes
                            ? bytes
                            : values.text(0).getBytes(UTF_8))
                    .length);
        }
        all.define("reverse", TEXT, TEXT)
                .onValues(values -> new StringBuilder(values.text(0)).reverse().toString());

        all.define("repeat", TEXT, TEXT, INTEGER).onValues(values -> repeat(values.text(0), values.integer(1)));
        for (String name : List.of("lpad", "rpad")) {
            all.define(name, TEXT, TEXT, INTEGER).onValues(values -> pad(name, values.text(0), values.integer(1), " "));
            all.define(name, TEXT, TEXT, INTEGER, TEXT)
                    .onValues(values -> pad(name, values.text(0), values.integer(1), values.text(2)));
        }
    }

    /** A negative count means all but that many. */
    private static long taken(String text, long count) {
        return count < 0 ? Math.max(0, length(text) + count) : Math.min(count, length(text));
    }

    /** A negative number counts from the end. */
    private static String part(String text, String delimiter, long number) {
        if (number == 0) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("field position must not be zero");
        }
        String[] parts = split(text, delimiter);
        long place = number > 0 ? number - 1 : parts.length + number;
        return place >= 0 && place < parts.length ? parts[(int) place] : "";
    }

    private static String repeat(String text, long times) {
        if (times * text.length() > MAX_MADE_LENGTH) {
            throw SqlState.PROGRAM_LIMIT_EXCEEDED.error("requested length too large: the most is %s", MAX_MADE_LENGTH);
        }
        return text.repeat((int) Math.max(0, times));
    }

    static String pad(String function, String text, long length, String fill) {
        long missing = length - length(text);
        if (missing <= 0 || fill.isEmpty()) {
            return substring(text, 1, Math.max(0, length));
        }
        String padding = substring(repeat(fill, (missing - 1) / length(fill) + 1), 1, missing);
        return function.equals("lpad") ? padding + text : text + padding;
    }

    static String[] split(String text, String delimiter) {
        return delimiter.isEmpty() ? new String[] {text} : text.split(Pattern.quote(delimiter), -1);
    }

    private static String capitalize(String text, Collation collation) {
        StringBuilder result = new StringBuilder();
        boolean inWord = false;
        for (int next : text.codePoints().toArray()) {
            result.appendCodePoint(inWord ? collation.lower(next) : collation.upper(next));
            inWord = collation.isLetterOrDigit(next);
        }
        return result.toString();
    }

    private static String translate(String text, String from, String to) {
        int[] replacements = to.codePoints().toArray();
        StringBuilder result = new StringBuilder();
        text.codePoints().forEach(next -> {
            int found = from.indexOf(next);
            int place = found < 0 ? -1 : from.codePointCount(0, found);
            if (place < replacements.length) {
                result.appendCodePoint(place < 0 ? next : replacements[place]);
            }
        });
        return result.toString();
    }

    private static String character(long code) {
        if (code <= 0
                || code > Character.MAX_CODE_POINT
                || (code >= Character.MIN_SURROGATE && code <= Character.MAX_SURROGATE)) {
            throw (code < 0 ? SqlState.INVALID_PARAMETER_VALUE : SqlState.PROGRAM_LIMIT_EXCEEDED)
                    .error("text has no character number %s", code);
        }
        return Character.toString((int) code);
    }

    private static String overlay(Kernels.Arguments values) {
        long start = values.integer(2);
        String head = substring(values.text(0), 1, start - 1);
        long resume = Values.checkRange(start + values.integer(3, length(values.text(1))), INTEGER);
        return head + values.text(1) + substring(values.text(0), resume, 1L << 32);
    }

    private static byte[] concat(byte[] left, byte[] right) {
        return ByteBuffer.allocate(left.length + right.length)
                .put(left)
                .put(right)
                .array();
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
