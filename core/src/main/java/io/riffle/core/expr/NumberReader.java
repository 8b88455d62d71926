package io.riffle.core.expr;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * {@code to_number}. It is as lenient as PostgreSQL's: each place for a digit takes one character, and passes over it
 * unless it is a digit, a sign or the point.
 */
final class NumberReader {
    private static final Pattern PART = Pattern.compile(
            "FM|fm|MI|mi|PR|pr|PL|pl|SG|sg|(?<refused>SP|sp|RN|rn|TH|th|EEEE|eeee|[BbCcVv])|" + FormatText.PIECE,
            Pattern.DOTALL);

    /** A format, split into its parts. A piece of other text is one blank part for each of its characters. */
    record Format(List<String> parts, int wholePlaces, int fractionPlaces) {
        static Format parse(String written) {
            List<String> parts = new ArrayList<>();
            for (Matcher part = PART.matcher(written); part.find(); ) {
                if (part.group("refused") != null) {
                    throw SqlState.FEATURE_NOT_SUPPORTED.error(
                            "%s is not supported in the format of a number", part.group());
                }
                String name = part.group().toUpperCase(Locale.ROOT);
                if (name.matches("FM|MI|PR|PL|SG|[09.,DGLS]")) {
                    parts.add(name.equals("0") ? "9" : name.equals("D") ? "." : name.equals("G") ? "," : name);
                } else {
                    FormatText.shown(part.group()).codePoints().forEach(character -> parts.add(""));
                }
            }
            long signs =
                    parts.stream().filter(part -> part.matches("S|MI|PL|SG|PR")).count();
            if (Collections.frequency(parts, ".") > 1 || signs > 1) {
                throw SqlState.SYNTAX_ERROR.error("the format of a number can have only one point and one sign");
            }
            int whole = Collections.frequency(parts.contains(".") ? parts.subList(0, parts.indexOf(".")) : parts, "9");
            return new Format(parts, whole, Collections.frequency(parts, "9") - whole);
        }

        boolean has(String... some) {
            return !Collections.disjoint(parts, List.of(some));
        }
    }

    private final Format format;
    private final int[] text;
    private final StringBuilder number = new StringBuilder();
    private int sign;
    private int digits;
    private int at;

    private NumberReader(Format format, String text) {
        this.format = format;
        this.text = text.codePoints().toArray();
    }

    static @Nullable Object read(Format format, String text) {
        if (format.parts().isEmpty()) {
            return null;
        }
        NumberReader reader = new NumberReader(format, text);
        format.parts().stream()
                .takeWhile(part -> reader.at < reader.text.length)
                .forEach(reader::read);
        if (reader.digits == 0) {
            throw SqlState.INVALID_TEXT_REPRESENTATION.error(
                    "invalid input syntax for type numeric: %s", TextForm.quote(text));
        }
        BigDecimal value = new BigDecimal(reader.number.toString());
        return Values.fit(
                reader.sign == '-' ? value.negate() : value,
                Type.numeric(format.wholePlaces() + value.scale(), value.scale()));
    }

    private void read(String part) {
        switch (part) {
            case "9", "." -> readPlace(part.equals("9"));
            case "," -> at += isAt(",") && !format.has("FM") ? 1 : 0;
            case "MI" -> readSignOrFiller("-");
            case "PL" -> readSignOrFiller("+");
            case "SG" -> readSignOrFiller("+-");
            case "L" -> readSignOrFiller("");
            case "" -> at++;
            default -> {}
        }
    }

    private void readSignOrFiller(String signs) {
        if (isAt(signs)) {
            sign = text[at++];
        } else if (!isAt("0123456789.,+-")) {
            at++;
        }
    }

    private void readPlace(boolean isForDigit) {
        at += isAt(" ") ? 1 : 0;
        if (sign == 0 && isForDigit && digits == 0 && isAt(format.has("PR") ? "+-<" : "+-")) {
            sign = text[at++] == '+' ? '+' : '-';
        }
        int point = number.indexOf(".");
        boolean isDigit = isAt("0123456789");
        boolean isTaken = isDigit
                ? point < 0 || number.length() - point <= format.fractionPlaces()
                : isAt(".") && point < 0 && format.has(".");
        if (isTaken) {
            number.appendCodePoint(text[at++]);
            digits += isDigit ? 1 : 0;
        }
        boolean takesSign = isTaken ? format.has("S") : format.has("MI", "PL", "SG");
        if (sign == 0 && digits > 0 && takesSign && isAt("+-")) {
            sign = text[at++];
        } else if (!isTaken) {
            at++;
        }
    }

    private boolean isAt(String characters) {
        return at < text.length && characters.indexOf(text[at]) >= 0;
    }
}
