package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Table;
import io.riffle.core.time.Time;
import io.riffle.engine.catalog.Entry;
import io.riffle.sql.schema.Relation;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.RetiredException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the writer knows of one of Riffle's own tables. Whoever uses it has its {@link #turn}.
 *
 * <p>A statement must see all before it. For a table with a key it need not wait for those to be committed, or to reach the arrangement,
 * since the writer remembers them.
 */
final class TableWriter {
    private static final int MAX_RECENT_ROWS = 10_000;

    final Turn turn;
    private final TableLog.Line line;
    private final Running rows;
    private final TableLog log;
    private final Time time;
    private final Duration readTimeout;
    private final RecentWrites none;
    private volatile RecentWrites recent;

    /** The term in which {@link #recent} has all that the arrangement may lack. */
    private TableLog.@Nullable Term knownIn;

    TableWriter(Running rows, TableLog log, Time time, Duration readTimeout) {
        Relation relation = rows.relation();
        Table table = requireNonNull(relation.table());
        this.line = log.lineOf(table.topic());
        this.rows = rows;
        this.log = log;
        this.time = time;
        this.turn = line.turn;
        this.readTimeout = readTimeout;
        this.none = new RecentWrites(relation.id(), table.key().size(), List.of());
        this.recent = none;
    }

    Table table() {
        return requireNonNull(rows.relation().table());
    }

    /** Throws once the table has been dropped, or has another definition, whose rows may have other columns. */
    void checkStands() {
        if (log.isDropped(table().topic())) {
            throw SqlState.UNDEFINED_TABLE.error("table \"%s\" was dropped while the statement ran", table().name());
        }
        if (!rows.entry().is(Entry.Role.STANDING)) {
            throw new RetiredException(rows.relation().name());
        }
    }

    /** Throws if any of some stored rows could not stay once the table has been altered, as it is about to be. */
    void checkConvertible(Iterable<Batch> stored) {
        log.riskFor(table())
                .ifPresent(conversion -> stored.forEach(diffs -> {
                    try {
                        conversion.check(
                                diffs.isEmpty()
                                        ? diffs
                                        : diffs.filter(row -> diffs.diffs().get(row) > 0)
                                                .project(rows.view().shown()));
                    } catch (SqlException e) {
                        throw e.within("table \"" + rows.relation().name()
                                + "\" is being altered, and could not keep the row");
                    }
                }));
    }

    Running rows() {
        return rows;
    }

    /** Makes sure that the topic is there, and that it knows the keys of all earlier writes. */
    void join(TableLog.Term term) {
        log.requireTopic(term, table());
        if (!table().key().isEmpty()
                && (knownIn != term || line.lastWriter != this || recent.size() > MAX_RECENT_ROWS)) {
            catchUp();
            knownIn = term;
        }
        line.lastWriter = this;
    }

    /** Waits until the arrangement has all writes. */
    void catchUp() {
        awaitLast();
        rows.awaitFresh(time.after(readTimeout));
        recent = none;
    }

    /** Waits until no write is under way. Their failures end their term, and are for their own statements to report. */
    void awaitLast() {
        try {
            Optional.ofNullable(line.last).ifPresent(log::await);
        } catch (SqlException e) {
            knownIn = null;
        }
        line.last = null;
    }

    /** Null for a table with no key, whose reader must wait for it. */
    @Nullable
    RecentWrites recent() {
        return table().key().isEmpty() ? null : recent;
    }

    /** Takes note of a write, and of its diffs unless those are too many to remember. */
    void submitted(TableLog.Write write, Optional<Batch> diffs) {
        line.last = write;
        knownIn = diffs.isPresent() ? knownIn : null;
        recent = table().key().isEmpty() ? none : diffs.map(recent::after).orElse(recent);
    }

    /** At least the rows that some sorted keys have now. It needs no turn, but then they may be a little old. */
    Batch rowsOfKeys(Batch keys) {
        RecentWrites writes = recent;
        try (Lease lease = rows.state().lease(time.after(readTimeout))) {
            return Batch.concat(
                    List.of(writes.notReplaced(lease.rows(runs -> runs.lookup(keys))), writes.rowsOf(keys)));
        }
    }
}
