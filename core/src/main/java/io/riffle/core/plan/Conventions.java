package io.riffle.core.plan;

import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import java.util.Map;
import java.util.Optional;

/**
 * What a table says of values whose meaning no schema gives.
 *
 * @param units the unit of numbers that stand for times, by column name, and under {@link #ANY_COLUMN} for the rest
 */
public record Conventions(Map<String, Unit> units, Encoding decimals, Encoding bytes) {
    public static final String ANY_COLUMN = "";
    public static final Conventions NONE = new Conventions(Map.of(), Encoding.UNSTATED, Encoding.UNSTATED);

    /** A unit of time. */
    public enum Unit {
        DAYS,
        SECONDS,
        MILLISECONDS,
        MICROSECONDS,
        NANOSECONDS
    }

    /** What a string holds. */
    public enum Encoding {
        UNSTATED,
        TEXT,
        BASE64,
        HEX
    }

    /** Dates are mostly counted in days beside timestamps that are not, so they take only a unit of their own. */
    public Optional<Unit> unitOf(Field column) {
        Unit general = column.type().kind() == Kind.DATE ? null : units.get(ANY_COLUMN);
        return Optional.ofNullable(units.getOrDefault(column.name(), general));
    }
}
