package io.riffle.core.expr;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.TextForm;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A format of {@code to_char} for numbers: the digits 9 and 0, the marks . , D and G, FM, a leading S, MI, and other text. */
final class DigitFormat {
    private static final Pattern PART =
            Pattern.compile("(?is)\"[^\"]*\"?|FM|MI|(?<refused>PR|PL|SG|RN|TH|EEEE|[BCLV])|.");

    private final List<String> parts = new ArrayList<>();
    private final boolean padded;
    private final boolean showsPlus;
    private final boolean signStandsApart;
    private final int whole;
    private final int fraction;
    private final int firstZero;
    private final int lastZero;

    DigitFormat(String format) {
        for (Matcher part = PART.matcher(format); part.find(); ) {
            if (part.group("refused") != null) {
                throw SqlState.FEATURE_NOT_SUPPORTED.error(
                        "%s is not supported in the format of a number", part.group());
            }
            String upper = part.group().toUpperCase(Locale.ROOT);
            parts.add(
                    switch (upper) {
                        case "D" -> ".";
                        case "G" -> ",";
                        case "FM", "MI", "S" -> upper;
                        default -> part.group();
                    });
        }
        padded = !parts.removeIf("FM"::equals);
        showsPlus = parts.contains("S");
        signStandsApart = parts.contains("MI");
        String places = parts.stream().filter(part -> part.matches("[09.S]")).collect(Collectors.joining());
        if (!places.matches("S?[09]+(\\.[09]+)?")) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error(
                    "the format %s is not supported: it needs digits on both sides of at most one point, and any S before them",
                    TextForm.quote(format));
        }
        String digits = places.replaceAll("[S.]", "");
        fraction = places.contains(".") ? places.length() - places.indexOf('.') - 1 : 0;
        whole = digits.length() - fraction;
        firstZero = digits.contains("0") ? digits.indexOf('0') : digits.length();
        lastZero = digits.lastIndexOf('0');
    }

    /** A number that does not fit shows as # in every place. */
    String write(Number value) {
        BigDecimal rounded = round(value);
        boolean negative = rounded == null || value instanceof Double ? value.doubleValue() < 0 : rounded.signum() < 0;
        String digits = rounded == null || rounded.precision() > whole + fraction
                ? "#".repeat(whole + fraction)
                : rounded.unscaledValue().abs().toString();
        digits = "0".repeat(whole + fraction - digits.length()) + digits;
        int end = digits.length();
        while (!padded && end > Math.max(whole, lastZero + 1) && digits.charAt(end - 1) == '0') {
            end--;
        }
        int start = 0;
        // The zero before the point shows only if nothing would follow it, or if a 0 in the format asks for it.
        int latestStart = Math.min(firstZero, end == whole ? whole - 1 : whole);
        while (start < latestStart && digits.charAt(start) == '0') {
            start++;
        }
        return lay(digits, start, end, negative);
    }

    private @Nullable BigDecimal round(Number value) {
        if (value instanceof Double real) {
            return Double.isFinite(real)
                    ? new BigDecimal(real.doubleValue()).setScale(fraction, RoundingMode.HALF_EVEN)
                    : null;
        }
        return (value instanceof BigDecimal exact ? exact : BigDecimal.valueOf(value.longValue()))
                .setScale(fraction, RoundingMode.HALF_UP);
    }

    private String lay(String digits, int start, int end, boolean negative) {
        String blank = padded ? " " : "";
        String sign = negative ? "-" : showsPlus ? "+" : blank;
        StringBuilder text = new StringBuilder();
        int place = 0;
        for (String part : parts) {
            boolean isFirst = place == start && (start == whole ? part.equals(".") : part.matches("[09]"));
            text.append(isFirst && !signStandsApart ? sign : "");
            text.append(
                    switch (part) {
                        case "9", "0" ->
                            place++ < start ? blank : place > end ? "" : digits.substring(place - 1, place);
                        case "," -> place > start ? "," : blank;
                        case "S" -> "";
                        case "MI" -> sign;
                        default -> part.replace("\"", "");
                    });
        }
        return text.toString();
    }
}
