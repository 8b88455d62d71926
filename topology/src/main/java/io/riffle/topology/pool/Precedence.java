package io.riffle.topology.pool;

import io.riffle.core.time.Time;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Lets short epochs go before long ones, on all threads of a pool on one instance. An epoch takes several commits one
 * after the other, and each would wait for a slice of every long step. So a bucket that is in a long one stands back while
 * another view is in a short one, though for no more than half of its time.
 */
final class Precedence {
    /** An epoch is long if it lasts this long, or if a bucket works on it for the next. */
    private static final long LONG_MILLIS = 1000;

    private static final long LONG_WORK_MILLIS = 80;
    private static final long TURN_MILLIS = 200;

    private final Time time;
    /** The buckets that are in a short epoch, each with the time from which that is a long one. */
    private final Map<Address, Long> shortUntilMillis = new ConcurrentHashMap<>();

    Precedence(Time time) {
        this.time = time;
    }

    /** The place of one bucket. */
    final class Place {
        private final Address address;
        private long busySinceMillis = Time.NEVER;
        private boolean wasLong;
        private long workedMillis;
        private long backSinceMillis = Time.NEVER;
        private long turnUntilMillis;

        Place(Address address) {
            this.address = address;
        }

        /** Takes whether the bucket is in an epoch now, and how long it has just worked. */
        void note(boolean isBusy, long millis) {
            long now = time.millis();
            workedMillis += millis;
            if (isBusy && busySinceMillis == Time.NEVER) {
                busySinceMillis = now;
                workedMillis = 0;
                if (!wasLong) {
                    shortUntilMillis.put(address, now + LONG_MILLIS);
                }
            } else if (!isBusy && busySinceMillis != Time.NEVER) {
                wasLong = isLong(now);
                busySinceMillis = Time.NEVER;
            }
            if (!isBusy || isLong(now)) {
                shortUntilMillis.remove(address);
            }
        }

        private boolean isLong(long now) {
            return workedMillis >= LONG_WORK_MILLIS || now - LONG_MILLIS >= busySinceMillis;
        }

        /** Whether the bucket should put off its work. */
        boolean standsBack() {
            long now = time.millis();
            if (!(wasLong || isLong(now)) || now < turnUntilMillis || !isAnotherInShortEpoch(now)) {
                backSinceMillis = Time.NEVER;
                return false;
            }
            backSinceMillis = Math.min(backSinceMillis, now);
            if (now - backSinceMillis >= TURN_MILLIS) {
                turnUntilMillis = now + TURN_MILLIS;
            }
            return now >= turnUntilMillis;
        }

        private boolean isAnotherInShortEpoch(long now) {
            return shortUntilMillis.entrySet().stream()
                    .anyMatch(each ->
                            each.getValue() > now && !each.getKey().view().equals(address.view()));
        }
    }
}
