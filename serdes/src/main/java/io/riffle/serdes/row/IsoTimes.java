package io.riffle.serdes.row;

import io.riffle.core.type.Kind;
import io.riffle.core.type.Times;
import java.time.LocalDate;
import java.time.Month;
import java.time.Year;

/**
 * Reads the usual spellings of dates and timestamps, such as {@code 2024-02-29T12:00:00.5+01:00}, in a fraction of the
 * time that PostgreSQL's full syntax takes. It declines all others.
 */
public final class IsoTimes {
    public static final long DECLINED = Long.MIN_VALUE;

    private static final int DATE_LENGTH = 10;
    private static final int SECONDS_END = 19;
    private static final int OFFSET_LENGTH = 6;

    private IsoTimes() {}

    public static long read(byte[] text, int from, int to, Kind kind) {
        if (kind == Kind.DATE) {
            return to - from == DATE_LENGTH ? day(text, from) : DECLINED;
        }
        if (!kind.isTimestamp()
                || to - from < SECONDS_END
                || (text[from + DATE_LENGTH] != 'T' && text[from + DATE_LENGTH] != ' ')) {
            return DECLINED;
        }
        long day = day(text, from);
        int minutes = minutes(text, from + 11, 23);
        int second = text[from + 16] == ':' ? number(text, from + 17, 2) : -1;
        if (day == DECLINED || minutes < 0 || second < 0 || second > 59) {
            return DECLINED;
        }
        long micros = day * Times.MICROS_PER_DAY + minutes * Times.MICROS_PER_MINUTE + second * Times.MICROS_PER_SECOND;
        int at = from + SECONDS_END;
        if (at < to && text[at] == '.') {
            at++;
            for (long unit = Times.MICROS_PER_SECOND / 10;
                    unit > 0 && at < to && number(text, at, 1) >= 0;
                    unit /= 10) {
                micros += unit * number(text, at++, 1);
            }
        }
        if (at == to || (at + 1 == to && text[at] == 'Z')) {
            return micros;
        }
        int offset = to - at == OFFSET_LENGTH && (text[at] == '+' || text[at] == '-') ? minutes(text, at + 1, 15) : -1;
        if (offset < 0) {
            return DECLINED;
        }
        return kind == Kind.TIMESTAMP
                ? micros
                : micros - (text[at] == '+' ? offset : -offset) * Times.MICROS_PER_MINUTE;
    }

    private static long day(byte[] text, int from) {
        int year = number(text, from, 4);
        int month = number(text, from + 5, 2);
        int day = number(text, from + 8, 2);
        boolean valid = text[from + 4] == '-'
                && text[from + 7] == '-'
                && year >= 1
                && month >= 1
                && month <= 12
                && day >= 1
                && day <= Month.of(month).length(Year.isLeap(year));
        return valid ? LocalDate.of(year, month, day).toEpochDay() : DECLINED;
    }

    /** Of {@code HH:MM}, or -1. */
    private static int minutes(byte[] text, int from, int maxHour) {
        int hour = number(text, from, 2);
        int minute = number(text, from + 3, 2);
        return text[from + 2] == ':' && hour >= 0 && hour <= maxHour && minute >= 0 && minute <= 59
                ? hour * 60 + minute
                : -1;
    }

    private static int number(byte[] text, int from, int digits) {
        int value = 0;
        for (int at = from; at < from + digits; at++) {
            if (text[at] < '0' || text[at] > '9') {
                return -1;
            }
            value = value * 10 + text[at] - '0';
        }
        return value;
    }
}
