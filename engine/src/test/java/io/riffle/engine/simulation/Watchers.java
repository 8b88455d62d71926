package io.riffle.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.error.SqlException;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.Excerpt;
import io.riffle.engine.Engine;
import io.riffle.engine.live.Event;
import io.riffle.engine.live.Subscription;
import io.riffle.sql.schema.Caller;
import io.riffle.topology.read.Changes;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.RetiredException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** Subscribers, who may move to another instance, and readers who keep an epoch for a while. They may be cut off by a fault, but never get a wrong row. */
final class Watchers {
    private static final int MOST = 3;

    /** @param epoch the last that it has whole, and whether it has a part of the next */
    private record Subscriber(
            Instance instance, Engine engine, String view, String id, Subscription events, Bag[] rows, long[] epoch) {}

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
            if (world.random.nextBoolean()) {
                Subscriber before = subscribers.size() < MOST ? null : subscribers.remove(0);
                Optional.ofNullable(before).ifPresent(gone -> gone.events().close());
                boolean resumes = before != null
                        && before.epoch()[0] > 0
                        && before.epoch()[1] == 0
                        && before.id()
                                .equals(engine.view(before.view()).relation().id());
                String name = resumes ? before.view() : view;
                subscribers.add(new Subscriber(
                        instance,
                        engine,
                        name,
                        engine.view(name).relation().id(),
                        engine.subscribe(
                                name,
                                Caller.OWNER,
                                HostFunctions.NONE,
                                Excerpt::of,
                                resumes ? OptionalLong.of(before.epoch()[0]) : OptionalLong.empty()),
                        resumes ? before.rows() : new Bag[] {new Bag()},
                        resumes ? before.epoch() : new long[2]));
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
                subscriber.events().close();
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
        long[] epoch = subscriber.epoch();
        for (Event event = subscriber.events().poll();
                event != null;
                event = subscriber.events().poll()) {
            if (event.restarts()) {
                subscriber.rows()[0] = new Bag();
                epoch[0] = 0;
            }
            subscriber.rows()[0].add(event.changes());
            epoch[1] = event.complete() ? 0 : 1;
            if (event.complete()) {
                assertThat(event.epoch()).as("a subscriber's epoch").isGreaterThan(epoch[0]);
                epoch[0] = event.epoch();
                witness.check(
                        subscriber.rows()[0], subscriber.view(), event.epoch(), "a subscriber of " + subscriber.view());
            }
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
        subscribers.forEach(subscriber -> subscriber.events().close());
        holders.forEach(holder -> holder.lease().close());
    }
}
