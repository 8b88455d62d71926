package io.riffle.engine;

import io.riffle.core.batch.Allowance;
import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.time.Deadline;
import io.riffle.core.topic.TopicSet;
import io.riffle.serdes.Decoder;
import io.riffle.serdes.KeyedRows;
import io.riffle.state.RunSet;
import io.riffle.state.Sizes;
import io.riffle.topology.local.DirectRun;
import io.riffle.topology.local.LocalRun;
import io.riffle.topology.read.Lease;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.ToLongBiFunction;

/** Answers a query once, by feeding what it reads through its plan. */
final class OneRun {
    private static final long MAX_ROWS = 10_000_000;

    private OneRun() {}

    /** Takes a way to read each of the plan's sources, which returns the watermark of that. */
    static Result answer(
            Plan plan,
            StoredInputs stored,
            HostFunctions functions,
            QueryRoom room,
            Duration timeout,
            ToLongBiFunction<Node.Source, Consumer<Decoder.Decoded>> read) {
        Deadline deadline = room.time().after(timeout);
        Runnable checkTime = () -> {
            if (deadline.hasPassed()) {
                throw SqlState.QUERY_CANCELED.error(
                        "the query took more than %s seconds; a materialized view has no such limit",
                        BigDecimal.valueOf(timeout.toMillis(), 3)
                                .stripTrailingZeros()
                                .toPlainString());
            }
            if (Thread.currentThread().isInterrupted()) {
                throw SqlState.QUERY_CANCELED.error("the query was canceled");
            }
        };
        if (DirectRun.fits(plan)) {
            try {
                return Allowance.during(QueryRoom.SMALL_ALLOWANCE, () -> directly(plan, stored, functions, checkTime));
            } catch (Allowance.Exceeded e) {
                // It needs a place in the room after all.
            }
        }
        return room.run(
                checkTime,
                (entries, sizes) -> through(
                        new LocalRun(plan, stored, sizes, entries, functions), plan, stored, room, checkTime, read));
    }

    private static Result directly(Plan plan, StoredInputs stored, HostFunctions functions, Runnable checkTime) {
        DirectRun direct = new DirectRun(plan, QueryRoom.SMALL_BYTES, functions);
        if (plan.nodes().get(0) instanceof Node.Constant constant) {
            direct.input(constant.batch());
        } else {
            stored.read((Node.Lookup) plan.nodes().get(0), rows -> {
                checkTime.run();
                direct.input(rows);
            });
        }
        failOnCause(direct.errors(), Set.of());
        Batch rows = direct.rows();
        return new Result(
                "SELECT",
                plan.view().fields(),
                rows.isEmpty() ? List.of() : List.of(rows.project(plan.view().shown())),
                checked(rows.diffs().total()),
                InputErrors.NONE);
    }

    private static Result through(
            LocalRun local,
            Plan plan,
            StoredInputs stored,
            QueryRoom room,
            Runnable checkTime,
            ToLongBiFunction<Node.Source, Consumer<Decoder.Decoded>> read) {
        Set<Node.Source> unread = new LinkedHashSet<>(plan.sources());
        Map<String, Long> watermarks = new HashMap<>();
        for (Node.Source source : plan.sources()) {
            long watermark = read.applyAsLong(source, decoded -> {
                checkTime.run();
                if (unread.contains(source) && hasRow(source, decoded.rows())) {
                    unread.remove(source);
                }
                local.input(source, decoded);
            });
            watermarks.put(source.table().name(), watermark);
        }
        for (Node node : plan.nodes()) {
            if (node instanceof Node.Lookup lookup) {
                stored.read(lookup, rows -> {
                    checkTime.run();
                    local.input(lookup, new Decoder.Decoded(rows, Batch.EMPTY));
                });
            }
        }
        local.step(room.time().wallMillis(), watermarks, checkTime);
        scan(local.errors(), errors -> failOnCause(errors, unread));
        long count = checked(local.rows().copies());
        SpilledRows rows = new SpilledRows(room);
        try {
            scan(local.rows(), batch -> {
                checkTime.run();
                rows.append(batch.project(plan.view().shown()));
            });
        } catch (RuntimeException | OutOfMemoryError e) {
            rows.close();
            throw e;
        }
        return new Result("SELECT", plan.view().fields(), rows, count, InputErrors.of(local.errors()));
    }

    private static long checked(long count) {
        if (count > MAX_ROWS) {
            throw SqlState.PROGRAM_LIMIT_EXCEEDED.error(
                    "the result has %s rows, and the most is %s; page through a view instead", count, MAX_ROWS);
        }
        return count;
    }

    private static void scan(RunSet runs, Consumer<Batch> sink) {
        Lease.drain(after -> runs.scan(after, Sizes.DEFAULT.chunkRows()), sink);
    }

    private static boolean hasRow(Node.Source source, Batch rows) {
        return !rows.isEmpty() && (!source.table().isUpserted() || new KeyedRows(source).anyRow(rows));
    }

    /**
     * A failing expression fails the statement, as in PostgreSQL. A bad message is left out, unless its table has no
     * good one: that answer would pass for an empty table's.
     */
    private static void failOnCause(Batch errors, Set<Node.Source> unread) {
        for (int row = 0; row < errors.size(); row++) {
            String topic = ErrorRows.topic(errors, row);
            if (topic == null) {
                throw ErrorRows.state(errors, row).error("%s", ErrorRows.describe(errors, row));
            }
            for (Node.Source source : unread) {
                if (TopicSet.covers(source.table().topic(), topic)) {
                    throw unreadable(source.table().name(), errors, row);
                }
            }
        }
    }

    static SqlException unreadable(String table, Batch errors, int row) {
        return ErrorRows.state(errors, row)
                .error("no row of table \"%s\" could be read: %s", table, ErrorRows.describe(errors, row));
    }
}
