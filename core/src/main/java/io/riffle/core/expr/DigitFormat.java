package io.riffle.core.expr;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A format of {@code to_char} for numbers: the digits 9 and 0, the marks . , D and G, FM, a leading S, MI, and other text. */
final class DigitFormat {
    private static final Pattern PART = Pattern.compile(
            "FM|fm|MI|mi|(?<refused>PR|pr|PL|pl|SG|sg|SP|sp|RN|rn|TH|th|EEEE|eeee|[BbCcLlVv])|" + FormatText.PIECE,
            Pattern.DOTALL);
    private static final int REAL_DIGITS = 6;
    private static final int DOUBLE_DIGITS = 15;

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
            parts.add(
                    switch (part.group()) {
                        case "D", "d" -> ".";
                        case "G", "g" -> ",";
                        case "fm", "mi", "s" -> part.group().toUpperCase(Locale.ROOT);
                        default -> part.group();
                    });
        }
        padded = !parts.removeIf("FM"::equals);
        showsPlus = parts.contains("S");
        signStandsApart = parts.contains("MI");
        if (showsPlus && signStandsApart) {
            throw SqlState.SYNTAX_ERROR.error("the format of a number cannot have both S and MI");
        }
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

    /**
     * What a value puts into the places of the format.
     *
     * @param text its characters without the point, with zeros before them to fill the whole places. There may be too few
     *     for the fraction.
     */
    private record Figures(String text, boolean isNegative, boolean hasPoint) {}

    /** A number that does not fit shows as # in every place. */
    String write(Number value, Kind kind) {
        Figures figures = figures(value, kind);
        String digits = figures.text();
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
        return lay(figures, start, end);
    }

    /** NaN and the infinities are words in the whole places. A float has no more decimals than are reliable in it. */
    private Figures figures(Number value, Kind kind) {
        if (!(value instanceof Double real)) {
            BigDecimal rounded = (value instanceof BigDecimal exact ? exact : BigDecimal.valueOf(value.longValue()))
                    .setScale(fraction, RoundingMode.HALF_UP);
            return fit(rounded.abs().toPlainString(), rounded.signum() < 0, fraction);
        }
        boolean isNegative = Double.compare(real, 0) < 0;
        int reliable = kind == Kind.NUMERIC ? Integer.MAX_VALUE : kind == Kind.REAL ? REAL_DIGITS : DOUBLE_DIGITS;
        if (!Double.isFinite(real)) {
            String word = Double.toString(Math.abs(real));
            return fit(word, isNegative, Math.max(0, Math.min(fraction, reliable - word.length())));
        }
        BigDecimal exact = new BigDecimal(Math.abs(real));
        int decimals = Math.max(
                0,
                Math.min(
                        fraction,
                        reliable - exact.setScale(0, RoundingMode.HALF_EVEN).precision()));
        return fit(exact.setScale(decimals, RoundingMode.HALF_EVEN).toPlainString(), isNegative, decimals);
    }

    private Figures fit(String written, boolean isNegative, int decimals) {
        int point = written.indexOf('.');
        int before = point < 0 ? written.length() : point;
        return before > whole
                ? new Figures("#".repeat(whole + decimals), isNegative, true)
                : new Figures("0".repeat(whole - before) + written.replace(".", ""), isNegative, point >= 0);
    }

    /** The text ends at the first place for which the value has nothing, unless FM leaves that place out. */
    private String lay(Figures figures, int start, int end) {
        String digits = figures.text();
        String blank = padded ? " " : "";
        String sign = figures.isNegative() ? "-" : showsPlus ? "+" : blank;
        StringBuilder text = new StringBuilder();
        int place = 0;
        boolean afterDigit = false;
        for (String part : parts) {
            boolean isDigit = part.equals("9") || part.equals("0");
            boolean isFirst = place == start && (start == whole ? part.equals(".") : isDigit);
            text.append(isFirst && !signStandsApart ? sign : "");
            if (part.equals(".")
                    ? !figures.hasPoint()
                    : isDigit && place >= digits.length() && (padded || part.equals("0"))) {
                break;
            }
            if (isDigit || part.equals(".")) {
                afterDigit = isDigit && place >= start && place < end;
            }
            text.append(
                    switch (part) {
                        case "9", "0" ->
                            place++ < start ? blank : place > end ? "" : digits.substring(place - 1, place);
                        case "," -> afterDigit ? "," : blank;
                        case "S" -> "";
                        case "MI" -> sign;
                        default -> FormatText.shown(part);
                    });
        }
        return text.toString();
    }
}
