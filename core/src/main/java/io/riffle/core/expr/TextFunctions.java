package io.riffle.core.expr;

import static io.riffle.core.type.Kind.BOOLEAN;
import static io.riffle.core.type.Kind.BYTEA;
import static io.riffle.core.type.Kind.INTEGER;
import static io.riffle.core.type.Kind.TEXT;
import static io.riffle.core.type.Kind.TEXT_ARRAY;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Values;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Functions on text. Places count code points, and only ASCII letters have a case, as under the "C" collation. */
final class TextFunctions {
    /** A whole batch of results is in memory at once, so a small argument may not ask for a huge one. */
    private static final int MAX_MADE_LENGTH = 10_000;

    private static final Pattern PLACEHOLDER = Pattern.compile("%.?");

    private TextFunctions() {}

    static void defineIn(Functions all) {
        defineParts(all);
        // The binder makes format of this, with its arguments as texts.
        all.define("format of texts", TEXT, TEXT, TEXT_ARRAY)
                .partial()
                .onValues(values -> format(values.text(0), values.array(1).elements()));
        all.define("initcap", TEXT, TEXT).onValues(values -> capitalize(values.text(0)));
        all.define("translate", TEXT, TEXT, TEXT, TEXT)
                .onValues(values -> translate(values.text(0), values.text(1), values.text(2)));
        all.define("chr", TEXT, INTEGER).partial().onValues(values -> character(values.integer(0)));
        all.define("overlay", TEXT, TEXT, TEXT, INTEGER).partial().onValues(TextFunctions::overlay);
        all.define("overlay", TEXT, TEXT, TEXT, INTEGER, INTEGER).partial().onValues(TextFunctions::overlay);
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
        all.define("octet_length", INTEGER, TEXT)
                .onValues(values -> (long) values.text(0).getBytes(UTF_8).length);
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

    private static String pad(String function, String text, long length, String fill) {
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

    private static String format(String template, List<?> arguments) {
        Iterator<?> rest = arguments.iterator();
        return PLACEHOLDER.matcher(template).replaceAll(placeholder -> {
            if (placeholder.group().equals("%%")) {
                return "%";
            }
            if (!placeholder.group().equals("%s")) {
                throw SqlState.FEATURE_NOT_SUPPORTED.error(
                        "format takes only %%s and %%%%, not %s", TextForm.quote(placeholder.group()));
            }
            if (!rest.hasNext()) {
                throw SqlState.INVALID_PARAMETER_VALUE.error("too few arguments for format()");
            }
            return Matcher.quoteReplacement(Objects.toString(rest.next(), ""));
        });
    }

    private static String capitalize(String text) {
        char[] characters = lower(text).toCharArray();
        boolean inWord = false;
        for (int at = 0; at < characters.length; at++) {
            boolean startsWord = !inWord;
            inWord = characters[at] < 0x80 && Character.isLetterOrDigit(characters[at]);
            characters[at] = inWord && startsWord ? Character.toUpperCase(characters[at]) : characters[at];
        }
        return new String(characters);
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

    private static Kernel like(Expr.Call call, UnaryOperator<String> fold) {
        Latest<List<String>, LikePattern> patterns =
                new Latest<>(texts -> new LikePattern(fold.apply(texts.get(0)), fold.apply(texts.get(1))));
        return Definition.boxed(
                call,
                values -> patterns.get(List.of(values.text(1), values.text(2))).matches(fold.apply(values.text(0))));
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
