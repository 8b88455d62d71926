package io.riffle.serdes.row;

import java.util.OptionalLong;

/**
 * The BEGIN or the END of a transaction, as Debezium writes them.
 *
 * @param table the one that all its events are of
 * @param events how many those are, which only an END says
 */
public record Marker(String id, String table, OptionalLong events) {
    /** Writes the values of a topic of markers in one format. */
    @FunctionalInterface
    public interface Writer {
        byte[] write(Marker marker);
    }

    /** Where an event stands in its transaction, from 1. */
    public record Place(String id, String table, long order) {}

    public String status() {
        return events.isPresent() ? "END" : "BEGIN";
    }
}
