package io.riffle.topology.epoch;

/**
 * How a bucket spends its time.
 *
 * @param tickMillis the least time between two epochs
 * @param workMillis how long one call goes on starting slices of steps
 * @param restMillis how long input must stay away before arrangements are merged whole
 * @param catchUpMillis how long an epoch may stay open while more input is waiting
 */
public record Pace(long tickMillis, long workMillis, long restMillis, long catchUpMillis) {
    public static final Pace DEFAULT = new Pace(100, 200, 1000, 10_000);

    /** For a clock that stands still within a call, which then does one slice. */
    public static final Pace SLICED = new Pace(100, 0, 1000, 5000);
}
