package io.riffle.topology.operator;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowPicks;
import io.riffle.core.expr.Expr;
import io.riffle.core.plan.Node;
import io.riffle.state.Arrangement;
import io.riffle.state.KeyCursor;
import io.riffle.state.Layout;
import io.riffle.state.RunSet;
import io.riffle.state.Slice;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gives each row with its session. It stores the rows by key and time, and beside them the {@link Spans}.
 *
 * <p>The output is the rows joined to the spans that hold them. So a step, once it has brought the spans up to date, gives the
 * changes of the rows with the spans as they are now, and the rows that were there with the changes of the spans. If only closed
 * sessions are wanted, the spans that have just closed stand for both, and each row comes out once.
 */
final class Sessions implements Operator {
    private enum Phase {
        SPANS,
        CLOSING,
        NEW_ROWS,
        /** The cursor has a span, and the last of its rows that was given. */
        OLD_ROWS
    }

    private final Node.Sessions node;
    private final Wiring wiring;
    private final Spans spans;
    private final Arrangement rows;
    private final Arrangement sessions;
    private final Arrangement closed;
    private final @Nullable Final closing;
    private long expiredBefore = Long.MIN_VALUE;
    private long stepped;

    Sessions(Node.Sessions node, Wiring wiring) {
        this.node = node;
        this.wiring = wiring;
        this.spans = new Spans(node);
        this.rows = wiring.arrange("rows", Layout.ascending(0), Wiring.Merging.WHEN_STEPPED);
        this.sessions = wiring.arrange("sessions", Layout.ascending(0), Wiring.Merging.WHEN_STEPPED);
        Arrangement due = wiring.arrange("closed", Layout.ascending(0), Wiring.Merging.NEVER);
        this.closed = due;
        this.closing = node.onlyClosed()
                ? new Final(
                        wiring,
                        node.keyWidth(),
                        requireNonNull(node.frontier()),
                        (ended, epoch) -> due.append(epoch, ended))
                : null;
    }

    @Override
    public void accept(int port, long epoch, Batch batch) {
        rows.append(epoch, batch);
    }

    @Override
    public void expire(Dataflow.Epoch epoch) {
        Expr frontier = node.frontier();
        long before = frontier == null ? Long.MIN_VALUE : epoch.valueOf(frontier);
        stepped = epoch.number();
        if (before > expiredBefore) {
            expiredBefore = before;
            rows.expire(sorted -> spans.ended(sessions.runs().upTo(stepped), before, sorted));
        }
    }

    @Override
    public byte @Nullable [] step(long epoch, byte @Nullable [] cursor) {
        PhaseCursor<Phase> at = PhaseCursor.read(cursor, Phase.values());
        PhaseCursor<Phase> next = switch (at.phase()) {
            case SPANS -> changeSpans(epoch, at.row());
            case CLOSING -> close(epoch, at.row());
            case NEW_ROWS -> giveNewRows(epoch, at.row());
            case OLD_ROWS -> giveOldRows(epoch, at.row(), at.inner());
        };
        if (next == null) {
            closed.discardUpTo(epoch);
        }
        return next == null ? null : next.toBytes();
    }

    private PhaseCursor<Phase> changeSpans(long epoch, @Nullable Batch after) {
        Slice slice = rows.runs().at(epoch).scan(after, wiring.sizes().sliceRows());
        if (!slice.rows().isEmpty()) {
            Batch changes =
                    spans.change(sessions.runs().upTo(epoch), rows.runs().upTo(epoch), slice.rows());
            sessions.appendRun(epoch, changes);
            if (closing != null && !changes.isEmpty()) {
                closing.accept(0, epoch, changes);
            }
        }
        return new PhaseCursor<>(
                slice.resumeAfter() != null ? Phase.SPANS : closing != null ? Phase.CLOSING : Phase.NEW_ROWS,
                slice.resumeAfter());
    }

    private PhaseCursor<Phase> close(long epoch, @Nullable Batch after) {
        Batch next = Cursors.row(requireNonNull(closing).step(epoch, Cursors.after(after)));
        return new PhaseCursor<>(next == null ? Phase.NEW_ROWS : Phase.CLOSING, next);
    }

    private PhaseCursor<Phase> giveNewRows(long epoch, @Nullable Batch after) {
        RunSet holding = (closing == null ? sessions : closed).runs().upTo(epoch);
        Slice slice = holding.isEmpty()
                ? new Slice(Batch.EMPTY, null)
                : rows.runs().at(epoch).scan(after, wiring.sizes().sliceRows());
        if (!slice.rows().isEmpty()) {
            wiring.emit(epoch, spans.within(holding, slice.rows()));
        }
        return new PhaseCursor<>(slice.resumeAfter() == null ? Phase.OLD_ROWS : Phase.NEW_ROWS, slice.resumeAfter());
    }

    private @Nullable PhaseCursor<Phase> giveOldRows(long epoch, @Nullable Batch atSpan, @Nullable Batch afterRow) {
        RunSet before = rows.runs().upTo(epoch - 1);
        if (before.isEmpty()) {
            return null;
        }
        KeyCursor span =
                spans.cursor((closing == null ? sessions : closed).runs().at(epoch));
        KeyCursor row = before.cursor(node.width());
        if (atSpan != null) {
            span.seekBefore(atSpan, 0);
        }
        RowPicks picks = new RowPicks();
        LongColumn.Builder starts = new LongColumn.Builder(64);
        LongColumn.Builder ends = new LongColumn.Builder(64);
        LongColumn.Builder diffs = new LongColumn.Builder(64);
        PhaseCursor<Phase> next = null;
        for (int visited = 0; next == null && span.next(); visited++) {
            if (visited + picks.size() >= wiring.sizes().sliceRows()) {
                next = new PhaseCursor<>(Phase.OLD_ROWS, span.batch().row(span.row()));
                break;
            }
            spans.seek(row, span.batch(), span.row(), spans.start(span));
            if (visited == 0 && afterRow != null) {
                row.seekAfter(afterRow, 0);
            }
            while (next == null && row.next() && spans.time(row) < spans.end(span)) {
                picks.add(row.batch(), row.row());
                starts.append(spans.start(span));
                ends.append(spans.end(span));
                diffs.append(row.copies() * span.copies());
                if (picks.size() >= wiring.sizes().sliceRows()) {
                    next = new PhaseCursor<>(
                            Phase.OLD_ROWS,
                            span.batch().row(span.row()),
                            row.batch().row(row.row()));
                }
            }
        }
        List<Column> columns = new ArrayList<>(picks.build(node.width()).columns());
        columns.addAll(List.of(starts.build(), ends.build()));
        wiring.emit(epoch, Batch.of(columns, diffs.build()));
        return next;
    }
}
