package io.riffle.core.time;

import java.time.Duration;

/** When a wait ends. */
public record Deadline(Time time, long atMillis) {
    /** Waits for a notice on a monitor that the caller holds. Returns false, at once, if the time is up. */
    public boolean pause(Object monitor) {
        if (hasPassed()) {
            return false;
        }
        time.waitOn(monitor, atMillis);
        return true;
    }

    public boolean hasPassed() {
        return time.millis() >= atMillis;
    }

    /** This, or an earlier one that ends some time from now. */
    public Deadline within(Duration patience) {
        return new Deadline(time, Math.min(atMillis, time.millis() + patience.toMillis()));
    }
}
