package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Imported;
import io.riffle.engine.catalog.Entry;
import io.riffle.kafka.Partition;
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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The statements between BEGIN and COMMIT. They read one {@link Snapshot}, with their own diffs laid over it, and those are written at
 * the end, all or none. Of two transactions that change the same row the first to commit wins.
 *
 * <p>The catalog has no transactions of that kind. So what is created is there at once, and is dropped again by a rollback; and whatever
 * cannot be undone waits for the commit.
 */
final class Transaction implements AutoCloseable {
    /** How much it had done at some point. */
    record Mark(int changes, int created, int deferred) {}

    private record Undo(Running table, Batch stored) {}

    private Statements statements;
    private final Plans plans;
    private final Scratch.Space space;
    private final Snapshot snapshot;
    private final Map<String, Scratch> diffs = new TreeMap<>();
    private final Deque<Relation> created = new ArrayDeque<>();
    private final List<SqlStatement> deferred = new ArrayList<>();
    private final List<Undo> changes = new ArrayList<>();
    private long bytes;

    /** Takes what its {@link Snapshot} does. */
    Transaction(Statements statements, Scratch.Space space, @Nullable Map<Partition, Long> floor) {
        this.statements = statements;
        this.plans = statements.queries().plans();
        this.space = space;
        this.snapshot = new Snapshot(statements.queries().pools(), floor);
    }

    /** Takes the statements of the caller as it is now. */
    Result execute(Statements current, Call call) {
        statements = current;
        SqlStatement statement = call.prepared().statement();
        if (statement.changesSchema()) {
            return define(statement.qualified(statements.schema()));
        }
        refuseIfDeferring();
        if (diffs.keySet().stream()
                .anyMatch(id -> plans.find(id)
                        .filter(table -> table.entry().is(Entry.Role.STANDING))
                        .isEmpty())) {
            throw TableWrites.altered();
        }
        Command command = bind(call);
        try {
            if (command instanceof Command.Select select) {
                return run(select, false);
            }
            return command instanceof Command.Write write ? change(write) : statements.show(command);
        } catch (RetiredException e) {
            return execute(current, call);
        }
    }

    private Command bind(Call call) {
        CatalogSchema schema = statements.schema().withoutIndexesOf(Set.copyOf(diffs.keySet()));
        return call.prepared()
                .bind(schema, call.texts(), call.nowMicros(), Optional.empty())
                .command();
    }

    /** False for a definition, and for what reads a view that cannot show its changes. */
    boolean serves(Statements current, Call call) {
        statements = current;
        if (call.prepared().statement().changesSchema()) {
            return false;
        }
        Command command = bind(call);
        return command instanceof Command.Select select
                ? blindness(select).isEmpty()
                : !(command instanceof Command.Write write)
                        || blindness(write.query()).isEmpty();
    }

    private void refuseIfDeferring() {
        if (!deferred.isEmpty()) {
            throw SqlState.ACTIVE_SQL_TRANSACTION.error(
                    "%s takes effect when its transaction commits, so only other definitions can follow it there",
                    deferred.get(0).tag());
        }
    }

    private Result run(Command.Select query, boolean writes) {
        blindness(query).ifPresent(refusal -> {
            throw refusal;
        });
        return statements.queries().runIn(query, snapshot, diffs, writes);
    }

    /** Why a query would miss this transaction's changes, if it would. */
    private Optional<SqlException> blindness(Command.Select query) {
        for (Imported imported : query.plan().imports()) {
            Set<String> topics = plans.of(imported.id()).topics();
            for (String id : diffs.keySet()) {
                Relation table = plans.of(id).relation();
                if (!id.equals(imported.id())
                        && topics.contains(requireNonNull(table.table()).topic())) {
                    return Optional.of(SqlState.FEATURE_NOT_SUPPORTED.error(
                            "\"%s\" shows this transaction's changes to table \"%s\" only once it has committed",
                            imported.relation(), table.name()));
                }
            }
        }
        return Optional.empty();
    }

    private Result change(Command.Write write) {
        Running table = plans.of(write.table().id());
        ChangedRows rows =
                ChangedRows.of(write, Batch.concat(run(write.query(), true).held()), keys -> rowsOfKeys(table, keys));
        change(write.table(), rows.removed(), rows.added());
        return rows.result();
    }

    /** Takes rows in the table's columns. */
    void change(Relation relation, Batch removed, Batch added) {
        refuseIfDeferring();
        Running table = plans.of(relation.id());
        Batch stored = TableDiffs.of(relation, removed, added, keys -> rowsOfKeys(table, keys))
                .stored();
        bytes += stored.bytes();
        long most = Runtime.getRuntime().maxMemory() / 16;
        if (bytes > most) {
            throw SqlState.PROGRAM_LIMIT_EXCEEDED.error(
                    "the changes of a transaction may take at most %s MB", most >> 20);
        }
        if (!stored.isEmpty()) {
            changes.add(new Undo(table, stored));
            add(table, stored);
        }
    }

    private void add(Running table, Batch stored) {
        diffs.computeIfAbsent(
                        table.relation().id(),
                        id -> new Scratch(space, table.view().filterWidth()))
                .add(stored);
    }

    /** The tables that it has changed. */
    Stream<Relation> tables() {
        return changes.stream().map(Undo::table).distinct().map(Running::relation);
    }

    Mark mark() {
        return new Mark(changes.size(), created.size(), deferred.size());
    }

    /** Undoes all since a mark. */
    void rollBackTo(Mark mark) {
        while (changes.size() > mark.changes()) {
            Undo last = changes.remove(changes.size() - 1);
            add(last.table(), last.stored().negate());
        }
        deferred.subList(mark.deferred(), deferred.size()).clear();
        while (created.size() > mark.created()) {
            Relation relation = created.pop();
            Optional.ofNullable(diffs.remove(relation.id())).ifPresent(Scratch::close);
            statements.dropIfStanding(relation);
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
            statements.queries().extend(snapshot, List.of(table));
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
                Result result = statements.define(statement);
                name.flatMap(schema::find).ifPresent(created::push);
                return result;
            }
            Command command = statements.compile(statement);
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
                statements.define(statement);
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
        rollBackTo(new Mark(changes.size(), 0, 0));
    }
}
