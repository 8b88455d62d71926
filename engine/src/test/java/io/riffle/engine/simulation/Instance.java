package io.riffle.engine.simulation;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.time.Job;
import io.riffle.core.time.Timeline;
import io.riffle.engine.Application;
import io.riffle.engine.Engine;
import io.riffle.engine.peer.PeerLink;
import io.riffle.engine.peer.Sync;
import io.riffle.engine.sink.SinkStatus;
import io.riffle.engine.sink.SinkTargets;
import io.riffle.kafka.memory.Hazards;
import io.riffle.kafka.memory.MemoryCluster;
import io.riffle.serdes.registry.Registry;
import io.riffle.state.ChunkCache;
import io.riffle.topology.memory.MemoryHost;
import io.riffle.topology.pool.Resources;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;

/** One machine: a process with the real engine, which can die and be started again, and all that goes wrong for it. */
final class Instance implements Hazards, PeerLink {
    private static final long SESSION_MILLIS = 6000;

    private final World world;
    private final Random random;
    private final String address;
    private Timeline.Process process;
    private Engine engine;

    Instance(World world, String address) {
        this.world = world;
        this.random = world.random;
        this.address = address;
    }

    Engine engine() {
        return engine;
    }

    Timeline.Process process() {
        return process;
    }

    boolean isDead() {
        return process == null || process.isDead();
    }

    /** Whether it can be asked for anything now. */
    boolean answers() {
        return !isDead() && engine != null && !process.isPaused();
    }

    void start() {
        engine = null;
        process = world.timeline.new Process(world::wallMillis);
        MemoryCluster cluster = new MemoryCluster(world.broker, process, this);
        Engine.Settings settings = new Engine.Settings(
                new Application("simulation", ""),
                World.PREFIX,
                true,
                2,
                1,
                Duration.ofSeconds(8),
                Duration.ofSeconds(60),
                Optional.empty(),
                3,
                Path.of(System.getProperty("java.io.tmpdir"), "riffle-simulation-" + UUID.randomUUID()));
        Resources resources = new Resources(
                cluster, Registry.NONE, new ChunkCache(world.cacheBytes), world.sizes, world.pace, world.fetchBytes);
        long startedAt = process.millis();
        MemoryHost host = new MemoryHost(cluster, address);
        Job sessionTimeout = process.job("session timeout", Job.Kind.QUICK, () -> {
            world.broker.leave(group -> !host.runs(group) && process.millis() >= startedAt + SESSION_MILLIS, address);
            return SESSION_MILLIS;
        });
        try {
            engine = new Engine(resources, host, this, settings, SinkTargets.NONE).join();
            sessionTimeout.wake();
        } catch (SqlException e) {
            World.expect(e);
            process.kill();
        }
    }

    void crash() {
        world.count("crash");
        process.kill();
    }

    /** Its session ends in every group. If it lives, it goes on as a zombie until it finds out. */
    void expel() {
        world.count("expelled");
        world.broker.leave(group -> true, address);
    }

    void skew() {
        world.count("skewed clock");
        long skew = random.nextInt(20_000) - 10_000;
        process.setWallClock(() -> world.wallMillis() + skew);
    }

    private boolean strikes(String fault, int odds) {
        boolean strikes = world.isStormy() && random.nextInt(odds * world.calm) == 0;
        if (strikes) {
            world.count(fault);
        }
        return strikes;
    }

    @Override
    public void beforeRequest() {
        if (strikes("lost request", 150)) {
            throw SqlState.CONNECTION_FAILURE.error("the request was lost");
        }
        if (strikes("crash within a step", 1500)) {
            process.kill();
        } else if (world.mayStall() && strikes("stall within a step", 200)) {
            process.stall(() -> world.meanwhile(this));
        }
    }

    @Override
    public void afterChange() {
        if (strikes("lost reply", 300)) {
            throw SqlState.CONNECTION_FAILURE.error("the reply was lost");
        }
    }

    @Override
    public long delayMillis() {
        return random.nextInt(6) != 0
                ? 0
                : world.isStormy() && random.nextInt(40) == 0 ? random.nextInt(1500) : random.nextInt(15);
    }

    @Override
    public boolean hasStandbys() {
        return random.nextBoolean();
    }

    @Override
    public int fetchSize() {
        return 1 + random.nextInt(12);
    }

    @Override
    public int crews() {
        return 1 + random.nextInt(3);
    }

    @Override
    public boolean putsOffCommit() {
        return random.nextBoolean();
    }

    @Override
    public boolean restartsTask() {
        return strikes("restarted task", 400);
    }

    @Override
    public String self() {
        return address;
    }

    private Engine reach(String peer) throws IOException {
        Instance other = world.instance(peer);
        if (isDead() || !other.answers() || strikes("lost call", 200)) {
            throw new ConnectException("cannot connect to " + peer);
        }
        return other.engine;
    }

    @Override
    public Sync.Answer sync(String peer, Sync sync) throws IOException {
        return reach(peer).peers().answer(sync, Duration.ZERO);
    }

    @Override
    public byte[] entry(String peer, String view, int bucket, byte[] key) throws IOException {
        return reach(peer).peers().entry(view, bucket, key);
    }

    @Override
    public byte[] change(String peer, byte[] statement, Duration timeout) throws IOException {
        return reach(peer).changeHere(statement);
    }

    @Override
    public byte[] cursor(String peer, String name) {
        throw new UnsupportedOperationException("cursors are those of REST, which does not run here");
    }

    @Override
    public void commit(String peer, byte[] diffs, Duration timeout) throws IOException {
        reach(peer).commitHere(diffs);
    }

    @Override
    public long load(String peer, String table, InputStream lines) throws IOException {
        return reach(peer).loadHere(table, lines);
    }

    @Override
    public SinkStatus sink(String peer, String id, String action, Duration timeout) throws IOException {
        return reach(peer).sinks().here(id).status();
    }
}
