package io.riffle.engine.peer;

import io.riffle.core.error.SqlException;
import io.riffle.state.ChunkCache;
import io.riffle.topology.read.ReportCodec;
import io.riffle.topology.streams.ViewRunner;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one peer's reports flowing into this instance's views, on a thread of its own. */
final class Follower implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Follower.class);
    private static final Duration TIMEOUT = Duration.ofSeconds(5);
    private static final long RETRY_MILLIS = 200;

    /** Lets the commits of several buckets share a request. */
    private static final long PAUSE_MILLIS = 5;

    private final String self;
    private final String peer;
    private final PeerClient client;
    private final Map<String, ViewRunner> views;
    private final ChunkCache cache;
    private final Map<String, Long> stamps = new ConcurrentHashMap<>();
    private final Map<String, ReportCodec> codecs = new HashMap<>();
    private final Thread thread;
    private volatile long seenAtNanos = System.nanoTime();
    private @Nullable String problem;

    Follower(String self, String peer, PeerClient client, Map<String, ViewRunner> views, ChunkCache cache) {
        this.self = self;
        this.peer = peer;
        this.client = client;
        this.views = views;
        this.cache = cache;
        this.thread = new Thread(this::follow, "riffle-peer-" + peer);
        thread.setDaemon(true);
    }

    void start() {
        thread.start();
    }

    /** There is a sign of the peer: it has answered, or Kafka counts it as a member. */
    void seen() {
        seenAtNanos = System.nanoTime();
    }

    Duration unseenFor() {
        return Duration.ofNanos(System.nanoTime() - seenAtNanos);
    }

    private void follow() {
        try {
            while (true) {
                Thread.sleep(poll() ? PAUSE_MILLIS : RETRY_MILLIS);
            }
        } catch (InterruptedException e) {
            LOG.debug("Stopped following {}", peer);
        }
    }

    private boolean poll() {
        stamps.keySet().retainAll(views.keySet());
        codecs.keySet().retainAll(views.keySet());
        views.keySet().forEach(id -> stamps.putIfAbsent(id, 0L));
        try {
            Sync.Answer answer =
                    client.post(peer, "/sync", new Sync(self, Map.copyOf(stamps)), Sync.Answer.class, TIMEOUT);
            if (!answer.known()) {
                loseAll();
                return false;
            }
            answer.reports().forEach(this::hear);
            seen();
            if (problem != null) {
                LOG.info("The instance at {} answers again", peer);
                problem = null;
            }
            return true;
        } catch (IOException | RuntimeException e) {
            if (problem == null && !thread.isInterrupted()) {
                problem = String.valueOf(e.getMessage());
                LOG.warn("The instance at {} does not answer: {}", peer, problem);
            }
            loseAll();
            return false;
        }
    }

    private void hear(String id, Sync.Stamped stamped) {
        ViewRunner view = views.get(id);
        if (view != null) {
            ReportCodec codec = codecs.computeIfAbsent(
                    id, unused -> new ReportCodec(view.state().view(), bucket -> key -> fetch(id, bucket, key), cache));
            stamps.put(id, stamped.stamp());
            view.state().hear(peer, codec.read(stamped.report().array()));
        }
    }

    private void loseAll() {
        stamps.clear();
        views.values().forEach(view -> view.state().lose(peer));
    }

    /** An entry that cannot be had is gone to its reader, who waits for the next report. So one is asked for. */
    private byte @Nullable [] fetch(String id, int bucket, byte[] key) {
        try {
            String path = "/views/" + id + "/buckets/" + bucket + "/entries/"
                    + HexFormat.of().formatHex(key);
            byte[] value = client.get(peer, path, TIMEOUT);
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
        thread.interrupt();
    }
}
