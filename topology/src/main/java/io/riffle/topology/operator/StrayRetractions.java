package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Plan;
import io.riffle.state.Arrangement;
import io.riffle.state.Slice;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Guards an operator of a plan that {@link Plan#mayRetractInVain}. Before each step, a retraction that finds no row in
 * the operator's input is cancelled there and listed as an error. The planner sees to it that no bucket ever holds a
 * negative row, so each bucket can tell by itself.
 */
record StrayRetractions(Operator operator, Wiring wiring) implements Operator {
    /** Starts the cursors of the check. No operator's own cursor starts so. */
    private static final byte CHECKING = 0x7f;

    static Batch errors(long count) {
        RowErrors errors = new RowErrors(1);
        errors.add(
                0,
                SqlState.DATA_EXCEPTION.error(
                        "a deleted row was not found, since a function in Java or an earlier release of Riffle"
                                + " computed it differently; what that stored for it stands until the view is built again"));
        return ErrorRows.of(errors, LongColumn.of(count));
    }

    @Override
    public void accept(int port, long epoch, Batch batch) {
        operator.accept(port, epoch, batch);
    }

    @Override
    public byte @Nullable [] step(long epoch, byte @Nullable [] cursor) {
        if (cursor != null && cursor[0] != CHECKING) {
            return operator.step(epoch, cursor);
        }
        ByteReader in = cursor == null ? null : new ByteReader(cursor).expectVersion("a cursor", CHECKING);
        int first = in == null ? 0 : in.readInt();
        Batch after = in == null ? null : in.readOptionalBatch();
        List<Arrangement> inputs = operator.inputs();
        for (int place = first; place < inputs.size(); place++) {
            after = checkSlice(inputs.get(place), epoch, after);
            if (after != null) {
                return new ByteWriter(64)
                        .writeByte(CHECKING)
                        .writeLong(place)
                        .writeOptionalBatch(after)
                        .toBytes();
            }
        }
        return operator.step(epoch, null);
    }

    private @Nullable Batch checkSlice(Arrangement input, long epoch, @Nullable Batch after) {
        Slice slice = input.runs().at(epoch).scan(after, wiring.sizes().sliceRows());
        Batch retracted = slice.rows().filter(row -> slice.rows().diffs().get(row) < 0);
        if (!retracted.isEmpty()) {
            Batch left = input.runs()
                    .upTo(epoch)
                    .lookup(retracted.prefix(retracted.columns().size()));
            // A count of zero is stored only for a group whose last row took other values out than it brought.
            Batch strays = left.filter(row -> left.diffs().get(row) <= 0);
            if (!strays.isEmpty()) {
                input.appendRun(epoch, strays.negate());
                wiring.emitErrors(
                        epoch,
                        errors(IntStream.range(0, strays.size())
                                .mapToLong(row -> Math.max(1, -strays.diffs().get(row)))
                                .sum()));
            }
        }
        return slice.resumeAfter();
    }
}
