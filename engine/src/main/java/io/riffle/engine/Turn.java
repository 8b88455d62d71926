package io.riffle.engine;

import io.riffle.core.time.Time;

/** A lock whose waits the simulator sees. It may be given back by another thread, and is not reentrant. */
final class Turn {
    private final Time time;
    private boolean taken;

    Turn(Time time) {
        this.time = time;
    }

    synchronized void take() {
        while (taken) {
            time.waitOn(this, Time.NEVER);
        }
        taken = true;
    }

    synchronized boolean tryTake() {
        boolean wasFree = !taken;
        taken = true;
        return wasFree;
    }

    synchronized void give() {
        taken = false;
        notify();
    }
}
