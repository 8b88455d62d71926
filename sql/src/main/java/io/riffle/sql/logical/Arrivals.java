package io.riffle.sql.logical;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.Timing;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Prepares what lies under a {@link Rel.Emit} to give rows that never change. It is the last rewrite of a query. */
public final class Arrivals {
    /** A relation with more columns after its own, of which some say in which order its rows came. */
    private record Stamped(Rel rel, List<Ref> arrival) {}

    private final Columns columns;
    private int lapsing;

    private Arrivals(Columns columns) {
        this.columns = columns;
    }

    public static Rel apply(Rel rel, Columns columns) {
        return new Arrivals(columns).rewrite(rel, null);
    }

    private Rel rewrite(Rel rel, Rel.@Nullable Emit above) {
        if (rel instanceof Rel.Emit emit) {
            return ofEmit(emit);
        }
        Rel rewritten = Inputs.map(rel, input -> rewrite(input, above));
        if (above != null && above.mode() == Rel.Emit.Mode.FINAL && rewritten instanceof Rel.Sessions sessions) {
            return new Rel.Sessions(
                    sessions.input(),
                    sessions.keys(),
                    sessions.time(),
                    sessions.gapMicros(),
                    sessions.start(),
                    sessions.end(),
                    true);
        }
        if (above != null
                && rewritten instanceof Rel.Top top
                && top.bounds().equals(new Node.TopK.Bounds(Node.TopK.Rank.ROW_NUMBER, 0, 1))) {
            lapsing += above.lapseMicros() > 0 ? 1 : 0;
            return earliest(top, above);
        }
        return rewritten;
    }

    private Rel ofEmit(Rel.Emit emit) {
        if (emit.mode() == Rel.Emit.Mode.FIRST) {
            Rel.Top top = new Rel.Top(
                    rewrite(emit.input(), null),
                    emit.key(),
                    List.of(),
                    new Node.TopK.Bounds(Node.TopK.Rank.ROW_NUMBER, 0, 1),
                    List.of(),
                    0);
            return earliest(top, emit);
        }
        int before = lapsing;
        Rel input = rewrite(emit.input(), emit);
        if (emit.lapseMicros() > 0 && lapsing == before) {
            throw SqlState.INVALID_PARAMETER_VALUE.error(
                    "forget_after is for a view with DISTINCT ON, or with a row_number() that must be 1");
        }
        return emit.mode() == Rel.Emit.Mode.FINAL ? new Rel.Emit(input, emit.mode(), List.of(), 0) : input;
    }

    private Rel earliest(Rel.Top top, Rel.Emit emit) {
        boolean isOrdered = top.order().stream().anyMatch(sort -> !top.keys().contains(sort.column()));
        Stamped input = isOrdered ? new Stamped(top.input(), List.of()) : stamped(top.input(), emit.lapseMicros() > 0);
        return new Rel.Earliest(
                top.with(input.rel(), top.bounds()), input.arrival(), top.columns(), emit.mode(), emit.lapseMicros());
    }

    /** Rows that come straight from an append table have their messages' stamps, and if that is wanted their event time. */
    private Stamped stamped(Rel rel, boolean withTime) {
        if (rel instanceof Rel.Scan scan && scan.table().envelope() == Table.Envelope.APPEND) {
            List<Integer> places = new ArrayList<>(scan.places());
            int width = scan.table().fields().size();
            Timing.EventTime time = scan.table().timing().eventTime();
            if (withTime && time != null && !places.contains(time.column())) {
                places.add(time.column());
            }
            places.addAll(List.of(width, width + 1));
            List<Ref> added = places.stream()
                    .skip(scan.places().size())
                    .map(place -> columns.fresh(
                            scan.table().stamped().fields().get(place).type()))
                    .toList();
            return new Stamped(
                    new Rel.Scan(scan.table(), Columns.concat(scan.columns(), added), places),
                    added.subList(added.size() - 2, added.size()));
        }
        if (rel instanceof Rel.Filter filter) {
            Stamped input = stamped(filter.input(), withTime);
            return new Stamped(new Rel.Filter(input.rel(), filter.condition()), input.arrival());
        }
        if (rel instanceof Rel.Project project) {
            Stamped input = stamped(project.input(), withTime);
            // The event time may be among the columns that the projection leaves out.
            List<Ref> added = input.rel().columns().stream()
                    .filter(column -> !project.columns().contains(column)
                            && (input.arrival().contains(column)
                                    || (withTime && column.type().kind().isTimestamp())))
                    .toList();
            return new Stamped(
                    new Rel.Project(
                            input.rel(),
                            Columns.concat(project.columns(), added),
                            Columns.concat(project.values(), added)),
                    input.arrival());
        }
        return new Stamped(rel, List.of());
    }
}
