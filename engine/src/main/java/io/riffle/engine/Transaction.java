package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Imported;
import io.riffle.core.plan.Plan;
import io.riffle.sql.Command;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.state.Scratch;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.RetiredException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The statements between BEGIN and COMMIT. They read one {@link Snapshot}, with their own diffs laid over it, and those are written at
 * the end, all or none. Of two transactions that change the same row the first to commit wins.
 *
 * <p>The catalog has no transactions of that kind. So what is created is there at once, and is dropped again by a rollback; and whatever
 * cannot be undone waits for the commit.
 */
final class Transaction implements AutoCloseable {
    private final Statements statements;
    private final Queries queries;
    private final Plans plans;
    private final Scratch.Space space;
    private final Snapshot snapshot;
    private final Map<String, Scratch> diffs = new TreeMap<>();
    private final Deque<Relation> created = new ArrayDeque<>();
    private final List<SqlStatement> deferred = new ArrayList<>();
    private final boolean onlyReads;
    private long bytes;

    Transaction(Statements statements, Scratch.Space space, boolean onlyReads) {
        this.statements = statements;
        this.queries = statements.queries();
        this.plans = queries.plans();
        this.space = space;
        this.snapshot = new Snapshot(queries.pools());
        this.onlyReads = onlyReads;
    }

    Result execute(SqlStatement statement, List<? extends @Nullable Object> parameters) {
        if (onlyReads && !statement.onlyReads()) {
            throw SqlState.READ_ONLY_SQL_TRANSACTION.error("cannot change anything in a read-only transaction");
        }
        if (statement.changesSchema()) {
            return define(statement);
        }
        if (!deferred.isEmpty()) {
            throw SqlState.ACTIVE_SQL_TRANSACTION.error(
                    "%s takes effect when its transaction commits, so only other definitions can follow it there",
                    deferred.get(0).tag());
        }
        Command command =
                statement.compile(statements.schema().withoutIndexesOf(diffs.keySet()), parameters, Optional.empty());
        try {
            if (command instanceof Command.Select select) {
                return run(select.plan(), false);
            }
            return command instanceof Command.Change change
                    ? change(change)
                    : statements.execute(statement, parameters);
        } catch (RetiredException e) {
            return execute(statement, parameters);
        }
    }

    private Result run(Plan plan, boolean writes) {
        for (Imported imported : plan.imports()) {
            Set<String> topics = plans.of(imported.id()).topics();
            for (String id : diffs.keySet()) {
                Relation table = plans.of(id).relation();
                if (!id.equals(imported.id())
                        && topics.contains(requireNonNull(table.table()).topic())) {
                    throw SqlState.FEATURE_NOT_SUPPORTED.error(
                            "\"%s\" shows this transaction's changes to table \"%s\" only once it has committed",
                            imported.relation(), table.name());
                }
            }
        }
        return queries.runIn(plan, snapshot, diffs, writes);
    }

    private Result change(Command.Change change) {
        Result result = run(change.plan(), true);
        Running table = plans.of(change.table().id());
        add(
                table,
                TableDiffs.of(change, Batch.concat(result.rows()), keys -> rowsOfKeys(table, keys))
                        .stored());
        return Result.done(change.verb().name(), result.rowCount());
    }

    private void add(Running table, Batch stored) {
        bytes += stored.bytes();
        long most = Runtime.getRuntime().maxMemory() / 16;
        if (bytes > most) {
            throw SqlState.PROGRAM_LIMIT_EXCEEDED.error(
                    "the changes of a transaction may take at most %s MB", most >> 20);
        }
        if (!stored.isEmpty()) {
            diffs.computeIfAbsent(
                            table.relation().id(),
                            id -> new Scratch(space, table.view().filterWidth()))
                    .add(stored);
        }
    }

    /** New keys are mostly new, and then need no snapshot: the commit looks again. */
    private Batch rowsOfKeys(Running table, Batch keys) {
        String id = table.relation().id();
        if (!snapshot.leases().containsKey(id)) {
            if (table.writer().orElseThrow().rowsOfKeys(keys).isEmpty()) {
                return diffs.containsKey(id)
                        ? requireNonNull(diffs.get(id)).runs().lookup(keys)
                        : Batch.EMPTY;
            }
            queries.extend(snapshot, List.of(table));
        }
        return StoredInputs.version(requireNonNull(snapshot.leases().get(id)), diffs)
                .rows()
                .read(runs -> runs.lookup(keys));
    }

    private Result define(SqlStatement statement) {
        Schema schema = statements.schema();
        if (deferred.isEmpty()) {
            Optional<String> name =
                    statement.created().filter(each -> schema.find(each).isEmpty());
            if (name.isPresent()) {
                Result result = statements.execute(statement, List.of());
                name.flatMap(schema::find).ifPresent(created::push);
                return result;
            }
            Command command = statement.compile(schema, List.of(), Optional.empty());
            if (command instanceof Command.Nothing
                    || (command instanceof Command.Drop drop && drop.relations().isEmpty())) {
                return Result.done(statement.tag(), 0);
            }
        }
        deferred.add(statement);
        return Result.done(statement.tag(), 0);
    }

    void commit() {
        SortedMap<String, Batch> stored = new TreeMap<>();
        diffs.forEach((id, scratch) -> {
            List<Batch> slices = new ArrayList<>();
            Lease.drain(after -> scratch.runs().scan(after, space.sizes().sliceRows()), slices::add);
            stored.compute(id, (unused, none) -> slices.isEmpty() ? null : Batch.concat(slices));
        });
        release();
        try {
            statements.commit(stored);
        } catch (SqlException e) {
            if (e.state() == SqlState.STATEMENT_COMPLETION_UNKNOWN) {
                created.clear();
            }
            throw e;
        }
        created.clear();
        for (SqlStatement statement : deferred) {
            try {
                statements.execute(statement, List.of());
            } catch (SqlException e) {
                throw e.within(statement.tag() + " failed, and what came before it in the transaction took effect");
            }
        }
    }

    private void release() {
        snapshot.close();
        diffs.values().forEach(Scratch::close);
        diffs.clear();
    }

    /** Undoes all that has not been committed. */
    @Override
    public void close() {
        release();
        while (!created.isEmpty()) {
            statements.dropIfStanding(created.pop());
        }
    }
}
