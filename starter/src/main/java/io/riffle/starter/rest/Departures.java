package io.riffle.starter.rest;

import io.riffle.core.error.SqlState;
import io.riffle.core.time.Job;
import io.riffle.core.time.Time;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Cancels the queries whose clients have hung up. A servlet cannot see that, so it takes a server that tells. */
public final class Departures {

    /** The attribute of a request that says whether its client has gone: a {@link BooleanSupplier}, which does not block. */
    public static final String HAS_GONE = Departures.class.getName();

    private static final long LOOK_MILLIS = 500;

    private static final class Watch {
        private final Thread thread = Thread.currentThread();
        private final BooleanSupplier hasGone;
        private boolean wasSeen;
        private boolean isOver;
        private boolean isCanceled;

        Watch(BooleanSupplier hasGone) {
            this.hasGone = hasGone;
        }

        /** A client that only closes its sending side looks the same, so it at least gets a quick answer. */
        synchronized void look() {
            if (wasSeen && !isOver && !isCanceled && hasGone.getAsBoolean()) {
                isCanceled = true;
                thread.interrupt();
            }
            wasSeen = true;
        }

        /** Returns whether it was canceled. */
        synchronized boolean end() {
            isOver = true;
            if (isCanceled) {
                Thread.interrupted();
            }
            return isCanceled;
        }
    }

    private final Set<Watch> watches = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean isResting = new AtomicBoolean(true);
    private final AtomicBoolean wasUsed = new AtomicBoolean();
    private final Job job;

    Departures(Time time) {
        this.job = time.job("Queries whose clients may have gone", Job.Kind.CALL, this::look);
    }

    /** It stays awake while queries come, so that a short one need not wake it. */
    private long look() {
        isResting.set(true);
        if (!wasUsed.getAndSet(false) && watches.isEmpty()) {
            return Time.NEVER;
        }
        isResting.set(false);
        watches.forEach(Watch::look);
        return LOOK_MILLIS;
    }

    <T> T watching(HttpServletRequest request, Supplier<T> query) {
        if (!(request.getAttribute(HAS_GONE) instanceof BooleanSupplier hasGone)) {
            return query.get();
        }
        Watch watch = new Watch(hasGone);
        watches.add(watch);
        wasUsed.set(true);
        if (isResting.getAndSet(false)) {
            job.wake();
        }
        try {
            return query.get();
        } catch (RuntimeException e) {
            throw watch.end() ? SqlState.QUERY_CANCELED.error("the query was canceled, since its client has gone") : e;
        } finally {
            watch.end();
            watches.remove(watch);
        }
    }
}
