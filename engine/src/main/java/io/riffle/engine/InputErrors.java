package io.riffle.engine;

import io.riffle.core.batch.Batch;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Faults;
import io.riffle.state.RunSet;
import io.riffle.state.Sizes;
import io.riffle.state.Slice;
import io.riffle.topology.read.Lease;
import java.util.BitSet;
import java.util.List;

/**
 * The errors that stand in what a statement read. Each is a row that its answer leaves out.
 *
 * @param sample the first few different ones, as {@link ErrorRows}
 */
public record InputErrors(long count, Batch sample) {
    public static final InputErrors NONE = new InputErrors(0, Batch.EMPTY);

    private static final int SAMPLE_SIZE = 10;

    static InputErrors of(RunSet errors) {
        long count = errors.copies();
        if (count == 0) {
            return NONE;
        }
        Batch sample = Batch.EMPTY;
        Batch after = null;
        do {
            Slice slice = errors.scan(after, SAMPLE_SIZE);
            sample = firstFew(sample, slice.rows());
            after = slice.resumeAfter();
        } while (after != null && sample.size() < SAMPLE_SIZE);
        return new InputErrors(count, sample);
    }

    /** Those that a stored table lists, as far as they concern a reader of some columns. */
    static InputErrors of(RunSet listed, BitSet used) {
        if (listed.isEmpty()) {
            return NONE;
        }
        InputErrors[] all = {NONE};
        Lease.drain(after -> listed.lookup(Faults.keysOf(used), after, Sizes.DEFAULT.sliceRows()), rows -> {
            Batch errors = Faults.errorsOf(rows, used);
            all[0] = all[0].plus(new InputErrors(errors.diffs().total(), errors));
        });
        return all[0];
    }

    InputErrors plus(InputErrors more) {
        return more == NONE ? this : new InputErrors(count + more.count, firstFew(sample, more.sample));
    }

    /** How many there are, and what the first is. There must be one. */
    public String describe() {
        return (count == 1 ? "1 error in the input: " : count + " errors in the input, among them: ")
                + ErrorRows.describe(sample, 0);
    }

    /** A write that went on would store a part of its rows, and nothing would say so afterwards. */
    void refuseWrite() {
        if (count > 0) {
            throw ErrorRows.state(sample, 0).error("nothing was written, because of %s", describe());
        }
    }

    private static Batch firstFew(Batch some, Batch more) {
        Batch all = Batch.concat(List.of(ErrorRows.narrowed(some), ErrorRows.narrowed(more)));
        return all.size() <= SAMPLE_SIZE ? all : all.slice(0, SAMPLE_SIZE);
    }
}
