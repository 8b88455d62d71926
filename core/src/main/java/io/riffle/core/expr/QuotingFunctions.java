package io.riffle.core.expr;

import static io.riffle.core.type.Kind.CHAR;
import static io.riffle.core.type.Kind.TEXT;
import static io.riffle.core.type.Kind.TEXT_ARRAY;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Values within a larger text: {@code format}, quoted names and literals, and the text of a row. */
public final class QuotingFunctions {
    private static final Pattern PLACEHOLDER = Pattern.compile(
            "%(?:%|(?:(?<place>\\d{1,9})\\$)?(?<left>-*)(?:(?<width>\\d{1,9})|(?<star>\\*)(?:(?<widthPlace>\\d{1,9})\\$)?)?(?<type>.?))",
            Pattern.DOTALL);

    private static final Pattern PLAIN_NAME = Pattern.compile("[a-z_][a-z0-9_]*");
    private static final Pattern PLAIN_FIELD = Pattern.compile("[^\"\\\\(),\\s]+");

    /** The words that PostgreSQL does not take as a name in every place. */
    private static final Set<String> KEYWORDS = Set.of("""
            all analyse analyze and any array as asc asymmetric authorization between bigint binary bit boolean both case cast
            char character check coalesce collate collation column concurrently constraint create cross current_catalog
            current_date current_role current_schema current_time current_timestamp current_user dec decimal default deferrable
            desc distinct do else end except exists extract false fetch float for foreign freeze from full grant greatest group
            grouping having ilike in initially inner inout int integer intersect interval into is isnull join lateral leading
            least left like limit localtime localtimestamp national natural nchar none normalize not notnull null nullif numeric
            offset on only or order out outer overlaps overlay placing position precision primary real references returning
            right row select session_user setof similar smallint some substring symmetric table tablesample then time timestamp
            to trailing treat trim true union unique user using values varchar variadic verbose when where window with
            xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable""".split("\\s+"));

    private QuotingFunctions() {}

    static void defineIn(Functions all) {
        all.define("quote_ident", TEXT, TEXT).onValues(values -> name(values.text(0)));
        for (Kind kind : Kind.elements()) {
            for (Kind given : kind == CHAR ? List.of(kind.array()) : List.of(kind, kind.array())) {
                all.define("quote_literal", TEXT, given)
                        .onValues(values -> literal(TextForm.format(values.get(0), given)));
                all.define("quote_nullable", TEXT, given)
                        .onNullable(
                                0,
                                values -> literal(
                                        values.orNull(0) == null ? null : TextForm.format(values.get(0), given)));
            }
        }
        // The binder makes format, and the cast of a row, of these two. It gives the values as texts.
        all.define("format of texts", TEXT, TEXT, TEXT_ARRAY)
                .partial()
                .onValues(values -> format(values.text(0), values.array(1).elements()));
        all.define("text of row", TEXT, TEXT_ARRAY)
                .onValues(values -> values.array(0).elements().stream()
                        .map(field -> field == null ? "" : field((String) field))
                        .collect(Collectors.joining(",", "(", ")")));
    }

    public static String name(@Nullable String text) {
        if (text == null) {
            throw SqlState.NULL_VALUE_NOT_ALLOWED.error("null values cannot be formatted as an SQL identifier");
        }
        return PLAIN_NAME.matcher(text).matches() && !KEYWORDS.contains(text)
                ? text
                : '"' + text.replace("\"", "\"\"") + '"';
    }

    private static String literal(@Nullable String text) {
        return text == null
                ? "NULL"
                : (text.contains("\\") ? "E'" : "'") + text.replace("'", "''").replace("\\", "\\\\") + "'";
    }

    private static String field(String text) {
        return PLAIN_FIELD.matcher(text).matches()
                ? text
                : '"' + text.replace("\"", "\"\"").replace("\\", "\\\\") + '"';
    }

    private static String format(String template, List<?> arguments) {
        StringBuilder result = new StringBuilder();
        Matcher found = PLACEHOLDER.matcher(template);
        int next = 1;
        while (found.find()) {
            found.appendReplacement(result, "");
            if (found.group("type") == null) {
                result.append('%');
                continue;
            }
            long width = number(found.group("width"), 0);
            if (found.group("star") != null) {
                next = number(found.group("widthPlace"), next);
                width = (Long)
                        TextForm.parse(Objects.requireNonNullElse(argument(arguments, next++), "0"), Type.INTEGER);
            }
            next = number(found.group("place"), next);
            String shown = shown(found.group("type"), argument(arguments, next++));
            boolean isShort = shown.codePointCount(0, shown.length()) < Math.abs(width);
            String side = width < 0 || !found.group("left").isEmpty() ? "rpad" : "lpad";
            result.append(isShort ? TextFunctions.pad(side, shown, Math.abs(width), " ") : shown);
        }
        return found.appendTail(result).toString();
    }

    private static int number(@Nullable String digits, int absent) {
        return digits == null ? absent : Integer.parseInt(digits);
    }

    private static @Nullable String argument(List<?> arguments, int number) {
        if (number < 1 || number > arguments.size()) {
            throw SqlState.INVALID_PARAMETER_VALUE.error(
                    number < 1 ? "the arguments of format() are numbered from 1" : "too few arguments for format()");
        }
        return (String) arguments.get(number - 1);
    }

    private static String shown(String type, @Nullable String value) {
        return switch (type) {
            case "s" -> Objects.toString(value, "");
            case "I" -> name(value);
            case "L" -> literal(value);
            default ->
                throw SqlState.INVALID_PARAMETER_VALUE.error(
                        "unrecognized format() type specifier %s; use s, I or L, or %%%% for a percent sign",
                        TextForm.quote(type));
        };
    }
}
