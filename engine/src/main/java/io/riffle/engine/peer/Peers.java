package io.riffle.engine.peer;

import static java.util.Objects.requireNonNull;

import io.riffle.core.time.Deadline;
import io.riffle.core.time.Time;
import io.riffle.state.ChunkCache;
import io.riffle.topology.read.Cut;
import io.riffle.topology.read.Cuts;
import io.riffle.topology.read.ReportCodec;
import io.riffle.topology.read.ViewState;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The other instances. Their addresses come from Streams' rebalances. Each instance polls each other one for its reports,
 * so every instance knows all buckets of all views, and reads the chunks of those that it does not run from their owners.
 */
public final class Peers implements AutoCloseable {
    private static final long FORGET_AFTER_MILLIS = 10_000;

    private final PeerLink link;
    private final Time time;
    private final ChunkCache cache;
    private final Supplier<Set<String>> members;
    private final Map<String, ViewState> views = new ConcurrentHashMap<>();
    private final Map<String, Cuts> cuts = new ConcurrentHashMap<>();
    private final Map<String, Follower> followers = new ConcurrentHashMap<>();
    private final Object signal = new Object();
    private long changes;
    private boolean closed;

    /** Takes what gives the addresses of the instances that run any pool. */
    public Peers(PeerLink link, Time time, ChunkCache cache, Supplier<Set<String>> members) {
        this.link = link;
        this.time = time;
        this.cache = cache;
        this.members = members;
    }

    public PeerLink link() {
        return link;
    }

    public @Nullable String self() {
        return link.self();
    }

    /** The addresses of the others. */
    public Set<String> addresses() {
        return new TreeSet<>(followers.keySet());
    }

    Map<String, ViewState> views() {
        return views;
    }

    Map<String, Cuts> cuts() {
        return cuts;
    }

    public synchronized void add(ViewState view) {
        view.meet(addresses());
        view.listen(this::signal);
        views.put(view.spec().id(), view);
    }

    public void remove(String view) {
        views.remove(view);
    }

    /** What this instance hears of the clock of the pool with an id. */
    public Cuts cutsOf(String pool) {
        return cuts.computeIfAbsent(pool, unused -> {
            Cuts made = new Cuts();
            made.listen(this::signal);
            return made;
        });
    }

    /** Follows the clocks of the pools with these ids, and no others. */
    public void keepCuts(Set<String> pools) {
        cuts.keySet().retainAll(pools);
        pools.forEach(this::cutsOf);
    }

    private void signal() {
        synchronized (signal) {
            changes++;
            signal.notifyAll();
        }
    }

    /** Follows the instances that have joined, and forgets those that have left. Returns whether there were any. */
    public synchronized boolean refresh() {
        if (self() == null || closed) {
            return false;
        }
        Set<String> before = addresses();
        members.get().stream()
                .filter(peer -> !peer.equals(self()))
                .forEach(peer -> followers
                        .computeIfAbsent(peer, unused -> new Follower(peer, this, time, cache))
                        .seen());
        for (String peer : before) {
            if (requireNonNull(followers.get(peer)).unseenMillis() > FORGET_AFTER_MILLIS) {
                requireNonNull(followers.remove(peer)).close();
            }
        }
        Set<String> now = addresses();
        if (!now.equals(before)) {
            views.values().forEach(view -> view.meet(now));
            now.stream()
                    .filter(peer -> !before.contains(peer))
                    .forEach(peer -> requireNonNull(followers.get(peer)).start());
        }
        return !now.equals(before);
    }

    /** Answers as soon as a report differs from what the caller has heard, or else after some time. */
    public Sync.Answer answer(Sync sync, Duration patience) {
        if (!knows(sync.from())) {
            return new Sync.Answer(false, Map.of());
        }
        Deadline deadline = time.after(patience);
        while (true) {
            long seen;
            synchronized (signal) {
                seen = changes;
            }
            Map<String, Sync.Stamped> reports = newReports(sync);
            if (!reports.isEmpty() || deadline.hasPassed()) {
                return new Sync.Answer(true, reports);
            }
            synchronized (signal) {
                while (changes == seen && deadline.pause(signal)) {
                    // Each change ends the pause.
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
        Map<String, Sync.Stamped> reports = new TreeMap<>();
        sync.stamps().forEach((id, heard) -> {
            ViewState view = views.get(id);
            Cut cut = Optional.ofNullable(cuts.get(id)).map(Cuts::latest).orElse(Cut.NONE);
            long stamp = view == null ? heard : view.reportStamp();
            if (view != null && stamp != heard) {
                reports.put(id, new Sync.Stamped(stamp, ByteBuffer.wrap(ReportCodec.write(view.report()))));
            } else if (view == null && cut.sequence() > heard) {
                reports.put(id, new Sync.Stamped(cut.sequence(), ByteBuffer.wrap(cut.toBytes())));
            }
        });
        return reports;
    }

    /** A committed entry of a bucket that can be read here, or no bytes. */
    public byte[] entry(String id, int bucket, byte[] key) {
        return Optional.ofNullable(views.get(id))
                .flatMap(view -> view.entriesOf(bucket))
                .map(entries -> entries.get(key))
                .orElse(new byte[0]);
    }

    @Override
    public synchronized void close() {
        closed = true;
        followers.values().forEach(Follower::close);
    }
}
