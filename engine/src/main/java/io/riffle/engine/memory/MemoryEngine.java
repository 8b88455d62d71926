package io.riffle.engine.memory;

import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.Node;
import io.riffle.core.time.Timeline;
import io.riffle.engine.Application;
import io.riffle.engine.Engine;
import io.riffle.engine.InputErrors;
import io.riffle.engine.Result;
import io.riffle.engine.peer.PeerLink;
import io.riffle.engine.sink.SinkSpec;
import io.riffle.engine.sink.SinkTargets;
import io.riffle.kafka.Outgoing;
import io.riffle.kafka.Partition;
import io.riffle.kafka.memory.Hazards;
import io.riffle.kafka.memory.MemoryBroker;
import io.riffle.kafka.memory.MemoryCluster;
import io.riffle.serdes.registry.Registry;
import io.riffle.state.ChunkCache;
import io.riffle.state.Sizes;
import io.riffle.topology.epoch.Pace;
import io.riffle.topology.memory.MemoryHost;
import io.riffle.topology.pool.Resources;
import io.riffle.topology.read.Changes;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Random;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The server's engine with no broker, on the calling thread. It works only within calls, on a time of its own, so none of
 * them really waits. Not for use by several threads.
 */
public class MemoryEngine {
    private static final int POOL_TASKS = 4;
    private static final int TABLE_PARTITIONS = 4;
    private static final Duration PATIENCE = Duration.ofHours(1);

    /** Longer than a tick that is due can be held back. */
    private static final long SETTLE_MILLIS = 500;

    /** @param hazards given the source of chance */
    public record Options(
            Sizes sizes,
            Pace pace,
            long seed,
            Optional<Node.TopK.Form> topKForm,
            Registry registry,
            Function<Random, Hazards> hazards) {}

    private final Timeline timeline;
    private final Timeline.Process process;
    private final MemoryBroker broker;
    private final MemoryHost host;
    private final Engine engine;

    public MemoryEngine(MemoryBroker broker, Options options) {
        this(broker, options, HostFunctions.NONE);
    }

    public MemoryEngine(MemoryBroker broker, Options options, HostFunctions functions) {
        this.broker = broker;
        timeline = new Timeline(options.seed());
        process = timeline.new Process(System::currentTimeMillis);
        MemoryCluster cluster =
                new MemoryCluster(broker, process, options.hazards().apply(timeline.random()));
        host = new MemoryHost(cluster, "memory");
        ChunkCache cache = new ChunkCache(64L * options.sizes().chunkBytes());
        Engine.Settings settings = new Engine.Settings(
                new Application("memory", ""),
                "_riffle",
                true,
                TABLE_PARTITIONS,
                1,
                PATIENCE,
                PATIENCE,
                options.topKForm(),
                POOL_TASKS,
                Path.of(System.getProperty("java.io.tmpdir"), "riffle-" + UUID.randomUUID()));
        engine = new Engine(
                        new Resources(
                                cluster,
                                options.registry(),
                                cache,
                                options.sizes(),
                                options.pace(),
                                64L << 20,
                                functions),
                        host,
                        PeerLink.NONE,
                        settings,
                        new Discarding())
                .join();
        timeline.runFor(SETTLE_MILLIS);
    }

    public Engine engine() {
        return engine;
    }

    public MemoryBroker broker() {
        return broker;
    }

    public Timeline timeline() {
        return timeline;
    }

    /** Sets what {@code now()} is. It then stands still, and may be set back, as another machine's clock may be. */
    public void setClock(Instant now) {
        process.setWallClock(now::toEpochMilli);
        host.wake();
    }

    public Instant clock() {
        return Instant.ofEpochMilli(process.wallMillis());
    }

    public void createTopic(String topic, int partitions) {
        broker.createTopic(topic, partitions, Map.of());
    }

    public void produce(
            String topic, int partition, long timestampMillis, byte @Nullable [] key, byte @Nullable [] value) {
        broker.append(new Outgoing(new Partition(topic, partition), key, value), timestampMillis);
    }

    /** Runs statements and returns the result of the last. Rows that have come due by the clock have done so before. */
    public Result execute(String sql) {
        return execute(sql, List.of());
    }

    /** The same, with parameters as {@link Engine#execute} takes them. */
    public Result execute(String sql, List<? extends @Nullable Object> parameters) {
        settle();
        List<Result> results = engine.execute(sql, parameters);
        return results.isEmpty()
                ? new Result("", List.of(), List.of(), 0, InputErrors.NONE)
                : results.get(results.size() - 1);
    }

    /** Runs until nothing has been written for a while. */
    private void settle() {
        long[] writtenAtMillis = {timeline.millis()};
        Runnable stopListening = broker.listen(partition -> writtenAtMillis[0] = timeline.millis());
        host.wake();
        while (timeline.step(writtenAtMillis[0] + SETTLE_MILLIS)) {
            // Each step may make others due.
        }
        stopListening.run();
    }

    /** Tables that take all changes and keep none. */
    private static final class Discarding implements SinkTargets, SinkTargets.Target {
        @Override
        public void check(SinkSpec spec) {
            // Any table can be discarded.
        }

        @Override
        public void create(SinkSpec spec) {
            // There is nothing to make.
        }

        @Override
        public Target open(SinkSpec spec) {
            return this;
        }

        @Override
        public OptionalLong committedEpoch() {
            return OptionalLong.empty();
        }

        @Override
        public boolean commit(Changes changes, Runnable keep) {
            return true;
        }

        @Override
        public void compact() {
            // There are no files.
        }

        @Override
        public Optional<SinkTargets.Files> files() {
            return Optional.empty();
        }

        @Override
        public void close() {
            // Nothing is open.
        }
    }
}
