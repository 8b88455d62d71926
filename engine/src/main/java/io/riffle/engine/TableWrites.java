package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.time.Time;
import io.riffle.kafka.Outgoing;
import io.riffle.sql.Command;
import io.riffle.sql.schema.Relation;
import io.riffle.topology.read.RetiredException;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.function.Function;
import java.util.function.Supplier;

/** Changes Riffle's own tables on this instance. Statements on one table take turns to work out their diffs, but not to commit them. */
final class TableWrites {
    private static final int ATTEMPTS = 10;
    private static final long BACKOFF_MILLIS = 50;

    /**
     * What some work has come to.
     *
     * @param diffs for each table, those among the messages, unless they are too many to remember
     */
    record Outcome(Result result, Iterable<Outgoing> messages, Function<TableWriter, Optional<Batch>> diffs) {
        static Outcome of(Result result, Map<TableWriter, TableDiffs> diffs) {
            diffs.forEach((table, changes) -> table.checkConvertible(List.of(changes.stored())));
            return new Outcome(
                    result,
                    diffs.values().stream()
                            .flatMap(each -> each.messages().stream())
                            .toList(),
                    table -> Optional.of(requireNonNull(diffs.get(table)).stored()));
        }

        boolean writesNothing() {
            return messages instanceof Collection<Outgoing> all && all.isEmpty();
        }
    }

    private final TableLog log;
    private final Plans plans;

    private final Time time;

    TableWrites(TableLog log, Plans plans, Time time) {
        this.log = log;
        this.plans = plans;

        this.time = time;
    }

    /** Runs an INSERT, UPDATE or DELETE. */
    Result apply(Command.Write change, Queries queries) {
        TableWriter table = writerOf(change.table().id());
        boolean readsNothing =
                change.plan().imports().isEmpty() && change.plan().sources().isEmpty();
        List<Batch> constants = readsNothing ? queries.runWhole(change, null).held() : null;
        return write(List.of(table), TableLog.USUAL_TIMEOUT, () -> {
            if (table.recent() == null && !change.plan().imports().isEmpty()) {
                table.awaitLast();
            }
            List<Batch> found = constants != null
                    ? constants
                    : queries.runWhole(change, table.recent()).held();
            ChangedRows rows = ChangedRows.of(change, Batch.concat(found), table::rowsOfKeys);
            return Outcome.of(
                    rows.result(),
                    Map.of(table, TableDiffs.of(change.table(), rows.removed(), rows.added(), table::rowsOfKeys)));
        });
    }

    /** Adds all the rows or none. */
    void load(String tableId, StagedRows staged) {
        TableWriter table = writerOf(tableId);
        writeFixed(List.of(table), staged.timeToWrite(), () -> {
            table.checkConvertible(staged.rows());
            staged.checkUnique(table::rowsOfKeys);
            return new Outcome(Result.done("COPY", 0), staged.records(), any -> Optional.empty());
        });
    }

    /** Commits the diffs of a transaction, by the ids of their tables, unless another has changed the same rows since they were read. */
    void commit(SortedMap<String, Batch> stored) {
        List<TableWriter> tables = stored.keySet().stream()
                .map(this::writerOf)
                .sorted(Comparator.comparing(writer -> writer.table().topic()))
                .toList();
        writeFixed(tables, TableLog.USUAL_TIMEOUT, () -> {
            Map<TableWriter, TableDiffs> all = new LinkedHashMap<>();
            for (TableWriter table : tables) {
                Relation relation = table.rows().relation();
                TableDiffs diffs =
                        new TableDiffs(table.table(), table.rows().view(), requireNonNull(stored.get(relation.id())));
                diffs.checkStillThere(keys -> {
                    if (table.recent() == null) {
                        table.catchUp();
                    }
                    return table.rowsOfKeys(keys);
                });
                diffs.checkUnique(table::rowsOfKeys);
                all.put(table, diffs);
            }
            return Outcome.of(Result.done("COMMIT", 0), all);
        });
    }

    private TableWriter writerOf(String id) {
        return plans.of(id).writer().orElseThrow();
    }

    /** For rows that have their columns already, and so cannot be worked out again for a table's next definition. */
    private void writeFixed(List<TableWriter> tables, Duration timeout, Supplier<Outcome> work) {
        try {
            write(tables, timeout, work);
        } catch (RetiredException e) {
            throw altered();
        }
    }

    static SqlException altered() {
        return SqlState.SERIALIZATION_FAILURE.error(
                "could not serialize access: a table was altered meanwhile; nothing was changed");
    }

    /** Takes tables in the order of their topics. The work runs again if another instance has got in between. */
    private Result write(List<TableWriter> tables, Duration timeout, Supplier<Outcome> work) {
        for (int attempt = 1; ; attempt++) {
            Optional<Result> result = attempt(tables, timeout, work);
            if (result.isPresent()) {
                return result.get();
            }
            if (attempt >= ATTEMPTS) {
                throw SqlState.SERIALIZATION_FAILURE.error("another instance is writing too; nothing was changed");
            }
            // Two instances that try again at once would only fence each other again.
            time.sleep(Math.floorMod(time.randomLong(), attempt * BACKOFF_MILLIS));
        }
    }

    private Optional<Result> attempt(List<TableWriter> tables, Duration timeout, Supplier<Outcome> work) {
        Outcome outcome;
        TableLog.Write write;
        // Two definitions of one table have one turn.
        tables.forEach(TableWriter::checkStands);
        tables.forEach(table -> table.turn.take());
        try {
            tables.forEach(TableWriter::checkStands);
            TableLog.Term term = log.term(timeout);
            tables.forEach(table -> table.join(term));
            try {
                outcome = work.get();
            } catch (SqlException e) {
                if (isCurrent(tables, term)) {
                    throw e;
                }
                return Optional.empty();
            }
            if (outcome.writesNothing()) {
                return isCurrent(tables, term) ? Optional.of(outcome.result()) : Optional.empty();
            }
            write = log.submit(term, outcome.messages());
            tables.forEach(table -> table.submitted(write, outcome.diffs().apply(table)));
        } finally {
            tables.forEach(table -> table.turn.give());
        }
        try {
            log.await(write);
            return Optional.of(outcome.result());
        } catch (SqlException e) {
            if (e.state() != SqlState.SERIALIZATION_FAILURE) {
                throw e;
            }
            return Optional.empty();
        }
    }

    /** Work that commits nothing has no proof that what it saw was the tables, so their topics' ends are checked. */
    private boolean isCurrent(List<TableWriter> tables, TableLog.Term term) {
        tables.forEach(TableWriter::awaitLast);
        return tables.stream().allMatch(table -> log.isCurrent(term, table.table()));
    }
}
