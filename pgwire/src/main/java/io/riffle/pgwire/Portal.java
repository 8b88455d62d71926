package io.riffle.pgwire;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Field;
import io.riffle.core.type.SessionZone;
import io.riffle.engine.Prepared;
import io.riffle.engine.Result;
import io.riffle.engine.Session;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/** A statement with the values of its parameters, and once it has run the rows that are still to be sent. */
final class Portal {

    static final String CHANGED_COLUMNS = "cached plan must not change result type";
    static final int MAX_COLUMNS = Short.MAX_VALUE;

    private static final int SMALL_ROWS = 100;
    private static final int SMALL_BYTES = 16 << 10;

    private final Named named;
    private final List<@Nullable String> parameters;
    private final boolean[] formats;
    private @Nullable Result result;
    private int batch;
    private int row;
    private long copy;

    Portal(Named named, List<@Nullable String> parameters, boolean[] formats) {
        this.named = named;
        this.parameters = parameters;
        this.formats = formats;
    }

    /** Reads a Bind from its parameters' formats on. */
    static Portal bind(Named named, Message message, Session session) {
        boolean[] formats = message.formats();
        int count = message.count();
        if (count != named.parameterCount()) {
            throw SqlState.PROTOCOL_VIOLATION.error(
                    "bind message supplies %s parameters, but prepared statement requires %s",
                    count, named.parameterCount());
        }
        boolean[] binary = Message.each(formats, count);
        List<@Nullable String> parameters = new ArrayList<>(count);
        for (int place = 0; place < count; place++) {
            ByteBuffer value = message.value();
            parameters.add(value == null ? null : named.read(value, binary[place], place, session));
        }
        return new Portal(named, parameters, message.formats());
    }

    @Nullable
    Prepared prepared() {
        return named.prepared();
    }

    List<@Nullable String> parameters() {
        return parameters;
    }

    boolean hasRun() {
        return result != null;
    }

    /** A change whose answer the client could not read is not made. */
    Result run(Session session) {
        if (result == null) {
            Prepared prepared = requireNonNull(prepared());
            if (prepared.statement().returnsChanges()) {
                Message.each(formats, named.columns(session).size());
            }
            Result answer = session.execute(prepared, parameters);
            named.checked(answer.columns());
            result = answer;
        }
        return result;
    }

    /** Runs it if that needs no wait. Returns whether it has an answer that is small enough to be sent without one. */
    boolean runAtOnce(Session session) {
        Prepared prepared = prepared();
        if (prepared == null || !session.isQuick(prepared)) {
            return false;
        }
        if (result == null) {
            Result answer = session.executeAtOnce(prepared, parameters);
            if (answer == null) {
                return false;
            }
            named.checked(answer.columns());
            result = answer;
        }
        return result.rowCount() <= SMALL_ROWS && result.bytes() <= SMALL_BYTES;
    }

    void describe(Session session, Replies replies) {
        List<Field> columns = result == null ? named.columns(session) : result.columns();
        replies.columns(columns, columns.isEmpty() ? formats : Message.each(formats, columns.size()));
    }

    /** Sends up to some rows, or with a limit of zero all, and then says whether there are more. */
    void send(long limit, Replies replies, Session session) {
        Result answer = requireNonNull(result);
        boolean[] binary = answer.columns().isEmpty()
                ? formats
                : Message.each(formats, answer.columns().size());
        long sent = SessionZone.during(
                session.settings().zone(),
                () -> rows(limit, replies, (rows, place) -> replies.row(answer.columns(), binary, rows, place)));
        if (batch < answer.rows().size()) {
            replies.begin('s');
            return;
        }
        warn(answer, replies);
        replies.complete(
                switch (answer.command()) {
                    case "SELECT" -> "SELECT " + sent;
                    case "INSERT" -> "INSERT 0 " + answer.rowCount();
                    case "UPDATE", "DELETE" -> answer.command() + " " + answer.rowCount();
                    default -> answer.command();
                });
    }

    static void warn(Result answer, Replies replies) {
        if (answer.errorCount() > 0) {
            replies.warning(
                    "the answer leaves out rows because of " + answer.errors().describe());
        }
    }

    /** Returns how many it has written. */
    long rows(long limit, Replies replies, ObjIntConsumer<Batch> write) {
        List<Batch> all = requireNonNull(result).rows();
        long sent = 0;
        for (; batch < all.size(); batch++, row = 0) {
            Batch rows = all.get(batch);
            for (; row < rows.size(); row++, copy = 0) {
                for (; copy < rows.diffs().get(row); copy++, sent++) {
                    if (sent == limit && limit > 0) {
                        return sent;
                    }
                    write.accept(rows, row);
                    replies.pace();
                }
            }
        }
        result.release();
        return sent;
    }
}
