package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Kind;
import io.riffle.core.type.SessionZone;
import io.riffle.core.type.Type;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Contents;
import io.riffle.engine.live.Subscription;
import io.riffle.kafka.Partition;
import io.riffle.sql.Command;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.schema.Caller;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Settings;
import io.riffle.sql.syntax.Statement;
import io.riffle.state.Scratch;
import io.riffle.topology.read.RetiredException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The statements of one client, in their order. Outside a transaction each takes effect alone. Not for use by several threads at once. */
public final class Session implements AutoCloseable {

    /** Where a session stands. */
    public enum Status {
        IDLE,
        IN_TRANSACTION,
        /** A statement of its transaction has failed, and nothing is taken but its end or a return to a savepoint. */
        FAILED
    }

    private final Engine engine;
    private final Statements base;
    private final Scratch.Space space;
    private final Settings initial;
    private final OwnWrites ownWrites;
    private Statements statements;
    private @Nullable Block block;

    Session(Engine engine, Statements base, Scratch.Space space, Caller caller) {
        this.engine = engine;
        this.base = base;
        this.space = space;
        this.initial = caller.settings();
        this.ownWrites = new OwnWrites(base.queries().cluster());
        this.statements = base.askedBy(caller);
    }

    public Status status() {
        return block == null ? Status.IDLE : block.failed ? Status.FAILED : Status.IN_TRANSACTION;
    }

    private Caller caller() {
        return statements.schema().caller();
    }

    public Settings settings() {
        return caller().settings();
    }

    private void set(Settings changed) {
        statements = changed == settings() ? statements : base.askedBy(caller().with(changed));
    }

    /** The statements of a text, whose parameters are of some kinds as far as those are known. */
    public List<Prepared> prepare(String sql, List<Kind> kinds) {
        return engine.texts().of(sql, kinds, caller());
    }

    /** The types of a statement's parameters, and the columns of its answer. */
    public Prepared.Description describe(Prepared prepared) {
        SqlStatement statement = prepared.statement();
        List<Type> texts = prepared.declaredTypes();
        if (statement.isQuery() || statement.writes()) {
            return guarded(prepared, true, () -> prepared.describe(statements.schema()));
        }
        boolean answers = statement
                .onSession()
                .map(Statement.ShowSetting.class::isInstance)
                .orElse(statement.onlyReads());
        return new Prepared.Description(
                texts,
                answers
                        ? execute(prepared, Collections.nCopies(texts.size(), null))
                                .columns()
                        : List.of());
    }

    /** Takes the parameters as text. A COPY TO gives the rows of its query. */
    public Result execute(Prepared prepared, List<? extends @Nullable String> parameters) {
        Optional<Statement.OnSession> own = prepared.statement().onSession();
        if (own.isPresent() && (own.get() instanceof Statement.Commit || own.get() instanceof Statement.Rollback)) {
            return end(own.get() instanceof Statement.Commit);
        }
        if (own.isPresent() && own.get() instanceof Statement.RollbackTo back) {
            set(blockFor("ROLLBACK TO SAVEPOINT").rollBackTo(back.name()));
            return Result.done("ROLLBACK", 0);
        }
        return guarded(prepared, () -> {
            if (own.isPresent()) {
                return onSession(own.get());
            }
            Call call = call(prepared, parameters);
            if (block != null && block.isImplicit && !transaction(block).serves(statements, call)) {
                settle();
            }
            return block != null
                    ? transaction(block).execute(statements, call)
                    : statements.execute(call, prepared.statement().isQuery() ? floor() : null, ownWrites::add);
        });
    }

    /** Whether a statement is a look-up that {@link #executeAtOnce} will most likely answer. */
    public boolean isQuick(Prepared prepared) {
        return needsNoWait() && prepared.isQuick(statements.schema());
    }

    private boolean needsNoWait() {
        return block == null && settings().readsLatest() && ownWrites.areKnown();
    }

    /** For a thread that must not block. Null, with nothing changed, if only {@link #execute} can give the answer or the error. */
    public @Nullable Result executeAtOnce(Prepared prepared, List<? extends @Nullable String> parameters) {
        try {
            return !needsNoWait()
                    ? null
                    : SessionZone.<@Nullable Result>during(settings().zone(), () -> {
                        Command.Select query = prepared.bindQuick(statements.schema(), parameters, now());
                        return query == null ? null : statements.queries().runAtOnce(query, requireNonNull(floor()));
                    });
        } catch (SqlException | RetiredException e) {
            return null;
        }
    }

    /** Begins a COPY FROM. Its failures are for the caller to pass on to {@link #fail}. */
    public Load load(Prepared prepared) {
        return guarded(prepared, () -> {
            Command.Load command =
                    (Command.Load) statements.bind(call(prepared, List.of())).command();
            Relation table = command.change().table();
            Transaction open = block == null ? null : transaction(block);
            StagedRows staged = new StagedRows(table, space);
            return new Load(command, new Load.Target() {
                @Override
                public void add(Batch rows, Column lines) {
                    if (open == null) {
                        staged.add(rows, lines);
                    } else {
                        open.change(table, Batch.EMPTY, rows);
                    }
                }

                @Override
                public void finish() {
                    ownWrites.add(table);
                    statements.load(table.id(), staged);
                }

                @Override
                public void close() {
                    staged.close();
                }
            });
        });
    }

    /** Begins a COPY of a SUBSCRIBE. It is no part of any transaction. */
    public Subscription subscribe(Prepared prepared, List<? extends @Nullable String> parameters) {
        return guarded(prepared, () -> {
            Command.Subscribe command = (Command.Subscribe)
                    statements.bind(call(prepared, parameters)).command();
            Running view = engine.view(command.view(), caller().access());
            if (!settings().readsLatest()) {
                view.awaitFresh(engine.deadline());
            }

            return engine.subscribe(
                    command.view(),
                    caller(),
                    command.functions(),
                    fields -> {
                        if (!fields.equals(command.columns())) {
                            throw new RetiredException(command.view());
                        }
                        return command.excerpt();
                    },
                    OptionalLong.empty());
        });
    }

    private Call call(Prepared prepared, List<? extends @Nullable String> parameters) {
        return new Call(prepared, parameters, block == null ? now() : block.startMicros);
    }

    private static long now() {
        return ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
    }

    private @Nullable Map<Partition, Long> floor() {
        return settings().readsLatest()
                ? ownWrites.floor(topic -> statements.catalog().standing().stream()
                        .anyMatch(entry ->
                                entry.relation().isOwnTable() && entry.starts().containsKey(topic)))
                : null;
    }

    private Transaction transaction(Block open) {
        return open.transaction(() -> new Transaction(statements, space, floor()));
    }

    private <T> T guarded(Prepared prepared, Supplier<T> work) {
        return guarded(
                prepared,
                prepared.statement().isQuery() && (settings().readsLatest() || !prepared.namesRelations()),
                work);
    }

    /**
     * Does a statement's work, if it is allowed, in the session's time zone.
     *
     * @param isHasty whether it does without what other instances have just changed in the catalog, unless it then fails
     */
    private <T> T guarded(Prepared prepared, boolean isHasty, Supplier<T> work) {
        SqlStatement statement = prepared.statement();
        try {
            check(statement);
            Catalog catalog = statements.catalog();

            if (!isHasty && statement.onSession().isEmpty()) {
                catalog.refresh();
            }
            Contents known = catalog.contents();
            try {
                return SessionZone.during(settings().zone(), work);
            } catch (SqlException e) {
                // A name that it does not know may have been made on another instance just now.
                if (!isHasty || !e.state().code().startsWith("42")) {
                    throw e;
                }
                catalog.refresh();
                if (catalog.contents() == known) {
                    throw e;
                }
                return SessionZone.during(settings().zone(), work);
            }
        } catch (RuntimeException e) {
            fail();
            throw e instanceof SqlException failure ? caller().access().told(failure) : e;
        }
    }

    private void check(SqlStatement statement) {
        if (status() == Status.FAILED) {
            throw SqlState.IN_FAILED_SQL_TRANSACTION.error(
                    "current transaction is aborted, commands ignored until end of transaction block");
        }
        if (statement.isQuery() || statement.onSession().isPresent()) {
            return;
        }
        caller().access().check(statement.onlyReads());
        if (!statement.onlyReads() && settings().isOn((block == null ? "default_" : "") + Settings.READ_ONLY)) {
            throw SqlState.READ_ONLY_SQL_TRANSACTION.error("cannot change anything in a read-only transaction");
        }
    }

    private Result onSession(Statement.OnSession statement) {
        if (statement instanceof Statement.Begin begin) {
            open().isImplicit = false;
            if (begin.onlyReads() != null) {
                set(settings().with(Settings.READ_ONLY, String.valueOf(begin.onlyReads())));
            }
            return Result.done("BEGIN", 0);
        }
        if (statement instanceof Statement.Savepoint savepoint) {
            Block open = blockFor("SAVEPOINT");
            open.mark(savepoint.name(), transaction(open), settings());
            return Result.done("SAVEPOINT", 0);
        }
        if (statement instanceof Statement.ReleaseSavepoint release) {
            blockFor("RELEASE SAVEPOINT").release(release.name());
            return Result.done("RELEASE", 0);
        }
        if (statement instanceof Statement.Set change) {
            String value = Objects.requireNonNullElseGet(change.value(), () -> initial.get(change.name()));
            change(
                    before -> before.with(change.name(), value),
                    change.isLocal() || change.name().equals(Settings.READ_ONLY));
            return Result.done(change.tag(), 0);
        }
        if (statement instanceof Statement.ShowSetting show) {
            String name = show.name();
            return name == null
                    ? Result.text(
                            "SHOW",
                            List.of("name", "setting"),
                            Settings.names().stream()
                                    .map(each -> List.of(each, settings().get(each)))
                                    .toList())
                    : Result.text(
                            "SHOW",
                            List.of(Settings.nameOf(name)),
                            List.of(List.of(settings().get(name))));
        }
        if (statement instanceof Statement.ResetAll || statement instanceof Statement.DiscardAll) {
            change(before -> initial.with(Settings.READ_ONLY, before.get(Settings.READ_ONLY)), false);
            return Result.done(statement instanceof Statement.ResetAll ? "RESET" : "DISCARD ALL", 0);
        }
        // Prepared statements and portals are their connection's.
        return Result.done(
                statement instanceof Statement.Deallocate drop
                        ? drop.name() == null ? "DEALLOCATE ALL" : "DEALLOCATE"
                        : statement instanceof Statement.CloseAll ? "CLOSE CURSOR ALL" : "UNLISTEN",
                0);
    }

    /** One that is local lasts as long as its transaction, and so does nothing outside one. */
    private void change(UnaryOperator<Settings> change, boolean isLocal) {
        Settings changed = change.apply(settings());
        if (block != null && !isLocal) {
            block.committed = change.apply(block.committed);
        }
        if (block != null || !isLocal) {
            set(changed);
        }
    }

    private Block blockFor(String statement) {
        if (block == null || block.isImplicit) {
            throw SqlState.NO_ACTIVE_SQL_TRANSACTION.error("%s can only be used in transaction blocks", statement);
        }
        return block;
    }

    private Block open() {
        if (block == null) {
            block = new Block(settings(), now());
            set(settings().with(Settings.READ_ONLY, settings().get("default_" + Settings.READ_ONLY)));
        }
        return block;
    }

    /** Has the statements from here to {@link #settle} take effect together, unless they are in a transaction already. One that
     * a transaction cannot serve ends the group before it runs.
     */
    public void group() {
        open();
    }

    /** Ends what {@link #group} began: it commits, unless something has failed. */
    public void settle() {
        if (block != null && block.isImplicit) {
            end(true);
        }
    }

    /** Has an open transaction count as failed. */
    public void fail() {
        if (block != null) {
            block.failed = true;
        }
    }

    private Result end(boolean wantsCommit) {
        Block ended = block;
        block = null;
        boolean commits = wantsCommit && (ended == null || !ended.failed);
        if (ended != null) {
            set(ended.before);
            try (Transaction open = ended.begun()) {
                if (open != null && commits) {
                    open.tables().forEach(ownWrites::add);
                    open.commit();
                }
            }
            set(commits ? ended.committed : ended.before);
        }
        return Result.done(commits ? "COMMIT" : "ROLLBACK", 0);
    }

    /** Rolls back what is open. */
    @Override
    public void close() {
        end(false);
    }
}
