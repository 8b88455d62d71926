package io.riffle.engine.simulation;

import io.riffle.kafka.Partition;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.stream.IntStream;

/**
 * Runs the real engine on one to three instances over a cluster in memory, with statements and faults that a seed decides.
 * All but Kafka Streams and Kafka's clients is the server's own code.
 */
public final class Simulation {
    private static final int FEWEST_ROUNDS = 15;
    private static final int MOST_ROUNDS = 50;

    /**
     * What a run has done.
     *
     * @param epochs that were compared with recomputation
     * @param readsTogether views that one SELECT read beside others
     * @param digest differs if anything has happened at another time
     */
    public record Outcome(SortedMap<String, Long> faults, int epochs, int readsTogether, long digest) {}

    private final World world;
    private final Witness witness;
    private final Users users;
    private final Watchers watchers;

    private Simulation(long seed) {
        world = new World(seed);
        witness = new Witness(world);
        users = new Users(world);
        watchers = new Watchers(world, witness);
    }

    /** Throws, naming the seed, if a promise is broken. */
    public static Outcome run(long seed) {
        try {
            return new Simulation(seed).run();
        } catch (AssertionError | RuntimeException e) {
            throw new AssertionError("seed " + seed + ": " + e, e);
        }
    }

    private Outcome run() {
        world.instances.forEach(Instance::start);
        world.timeline.afterStep(witness::look);
        world.instances.get(0).engine().execute(Users.FIXED + ";" + Books.STATEMENTS + Deployer.STATEMENTS, List.of());
        IntStream.range(0, 3)
                .forEach(view -> Users.attempt(world.instances.get(0), users.replacement(Users.VIEWS.get(view), view)));
        world.beginStorm(users::define);
        for (int rounds = world.random.nextInt(FEWEST_ROUNDS, MOST_ROUNDS); rounds > 0; rounds--) {
            for (int messages = world.random.nextInt(world.random.nextInt(8) == 0 ? 40 : 5); messages > 0; messages--) {
                world.feeds.produce(world.wallMillis());
            }
            world.books.advance();
            act();
            world.timeline.runFor(world.random.nextInt(400));
        }
        world.endStorm();
        world.books.finish();
        watchers.close();
        new Aftermath(world, witness, users).check();
        return new Outcome(world.faults, witness.epochs(), users.readsTogether(), witness.digest());
    }

    private void act() {
        int action = world.random.nextInt(24);
        if (action < 3 || world.instances.stream().allMatch(Instance::isDead)) {
            world.strike();
        } else if (action == 3) {
            expire();
        } else {
            world.anyThatAnswers().ifPresent(instance -> act(instance, action));
        }
    }

    private void act(Instance instance, int action) {
        if (action < 9) {
            users.define(instance);
        } else if (action < 13) {
            users.readTogether(instance);
        } else if (action < 15) {
            // It may be passed on to another instance, which must then not begin a statement of its own.
            synchronized (world) {
                users.write(instance);
            }
        } else if (action == 15) {
            users.readNotes(instance);
        } else if (action == 16) {
            watchers.add(instance);
        } else if (action < 20) {
            watchers.advance();
        } else {
            synchronized (world) {
                Users.attempt(instance, world.books.ownChange(instance));
            }
        }
    }

    /** Messages expire that the views which are never replaced have read. */
    private void expire() {
        Partition partition =
                world.pick(world.feeds.partitions(world.random.nextBoolean() ? Feeds.SALES : Feeds.ACCOUNTS));
        world.anyThatAnswers().ifPresent(instance -> {
            long end = world.broker.end(partition);
            long unread = instance.engine().views().stream()
                    .filter(view -> !Users.VIEWS.contains(view.relation().name())
                            && view.state().spec().starts().containsKey(partition.topic()))
                    .mapToLong(view -> view.state().lag(Map.of(partition, end)))
                    .max()
                    .orElse(end);
            world.count("expiry");
            world.broker.truncate(partition, end - unread - world.random.nextInt(5));
        });
    }
}
