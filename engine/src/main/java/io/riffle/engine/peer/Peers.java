package io.riffle.engine.peer;

import static java.util.Objects.requireNonNull;

import io.riffle.state.ChunkCache;
import io.riffle.topology.read.ReportCodec;
import io.riffle.topology.streams.ViewRunner;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The other instances. Their addresses come from Streams' rebalances. Each instance polls each other one for its reports,
 * so every instance knows all buckets of all views, and reads the chunks of those that it does not run from their owners.
 */
public final class Peers implements AutoCloseable {
    private static final Duration POLL = Duration.ofSeconds(1);
    private static final Duration FORGET_AFTER = Duration.ofSeconds(10);

    private final @Nullable String self;
    private final PeerClient client;
    private final ChunkCache cache;
    private final Map<String, ViewRunner> views = new ConcurrentHashMap<>();
    private final Map<String, Follower> followers = new ConcurrentHashMap<>();
    private final Object signal = new Object();
    private long changes;
    private boolean closed;

    public Peers(PeerClient.Settings settings, ChunkCache cache) {
        this.self = settings.address();
        this.client = new PeerClient(settings);
        this.cache = cache;
    }

    public PeerClient client() {
        return client;
    }

    public @Nullable String self() {
        return self;
    }

    /** The addresses of the others. */
    public Set<String> addresses() {
        return Set.copyOf(followers.keySet());
    }

    public synchronized void add(String id, ViewRunner view) {
        view.state().meet(addresses());
        view.state().onChange(() -> {
            synchronized (signal) {
                changes++;
                signal.notifyAll();
            }
        });
        views.put(id, view);
    }

    public void remove(String id) {
        views.remove(id);
    }

    /** Follows the instances that have joined, and forgets those that have left. */
    public synchronized void refresh() {
        if (self == null || closed) {
            return;
        }
        Set<String> before = addresses();
        Set<String> members = new HashSet<>();
        views.values().forEach(view -> members.addAll(view.members()));
        members.remove(self);
        for (String peer : members) {
            followers
                    .computeIfAbsent(peer, unused -> new Follower(self, peer, client, views, cache))
                    .seen();
        }
        for (String peer : before) {
            if (requireNonNull(followers.get(peer)).unseenFor().compareTo(FORGET_AFTER) > 0) {
                requireNonNull(followers.remove(peer)).close();
            }
        }
        Set<String> now = addresses();
        if (!now.equals(before)) {
            views.values().forEach(view -> view.state().meet(now));
            now.stream()
                    .filter(peer -> !before.contains(peer))
                    .forEach(peer -> requireNonNull(followers.get(peer)).start());
        }
    }

    /** Answers as soon as a report differs from what the caller has heard, or else after a second. */
    public Sync.Answer answer(Sync sync) throws InterruptedException {
        if (!knows(sync.from())) {
            return new Sync.Answer(false, Map.of());
        }
        long deadline = System.nanoTime() + POLL.toNanos();
        while (true) {
            long seen;
            synchronized (signal) {
                seen = changes;
            }
            Map<String, Sync.Stamped> reports = newReports(sync);
            if (!reports.isEmpty() || System.nanoTime() - deadline >= 0) {
                return new Sync.Answer(true, reports);
            }
            synchronized (signal) {
                while (changes == seen && System.nanoTime() - deadline < 0) {
                    TimeUnit.NANOSECONDS.timedWait(signal, deadline - System.nanoTime());
                }
            }
        }
    }

    private synchronized boolean knows(String peer) {
        if (!followers.containsKey(peer)) {
            refresh();
        }
        return followers.containsKey(peer);
    }

    private Map<String, Sync.Stamped> newReports(Sync sync) {
        Map<String, Sync.Stamped> reports = new HashMap<>();
        sync.stamps().forEach((id, heard) -> {
            ViewRunner view = views.get(id);
            long stamp = view == null ? heard : view.state().reportStamp();
            if (view != null && stamp != heard) {
                reports.put(
                        id,
                        new Sync.Stamped(
                                stamp,
                                ByteBuffer.wrap(ReportCodec.write(view.state().report()))));
            }
        });
        return reports;
    }

    /** A committed entry of a bucket that runs here, or no bytes. */
    public byte[] entry(String id, int bucket, byte[] key) {
        return Optional.ofNullable(views.get(id))
                .map(view -> view.state().localBuckets().get(bucket))
                .map(state -> state.entries().get(key))
                .orElse(new byte[0]);
    }

    @Override
    public synchronized void close() {
        closed = true;
        followers.values().forEach(Follower::close);
    }
}
