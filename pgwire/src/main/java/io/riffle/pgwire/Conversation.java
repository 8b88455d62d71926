package io.riffle.pgwire;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.SessionZone;
import io.riffle.core.type.TextForm;
import io.riffle.engine.Prepared;
import io.riffle.engine.Result;
import io.riffle.engine.Session;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.schema.Caller;
import io.riffle.sql.schema.Settings;
import io.riffle.sql.syntax.Statement;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What a client says after the handshake, in simple queries and in the steps of extended ones. */
final class Conversation implements AutoCloseable {

    private static final int MAX_NAMED = 10_000;
    private static final int QUICK_BYTES = 1024;
    private static final List<String> REPORTED = List.of(
            "application_name",
            "client_encoding",
            "DateStyle",
            "default_transaction_read_only",
            "integer_datetimes",
            "IntervalStyle",
            "server_encoding",
            "server_version",
            "standard_conforming_strings",
            "TimeZone");

    private final Connection connection;
    private final Replies replies;
    private final Session session;
    private final Map<String, Named> statements = new HashMap<>();
    private final Map<String, Portal> portals = new HashMap<>();
    private @Nullable Settings reported;

    /** What is left of a simple query. */
    private @Nullable Deque<Prepared> script;

    /** An Execute that waits to see whether a Sync follows it. */
    private @Nullable Runnable execution;

    private @Nullable CopyIn copyIn;
    private @Nullable Streaming streaming;
    private boolean skipsToSync;
    private boolean hasSaidGoodbye;

    Conversation(Connection connection, Replies replies, Session session, Caller caller) {
        this.connection = connection;
        this.replies = replies;
        this.session = session;
        replies.parameterStatus("session_authorization", caller.user());
        replies.parameterStatus("is_superuser", caller.access().mayChange() ? "on" : "off");
        ready();
    }

    boolean hasSaidGoodbye() {
        return hasSaidGoodbye;
    }

    /** How long the client may now stay silent, and why no longer. */
    Optional<Map.Entry<Duration, SqlException>> idleLimit() {
        boolean isOpen = session.status() != Session.Status.IDLE;
        String name = isOpen ? "idle_in_transaction_session_timeout" : "idle_session_timeout";
        Duration limit =
                streaming != null || (!isOpen && !session.settings().changed().containsKey(name))
                        ? Duration.ZERO
                        : session.settings().duration(name);
        SqlState state = isOpen ? SqlState.IDLE_IN_TRANSACTION_SESSION_TIMEOUT : SqlState.IDLE_SESSION_TIMEOUT;
        return limit.isZero()
                ? Optional.empty()
                : Optional.of(Map.entry(limit, state.error("terminating connection due to %s", name)));
    }

    /** Goes on until it must wait for the client, or for a subscription. */
    void advance() {
        boolean goesOn = true;
        while (goesOn) {
            try {
                goesOn = step();
            } catch (RuntimeException e) {
                fail(Connection.explain(e));
            }
        }
    }

    /**
     * On the network's thread: goes on while the messages are those of look-ups that need no wait, since passing each to another thread
     * would cost more than answering it. Returns whether that has left nothing to do.
     */
    boolean advanceAtOnce() {
        while (streaming == null && copyIn == null && execution == null && script == null && !skipsToSync) {
            Message next = connection.peek();
            if (next == null) {
                return true;
            }
            if (replies.isFull() || !connection.channel().isWritable() || !isQuick(next.copy())) {
                return false;
            }
            try {
                step();
                if (script != null) {
                    step();
                }
            } catch (RuntimeException e) {
                fail(Connection.explain(e));
            }
        }
        return false;
    }

    private boolean isQuick(Message next) {
        try {
            return switch (next.type()) {
                case 'B' -> {
                    next.text();
                    Prepared prepared = statement(next.text()).prepared();
                    yield next.size() <= QUICK_BYTES && prepared != null && session.isQuick(prepared);
                }
                case 'D' -> namesPortal(next) && portal(next.text()).runAtOnce(session);
                case 'E' -> portal(next.text()).runAtOnce(session);
                case 'S' -> session.status() == Session.Status.IDLE;
                default -> false;
            };
        } catch (RuntimeException e) {
            // It fails again in the usual way.
            return false;
        }
    }

    private boolean step() {
        if (streaming != null) {
            SqlException end = streaming.outcome();
            if (end != null) {
                streaming = null;
                connection.endCancelable();
                throw end;
            }
            return false;
        }
        if (script != null && copyIn == null) {
            continueScript(script);
            return true;
        }
        Runnable waiting = execution;
        if (waiting != null) {
            if (connection.peek() == null) {
                return false;
            }
            execution = null;
            waiting.run();
            return true;
        }
        Message message = connection.poll();
        if (message != null) {
            take(message);
            replies.pace();
        }
        return message != null;
    }

    private void fail(SqlException cause) {
        Optional.ofNullable(copyIn).ifPresent(CopyIn::close);
        copyIn = null;
        session.fail();
        replies.error("ERROR", cause);
        if (script != null) {
            script.clear();
        } else {
            skipsToSync = true;
            replies.flush();
        }
    }

    private void take(Message message) {
        char type = message.type();
        if (type == 'X') {
            hasSaidGoodbye = true;
            connection.end(SqlState.CONNECTION_FAILURE.error("the client has left"));
        } else if ("QPBDECHSdcfF".indexOf(type) < 0) {
            connection.end(SqlState.PROTOCOL_VIOLATION.error("invalid frontend message type %s", (int) type));
        } else if (copyIn != null) {
            if (copyIn.take(message, replies)) {
                copyIn.close();
                copyIn = null;
            }
        } else if (type == 'S') {
            skipsToSync = false;
            script = new ArrayDeque<>();
        } else if (!skipsToSync) {
            obey(message);
        }
    }

    private void obey(Message message) {
        switch (message.type()) {
            case 'Q' -> {
                Deque<Prepared> all = new ArrayDeque<>();
                script = all;
                statements.remove("");
                all.addAll(session.prepare(message.text(), List.of()));
                message.end();
                if (all.isEmpty()) {
                    replies.begin('I');
                }
            }
            case 'P' -> {
                String name = message.text();
                String sql = message.text();
                int[] types = IntStream.range(0, message.count())
                        .map(place -> message.integer())
                        .toArray();
                message.end();
                statements.remove("");
                keep(
                        statements,
                        name,
                        new Named(session, sql, types),
                        SqlState.DUPLICATE_PREPARED_STATEMENT,
                        "prepared statement");
                replies.begin('1');
            }
            case 'B' -> {
                String name = message.text();
                Portal portal = Portal.bind(statement(message.text()), message, session);
                message.end();
                keep(portals, name, portal, SqlState.DUPLICATE_CURSOR, "portal");
                replies.begin('2');
            }
            case 'D' -> describe(message);
            case 'E' -> execute(portal(message.text()), message.integer());
            case 'C' -> {
                (namesPortal(message) ? portals : statements).remove(message.text());
                replies.begin('3');
            }
            case 'H' -> replies.flush();
            case 'F' -> {
                script = new ArrayDeque<>();
                throw SqlState.FEATURE_NOT_SUPPORTED.error("a function call outside a statement is not supported");
            }
            default -> {
                // The rest of a COPY that has failed.
            }
        }
    }

    private static boolean namesPortal(Message message) {
        char kind = message.letter();
        if (kind != 'P' && kind != 'S') {
            throw Message.malformed("it names neither a statement nor a portal");
        }
        return kind == 'P';
    }

    private static <T> void keep(Map<String, T> all, String name, T made, SqlState taken, String what) {
        if (!name.isEmpty() && all.containsKey(name)) {
            throw taken.error("%s %s already exists", what, TextForm.quote(name));
        }
        if (!name.isEmpty() && all.size() >= MAX_NAMED) {
            throw SqlState.PROGRAM_LIMIT_EXCEEDED.error("a connection may have at most %s %ss", MAX_NAMED, what);
        }
        all.put(name, made);
    }

    private Named statement(String name) {
        return Optional.ofNullable(statements.get(name))
                .orElseThrow(() -> SqlState.INVALID_SQL_STATEMENT_NAME.error(
                        "prepared statement %s does not exist", TextForm.quote(name)));
    }

    private Portal portal(String name) {
        return Optional.ofNullable(portals.get(name))
                .orElseThrow(
                        () -> SqlState.INVALID_CURSOR_NAME.error("portal %s does not exist", TextForm.quote(name)));
    }

    /** A query is run to describe it, so that its rows cannot be of other columns. */
    private void describe(Message message) {
        if (!namesPortal(message)) {
            statement(message.text()).describe(session, replies);
            return;
        }
        Portal portal = portal(message.text());
        Prepared prepared = portal.prepared();
        if (prepared != null
                && prepared.statement().isQuery()
                && prepared.statement().copyOptions().isEmpty()) {
            cancelable(() -> portal.run(session));
        }
        portal.describe(session, replies);
    }

    /** A write that is all there is before a Sync needs no transaction around it, and so never clashes with another. */
    private void execute(Portal portal, int limit) {
        Prepared prepared = portal.prepared();
        if (prepared == null) {
            replies.begin('I');
        } else if (prepared.statement().writes()
                && prepared.statement().copyOptions().isEmpty()
                && session.status() == Session.Status.IDLE) {
            execution = () -> {
                if (requireNonNull(connection.peek()).type() != 'S') {
                    session.group();
                }
                run(portal, limit, false);
            };
        } else {
            run(portal, limit, false);
        }
    }

    private void continueScript(Deque<Prepared> rest) {
        Prepared next = rest.poll();
        if (next == null) {
            session.settle();
            script = null;
            ready();
            return;
        }
        if (next.statement().writes() && !rest.isEmpty()) {
            session.group();
        }
        run(new Portal(new Named(next), List.of(), new boolean[0]), 0, true);
    }

    private void run(Portal portal, int limit, boolean describes) {
        Prepared prepared = requireNonNull(portal.prepared());
        SqlStatement statement = prepared.statement();
        Optional<CopyFormat> copy = statement.copyOptions().map(CopyFormat::of);
        if (copy.isPresent() && statement.writes()) {
            copyIn = new CopyIn(session, session.load(prepared), copy.get(), replies);
        } else if (copy.isPresent() && statement.subscribes()) {
            streaming = new Streaming(
                    connection,
                    session.subscribe(prepared, portal.parameters()),
                    copy.get(),
                    session.settings().zone(),
                    replies);
        } else if (statement.isQuery()) {
            cancelable(() -> answer(portal, limit, describes, copy));
        } else {
            statement
                    .onSession()
                    .filter(any -> !portal.hasRun() && session.status() != Session.Status.FAILED)
                    .ifPresent(this::forget);
            answer(portal, limit, describes, copy);
        }
    }

    private void answer(Portal portal, int limit, boolean describes, Optional<CopyFormat> copy) {
        Result result = portal.run(session);
        if (copy.isPresent()) {
            CopyOut out = new CopyOut(result.columns(), copy.get(), replies);
            long count = SessionZone.during(session.settings().zone(), () -> portal.rows(0, replies, out::row));
            out.finish();
            Portal.warn(result, replies);
            replies.complete("COPY " + count);
            return;
        }
        if (describes && !result.columns().isEmpty()) {
            portal.describe(session, replies);
        }
        portal.send(limit, replies, session);
    }

    private void forget(Statement.OnSession statement) {
        if (statement instanceof Statement.Deallocate one && one.name() != null) {
            String name = requireNonNull(one.name());
            statements.remove(name, statement(name));
        } else if (statement instanceof Statement.Deallocate || statement instanceof Statement.DiscardAll) {
            statements.clear();
        }
        if (statement instanceof Statement.CloseAll || statement instanceof Statement.DiscardAll) {
            portals.clear();
        }
    }

    /** Only what changes nothing is ever interrupted, and never the network's thread. */
    private void cancelable(Runnable query) {
        if (connection.channel().eventLoop().inEventLoop()) {
            query.run();
            return;
        }
        connection.beginCancelable(Thread.currentThread()::interrupt, () -> {});
        try {
            query.run();
        } catch (RuntimeException e) {
            throw connection.endCancelable() ? Streaming.canceled() : e;
        } finally {
            connection.endCancelable();
            Thread.interrupted();
        }
    }

    private void ready() {
        Settings now = session.settings();
        for (String name : now == reported ? List.<String>of() : REPORTED) {
            if (reported == null || !reported.get(name).equals(now.get(name))) {
                replies.parameterStatus(name, now.get(name));
            }
        }
        reported = now;
        if (session.status() == Session.Status.IDLE) {
            portals.clear();
        }
        replies.begin('Z')
                .writeByte(
                        switch (session.status()) {
                            case IDLE -> 'I';
                            case IN_TRANSACTION -> 'T';
                            case FAILED -> 'E';
                        });
        replies.flush();
    }

    @Override
    public void close() {
        Optional.ofNullable(streaming).ifPresent(Streaming::close);
        Optional.ofNullable(copyIn).ifPresent(CopyIn::close);
        session.close();
    }
}
