package io.riffle.core.type;

import io.riffle.core.error.SqlState;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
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
            "z 0 zulu 0 ut 0 utc 0 uct 0 gmt 0 wet 0 bst 1 cet 1 met 1 mez 1 cest 2 mest 2 mesz 2"
                    + " eet 2 eest 3 wat 1 sast 2 eat 3 idt 3 mut 4 aft 4.5 pkt 5 uzt 5 npt 5.75 btt 6 mmt 6.5 ict 7 hkt 8 myt 8 pht 8 bnt 8"
                    + " jst 9 kst 9 awst 8 acst 9.5 acdt 10.5 aest 10 aedt 11 pgt 10 fjt 12 nzt 12 nzst 12 nzdt 13"
                    + " azot -1 azost 0 ndt -2.5 nst -3.5 adt -3 edt -4 est -5 cdt -5 cst -6 mdt -6 mst -7 pdt -7 pst -8 akdt -8 akst -9 hst -10"
                    + " brst -2 brt -3 uyt -3 clst -3 bot -4 cot -5 pet -5";

    /** Abbreviations that much of the world means another zone by than PostgreSQL does. */
    private static final Map<String, String> AMBIGUOUS = Map.of(
            "ist", "Asia/Kolkata, Asia/Jerusalem or Europe/Dublin",
            "ast", "America/Halifax or Asia/Riyadh",
            "amt", "America/Manaus or Asia/Yerevan",
            "act", "America/Rio_Branco or Australia/Darwin",
            "gst", "Asia/Dubai or Atlantic/South_Georgia",
            "sst", "Pacific/Pago_Pago or Asia/Singapore");

    /**
     * The one abbreviation here whose offset has changed. It stands for Moscow's standard time, also in a summer in which
     * the city's clocks showed another.
     */
    private static final String MSK = "msk";

    private static final Instant MSK_MOVED = Instant.parse("2011-03-26T23:00:00Z");
    private static final Instant MSK_MOVED_BACK = Instant.parse("2014-10-25T22:00:00Z");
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
                    ZoneOffset.ofTotalSeconds((int) (Double.parseDouble(words[at + 1]) * 3600))
                            .getId());
        }
        ids.put(MSK, "Europe/Moscow");
        ids.put("sgt", "Asia/Singapore");
        return ids;
    }

    /** As in POSIX, a bare offset counts hours west of Greenwich. */
    public static ZoneId named(String name) {
        String lower = name.toLowerCase(Locale.ROOT);
        String id = IDS.get(lower);
        if (id != null) {
            return ZoneId.of(id);
        }
        if (AMBIGUOUS.containsKey(lower)) {
            throw SqlState.INVALID_PARAMETER_VALUE.error(
                    "time zone %s is ambiguous; write an offset, or %s", TextForm.quote(name), AMBIGUOUS.get(lower));
        }
        Matcher offset = POSIX.matcher(lower);
        if (!offset.matches()) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("time zone %s not recognized", TextForm.quote(name));
        }
        int minutes = 60 * Integer.parseInt(offset.group(2))
                + Integer.parseInt(Objects.requireNonNullElse(offset.group(3), "0"));
        return ZoneOffset.ofTotalSeconds((offset.group(1).equals("-") ? 60 : -60) * minutes);
    }

    /** Whether a time of day in this zone means something without a date. */
    static boolean needsNoDate(String name) {
        return named(name).getRules().isFixedOffset() || name.equalsIgnoreCase(MSK);
    }

    public static long toLocal(long instant, String name) {
        return toLocal(instant, name.equalsIgnoreCase(MSK) ? msk(secondOf(instant)) : named(name));
    }

    /** What clocks in a zone show at an instant. */
    public static long toLocal(long instant, ZoneId zone) {
        return shift(instant, zone.getRules().getOffset(secondOf(instant)).getTotalSeconds());
    }

    public static long toInstant(long local, String name) {
        return shift(local, -offsetAt(clockOf(local), name).getTotalSeconds());
    }

    public static long toInstant(long local, ZoneId zone) {
        return shift(local, -offsetAt(clockOf(local), zone).getTotalSeconds());
    }

    static ZoneOffset offsetAt(LocalDateTime local, String name) {
        ZoneOffset offset = offsetAt(local, named(name));
        return name.equalsIgnoreCase(MSK) ? msk(local.toInstant(offset)) : offset;
    }

    /** Of a time that clocks show twice this takes the later, and one that they skip counts as before the skip. */
    private static ZoneOffset offsetAt(LocalDateTime local, ZoneId zone) {
        ZoneRules rules = zone.getRules();
        ZoneOffsetTransition change = rules.getTransition(local);
        return change != null && change.isOverlap() ? change.getOffsetAfter() : rules.getOffset(local);
    }

    private static ZoneOffset msk(Instant instant) {
        return ZoneOffset.ofHours(instant.isBefore(MSK_MOVED) || !instant.isBefore(MSK_MOVED_BACK) ? 3 : 4);
    }

    private static Instant secondOf(long timestamp) {
        return Instant.ofEpochSecond(Math.floorDiv(timestamp, Times.MICROS_PER_SECOND));
    }

    private static LocalDateTime clockOf(long local) {
        return LocalDateTime.ofInstant(secondOf(local), ZoneOffset.UTC);
    }

    private static long shift(long timestamp, long seconds) {
        return Times.plus(timestamp, Interval.ofMicros(seconds * Times.MICROS_PER_SECOND));
    }
}
