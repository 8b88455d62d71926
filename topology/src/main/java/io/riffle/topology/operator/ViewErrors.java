package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BatchCodec;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Faults;
import io.riffle.core.plan.Plan;
import io.riffle.state.Arrangement;
import io.riffle.state.Layout;
import io.riffle.state.Slice;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The errors of one bucket.
 *
 * <p>Most go when their row does. But nothing ever retracts a late row, or a bad message of an append table, so on an endless stream these
 * <i>lasting</i> errors would grow without bound. They therefore also stand in a queue, whose oldest are replaced by
 * {@linkplain ErrorRows summaries}. That is a change in an epoch like any other, so the count stays right and importers follow.
 */
final class ViewErrors {
    /** How many lasting errors stay listed. One counts once more for each whole kilobyte that it has. */
    private static final long MOST_LISTED = 10_000;

    /** Lets one pass take many errors, where each epoch brings a few. */
    private static final long SLACK = MOST_LISTED / 8;

    /** The queue has each error's epoch and offset before its columns, and its copies times its weight as its diff. */
    private static final int QUEUED_BY = 2;

    private final Plan plan;
    private final Wiring wiring;
    private final Arrangement all;
    private final @Nullable Arrangement queue;
    private final LongSupplier written;

    /** Takes what {@link Dataflow.Watch#errorsWritten} says. A plan that runs once has none, and keeps no messages. */
    ViewErrors(Plan plan, Wiring wiring, Optional<LongSupplier> written) {
        this.plan = plan;
        this.wiring = wiring;
        this.all = wiring.arrange("errors", Layout.ascending(0), Wiring.Merging.WHEN_READ);
        this.queue = written.isEmpty() || plan.isOutdated() || plan.sources().isEmpty()
                ? null
                : wiring.arrange("errors", Layout.ascending(0), Wiring.Merging.ALWAYS);
        this.written = written.orElse(() -> 0);
    }

    Arrangement all() {
        return all;
    }

    void add(long epoch, Batch errors) {
        all.append(epoch, plan.isOutdated() ? ErrorRows.narrowed(errors) : errors);
    }

    /** Takes errors that nothing will retract. */
    void addLasting(long epoch, Batch errors) {
        if (queue == null) {
            addListed(epoch, ErrorRows.widened(ErrorRows.narrowed(errors)));
            return;
        }
        addListed(epoch, errors);
        List<Column> columns =
                new ArrayList<>(List.of(LongColumn.constant(epoch, errors.size()), errors.column(ErrorRows.OFFSET)));
        columns.addAll(errors.columns());
        queue.append(epoch, Batch.of(columns, errors.diffs().times(LongColumn.of(weights(errors)))));
    }

    private void addListed(long epoch, Batch errors) {
        add(epoch, plan.storedSource().isPresent() ? Faults.listed(errors) : errors);
    }

    private static long[] weights(Batch errors) {
        return IntStream.of(errors.lengths())
                .mapToLong(bytes -> 1 + bytes / 1024)
                .toArray();
    }

    /** Sums up a slice of the oldest errors, if too many are listed. Takes and returns where to go on, or null at both ends. */
    @Nullable
    Batch sumUpSlice(long epoch, @Nullable Batch after) {
        if (queue == null || queue.runs().copies() <= MOST_LISTED + (after == null ? SLACK : 0)) {
            return null;
        }
        long excess = queue.runs().copies() - MOST_LISTED;
        long lastEpoch = Math.min(epoch, written.getAsLong());
        Slice slice = queue.runs().scan(after, wiring.sizes().sliceRows());
        Batch rows = slice.rows();
        int taken = 0;
        while (taken < rows.size() && excess > 0 && ((LongColumn) rows.column(0)).get(taken) <= lastEpoch) {
            excess -= rows.diffs().get(taken++);
        }
        if (taken > 0) {
            Batch oldest = rows.slice(0, taken);
            queue.appendRun(epoch, oldest.negate());
            Batch errors = oldest.withColumns(oldest.columns().subList(QUEUED_BY, QUEUED_BY + ErrorRows.WIDTH));
            long[] copies = weights(errors);
            Arrays.setAll(copies, row -> oldest.diffs().get(row) / copies[row]);
            sumUp(epoch, Batch.of(errors.columns(), LongColumn.of(copies)));
        }
        return taken < rows.size() ? null : slice.resumeAfter();
    }

    /** The bucket's own summaries are in its note, since its errors may also have those of its imports. */
    private void sumUp(long epoch, Batch errors) {
        byte[] note = wiring.note();
        Batch before = note == null ? Batch.EMPTY : BatchCodec.decode(note);
        Batch both = Batch.concat(List.of(before, ErrorRows.summaries(errors)));
        long[] groups = ErrorRows.groups(both);
        Map<Long, Integer> last = new TreeMap<>();
        Map<Long, Long> counts = new TreeMap<>();
        for (int row = 0; row < groups.length; row++) {
            last.put(groups[row], row);
            counts.merge(groups[row], both.diffs().get(row), Long::sum);
        }
        Batch now = Batch.of(
                both.gather(last.values().stream().mapToInt(Integer::intValue).toArray(), last.size())
                        .columns(),
                LongColumn.of(
                        counts.values().stream().mapToLong(Long::longValue).toArray()));
        wiring.keepNote(BatchCodec.encode(now));
        addListed(epoch, Batch.concat(List.of(errors.negate(), before.negate(), now)));
    }
}
