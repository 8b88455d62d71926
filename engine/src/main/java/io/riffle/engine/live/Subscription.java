package io.riffle.engine.live;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.type.Field;
import io.riffle.topology.read.Feed;
import io.riffle.topology.read.RetiredException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One subscriber's events. It holds no thread: they are made in the background, a few ahead of {@link #poll}.
 *
 * <p>While it is level with its view, a {@link Hub} hands it its share of each epoch. Otherwise it goes on alone, at its own pace: from a
 * {@link Feed} of its own, or after a break from the hub's backlog.
 */
public final class Subscription implements AutoCloseable {

    private static final Logger LOG = LoggerFactory.getLogger(Subscription.class);
    private static final int EVENT_ROWS = 8192;
    private static final long MAX_QUEUED_BYTES = 4 << 20;
    private static final long EVENT_BYTES = 256;

    /** How long it waits for this instance to reach an epoch that it has heard of elsewhere. */
    private static final long PATIENCE_MILLIS = 10_000;

    /** What one epoch has for it. */
    final class Share {
        private final List<Batch> pieces = new ArrayList<>();
        private long bytes;
        private boolean fits = true;

        void add(Batch rows) {
            try {
                Batch picked = fits ? interest.pick(rows, true) : Batch.EMPTY;
                if (!picked.isEmpty()) {
                    pieces.add(picked);
                    bytes += picked.bytes();
                    owner.room().addAndGet(-picked.bytes());
                    fits = hasRoom(bytes);
                }
            } catch (SqlException e) {
                fail(e);
            }
        }

        /** Returns false, and gives the subscriber nothing, if there was no room for all of it. */
        boolean publish(Feed.Step step) {
            owner.room().addAndGet(bytes);
            if (fits) {
                pieces.forEach(piece -> hold(step, piece));
                complete(step);
            }
            return fits;
        }
    }

    private final Subscriptions owner;
    private final Hub hub;
    private final Interest interest;
    private final Function<Expr, Feed> content;
    private final Deque<Event> queue = new ArrayDeque<>();
    private volatile Runnable listener = () -> {};
    private long queuedBytes;
    private boolean isLevel;
    private boolean waitsForRoom;
    private @Nullable SqlException failure;
    private volatile boolean closed;

    // Whoever makes the events has these: a filler, or the hub's job.
    private @Nullable Feed feed;
    private Feed.@Nullable Step step;
    private @Nullable Batch held;
    private volatile long epoch;
    private long errorCount;
    private boolean restarts;
    private final long waitsUntilMillis;

    /** Takes the epoch to go on after, if any, and what opens a feed that begins with the content. */
    Subscription(Subscriptions owner, Hub hub, Interest interest, OptionalLong after, Function<Expr, Feed> content) {
        this.owner = owner;
        this.hub = hub;
        this.interest = interest;
        this.content = content;
        this.feed = after.isEmpty() ? content.apply(interest.excerpt().condition()) : null;
        this.epoch = after.orElse(0);
        this.errorCount =
                after.isPresent() && interest.seesErrors() ? hub.backlog().errorCountAt(epoch) : 0;
        this.waitsUntilMillis = owner.time().millis() + PATIENCE_MILLIS;
    }

    public List<Field> fields() {
        return interest.excerpt().fields();
    }

    /** Sets what runs, on any thread, when there may be more to poll. It must not block. */
    public void listen(Runnable onEvent) {
        listener = onEvent;
        onEvent.run();
    }

    /** The next event, if there is one yet. After the last it throws why there are no more. */
    public synchronized @Nullable Event poll() {
        Event event = queue.poll();
        if (event != null) {
            account(-bytesOf(event));
        } else if (failure != null) {
            throw failure;
        }
        if (waitsForRoom && queue.isEmpty()) {
            waitsForRoom = false;
            owner.fill(this);
        }
        return event;
    }

    /** An epoch up to which all events have been polled, if it is level. */
    public synchronized OptionalLong position() {
        return isLevel && queue.isEmpty() && failure == null
                ? OptionalLong.of(Math.max(epoch, hub.backlog().epoch()))
                : OptionalLong.empty();
    }

    Interest interest() {
        return interest;
    }

    long epoch() {
        return epoch;
    }

    Share share() {
        return new Share();
    }

    private static long bytesOf(Event event) {
        return EVENT_BYTES + event.changes().bytes();
    }

    private void account(long bytes) {
        queuedBytes += bytes;
        owner.room().addAndGet(-bytes);
    }

    private synchronized boolean hasRoom(long more) {
        return queuedBytes + more <= MAX_QUEUED_BYTES
                && (queuedBytes + more <= 4 * EVENT_BYTES || owner.room().get() > 0);
    }

    /** Holds each piece back until the next is known, so that the last can be marked. */
    private void hold(Feed.Step of, Batch rows) {
        for (Batch piece : rows.isEmpty() ? List.<Batch>of() : rows.split(EVENT_ROWS, Long.MAX_VALUE)) {
            if (held != null) {
                offer(of, false, held);
            }
            held = piece;
        }
    }

    private void complete(Feed.Step done) {
        long errors = interest.seesErrors() ? done.errorCount() : 0;
        if (held != null || done.snapshot() || errors != errorCount) {
            offer(done, true, held == null ? Batch.EMPTY : held);
        }
        held = null;
        errorCount = errors;
        epoch = done.epoch();
    }

    private void offer(Feed.Step of, boolean isComplete, Batch rows) {
        Event event = new Event(
                of.epoch(), of.snapshot(), restarts, isComplete, rows, interest.seesErrors() ? of.errorCount() : 0);
        restarts = false;
        synchronized (this) {
            if (closed || failure != null) {
                return;
            }
            queue.add(event);
            account(bytesOf(event));
        }
        listener.run();
    }

    /** Does a little of its work while it is alone. */
    void fill() {
        try {
            synchronized (this) {
                waitsForRoom = !closed && failure == null && queue.size() > 1;
                if (waitsForRoom) {
                    return;
                }
            }
            if (isOver()) {
                dropFeed();
            } else if (feed == null ? replay() : read(feed)) {
                owner.fill(this);
            } else {
                hub.enlist(this);
            }
        } catch (RuntimeException e) {
            dropFeed();
            fail(explain(e));
        }
    }

    private synchronized boolean isOver() {
        return closed || failure != null;
    }

    /** Returns whether there may be more. */
    private boolean read(Feed own) {
        Feed.Step under = step == null ? own.begin().orElse(null) : step;
        if (under == null) {
            return false;
        }
        Batch piece = own.piece();
        step = piece == null ? null : under;
        if (piece != null) {
            hold(under, interest.pick(piece, !under.snapshot()));
            return true;
        }
        own.finish();
        complete(under);
        return epoch < hub.backlog().epoch() && !hub.backlog().covers(epoch);
    }

    private boolean replay() {
        Optional<List<Backlog.Entry>> missed = hub.backlog().since(epoch, 16);
        missed.ifPresent(entries -> entries.stream()
                .takeWhile(entry -> hasRoom(0) || entry == entries.get(0))
                .forEach(this::replay));
        if (missed.isEmpty() && !(epoch > hub.backlog().epoch() && mayWait())) {
            restarts = true;
            feed = content.apply(interest.excerpt().condition());
            return true;
        }
        return missed.filter(entries -> entries.size() > 1).isPresent();
    }

    private void replay(Backlog.Entry entry) {
        entry.pieces().forEach(piece -> hold(entry.step(), interest.pick(piece, true)));
        complete(entry.step());
    }

    boolean mayWait() {
        return !isOver() && (feed != null || owner.time().millis() < waitsUntilMillis);
    }

    /** Takes the last few steps that it lacks, unless it has no room for them or is over. Returns whether it has. */
    boolean join(List<Backlog.Entry> missed) {
        if (isOver() || !hasRoom(0)) {
            return false;
        }
        try {
            missed.forEach(this::replay);
        } catch (SqlException e) {
            fail(e);
            return false;
        }
        dropFeed();
        synchronized (this) {
            isLevel = true;
        }
        return true;
    }

    /** Takes a feed that stands at its epoch, if it has none. */
    void goOnAlone(@Nullable Feed own) {
        synchronized (this) {
            isLevel = false;
        }
        if (own != null) {
            feed = own;
            epoch = own.epoch();
        }
        owner.fill(this);
    }

    private void dropFeed() {
        Optional.ofNullable(feed).ifPresent(Feed::close);
        feed = null;
    }

    void fail(SqlException cause) {
        synchronized (this) {
            failure = failure == null ? interest.access().told(cause) : failure;
        }
        listener.run();
    }

    /** The hub has ended while this was with it. */
    void abandon(SqlException cause) {
        dropFeed();
        fail(cause);
    }

    static SqlException explain(RuntimeException failure) {
        if (failure instanceof SqlException known) {
            return known;
        }
        if (failure instanceof RetiredException) {
            return SqlState.CANNOT_CONNECT_NOW.error("%s; subscribe again", String.valueOf(failure.getMessage()));
        }
        LOG.error("A subscription has failed", failure);
        return SqlState.INTERNAL_ERROR.error("internal error: %s", failure);
    }

    @Override
    public void close() {
        synchronized (this) {
            if (closed) {
                return;
            }
            closed = true;
            queue.clear();
            account(-queuedBytes);
            if (waitsForRoom) {
                waitsForRoom = false;
                owner.fill(this);
            }
        }
        hub.dismiss(this);
        owner.forget();
    }
}
