package io.riffle.topology.epoch;

/**
 * How a bucket spends its time.
 *
 * @param tickMillis the least time between two epochs
 * @param workMillis how long one call goes on starting slices of steps
 * @param restMillis how long input must stay away before arrangements are merged whole
 */
public record Pace(long tickMillis, long workMillis, long restMillis) {
    public static final Pace DEFAULT = new Pace(100, 200, 1000);
}
