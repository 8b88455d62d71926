package io.riffle.serdes;

/** What a message of a keyed table does to the row of a key. The codes are stored. */
public enum Effect {
    /** A message with no value. It deletes the row, unless it only repeats the change event before it. */
    TOMBSTONE(0),
    /** It gives the key a row, or an error in that row's place. */
    PUT(1),
    /** A change event that deletes the row. With a key of nulls it is a truncate. */
    DELETE(2),
    /**
     * Nothing: a change event had this message key, but deleted the row of another key. It is remembered so that its
     * tombstone, which has only the message key to go by, deletes nothing either.
     */
    ELSEWHERE(3),
    /** For a table that is keyed by its rows: a snapshot has found a copy of the row. */
    FOUND(4);

    private static final Effect[] BY_CODE = {TOMBSTONE, PUT, DELETE, ELSEWHERE, FOUND};

    private final int code;

    Effect(int code) {
        this.code = code;
    }

    static Effect of(long code) {
        return BY_CODE[(int) code];
    }

    int code() {
        return code;
    }
}
