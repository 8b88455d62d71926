package io.riffle.serdes.transaction;

import java.util.Map;

/** What a message says of the transaction that it belongs to. */
public sealed interface Mark {
    /**
     * A change event of Debezium's.
     *
     * @param order its place among the events of its transaction, from 1
     */
    record Change(String transaction, int order) implements Mark {}

    /** An event of a connector's first snapshot, or of one that blocks it later. */
    record Snapshot(Place place) implements Mark {
        /** Where in its snapshot an event lies. */
        public enum Place {
            /** The first of its table, which shows that the connector will also mark the last. */
            FIRST,
            MIDDLE,
            LAST_OF_TABLE,
            LAST
        }
    }

    /** @param millis when the transaction was committed, or 0 */
    record Begin(String transaction, long millis) implements Mark {}

    /** @param counts how many events the transaction has, by the name of their table */
    record End(String transaction, long millis, Map<String, Long> counts) implements Mark {}

    /** A row of a {@code diff} sink's. */
    record InEpoch(long epoch) implements Mark {}

    /** What a {@code diff} sink ends an epoch with, in each of so many partitions. */
    record EpochEnd(long epoch, int partitions) implements Mark {}

    /** Any other message, such as a tombstone or an event of an incremental snapshot. */
    record None() implements Mark {}

    Mark NONE = new None();

    /** PostgreSQL's ids end in a place in its log, which differs between the messages of one transaction. */
    static String transactionOf(String id) {
        int colon = id.indexOf(':');
        for (int place = 0; place < id.length() && colon > 0; place++) {
            if (place != colon && (id.charAt(place) < '0' || id.charAt(place) > '9')) {
                return id;
            }
        }
        return colon > 0 ? id.substring(0, colon) : id;
    }
}
