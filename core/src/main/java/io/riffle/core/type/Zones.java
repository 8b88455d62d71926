package io.riffle.core.type;

import io.riffle.core.error.SqlState;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Time zones by the names that PostgreSQL knows them by. Their rules are the Java runtime's. */
public final class Zones {
    /** An abbreviation stands for one offset all year. */
    private static final String ABBREVIATIONS =
            "z 0 utc 0 gmt 0 wet 0 bst 1 cet 1 met 1 cest 2 eet 2 eest 3 msk 3 jst 9 kst 9 aest 10 aedt 11"
                    + " edt -4 est -5 cdt -5 cst -6 mdt -6 mst -7 pdt -7 pst -8 hst -10";

    private static final Pattern POSIX = Pattern.compile("(?:utc|gmt)?([+-]?)(0?\\d|1[0-7])(?::([0-5]\\d))?");
    private static final Map<String, String> IDS = ids();

    private Zones() {}

    private static Map<String, String> ids() {
        Map<String, String> ids = new HashMap<>();
        ZoneId.getAvailableZoneIds().forEach(id -> ids.put(id.toLowerCase(Locale.ROOT), id));
        String[] words = ABBREVIATIONS.split(" ", -1);
        for (int at = 0; at < words.length; at += 2) {
            ids.put(
                    words[at],
                    ZoneOffset.ofHours(Integer.parseInt(words[at + 1])).getId());
        }
        return ids;
    }

    /** As in POSIX, a bare offset counts hours west of Greenwich. */
    public static ZoneId named(String name) {
        String lower = name.toLowerCase(Locale.ROOT);
        String id = IDS.get(lower);
        if (id != null) {
            return ZoneId.of(id);
        }
        Matcher offset = POSIX.matcher(lower);
        if (!offset.matches()) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("time zone %s not recognized", TextForm.quote(name));
        }
        int minutes = 60 * Integer.parseInt(offset.group(2))
                + Integer.parseInt(Objects.requireNonNullElse(offset.group(3), "0"));
        return ZoneOffset.ofTotalSeconds((offset.group(1).equals("-") ? 60 : -60) * minutes);
    }

    /** What clocks in a zone show at an instant. */
    public static long toLocal(long instant, ZoneId zone) {
        Instant second = Instant.ofEpochSecond(Math.floorDiv(instant, Times.MICROS_PER_SECOND));
        return shift(instant, zone.getRules().getOffset(second).getTotalSeconds());
    }

    /** Of a time that clocks show twice this takes the later, and one that they skip counts as before the skip. */
    public static long toInstant(long local, ZoneId zone) {
        long second = Math.floorDiv(local, Times.MICROS_PER_SECOND);
        ZonedDateTime zoned = LocalDateTime.ofEpochSecond(second, 0, ZoneOffset.UTC)
                .atZone(zone)
                .withLaterOffsetAtOverlap();
        return shift(local, zoned.toEpochSecond() - second);
    }

    private static long shift(long timestamp, long seconds) {
        return Times.plus(timestamp, Interval.ofMicros(seconds * Times.MICROS_PER_SECOND));
    }
}
