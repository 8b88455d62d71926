package io.riffle.engine;

import io.riffle.core.error.SqlState;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.syntax.Statement;
import io.riffle.state.Scratch;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The statements of one client, in their order. Outside a transaction each takes effect alone. Not for use by several threads. */
public final class Session implements AutoCloseable {
    /** Where a session stands. */
    public enum Status {
        IDLE,
        IN_TRANSACTION,
        /** A statement of its transaction has failed, and nothing but its end is taken. */
        FAILED
    }

    private final Statements statements;
    private final Scratch.Space space;
    private @Nullable Transaction transaction;
    private boolean failed;

    Session(Statements statements, Scratch.Space space) {
        this.statements = statements;
        this.space = space;
    }

    public Status status() {
        return failed ? Status.FAILED : transaction == null ? Status.IDLE : Status.IN_TRANSACTION;
    }

    public Result execute(SqlStatement statement, List<? extends @Nullable Object> parameters) {
        Optional<Statement.OnSession> own = statement.onSession();
        if (own.filter(each -> each instanceof Statement.Commit || each instanceof Statement.Rollback)
                .isPresent()) {
            return end(own.get() instanceof Statement.Commit && !failed);
        }
        if (failed) {
            throw SqlState.IN_FAILED_SQL_TRANSACTION.error(
                    "current transaction is aborted, commands ignored until end of transaction block");
        }
        if (own.isPresent() && own.get() instanceof Statement.Begin begin) {
            transaction = transaction == null ? new Transaction(statements, space, begin.onlyReads()) : transaction;
            return Result.done("BEGIN", 0);
        }
        try {
            return transaction == null
                    ? statements.execute(statement, parameters)
                    : transaction.execute(statement, parameters);
        } catch (RuntimeException e) {
            fail();
            throw e;
        }
    }

    /** Has an open transaction count as failed. */
    public void fail() {
        failed = transaction != null;
    }

    private Result end(boolean commits) {
        try (Transaction open = transaction) {
            transaction = null;
            failed = false;
            if (open != null && commits) {
                open.commit();
            }
        }
        return Result.done(commits ? "COMMIT" : "ROLLBACK", 0);
    }

    /** Rolls back what is open. */
    @Override
    public void close() {
        end(false);
    }
}
