package io.riffle.topology.epoch;

/**
 * How a pool spends its time.
 *
 * @param tickMillis the least time between two ticks
 * @param workMillis how long one turn of a task goes on starting slices
 * @param restMillis how long input must stay away before arrangements are merged whole
 * @param catchUpMillis how long a view that is far behind reads before it takes a step
 * @param farOffsets how many offsets behind that is
 * @param windowBytes how much one bucket may have sent another that the other has not taken yet
 * @param historyBytes how much the topic of an own table may hold before it is cut down to the rows that stand
 */
public record Pace(
        long tickMillis,
        long workMillis,
        long restMillis,
        long catchUpMillis,
        long farOffsets,
        long windowBytes,
        long historyBytes) {

    public static final Pace DEFAULT = new Pace(70, 20, 1000, 10_000, 500_000, 8 << 20, 4 << 20);
}
