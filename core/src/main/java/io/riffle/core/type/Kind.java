package io.riffle.core.type;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Storage;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A type without its modifiers. The numbers stand in the order in which they widen. */
public enum Kind {
    BOOLEAN("boolean", Storage.LONG),
    SMALLINT("smallint", Storage.LONG),
    INTEGER("integer", Storage.LONG),
    BIGINT("bigint", Storage.LONG),
    NUMERIC("numeric", Storage.NUMERIC),
    REAL("real", Storage.LONG),
    DOUBLE("double precision", Storage.LONG),
    TEXT("text", Storage.BYTES),
    BYTEA("bytea", Storage.BYTES),
    UUID("uuid", Storage.BYTES),
    /** Days since 1970. The least and greatest long are the infinities, here and in timestamps. */
    DATE("date", Storage.LONG),
    /** Microseconds since 1970. */
    TIMESTAMP("timestamp without time zone", Storage.LONG),
    TIMESTAMPTZ("timestamp with time zone", Storage.LONG),
    /** Microseconds since midnight. */
    TIME("time without time zone", Storage.LONG),
    INTERVAL("interval", Storage.BYTES),
    JSONB("jsonb", Storage.BYTES),
    /** JSON as it was written. */
    JSON("json", Storage.BYTES),
    /** Text that is padded with spaces, which count for nothing when it is compared or becomes text. */
    CHAR("character", Storage.BYTES),
    BOOLEAN_ARRAY(BOOLEAN),
    SMALLINT_ARRAY(SMALLINT),
    INTEGER_ARRAY(INTEGER),
    BIGINT_ARRAY(BIGINT),
    NUMERIC_ARRAY(NUMERIC),
    REAL_ARRAY(REAL),
    DOUBLE_ARRAY(DOUBLE),
    TEXT_ARRAY(TEXT),
    BYTEA_ARRAY(BYTEA),
    UUID_ARRAY(UUID),
    DATE_ARRAY(DATE),
    TIMESTAMP_ARRAY(TIMESTAMP),
    TIMESTAMPTZ_ARRAY(TIMESTAMPTZ),
    TIME_ARRAY(TIME),
    INTERVAL_ARRAY(INTERVAL),
    JSONB_ARRAY(JSONB),
    JSON_ARRAY(JSON),
    CHAR_ARRAY(CHAR),
    /** A quoted literal or NULL, until its context gives it a type. No plan holds one. */
    UNKNOWN("unknown", Storage.BYTES);

    private final String sqlName;
    private final Storage storage;
    private final @Nullable Kind element;

    Kind(String sqlName, Storage storage) {
        this.sqlName = sqlName;
        this.storage = storage;
        this.element = null;
    }

    Kind(Kind element) {
        this.sqlName = element.sqlName + "[]";
        this.storage = Storage.BYTES;
        this.element = element;
    }

    /** The kinds that an array can hold. */
    public static List<Kind> elements() {
        return Arrays.stream(values()).filter(Kind::isArray).map(Kind::element).toList();
    }

    public boolean isArray() {
        return element != null;
    }

    /** What an array holds. */
    public Kind element() {
        return requireNonNull(element, sqlName);
    }

    /** The kind of the arrays of this kind. */
    public Kind array() {
        if (isArray()) {
            throw ArrayValue.multidimensional();
        }
        return this == UNKNOWN ? TEXT_ARRAY : valueOf(name() + "_ARRAY");
    }

    public String sqlName() {
        return sqlName;
    }

    public Storage storage() {
        return storage;
    }

    public boolean isInteger() {
        return this == SMALLINT || this == INTEGER || this == BIGINT;
    }

    public boolean isFloat() {
        return this == REAL || this == DOUBLE;
    }

    public boolean isNumber() {
        return isInteger() || isFloat() || this == NUMERIC;
    }

    public boolean isText() {
        return this == TEXT || this == CHAR;
    }

    public boolean isCollatable() {
        return (isArray() ? element() : this).isText();
    }

    /** Whether this is {@code json} or {@code jsonb}. */
    public boolean isDocument() {
        return this == JSON || this == JSONB;
    }

    public boolean isTimestamp() {
        return this == TIMESTAMP || this == TIMESTAMPTZ;
    }

    /** Whether this is a point or a span of time. */
    public boolean isTemporal() {
        return isTimestamp() || this == DATE || this == TIME || this == INTERVAL;
    }

    /** Whether PostgreSQL casts this kind to the other without being asked. */
    public boolean widensTo(Kind other) {
        if (this == other || this == UNKNOWN) {
            return true;
        }
        if (isArray() && other.isArray()) {
            return element().widensTo(other.element());
        }
        boolean sameFamily =
                (isNumber() && other.isNumber()) || ((this == DATE || isTimestamp()) && other.isTimestamp());
        return (sameFamily && compareTo(other) < 0)
                || (this == TIME && other == INTERVAL)
                || (this == CHAR && other == TEXT);
    }
}
