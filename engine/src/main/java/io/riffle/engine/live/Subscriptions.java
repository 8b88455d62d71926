package io.riffle.engine.live;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.time.Deadline;
import io.riffle.core.time.Job;
import io.riffle.core.time.Time;
import io.riffle.core.type.Field;
import io.riffle.state.Scratch;
import io.riffle.topology.read.Feed;
import io.riffle.topology.read.RetiredException;
import io.riffle.topology.read.ViewState;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** All subscriptions of this instance. */
public final class Subscriptions implements AutoCloseable {

    /** The heap that a subscriber and its connection are given. */
    private static final long BYTES_EACH = 64 << 10;

    private static final int FILLERS = 4;

    private final Time time;
    private final Function<String, ViewState> views;
    private final Supplier<Deadline> deadline;
    private final Scratch.Space space;
    private final long heap = Runtime.getRuntime().maxMemory();
    private final AtomicLong room = new AtomicLong(heap / 16);
    private final AtomicLong backlogRoom = new AtomicLong(heap / 16);
    private final AtomicInteger count = new AtomicInteger();
    private final Map<String, Hub> hubs = new HashMap<>();
    private final Queue<Subscription> due = new ConcurrentLinkedQueue<>();
    private final Set<String> wanted = ConcurrentHashMap.newKeySet();
    private final List<Job> fillers;
    private final Job opener;
    private final AtomicInteger turn = new AtomicInteger();

    /** Takes what finds a view by its name, and what says when a wait ends. */
    public Subscriptions(
            Time time, Function<String, ViewState> views, Supplier<Deadline> deadline, Scratch.Space space) {
        this.time = time;
        this.views = views;
        this.deadline = deadline;
        this.space = space;
        this.fillers = Stream.generate(() -> time.job("Subscribers that catch up", Job.Kind.CALL, this::fillOne))
                .limit(FILLERS)
                .toList();
        this.opener = time.job("Backlogs for other instances' subscribers", Job.Kind.CALL, this::openWanted);
    }

    /**
     * Waits only until the view can be read.
     *
     * @param interest is given the view's shown columns
     * @param after the epoch that the subscriber has, if it comes back. It gets the content all the same if that is too old
     */
    public Subscription open(String view, Function<List<Field>, Interest> interest, OptionalLong after) {
        List<Field> fields = views.apply(view).view().fields();
        Interest wants = interest.apply(fields);
        if (count.incrementAndGet() > heap / BYTES_EACH) {
            forget();
            throw SqlState.CANNOT_CONNECT_NOW.error(
                    "this instance already has the %s subscribers that its heap is enough for", heap / BYTES_EACH);
        }
        try {
            Hub hub = hub(view);
            Subscription made = new Subscription(
                    this,
                    hub,
                    wants,
                    after,
                    condition ->
                            Feed.ofContent(() -> withFields(views.apply(view), fields), condition, deadline, space));
            hub.count(made);
            fill(made);
            return made;
        } catch (RuntimeException e) {
            forget();
            throw e;
        }
    }

    private static ViewState withFields(ViewState view, List<Field> fields) {
        if (!view.view().fields().equals(fields)) {
            throw SqlState.UNDEFINED_TABLE.error("the view was replaced by one with other columns; subscribe again");
        }
        return view;
    }

    /** A view that has been replaced by one with other columns has another. */
    private Hub hub(String view) {
        String key = view + views.apply(view).view().fields();
        synchronized (hubs) {
            Hub known = hubs.get(key);
            if (known != null && known.isSound()) {
                return known;
            }
        }
        Feed feed = Feed.of(() -> views.apply(view), deadline, space);
        Hub made;
        try {
            made = new Hub(feed, time, backlogRoom, heap / 64, hub -> retire(key, hub));
        } catch (RuntimeException e) {
            feed.close();
            throw e;
        }
        synchronized (hubs) {
            Hub kept = hubs.merge(key, made, (other, same) -> other.isSound() ? other : same);
            if (kept != made) {
                made.discard();
            }
            made.wake();
            return kept;
        }
    }

    private boolean retire(String key, Hub hub) {
        synchronized (hubs) {
            boolean mayGo = !hub.hasSubscribers() || !hub.isSound();
            if (mayGo) {
                hubs.remove(key, hub);
            }
            return mayGo;
        }
    }

    /** Another instance has subscribers of a view, so this one keeps a backlog for them. It does not block. */
    public void expect(String view) {
        if (wanted.add(view)) {
            opener.wake();
        }
    }

    private long openWanted() {
        for (String view : new TreeSet<>(wanted)) {
            try {
                hub(view);
            } catch (SqlException | RetiredException e) {
                // The next report asks again.
            }
            wanted.remove(view);
        }
        return Time.NEVER;
    }

    Time time() {
        return time;
    }

    /** How many more bytes the events that wait for their subscribers may have. */
    AtomicLong room() {
        return room;
    }

    void fill(Subscription subscription) {
        due.add(subscription);
        fillers.get(Math.floorMod(turn.getAndIncrement(), FILLERS)).wake();
    }

    private long fillOne() {
        Subscription next = due.poll();
        if (next != null) {
            next.fill();
        }
        return due.isEmpty() ? Time.NEVER : 0;
    }

    void forget() {
        count.decrementAndGet();
    }

    public int count() {
        return count.get();
    }

    /** The subscribers hear of it when their views are closed. */
    @Override
    public void close() {
        fillers.forEach(Job::close);
        opener.close();
    }
}
