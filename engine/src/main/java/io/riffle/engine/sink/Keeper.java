package io.riffle.engine.sink;

import io.riffle.core.error.SqlState;
import io.riffle.core.time.Deadline;
import io.riffle.core.time.Time;
import io.riffle.topology.epoch.Message;
import io.riffle.topology.read.ViewState;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;

/** Has a view's buckets keep, durably, the epochs that one sink's target may have. */
final class Keeper {
    /** Each pin costs the view a run, and a commit that fails at its very end leaves one that may not go yet. */
    private static final int MAX_PINS = 32;

    private static final int STALE_PINS = 4;
    private static final Duration REPEAT = Duration.ofMillis(1500);
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private final String sink;
    private final ViewState view;
    private final Consumer<Message.Keep> hints;
    private final Time time;
    private long told = -1;
    private long toldAtMillis;

    Keeper(String sink, ViewState view, Consumer<Message.Keep> hints, Time time) {
        this.sink = sink;
        this.view = view;
        this.hints = hints;
        this.time = time;
        this.toldAtMillis = time.millis();
    }

    /** An epoch that must be tried again before any other is pinned. */
    OptionalLong forced(long committed) {
        List<Long> later =
                view.pins(sink).stream().filter(pin -> pin > committed).toList();
        return later.size() < MAX_PINS ? OptionalLong.empty() : OptionalLong.of(later.get(later.size() - 1));
    }

    /** Returns once an epoch is pinned. */
    void keep(long committed, long wanted) {
        Deadline deadline = time.after(PATIENCE);
        for (boolean pinned = view.pins(sink).contains(wanted);
                !pinned;
                pinned = view.awaitPin(sink, wanted, deadline.within(REPEAT))) {
            if (deadline.hasPassed()) {
                throw SqlState.CANNOT_CONNECT_NOW.error("its view does not confirm that it keeps epoch %s", wanted);
            }
            tell(committed, wanted);
        }
    }

    /** Lets go of the epochs before one that the target has, now or in a while. Returns when to call again. */
    long release(long committed) {
        long stale = view.pins(sink).stream().filter(pin -> pin < committed).count();
        boolean isNews = committed > told;
        boolean hasRowsToForget = isNews && committed > 0 && view.spec().passesOn();
        if ((stale == 0 && !hasRowsToForget) || view.failure().isPresent()) {
            return Time.NEVER;
        }
        long untilRepeat = toldAtMillis + REPEAT.toMillis() - time.millis();
        long untold = view.pins(sink).stream()
                .filter(pin -> pin >= told && pin < committed)
                .count();
        if (untilRepeat > 0 && untold < STALE_PINS && !hasRowsToForget) {
            return untilRepeat;
        }
        tell(committed, 0);
        return REPEAT.toMillis();
    }

    private void tell(long committed, long wanted) {
        hints.accept(new Message.Keep(sink, committed, wanted));
        told = committed;
        toldAtMillis = time.millis();
    }
}
