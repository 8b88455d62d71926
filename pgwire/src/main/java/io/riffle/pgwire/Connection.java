package io.riffle.pgwire;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One client's socket. Its messages queue here, and one thread at a time works through them. */
final class Connection extends ChannelInboundHandlerAdapter {

    private static final Logger LOG = LoggerFactory.getLogger(Connection.class);
    private static final Duration HANDSHAKE_TIME = Duration.ofSeconds(15);
    private static final Duration FAREWELL_TIME = Duration.ofSeconds(5);
    private static final int MAX_QUEUED_BYTES = 1 << 20;
    private static final int MESSAGE_BYTES = 64;

    private final PgServer server;
    private final Channel channel;
    private final Frames frames;
    private final Replies replies;
    private final Handshake handshake;
    private final int secret;
    private final Deque<Message> inbox = new ArrayDeque<>();
    private long queuedBytes;
    private boolean isWorking;
    private boolean isWoken;
    private @Nullable SqlException ending;
    private @Nullable Runnable canceller;
    private boolean isCanceled;
    private volatile Runnable onWritable = () -> {};

    // Only the thread that works has these.
    private @Nullable Conversation conversation;
    private @Nullable Future<?> idleAlarm;
    private @Nullable Future<?> alarm;
    private int id;
    private boolean isOver;

    Connection(PgServer server, Channel channel, Frames frames) {
        this.server = server;
        this.channel = channel;
        this.frames = frames;
        this.replies = new Replies(channel);
        this.handshake = new Handshake(server, channel, replies);
        this.secret = server.newSecret();
        this.alarm = endAfter(
                HANDSHAKE_TIME, SqlState.CONNECTION_FAILURE.error("the client has not finished connecting in time"));
    }

    private Future<?> endAfter(Duration time, SqlException cause) {
        return channel.eventLoop().schedule(() -> end(cause), time.toMillis(), TimeUnit.MILLISECONDS);
    }

    Channel channel() {
        return channel;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object read) {
        if (read instanceof SqlException broken) {
            end(broken);
            return;
        }
        synchronized (this) {
            inbox.add((Message) read);
            queuedBytes += MESSAGE_BYTES + ((Message) read).size();
            // A message may need to see the one after it.
            if (queuedBytes > MAX_QUEUED_BYTES && inbox.size() > 1) {
                channel.config().setAutoRead(false);
            }
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        if (claim()) {
            boolean isDone = false;
            try {
                isDone = takeWake()
                        && conversation != null
                        && idleAlarm == null
                        && ending() == null
                        && conversation.advanceAtOnce()
                        && conversation.idleLimit().isEmpty()
                        && !takeWake();
            } finally {
                if (!isDone) {
                    claim();
                    server.workers().execute(this::work);
                }
            }
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (channel.isWritable()) {
            onWritable.run();
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        end(SqlState.CONNECTION_FAILURE.error("the client has gone"));
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        LOG.debug("A connection has broken", cause);
        channel.close();
    }

    /** Ends it once what it is doing has ended. A query is canceled. */
    void end(SqlException cause) {
        synchronized (this) {
            ending = ending == null ? cause : ending;
            cancel(secret);
        }
        wake();
    }

    synchronized void cancel(int claimedSecret) {
        if (claimedSecret == secret && canceller != null) {
            isCanceled = true;
            canceller.run();
        }
    }

    /** Sets what stops the statement that is under way, and what hears that the client takes more again. */
    synchronized void beginCancelable(Runnable stop, Runnable writable) {
        canceller = stop;
        onWritable = writable;
    }

    /** Returns whether it was asked to stop. */
    synchronized boolean endCancelable() {
        boolean wasCanceled = isCanceled;
        canceller = null;
        isCanceled = false;
        onWritable = () -> {};
        return wasCanceled;
    }

    /** The next message, unless there is none or the connection is ending. */
    synchronized @Nullable Message poll() {
        Message next = ending == null ? inbox.poll() : null;
        queuedBytes -= next == null ? 0 : MESSAGE_BYTES + next.size();
        if ((queuedBytes <= MAX_QUEUED_BYTES / 2 || inbox.size() < 2)
                && !channel.config().isAutoRead()) {
            channel.config().setAutoRead(true);
        }
        return next;
    }

    synchronized @Nullable Message peek() {
        return inbox.peek();
    }

    /** Has a thread look at it again. */
    void wake() {
        if (claim()) {
            server.workers().execute(this::work);
        }
    }

    /** Notes that there is work, and returns whether the caller is the one to see to it. */
    private synchronized boolean claim() {
        boolean wasIdle = !isWorking;
        isWoken = true;
        isWorking = true;
        return wasIdle;
    }

    private synchronized boolean takeWake() {
        isWorking = isWoken;
        isWoken = false;
        return isWorking;
    }

    private synchronized @Nullable SqlException ending() {
        return ending;
    }

    private void work() {
        while (takeWake()) {
            try {
                advance();
            } catch (RuntimeException | VirtualMachineError | LinkageError e) {
                end(explain(e));
            }
        }
    }

    static SqlException explain(Throwable failure) {
        if (failure instanceof SqlException known) {
            return known;
        }
        LOG.error("Cannot answer a client", failure);
        return SqlState.INTERNAL_ERROR.error("internal error: %s", failure);
    }

    private void advance() {
        Optional.ofNullable(idleAlarm).ifPresent(pending -> pending.cancel(false));
        idleAlarm = null;
        SqlException cause = ending();
        if (cause != null) {
            finish(cause);
            return;
        }
        while (conversation == null) {
            Message next = poll();
            if (next == null) {
                return;
            }
            handshake.take(next).ifPresent(this::begin);
            replies.flush();
        }
        conversation.advance();
        conversation.idleLimit().ifPresent(limit -> idleAlarm = endAfter(limit.getKey(), limit.getValue()));
    }

    private void begin(Handshake.Outcome outcome) {
        id = server.admit(this);
        frames.trust();
        Optional.ofNullable(alarm).ifPresent(pending -> pending.cancel(false));
        alarm = outcome.expiresAt()
                .map(at -> endAfter(
                        Duration.between(Instant.now(), at),
                        SqlState.INVALID_AUTHORIZATION_SPECIFICATION.error("the token has expired")))
                .orElse(null);
        replies.begin('K').writeInt(id).writeInt(secret);
        conversation = new Conversation(this, replies, server.engine().openSession(outcome.caller()), outcome.caller());
    }

    private void finish(SqlException cause) {
        if (isOver) {
            return;
        }
        isOver = true;
        server.forget(this, id);
        Optional.ofNullable(alarm).ifPresent(pending -> pending.cancel(false));
        try (Conversation open = conversation) {
            if (open == null || !open.hasSaidGoodbye()) {
                replies.error("FATAL", cause);
            }
            replies.flush().addListener(ChannelFutureListener.CLOSE);
            if (channel.isActive()) {
                channel.eventLoop().schedule(() -> channel.close(), FAREWELL_TIME.toMillis(), TimeUnit.MILLISECONDS);
            }
        }
    }
}
