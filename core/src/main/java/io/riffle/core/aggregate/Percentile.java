package io.riffle.core.aggregate;

import io.riffle.core.type.Interval;

/**
 * One of {@code percentile_disc} and {@code percentile_cont}. It is made of the values at some places among a group's
 * values, which are counted from 0 in ascending order and without nulls.
 */
public record Percentile(double fraction, boolean continuous, boolean descending) {
    /** A continuous one lies between two values. */
    public int places() {
        return continuous ? 2 : 1;
    }

    /** Takes which of its {@link #places} is meant, and how many values there are, which is at least one. */
    public long place(int which, long count) {
        double exact = continuous ? fraction * (count - 1) : Math.max(1, fraction * count) - 1;
        long place = Math.min(count - 1, (long) (continuous && which == 0 ? Math.floor(exact) : Math.ceil(exact)));
        return descending ? count - 1 - place : place;
    }

    /** Takes the values at its two places, which are floats or intervals, and goes by PostgreSQL's steps. */
    public Object between(Object first, Object second, long count) {
        double exact = fraction * (count - 1);
        double share = exact - Math.floor(exact);
        if (share == 0) {
            return first;
        }
        return first instanceof Interval from
                ? ((Interval) second)
                        .plus(from.negate())
                        .scale(part -> part * share)
                        .plus(from)
                : (Object) ((Double) first + share * ((Double) second - (Double) first));
    }
}
