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
        boolean isFile = field.equals("file");
        int from = isFile ? value.lastIndexOf('.') + 1 : 0;
        if (from == value.length() || value.length() - from > MAX_DIGITS) {
            return;
        }
        long number = 0;
        for (int at = from; at < value.length(); at++) {
            int digit = value.charAt(at) - '0';
            if (digit < 0 || digit > 9) {
                return;
            }
            number = 10 * number + digit;
        }
        if (isFile) {
            file = number;
        } else {
            offset = number;
        }
    }

    public long get() {
        return (file << OFFSET_BITS) + offset;
    }
}
