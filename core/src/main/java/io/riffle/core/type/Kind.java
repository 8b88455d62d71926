package io.riffle.core.type;

import io.riffle.core.batch.Storage;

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
    /** A quoted literal or NULL, until its context gives it a type. No plan holds one. */
    UNKNOWN("unknown", Storage.BYTES);

    private final String sqlName;
    private final Storage storage;

    Kind(String sqlName, Storage storage) {
        this.sqlName = sqlName;
        this.storage = storage;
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

    public boolean isTimestamp() {
        return this == TIMESTAMP || this == TIMESTAMPTZ;
    }

    /** Whether PostgreSQL casts this kind to the other without being asked. */
    public boolean widensTo(Kind other) {
        if (this == other || this == UNKNOWN) {
            return true;
        }
        boolean sameFamily =
                (isNumber() && other.isNumber()) || ((this == DATE || isTimestamp()) && other.isTimestamp());
        return (sameFamily && compareTo(other) < 0) || (this == TIME && other == INTERVAL);
    }
}
