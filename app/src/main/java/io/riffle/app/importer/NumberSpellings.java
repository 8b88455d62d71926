package io.riffle.app.importer;

import java.math.BigDecimal;
import java.text.Normalizer;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Numbers as people write them: {@code 1.234,5}, {@code 1 234.5}, {@code (7.25)}, {@code 7.25-}. */
final class NumberSpellings {
    private static final Pattern POINT = custom('.', ',');
    private static final Pattern COMMA = custom(',', '.');
    private static final int MAX_LENGTH = 1100;

    private NumberSpellings() {}

    private static Pattern custom(char decimal, char thousands) {
        return Pattern.compile("([+-]?)(\\d*+|[1-9]\\d{0,2}([ '’" + thousands + "])\\d{3}(?:\\3\\d{3})*+)(?:[" + decimal
                + "](\\d*+))?([eE][+-]?\\d{1,3})?");
    }

    static Readings of(String text) {
        if (isDigits(text) || text.length() > MAX_LENGTH) {
            return Readings.plain(text);
        }
        String number = Normalizer.normalize(text, Normalizer.Form.NFKC).replace('\u2212', '-');
        if (number.startsWith("(") && number.endsWith(")")) {
            number = "-" + number.substring(1, number.length() - 1);
        } else if (number.endsWith("-")) {
            number = "-" + number.substring(0, number.length() - 1);
        }
        Readings readings = new Readings(read(POINT, number), read(COMMA, number));
        return readings.first() == null && readings.second() == null ? Readings.plain(text) : readings;
    }

    private static boolean isDigits(String text) {
        for (int at = text.startsWith("-") ? 1 : 0; at < text.length(); at++) {
            if (text.charAt(at) < '0' || text.charAt(at) > '9') {
                return false;
            }
        }
        return true;
    }

    private static @Nullable String read(Pattern custom, String text) {
        Matcher parts = custom.matcher(text);
        if (!parts.matches()) {
            return null;
        }
        String whole = parts.group(3) == null ? parts.group(2) : parts.group(2).replace(parts.group(3), "");
        String fraction = Objects.requireNonNullElse(parts.group(4), "");
        if (whole.isEmpty() && fraction.isEmpty()) {
            return null;
        }
        return parts.group(1)
                + whole
                + (fraction.isEmpty() ? "" : "." + fraction)
                + Objects.requireNonNullElse(parts.group(5), "");
    }

    /** Writes {@code 12.0} and {@code 1.2e1} as {@code 12}, and leaves all else as it is. */
    static String whole(String number) {
        return isDigits(number) || number.length() > MAX_LENGTH || !number.equals(read(POINT, number))
                ? number
                : new BigDecimal(number).stripTrailingZeros().toPlainString();
    }
}
