package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.TextForm;
import io.riffle.sql.schema.Settings;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A session's time between the beginning of a transaction and its end. */
final class Block {

    private record Savepoint(String name, Transaction.Mark mark, Settings settings, Settings committed) {}

    final Settings before;
    final long startMicros;

    /** The settings that a commit leaves. */
    Settings committed;

    /** Whether no BEGIN has asked for it. */
    boolean isImplicit = true;

    boolean failed;

    private final Deque<Savepoint> savepoints = new ArrayDeque<>();
    private @Nullable Transaction transaction;

    Block(Settings before, long startMicros) {
        this.before = before;
        this.committed = before;
        this.startMicros = startMicros;
    }

    /** It begins with the first statement that needs it, so that a SET before that can still say how it reads. */
    Transaction transaction(Supplier<Transaction> begin) {
        transaction = transaction == null ? begin.get() : transaction;
        return transaction;
    }

    @Nullable
    Transaction begun() {
        return transaction;
    }

    void mark(String name, Transaction open, Settings settings) {
        savepoints.push(new Savepoint(name, open.mark(), settings, committed));
    }

    void release(String name) {
        unwindTo(name);
        savepoints.pop();
    }

    /** Returns the settings of that time. */
    Settings rollBackTo(String name) {
        Savepoint found = unwindTo(name);
        requireNonNull(transaction).rollBackTo(found.mark());
        committed = found.committed();
        failed = false;
        return found.settings();
    }

    private Savepoint unwindTo(String name) {
        if (savepoints.stream().noneMatch(each -> each.name().equals(name))) {
            failed = true;
            throw SqlState.INVALID_SAVEPOINT_SPECIFICATION.error("savepoint %s does not exist", TextForm.quote(name));
        }
        while (!savepoints.element().name().equals(name)) {
            savepoints.pop();
        }
        return savepoints.element();
    }
}
