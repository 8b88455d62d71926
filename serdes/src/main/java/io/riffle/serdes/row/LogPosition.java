package io.riffle.serdes.row;

import java.util.Set;

/**
 * Where a change lies in the log of its database, put together from the fields of a Debezium event's {@code source}. It
 * orders two changes to one row, or a change and a truncate, since the database's locks keep those apart.
 */
public final class LogPosition {
    public static final long UNKNOWN = 0;

    /** PostgreSQL's, Oracle's, and the two of MySQL and MariaDB. */
    public static final Set<String> FIELDS = Set.of("lsn", "scn", "file", "pos");

    private static final int OFFSET_BITS = 36;
    private static final int MAX_DIGITS = 18;

    private long file;
    private long offset;

    /** Takes one of the {@link #FIELDS}. A file's name ends in its number, as in {@code mysql-bin.000003}. */
    public void add(String field, String value) {
        String digits = field.equals("file") ? value.substring(value.lastIndexOf('.') + 1) : value;
        if (digits.isEmpty()
                || digits.length() > MAX_DIGITS
                || !digits.chars().allMatch(digit -> digit >= '0' && digit <= '9')) {
            return;
        }
        if (field.equals("file")) {
            file = Long.parseLong(digits);
        } else {
            offset = Long.parseLong(digits);
        }
    }

    public long get() {
        return (file << OFFSET_BITS) + offset;
    }
}
