package io.riffle.serdes.row;

import io.riffle.core.type.Interval;
import io.riffle.core.type.Times;
import java.math.BigDecimal;

/** Intervals in ISO 8601, as Debezium writes them. */
public final class IsoIntervals {
    private IsoIntervals() {}

    public static String format(Interval interval) {
        long micros = interval.micros();
        return "P" + interval.months() / 12 + "Y" + interval.months() % 12 + "M" + interval.days() + "DT"
                + micros / Times.MICROS_PER_HOUR + "H" + micros / Times.MICROS_PER_MINUTE % 60 + "M"
                + BigDecimal.valueOf(micros % Times.MICROS_PER_MINUTE, 6)
                        .stripTrailingZeros()
                        .toPlainString() + "S";
    }
}
