package io.riffle.engine.peer;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.time.Job;
import io.riffle.core.time.Time;
import io.riffle.state.ChunkCache;
import io.riffle.topology.read.Cut;
import io.riffle.topology.read.Cuts;
import io.riffle.topology.read.ReportCodec;
import io.riffle.topology.read.ViewState;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one peer's reports flowing into this instance's views and pools. */
final class Follower implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Follower.class);
    private static final long RETRY_MILLIS = 200;

    /** Lets the commits of several tasks share a request. */
    private static final long PAUSE_MILLIS = 5;

    private final String peer;
    private final Peers peers;
    private final Time time;
    private final ChunkCache cache;
    private final Map<String, Long> stamps = new ConcurrentHashMap<>();
    private final Map<String, ReportCodec> codecs = new HashMap<>();
    private final Job job;
    private volatile long seenAtMillis;
    private @Nullable String problem;

    Follower(String peer, Peers peers, Time time, ChunkCache cache) {
        this.peer = peer;
        this.peers = peers;
        this.time = time;
        this.cache = cache;
        this.job = time.job("Following " + peer, Job.Kind.CALL, this::poll);
    }

    void start() {
        job.wake();
    }

    /** There is a sign of the peer: it has answered, or Kafka counts it as a member. */
    void seen() {
        seenAtMillis = time.millis();
    }

    long unseenMillis() {
        return time.millis() - seenAtMillis;
    }

    private long poll() {
        Map<String, ViewState> views = peers.views();
        stamps.keySet().retainAll(views.keySet());
        codecs.keySet().retainAll(views.keySet());
        Map<String, Long> heard = new TreeMap<>();
        views.keySet().forEach(id -> heard.put(id, stamps.getOrDefault(id, 0L)));
        peers.cuts().forEach((id, cuts) -> heard.put(id, cuts.latest().sequence()));
        long askedAtMillis = time.millis();
        try {
            Sync.Answer answer = peers.link().sync(peer, new Sync(requireNonNull(peers.self()), heard));
            if (!answer.known()) {
                return loseAll();
            }
            answer.reports().forEach(this::hear);
            seen();
            if (problem != null) {
                LOG.info("The instance at {} answers again", peer);
                problem = null;
            }
            return Math.max(
                    PAUSE_MILLIS, answer.reports().isEmpty() ? askedAtMillis + RETRY_MILLIS - time.millis() : 0);
        } catch (IOException | SqlException e) {
            if (problem == null && !Thread.currentThread().isInterrupted()) {
                problem = String.valueOf(e.getMessage());
                LOG.warn("The instance at {} does not answer: {}", peer, problem);
            }
            return loseAll();
        }
    }

    private void hear(String id, Sync.Stamped stamped) {
        ViewState view = peers.views().get(id);
        Cuts cuts = peers.cuts().get(id);
        if (view != null) {
            ReportCodec codec = codecs.computeIfAbsent(
                    id, unused -> new ReportCodec(view.view(), bucket -> key -> fetch(id, bucket, key), cache));
            stamps.put(id, stamped.stamp());
            view.hear(peer, codec.read(stamped.report().array()));
        } else if (cuts != null) {
            cuts.hear(Cut.read(stamped.report().array()));
        }
    }

    private long loseAll() {
        stamps.clear();
        peers.views().values().forEach(view -> view.lose(peer));
        return RETRY_MILLIS;
    }

    /** An entry that cannot be had is gone to its reader, who waits for the next report. So one is asked for. */
    private byte @Nullable [] fetch(String id, int bucket, byte[] key) {
        try {
            byte[] value = peers.link().entry(peer, id, bucket, key);
            if (value.length > 0) {
                return value;
            }
        } catch (IOException | SqlException e) {
            LOG.debug("Cannot read from {}", peer, e);
        }
        stamps.remove(id);
        return null;
    }

    @Override
    public void close() {
        job.close();
    }
}
