package io.riffle.engine.live;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.time.Job;
import io.riffle.core.time.Time;
import io.riffle.topology.read.Feed;
import io.riffle.topology.read.ViewState;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads one view's changes once, for all subscribers that are level with it, and keeps the latest in a {@link Backlog}. All but
 * {@link #enlist} and {@link #dismiss} happens in its job.
 */
final class Hub {

    /** Keeps the hubs, and is asked to forget one. */
    @FunctionalInterface
    interface Keeper {

        /** False if a subscriber has come to a sound hub meanwhile. */
        boolean retire(Hub hub);
    }

    private static final int MAX_REPLAYED = 8;
    private static final long LOOK_MILLIS = 1000;

    private final Feed feed;
    private final Time time;
    private final Backlog backlog;
    private final long maxStepBytes;
    private final Keeper keeper;
    private final Job job;
    private final Routes routes = new Routes();
    private final Queue<Subscription> joining = new ConcurrentLinkedQueue<>();
    private final Queue<Subscription> leaving = new ConcurrentLinkedQueue<>();

    private final Set<Subscription> all = ConcurrentHashMap.newKeySet();
    private volatile ViewState watched;
    private Runnable unwatch;
    private long errorCount;
    private long subscribedAtMillis = -Backlog.KEPT_MILLIS - 1;
    private long wantedAtMillis;
    private volatile boolean isSpare;
    private volatile @Nullable SqlException failure;

    Hub(Feed feed, Time time, AtomicLong backlogRoom, long maxStepBytes, Keeper keeper) {
        this.feed = feed;
        this.time = time;
        this.errorCount = feed.errorCount();
        this.backlog = new Backlog(feed.epoch(), errorCount, backlogRoom);
        this.maxStepBytes = maxStepBytes;
        this.keeper = keeper;
        this.wantedAtMillis = time.millis();
        this.job = time.job("The subscriptions of " + feed.view().spec().name(), Job.Kind.CALL, this::run);
        this.watched = feed.view();
        this.unwatch = watched.listen(job::wake);
    }

    Backlog backlog() {
        return backlog;
    }

    void wake() {
        job.wake();
    }

    /** Another was made at the same time, and serves in its place. */
    void discard() {
        isSpare = true;
        job.wake();
    }

    boolean hasSubscribers() {
        return !all.isEmpty();
    }

    /** False once it has ended, or is about to since its view has gone. */
    boolean isSound() {
        return failure == null && !watched.isClosed() && feed.isUnderItsName();
    }

    void count(Subscription subscriber) {
        all.add(subscriber);
        job.wake();
    }

    /** Takes a subscriber that has read all that it can find by itself. */
    void enlist(Subscription subscriber) {
        joining.add(subscriber);
        job.wake();
    }

    void dismiss(Subscription subscriber) {
        all.remove(subscriber);
        leaving.add(subscriber);
        job.wake();
    }

    private long run() {
        SqlException ended = failure;
        if (ended != null) {
            Stream.generate(joining::poll).takeWhile(Objects::nonNull).forEach(late -> late.abandon(ended));
            return Time.NEVER;
        }
        try {
            if (isSpare) {
                return close(null);
            }
            for (Subscription gone = leaving.poll(); gone != null; gone = leaving.poll()) {
                routes.remove(gone);
            }
            Optional<Feed.Step> step = feed.begin();
            step.ifPresent(this::spread);
            admit();
            return isWanted() || !keeper.retire(this) ? step.isPresent() ? 0 : LOOK_MILLIS : close(null);
        } catch (RuntimeException e) {
            return close(Subscription.explain(e));
        }
    }

    private void spread(Feed.Step step) {
        Map<Subscription, Subscription.Share> shares = new LinkedHashMap<>();
        List<Batch> kept = new ArrayList<>();
        long bytes = 0;
        for (Batch piece = feed.piece(); piece != null; piece = feed.piece()) {
            if (!piece.isEmpty()) {
                bytes += piece.bytes();
                if (bytes <= maxStepBytes) {
                    kept.add(piece);
                }
                routes.route(
                        piece,
                        (member, rows) -> shares.computeIfAbsent(member, Subscription::share)
                                .add(rows));
            }
        }
        boolean changed = bytes > 0 || !kept.isEmpty() || step.errorCount() != errorCount;
        if (step.errorCount() != errorCount) {
            routes.members().forEach(member -> shares.computeIfAbsent(member, Subscription::share));
            errorCount = step.errorCount();
        }
        shares.forEach((member, share) -> {
            if (!share.publish(step)) {
                routes.remove(member);
                member.goOnAlone(feed.fork(member.interest().excerpt().condition()));
            }
        });
        feed.finish();
        backlog.add(step, changed, bytes <= maxStepBytes ? kept : null, time.millis());
        if (feed.view() != watched) {
            unwatch.run();
            watched.setSubscribed(false);
            watched = feed.view();
            unwatch = watched.listen(job::wake);
        }
    }

    /** Those that are ahead wait for a later step. */
    private void admit() {
        for (int left = joining.size(); left > 0; left--) {
            Subscription joiner = joining.remove();
            Optional<List<Backlog.Entry>> missed = backlog.since(joiner.epoch(), MAX_REPLAYED + 1);
            if (joiner.epoch() > feed.epoch() && joiner.mayWait()) {
                joining.add(joiner);
            } else if (missed.isPresent() && missed.get().size() <= MAX_REPLAYED && joiner.join(missed.get())) {
                routes.add(joiner);
            } else {
                joiner.goOnAlone(null);
            }
        }
    }

    /** Every instance keeps a backlog while any has subscribers, and for as long as those may come back. */
    private boolean isWanted() {
        long now = time.millis();
        subscribedAtMillis = hasSubscribers() ? now : subscribedAtMillis;
        boolean isSubscribed = now - subscribedAtMillis <= Backlog.KEPT_MILLIS;
        if (!isSpare) {
            watched.setSubscribed(isSubscribed);
        }
        wantedAtMillis = watched.isSubscribedElsewhere() ? now : wantedAtMillis;
        backlog.forget(now - Backlog.KEPT_MILLIS);
        return isSubscribed || now - wantedAtMillis <= Backlog.KEPT_MILLIS;
    }

    private long close(@Nullable SqlException cause) {
        failure = cause == null
                ? SqlState.CANNOT_CONNECT_NOW.error("the view is no longer followed; subscribe again")
                : cause;
        keeper.retire(this);
        unwatch.run();
        feed.close();
        backlog.forget(Long.MAX_VALUE);
        routes.members().forEach(member -> member.abandon(requireNonNull(failure)));
        return 0;
    }
}
