package io.riffle.core.expr;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A format of {@code to_char}, {@code to_date} or {@code to_timestamp}, split into its parts. */
record TimeFormat(List<TimeFormat.Part> parts) {
    /** Longer names come before those that they start with. Each may be written in capitals or in small letters. */
    private static final String FIELDS =
            "A.D. A.M. AD AM B.C. BC CC DAY DDD DD DY D FF1 FF2 FF3 FF4 FF5 FF6 FX HH24 HH12 HH IDDD ID IW"
                    + " IYYY IYY IY I J MI MM MONTH MON MS OF P.M. PM Q RM SSSSS SSSS SS TZH TZM TZ US WW W Y,YYY YYYY YYY YY Y";

    private static final Pattern PART = Pattern.compile(
            "(?<prefix>FM|fm|TM|tm)?+(?:(?<field>Day|Dy|Month|Mon|"
                    + (FIELDS + " " + FIELDS.toLowerCase(Locale.ROOT))
                            .replace(".", "\\.")
                            .replace(' ', '|')
                    + ")(?:(?<suffix>TH|th)|SP)?|(?<text>" + FormatText.PIECE + ")|\\z)",
            Pattern.DOTALL);

    /**
     * A field, or text that stands for itself.
     *
     * @param field the field's name in capitals, or empty
     * @param written the part as the format has it
     * @param padded false after FM
     * @param ordinal TH, th or empty
     * @param isSeparator whether it is a space or a mark of ASCII that is not in quotes
     */
    record Part(String field, String written, boolean padded, String ordinal, boolean isSeparator) {}

    static boolean isSeparator(int character) {
        return character < 0x7f && (character > ' ' ? !Character.isLetterOrDigit(character) : isSpace(character));
    }

    static boolean isSpace(int character) {
        return character == ' ' || (character >= '\t' && character <= '\r');
    }

    static TimeFormat parse(String format) {
        List<Part> parts = new ArrayList<>();
        for (Matcher part = PART.matcher(format); part.find(); ) {
            String field = part.group("field");
            if (field != null) {
                String prefix = String.valueOf(part.group("prefix"));
                boolean padded = !prefix.equalsIgnoreCase("FM")
                        && !(prefix.equalsIgnoreCase("TM") && field.matches("(?i)day|month"));
                parts.add(new Part(
                        field.toUpperCase(Locale.ROOT),
                        field,
                        padded,
                        Objects.requireNonNullElse(part.group("suffix"), ""),
                        false));
            } else if (part.group("text") != null) {
                String piece = part.group("text");
                for (int next : FormatText.shown(piece).codePoints().toArray()) {
                    boolean isSeparator = !piece.startsWith("\"") && isSeparator(next);
                    parts.add(new Part("", Character.toString(next), true, "", isSeparator));
                }
            }
        }
        return new TimeFormat(parts);
    }
}
