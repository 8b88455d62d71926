package io.riffle.engine.simulation;

import io.riffle.core.batch.Hashing;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.time.Timeline;
import io.riffle.engine.TestEngine;
import io.riffle.kafka.memory.MemoryBroker;
import io.riffle.state.Sizes;
import io.riffle.topology.epoch.Pace;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** All that one seed decides: the machines, their sizes, and the faults that strike them. */
final class World {
    static final String PREFIX = "_riffle";

    private static final long START_MILLIS = 1_700_000_000_000L;

    final Timeline timeline;
    final Random random;
    final MemoryBroker broker = new MemoryBroker();
    final Sizes sizes;
    final Pace pace;
    final long fetchBytes;
    /** All or nothing, since the cache chooses what to evict by a chance of its own. */
    final long cacheBytes;

    /** Divides how often small faults strike. */
    final int calm;

    final List<Instance> instances;
    final Feeds feeds;
    final Books books;
    final Oracle oracle = new Oracle(this);

    /** How often each kind of fault has struck. */
    final SortedMap<String, Long> faults = new TreeMap<>();

    private Consumer<Instance> statement = instance -> {};
    private boolean stormy;
    private boolean stalled;

    World(long seed) {
        timeline = new Timeline(Hashing.combine(0, seed));
        random = timeline.random();
        sizes = random.nextBoolean() ? TestEngine.TINY : new Sizes(16, 1 << 12, 64);
        pace = new Pace(
                100,
                random.nextInt(2),
                1000,
                20 + random.nextInt(200),
                5 + random.nextInt(60),
                200 << random.nextInt(8),
                100 << random.nextInt(8),
                random.nextBoolean() ? 1 : 16);
        fetchBytes = 1000 << random.nextInt(8);
        cacheBytes = random.nextInt(3) == 0 ? 0 : Integer.MAX_VALUE;
        calm = 1 << random.nextInt(4);
        instances = IntStream.range(0, 1 + random.nextInt(3))
                .mapToObj(index -> new Instance(this, "host-" + index))
                .toList();
        feeds = new Feeds(broker, random);
        books = new Books(broker, random);
    }

    long wallMillis() {
        return START_MILLIS + timeline.millis();
    }

    boolean isStormy() {
        return stormy;
    }

    /** Takes what runs a statement on an instance while another stands still. */
    void beginStorm(Consumer<Instance> changeSomething) {
        statement = changeSomething;
        stormy = true;
    }

    void endStorm() {
        stormy = false;
    }

    void count(String fault) {
        faults.merge(fault, 1L, Long::sum);
    }

    Instance instance(String address) {
        return instances.stream()
                .filter(instance -> instance.self().equals(address))
                .findFirst()
                .orElseThrow();
    }

    Optional<Instance> anyThatAnswers() {
        List<Instance> all = instances.stream().filter(Instance::answers).toList();
        return all.isEmpty() ? Optional.empty() : Optional.of(pick(all));
    }

    <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    boolean mayStall() {
        return !stalled && timeline.depth() <= 1;
    }

    /** The others go on while one instance stands still. A statement of theirs starts only where none can be under way. */
    void meanwhile(Instance still) {
        stalled = true;
        try {
            if (random.nextBoolean()) {
                still.expel();
            }
            timeline.runFor(random.nextInt(3000));
            if (timeline.depth() == 0 && !Thread.holdsLock(this)) {
                anyThatAnswers().ifPresent(statement);
            }
        } finally {
            stalled = false;
        }
    }

    /** One of the faults that come between steps. */
    void strike() {
        Instance victim = pick(instances);
        if (victim.isDead()) {
            victim.start();
            return;
        }
        switch (random.nextInt(7)) {
            case 0 -> {
                victim.crash();
                victim.start();
            }
            case 1 -> {
                victim.crash();
                victim.expel();
            }
            case 2, 3 -> {
                count("pause");
                victim.process().pause(random.nextInt(15_000));
                if (random.nextBoolean()) {
                    victim.expel();
                }
            }
            case 4 -> victim.skew();
            case 5 -> {
                count("compaction");
                broker.compact();
            }
            default -> {
                count("added partition");
                broker.addPartitions(random.nextBoolean() ? Feeds.SALES : Feeds.ACCOUNTS, 1);
            }
        }
    }

    /** Any failure will do that has a name. */
    static void expect(SqlException failure) {
        if (failure.state() == SqlState.INTERNAL_ERROR || failure.detail().contains("java.")) {
            throw new AssertionError(failure);
        }
    }
}
