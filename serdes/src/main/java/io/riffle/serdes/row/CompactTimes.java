package io.riffle.serdes.row;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Dates and times that are written as digits alone, such as 20240229 and 20240229120000, and so look like counts. */
final class CompactTimes {
    static final long LEAST = 1000_01_01;

    private static final Pattern DIGITS = Pattern.compile(
            "([1-9]\\d{3})(0[1-9]|1[0-2])(0[1-9]|[12]\\d|3[01])(?:([01]\\d|2[0-3])([0-5]\\d)([0-5]\\d))?");

    private CompactTimes() {}

    /** The same in ISO 8601's usual form, if the digits can be read so. */
    static Optional<String> expand(String digits) {
        Matcher parts = DIGITS.matcher(digits);
        return parts.matches()
                ? Optional.of(parts.replaceFirst(parts.group(4) == null ? "$1-$2-$3" : "$1-$2-$3 $4:$5:$6"))
                : Optional.empty();
    }
}
