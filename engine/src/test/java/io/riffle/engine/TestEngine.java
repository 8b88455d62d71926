package io.riffle.engine;

import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.Excerpt;
import io.riffle.core.plan.Node;
import io.riffle.engine.live.Event;
import io.riffle.engine.live.Subscription;
import io.riffle.engine.memory.MemoryEngine;
import io.riffle.kafka.memory.Hazards;
import io.riffle.kafka.memory.MemoryBroker;
import io.riffle.serdes.registry.Registry;
import io.riffle.sql.schema.Caller;
import io.riffle.sql.schema.Relation;
import io.riffle.state.Sizes;
import io.riffle.topology.epoch.Pace;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.ViewState;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Random;
import java.util.stream.Stream;
import org.rocksdb.Options;

/** The engine in memory. A seed decides in which order things happen, how much a fetch brings, and where tasks restart. */
public final class TestEngine extends MemoryEngine {
    public static final Sizes TINY = new Sizes(2, 1 << 10, 4);

    /** A call does one slice, and a bucket soon waits for credit. */
    public static final Pace SLICED = new Pace(100, 0, 1000, 5000, 500_000, 1 << 14, 1 << 15, 1);

    private static final int RESTART_ODDS = 200;
    private static final long QUIET_MILLIS = 1500;

    private long produced;

    public TestEngine(Sizes sizes, long seed, Optional<Node.TopK.Form> topKForm) {
        this(sizes, seed, topKForm, Registry.NONE);
    }

    public TestEngine(Sizes sizes, long seed, Optional<Node.TopK.Form> topKForm, Registry registry) {
        this(
                new MemoryBroker(),
                new Options(sizes, SLICED, seed, topKForm, registry, random -> hazards(random, sizes)));
    }

    public TestEngine(MemoryBroker broker, Options options) {
        super(broker, options);
    }

    /** An engine on what a broker holds already. */
    public static TestEngine on(MemoryBroker broker, Pace pace) {
        return new TestEngine(
                broker, new Options(TINY, pace, 0, Optional.empty(), Registry.NONE, random -> hazards(random, TINY)));
    }

    /** An engine to which nothing happens, so that its commits can be counted. Each is of one slice. */
    public static TestEngine steady(Sizes sizes) {
        return new TestEngine(
                new MemoryBroker(),
                new Options(sizes, SLICED, 0, Optional.empty(), Registry.NONE, random -> Hazards.NONE));
    }

    private static Hazards hazards(Random random, Sizes sizes) {
        return new Hazards() {
            @Override
            public int fetchSize() {
                return 1 + random.nextInt(2 * sizes.sliceRows());
            }

            @Override
            public int crews() {
                return 1 + random.nextInt(2);
            }

            @Override
            public boolean restartsTask() {
                return random.nextInt(RESTART_ODDS) == 0;
            }
        };
    }

    public void produce(String topic, int partition, byte[] key, byte[] value) {
        produce(topic, partition, produced++, key, value);
    }

    public Optional<Relation> find(String name) {
        return engine().schema().find(name);
    }

    public ViewState state(String view) {
        return engine().view(view).state();
    }

    public Lease lease(String view) {
        return state(view).lease(engine().deadline());
    }

    /** All rows of a view, from its content on. */
    public Subscription subscribe(String view) {
        return engine().subscribe(view, Caller.OWNER, HostFunctions.NONE, Excerpt::of, OptionalLong.empty());
    }

    /** Lets some time pass, and takes the events that come meanwhile. */
    public List<Event> drain(Subscription subscription) {
        List<Event> events = new ArrayList<>();
        long end = timeline().millis() + 2 * QUIET_MILLIS;
        do {
            Stream.generate(subscription::poll).takeWhile(Objects::nonNull).forEach(events::add);
        } while (timeline().step(end));
        return events;
    }

    /** Lets one thing happen, and returns false if nothing was about to. */
    public boolean step() {
        return timeline().step(timeline().millis() + QUIET_MILLIS);
    }

    /** All tasks start again from what they have committed, as after a rebalance. */
    public void restartTasks() {
        broker().leave(group -> true, "memory");
    }

    /** Lets all happen that is about to, and returns how often the buckets of a view have committed meanwhile. */
    public int commitsOf(String view) {
        List<Long> times = new ArrayList<>(List.of(timeline().millis()));
        Runnable stopListening = state(view).listen(() -> times.add(timeline().millis()));
        while (timeline().step(times.get(times.size() - 1) + QUIET_MILLIS)) {
            // Until it rests.
        }
        stopListening.run();
        return times.size() - 1;
    }
}
