package io.riffle.compaction;

import io.riffle.compaction.Progress.Step;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;

/** Reports one group's progress, and stops whichever thread reports once the thread that made it is interrupted. */
final class Meter {
    private final Thread owner = Thread.currentThread();
    private final Consumer<Progress> listener;
    private Progress last;

    Meter(int group, int groupCount, Consumer<Progress> listener) {
        this.listener = listener;
        last = new Progress(group, groupCount, Step.SORTING, 0, 0);
    }

    synchronized void begin(Step step, long rowCount) {
        report(step, 0, rowCount);
    }

    synchronized void advance(long rows) {
        report(last.step(), last.rowsDone() + rows, last.rowCount());
    }

    private void report(Step step, long rowsDone, long rowCount) {
        if (owner.isInterrupted()) {
            throw new CancellationException("interrupted");
        }
        last = new Progress(last.group(), last.groupCount(), step, rowsDone, rowCount);
        listener.accept(last);
    }
}
