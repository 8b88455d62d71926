package io.riffle.topology.epoch;

/**
 * How a pool spends its time.
 *
 * @param tickMillis the least time between two ticks while input flows in fast
 * @param workMillis how long one turn of a task goes on starting slices
 * @param restMillis how long input must stay away before arrangements are merged whole
 * @param catchUpMillis how long a view that is far behind reads before it takes a step
 * @param farOffsets how many offsets behind that is
 * @param windowBytes how much one bucket may have sent another that the other has not taken yet
 * @param historyBytes how much the topic of an own table may hold before it is cut down to the rows that stand
 * @param directSeals up to how many buckets tell each other their {@link Seals}. It must not change under a stored view
 */
public record Pace(
        long tickMillis,
        long workMillis,
        long restMillis,
        long catchUpMillis,
        long farOffsets,
        long windowBytes,
        long historyBytes,
        int directSeals) {

    public static final Pace DEFAULT = new Pace(100, 20, 1000, 10_000, 500_000, 8 << 20, 4 << 20, 16);

    /** From this much work on, a tick is followed by the whole pause. */
    private static final int FULL_TICK = 600;

    /** A view's epoch costs as much as so many messages. */
    private static final int MESSAGES_FOR_A_VIEW = 20;

    /** The least time from a tick to the next. Many changes are cheaper together, and a few are better seen soon. */
    public long pauseAfter(int views, long messages) {
        long least = tickMillis / 3;
        return least
                + (tickMillis - least)
                        * Math.min(FULL_TICK, Math.max(0, messages) + MESSAGES_FOR_A_VIEW * views)
                        / FULL_TICK;
    }
}
