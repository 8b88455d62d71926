package io.riffle.compaction.cli;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Numbers of bytes as people write them. As in PostgreSQL, a kilobyte has 1024. */
final class Sizes implements ITypeConverter<Long> {
    private static final Pattern SIZE = Pattern.compile("(\\d{1,15}) ?(?:([KMGT])(?:I?B)?|B)?");
    private static final String PREFIXES = "KMGT";

    @Override
    public Long convert(String text) {
        Matcher size = SIZE.matcher(text.toUpperCase(Locale.ROOT));
        if (size.matches()) {
            long count = Long.parseLong(size.group(1));
            int shift = size.group(2) == null ? 0 : 10 * (PREFIXES.indexOf(size.group(2)) + 1);
            if (shift < Long.numberOfLeadingZeros(count)) {
                return count << shift;
            }
        }
        throw new TypeConversionException("'" + text + "' is not a size such as 512MB or 8GB");
    }

    static String format(long bytes) {
        int power = Math.min((63 - Long.numberOfLeadingZeros(bytes | 1)) / 10, PREFIXES.length());
        return power == 0
                ? bytes + " B"
                : String.format(Locale.ROOT, "%.1f %siB", bytes / Math.pow(1024, power), PREFIXES.charAt(power - 1));
    }
}
