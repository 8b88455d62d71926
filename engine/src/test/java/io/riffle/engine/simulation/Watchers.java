package io.riffle.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.error.SqlException;
import io.riffle.engine.Engine;
import io.riffle.topology.read.Changes;
import io.riffle.topology.read.Feed;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.RetiredException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Subscribers, and readers who keep an epoch for a while. They may be cut off by a fault, but never get a wrong row. */
final class Watchers {
    private static final int MOST = 3;

    private record Subscriber(Instance instance, Engine engine, String view, Feed feed, Bag rows, long[] epoch) {}

    private record Holder(Instance instance, Engine engine, Lease lease, Bag rows) {}

    private final World world;
    private final Witness witness;
    private final List<Subscriber> subscribers = new ArrayList<>();
    private final List<Holder> holders = new ArrayList<>();

    Watchers(World world, Witness witness) {
        this.world = world;
        this.witness = witness;
    }

    void add(Instance instance) {
        Engine engine = instance.engine();
        String view = world.pick(Users.VIEWS);
        attempt(() -> {
            if (world.random.nextBoolean() && subscribers.size() < MOST) {
                subscribers.add(new Subscriber(
                        instance,
                        engine,
                        view,
                        engine.follow(view, shape -> Feed.Filter.NONE),
                        new Bag(),
                        new long[1]));
            } else if (holders.size() < MOST) {
                try (Lease lease = engine.view(view).state().lease(engine.deadline())) {
                    Bag rows = rows(lease);
                    holders.add(new Holder(instance, engine, lease.copy(), rows));
                }
            }
        });
    }

    private static Bag rows(Lease lease) {
        Bag rows = new Bag();
        new Changes(null, lease).scan(rows::add);
        return rows;
    }

    /** Each goes on where its instance answers. A holder reads its epoch again, and lets go. */
    void advance() {
        subscribers.removeIf(each -> each.instance().engine() != each.engine());
        holders.removeIf(each -> each.instance().engine() != each.engine());
        for (Subscriber subscriber : List.copyOf(subscribers)) {
            if (subscriber.instance().answers() && !attempt(() -> follow(subscriber))) {
                subscribers.remove(subscriber);
                subscriber.feed().close();
            }
        }
        for (Holder holder : List.copyOf(holders)) {
            if (holder.instance().answers() && world.random.nextInt(3) == 0) {
                holders.remove(holder);
                attempt(() -> assertThat(rows(holder.lease()))
                        .as("epoch %s, read again", holder.lease().epoch())
                        .isEqualTo(holder.rows()));
                holder.lease().close();
            }
        }
    }

    private void follow(Subscriber subscriber) {
        Consumer<Feed.Event> take = event -> {
            subscriber.rows().add(event.changes());
            if (event.complete()) {
                assertThat(event.epoch())
                        .as("a subscriber's epoch")
                        .isGreaterThan(subscriber.epoch()[0]);
                subscriber.epoch()[0] = event.epoch();
                witness.check(
                        subscriber.rows(), subscriber.view(), event.epoch(), "a subscriber of " + subscriber.view());
            }
        };
        while (subscriber.feed().next(Duration.ZERO, take)) {
            // Until it is level.
        }
    }

    private static boolean attempt(Runnable reading) {
        try {
            reading.run();
            return true;
        } catch (SqlException e) {
            World.expect(e);
            return false;
        } catch (RetiredException e) {
            return false;
        }
    }

    void close() {
        subscribers.forEach(subscriber -> subscriber.feed().close());
        holders.forEach(holder -> holder.lease().close());
    }
}
